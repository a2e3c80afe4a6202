// Package cache is the graph cache of one tenant: vertices, the start of each list and of its
// filtered and sorted views, and single edges of lists that are longer than that.
//
// It is kept true by the log. Apply must be given every commit, in order, and Flush must
// be called whenever one may have been missed.
package cache

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/workpool"
)

// Cache implements lookup.Source in front of another.
type Cache struct {
	source      lookup.Source
	budget      *Budget
	listEdges   int
	loaders     workpool.Pool
	stopLoaders context.CancelFunc

	// Entries never change, so that readers take no lock.
	entries *table
	// mu admits one writer to entries, and guards fills.
	mu    sync.Mutex
	fills map[string]*fill

	hits, misses atomic.Uint64
}

// New returns an empty cache that holds up to listEdges edges of a list, and takes its
// memory from budget until it is closed.
func New(source lookup.Source, budget *Budget, listEdges int) *Cache {
	c := &Cache{source: source, budget: budget, listEdges: listEdges, entries: newTable(), fills: map[string]*fill{}}
	var open context.Context
	open, c.stopLoaders = context.WithCancel(context.Background())
	c.loaders = workpool.New(open.Done())
	budget.join(c)
	return c
}

// Close gives back the cache's memory.
func (c *Cache) Close() {
	c.stopLoaders()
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
	return Stats{Hits: c.hits.Load(), Misses: c.misses.Load(), Bytes: c.entries.bytes.Load()}
}

// probe is working memory for lookups, since a hit must not allocate.
type probe struct {
	keys   []byte // of a run of queries, joined
	ends   []int
	hashes []uint32
	key    []byte // of a further entry
}

var probes = sync.Pool{New: func() any { return new(probe) }}

// probeRun is how many lookups are overlapped: few enough for their memory to stay at hand.
const probeRun = 64

// Try answers all the queries from memory, or reports false. It never blocks. The answers lie in the cache's slabs,
// so whoever keeps one must Detach it.
func (c *Cache) Try(queries []lookup.Query, answers []lookup.Answer) bool {
	if c.untilMiss(queries, answers) < len(queries) {
		return false
	}
	c.hits.Add(uint64(len(queries)))
	return true
}

// Holds implements lookup.Cache.
func (c *Cache) Holds(queries []lookup.Query) bool {
	var few [4]lookup.Answer
	for run := range slices.Chunk(queries, len(few)) {
		if c.untilMiss(run, few[:]) < len(run) {
			return false
		}
	}
	return true
}

// untilMiss answers the queries from memory as far as it can, and returns how many it has answered.
func (c *Cache) untilMiss(queries []lookup.Query, answers []lookup.Answer) int {
	p := probes.Get().(*probe)
	defer probes.Put(p)
	for at := 0; at < len(queries); at += probeRun {
		run := queries[at:min(at+probeRun, len(queries))]
		p.keys = p.keys[:0]
		p.ends = append(p.ends[:0], 0)
		p.hashes = p.hashes[:0]
		for i := range run {
			p.keys = appendKey(p.keys, &run[i])
			p.ends = append(p.ends, len(p.keys))
		}
		for i := range run { // apart, since to read a key straight after it is written stalls the processor
			p.hashes = append(p.hashes, c.entries.hash(enc.Freeze(p.keys[p.ends[i]:p.ends[i+1]])))
		}
		runtime.KeepAlive(c.entries.warm(p.hashes))
		for i := range run {
			entry, ok := c.entries.get(p.hashes[i], enc.Freeze(p.keys[p.ends[i]:p.ends[i+1]]))
			if !ok || !c.answer(&run[i], entry, p, &answers[at+i]) {
				return at + i
			}
		}
	}
	return len(queries)
}

func (c *Cache) get(key []byte) (entry string, ok bool) {
	return c.entries.get(c.entries.hash(enc.Freeze(key)), enc.Freeze(key))
}

// answer reports whether the answer follows from the query's entry and the single edges held.
func (c *Cache) answer(q *lookup.Query, entry string, p *probe, a *lookup.Answer) (ok bool) {
	if q.Kind == lookup.Vertex {
		*a = lookup.Answer{Version: versionOf(entry), Vertex: vertexOf(entry)}
		return true
	}
	prefix := list.Prefix(entry)
	*a = lookup.Answer{Version: prefix.Version(), Count: prefix.Count()}
	switch {
	case q.Compound():
	case q.Ordered(): // the entry is the end of the order from which the query reads
		ok = q.After.Peer == "" && (prefix.Whole() || q.Offset+q.Limit < prefix.Len())
		if ok {
			a.Edges, a.More, _ = prefix.Page(&q.Window)
		}
	case q.Kind == lookup.Range:
		a.Edges, a.More, ok = prefix.Page(&q.Window)
		a.Untyped = !prefix.MayHaveTypes()
	case q.Kind == lookup.Get:
		a.Edges, ok = lookup.Gather(q, func(peer string) (list.Edges, bool) { return c.edges(q, prefix, peer, p) })
	default:
		ok = true
	}
	if ok && q.Counts() && q.Bounded() {
		a.Count, ok = c.count(q, prefix, p)
	}
	return ok && !lacksProps(q, prefix, a.Edges)
}

