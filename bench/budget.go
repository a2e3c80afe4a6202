package main

import (
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/bench/internal/system"
)

// memory is how a server kept to a small cache, in bytes.
type memory struct {
	Data      int64 `json:"data_bytes"` // what a cache takes to hold everything
	Budget    int64 `json:"budget_bytes"`
	PeakCache int64 `json:"peak_cache_bytes"`
	PeakRSS   int64 `json:"peak_rss_bytes"`
}

const sampleEvery = 100 * time.Millisecond

// budget measures a second server, whose cache is a tenth of what the first one's holds
// now that it has read everything.
func (l *lab) budget(ctx context.Context, w workload) (rows []row, err error) {
	first := l.armsOf(w)[0]
	if err := l.only(first); err != nil {
		return nil, err
	}
	large := first.System.(*system.Taograph)
	var m memory
	if m.Data, _, err = large.Memory(ctx); err != nil {
		return nil, err
	}
	m.Budget = m.Data / 10 >> 10 << 10
	small, err := large.WithCache(ctx, m.Budget)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, small.Close()) }()
	l.log.Debug("started", "system", first.name, "pids", small.Processes())

	stop, watched := make(chan struct{}), make(chan error)
	go func() { watched <- m.watch(ctx, small, stop) }()
	rows, err = l.measure(ctx, w, []*arm{{System: small, name: first.name, truth: first.truth}})
	close(stop)
	if err = errors.Join(err, <-watched); err != nil {
		return nil, err
	}
	rows[0].Memory = &m
	return rows, nil
}

// watch keeps the peaks, with a last look once stop is closed.
func (m *memory) watch(ctx context.Context, t *system.Taograph, stop <-chan struct{}) error {
	for stopped := false; !stopped; {
		select {
		case <-stop:
			stopped = true
		case <-time.After(sampleEvery):
		}
		cache, rss, err := t.Memory(ctx)
		if err != nil {
			return err
		}
		m.PeakCache, m.PeakRSS = max(m.PeakCache, cache), max(m.PeakRSS, rss)
	}
	return nil
}
