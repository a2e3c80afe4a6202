package metrics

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

// Tenant is the series of one tenant. Each is made on its first use, so that many tenants do
// not multiply into series for calls that they never make.
type Tenant struct {
	name     string
	reporter tallyprom.Reporter

	kinds            [256]atomic.Pointer[callSeries] // by number
	calls            memo[string, *callSeries]
	errors           memo[fault.Code, tally.CachedCount]
	refusals         memo[fault.Guard, tally.CachedCount]
	batchOnce        sync.Once
	batchLatency     tally.CachedTimer
	batches, batched tally.CachedCount

	// These are for the console, which cannot read tally's back.
	latencies         [len(latencyBuckets) + 1]atomic.Int64
	failures, refused atomic.Int64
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

func (t *Tenant) tags(label, value string) map[string]string {
	return map[string]string{"tenant": t.name, label: value}
}

func (t *Tenant) call(name string) *callSeries {
	return t.calls.get(name, func() *callSeries {
		return &callSeries{
			t.reporter.AllocateCounter(callsMetric, t.tags("call", name)),
			sync.OnceValue(func() tally.CachedTimer { return t.reporter.AllocateTimer(latencyMetric, t.tags("call", name)) }),
		}
	})
}

func (t *Tenant) kind(k *op.Kind) *callSeries {
	s := t.kinds[k.Number].Load()
	if s == nil {
		s = t.call(k.Name)
		t.kinds[k.Number].Store(s)
	}
	return s
}

// Name is empty for the series of what names no tenant that exists.
func (t *Tenant) Name() string { return t.name }

// Count counts a call that is not one of tao.API.
func (t *Tenant) Count(call string) { t.call(call).count.ReportCount(1) }

// Observe records the latency of such a call.
func (t *Tenant) Observe(call string, took time.Duration) { t.time(t.call(call).latency(), took) }

// Request counts the calls of a request, and records its latency.
func (t *Tenant) Request(calls []op.Call, took time.Duration) {
	if len(calls) == 1 {
		series := t.kind(calls[0].Kind)
		series.count.ReportCount(1)
		t.time(series.latency(), took)
		return
	}
	t.observeBatch(len(calls), took)
	var counts [256]int32 // by number, so that each series is touched once
	for i := range calls {
		counts[calls[i].Kind.Number]++
	}
	for i := range calls {
		if kind := calls[i].Kind; counts[kind.Number] > 0 {
			t.kind(kind).count.ReportCount(int64(counts[kind.Number]))
			counts[kind.Number] = 0
		}
	}
}

// Errors returns how many calls have failed, and how many were refused.
func (t *Tenant) Errors() (failed, refused int64) { return t.failures.Load(), t.refused.Load() }

// Latencies returns the upper bounds of the buckets in seconds, and the count in each and past the last.
func (t *Tenant) Latencies() (bounds []float64, counts []int64) {
	for i := range t.latencies {
		counts = append(counts, t.latencies[i].Load())
	}
	return latencyBuckets[:], counts
}

func (t *Tenant) observeBatch(calls int, took time.Duration) {
	t.batchOnce.Do(func() {
		tags := map[string]string{"tenant": t.name}
		t.batches, t.batched = t.reporter.AllocateCounter(batchesMetric, tags), t.reporter.AllocateCounter(batchedMetric, tags)
		t.batchLatency = t.reporter.AllocateTimer(latencyMetric, t.tags("call", "batch"))
	})
	t.batches.ReportCount(1)
	t.batched.ReportCount(int64(calls))
	t.time(t.batchLatency, took)
}

func (t *Tenant) time(timer tally.CachedTimer, took time.Duration) {
	timer.ReportTimer(took)
	bucket, _ := slices.BinarySearch(latencyBuckets[:], took.Seconds())
	t.latencies[bucket].Add(1)
}

// Failed counts calls that have failed with one error.
func (t *Tenant) Failed(err error, calls int) {
	code, n := wire.CodeOf(err), int64(calls)
	t.errors.get(code, func() tally.CachedCount {
		return t.reporter.AllocateCounter(errorsMetric, t.tags("code", string(code)))
	}).ReportCount(n)
	by, _ := fault.RefusalOf(err)
	if by == "" {
		t.failures.Add(n)
		return
	}
	t.refused.Add(n)
	t.refusals.get(by, func() tally.CachedCount {
		return t.reporter.AllocateCounter(refusalsMetric, t.tags("by", string(by)))
	}).ReportCount(n)
}
