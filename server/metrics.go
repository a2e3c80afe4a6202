package server

import (
	"errors"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/uber-go/tally/v4"
	tallyprom "github.com/uber-go/tally/v4/prometheus"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/op"
	"github.com/taograph/taograph/internal/wire"
	"github.com/taograph/taograph/tao"
)

const (
	callsMetric   = "taograph_calls_total"
	errorsMetric  = "taograph_errors_total"
	latencyMetric = "taograph_request_duration_seconds"
	hitsMetric    = "taograph_cache_hits_total"
	missesMetric  = "taograph_cache_misses_total"
	bytesMetric   = "taograph_cache_bytes"
)

// latencyBuckets run from a hit in the cache to a database in trouble.
var latencyBuckets = []float64{10e-6, 50e-6, 250e-6, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30}

// metrics reports straight to tally's reporter. A tally.Scope in between would hold counts back
// until its next tick, with no way to flush them for a scrape, and its sanitizer would turn the
// tenant a-b into a_b.
type metrics struct {
	reporter tallyprom.Reporter
	scrape   http.Handler
	calls    [op.Kinds]tally.CachedCount
	errors   map[fault.Code]tally.CachedCount
	latency  tally.CachedTimer

	cacheStats func() []tao.CacheStats
	mu         sync.Mutex
	reported   map[string]tao.CacheStats // by tenant
}

func newMetrics(cacheStats func() []tao.CacheStats) (*metrics, error) {
	registry := prometheus.NewRegistry()
	r := tallyprom.NewReporter(tallyprom.Options{Registerer: registry, DefaultTimerType: tallyprom.HistogramTimerType, DefaultHistogramBuckets: latencyBuckets})
	err := errors.Join(
		registry.Register(collectors.NewGoCollector()),
		registry.Register(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})),
		errorOf(r.RegisterCounter(callsMetric, []string{"call"}, "Calls run, each call of a batch counted.")),
		errorOf(r.RegisterCounter(errorsMetric, []string{"code"}, "Calls that failed, and requests that were refused unread.")),
		errorOf(r.RegisterTimer(latencyMetric, nil, "Time to run a call on objects or associations, or a batch of them.", nil)),
		errorOf(r.RegisterCounter(hitsMetric, []string{"tenant"}, "Reads answered from the cache.")),
		errorOf(r.RegisterCounter(missesMetric, []string{"tenant"}, "Reads, other than strong ones, that needed the database.")),
		errorOf(r.RegisterGauge(bytesMetric, []string{"tenant"}, "Memory that the cache holds.")),
	)
	if err != nil {
		return nil, err
	}
	m := &metrics{
		reporter: r, scrape: r.HTTPHandler(), errors: map[fault.Code]tally.CachedCount{}, latency: r.AllocateTimer(latencyMetric, nil),
		cacheStats: cacheStats, reported: map[string]tao.CacheStats{},
	}
	for kind := range op.Kinds {
		m.calls[kind] = m.callCounter(kind.String())
	}
	for code := range wire.Codes {
		m.errors[code] = r.AllocateCounter(errorsMetric, map[string]string{"code": string(code)})
	}
	return m, nil
}

func errorOf[T any](_ T, err error) error { return err }

func (m *metrics) callCounter(name string) tally.CachedCount {
	return m.reporter.AllocateCounter(callsMetric, map[string]string{"call": name})
}

// failed counts err, and returns it.
func (m *metrics) failed(err error) error {
	m.errors[wire.CodeOf(err)].ReportCount(1)
	return err
}

func (m *metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.reportCache()
	m.scrape.ServeHTTP(w, r)
}

// reportCache labels by the tenants that are open, never by a name that a caller made up.
func (m *metrics) reportCache() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, now := range m.cacheStats() {
		tags, last := map[string]string{"tenant": now.Tenant}, m.reported[now.Tenant]
		m.reporter.AllocateCounter(hitsMetric, tags).ReportCount(growth(last.Hits, now.Hits))
		m.reporter.AllocateCounter(missesMetric, tags).ReportCount(growth(last.Misses, now.Misses))
		m.reporter.AllocateGauge(bytesMetric, tags).ReportGauge(float64(now.Bytes))
		m.reported[now.Tenant] = now
	}
}

// growth is never negative, which a counter would panic at.
func growth(before, now uint64) int64 { return int64(now - min(before, now)) }
