package tao

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/lazy"
	"github.com/taograph/taograph/internal/lookup"
	"github.com/taograph/taograph/internal/types"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/internal/cache"
	"github.com/taograph/taograph/tao/internal/feed"
	"github.com/taograph/taograph/tenant"
)

// NoCache is the Options.CacheBytes that sends every read to the database.
const NoCache = -1

// Options tune a Service. Values of zero or less take the defaults, but for NoCache.
type Options struct {
	// CacheBytes is the cache's memory, for all tenants together: 256 MiB.
	CacheBytes int64
	// ListEdges is how many of a list's newest associations are cached: 1,000.
	ListEdges int
	// PollInterval is how often the log is read for other processes' writes: 50 ms.
	PollInterval time.Duration
	// LogRetention is how long the log keeps a record: 24 hours.
	LogRetention time.Duration
	// Logger hears of trouble in the background: slog.Default().
	Logger *slog.Logger
}

// Service runs calls in this process, through its own cache. It implements [API] and
// [Admin]. taograph.Open makes one.
type Service struct {
	API
	registry *tenant.Registry
	options  Options
	budget   *cache.Budget
	engines  *lazy.Map[*engine]
}

// engine is all that serves one tenant.
type engine struct {
	name    string
	graph   *graph.Graph
	types   *types.Current
	storage lookup.Source
	cache   *cache.Cache
	feed    *feed.Feed

	cached   bool          // whether the cache is on
	uncached atomic.Uint64 // reads made while it is not
}

// NewService serves the tenants of r, each from its first use until Close.
func NewService(r *tenant.Registry, o Options) *Service {
	s := &Service{registry: r, options: Options{
		CacheBytes:   cmp.Or(max(o.CacheBytes, 0), 256<<20),
		ListEdges:    cmp.Or(max(o.ListEdges, 0), 1000),
		PollInterval: cmp.Or(max(o.PollInterval, 0), 50*time.Millisecond),
		LogRetention: cmp.Or(max(o.LogRetention, 0), 24*time.Hour),
		Logger:       cmp.Or(o.Logger, slog.Default()),
	}}
	if o.CacheBytes == NoCache {
		s.options.CacheBytes = 0
	}
	s.budget = cache.NewBudget(uint64(s.options.CacheBytes))
	s.API, s.engines = Over(s), lazy.NewMap(s.open)
	return s
}

func (s *Service) open(ctx context.Context, name string) (*engine, error) {
	db, err := s.registry.DB(tenant.With(ctx, name))
	if err != nil {
		return nil, err
	}
	e := &engine{name: name, cached: s.options.CacheBytes > 0}
	if e.graph, err = graph.Open(ctx, db); err != nil {
		return nil, err
	}
	e.types, err = types.NewCurrent(ctx, db)
	e.storage = lookup.Storage{Reader: e.types}
	e.cache = cache.New(e.storage, s.budget, s.options.ListEdges)
	if e.types.OnRestore(e.cache.Flush); err == nil {
		e.feed, err = feed.Start(ctx, db, e, feed.Options{
			Poll: s.options.PollInterval, Retention: s.options.LogRetention, Logger: s.options.Logger.With("tenant", name),
		})
	}
	if err != nil {
		e.close()
		return nil, err
	}
	e.types.Forget() // it may have changed before the feed began
	return e, nil
}

// Apply implements feed.Sink.
func (e *engine) Apply(changes []kcv.Change) {
	for _, c := range changes {
		if c.Row == types.Row {
			e.types.Follow(c.Header.Data)
		}
	}
	e.cache.Apply(changes)
}

// Flush implements feed.Sink. After a restore, even the numbers of types may differ.
func (e *engine) Flush() {
	e.types.Forget()
	e.cache.Flush()
}

func (e *engine) close() {
	e.graph.Close()
	if e.feed != nil {
		e.feed.Close()
	}
	e.cache.Close()
}

// Close waits for the writes under way. It leaves the registry open.
func (s *Service) Close() {
	for _, e := range s.engines.Close() {
		e.close()
	}
}

// CacheStats describes one tenant's part of the cache, since the tenant was opened.
type CacheStats struct {
	Tenant string
	// Hits and Misses count the reads, other than strong ones, that were answered without
	// and with the database.
	Hits, Misses uint64
	Bytes        uint64
}

// CacheStats describes the cache of each tenant that has been used.
func (s *Service) CacheStats() []CacheStats {
	var all []CacheStats
	for e := range s.engines.All() {
		c := e.cache.Stats()
		all = append(all, CacheStats{Tenant: e.name, Hits: c.Hits, Misses: c.Misses + e.uncached.Load(), Bytes: c.Bytes})
	}
	return all
}
