package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/taograph/taograph/tao"
)

// script runs the steps of the tour until one fails.
type script struct {
	App
	out                io.Writer
	ada, bob, cy, dee  string
	firstPost, bobPost string
}

func tour(ctx context.Context, app App, out io.Writer) error {
	s := &script{App: app, out: out}
	for _, step := range []func(context.Context) error{s.signUp, s.follow, s.post, s.read, s.moderate} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *script) say(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }

func (s *script) signUp(ctx context.Context) (err error) {
	for handle, id := range map[string]*string{"Ada": &s.ada, "Bob": &s.bob, "Cy": &s.cy, "Dee": &s.dee} {
		if *id, err = s.SignUp(ctx, handle); err != nil {
			return err
		}
	}
	_, refusal := s.SignUp(ctx, "ADA")
	s.say("signing up as ADA: %v", refusal)
	return nil
}

func (s *script) follow(ctx context.Context) error {
	err := errors.Join(s.Follow(ctx, s.ada, s.bob), s.Follow(ctx, s.ada, s.cy), s.Follow(ctx, s.cy, s.bob), s.Block(ctx, s.bob, s.dee))
	s.say("Ada follows a third user: %v", s.Follow(ctx, s.ada, s.dee))
	s.say("Dee follows Bob: %v", s.Follow(ctx, s.dee, s.bob))
	return err
}

func (s *script) post(ctx context.Context) (err error) {
	if s.firstPost, err = s.Write(ctx, s.bob, "Hello"); err != nil {
		return err
	}
	if s.bobPost, err = s.Write(ctx, s.bob, "My cat"); err != nil {
		return err
	}
	_, noisy := s.Write(ctx, s.cy, "Buy now")
	_, story := s.Share(ctx, s.bob, "At the beach")
	err = errors.Join(noisy, story, s.Mute(ctx, s.ada, s.cy),
		s.Like(ctx, s.cy, s.firstPost, s.bob), s.Like(ctx, s.cy, s.bobPost, s.bob), s.Like(ctx, s.ada, s.bobPost, s.bob))
	for _, request := range []string{"view-1", "view-2", "view-2"} { // the last is a retry
		_, failed := s.View(ctx, s.bobPost, request)
		err = errors.Join(err, failed)
	}
	return err
}

// showPosts prints a page of posts or stories.
func (s *script) showPosts(title string, page tao.Page, err error) error {
	var lines []string
	for _, a := range page.Assocs {
		var p Post
		err = errors.Join(err, a.Object.Props.Unmarshal(&p))
		line := fmt.Sprintf("%q", p.Text)
		if len(a.Linked) > 0 {
			line += fmt.Sprintf(" (views %d, likes %d, liked by me %t)", p.Views, a.Counts["liked_by"], a.Linked[0])
		}
		lines = append(lines, line)
	}
	s.say("%s: [%s]", title, strings.Join(lines, ", "))
	return err
}

func (s *script) showTimeline(ctx context.Context, title string) error {
	page, err := s.Timeline(ctx, s.ada, "")
	return s.showPosts(title, page, err)
}

func (s *script) read(ctx context.Context) error {
	profile, err := s.Profile(ctx, s.ada, s.bob)
	if err != nil {
		return err
	}
	s.say("%s has %d followers and %d posts", profile.Handle, profile.Followers, len(profile.Posts.Assocs))
	stories, err := s.Stories(ctx, s.ada)
	if err := errors.Join(s.showTimeline(ctx, "Ada's timeline"), s.showPosts("Ada's stories", stories, err)); err != nil {
		return err
	}
	_, unread, err := s.Notifications(ctx, s.bob, time.Unix(0, 0))
	if err != nil {
		return err
	}
	s.say("Bob has %d unread notifications", unread)
	trending, err := s.Trending(ctx)
	for i, entry := range trending.Top {
		s.say("trending %d: likes %d", i+1, entry.Count)
	}
	return err
}

func (s *script) moderate(ctx context.Context) error {
	err := errors.Join(s.Ban(ctx, s.bob), s.showTimeline(ctx, "with Bob banned"), s.Unban(ctx, s.bob), s.showTimeline(ctx, "with Bob back"))
	if err != nil {
		return err
	}
	elements, err := s.Export(ctx, s.bob)
	objects := 0
	for _, e := range elements {
		if e.Vertex != nil {
			objects++
		}
	}
	s.say("Bob's export has %d objects", objects)
	if err := errors.Join(err, s.Erase(ctx, s.bob)); err != nil {
		return err
	}
	stats, err := s.DB.Stats(ctx)
	s.say("with Bob erased: %d users, %d post, %d stories, %d likes",
		stats.Vertices["user"], stats.Vertices["post"], stats.Vertices["story"], stats.Edges["likes"])
	return err
}
