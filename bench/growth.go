package main

import (
	"context"
	"fmt"

	"github.com/taograph/taograph/bench/internal/gen"
)

// growthStep is what a row of growth measured.
type growthStep struct {
	Of       string `json:"of"` // the workload that it repeats
	Vertices int    `json:"vertices"`
	Edges    int    `json:"edges"`
	VsSmall  *ratio `json:"vs_small,omitempty"` // in the row of the large graph
}

func (s growthStep) String() string { return fmt.Sprintf("%s, %d edges", s.Of, s.Edges) }

func (s growthStep) note() string {
	if s.VsSmall == nil {
		return ""
	}
	return fmt.Sprintf("%s at ten times the data takes %s times the CPU an operation, and runs at %s times the rate.",
		s.Of, figure(s.VsSmall.CPUPerOp), figure(s.VsSmall.OpsPerS))
}

// growth has two servers import and serve graphs of one shape, of which the second is ten times the first.
func (l *lab) growth(ctx context.Context, w workload) ([]row, error) {
	small := gen.NewGraph(l.seed, l.vertices/10)
	graphs := []*gen.Graph{small, small.Times(10)}
	return l.withArms(ctx, l.settings, []string{taograph, taograph}, func(arms []*arm) (rows []row, err error) {
		add := func(of string, pair []row) {
			for i, g := range graphs {
				pair[i].Workload, pair[i].Growth = w.name, &growthStep{Of: of, Vertices: len(g.Vertices), Edges: len(g.Edges())}
			}
			pair[1].Growth.VsSmall = new(pair[1].over(pair[0]))
			rows = append(rows, pair...)
		}
		var loads []*bulkLoad
		for i, a := range arms {
			a.graph, a.truth = graphs[i], gen.NewLedger(graphs[i])
			loads = append(loads, newBulkLoad(a, a.graph.Edges(), len(a.graph.Edges())))
		}
		pair, err := l.loadInTurns(ctx, w.name, loads)
		if err != nil {
			return nil, err
		}
		add("import", pair)
		err = together(ctx, arms, func(ctx context.Context, a *arm) error {
			if err := a.Load(ctx, a.graph.Vertices, nil); err != nil {
				return err
			}
			return a.read(ctx, a.graph.ReadAll())
		})
		if err != nil {
			return nil, err
		}
		if _, err := l.cacheOfAll(ctx, arms[1]); err != nil {
			return nil, err
		}
		for _, reads := range []workload{ranges, taoRead} {
			reads.schedule = w.schedule
			if pair, err = l.measure(ctx, reads, arms); err != nil {
				return nil, err
			}
			add(reads.name, pair)
		}
		return rows, nil
	})
}
