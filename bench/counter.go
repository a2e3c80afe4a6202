package main

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// incrementing is a system to which every request is an increment of its counter.
type incrementing struct {
	system.Incrementer
	mu   sync.Mutex
	sums []int64 // that the callers were given
}

func (s *incrementing) Do(ctx context.Context, _ []gen.Op, _ []gen.Answer) error {
	sum, err := s.Increment(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sums = append(s.sums, sum)
	return err
}

// verify checks that the n callers were given the sums from 1 to n, and that n is stored.
func (s *incrementing) verify(ctx context.Context) error {
	slices.Sort(s.sums)
	for i, sum := range s.sums {
		if sum != int64(i+1) {
			return fmt.Errorf("increment %d was given the sum %d", i+1, sum)
		}
	}
	stored, err := s.StoredCounter(ctx)
	if err != nil {
		return err
	}
	if stored != int64(len(s.sums)) {
		return fmt.Errorf("the counter is %d after %d increments", stored, len(s.sums))
	}
	return s.Audit(ctx, 0)
}

// counter has all the callers increment one object, in systems of its own.
func (l *lab) counter(ctx context.Context, w workload) ([]row, error) {
	return l.withArms(ctx, l.settings, w.systems, func(arms []*arm) ([]row, error) {
		err := together(ctx, arms, func(ctx context.Context, a *arm) error {
			s := &incrementing{Incrementer: a.System.(system.Incrementer)}
			a.System = s
			return s.NewCounter(ctx)
		})
		if err != nil {
			return nil, err
		}
		rows, err := l.measure(ctx, w, arms)
		if err != nil {
			return nil, err
		}
		return rows, together(ctx, arms, func(ctx context.Context, a *arm) error { return a.System.(*incrementing).verify(ctx) })
	})
}
