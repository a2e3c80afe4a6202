package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
	"github.com/taograph/taograph/tenant"
)

const (
	neighbour, flooder = "neighbour", "flooder"
	// missEvery makes one read in so many a miss, for both tenants.
	missEvery = 20
	// phaseRounds is a phase's length in rounds, which puts it well past the second's worth that a quota allows at once.
	phaseRounds = 3
)

// floodKinds is the two kinds of call, with their rates a second.
var floodKinds = [...]struct {
	name             string
	neighbour, quota int
}{{"reads", 1000, 2000}, {"writes", 50, 100}}

// floodStates is what the flooder offers, in quotas.
var floodStates = [...]int{0, 1, 10}

// floodCalls is what a row of flood measured. The row's own latencies are the neighbour's.
type floodCalls struct {
	Calls      string  `json:"calls"`
	TimesQuota int     `json:"times_quota"`
	SendP99    float64 `json:"send_p99_us"`             // how late the harness sent the neighbour's calls, which their latency includes
	SteadyP99  float64 `json:"steady_p99_us,omitempty"` // the neighbour's, without each phase's first second

	// The flooder's calls of this kind.
	Quota       int     `json:"quota_per_s"`
	Offered     int     `json:"offered"`
	Served      int     `json:"served"`
	OfferedPerS float64 `json:"offered_per_s"`
	ServedPerS  float64 `json:"served_per_s"`

	// These divide the neighbour's p99 by what it is with the flooder silent, and at its quota.
	VsSilent  float64 `json:"p99_vs_silent,omitempty"`
	VsAtQuota float64 `json:"p99_vs_at_quota,omitempty"`
}

func (c floodCalls) String() string {
	if c.TimesQuota == 0 {
		return c.Calls + ", flooder silent"
	}
	return fmt.Sprintf("%s, flooder at %dx quota", c.Calls, c.TimesQuota)
}

func (c floodCalls) note() string {
	note := fmt.Sprintf("%s: the harness sent %s µs late at p99.", c, figure(c.SendP99))
	if c.SteadyP99 > 0 {
		note += fmt.Sprintf(" After each phase's first second, p99 is %s µs.", figure(c.SteadyP99))
	}
	if c.TimesQuota > 0 {
		note += fmt.Sprintf(" With a quota of %d a second the flooder offered %s and got %s. "+
			"The neighbour's p99 is %s times that with it silent",
			c.Quota, figure(c.OfferedPerS), figure(c.ServedPerS), figure(c.VsSilent))
		if c.VsAtQuota > 0 {
			note += fmt.Sprintf(" (the target is at most 2), and %s times that with it at its quota", figure(c.VsAtQuota))
		}
		note += "."
	}
	return note
}

// floodLab is two tenants of one server, with a sender for each kind of call.
type floodLab struct {
	server             *system.Tenants
	neighbour, flooder [len(floodKinds)]sender
}

// floodState is all the phases of one state.
type floodState struct {
	neighbour, flooder [len(floodKinds)]tally
	timings
}

func (l *lab) flood(ctx context.Context, w workload) ([]row, error) {
	return l.onServers(ctx, 1, func(servers []*system.Tenants) ([]row, error) {
		f, g := floodLab{server: servers[0]}, gen.NewGraph(l.seed, l.graphVertices)
		if err := f.load(ctx, g); err != nil {
			return nil, fmt.Errorf("load: %w", err)
		}
		if l.idleFirst > 0 {
			if err := f.server.WaitIdle(ctx); err != nil {
				return nil, err
			}
		}
		var warmUp floodState
		if err := f.phase(ctx, 1, l.round, &warmUp); err != nil {
			return nil, err
		}
		var states [len(floodStates)]floodState
		for i := range l.rounds {
			for turn := range states {
				s := (i + turn) % len(states) // each goes first in its turn
				reads := &states[s].neighbour[0].latencies
				before := len(*reads)
				if err := f.phase(ctx, floodStates[s], phaseRounds*l.round, &states[s]); err != nil {
					return nil, err
				}
				l.log.Debug("phase", "times_quota", floodStates[s], "read_p99_us", figure(percentile((*reads)[before:], 99)))
			}
		}
		return floodRows(w.name, states), f.audit(ctx, g, append(states[:], warmUp))
	})
}

