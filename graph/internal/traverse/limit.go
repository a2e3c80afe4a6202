package traverse

import (
	"context"
	"maps"
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
)

// A hop that a limit follows needs only the first n ids that it reaches. But walkers on one id merge, and count against
// the limit together. So it needs every edge to those ids too, and looks up the ones in the parts that it has not read.

// firstNeighbours is neighbours for a limit of n. It may leave out any edge that cannot change the first n walkers.
// merged is whether walkers on one id merge, and their number matters.
func (w *Walk) firstNeighbours(ctx context.Context, h Hop, ids []string, n int, merged bool) ([][]string, error) {
	repeats := merged && (len(ids) > 1 || len(h.sides) > 1 || slices.ContainsFunc(h.sides, types.Side.Multi))
	if repeats && (h.newest > 0 || n > lookup.FirstPage) { // which lookups cannot serve, or not cheaply
		return w.neighbours(ctx, h, ids)
	}
	reached := make([][]string, len(ids))
	first := map[string]bool{}
	var unread []unreadPart
	err := w.eachList(ctx, h, ids, lookup.Range, n, func(at int, q lookup.Query, a lookup.Answer) error {
		left := int(a.Count)
		for page, err := range w.pages(ctx, h, q, a) {
			if err != nil {
				return err
			}
			for e := range page.All() {
				if err := w.spend(1); err != nil {
					return err
				}
				q.After = e.Place
				left--
				if !h.match(e) {
					continue
				}
				id := w.keepID(e)
				reached[at] = append(reached[at], id)
				if len(first) < n {
					first[id] = true
				}
				if len(first) == n && !repeats {
					return errEnough
				}
			}
			if len(first) == n && left > n {
				unread = append(unread, unreadPart{at, q})
				break
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	peers := slices.Sorted(maps.Keys(first))
	for chunk := range slices.Chunk(unread, max(1, hopLists/n)) {
		if err := w.lookUp(ctx, h, chunk, peers, reached); err != nil {
			return nil, err
		}
	}
	return reached, nil
}

// unreadPart is the rest of a list of the id at an index.
type unreadPart struct {
	at   int
	rest lookup.Query
}

// lookUp adds to reached the edges to some ids in parts of lists.
func (w *Walk) lookUp(ctx context.Context, h Hop, parts []unreadPart, peers []string, reached [][]string) error {
	queries := make([]lookup.Query, len(parts))
	for i, part := range parts {
		queries[i] = h.get(part.rest, peers)
	}
	answers, err := w.read(ctx, queries)
	if err != nil {
		return err
	}
	for i, part := range parts {
		take := func(edges list.Edges) error {
			for e := range edges.All() {
				if e.Compare(part.rest.After) <= 0 {
					continue
				}
				if err := w.spend(1); err != nil {
					return err
				}
				if h.match(e) {
					reached[part.at] = append(reached[part.at], w.keepID(e))
				}
			}
			return nil
		}
		if !queries[i].TooMany(&answers[i]) {
			err = take(answers[i].Edges)
		} else {
			err = w.readRest(ctx, h, part.rest, take)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readRest gives take each page of a list past the place in q.
func (w *Walk) readRest(ctx context.Context, h Hop, q lookup.Query, take func(list.Edges) error) error {
	a, err := lookup.One(ctx, w.source, q)
	if err != nil {
		return err
	}
	for page, err := range w.pages(ctx, h, q, a) {
		if err == nil {
			err = take(page)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
