package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
)

const (
	// maxRequests ends a round early, and so bounds the memory for latencies.
	maxRequests = 5_000_000
	// spotCheck is one in how many timed requests has its answers checked. Checking all
	// would take the cores from the servers.
	spotCheck = 101
	// requestTimeout is how long a request may outlast its round.
	requestTimeout = time.Minute
)

// driver sends one workload's stream to one system, each round going on from the last.
type driver struct {
	*arm
	workload workload
	stream   gen.Stream
	sent     atomic.Int64 // requests
	ops      atomic.Int64 // in those requests
	timings
	backlog
}

// caller is the room that one goroutine needs for its requests.
type caller struct {
	ops     []gen.Op
	answers []gen.Answer
}

func (d *driver) newCaller() caller {
	return caller{make([]gen.Op, d.workload.size), make([]gen.Answer, d.workload.size)}
}

// request sends the nth of the stream. It records a write, and checks the answers to reads if asked to.
func (d *driver) request(ctx context.Context, c caller, n int, check bool) (sent, answered time.Time, err error) {
	ops := d.stream.Request(n, c.ops)
	for i := range ops {
		c.answers[i].Reset()
	}
	d.ops.Add(int64(len(ops)))
	do := func() error { return d.Do(ctx, ops, c.answers[:len(ops)]) }
	writes := ops[0].Kind.Writes()
	var mark gen.Mark
	check = check && d.truth != nil && !writes
	if check {
		mark = d.truth.Now()
	}
	sent = time.Now()
	if writes {
		err = d.truth.Write(ops[0], do)
	} else {
		err = do()
	}
	answered = time.Now()
	if check && err == nil {
		err = d.truth.Verify(mark, ops, c.answers)
	}
	return sent, answered, err
}

// withWatchdog ends a context well after a run should have ended. It sets no deadline, which clients would work to pass on with every call.
func withWatchdog(ctx context.Context, duration time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(duration+requestTimeout, cancel)
	return ctx, func() { timer.Stop(); cancel() }
}

// send runs the workload's callers until so many requests or so much time is spent, but for
// one request each at least. It returns how long each request took.
func (d *driver) send(ctx context.Context, requests int, duration time.Duration, checkEvery int) ([]time.Duration, error) {
	if s, ok := d.System.(selfDriven); ok {
		latencies, err := s.Round(min(duration, d.workload.round))
		d.ops.Add(int64(len(latencies)))
		return latencies, err
	}
	last, end := d.sent.Load()+int64(requests), time.Now().Add(duration)
	ctx, cancel := withWatchdog(ctx, duration)
	defer cancel()

	latencies := make([][]time.Duration, d.workload.callers)
	group, ctx := errgroup.WithContext(ctx)
	for i := range latencies {
		group.Go(func() error {
			// A context each, so that callers do not contend for the lock of one.
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			for c := d.newCaller(); ctx.Err() == nil; {
				n := int(d.sent.Add(1) - 1)
				sent, answered, err := d.request(ctx, c, n, n%checkEvery == 0)
				if err != nil {
					return err
				}
				latencies[i] = append(latencies[i], answered.Sub(sent))
				if answered.After(end) || d.sent.Load() >= last {
					return nil
				}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.Concat(latencies...), err
}

// warmUp opens the connections, prepares the statements and checks every answer.
func (d *driver) warmUp(ctx context.Context) error {
	w, duration := d.workload, requestTimeout
	if w.writes && w.size == 1 { // so many commits would take longer than all the rounds
		duration = w.round / 2
	}
	_, err := d.send(ctx, w.checked/w.size, duration, 1)
	return err
}

// time runs one round.
func (d *driver) time(ctx context.Context) error {
	send := func(ctx context.Context) ([]time.Duration, error) {
		return d.send(ctx, maxRequests, d.workload.round, spotCheck)
	}
	if d.workload.rate > 0 {
		send = d.sendAtRate
		defer holdCollector()() // which also gives a server that was suspended a moment to catch up
	}
	return d.record(ctx, d.arm, func() (int, error) {
		before := d.ops.Load()
		latencies, err := send(ctx)
		d.latencies = append(d.latencies, latencies...)
		return int(d.ops.Load() - before), err
	})
}
