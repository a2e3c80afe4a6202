package tao

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

const (
	mostLists = 16
	// mostSifted is how many edges one page of a set operation looks at.
	mostSifted = 100_000
)

// combination is an intersection, a union or a difference under way. Each reads one list at a time,
// and asks the others about the ids on each of its pages.
type combination struct {
	kind   op.Kind
	source lookup.Source
	names  []List
	lists  []lookup.Query
}

func combine(ctx context.Context, kind op.Kind, call AssocIntersect, source lookup.Source, schema *types.View) (reply bodyReply, err error) {
	limit, err := valid.Page(call.Limit)
	if err != nil {
		return reply, err
	}
	if n := len(call.Lists); n < 2 || n > mostLists {
		return reply, fault.Invalid.Errorf("lists holds %d lists, and it takes from 2 to the limit of %d", n, mostLists)
	}
	c := combination{kind, source, call.Lists, make([]lookup.Query, len(call.Lists))}
	for i, l := range call.Lists {
		if err := schema.Use(ctx, func(set *types.Set) error { return c.lists[i].Set(set, lookup.Count, l.From, l.Type, "", "") }); err != nil {
			return reply, err
		}
	}
	scope := combinationScope(kind.String(), call.Lists)
	driver, after, err := c.start(ctx, call.Cursor, scope)
	if err != nil {
		return reply, err
	}
	for sifted := 0; driver < len(c.lists); driver, after = driver+1, (layout.Place{}) {
		q := c.lists[driver]
		q.After, q.Limit = after, max(limit+1, 64)
		for page, err := range lookup.Pages(ctx, source, q) {
			var kept map[string]Assoc
			if err == nil {
				kept, err = c.sift(ctx, driver, page)
			}
			if err != nil {
				return bodyReply{}, err
			}
			for _, e := range page {
				a, keep := kept[e.Peer]
				if sifted++; (keep && len(reply.Assocs) == limit) || sifted > mostSifted {
					reply.NextCursor = sealCursor(after, string(rune(driver)), scope)
					return reply, nil
				}
				if after = e.Place; keep {
					reply.Assocs = append(reply.Assocs, a)
				}
			}
		}
		if kind != op.AssocUnion {
			break
		}
	}
	return reply, nil
}

// combinationScope is what a cursor is sealed to. Callers keep cursors, so this text must never change.
func combinationScope(call string, lists []List) string {
	quoted := make([]string, len(lists))
	for i, l := range lists {
		quoted[i] = fmt.Sprintf("{%q %q}", l.From, l.Type)
	}
	return call + "[" + strings.Join(quoted, " ") + "]"
}

// start returns the list to read first. A cursor remembers it, since the shortest may have changed.
func (c combination) start(ctx context.Context, cursor, scope string) (driver int, after layout.Place, err error) {
	if cursor != "" {
		after, list, err := openCursor(cursor, scope)
		if err != nil || len(list) != 1 || int(list[0]) >= len(c.lists) {
			return 0, after, badCursor(cursor)
		}
		return int(list[0]), after, nil
	}
	if c.kind == op.AssocIntersect {
		counts := make([]lookup.Answer, len(c.lists))
		err = c.source.Read(ctx, c.lists, counts)
		for i := range counts {
			if counts[i].Count < counts[driver].Count {
				driver = i
			}
		}
	}
	return driver, after, err
}

// sift returns, by peer, what to say for those edges of the driver's page that belong in the result.
func (c combination) sift(ctx context.Context, driver int, page []layout.Edge) (map[string]Assoc, error) {
	ids := make([]string, len(page))
	for i, e := range page {
		ids[i], _ = layout.SplitPeer(e.Peer)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(ids)))
	var asked []int
	var queries []lookup.Query
	for i, q := range c.lists {
		// The driver itself is asked only to find the first of parallel edges.
		if (i == driver && q.Multi) || i < driver || (i > driver && c.kind != op.AssocUnion) {
			q.Kind, q.Peers, q.Limit = lookup.Get, distinct, 1
			asked, queries = append(asked, i), append(queries, q)
		}
	}
	answers := make([]lookup.Answer, len(queries))
	if err := c.source.Read(ctx, queries, answers); err != nil {
		return nil, err
	}
	found := make([]map[string]layout.Edge, len(c.lists))
	for j, i := range asked {
		found[i] = map[string]layout.Edge{}
		for e := range answers[j].Edges.All() {
			id, _ := layout.SplitPeer(e.Peer)
			found[i][id] = e
		}
	}
	kept := map[string]Assoc{}
	for n, e := range page {
		keep := true
		for _, i := range asked {
			if other, there := found[i][ids[n]]; i == driver {
				keep = keep && other.Peer == e.Peer
			} else {
				keep = keep && there == (c.kind == op.AssocIntersect)
			}
		}
		if list, shown := driver, e; keep {
			if c.kind == op.AssocIntersect && driver != 0 {
				list, shown = 0, found[0][ids[n]]
			}
			var a Assoc
			setAssoc(&a, c.names[list].From, c.names[list].Type, &shown)
			kept[e.Peer] = a
		}
	}
	return kept, nil
}
