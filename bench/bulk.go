package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// bulkPart is about how many edges a system loads in import-parts before another has its turn.
const bulkPart = 50_000

// bulk is the import workload: it loads the graph's edges into empty systems, and then weighs them.
func (l *lab) bulk(ctx context.Context, w workload) ([]row, error) {
	return l.importGraph(ctx, w, gen.NewGraph(l.seed, l.vertices))
}

// importParts loads the same edges as several imports, of which all but the first add to lists that are there.
func (l *lab) importParts(ctx context.Context, w workload) ([]row, error) {
	g := gen.NewGraph(l.seed, l.vertices)
	return l.withArms(ctx, l.settings, w.systems, func(arms []*arm) ([]row, error) { return l.timeImport(ctx, w, arms, g, bulkPart) })
}

func (l *lab) importGraph(ctx context.Context, w workload, g *gen.Graph) ([]row, error) {
	return l.withArms(ctx, l.settings, w.systems, func(arms []*arm) ([]row, error) {
		rows, err := l.timeImport(ctx, w, arms, g, len(g.Edges()))
		if err != nil {
			return nil, err
		}
		sizes, err := l.weigh(ctx, arms, g)
		return append(rows, sizes...), err
	})
}

func (l *lab) timeImport(ctx context.Context, w workload, arms []*arm, g *gen.Graph, maxInPart int) ([]row, error) {
	var loads []*bulkLoad
	for _, a := range arms {
		a.truth = gen.NewLedger(g)
		if a.name != redis {
			loads = append(loads, newBulkLoad(a, g.Edges(), maxInPart))
		}
	}
	rows, err := l.loadInTurns(ctx, w.name, loads)
	addRatios(rows)
	return rows, err
}

// bulkLoad is the edges that one arm is to load, in equal parts.
type bulkLoad struct {
	*arm
	parts [][]gen.Edge
	timings
}

func newBulkLoad(a *arm, edges []gen.Edge, maxInPart int) *bulkLoad {
	parts := (len(edges) + maxInPart - 1) / maxInPart
	return &bulkLoad{arm: a, parts: slices.Collect(slices.Chunk(edges, (len(edges)+parts-1)/parts))}
}

// loadInTurns gives the next turn to whichever load would then be least far along, and checks each at the end.
func (l *lab) loadInTurns(ctx context.Context, workload string, loads []*bulkLoad) (rows []row, err error) {
	along := func(b *bulkLoad) float64 { return (float64(len(b.rounds)) + 0.5) / float64(len(b.parts)) }
	for len(loads) > 0 {
		b := slices.MinFunc(loads, func(a, b *bulkLoad) int { return cmp.Compare(along(a), along(b)) })
		if len(b.rounds) == len(b.parts) {
			break
		}
		if err := l.loadPart(ctx, b, b.parts[len(b.rounds)]); err != nil {
			return nil, err
		}
	}
	var arms []*arm
	for _, b := range loads {
		b.rounds = []round{b.total()} // the parts differ in shape, so their median would mean little
		r := b.row(workload, b.name)
		r.BinlogPerOp = b.binlogPerOp()
		arms, rows = append(arms, b.arm), append(rows, r)
	}
	if err := l.only(arms...); err != nil {
		return nil, err
	}
	return rows, together(ctx, arms, func(ctx context.Context, a *arm) error { return a.Audit(ctx, a.truth.Edges()) })
}

func (l *lab) loadPart(ctx context.Context, b *bulkLoad, edges []gen.Edge) error {
	load, err := b.System.(system.Store).Bulk(edges)
	if err != nil {
		return err
	}
	return l.inTurn(ctx, b.arm, &b.timings, func() error {
		return b.record(ctx, b.arm, func() (int, error) { return len(edges), load(ctx) })
	})
}