// load gives both tenants the graph, all of it cached, and then the flooder its quotas.
func (f *floodLab) load(ctx context.Context, g *gen.Graph) error {
	for name, senders := range map[string]*[len(floodKinds)]sender{neighbour: &f.neighbour, flooder: &f.flooder} {
		ctx := tenant.With(ctx, name)
		if err := f.server.Add(ctx, name); err != nil {
			return err
		}
		if err := newArm(name, f.server, g).load(ctx, g); err != nil {
			return err
		}
		t, err := f.server.Connect(ctx, name)
		if err != nil {
			return err
		}
		for i, stream := range []gen.Stream{gen.ReadsWithMisses(g, name, missEvery), gen.Followers(g, name)} {
			senders[i] = sender{tenant: t, truth: g, stream: stream, throttled: name == flooder}
		}
	}
	return f.server.SetRates(ctx, flooder, int64(floodKinds[0].quota), int64(floodKinds[1].quota))
}

func (f *floodLab) phase(ctx context.Context, timesQuota int, duration time.Duration, into *floodState) error {
	defer holdCollector()()
	return into.record(ctx, f.neighbour[0].tenant, func() (int, error) {
		group, ctx := errgroup.WithContext(ctx)
		for i, kind := range floodKinds {
			group.Go(func() error { return f.neighbour[i].send(ctx, kind.neighbour, duration, &into.neighbour[i]) })
			group.Go(func() error { return f.flooder[i].send(ctx, timesQuota*kind.quota, duration, &into.flooder[i]) })
		}
		return 0, group.Wait()
	})
}

// audit checks that each tenant holds the writes that were served, and none that was refused.
func (f *floodLab) audit(ctx context.Context, g *gen.Graph, states []floodState) error {
	if err := f.server.SetRates(ctx, flooder, 0, 0); err != nil {
		return err
	}
	added := map[string]int{}
	for _, s := range states {
		added[neighbour] += len(s.neighbour[1].latencies)
		added[flooder] += len(s.flooder[1].latencies)
	}
	for name, n := range added {
		if err := f.server.Audit(tenant.With(ctx, name), int64(len(g.Edges())+n)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// floodRows divides CPU and statements by all the calls of a state, since nothing tells whose they were.
func floodRows(name string, states [len(floodStates)]floodState) (rows []row) {
	for i, kind := range floodKinds {
		first := len(rows)
		for j, s := range states {
			var calls float64
			for k := range floodKinds {
				calls += float64(s.neighbour[k].offered + s.flooder[k].offered)
			}
			own, other, seconds := s.neighbour[i], s.flooder[i], s.total().wall.Seconds()
			r := row{
				Workload: name, System: taograph, Ops: own.offered, OpsPerS: float64(own.offered) / seconds, Ratios: map[string]ratio{},
				CPUPerOp: reading(micros(s.total().cpu) / calls), SQLPerOp: reading(float64(s.counted.Statements) / calls),
				P50: percentile(own.latencies, 50), P99: percentile(own.latencies, 99),
				Flood: &floodCalls{
					Calls: kind.name, TimesQuota: floodStates[j], SendP99: percentile(own.delays, 99),
					Quota: kind.quota, Offered: other.offered, Served: len(other.latencies),
					OfferedPerS: float64(other.offered) / seconds, ServedPerS: float64(len(other.latencies)) / seconds,
				},
			}
			if len(own.steady) > 0 {
				r.Flood.SteadyP99 = percentile(own.steady, 99)
			}
			if i == 0 {
				r.HitRate = new(float64(s.counted.Hits) / float64(s.counted.Hits+s.counted.Misses))
			}
			if j > 0 {
				r.Flood.VsSilent = r.P99 / rows[first].P99
			}
			if j > 1 {
				r.Flood.VsAtQuota = r.P99 / rows[first+1].P99
			}
			rows = append(rows, r)
		}
	}
	return rows
}
