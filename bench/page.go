package main

import (
	"context"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// paging is a system to which every request is for the timeline of the next reader. It checks every answer.
type paging struct {
	system.Timelines
	data *gen.Social
}

func (s paging) Do(ctx context.Context, ops []gen.Op, _ []gen.Answer) error {
	reader := ops[0].ID % int64(len(s.data.Readers))
	page, err := s.Timeline(ctx, reader, make([]gen.Shown, 0, gen.PageLength))
	if err != nil {
		return err
	}
	return system.CheckTimeline(s.data, reader, page)
}

// page reads timelines from systems of its own.
func (l *lab) page(ctx context.Context, w workload) ([]row, error) {
	data := gen.NewGraph(l.seed, l.vertices).Social(l.longList)
	w.checked = len(data.Readers) // which warms the caches
	return l.withArms(ctx, l.settings, w.systems, func(arms []*arm) ([]row, error) {
		err := together(ctx, arms, func(ctx context.Context, a *arm) error {
			s := paging{a.System.(system.Timelines), data}
			a.System = s
			if err := s.LoadSocial(ctx, data); err != nil {
				return err
			}
			if peer, ok := s.Timelines.(*system.MySQL); ok {
				l.log.Info("the fastest plan of mysql", "plan", peer.Plan())
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		return l.measure(ctx, w, arms)
	})
}
