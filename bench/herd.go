package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
	"github.com/taograph/taograph/tenant"
)

const (
	herdTenant = "herd"
	herdEdges  = 100
	// herdConnections is enough for the full herd, since a stream carries at most 8,192 slow requests.
	herdConnections = 4
	// herdTimeout is less than the server gives the query that fills its cache.
	herdTimeout = 20 * time.Second
)

// herdCount is what the row of herd counted.
type herdCount struct {
	Misses  int     `json:"misses"`  // that the server held at once, in every round
	Queries []int64 `json:"queries"` // on the edge table, in each round
}

func (h herdCount) note() string {
	return fmt.Sprintf("%d concurrent misses on one list; queries on its table, at most in %d rounds: %d (the target is 1).",
		h.Misses, len(h.Queries), slices.Max(h.Queries))
}

// herdLab is a tenant with a list for each round, and connections to it.
type herdLab struct {
	server  *system.Tenants
	truth   *gen.Graph
	clients [herdConnections]system.Tenant
}

func (l *lab) herd(ctx context.Context, w workload) ([]row, error) {
	return l.onServers(ctx, 1, func(servers []*system.Tenants) ([]row, error) {
		h := herdLab{server: servers[0]}
		if err := h.load(ctx, l.rounds); err != nil {
			return nil, err
		}
		var t timings
		count := herdCount{Misses: l.herdCallers}
		for list := range l.rounds {
			read := gen.Op{Kind: gen.Range, List: gen.List{ID: int64(list)}, Limit: 20}
			queries, err := h.server.CountHeld(ctx, herdTenant, func(release func() error) error {
				return t.record(ctx, h.clients[0], func() (int, error) {
					latencies, err := h.stampede(ctx, read, l.herdCallers, release)
					t.latencies = append(t.latencies, latencies...)
					return l.herdCallers, err
				})
			})
			if err != nil {
				return nil, err
			}
			count.Queries = append(count.Queries, queries)
		}
		r := t.row(w.name, taograph)
		r.Herd = &count
		return []row{r}, h.checkCounting(ctx)
	})
}

func (h *herdLab) load(ctx context.Context, lists int) (err error) {
	var edges []gen.Edge
	for n := range int64(lists * herdEdges) {
		edges = append(edges, gen.Edge{From: n / herdEdges, Entry: gen.Entry{Peer: int64(lists) + n, Time: 1 + n}})
	}
	h.truth = gen.NewGraph(0, 0).With(edges)
	if err := h.server.Add(ctx, herdTenant); err != nil {
		return err
	}
	for i := range h.clients {
		if h.clients[i], err = h.server.Connect(ctx, herdTenant); err != nil {
			return err
		}
	}
	return h.server.Load(tenant.With(ctx, herdTenant), nil, edges)
}

// stampede releases MySQL once the server has counted a miss for every caller. It returns how long
// each waited from then.
func (h *herdLab) stampede(ctx context.Context, read gen.Op, callers int, release func() error) ([]time.Duration, error) {
	before, err := h.clients[0].Counters(ctx)
	if err != nil {
		return nil, err
	}
	answered := make([]time.Time, callers)
	group, ctx := errgroup.WithContext(ctx)
	for i := range answered {
		group.Go(func() (err error) {
			answered[i], err = ask(ctx, h.clients[i%herdConnections], h.truth, read)
			return err
		})
	}
	var released time.Time
	group.Go(func() error {
		for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
			now, err := h.clients[0].Counters(ctx)
			switch misses := now.Less(before).Misses; {
			case err != nil:
				return err
			case misses == int64(callers):
				released = time.Now()
				return release()
			case time.Since(began) > herdTimeout:
				return fmt.Errorf("after %v the server has counted %d misses, not %d", herdTimeout, misses, callers)
			}
		}
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	latencies := make([]time.Duration, callers)
	for i, at := range answered {
		latencies[i] = at.Sub(released)
		if latencies[i] < 0 {
			return nil, fmt.Errorf("caller %d had its answer while the table was locked", i)
		}
	}
	return latencies, nil
}

// checkCounting shows that the count would have risen with more queries: each strong read must make one.
func (h *herdLab) checkCounting(ctx context.Context) error {
	const reads = 3
	queries, err := h.server.CountHeld(ctx, herdTenant, func(release func() error) error {
		err := release()
		for i := 0; i < reads && err == nil; i++ {
			_, err = ask(ctx, h.clients[0], h.truth, gen.Op{Kind: gen.Count, Stored: true})
		}
		return err
	})
	if err == nil && queries != reads {
		err = fmt.Errorf("MySQL's log shows %d queries for %d strong reads, so its counts cannot be trusted", queries, reads)
	}
	return err
}