// edges returns the edges that a peer stands for, and whether they are known.
func (c *Cache) edges(q *lookup.Query, prefix list.Prefix, peer string, p *probe) (edges list.Edges, known bool) {
	edges = q.FindIn(prefix, peer)
	if (prefix.Whole() || (edges != "" && !q.Parallel(peer))) && !lacksProps(q, prefix, edges) {
		return edges, true
	}
	p.key = append(layout.AppendKey(p.key[:0], q.ID, q.List), peer...)
	entry, ok := c.get(p.key)
	if !ok || q.Parallel(peer) {
		return "", false
	}
	return edgeOf(entry), !hasStub(q, edgeOf(entry))
}

// Read implements lookup.Source.
func (c *Cache) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	n := c.untilMiss(queries, answers)
	c.hits.Add(uint64(n))
	detachAll(queries[:n], answers[:n])
	if n == len(queries) {
		return nil
	}
	return c.readMisses(ctx, queries[n:], answers[n:len(queries)])
}

// detachAll copies answers out of the slabs, but for those that are only borrowed.
func detachAll(queries []lookup.Query, answers []lookup.Answer) {
	for i := range queries {
		if a := &answers[i]; !queries[i].Borrows {
			a.Edges, a.Vertex.Props = Detach(a.Edges), Detach(a.Vertex.Props)
		}
	}
}

// readMisses is Read for queries of which some miss. It fills the entries that are missing, then the single
// edges, and reads from the source what is left, such as pages that reach past the start of a long list.
func (c *Cache) readMisses(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) (err error) {
	p := probes.Get().(*probe)
	defer probes.Put(p)
	var open []int
	var missing []want
	entries := make([]string, len(queries))
	for i := range queries {
		q := &queries[i]
		if q.Compound() {
			if answers[i], err = lookup.ReadCompound(ctx, c, *q); err != nil {
				return err
			}
			continue
		}
		var held bool
		p.keys = appendKey(p.keys[:0], q)
		entries[i], held = c.get(p.keys)
		if !held {
			missing = append(missing, want{string(p.keys), c.fillQuery(q), &entries[i]})
		}
		if held && c.answer(q, entries[i], p, &answers[i]) {
			c.hits.Add(1)
		} else {
			open = append(open, i)
		}
	}
	c.misses.Add(uint64(len(open)))
	if err := c.fill(ctx, missing); err != nil {
		return err
	}
	if err := c.fillProps(ctx, queries, entries, open); err != nil {
		return err
	}
	if err := c.fillRecent(ctx, queries, entries, open, p); err != nil {
		return err
	}

	var gets, rest []int
	for _, i := range open {
		switch q := &queries[i]; {
		case entries[i] != "" && c.answer(q, entries[i], p, &answers[i]):
		case entries[i] != "" && q.Kind == lookup.Get && !slices.ContainsFunc(q.Peers, q.Parallel):
			gets = append(gets, i)
		default:
			rest = append(rest, i)
		}
	}
	invalidated, err := c.readEdges(ctx, queries, entries, gets, answers)
	if err != nil {
		return err
	}
	detachAll(queries, answers)
	return c.readThrough(ctx, queries, append(rest, invalidated...), answers)
}

// readEdges answers Gets on long lists, filling the single edges that are missing. It returns
// those whose fills a change has invalidated.
func (c *Cache) readEdges(
	ctx context.Context, queries []lookup.Query, lists []string, gets []int, answers []lookup.Answer,
) (invalidated []int, err error) {
	var p probe
	var missing []want
	entries := make([][]string, len(gets))
	for g, i := range gets {
		q := &queries[i]
		entries[g] = make([]string, len(q.Peers))
		for j, peer := range q.Peers {
			if edge, known := c.edges(q, list.Prefix(lists[i]), peer, &p); known {
				entries[g][j] = edgeEntry(0, edge)
				continue
			}
			single := lookup.Query{Kind: lookup.Get, ID: q.ID, List: q.List, Window: list.Newest(1), Peers: []string{peer}}
			single.Brief = !needsProps(q)
			if entry, held := c.get(p.key); held && hasStub(q, edgeOf(entry)) {
				c.drop(string(p.key))
			}
			missing = append(missing, want{string(p.key), single, &entries[g][j]})
		}
	}
	if err := c.fill(ctx, missing); err != nil {
		return nil, err
	}
	for g, i := range gets {
		if slices.ContainsFunc(entries[g], func(entry string) bool { return entry == "" || hasStub(&queries[i], edgeOf(entry)) }) {
			invalidated = append(invalidated, i)
			continue
		}
		j := -1
		answers[i].Edges, _ = lookup.Gather(&queries[i], func(string) (list.Edges, bool) {
			j++
			return edgeOf(entries[g][j]), true
		})
	}
	return invalidated, nil
}

func (c *Cache) readThrough(ctx context.Context, queries []lookup.Query, which []int, answers []lookup.Answer) error {
	asked := make([]lookup.Query, len(which))
	got := make([]lookup.Answer, len(which))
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
