package traverse

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

const (
	usualBudget  = 1_000_000
	mostBudget   = 10_000_000
	usualTimeout = 30 * time.Second
	// A hop reads up to so many lists at once, and at first so many edges of each: what a cache holds.
	hopLists = 1024
	hopEdges = 1000
)

// explorer reads for one walk, within its effort.
type explorer struct {
	Reader
	budget, visited int
}

// explore calls walk with an explorer and a context that are bounded by e.
func (r Reader) explore(ctx context.Context, e Effort, walk func(context.Context, *explorer) error) error {
	if e.Budget < 0 || e.Budget > mostBudget || e.Timeout < 0 {
		return fault.Invalid.Errorf("a budget is from 1 to the limit of %d, and a timeout is not negative", mostBudget)
	}
	timeout := cmp.Or(time.Duration(e.Timeout), usualTimeout)
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := walk(bounded, &explorer{Reader: r, budget: cmp.Or(e.Budget, usualBudget)})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fault.TooLarge.Errorf("the walk ran past its timeout of %v: narrow it, or raise timeout", timeout)
	}
	return err
}

func (x *explorer) spend(n int) error {
	if n > x.budget-x.visited {
		return fault.TooLarge.Errorf("the walk needs more than its budget of %d edges: narrow it with dedup, limit or newest, or raise budget", x.budget)
	}
	x.visited += n
	return nil
}

// hop is a Hop that has been checked against the schema.
type hop struct {
	sides  []types.Side
	where  value.Where
	newest int
}

func (h Hop) empty() bool { return len(h.Out)+len(h.In)+len(h.Both) == 0 }

func (h Hop) compile(set *types.Set) (out hop, err error) {
	const mostTypes = 100
	if n := len(h.Out) + len(h.In) + len(h.Both); n == 0 || n > mostTypes || h.Newest < 0 {
		return out, fault.Invalid.Errorf("a hop names from 1 to %d edge types in out, in or both, and its newest is not negative", mostTypes)
	}
	for direction, names := range [][]string{h.Out, h.In, h.Both} {
		for _, name := range names {
			side, err := set.Side(name)
			if err != nil {
				return out, err
			}
			if direction > 0 && side.OneWay {
				return out, fault.Invalid.Errorf("%s is one_way, so it can be followed only with out", name)
			}
			for _, s := range [][]types.Side{{side}, {side.Opposite()}, {side, side.Opposite()}}[direction] {
				if !slices.Contains(out.sides, s) {
					out.sides = append(out.sides, s)
				}
			}
		}
	}
	out.newest = h.Newest
	out.where, err = value.ParseWhere(string(h.Where))
	return out, err
}

// eachList asks one question of every list that a hop reads at some ids, many at a time.
func (x *explorer) eachList(ctx context.Context, h hop, ids []string, kind lookup.Kind, take func(at int, q lookup.Query, a lookup.Answer) error) error {
	window := lookup.Newest(min(cmp.Or(h.newest, hopEdges), hopEdges))
	for start, n := 0, max(1, hopLists/len(h.sides)); start < len(ids); start += n {
		var queries []lookup.Query
		for _, id := range ids[start:min(start+n, len(ids))] {
			for _, side := range h.sides {
				queries = append(queries, lookup.Query{Kind: kind, ID: id, List: side.List(), Window: window})
			}
		}
		answers := make([]lookup.Answer, len(queries))
		if err := cmp.Or(ctx.Err(), x.source.Read(ctx, queries, answers)); err != nil {
			return err
		}
		for i, a := range answers {
			if a.Count = min(a.Count, uint64(cmp.Or(h.newest, mostBudget+1))); a.Count > 0 {
				if err := take(start+i/len(h.sides), queries[i], a); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// neighbours returns the ids that a hop leads to from each of some ids, once for each edge. A list
// is paid for by its count, so a supernode is refused before it is read.
func (x *explorer) neighbours(ctx context.Context, h hop, ids []string) ([][]string, error) {
	reached := make([][]string, len(ids))
	err := x.eachList(ctx, h, ids, lookup.Range, func(at int, q lookup.Query, a lookup.Answer) error {
		left := int(a.Count)
		if err := x.spend(left); err != nil {
			return err
		}
		for {
			for e := range a.Edges.All() {
				if id, _ := layout.SplitPeer(e.Peer); h.where.Match(e.Props) {
					reached[at] = append(reached[at], id)
				}
				q.After, left = e.Place, left-1
			}
			if !a.More || (h.newest > 0 && left <= 0) {
				return nil
			}
			if q.Limit = valid.MaxPage; h.newest > 0 {
				q.Limit = min(left, q.Limit)
			}
			var err error
			if a, err = lookup.One(ctx, x.source, q); err != nil {
				return err
			}
		}
	})
	return reached, err
}
