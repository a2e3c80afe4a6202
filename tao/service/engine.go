package service

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/lazy"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service/internal/cache"
	"github.com/taograph/taograph/tao/service/internal/tailer"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/meta"
	"github.com/taograph/taograph/tenant/quota"
)

// engine is all that serves one tenant.
type engine struct {
	name      string
	databases *meta.Databases
	graph     *graph.Graph
	types     *types.Current
	cache     *cache.Cache
	log       *slog.Logger

	home      *part // the first
	lazyParts *lazy.Map[*part]
	opened    atomic.Pointer[[]*part]

	// These are the service's.
	leaders      *atomic.Pointer[peer.Leaders]
	pace         *tailer.Pace
	memory       *memory.Budget
	maxStaleness time.Duration
	clock        clockwork.Clock

	meter    *quota.Meter
	size     sizeMeter
	queues   edgeQueues
	watchers atomic.Int64

	cached               bool          // whether the cache is on
	uncached             atomic.Uint64 // reads made while it is not
	commits, rowsWritten atomic.Uint64
	verified, wrong      atomic.Uint64
	replicaReads         atomic.Uint64

	ctx      context.Context // ends with close
	cancel   context.CancelFunc
	trimming sync.WaitGroup
	closing  sync.Once
}

// engine opens a tenant on its first use, and again if it has been deleted and made anew.
func (s *Service) engine(ctx context.Context, name string) (*engine, error) {
	e, err := s.engines.Get(ctx, name)
	if err != nil || e.meter.State() != tenant.Deleting {
		return e, err
	}
	s.retire(e)
	return s.engines.Get(ctx, name)
}

func (s *Service) retire(e *engine) {
	e.close()
	s.engines.Remove(e.name, e)
}

func (s *Service) open(ctx context.Context, name string) (*engine, error) {
	t, err := s.registry.OpenTenant(ctx, name)
	if err != nil {
		return nil, err
	}
	log := s.options.Logger.With("tenant", name)
	e := &engine{
		name: name, databases: t.Databases, log: log, meter: t.Meter, leaders: &s.leaders, pace: &s.pace, cached: s.options.CacheBytes > 0,
		size:   sizeMeter{databases: t.Databases, meter: t.Meter, log: log, measuring: make(chan struct{}, 1)},
		queues: edgeQueues{limit: s.registry.EdgeQueue, edges: map[uint64]edgeQueue{}},
	}
	e.memory = s.memory
	e.clock = s.options.Clock
	e.maxStaleness = s.registry.MaxStaleness()
	home, err := t.Open(ctx, 0)
	if err != nil {
		return nil, err
	}
	if e.graph, err = graph.OpenAcross(ctx, t.Databases, log, s.options.Clock); err != nil {
		return nil, err
	}
	e.graph.ChargeRankingsTo(e.begin)
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.lazyParts = lazy.NewMap(e.openPart)
	e.opened.Store(new([]*part))
	e.types, err = types.NewCurrent(ctx, home)
	e.cache = cache.New(misses{e}, s.budget, s.options.ListEdges)
	e.types.OnRestore(e.cache.Flush)
	if err == nil {
		e.home, err = e.partAt(ctx, 0)
	}
	if err != nil {
		e.close()
		return nil, err
	}
	e.types.Forget() // it may have changed before the tailer began
	if s.options.LogRetention != tao.NoTrim {
		e.trimming.Go(func() { e.trim(s.registry) })
	}
	e.meter.Follow(func(state tenant.State, q tenant.Quotas) {
		e.cache.SetMax(uint64(q.CacheBytes))
		if state == tenant.Deleting {
			go s.retire(e)
		}
	})
	return e, nil
}

func (e *engine) trim(registry *meta.Registry) {
	for {
		retention, changed := registry.LogRetention()
		err := registry.Stale() // the retention may have been raised since
		if err == nil {
			err = e.graph.TrimLog(e.ctx, time.Now().Add(-retention))
		}
		if err != nil && e.ctx.Err() == nil {
			e.log.Warn("the log could not be trimmed", "error", err)
		}
		select {
		case <-time.After(min(max(time.Second, retention/24), time.Hour)):
		case <-changed:
		case <-e.ctx.Done():
			return
		}
	}
}

func (e *engine) close() {
	e.closing.Do(func() {
		e.cancel()
		e.trimming.Wait()
		e.graph.Close()
		for _, p := range e.lazyParts.Close() {
			p.tailer.Close()
		}
		e.cache.Close()
	})
}
