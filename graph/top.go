package graph

import (
	"cmp"
	"context"
	"time"

	"github.com/taograph/taograph/graph/internal/ranking"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Top asks for the ids with the longest lists, in a [Ranking] that the schema declares.
type Top struct {
	// Type and Window are the List and the Window of the ranking.
	Type   string   `json:"type"`
	Window Duration `json:"window,omitzero"`
	// Limit is 100 if zero, and at most 6,000.
	Limit int `json:"limit,omitzero"`
}

// Ranked is the top of a ranking.
type Ranked struct {
	// Top has the highest count first, and equal counts in the order of ids. It has no count of 0.
	Top []IDCount `json:"top"`
	// AsOf is the moment of the counts, at which the window ends.
	AsOf time.Time `json:"as_of"`
}

// IDCount is an id with the number of edges that count in its list.
type IDCount struct {
	ID    string `json:"id"`
	Count int64  `json:"count"`
}

// Top returns the top of a ranking, with every write that was acknowledged before the call. It waits up to 10 seconds for a
// ranking that is being built, and is then kcv.ErrUnavailable.
func (g *Graph) Top(ctx context.Context, t Top) (Ranked, error) {
	limit := cmp.Or(t.Limit, valid.DefaultPage)
	if limit < 0 || limit > valid.MaxPage {
		return Ranked{}, fault.Invalid.Errorf("limit is %d, and a top holds from 1 to the limit of %d ids", limit, valid.MaxPage)
	}
	a, err := g.ranker.Top(ctx, ranking.Query{Type: t.Type, Window: time.Duration(t.Window), Limit: limit})
	if err != nil {
		return Ranked{}, err
	}
	top := make([]IDCount, min(limit, len(a.Top)))
	for i := range top {
		top[i] = IDCount{a.Top[i].ID, int64(a.Top[i].Count)}
	}
	return Ranked{top, a.AsOf}, nil
}

// ChargeRankingsTo has the upkeep of rankings, which no call asks for, done in the contexts that begin gives. It calls end after
// each piece of that work.
func (g *Graph) ChargeRankingsTo(begin func(context.Context) (_ context.Context, end func())) {
	g.ranker.ChargeTo(begin)
}
