package tao

import (
	"cmp"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/internal/lazy"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/tao/internal/cache"
	"github.com/taograph/taograph/tao/internal/tailer"
	"github.com/taograph/taograph/tenant/meta"
)

// service runs calls in this process, through its own cache. The rest of the module knows it as
// core.Service, which documents its methods.
type service struct {
	isStore
	registry *meta.Registry
	options  Options
	budget   *cache.Budget
	pace     tailer.Pace
	engines  *lazy.Map[*engine]
	leaders  atomic.Pointer[peer.Leaders] // nil outside a cluster
}

func newService(r *meta.Registry, o Options) *service {
	s := &service{registry: r, options: Options{
		CacheBytes:   cmp.Or(max(o.CacheBytes, 0), 256<<20),
		ListEdges:    cmp.Or(max(o.ListEdges, 0), 1000),
		PollInterval: cmp.Or(max(o.PollInterval, 0), 50*time.Millisecond),
		LogRetention: o.LogRetention,
		Logger:       cmp.Or(o.Logger, slog.Default()),
	}}
	if o.CacheBytes == NoCache {
		s.options.CacheBytes = 0
	}
	s.pace.Interval = s.options.PollInterval
	s.budget = cache.NewBudget(uint64(s.options.CacheBytes))
	s.engines = lazy.NewMap(s.open)
	return s
}

func (s *service) Registry() *meta.Registry { return s.registry }

func (s *service) Close() {
	for _, e := range s.engines.Close() {
		e.close()
	}
}
