// Package service runs the calls of the package tao on a store: it holds each tenant's graph, cache and
// log tailers, and applies its quotas. taograph.Open makes one. It is for the packages of this module.
package service

import (
	"cmp"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/lazy"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tao/service/internal/cache"
	"github.com/taograph/taograph/tao/service/internal/tailer"
	"github.com/taograph/taograph/tenant/meta"
)

// Service runs calls in this process, through its own cache. It is an op.Runner, a tao.Admin and a tao.Operator.
type Service struct {
	registry *meta.Registry
	options  tao.Options
	budget   *cache.Budget
	memory   *memory.Budget
	pace     tailer.Pace
	engines  *lazy.Map[*engine]
	leaders  atomic.Pointer[peer.Leaders] // nil outside a cluster
	upgrader upgrader
}

var (
	_ op.Runner    = (*Service)(nil)
	_ tao.Admin    = (*Service)(nil)
	_ tao.Operator = (*Service)(nil)
)

// New serves the tenants of r, each from its first use until Close.
func New(r *meta.Registry, o tao.Options) *Service {
	s := &Service{registry: r, options: tao.Options{
		CacheBytes:   cmp.Or(max(o.CacheBytes, 0), 256<<20),
		ListEdges:    cmp.Or(max(o.ListEdges, 0), 1000),
		PollInterval: cmp.Or(max(o.PollInterval, 0), 50*time.Millisecond),
		LogRetention: o.LogRetention,
		Logger:       cmp.Or(o.Logger, slog.Default()),
		Clock:        clock.OrReal(o.Clock),
	}}
	if o.CacheBytes == tao.NoCache {
		s.options.CacheBytes = 0
	}
	s.pace.Interval = s.options.PollInterval
	s.budget = cache.NewBudget(uint64(s.options.CacheBytes))
	s.memory = memory.NewBudget(max(cmp.Or(max(o.MemoryBytes, 0), memory.DefaultLimit), memory.MinLimit))
	s.engines = lazy.NewMap(s.open)
	return s
}

// Registry returns the Meta table.
func (s *Service) Registry() *meta.Registry { return s.registry }

// Close waits for the writes under way. It leaves the registry open.
func (s *Service) Close() {
	s.upgrader.stop()
	for _, e := range s.engines.Close() {
		e.close()
	}
}
