package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

const (
	// For each list that is to be cached, the budget has room for residentRoom, and residentSurplus are stored.
	residentRoom    = 1.01
	residentSurplus = 1.06
	residentPool    = 3 << 30
	// residentSample is about how many lists are read to learn what one takes in the cache.
	residentSample = 10_000
)

// residentStats is how a server bore a large and full cache. Sizes are in bytes.
type residentStats struct {
	Evicting bool `json:"evicting"` // whether the lists read are more than the cache holds

	Edges   int64 `json:"cached_edges"` // by the cache's bytes at the end
	Budget  int64 `json:"budget_bytes"`
	Cache   int64 `json:"cache_bytes"`
	Heap    int64 `json:"live_heap_bytes"`
	PeakRSS int64 `json:"peak_rss_bytes"` // with the filling

	Collections int64 `json:"collections"`
	// These are shares of the server's own CPU, without MySQL's.
	Collecting     float64 `json:"gc_share"`
	CollectingBusy float64 `json:"gc_share_without_idle"`
}

func (r residentStats) String() string {
	if r.Evicting {
		return "evicting"
	}
	return "all cached"
}

func (r residentStats) note() string {
	note := fmt.Sprintf("about %d edges fill %s of a budget of %s, with a live heap of %s. "+
		"The server's RSS peaked at %s, which is %s times the budget.",
		r.Edges, mebibytes(r.Cache), mebibytes(r.Budget), mebibytes(r.Heap),
		mebibytes(r.PeakRSS), figure(float64(r.PeakRSS)/float64(r.Budget)))
	if r.Collections == 0 {
		return note + " No collection ended in the rounds: raise --duration."
	}
	return note + fmt.Sprintf(" %d collections took %s of its CPU, or %s without their work on idle cores.",
		r.Collections, percent(&r.Collecting), percent(&r.CollectingBusy))
}

// resident reads from a server whose cache is full of many edges: first those alone, and then more than it holds.
func (l *lab) resident(ctx context.Context, w workload) (rows []row, err error) {
	binary, err := l.build()
	if err = errors.Join(err, l.only()); err != nil {
		return nil, err
	}
	cached := l.cachedEdges / gen.SyntheticEdges
	synthetic := gen.Synthetic(float64(cached) * residentSurplus)
	loader, err := system.StartSynthetic(ctx, binary, cmp.Or(l.settings.Pool, residentPool), synthetic)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, loader.Close()) }()
	l.log.Info("loading", "edges", int(synthetic)*gen.SyntheticEdges)
	if err := loader.Fill(ctx); err != nil {
		return nil, fmt.Errorf("load: %w", err)
	}
	perList, err := bytesPerList(ctx, loader)
	if err != nil {
		return nil, err
	}
	r := residentStats{Budget: (int64(perList*float64(cached)*residentRoom)>>10 + 1) << 10}
	l.log.Info("filling the cache", "budget", mebibytes(r.Budget))
	server, err := loader.WithCache(ctx, r.Budget)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()

	for _, lists := range []gen.Synthetic{gen.Synthetic(cached), synthetic} {
		r.Evicting = lists == synthetic
		measured, err := l.readSynthetic(ctx, w, server, lists, r, perList)
		if err != nil {
			return nil, err
		}
		rows = append(rows, measured)
	}
	return rows, nil
}

// readSynthetic reads each of the first so many lists, and then times reads by their popularity.
func (l *lab) readSynthetic(
	ctx context.Context, w workload, server system.SyntheticStore, lists gen.Synthetic, r residentStats, perList float64,
) (_ row, err error) {
	var seen []system.Metrics
	var rows []row
	w.stream, w.round = lists.Reads, l.residentFor/time.Duration(w.rounds)
	w.between = func(ctx context.Context) error {
		v, err := server.Metrics(ctx)
		seen = append(seen, v)
		return err
	}
	r.PeakRSS, err = server.Server().PeakRSS(func() (err error) {
		if _, err = server.ReadEvery(ctx, 1, int64(lists)); err == nil {
			l.log.Info("reading", "for", l.residentFor)
			rows, err = l.measure(ctx, w, []*arm{{System: server, name: taograph}})
		}
		return err
	})
	if err != nil {
		return row{}, err
	}
	first, last := seen[0], seen[len(seen)-1]
	r.Edges = int64(float64(last.Cache)/perList) * gen.SyntheticEdges
	r.Cache = last.Cache
	r.Heap = last.Heap
	r.Collections = last.Collections - first.Collections
	collecting, idle, cpu := last.Collecting-first.Collecting, last.CollectingIdle-first.CollectingIdle, last.CPU-first.CPU
	r.Collecting, r.CollectingBusy = float64(collecting)/float64(cpu), float64(collecting-idle)/float64(cpu)
	rows[0].Resident = &r
	return rows[0], nil
}

// bytesPerList has another server cache a sample of the lists.
func bytesPerList(ctx context.Context, loader system.SyntheticStore) (_ float64, err error) {
	server, err := loader.WithCache(ctx, system.DefaultCache)
	if err != nil {
		return 0, err
	}
	lists, errRead := server.ReadEvery(ctx, int64(server.Synthetic)/residentSample+1, int64(server.Synthetic))
	v, err := server.Metrics(ctx)
	return float64(v.Cache) / float64(lists), errors.Join(errRead, err, server.Close())
}
