package query

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

// Rows are read in chunks. An object's size is not known until it is read, so chunks start small, and grow while they are light.
const (
	firstChunk = 32
	maxChunk   = 256
	chunkBytes = 1 << 20
)

// maxBorrowed is how many of a call's first answers may lie in the cache's own memory. The reply is a copy, so none outlives the call.
const maxBorrowed = 512

// idBytes is about what an id in a slice takes, beside its text.
const idBytes = 32

func nextChunk(chunk int, answers []lookup.Answer) int {
	bytes := 0
	for i := range answers {
		bytes += len(answers[i].Vertex.Props)
	}
	if bytes > chunkBytes {
		return firstChunk
	}
	return min(2*chunk, maxChunk)
}

// reader reads for one call. Its queries and answers are used again and again, since they would be most of a call's garbage.
type reader struct {
	source lookup.Source
	schema *types.View
	// held is the memory that the call keeps until it ends.
	held  memory.Holding
	asked int // the queries so far

	queries []lookup.Query
	answers []lookup.Answer
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func newReader(env op.Env) *reader {
	r := readers.Get().(*reader)
	r.source, r.schema = env.Source, env.Schema
	return r
}

func (r *reader) close(ctx context.Context) {
	r.held.Release(ctx)
	clear(r.queries)
	clear(r.answers)
	*r = reader{queries: r.queries[:0], answers: r.answers[:0]}
	readers.Put(r)
}

// start returns room for the queries of a read. The caller sets each whole.
func (r *reader) start(n int) []lookup.Query {
	if more := n - len(r.queries); more > 0 {
		r.queries, r.answers = slices.Grow(r.queries, more)[:n], slices.Grow(r.answers, more)[:n]
	}
	return r.queries[:n]
}

// read answers the queries that start gave room for. The next read writes over the answers, but not over their strings.
func (r *reader) read(ctx context.Context, queries []lookup.Query) ([]lookup.Answer, error) {
	if err := ctx.Err(); err != nil { // a cache does not look at it
		return nil, err
	}
	r.asked += len(queries)
	for i := range queries {
		queries[i].Borrows = r.asked <= maxBorrowed
	}
	answers := r.answers[:len(queries)]
	return answers, r.source.Read(ctx, queries, answers)
}

func (r *reader) one(ctx context.Context, q lookup.Query) (lookup.Answer, error) {
	queries := r.start(1)
	queries[0] = q
	answers, err := r.read(ctx, queries)
	if err != nil {
		return lookup.Answer{}, err
	}
	return answers[0], nil
}

// lengths returns that of each list, which is a Count.
func (r *reader) lengths(ctx context.Context, lists []lookup.Query) ([]int, error) {
	queries := r.start(len(lists))
	copy(queries, lists)
	answers, err := r.read(ctx, queries)
	lengths := make([]int, len(lists))
	for i := range answers {
		lengths[i] = int(answers[i].Count)
	}
	return lengths, err
}

// firstEdges returns the query for a list's edge to each id, or the first of parallel ones.
func firstEdges(l lookup.Query, ids []string) lookup.Query {
	l.Kind, l.Peers, l.Limit = lookup.Get, ids, 1
	return l
}

// eachFound calls fn with each edge of the answer to firstEdges, and the index of its id.
func eachFound(ids []string, found list.Edges, fn func(int, *list.Edge)) {
	var e list.Edge
	for i, edges := 0, found.Decoder(); edges.More(); i++ {
		edges.Next(&e)
		id, _ := list.SplitPeer(e.Peer)
		skip := slices.Index(ids[i:], id) // they come in the order asked
		if skip < 0 {
			return
		}
		i += skip
		fn(i, &e)
	}
}

// inAny reports of each id whether any of the lists holds it.
func (r *reader) inAny(ctx context.Context, lists []lookup.Query, ids []string) ([]bool, error) {
	listed := make([]bool, len(ids))
	for at := 0; at < len(ids); at += valid.MaxPage {
		chunk := ids[at:min(at+valid.MaxPage, len(ids))]
		queries := r.start(len(lists))
		for i := range lists {
			queries[i] = firstEdges(lists[i], chunk)
		}
		answers, err := r.read(ctx, queries)
		if err != nil {
			return nil, err
		}
		for i := range answers {
			eachFound(chunk, answers[i].Edges, func(j int, _ *list.Edge) { listed[at+j] = true })
		}
	}
	return listed, nil
}

// distinctIDs returns the ids that the lists hold, in no set order. length is about the sum of their lengths.
func (r *reader) distinctIDs(ctx context.Context, lists []lookup.Query, length int) ([]string, error) {
	ids := make([]string, 0, min(length, lookup.FirstPage))
	repeats := len(lists) > 1
	for _, q := range lists {
		q.Kind, q.Limit = lookup.Range, lookup.FirstPage
		for more := true; more; q.Limit = valid.MaxPage {
			page, err := r.one(ctx, q)
			if err != nil {
				return nil, err
			}
			more = page.More
			repeats = repeats || q.Multi || more // an edge may move from one page to the next
			var e list.Edge
			bytes := 0
			for edges := page.Edges.Decoder(); edges.More(); {
				edges.Next(&e)
				id, _ := list.SplitPeer(e.Peer)
				if more { // or the ids would keep every page in memory
					id = strings.Clone(id)
				}
				ids = append(ids, id)
				bytes += idBytes + len(id)
			}
			if err := r.held.Add(ctx, bytes); err != nil {
				return nil, err
			}
			q.After = e.Place
		}
	}
	if repeats {
		slices.Sort(ids)
		ids = slices.Compact(ids)
	}
	return ids, nil
}
