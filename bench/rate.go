package main

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// keepingUp is the least share of the rate at which a system counts as having kept up.
const keepingUp = 0.95

// fixedRate is how a system coped with requests that were due at a fixed rate.
type fixedRate struct {
	Offered  int     `json:"requests_per_s"`
	Answered float64 `json:"answered_per_s"`
	Unsent   int     `json:"unsent"` // because they were still waiting at twice the round's length
	KeptUp   bool    `json:"kept_up"`
	SendP99  float64 `json:"send_p99_us"` // from due to sent, which the latency includes
}

func (f fixedRate) note(system string) string {
	if f.KeptUp {
		return fmt.Sprintf("%s kept up with %d requests a second. At p99 they were sent %s µs after they were due.",
			system, f.Offered, figure(f.SendP99))
	}
	return fmt.Sprintf("%s COULD NOT KEEP UP with %d requests a second: it answered %s, and %d were never sent."+
		" Its latencies are those of a queue, and would grow with the round.", system, f.Offered, figure(f.Answered), f.Unsent)
}

// backlog is what a driver has seen at a fixed rate.
type backlog struct {
	delays []time.Duration
	unsent int
}

// sendAtRate is send for requests that are due at the workload's rate, and timed from then.
func (d *driver) sendAtRate(ctx context.Context) ([]time.Duration, error) {
	w := d.workload
	// A short round's overtime is long enough for any pause that says nothing of keeping up.
	p := pace{perSecond: w.rate, duration: w.round, callers: w.callers, overtime: max(w.round, time.Second)}
	ctx, cancel := withWatchdog(ctx, p.duration+p.overtime)
	defer cancel()
	var mu sync.Mutex
	first, latencies := int(d.sent.Load()), make([]time.Duration, 0, min(p.calls(), maxRequests))
	made, err := p.run(ctx, func() func(context.Context, dueCall) error {
		room := d.newCaller()
		return func(ctx context.Context, c dueCall) error {
			sent, answered, err := d.request(ctx, room, first+c.n, c.n%spotCheck == 0)
			mu.Lock()
			defer mu.Unlock()
			latencies, d.delays = append(latencies, answered.Sub(c.due)), append(d.delays, sent.Sub(c.due))
			return err
		}
	})
	d.sent.Add(int64(made))
	d.unsent += p.calls() - made
	return latencies, err
}

func (d *driver) fixedRate() *fixedRate {
	f := fixedRate{Offered: d.workload.rate, Unsent: d.unsent, SendP99: percentile(d.delays, 99)}
	f.Answered = float64(len(d.latencies)) / d.total().wall.Seconds()
	f.KeptUp = f.Unsent == 0 && f.Answered >= keepingUp*float64(f.Offered)
	return &f
}
