package system

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// Timelines is a System that can serve a social app.
type Timelines interface {
	System
	LoadSocial(ctx context.Context, s *gen.Social) error
	// Timeline appends a reader's first page to room.
	Timeline(ctx context.Context, reader int64, room []gen.Shown) ([]gen.Shown, error)
}

// CheckTimeline compares a reader's page with the right one.
func CheckTimeline(s *gen.Social, reader int64, got []gen.Shown) error {
	if want := s.Readers[reader].Timeline; !slices.Equal(got, want) {
		return fmt.Errorf("the timeline of reader %d is %v, and should be %v", reader, got, want)
	}
	return nil
}

// The three kinds of id differ in their first letter.
func readerID(n int64) string { return "r" + formatID(n) }
func authorID(n int64) string { return "a" + formatID(n) }
func postID(n int64) string   { return "p" + formatID(n) }

// LoadSocial implements [Timelines].
func (t *Taograph) LoadSocial(ctx context.Context, s *gen.Social) error {
	_, err := t.client.SchemaApply(ctx, graph.Schema{
		Vertices: map[string]graph.VertexType{"post": {}},
		Edges:    map[string]graph.EdgeType{"wrote": {OneWay: true}, "likes": {Inverse: "liked_by"}},
	})
	if err != nil {
		return err
	}
	var calls []tao.Call
	for _, p := range s.Posts {
		calls = append(calls, tao.ObjectAdd{ID: postID(p.ID), Type: "post", Props: tao.Props(p.Data)})
	}
	for _, p := range slices.Backward(s.Posts) {
		calls = append(calls, tao.AssocAdd{From: authorID(p.Author), Type: "wrote", To: postID(p.ID), Time: time.UnixMicro(p.Time)})
	}
	for n, r := range s.Readers {
		add := func(typ string, id func(int64) string, peers []int64) {
			for _, peer := range peers {
				calls = append(calls, tao.AssocAdd{From: readerID(int64(n)), Type: typ, To: id(peer)})
			}
		}
		add(edgeType, authorID, r.Follows)
		add(retypedType, authorID, r.Muted)
		add("likes", postID, r.Likes)
	}
	return t.commit(ctx, calls)
}

// Timeline implements [Timelines].
func (t *Taograph) Timeline(ctx context.Context, reader int64, shown []gen.Shown) ([]gen.Shown, error) {
	me := readerID(reader)
	page, err := t.client.AssocFeed(ctx, tao.AssocFeed{
		From: me, Via: edgeType, Type: "wrote", Limit: gen.PageLength, ExceptVia: []tao.List{{From: me, Type: retypedType}},
		Include: &tao.Include{Object: true, Counts: []string{"liked_by"}, Linked: []tao.List{{From: me, Type: "likes"}}},
	})
	for _, a := range page.Assocs {
		p := gen.Post{Time: a.Time.UnixMicro(), Likes: a.Counts["liked_by"]}
		// Whatever is wrong or missing here fails the check of the page.
		p.ID, _ = strconv.ParseInt(a.To[1:], 10, 64)
		p.Author, _ = strconv.ParseInt(a.From[1:], 10, 64)
		if a.Object != nil {
			p.Data = string(a.Object.Props)
		}
		shown = append(shown, gen.Shown{Post: p, Liked: a.Linked[0]})
	}
	return shown, err
}
