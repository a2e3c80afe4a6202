package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"

	"github.com/taograph/taograph/bench/internal/gen"
)

// compare measures a workload on its systems.
func (l *lab) compare(ctx context.Context, w workload) ([]row, error) {
	return l.measure(ctx, w, l.armsOf(w))
}

// measure gives the arms their rounds in turn, and checks what they answered or stored.
func (l *lab) measure(ctx context.Context, w workload, arms []*arm) ([]row, error) {
	stream := w.stream(l.graph, w.name)
	if !w.writes && arms[0].truth != nil && l.log.Enabled(ctx, slog.LevelDebug) {
		l.log.Debug("stream", "workload", w.name, "mix", l.graph.Shares(stream))
	}
	drivers := map[*arm]*driver{}
	for _, a := range arms {
		drivers[a] = &driver{arm: a, workload: w, stream: stream}
	}

	if err := l.only(arms...); err != nil {
		return nil, err
	}
	err := together(ctx, arms, func(ctx context.Context, a *arm) error {
		if err := a.Settle(ctx); err != nil {
			return err
		}
		return drivers[a].warmUp(ctx, l.scale)
	})
	if err != nil {
		return nil, err
	}
	for i := range l.rounds {
		for turn := range arms {
			d := drivers[arms[(i+turn)%len(arms)]] // each goes first in its turn
			if err := l.runRound(ctx, d); err != nil {
				return nil, fmt.Errorf("%s: %w", d.name, err)
			}
		}
	}
	if w.writes {
		if err := l.verifyWrites(ctx, drivers); err != nil {
			return nil, err
		}
	}

	var rows []row
	for _, a := range arms {
		rows = append(rows, drivers[a].row())
	}
	addRatios(rows)
	return rows, nil
}

func (l *lab) runRound(ctx context.Context, d *driver) error {
	runtime.GC() // of what the last client left
	if err := l.only(d.arm); err != nil {
		return err
	}
	r, err := d.time(ctx, l.round)
	if err == nil {
		l.log.Debug("round", "system", d.name, "ops_per_s", figure(r.opsPerSecond()), "cpu_us_per_op", figure(r.cpuPerOp()))
	}
	return err
}

// verifyWrites checks each arm against as much of the stream as it got through.
func (l *lab) verifyWrites(ctx context.Context, drivers map[*arm]*driver) error {
	fastest := slices.MaxFunc(slices.Collect(maps.Values(drivers)), func(a, b *driver) int {
		return cmp.Compare(a.sent.Load(), b.sent.Load())
	})
	l.graph = l.graph.With(fastest.written())

	arms := slices.Collect(maps.Keys(drivers))
	if err := l.only(arms...); err != nil {
		return err
	}
	return together(ctx, arms, func(ctx context.Context, a *arm) error {
		edges := drivers[a].written()
		a.truth = a.truth.With(edges)
		return a.verify(ctx, gen.ReadBack(edges))
	})
}
