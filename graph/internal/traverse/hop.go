// Package traverse walks a graph within a budget of edges, with one batched read for each hop. It reads
// through a [lookup.Source], so it runs alike on storage, in a transaction and on a cache.
package traverse

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
)

const (
	defaultBudget  = 1_000_000
	maxBudget      = 10_000_000
	defaultTimeout = 30 * time.Second
	// hopLists is how many lists a hop reads at once.
	hopLists = 1024
	// hasVertices is the same for vertices, which can be far larger.
	hasVertices = 256
	// firstPageBytes bounds the first page of each list, if a hop needs properties.
	firstPageBytes = 64 << 10
)

// Walk reads for one traversal or search, within its budget.
type Walk struct {
	source          lookup.Source
	budget, visited int
	state
}

// Within calls fn with a Walk and a context that are bounded by a budget and a timeout. Each has a default for 0.
func Within(ctx context.Context, from lookup.Source, budget int, timeout time.Duration, fn func(context.Context, *Walk) error) error {
	if budget < 0 || budget > maxBudget || timeout < 0 {
		return fault.Invalid.Errorf("a budget is from 1 to the limit of %d, and a timeout is not negative", maxBudget)
	}
	timeout = cmp.Or(timeout, defaultTimeout)
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	w := &Walk{source: from, budget: cmp.Or(budget, defaultBudget)}
	err := fn(bounded, w)
	if w.taken > 0 {
		memory.From(ctx).Give(w.taken)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fault.TooLarge.Errorf("the walk ran past its timeout of %v: narrow it, or raise timeout", timeout)
	}
	return err
}

func (w *Walk) spend(n int) error {
	if n > w.budget-w.visited {
		return fault.TooLarge.Errorf("the walk needs more than its budget of %d edges: "+
			"narrow it with dedup, newest or a limit step right after a hop, or raise budget", w.budget)
	}
	w.visited += n
	return nil
}

func (w *Walk) read(ctx context.Context, queries []lookup.Query) ([]lookup.Answer, error) {
	answers := make([]lookup.Answer, len(queries))
	return answers, cmp.Or(ctx.Err(), w.source.Read(ctx, queries, answers))
}

// Hop is the edges to follow from a vertex.
type Hop struct {
	sides  []types.Side
	where  value.Where
	newest int
	// High and Low are inclusive bounds on the edges' times.
	High, Low int64
	timeCheck *timeCheck
}

// NewHop checks a hop against the schema. It is given the types to follow in each direction, a condition on
// the edges' properties, and how many edges of each list to look at, which is all for 0.
func NewHop(set *types.Set, out, in, both []string, where string, newest int) (h Hop, err error) {
	const maxTypes = 100
	if n := len(out) + len(in) + len(both); n == 0 || n > maxTypes || newest < 0 {
		return h, fault.Invalid.Errorf("a hop names from 1 to %d edge types in out, in or both, and its newest is not negative",
			maxTypes)
	}
	for direction, names := range [][]string{out, in, both} {
		for _, name := range names {
			side, err := set.Side(name)
			if err != nil {
				return h, err
			}
			if direction > 0 && side.OneWay {
				return h, fault.Invalid.Errorf("%s is one_way, so it can be followed only with out", name)
			}
			for _, s := range [][]types.Side{{side}, {side.Opposite()}, {side, side.Opposite()}}[direction] {
				if !slices.Contains(h.sides, s) {
					h.sides = append(h.sides, s)
				}
			}
		}
	}
	h.newest, h.High, h.Low = newest, list.NoHigh, list.NoLow
	h.where, err = value.ParseWhere(where)
	h.timeCheck = newTimeCheck(h.sides, h.where)
	return h, err
}

// Mistake returns the error, once a walk has ended, of a hop whose condition cannot have been what was meant.
func (h Hop) Mistake() error { return h.timeCheck.err() }

