// Package metrics keeps a server's Prometheus metrics.
package metrics

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	tallyprom "github.com/uber-go/tally/v4/prometheus"

	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/tao"
)

const (
	callsMetric     = "taograph_calls_total"
	errorsMetric    = "taograph_errors_total"
	refusalsMetric  = "taograph_refusals_total"
	latencyMetric   = "taograph_request_duration_seconds"
	batchesMetric   = "taograph_batches_total"
	batchedMetric   = "taograph_batched_calls_total"
	regionLagMetric = "taograph_region_lag_seconds"
)

// latencyBuckets run from a hit in the cache to a database in trouble.
var latencyBuckets = [...]float64{10e-6, 50e-6, 250e-6, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30}

// collectorCost adds what Go's garbage collector takes, and what it finds alive, to the usual figures of the runtime.
var collectorCost = collectors.GoRuntimeMetricsRule{
	Matcher: regexp.MustCompile(`^/(cpu/classes/gc/(total|mark/idle)|gc/heap/live|gc/cycles/total):`),
}

// figure is a metric that the store keeps, and that is read at each scrape. A counter's name ends in _total.
type figure struct {
	name, help string
	of         func(tao.Figures) float64
}

func (f figure) counts() bool { return strings.HasSuffix(f.name, "_total") }

var figures = []figure{
	{"taograph_reads_total", "Reads, as quotas count them.", func(f tao.Figures) float64 { return float64(f.Reads) }},
	{"taograph_writes_total", "Writes, as quotas count them.", func(f tao.Figures) float64 { return float64(f.Writes) }},
	{"taograph_cache_hits_total", "Reads answered from the cache.", func(f tao.Figures) float64 { return float64(f.Hits) }},
	{"taograph_cache_misses_total", "Reads, other than strong ones, that needed the database.",
		func(f tao.Figures) float64 { return float64(f.Misses) }},
	{"taograph_cache_bytes", "Memory that the cache holds.", func(f tao.Figures) float64 { return float64(f.CacheBytes) }},
	{"taograph_memory_bytes", "Memory that calls under way hold.", func(f tao.Figures) float64 { return float64(f.MemoryBytes) }},
	{"taograph_cache_verified_total", "Cached entries that were compared with the database.",
		func(f tao.Figures) float64 { return float64(f.Verified) }},
	{"taograph_cache_wrong_total", "Those that differed, and were dropped.", func(f tao.Figures) float64 { return float64(f.Wrong) }},
	{"taograph_log_lag_seconds", "Age of the cache's news of other processes' writes.",
		func(f tao.Figures) float64 { return f.LogLag.Seconds() }},
	{"taograph_history_lost_total", "Times that a database turned out to have lost commits.",
		func(f tao.Figures) float64 { return float64(f.HistoryLost) }},
	{"taograph_replica_reads_total", "Misses that a replica answered.", func(f tao.Figures) float64 { return float64(f.ReplicaReads) }},
	{"taograph_commits_total", "Groups of writes committed.", func(f tao.Figures) float64 { return float64(f.Commits) }},
	{"taograph_committed_rows_total", "Rows that those commits changed.", func(f tao.Figures) float64 { return float64(f.Rows) }},
	{"taograph_database_queries_total", "Queries and transactions sent to MySQL.",
		func(f tao.Figures) float64 { return float64(f.Database.Queries) }},
	{"taograph_database_retries_total", "Those that were sent again, after a collision or a lost connection.",
		func(f tao.Figures) float64 { return float64(f.Database.Retries) }},
	{"taograph_database_running", "Calls that hold a connection.", func(f tao.Figures) float64 { return float64(f.Database.Running) }},
	{"taograph_database_waiting", "Calls that wait for a connection.", func(f tao.Figures) float64 { return float64(f.Database.Waiting) }},
}

// Store is what the metrics ask of a store.
type Store struct {
	Figures   func() []tao.Figures
	Knows     func(tenant string) bool
	RegionLag func() time.Duration
	Memory    *memory.Budget
}

// Metrics reports straight to tally's reporter. A tally.Scope in between would hold counts back
// until its next tick, with no way to flush them for a scrape, and its sanitizer would turn the
// tenant a-b into a_b.
type Metrics struct {
	store    Store
	reporter tallyprom.Reporter
	scrape   http.Handler
	tenants  sync.Map // of *Tenant, by name
	nobody   *Tenant

	mu       sync.Mutex
	reported map[string]tao.Figures // by tenant
}

