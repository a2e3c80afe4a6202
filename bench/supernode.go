package main

import (
	"context"
	"fmt"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// listQuery is what a row of supernode measured.
type listQuery struct {
	Query   system.ListQuery `json:"query"`
	Edges   int              `json:"edges"`
	VsShort *ratio           `json:"vs_short,omitempty"` // in the row of the long list
}

func (q listQuery) note() string {
	if q.VsShort == nil {
		return ""
	}
	return fmt.Sprintf("%s, the long list vs the short one: %s / %s.", q.Query, figure(q.VsShort.OpsPerS), figure(q.VsShort.CPUPerOp))
}

// numbers is a stream of reads that only tells its requests apart.
func numbers(*gen.Graph, string) gen.Stream {
	return func(n int, ops []gen.Op) { ops[0] = gen.Op{Kind: gen.Range, List: gen.List{ID: int64(n)}} }
}

// supernode measures each query on a short list and on a long one, which take turns as systems do.
func (l *lab) supernode(ctx context.Context, w workload) (rows []row, err error) {
	server := l.armsOf(w)[0]
	if err := l.only(server); err != nil {
		return nil, err
	}
	var lists [2]*system.List
	for i, edges := range l.lists {
		l.log.Info("loading a list", "edges", edges)
		if lists[i], err = server.System.(*system.Taograph).LoadList(ctx, edges); err != nil {
			return nil, err
		}
	}
	w.checked /= 100 // there is no cache to warm, and the rounds check every answer
	for _, q := range system.ListQueries {
		pair, err := l.measure(ctx, w, []*arm{
			{System: lists[0].Asking(q), name: server.name}, {System: lists[1].Asking(q), name: server.name},
		})
		if err != nil {
			return nil, err
		}
		short, long := pair[0], pair[1]
		short.List = &listQuery{q, l.lists[0], nil}
		long.List = &listQuery{q, l.lists[1], new(long.over(short))}
		rows = append(rows, short, long)
	}
	return rows, nil
}
