package query

import (
	"context"
	"slices"
	"sync"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/tao/op"
)

const (
	// Each further read of a list asks for runGrowth times as many edges, up to maxRun.
	runGrowth = 4
	maxRun    = 1024
	// runBytes is what a run and its node take, beside its edges.
	runBytes = 80
	// keptRuns bounds the merges that are used again, so that a rare large one holds no memory.
	keptRuns = 4096
)

// merge scans many lists as one: newest first, then by their ids, and then by peer.
//
// It starts with a few edges of each list, and keeps the next of each in a heap. When it takes the last edge that it has of a list,
// what follows in that list is unknown, so it must read on. To do so for many lists at once, it takes a whole batch from the heap
// regardless, reads on in each list that ran out, and puts back what came after the first of those. So it reads a list only about
// as far as it returns it.
type merge struct {
	reader *reader
	origin origin
	scope  string
	// The scan starts past this place in the list of this id, unless that is empty.
	after     list.Place
	afterFrom string

	sources []string // the ids of the lists, until they are first read
	runs    []run
	heap    []node
	taken   []node
	items   []item
}

// run is the edges that one read gave of a list.
type run struct {
	from  string
	edges list.Edges
	limit int32 // of that read
	more  bool  // whether the list goes on
	// reached is the end of the last edge that has been taken from the heap, if only to be put back.
	reached int32
}

// node is an edge in the heap. It has no pointer, so it is cheap to move.
type node struct {
	time        int64
	run, offset int32
}

var merges = sync.Pool{New: func() any { return new(merge) }}

func newMerge(r *reader, scope string) *merge {
	m := merges.Get().(*merge)
	m.reader, m.scope = r, scope
	return m
}

func (m *merge) close() {
	if cap(m.runs) > keptRuns || cap(m.items) > maxChunk {
		return
	}
	clear(m.runs)
	clear(m.items[:cap(m.items)])
	*m = merge{runs: m.runs[:0], heap: m.heap[:0], taken: m.taken[:0], items: m.items[:0]}
	merges.Put(m)
}

func (m *merge) cursor(last *item) string { return op.SealCursor(last.Place, last.from, m.scope) }

func (m *merge) next(ctx context.Context, n int) (batch, error) {
	if len(m.sources) > 0 {
		if err := m.start(ctx, n); err != nil {
			return batch{}, err
		}
	}
	m.items = slices.Grow(m.items[:0], min(n, len(m.heap)))
	for len(m.items) < n && len(m.heap) > 0 {
		if err := m.take(ctx, n-len(m.items)); err != nil {
			return batch{}, err
		}
	}
	if len(m.items) == 0 {
		return batch{}, nil
	}
	return batch{m.items, len(m.items), m.items[len(m.items)-1], len(m.heap) > 0}, nil
}

// start reads the first run of each list: about twice its share of n items.
func (m *merge) start(ctx context.Context, n int) error {
	limit := min(2+2*n/len(m.sources), n, maxRun)
	if len(m.sources) > lookup.FirstPage { // of which most will give none
		limit--
	}
	limit = max(limit, 1)
	m.runs = slices.Grow(m.runs, len(m.sources)+min(n, len(m.sources)))
	m.heap = slices.Grow(m.heap, len(m.sources)+n)
	for ids := range slices.Chunk(m.sources, maxChunk) {
		queries := m.reader.start(len(ids))
		for i, id := range ids {
			q := &queries[i]
			*q = m.origin.query
			q.ID, q.Limit = id, limit
			switch {
			case m.afterFrom == "":
			case id < m.afterFrom:
				q.High = min(q.High, m.after.Time-1)
			case id > m.afterFrom:
				q.High = min(q.High, m.after.Time)
			default:
				q.After = m.after
			}
		}
		if err := m.read(ctx, queries); err != nil {
			return err
		}
	}
	m.sources = nil
	return nil
}

// take adds from 1 to n items.
func (m *merge) take(ctx context.Context, n int) error {
	var ranOut []lookup.Query
	m.taken = m.taken[:0]
	for ; n > 0 && len(m.heap) > 0; n-- {
		top := m.pop()
		r := &m.runs[top.run]
		packed := enc.NewReader(string(r.edges[top.offset:]))
		e := list.ReadEdge(&packed)
		end := int32(len(r.edges) - len(packed.Rest()))
		final := len(ranOut) == 0
		if final {
			m.items = append(m.items, item{Edge: e, from: r.from, origin: &m.origin})
		} else {
			m.taken = append(m.taken, top)
		}
		switch {
		case end <= r.reached: // it was taken before, and put back
		case packed.More():
			m.push(node{list.ReadPlace(&packed).Time, top.run, end})
		case r.more:
			q := m.origin.query
			q.ID, q.After, q.Limit = r.from, e.Place, min(runGrowth*int(r.limit), maxRun)
			ranOut = append(ranOut, q)
		}
		r.reached = max(r.reached, end)
		if final && int(end) == len(r.edges) {
			m.reader.held.Drop(len(r.edges))
			r.edges = ""
		}
	}
	for _, early := range m.taken {
		m.push(early)
	}
	for chunk := range slices.Chunk(ranOut, maxChunk) {
		queries := m.reader.start(len(chunk))
		copy(queries, chunk)
		if err := m.read(ctx, queries); err != nil {
			return err
		}
	}
	return nil
}

// read puts the answer to each query into the heap.
func (m *merge) read(ctx context.Context, queries []lookup.Query) error {
	answers, err := m.reader.read(ctx, queries)
	if err != nil {
		return err
	}
	bytes := 0
	for i := range answers {
		a := &answers[i]
		if a.Edges == "" {
			continue
		}
		m.runs = append(m.runs, run{from: queries[i].ID, edges: a.Edges, limit: int32(queries[i].Limit), more: a.More})
		first := enc.NewReader(string(a.Edges))
		m.push(node{time: list.ReadPlace(&first).Time, run: int32(len(m.runs) - 1)})
		bytes += runBytes + len(a.Edges)
	}
	return m.reader.held.Add(ctx, bytes)
}

func (m *merge) before(a, b node) bool {
	if a.time != b.time {
		return a.time > b.time
	}
	if a.run == b.run {
		return a.offset < b.offset
	}
	if from, other := m.runs[a.run].from, m.runs[b.run].from; from != other {
		return from < other
	}
	return a.run < b.run
}

// push and pop keep the first node at the top of the heap. container/heap would allocate for each node.
func (m *merge) push(n node) {
	m.heap = append(m.heap, n)
	for h, i := m.heap, len(m.heap)-1; i > 0 && m.before(h[i], h[(i-1)/2]); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

func (m *merge) pop() node {
	top, last := m.heap[0], len(m.heap)-1
	m.heap[0] = m.heap[last]
	m.heap = m.heap[:last]
	for h, i, child := m.heap, 0, 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && m.before(h[child+1], h[child]) {
			child++
		}
		if !m.before(h[child], h[i]) {
			break
		}
		h[i], h[child] = h[child], h[i]
	}
	return top
}
