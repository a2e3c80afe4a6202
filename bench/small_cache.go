package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/taograph/taograph/bench/internal/system"
)

// memory is how a server kept to a cache that is smaller than its data, in bytes.
type memory struct {
	Data   int64 `json:"data_bytes"` // what a cache takes to hold everything
	Budget int64 `json:"budget_bytes"`
	Cache  int64 `json:"cache_bytes"` // at the end
	RSS    int64 `json:"rss_bytes"`
}

func (m memory) note() string {
	return fmt.Sprintf("a cache of %s for %s of data held %s, and the server's RSS was %s.",
		mebibytes(m.Budget), mebibytes(m.Data), mebibytes(m.Cache), mebibytes(m.RSS))
}

// cold compares with taograph's cache off.
func (l *lab) cold(ctx context.Context, w workload) ([]row, error) {
	return l.withCache(ctx, w, system.NoCache, nil)
}

// tao compares with a cache a tenth of what the first server's holds, now that it has read everything.
func (l *lab) tao(ctx context.Context, w workload) ([]row, error) {
	first := l.armsOf(w)[0]
	if first.name != taograph {
		return l.compare(ctx, w)
	}
	all, err := l.cacheOfAll(ctx, first)
	if err != nil {
		return nil, err
	}
	m := memory{Data: all, Budget: all / 10 >> 10 << 10}
	rows, err := l.withCache(ctx, w, m.Budget, &m)
	if err = cmp.Or(err, l.only(first)); err != nil {
		return nil, err
	}
	// It was suspended during those writes, and a read without a token may be answered before it has followed them.
	return rows, first.System.(*system.Taograph).CatchUp(ctx)
}

// cacheOfAll returns the bytes in the cache of a server that has read everything, unless it lacked the room.
func (l *lab) cacheOfAll(ctx context.Context, a *arm) (int64, error) {
	if err := l.only(a); err != nil {
		return 0, err
	}
	v, err := a.System.(*system.Taograph).Metrics(ctx)
	if budget := cmp.Or(l.settings.Cache, system.DefaultCache); v.Cache > budget/10*9 {
		return 0, fmt.Errorf("a cache of %s is too small for all the data: raise --cache", mebibytes(budget))
	}
	return v.Cache, err
}

// withCache compares with a second server in taograph's place, on the same MySQL. It fills in m, unless that is nil.
func (l *lab) withCache(ctx context.Context, w workload, bytes int64, m *memory) (rows []row, err error) {
	arms := l.armsOf(w)
	first := arms[0]
	if first.name != taograph {
		return l.compare(ctx, w)
	}
	if err := l.only(first); err != nil {
		return nil, err
	}
	second, err := first.System.(*system.Taograph).WithCache(ctx, bytes)
	if err != nil {
		return nil, err
	}
	arms[0] = &arm{System: second, name: first.name, truth: first.truth}
	shared := l.arms
	l.arms = append(slices.Clone(shared), arms[0])
	defer func() { l.arms, err = shared, errors.Join(err, closeAll(arms[:1])) }()
	if rows, err = l.measure(ctx, w, arms); err != nil || m == nil {
		return rows, err
	}
	v, err := second.Metrics(ctx)
	m.Cache, m.RSS, rows[0].Memory = v.Cache, v.RSS, m
	return rows, err
}
