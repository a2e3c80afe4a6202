package graph

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

func (r Reader) readAll(ctx context.Context, queries []lookup.Query) ([]lookup.Answer, error) {
	answers := make([]lookup.Answer, len(queries))
	for start := 0; start < len(queries); start += layout.BatchRows {
		end := min(start+layout.BatchRows, len(queries))
		if err := r.source.Read(ctx, queries[start:end], answers[start:end]); err != nil {
			return nil, err
		}
	}
	return answers, ctx.Err() // a cache does not look at it
}

// Vertices returns the vertex of each id, in a few batched reads. A missing one has no Type.
func (r Reader) Vertices(ctx context.Context, ids ...string) ([]Vertex, error) {
	queries := make([]lookup.Query, len(ids))
	for i, id := range ids {
		if err := valid.ID("id", id); err != nil {
			return nil, err
		}
		queries[i] = lookup.Query{Kind: lookup.Vertex, ID: id}
	}
	answers, err := r.readAll(ctx, queries)
	if err != nil {
		return nil, err
	}
	vertices := make([]Vertex, len(ids))
	return vertices, r.use(ctx, func(set *types.Set) (err error) {
		for i := 0; i < len(ids) && err == nil; i++ {
			if a := answers[i]; a.Vertex.Label != 0 {
				vertices[i], err = vertexOf(set, ids[i], a.Vertex, a.Version)
			}
		}
		return err
	})
}

// Window is a part of a list.
type Window struct {
	List
	// After, unless nil, is an edge of the list past which the window starts.
	After *Edge
	// Offset edges are passed over, and then up to Limit are taken.
	Offset, Limit int
}

// Page is the edges in a [Window], and the length of their whole list.
type Page struct {
	Edges []Edge
	Count int64
	// More is set if the list goes on past the window.
	More bool
}

// Pages returns the page of each window, in a few batched reads.
func (r Reader) Pages(ctx context.Context, windows ...Window) ([]Page, error) {
	queries := make([]lookup.Query, len(windows))
	open := make([]int, len(windows)) // the window of each query
	for i, w := range windows {
		q, err := r.query(ctx, lookup.Range, w.List)
		if err != nil {
			return nil, err
		}
		if w.Offset < 0 || w.Limit < 1 {
			return nil, fault.Invalid.Errorf("a window has an offset of at least 0 and a limit of at least 1")
		}
		if e := w.After; e != nil {
			place := list.Place{Time: e.Time.UnixMicro(), Peer: list.JoinPeer(e.To, e.Key)}
			q.Pass(list.Edge{Place: place, Props: string(e.Props)})
		}
		q.Offset, q.Limit = w.Offset, min(w.Limit, lookup.FirstPage)
		q.Counted = true
		queries[i], open[i] = q, i
	}
	pages := make([]Page, len(windows))
	for len(open) > 0 {
		answers, err := r.readAll(ctx, queries)
		if err != nil {
			return nil, err
		}
		n := 0
		for at, i := range open {
			q, p, w := queries[at], &pages[i], windows[i]
			edges := slices.Collect(answers[at].Edges.All())
			if q.Oldest {
				slices.Reverse(edges)
			}
			for _, e := range edges {
				p.Edges = append(p.Edges, edgeOf(w.From, w.Type, e))
			}
			if q.Counted {
				p.Count = int64(answers[at].Count)
			}
			p.More = answers[at].More
			if p.More && len(p.Edges) < w.Limit {
				q.Pass(edges[len(edges)-1])
				q.Limit = min(w.Limit-len(p.Edges), valid.MaxPage)
				queries[n], open[n] = q, i
				n++
			}
		}
		queries, open = queries[:n], open[:n]
	}
	return pages, nil
}
