package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

const (
	// soakRate is the default, in requests a second. At a steady rate the log has a steady length.
	soakRate   = 3000
	soakRounds = 60
	// soakCache is the default for each vertex: a small part of the data, so that it is full from the start.
	soakCache = 200
)

// soakSample is a server's state between two rounds.
type soakSample struct {
	Seconds    float64 `json:"seconds"`
	RSS        int64   `json:"rss_bytes"`
	Heap       int64   `json:"live_heap_bytes"`
	Goroutines int64   `json:"goroutines"`
	LogRows    int64   `json:"log_rows"`
}

// soakGauges is what must not grow.
var soakGauges = []struct {
	name, unit string
	of         func(soakSample) float64
}{
	{"RSS", " MiB", func(s soakSample) float64 { return float64(s.RSS) / (1 << 20) }},
	{"live heap", " MiB", func(s soakSample) float64 { return float64(s.Heap) / (1 << 20) }},
	{"goroutines", "", func(s soakSample) float64 { return float64(s.Goroutines) }},
	{"log rows", "", func(s soakSample) float64 { return float64(s.LogRows) }},
}

// soakRun is what the row of soak sampled.
type soakRun struct {
	Retention float64      `json:"log_retention_s"`
	Cache     int64        `json:"cache_bytes"`
	Samples   []soakSample `json:"samples"`
}

// note leaves out the first fifth, in which the log fills and the heap finds its size.
func (s soakRun) note() string {
	n := len(s.Samples)
	var parts []string
	for _, g := range soakGauges {
		early, late := median(s.Samples[n/5:2*n/5], g.of), median(s.Samples[n-n/5:], g.of)
		parts = append(parts, fmt.Sprintf("%s %s to %s%s (%s times)", g.name, figure(early), figure(late), g.unit, figure(late/early)))
	}
	return fmt.Sprintf("over %s s, with a cache of %s and a log kept for %s s, from the second fifth to the last: %s.",
		figure(s.Samples[n-1].Seconds), mebibytes(s.Cache), figure(s.Retention), strings.Join(parts, ", "))
}

// soak runs LinkBench's mix for a long time on a server of its own.
func (l *lab) soak(ctx context.Context, w workload) ([]row, error) {
	g, settings := gen.NewGraph(l.seed, l.vertices/5), l.settings
	settings.Cache, settings.LogRetention = cmp.Or(settings.Cache, int64(soakCache*len(g.Vertices))>>10<<10), l.soakFor/20
	return l.withArms(ctx, settings, w.systems, func(arms []*arm) ([]row, error) {
		a := arms[0]
		a.graph, a.truth = g, gen.NewLedger(g)
		if err := a.load(ctx, g); err != nil {
			return nil, err
		}
		server, run := a.System.(*system.Taograph), soakRun{Retention: settings.LogRetention.Seconds(), Cache: settings.Cache}
		var began time.Time
		w.rounds, w.round, w.rate, w.waitsIdle = soakRounds, l.soakFor/soakRounds, cmp.Or(w.rate, soakRate), false
		w.between = func(ctx context.Context) error {
			began = cmp.Or(began, time.Now())
			v, errMetrics := server.Metrics(ctx)
			logRows, errLog := server.LogRows(ctx)
			run.Samples = append(run.Samples, soakSample{time.Since(began).Seconds(), v.RSS, v.Heap, v.Goroutines, logRows})
			return errors.Join(errMetrics, errLog)
		}
		rows, err := l.measure(ctx, w, arms)
		if err == nil {
			rows[0].Soak = &run
		}
		return rows, err
	})
}