// New returns the metrics of a store.
func New(store Store) (*Metrics, error) {
	registry := prometheus.NewRegistry()
	r := tallyprom.NewReporter(tallyprom.Options{
		Registerer: registry, DefaultTimerType: tallyprom.HistogramTimerType, DefaultHistogramBuckets: latencyBuckets[:],
	})
	by := func(label ...string) []string { return append(label, "tenant") }
	lag := prometheus.GaugeOpts{Name: regionLagMetric, Help: "Age of the oldest commit in the primary region that readers here may lack."}
	used := prometheus.GaugeOpts{Name: "taograph_memory_used_bytes", Help: "Memory that the calls of all tenants hold."}
	limit := prometheus.GaugeOpts{Name: "taograph_memory_limit_bytes", Help: "Memory that calls may hold."}
	err := errors.Join(
		registry.Register(prometheus.NewGaugeFunc(used, func() float64 { return float64(store.Memory.Used()) })),
		registry.Register(prometheus.NewGaugeFunc(limit, func() float64 { return float64(store.Memory.Limit()) })),
		registry.Register(prometheus.NewGaugeFunc(lag, func() float64 { return store.RegionLag().Seconds() })),
		registry.Register(collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(collectorCost))),
		registry.Register(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})),
		errorOf(r.RegisterCounter(callsMetric, by("call"), "Calls run, each call of a batch counted.")),
		errorOf(r.RegisterCounter(errorsMetric, by("code"), "Calls that failed or were refused, and requests that could not be read.")),
		errorOf(r.RegisterCounter(refusalsMetric, by("by"), "Calls that a key, a quota or a limit turned away.")),
		errorOf(r.RegisterTimer(latencyMetric, by("call"), "Time to run a call, or a batch as a whole.", nil)),
		errorOf(r.RegisterCounter(batchesMetric, by(), "Requests of more than one call.")),
		errorOf(r.RegisterCounter(batchedMetric, by(), "Calls in those requests.")),
	)
	for _, f := range figures {
		if f.counts() {
			err = errors.Join(err, errorOf(r.RegisterCounter(f.name, by(), f.help)))
		} else {
			err = errors.Join(err, errorOf(r.RegisterGauge(f.name, by(), f.help)))
		}
	}
	if err != nil {
		return nil, err
	}
	return &Metrics{
		store: store, reporter: r, scrape: r.HTTPHandler(),
		nobody: &Tenant{reporter: r}, reported: map[string]tao.Figures{},
	}, nil
}

func errorOf[T any](_ T, err error) error { return err }

// Of returns a tenant's series. It labels by the tenants that exist, never by a name that a caller made up.
func (m *Metrics) Of(tenantName string) *Tenant {
	t, ok := m.tenants.Load(tenantName)
	if !ok {
		if !m.store.Knows(tenantName) {
			return m.nobody
		}
		name := strings.Clone(tenantName) // or it might keep a whole request alive
		t, _ = m.tenants.LoadOrStore(name, &Tenant{name: name, reporter: m.reporter})
	}
	return t.(*Tenant)
}

// Failed counts the error of a request that never became a call, and returns it.
func (m *Metrics) Failed(err error) error {
	m.nobody.Failed(err, 1)
	return err
}

// ServeHTTP answers a scrape.
func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.reportFigures()
	m.scrape.ServeHTTP(w, r)
}

func (m *Metrics) reportFigures() {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := map[string]tao.Figures{}
	for _, f := range m.store.Figures() {
		now[f.Tenant] = f
		m.report(f.Tenant, m.reported[f.Tenant], f)
	}
	for name, last := range m.reported {
		if _, open := now[name]; !open { // so that a deleted tenant's gauges do not stand
			m.report(name, last, tao.Figures{})
		}
	}
	m.reported = now
}

func (m *Metrics) report(tenantName string, last, now tao.Figures) {
	tags := map[string]string{"tenant": tenantName}
	for _, f := range figures {
		if f.counts() {
			m.reporter.AllocateCounter(f.name, tags).ReportCount(int64(max(0, f.of(now)-f.of(last))))
		} else {
			m.reporter.AllocateGauge(f.name, tags).ReportGauge(f.of(now))
		}
	}
}
