package server

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/uber-go/tally/v4"
	tallyprom "github.com/uber-go/tally/v4/prometheus"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao/op"
)

// tenantMetrics is the series of one tenant. Each is made on its first use, so that many tenants do
// not multiply into series for calls that they never make.
type tenantMetrics struct {
	name     string
	reporter tallyprom.Reporter

	kinds            [op.Kinds]atomic.Pointer[callSeries]
	calls            memo[string, *callSeries]
	errors           memo[fault.Code, tally.CachedCount]
	refusals         memo[fault.Guard, tally.CachedCount]
	batchOnce        sync.Once
	batchLatency     tally.CachedTimer
	batches, batched tally.CachedCount

	// These are for the console, which cannot read tally's back.
	latencies            [len(latencyBuckets) + 1]atomic.Int64
	failures, turnedAway atomic.Int64
}

type callSeries struct {
	count   tally.CachedCount
	latency func() tally.CachedTimer
}

// memo is a map that makes each value once.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, build func() V) V {
	v, ok := m.values.Load(key)
	if !ok {
		v, _ = m.values.LoadOrStore(key, build())
	}
	return v.(V)
}

func (t *tenantMetrics) tags(label, value string) map[string]string {
	return map[string]string{"tenant": t.name, label: value}
}

func (t *tenantMetrics) call(name string) *callSeries {
	return t.calls.get(name, func() *callSeries {
		return &callSeries{
			t.reporter.AllocateCounter(callsMetric, t.tags("call", name)),
			sync.OnceValue(func() tally.CachedTimer { return t.reporter.AllocateTimer(latencyMetric, t.tags("call", name)) }),
		}
	})
}

func (t *tenantMetrics) kind(k op.Kind) *callSeries {
	s := t.kinds[k].Load()
	if s == nil {
		s = t.call(k.String())
		t.kinds[k].Store(s)
	}
	return s
}

func (t *tenantMetrics) observe(call *callSeries, took time.Duration) { t.time(call.latency(), took) }

func (t *tenantMetrics) observeBatch(calls int, took time.Duration) {
	t.batchOnce.Do(func() {
		tags := map[string]string{"tenant": t.name}
		t.batches, t.batched = t.reporter.AllocateCounter(batchesMetric, tags), t.reporter.AllocateCounter(batchedMetric, tags)
		t.batchLatency = t.reporter.AllocateTimer(latencyMetric, t.tags("call", "batch"))
	})
	t.batches.ReportCount(1)
	t.batched.ReportCount(int64(calls))
	t.time(t.batchLatency, took)
}

func (t *tenantMetrics) time(timer tally.CachedTimer, took time.Duration) {
	timer.ReportTimer(took)
	bucket, _ := slices.BinarySearch(latencyBuckets[:], took.Seconds())
	t.latencies[bucket].Add(1)
}

func (t *tenantMetrics) failed(err error, calls int) {
	code, n := wire.CodeOf(err), int64(calls)
	t.errors.get(code, func() tally.CachedCount {
		return t.reporter.AllocateCounter(errorsMetric, t.tags("code", string(code)))
	}).ReportCount(n)
	by, _ := fault.RefusalOf(err)
	if by == "" {
		t.failures.Add(n)
		return
	}
	t.turnedAway.Add(n)
	t.refusals.get(by, func() tally.CachedCount { return t.reporter.AllocateCounter(refusalsMetric, t.tags("by", string(by))) }).ReportCount(n)
}
