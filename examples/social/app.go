package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// Store is an embedded store, or a client of a server.
type Store interface {
	tao.API
	tao.Admin
}

// App is the data layer of a small social network.
type App struct {
	DB         Store
	MaxFollows int
}

// These are refusals to show to a user.
var (
	ErrHandleTaken = errors.New("that handle is taken")
	ErrBlocked     = errors.New("one of you has blocked the other")
	ErrFollowCap   = errors.New("you follow too many people")
)

// User is the properties of a user.
type User struct {
	Handle string `json:"handle"`
}

// Post is the properties of a post or a story.
type Post struct {
	Text  string `json:"text"`
	Views int64  `json:"views,omitzero"`
}

// SignUp returns the id of a new user.
func (a App) SignUp(ctx context.Context, handle string) (string, error) {
	props, err := graph.MarshalProps(User{Handle: handle})
	if err != nil {
		return "", err
	}
	added, err := a.DB.ObjectAdd(ctx, tao.ObjectAdd{Type: "user", Props: props})
	if errors.Is(err, tao.ErrConflict) {
		return "", ErrHandleTaken
	}
	return added.ID, err
}

// Follow makes me follow them, and tells them.
func (a App) Follow(ctx context.Context, me, them string) error {
	_, err := a.DB.Batch(ctx, tao.Batch{
		Require: []tao.Requirement{
			{From: me, Type: "blocks", To: them, Absent: true},
			{From: them, Type: "blocks", To: me, Absent: true},
			{From: me, Type: "follows", CountBelow: &a.MaxFollows},
		},
		Calls: []tao.Call{
			tao.AssocAdd{From: me, Type: "follows", To: them},
			tao.AssocAdd{From: them, Type: "notified", To: me, Key: "followed you"},
		},
	})
	if unmet, ok := errors.AsType[*tao.RequirementError](err); ok {
		return []error{ErrBlocked, ErrBlocked, ErrFollowCap}[unmet.Index]
	}
	return err
}

// Block ends the follows between two users, and allows no more.
func (a App) Block(ctx context.Context, me, them string) error {
	_, err := a.DB.Batch(ctx, tao.Batch{Atomic: true, Calls: []tao.Call{
		tao.AssocAdd{From: me, Type: "blocks", To: them},
		tao.AssocDelete{From: me, Type: "follows", To: them},
		tao.AssocDelete{From: them, Type: "follows", To: me},
	}})
	return err
}

// Mute keeps their posts out of my timeline.
func (a App) Mute(ctx context.Context, me, them string) error {
	_, err := a.DB.AssocAdd(ctx, tao.AssocAdd{From: me, Type: "mutes", To: them})
	return err
}

// Write returns the id of a new post.
func (a App) Write(ctx context.Context, me, text string) (string, error) {
	return a.publish(ctx, me, "wrote", "post", text)
}

// Share returns the id of a new story.
func (a App) Share(ctx context.Context, me, text string) (string, error) {
	return a.publish(ctx, me, "shared", "story", text)
}

func (a App) publish(ctx context.Context, me, edgeType, objectType, text string) (string, error) {
	props, err := graph.MarshalProps(Post{Text: text})
	if err != nil {
		return "", err
	}
	id := graph.NewID()
	_, err = a.DB.Batch(ctx, tao.Batch{Atomic: true, Calls: []tao.Call{
		tao.ObjectAdd{ID: id, Type: objectType, Props: props},
		tao.AssocAdd{From: me, Type: edgeType, To: id},
	}})
	return id, err
}

// Profile is what a user's page shows to a viewer.
type Profile struct {
	User
	Followers, Following int64
	FollowedByMe         bool
	Posts                tao.Page
}

// Profile returns their page.
func (a App) Profile(ctx context.Context, me, them string) (p Profile, _ error) {
	reply, err := a.DB.Batch(ctx, tao.Batch{Calls: []tao.Call{
		tao.ObjectGet{ID: them},
		tao.AssocCount{From: them, Type: "followed_by", ToWhere: `{"spam": {"ne": true}}`},
		tao.AssocCount{From: them, Type: "follows"},
		tao.AssocGet{From: me, Type: "follows", To: []string{them}},
		tao.AssocRange{From: them, Type: "wrote", Limit: 20, Include: aboutPosts(me)},
	}})
	for _, result := range reply.Results {
		err = errors.Join(err, result.Err)
	}
	if err != nil {
		return p, err
	}
	r := reply.Results
	p = Profile{Followers: r[1].Count, Following: r[2].Count, FollowedByMe: len(r[3].Assocs) > 0, Posts: r[4].Page}
	return p, r[0].Object.Props.Unmarshal(&p.User)
}

