// Package query answers the calls that read many lists: the set operations and the feed.
package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

const (
	maxLists = 16
	// maxExamined is how many edges one page of a set operation looks at.
	maxExamined = 100_000
)

// Operation is a set operation. Its text is sealed into cursors.
type Operation string

// The set operations.
const (
	Intersect  Operation = "assoc_intersect"
	Union      Operation = "assoc_union"
	Difference Operation = "assoc_difference"
)

// combination is an intersection, a union or a difference under way. Each reads one list at a time,
// and asks the others about the ids on each of its pages.
type combination struct {
	kind   Operation
	source lookup.Source
	names  []tao.List
	lists  []lookup.Query
}

// Combine returns a page of a set operation.
func Combine(ctx context.Context, env op.Env, kind Operation, call tao.AssocIntersect) (reply tao.Result, err error) {
	limit, err := valid.Page(call.Limit)
	if err != nil {
		return reply, err
	}
	if n := len(call.Lists); n < 2 || n > maxLists {
		return reply, fault.Invalid.Errorf("lists holds %d lists, and it takes from 2 to the limit of %d", n, maxLists)
	}
	c := combination{kind, env.Source, call.Lists, make([]lookup.Query, len(call.Lists))}
	for i, l := range call.Lists {
		err := env.Schema.Use(ctx, func(set *types.Set) error { return c.lists[i].Set(set, lookup.Count, l.From, l.Type, "", "") })
		if err != nil {
			return reply, err
		}
		c.lists[i].Brief = true
	}
	scope := combinationScope(string(kind), call.Lists)
	driver, after, err := c.start(ctx, call.Cursor, scope)
	if err != nil {
		return reply, err
	}
	var edges []chosen
lists:
	for examined := 0; driver < len(c.lists); driver, after = driver+1, (list.Place{}) {
		q := c.lists[driver]
		q.After, q.Limit = after, max(limit+1, 64)
		for page, err := range lookup.Pages(ctx, c.source, q) {
			var kept map[string]chosen
			if err == nil {
				kept, err = c.filter(ctx, driver, page)
			}
			if err != nil {
				return tao.Result{}, err
			}
			for _, e := range page {
				a, keep := kept[e.Peer]
				examined++
				if (keep && len(edges) == limit) || examined > maxExamined {
					reply.NextCursor = op.SealCursor(after, string(rune(driver)), scope)
					break lists
				}
				after = e.Place
				if keep {
					edges = append(edges, a)
				}
			}
		}
		if kind != Union {
			break
		}
	}
	reply.Assocs, err = assocsOf(ctx, c.source, edges)
	return reply, err
}

// combinationScope is what a cursor is sealed to. Callers keep cursors, so this text must never change.
func combinationScope(call string, lists []tao.List) string {
	quoted := make([]string, len(lists))
	for i, l := range lists {
		quoted[i] = fmt.Sprintf("{%q %q}", l.From, l.Type)
	}
	return call + "[" + strings.Join(quoted, " ") + "]"
}

// start returns the list to read first. A cursor remembers it, since the shortest may have changed.
func (c combination) start(ctx context.Context, cursor, scope string) (driver int, after list.Place, err error) {
	if cursor != "" {
		after, which, err := op.OpenCursor(cursor, scope)
		if err != nil || len(which) != 1 || int(which[0]) >= len(c.lists) {
			return 0, after, op.BadCursor(cursor)
		}
		return int(which[0]), after, nil
	}
	if c.kind == Intersect {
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

// filter returns, by peer, what to say for those edges of the driver's page that belong in the result.
func (c combination) filter(ctx context.Context, driver int, page []list.Edge) (map[string]chosen, error) {
	ids := make([]string, len(page))
	for i, e := range page {
		ids[i], _ = list.SplitPeer(e.Peer)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(ids)))
	var asked []int
	var queries []lookup.Query
	for i, q := range c.lists {
		// The driver itself is asked only to find the first of parallel edges.
		if (i == driver && q.Multi) || i < driver || (i > driver && c.kind != Union) {
			q.Kind, q.Peers, q.Limit = lookup.Get, distinct, 1
			asked, queries = append(asked, i), append(queries, q)
		}
	}
	answers := make([]lookup.Answer, len(queries))
	if err := c.source.Read(ctx, queries, answers); err != nil {
		return nil, err
	}
	found := make([]map[string]list.Edge, len(c.lists))
	for j, i := range asked {
		found[i] = map[string]list.Edge{}
		for e := range answers[j].Edges.All() {
			id, _ := list.SplitPeer(e.Peer)
			found[i][id] = e
		}
	}
	kept := map[string]chosen{}
	for n, e := range page {
		keep := true
		for _, i := range asked {
			if other, there := found[i][ids[n]]; i == driver {
				keep = keep && other.Peer == e.Peer
			} else {
				keep = keep && there == (c.kind == Intersect)
			}
		}
		if keep {
			which, shown := driver, e
			if c.kind == Intersect && driver != 0 {
				which, shown = 0, found[0][ids[n]]
			}
			// Copies, since a few edges would otherwise keep many pages in memory.
			shown.Peer, shown.Props = strings.Clone(shown.Peer), strings.Clone(shown.Props)
			kept[e.Peer] = chosen{shown, &c.lists[which], c.names[which].From, c.names[which].Type}
		}
	}
	return kept, nil
}