func (h Hop) match(e list.Edge) bool {
	h.timeCheck.meet(e)
	return h.where.Match(e.Props)
}

func (h Hop) window(limit int) list.Window {
	return list.Window{High: h.High, Low: h.Low, Limit: limit}
}

// detail leaves large properties out of what a hop reads, or else bounds its pages.
func (h Hop) detail(maxBytes int) list.Detail {
	if len(h.where) == 0 {
		return list.Detail{Brief: true}
	}
	return list.Detail{MaxBytes: maxBytes}
}

// get returns the query for the edges of q's list that lead to some ids.
func (h Hop) get(q lookup.Query, ids []string) lookup.Query {
	q.Kind, q.Peers, q.Window, q.Detail = lookup.Get, ids, h.window(0), h.detail(0)
	return q
}

// answerFunc takes the answer for a list of the id at an index.
type answerFunc func(at int, q lookup.Query, a lookup.Answer) error

// errEnough is how an answerFunc ends eachList early, and well.
var errEnough = errors.New("no further list is needed")

// eachList asks one question of every list that a hop reads at some ids, many at a time. A Range is for up to
// limit edges.
func (w *Walk) eachList(ctx context.Context, h Hop, ids []string, kind lookup.Kind, limit int, take answerFunc) error {
	q := lookup.Query{Kind: kind, Window: h.window(min(cmp.Or(h.newest, limit), limit, lookup.FirstPage))}
	if kind == lookup.Range {
		q.Detail = h.detail(firstPageBytes)
		q.Counted = true
	}
	n := max(1, hopLists/len(h.sides))
	for start := 0; start < len(ids); start += n {
		chunk := ids[start:min(start+n, len(ids))]
		queries := make([]lookup.Query, 0, len(chunk)*len(h.sides))
		for _, id := range chunk {
			for _, side := range h.sides {
				q.ID, q.List, q.Multi = id, side.List(), side.Multi()
				queries = append(queries, q)
			}
		}
		answers, err := w.read(ctx, queries)
		if err != nil {
			return err
		}
		for i, a := range answers {
			a.Count = min(a.Count, uint64(cmp.Or(h.newest, maxBudget+1)))
			if a.Count == 0 {
				continue
			}
			if err := take(start+i/len(h.sides), queries[i], a); errors.Is(err, errEnough) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// pages yields the edges in a, which answers q, and then the further pages of its list that a hop looks at.
func (w *Walk) pages(ctx context.Context, h Hop, q lookup.Query, a lookup.Answer) iter.Seq2[list.Edges, error] {
	return func(yield func(list.Edges, error) bool) {
		left := cmp.Or(h.newest, math.MaxInt)
		for yield(a.Edges, w.hold(ctx, 0)) && a.More {
			for e := range a.Edges.All() {
				q.After = e.Place
				left--
			}
			if left <= 0 {
				return
			}
			q.Limit, q.Detail = min(left, 8*q.Limit, valid.MaxPage), h.detail(lookup.ScanBytes)
			var err error
			if a, err = lookup.One(ctx, w.source, q); err != nil {
				yield("", err)
				return
			}
		}
	}
}

// neighbours returns the ids that a hop leads to from each of some ids, once for each edge. A list
// is paid for by its count, so a supernode is refused before it is read.
func (w *Walk) neighbours(ctx context.Context, h Hop, ids []string) ([][]string, error) {
	reached := make([][]string, len(ids))
	err := w.eachList(ctx, h, ids, lookup.Range, lookup.FirstPage, func(at int, q lookup.Query, a lookup.Answer) error {
		if err := w.spend(int(a.Count)); err != nil {
			return err
		}
		for page, err := range w.pages(ctx, h, q, a) {
			if err != nil {
				return err
			}
			for e := range page.All() {
				if h.match(e) {
					reached[at] = append(reached[at], w.keepID(e))
				}
			}
		}
		return nil
	})
	return reached, err
}