func aboutPosts(me string) *tao.Include {
	return &tao.Include{Object: true, Counts: []string{"liked_by"}, Linked: []tao.List{{From: me, Type: "likes"}}}
}

// Timeline returns a page of the posts of those whom I follow and have not muted.
func (a App) Timeline(ctx context.Context, me, cursor string) (tao.Page, error) {
	return a.DB.AssocFeed(ctx, tao.AssocFeed{
		From: me, Via: "follows", Type: "wrote", Limit: 20, Cursor: cursor,
		ExceptVia: []tao.List{{From: me, Type: "mutes"}},
		Include:   aboutPosts(me),
	})
}

// Like likes a post, and tells its author.
func (a App) Like(ctx context.Context, me, post, author string) error {
	_, err := a.DB.Batch(ctx, tao.Batch{Atomic: true, Calls: []tao.Call{
		tao.AssocAdd{From: me, Type: "likes", To: post},
		tao.AssocAdd{From: author, Type: "notified", To: me, Key: "liked " + post},
	}})
	return err
}

// View counts a view of a post, once however often its request is sent, and returns the views so far.
func (a App) View(ctx context.Context, post, requestID string) (int64, error) {
	written, err := a.DB.ObjectUpdate(ctx, tao.ObjectUpdate{ID: post, Increment: `{"views": 1}`, RequestID: requestID})
	if err != nil {
		return 0, err
	}
	var sums Post
	err = written.Values.Unmarshal(&sums)
	return sums.Views, err
}

// Stories returns those of the last day from the users whom I follow.
func (a App) Stories(ctx context.Context, me string) (tao.Page, error) {
	return a.DB.AssocFeed(ctx, tao.AssocFeed{From: me, Via: "follows", Type: "shared", Include: &tao.Include{Object: true}})
}

// Notifications returns my newest, each with the user who caused it, and how many have come after a time.
func (a App) Notifications(ctx context.Context, me string, lastSeen time.Time) (tao.Page, int64, error) {
	blocked := []tao.List{{From: me, Type: "blocks"}}
	reply, err := a.DB.Batch(ctx, tao.Batch{Calls: []tao.Call{
		tao.AssocRange{From: me, Type: "notified", Limit: 20, Except: blocked, Include: &tao.Include{Object: true}},
		tao.AssocCount{From: me, Type: "notified", Except: blocked, Low: lastSeen.Add(time.Microsecond)},
	}})
	if err != nil {
		return tao.Page{}, 0, err
	}
	page, unread := reply.Results[0], reply.Results[1]
	return page.Page, unread.Count, errors.Join(page.Err, unread.Err)
}

// Trending returns the posts with the most likes in the last hour.
func (a App) Trending(ctx context.Context) (graph.Ranked, error) {
	return a.DB.AssocTop(ctx, tao.AssocTop{Type: "liked_by", Window: graph.Duration(time.Hour), Limit: 10})
}

// Ban takes a user out of sight, with their posts, stories, follows and likes.
func (a App) Ban(ctx context.Context, user string) error {
	return a.finish(ctx, tao.ObjectHide{ID: user})
}

// Unban brings all that back.
func (a App) Unban(ctx context.Context, user string) error {
	return a.finish(ctx, tao.ObjectUnhide{ID: user})
}

// Erase removes a user for good, with all that they own.
func (a App) Erase(ctx context.Context, user string) error {
	return a.finish(ctx, tao.ObjectPurge{ID: user})
}

// finish makes a call, and waits for the job that it may leave.
func (a App) finish(ctx context.Context, call tao.Call) error {
	result, err := a.DB.Do(ctx, call)
	if err != nil || result.Job == "" {
		return err
	}
	job, err := a.DB.JobWait(ctx, result.Job)
	if err == nil && job.State != graph.JobDone {
		return fmt.Errorf("the job %s is %s: %s", job.ID, job.State, job.Reason)
	}
	return err
}

// Export returns a user's own data.
func (a App) Export(ctx context.Context, user string) (all []graph.Element, _ error) {
	for element, err := range a.DB.ObjectExport(ctx, user) {
		if err != nil {
			return nil, err
		}
		all = append(all, element)
	}
	return all, nil
}
