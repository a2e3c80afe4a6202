package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/bench/internal/system"
)

// timings is all that is measured for one row.
type timings struct {
	rounds    []round
	latencies []time.Duration
	counted   system.Counters // during the rounds
}

// round is what one timed run took.
type round struct {
	ops       int
	wall, cpu time.Duration
}

func (r round) opsPerSecond() float64 { return float64(r.ops) / r.wall.Seconds() }
func (r round) cpuPerOp() float64     { return micros(r.cpu) / float64(r.ops) }

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// metered is the servers whose work a round counts.
type metered interface {
	Counters(ctx context.Context) (system.Counters, error)
	Processes() proc.Group
}

// record times run, and adds it as a round.
func (t *timings) record(ctx context.Context, servers metered, run func() (ops int, _ error)) error {
	before, err1 := servers.Counters(ctx)
	cpu, err2 := servers.Processes().CPU()
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	start := time.Now()
	ops, err := run()
	wall := time.Since(start)
	if err != nil {
		return err
	}
	cpuAfter, err1 := servers.Processes().CPU()
	after, err2 := servers.Counters(ctx)
	t.rounds, t.counted = append(t.rounds, round{ops, wall, cpuAfter - cpu}), t.counted.Plus(after.Less(before))
	return errors.Join(err1, err2)
}

// total is all the rounds as one.
func (t *timings) total() (sum round) {
	for _, r := range t.rounds {
		sum = round{sum.ops + r.ops, sum.wall + r.wall, sum.cpu + r.cpu}
	}
	return sum
}

func (t *timings) row(workload, system string) row {
	ops := t.total().ops
	r := row{
		Workload: workload, System: system, Ops: ops, Ratios: map[string]ratio{},
		OpsPerS: median(t.rounds, round.opsPerSecond), CPUPerOp: reading(median(t.rounds, round.cpuPerOp)),
		SQLPerOp: reading(t.counted.Statements) / reading(ops),
	}
	if len(t.latencies) > 0 {
		r.P50, r.P99 = percentile(t.latencies, 50), percentile(t.latencies, 99)
	}
	for _, p := range tailPercentiles {
		if t.enoughFor(p) {
			r.tail = append(r.tail, percentile(t.latencies, p))
		}
	}
	if reads := t.counted.Hits + t.counted.Misses; reads > 0 {
		r.HitRate = new(float64(t.counted.Hits) / float64(reads))
	}
	return r
}

func (t *timings) binlogPerOp() float64 { return float64(t.counted.Binlog) / float64(t.total().ops) }

// tailPercentiles are those that the HTML report plots.
var tailPercentiles = []float64{50, 75, 90, 97, 99, 99.7, 99.9, 99.97, 99.99}

// enoughFor reports whether any request is slower than a percentile.
func (t *timings) enoughFor(p float64) bool { return rank(len(t.latencies), p) < len(t.latencies) }

// rank is the place, from 1, of a percentile among n values.
func rank(n int, p float64) int { return (n*int(math.Round(100*p)) + 9999) / 10_000 }

// percentile sorts the times, and gives microseconds.
func percentile(times []time.Duration, p float64) float64 {
	slices.Sort(times)
	return micros(times[rank(len(times), p)-1])
}

func median[T any](all []T, of func(T) float64) float64 {
	var values []float64
	for _, one := range all {
		values = append(values, of(one))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
