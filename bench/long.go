package main

import (
	"context"
	"fmt"

	"github.com/taograph/taograph/bench/internal/gen"
)

// denseGraph has about as many edges as the usual graph has vertices, all in long lists.
func (l *lab) denseGraph() *gen.Graph {
	return gen.NewGraph(l.seed, l.vertices).Dense(max(l.vertices/100, 2*l.longList), l.longList)
}

// writeLong is write on systems of its own, which hold the dense graph.
func (l *lab) writeLong(ctx context.Context, w workload) ([]row, error) {
	usual, g := l.graph, l.denseGraph()
	l.graph = g
	defer func() { l.graph = usual }()
	return l.withArms(ctx, l.settings, w.systems, func(arms []*arm) ([]row, error) {
		err := together(ctx, arms, func(ctx context.Context, a *arm) error {
			a.truth = gen.NewLedger(g)
			if err := a.Load(ctx, nil, g.Edges()); err != nil {
				return err
			}
			return a.verify(ctx, g.ReadHeads())
		})
		if err != nil {
			return nil, err
		}
		rows, err := l.measure(ctx, w, arms)
		if err != nil {
			return nil, err
		}
		if added := len(l.graph.Edges()) - len(g.Edges()); added > g.Room() {
			return nil, fmt.Errorf("the rounds added %d edges, and the lists have room for %d: raise --vertices", added, g.Room())
		}
		return rows, nil
	})
}

// importLong is import, of the dense graph.
func (l *lab) importLong(ctx context.Context, w workload) ([]row, error) {
	rows, err := l.importGraph(ctx, w, l.denseGraph())
	for i, r := range rows {
		if r.Size != nil {
			rows[i].Workload, r.Size.ListLength = "size-long", l.longList
		}
	}
	return rows, err
}
