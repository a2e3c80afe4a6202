package main

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

const mostHops = 4

// hopping is a system to which every request is for the ids so many hops from the next vertex.
type hopping struct {
	system.Traversals
	data gen.Regular
	hops int
	// Every answer is checked in the first so many requests, and then one in spotCheck.
	checked int64
	rooms   sync.Pool
}

func (s *hopping) Do(ctx context.Context, ops []gen.Op, _ []gen.Answer) error {
	const stride = 1_000_003 // a prime, so that the starts come in no order of storage, and all in turn
	n := ops[0].ID
	from := n * stride % int64(len(s.data))
	room := s.rooms.Get().(*[]int64)
	defer s.rooms.Put(room)
	got, err := s.Reached(ctx, from, s.hops, (*room)[:0])
	*room = got
	if err != nil || n >= s.checked && n%spotCheck != 0 {
		return err
	}
	slices.Sort(got)
	if want := s.data.Reached(from, s.hops); !slices.Equal(got, want) {
		return fmt.Errorf("wrong answer: the %d ids at %d hops from %d are not the right %d", len(got), s.hops, from, len(want))
	}
	return nil
}

// hops measures each number of hops as a workload of its own, on the same systems.
func (l *lab) hops(ctx context.Context, w workload) ([]row, error) {
	data := gen.NewGraph(l.seed, l.vertices).Regular()
	return l.withArms(ctx, l.settings, w.systems, func(arms []*arm) (all []row, _ error) {
		err := together(ctx, arms, func(ctx context.Context, a *arm) error {
			s := &hopping{Traversals: a.System.(system.Traversals), data: data}
			s.rooms.New = func() any { return new([]int64) }
			a.System = s
			return s.LoadRegular(ctx, data, w.callers)
		})
		if err != nil {
			return nil, err
		}
		for hops := 1; hops <= mostHops; hops++ {
			for _, a := range arms {
				s := a.System.(*hopping)
				s.hops, s.checked = hops, int64(w.checked)
			}
			w.name = fmt.Sprint("hops-", hops)
			rows, err := l.measure(ctx, w, arms)
			if err != nil {
				return nil, err
			}
			all = append(all, rows...)
			w.checked = max(w.checked/gen.RegularDegree, w.callers)
		}
		return all, nil
	})
}
