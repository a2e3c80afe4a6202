package service

import (
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/tenant/quota"
)

const (
	// minLoadRate is the least quota of writes a second that pays for the parts under way within seconds.
	minLoadRate = 10_000
	// partCopies is about how many times its size a part takes, once it is unpacked into edges and rows.
	partCopies = 16
)

// LoadBegin implements [tao.Admin].
func (s *Service) LoadBegin(ctx context.Context, b graph.LoadBegin) (graph.Load, error) {
	e, err := s.admit(ctx, growth)
	if err != nil {
		return graph.Load{}, err
	}
	if rate := e.meter.Quotas().WritesPerSecond; rate > 0 && rate < minLoadRate {
		return graph.Load{}, fault.Conflict.Errorf("a bulk load needs a quota of %d writes a second, and the tenant has %d", minLoadRate, rate)
	}
	ctx, end := e.begin(ctx)
	defer end()
	return e.graph.BeginLoad(ctx, b)
}

// LoadPart implements [tao.Admin]. Each edge counts as a write, or each KiB if that comes to more.
func (s *Service) LoadPart(ctx context.Context, p graph.LoadPart) (graph.Loaded, error) {
	e, err := s.admit(ctx, growth)
	if err != nil {
		return graph.Loaded{}, err
	}
	ctx, end := e.begin(ctx)
	defer end()
	size := min(len(p.Halves), graph.MaxPartBytes)
	if err := memory.From(ctx).Take(ctx, partCopies*size); err != nil {
		return graph.Loaded{}, err
	}
	added, err := e.graph.AddToLoad(ctx, p)
	e.meter.Charge(quota.Cost{Writes: max(int(added.Edges), size>>10)})
	return added, err
}

// LoadEnd implements [tao.Admin].
func (s *Service) LoadEnd(ctx context.Context, end graph.LoadEnd) (graph.Loaded, error) {
	e, err := s.admit(ctx, oneWrite)
	if err != nil {
		return graph.Loaded{}, err
	}
	loaded, err := e.graph.EndLoad(ctx, end)
	e.wrote(loaded.Token)
	return loaded, err
}
