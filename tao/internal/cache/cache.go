// Package cache is the graph cache of one tenant: vertices, the start of each list, and
// single edges of lists that are longer than that.
//
// It is kept true by the log. Apply must be given every commit, in order, and Flush must
// be called whenever one may have been missed.
package cache

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/lookup"
)

// Cache implements lookup.Source in front of another.
type Cache struct {
	source    lookup.Source
	budget    *Budget
	listEdges int

	// entries is keyed by a row's key, followed by the peer for a single edge. Entries
	// never change, so that readers take no lock.
	entries *otter.Cache[string, string]

	// mu orders all changes to entries, and guards fills.
	mu    sync.Mutex
	fills map[string]*fill

	hits, misses atomic.Uint64
}

// New returns an empty cache that holds up to listEdges edges of a list, and takes its
// memory from budget until it is closed.
func New(source lookup.Source, budget *Budget, listEdges int) *Cache {
	c := &Cache{source: source, budget: budget, listEdges: listEdges, fills: map[string]*fill{}}
	c.entries = otter.Must(&otter.Options[string, string]{MaximumWeight: 1, Weigher: weigh})
	budget.join(c)
	return c
}

// Close gives back the cache's memory.
func (c *Cache) Close() {
	c.budget.leave(c)
	c.Flush()
}

// Stats describes a cache.
type Stats struct {
	Hits, Misses uint64 // queries answered without and with the database
	Bytes        uint64
}

// Stats returns the cache's figures since it was made.
func (c *Cache) Stats() Stats {
	return Stats{Hits: c.hits.Load(), Misses: c.misses.Load(), Bytes: c.entries.WeightedSize()}
}

// scratch lends buffers to build keys in, since a hit must not allocate.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Try answers all the queries from memory, or reports false. It never blocks.
func (c *Cache) Try(queries []lookup.Query, answers []lookup.Answer) bool {
	key := scratch.Get().(*[]byte)
	defer scratch.Put(key)
	for i := range queries {
		if entry, ok := c.row(&queries[i], key); !ok || !c.answer(&queries[i], entry, key, &answers[i]) {
			return false
		}
	}
	c.hits.Add(uint64(len(queries)))
	return true
}

// row returns the entry of a query's row.
func (c *Cache) row(q *lookup.Query, key *[]byte) (entry string, ok bool) {
	*key = layout.AppendKey((*key)[:0], q.ID, q.List)
	return c.entries.GetIfPresent(enc.Freeze(*key))
}

// answer reports whether the answer follows from the row's entry and the single edges held.
func (c *Cache) answer(q *lookup.Query, entry string, key *[]byte, a *lookup.Answer) (ok bool) {
	if q.Kind == lookup.Vertex {
		*a = lookup.Answer{Version: versionOf(entry), Vertex: vertexOf(entry)}
		return true
	}
	list := lookup.Prefix(entry)
	*a = lookup.Answer{Version: list.Version(), Count: list.Count()}
	switch q.Kind {
	case lookup.Range:
		a.Edges, a.More, ok = list.Page(&q.Window)
	case lookup.Get:
		a.Edges, ok = lookup.Gather(q, func(peer string) (layout.Edges, bool) { return c.edge(q, list, peer, key) })
	default:
		ok = true
	}
	return ok
}

// edge returns the edge to peer, empty if there is none, and whether that is known.
func (c *Cache) edge(q *lookup.Query, list lookup.Prefix, peer string, key *[]byte) (edge layout.Edges, known bool) {
	if edge = list.Find(peer); edge != "" || list.Whole() {
		return edge, true
	}
	*key = append(layout.AppendKey((*key)[:0], q.ID, q.List), peer...)
	entry, ok := c.entries.GetIfPresent(enc.Freeze(*key))
	if !ok {
		return "", false
	}
	return edgeOf(entry), true
}

// Read implements lookup.Source. It fills the rows that are missing, then the single
// edges, and passes on what is left: pages that reach past the start of a long list.
func (c *Cache) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	key := scratch.Get().(*[]byte)
	defer scratch.Put(key)
	var open []int
	var missing []want
	rows := make([]string, len(queries))
	for i := range queries {
		q := &queries[i]
		var held bool
		if rows[i], held = c.row(q, key); !held {
			missing = append(missing, want{key: string(*key), id: q.ID, list: q.List, into: &rows[i]})
		}
		if !held || !c.answer(q, rows[i], key, &answers[i]) {
			open = append(open, i)
		}
	}
	c.hits.Add(uint64(len(queries) - len(open)))
	c.misses.Add(uint64(len(open)))
	if err := c.fill(ctx, missing); err != nil {
		return err
	}

	var gets, rest []int
	for _, i := range open {
		switch {
		case rows[i] != "" && c.answer(&queries[i], rows[i], key, &answers[i]):
		case rows[i] != "" && queries[i].Kind == lookup.Get:
			gets = append(gets, i)
		default:
			rest = append(rest, i)
		}
	}
	if err := c.readEdges(ctx, queries, rows, gets, answers); err != nil {
		return err
	}
	return c.passOn(ctx, queries, rest, answers)
}

// readEdges answers Gets on long lists, filling the single edges that are missing.
func (c *Cache) readEdges(ctx context.Context, queries []lookup.Query, rows []string, gets []int, answers []lookup.Answer) error {
	var key []byte
	var missing []want
	entries := make([][]string, len(gets))
	for g, i := range gets {
		q := &queries[i]
		entries[g] = make([]string, len(q.Peers))
		for p, peer := range q.Peers {
			if edge, known := c.edge(q, lookup.Prefix(rows[i]), peer, &key); known {
				entries[g][p] = edgeEntry(0, edge)
			} else {
				missing = append(missing, want{key: string(key), id: q.ID, list: q.List, peer: peer, into: &entries[g][p]})
			}
		}
	}
	if err := c.fill(ctx, missing); err != nil {
		return err
	}
	for g, i := range gets {
		p := -1
		answers[i].Edges, _ = lookup.Gather(&queries[i], func(string) (layout.Edges, bool) {
			p++
			return edgeOf(entries[g][p]), true
		})
	}
	return nil
}

func (c *Cache) passOn(ctx context.Context, queries []lookup.Query, which []int, answers []lookup.Answer) error {
	asked, got := make([]lookup.Query, len(which)), make([]lookup.Answer, len(which))
	for j, i := range which {
		asked[j] = queries[i]
	}
	if err := c.source.Read(ctx, asked, got); err != nil {
		return err
	}
	for j, i := range which {
		answers[i] = got[j]
	}
	return nil
}
