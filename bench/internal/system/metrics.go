package system

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/taograph/taograph/bench/internal/proc"
)

// get returns a page of the server's.
func (p *process) get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.http+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // compressing would cost the server CPU
	if p.key != "" {
		request.Header.Set("Authorization", "Bearer "+p.key)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, reply.Status)
	}
	return io.ReadAll(reply.Body)
}

// Metrics is what a server says of its cache and of itself. Sizes are in bytes.
type Metrics struct {
	Hits, Misses, Cache int64
	RSS, Goroutines     int64
	CPU                 time.Duration
	// Heap is what the last collection found alive.
	Heap        int64
	Collections int64
	// Collecting is the runtime's estimate of the CPU that those took, and CollectingIdle the part of it that
	// ran on cores with nothing else to do. Both rise only as a collection ends.
	Collecting, CollectingIdle time.Duration
}

// metrics gives the cache's figures for one tenant or, for "", for all together.
func (p *process) metrics(ctx context.Context, tenantName string) (Metrics, error) {
	page, err := p.get(ctx, "/metrics")
	if err != nil {
		return Metrics{}, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(page))
	if err != nil {
		return Metrics{}, fmt.Errorf("read /metrics: %w", err)
	}
	sum := func(name string) (total float64) {
		for _, m := range families[name].GetMetric() {
			counts := true
			for _, label := range m.GetLabel() {
				counts = counts && (tenantName == "" || label.GetName() != "tenant" || label.GetValue() == tenantName)
			}
			if counts {
				total += m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
		return total
	}
	whole := func(name string) int64 { return int64(sum(name)) }
	seconds := func(name string) time.Duration { return time.Duration(sum(name) * float64(time.Second)) }
	rss, errRSS := proc.RSS(p.cmd.Process.Pid)
	cpu, errCPU := proc.Group{p.cmd.Process.Pid}.CPU()
	return Metrics{
		Hits: whole("taograph_cache_hits_total"), Misses: whole("taograph_cache_misses_total"), Cache: whole("taograph_cache_bytes"),
		RSS: rss, CPU: cpu, Goroutines: whole("go_goroutines"), Heap: whole("go_gc_heap_live_bytes"),
		Collections:    whole("go_gc_cycles_total_gc_cycles_total"),
		Collecting:     seconds("go_cpu_classes_gc_total_cpu_seconds_total"),
		CollectingIdle: seconds("go_cpu_classes_gc_mark_idle_cpu_seconds_total"),
	}, errors.Join(errRSS, errCPU)
}

// Metrics scrapes /metrics, which takes the server a little time and memory.
func (t *Taograph) Metrics(ctx context.Context) (Metrics, error) {
	return t.process.metrics(ctx, t.tenant)
}

// MetricsAfterGC is Metrics after a forced collection, so that Heap is of now.
func (t *Taograph) MetricsAfterGC(ctx context.Context) (Metrics, error) {
	for range 2 { // what a sync.Pool holds outlives one
		if _, err := t.process.get(ctx, "/debug/pprof/heap?gc=1"); err != nil {
			return Metrics{}, err
		}
	}
	return t.Metrics(ctx)
}

// Profile returns a CPU profile of the server from now on, for a duration that is rounded up to whole seconds.
func (t *Taograph) Profile(ctx context.Context, duration time.Duration) ([]byte, error) {
	return t.process.get(ctx, fmt.Sprint("/debug/pprof/profile?seconds=", math.Ceil(duration.Seconds())))
}
