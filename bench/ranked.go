package main

import (
	"context"
	"fmt"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// rankings are what write-ranked compares. The window takes in every edge, whatever the date, so every list must be counted.
var rankings = []struct {
	name   string
	window time.Duration
}{{name: "no ranking"}, {name: "all time"}, {"a window", 100 * 365 * 24 * time.Hour}}

// ranking is how a server with one fared beside that without.
type ranking struct {
	Name    string  `json:"name"`
	VsNone  float64 `json:"rate_vs_none,omitzero"`
	Reads   int     `json:"top_reads,omitzero"`
	ReadP50 float64 `json:"top_p50_us,omitzero"`
}

func (r ranking) note() string {
	return fmt.Sprintf("with a ranking over %s, writes kept %.2f of their rate. Its top was read %d times, in a median of %.1f ms.",
		r.Name, r.VsNone, r.Reads, r.ReadP50/1000)
}

// writeRanked is write on servers of its own, without a ranking and with each kind.
func (l *lab) writeRanked(ctx context.Context, w workload) ([]row, error) {
	usual := l.graph
	defer func() { l.graph = usual }()
	var names []string
	for _, r := range rankings {
		names = append(names, r.name)
	}
	return l.withArms(ctx, l.settings, names, func(arms []*arm) ([]row, error) {
		for i := 1; i < len(arms); i++ {
			ranked, err := arms[i].System.(*system.Taograph).Rank(ctx, rankings[i].window)
			if err != nil {
				return nil, err
			}
			arms[i].System = ranked
		}
		err := together(ctx, arms, func(ctx context.Context, a *arm) error {
			a.truth = gen.NewLedger(usual)
			return a.Load(ctx, usual.Vertices, usual.Edges())
		})
		if err != nil {
			return nil, err
		}
		rows, err := l.measure(ctx, w, arms)
		for i := range rows {
			rows[i].System, rows[i].Ranking = taograph, &ranking{Name: names[i]}
			if ranked, ok := arms[i].System.(*system.Ranked); ok {
				latencies := ranked.Latencies()
				*rows[i].Ranking = ranking{names[i], rows[i].over(rows[0]).OpsPerS, len(latencies), percentile(latencies, 50)}
			}
		}
		return rows, err
	})
}
