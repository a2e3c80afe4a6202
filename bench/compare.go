package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"slices"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// compare measures a workload on its systems.
func (l *lab) compare(ctx context.Context, w workload) ([]row, error) {
	return l.measure(ctx, w, l.armsOf(w))
}

// measure gives the arms their rounds in turn, and checks what they answered or stored.
func (l *lab) measure(ctx context.Context, w workload, arms []*arm) (rows []row, err error) {
	drivers, err := l.warmDrivers(ctx, w, arms)
	if err != nil {
		return nil, err
	}
	for i := 0; ; i++ {
		if w.between != nil {
			if err := w.between(ctx); err != nil {
				return nil, err
			}
		}
		if i == w.rounds {
			break
		}
		for turn := range drivers {
			d := drivers[(i+turn)%len(drivers)] // each goes first in its turn
			if err := l.inTurn(ctx, d.arm, &d.timings, func() error { return d.time(ctx) }); err != nil {
				return nil, err
			}
		}
	}
	if err := l.only(arms...); err != nil {
		return nil, err
	}
	for _, d := range drivers {
		r, err := l.rowOf(ctx, d)
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	addRatios(rows)
	if w.writes && arms[0].truth != nil {
		return rows, l.verifyWrites(ctx, arms)
	}
	return rows, nil
}

func (l *lab) warmDrivers(ctx context.Context, w workload, arms []*arm) (drivers []*driver, err error) {
	streams := map[*gen.Graph]gen.Stream{}
	for _, a := range arms {
		g := cmp.Or(a.graph, l.graph)
		if streams[g] == nil {
			streams[g] = w.stream(g, w.name)
			if a.truth != nil && l.log.Enabled(ctx, slog.LevelDebug) {
				l.log.Debug("stream", "workload", w.name, "mix", g.Shares(streams[g], w.size))
			}
		}
		drivers = append(drivers, &driver{arm: a, workload: w, stream: streams[g]})
	}
	if err := l.only(arms...); err != nil {
		return nil, err
	}
	return drivers, together(ctx, arms, func(ctx context.Context, a *arm) error {
		if w.waitsIdle {
			if err := a.WaitIdle(ctx); err != nil {
				return err
			}
		}
		return drivers[slices.Index(arms, a)].warmUp(ctx)
	})
}

// inTurn calls run with the arm running alone, to add a round to t.
func (l *lab) inTurn(ctx context.Context, a *arm, t *timings, run func() error) error {
	runtime.GC() // of what the last client left
	if err := l.only(a); err != nil {
		return err
	}
	if err := l.profiled(ctx, a, run); err != nil {
		return fmt.Errorf("%s: %w", a.name, err)
	}
	r := t.rounds[len(t.rounds)-1]
	l.log.Debug("round", "system", a.name, "ops_per_s", figure(r.opsPerSecond()), "cpu_us_per_op", figure(r.cpuPerOp()))
	return nil
}

func (l *lab) rowOf(ctx context.Context, d *driver) (r row, err error) {
	r = d.row(d.workload.name, d.name)
	if d.workload.writes && !d.workload.reads {
		r.BinlogPerOp = d.binlogPerOp()
	}
	if d.workload.rate > 0 {
		r.Rate = d.fixedRate()
		if d.enoughFor(99.9) {
			r.P999 = percentile(d.latencies, 99.9)
		}
	}
	if l.deployment.server != "" {
		r.CPUPerOp, r.SQLPerOp = unknown, unknown
	}
	if store, ok := d.System.(system.Store); ok && l.settings.Pool != 0 {
		disk, err := store.Disk(ctx)
		r.Disk = &disk
		return r, err
	}
	return r, nil
}

// verifyWrites checks each arm against as much of the stream as it got through.
func (l *lab) verifyWrites(ctx context.Context, arms []*arm) error {
	written := make([][]gen.Op, len(arms))
	for i, a := range arms {
		written[i] = a.truth.TakeWritten()
	}
	l.graph = l.graph.WithAll(slices.Concat(written...))
	return together(ctx, arms, func(ctx context.Context, a *arm) error {
		return a.verify(ctx, gen.ReadBack(written[slices.Index(arms, a)]))
	})
}
