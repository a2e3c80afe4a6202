package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
	"github.com/taograph/taograph/tao"
)

const (
	// stalled is how long a call may take, after a fault, and still count as service.
	stalled = 250 * time.Millisecond
	// callPause is a caller's rest after each call, whether it was answered or refused.
	callPause = 5 * time.Millisecond
	// looseCap is a limit on queries that shows what the load of a flush would take if it could.
	looseCap = 400
)

// The kinds of caller.
const (
	cachedReads = iota
	strongReads
	writes
	callerKinds
)

// call is a request from its first sending to its answer.
type call struct {
	began, answered time.Time
	failed          bool // at least once
}

// backAfter returns when one caller had service again: with the answer to its first call since the fault
// or, if that is later, to the last that failed or stalled.
func backAfter(fault time.Time, calls []call) (back time.Duration) {
	first := true
	for _, c := range calls {
		since := c.began.After(fault)
		if (since && first) || c.failed || c.answered.Sub(c.began) > stalled {
			back = max(0, c.answered.Sub(fault))
		}
		first = first && !since
	}
	return back
}

// persist repeats a request while its error says that the cluster could not serve it.
func persist(ctx context.Context, s system.System, ops []gen.Op, answers []gen.Answer) (failed bool, err error) {
	for ; ; failed = true {
		for i := range answers {
			answers[i].Reset()
		}
		err := s.Do(ctx, ops, answers)
		if !errors.Is(err, tao.ErrUnavailable) && !errors.Is(err, tao.ErrOverloaded) && !errors.Is(err, tao.ErrOutcomeUnknown) {
			return failed, err
		}
		if pause(ctx, callPause) != nil {
			return failed, err
		}
	}
}

// request makes one request of a caller, and checks it. A write is read back with its token.
func (c *clusterLab) request(ctx context.Context, s system.System, kind, caller int, reads func([]gen.Op)) (failed bool, err error) {
	if kind == writes {
		add, answers := c.add(caller), make([]gen.Answer, 1)
		if failed, err = persist(ctx, s, []gen.Op{add}, answers); err != nil {
			return failed, err
		}
		again, err := persist(ctx, s, []gen.Op{{Kind: gen.Get, List: add.List, Entry: add.Entry}}, answers)
		if err == nil && !slices.Equal(answers[0].Entries, []gen.Entry{add.Entry}) {
			err = fmt.Errorf("a read with the token of %+v found %+v", add.Edge(), answers[0].Entries)
		}
		return failed || again, err
	}
	ops, answers := make([]gen.Op, taoRead.size), make([]gen.Answer, taoRead.size)
	reads(ops)
	for i := range ops {
		ops[i].Stored = kind == strongReads
	}
	if failed, err = persist(ctx, s, ops, answers); err == nil {
		err = c.graph.Verify(ops, answers)
	}
	return failed, err
}

// underLoad causes a fault once so many callers of each kind have all been answered through the router.
// It returns when each kind had service again.
func (c *clusterLab) underLoad(
	ctx context.Context, callers [callerKinds]int, fault func() error,
) (back [callerKinds]time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.loadAfterFault+2*requestTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	var (
		stream = gen.TAOReads(c.graph, c.name)
		sent   atomic.Int64
		warm   sync.WaitGroup
		end    atomic.Pointer[time.Time]
		calls  [callerKinds][][]call
		// A client each, so that the writers' tokens do not hold up the readers.
		routers [callerKinds]*system.Endpoint
	)
	for kind := range routers {
		if routers[kind], err = c.nodes.Connect(false); err != nil {
			return back, err
		}
		defer routers[kind].Close()
	}
	for kind, router := range routers {
		calls[kind] = make([][]call, callers[kind])
		for caller := range calls[kind] {
			warm.Add(1)
			answered := sync.OnceFunc(warm.Done)
			group.Go(func() error {
				defer answered()
				for last := false; !last; answered() {
					began := time.Now()
					last = end.Load() != nil && began.After(*end.Load())
					failed, err := c.request(ctx, router, kind, caller, func(ops []gen.Op) { stream(int(sent.Add(1)), ops) })
					if err != nil {
						return err
					}
					calls[kind][caller] = append(calls[kind][caller], call{began, time.Now(), failed})
					time.Sleep(callPause)
				}
				return nil
			})
		}
	}
	warm.Wait()
	time.Sleep(c.loadAfterFault / 10) // for the callers to fall out of step
	at := time.Now()
	err = fault()
	end.Store(new(time.Now().Add(c.loadAfterFault)))
	if err = errors.Join(err, group.Wait()); err != nil {
		return back, err
	}
	for kind := range calls {
		for _, own := range calls[kind] {
			back[kind] = max(back[kind], backAfter(at, own))
		}
	}
	return back, nil
}

// failover is how many milliseconds after each death of the log's leader every caller had service again.
type failover struct {
	Signal      string    `json:"signal"`
	CachedReads []float64 `json:"cached_reads_ms"`
	StrongReads []float64 `json:"strong_reads_ms"`
	Writes      []float64 `json:"writes_ms"`
}

func (f failover) note() string {
	span := func(ms []float64) string { return figure(slices.Min(ms)) + " to " + figure(slices.Max(ms)) + " ms" }
	return fmt.Sprintf("%s of the log's leader, trials %d: "+
		"cached reads were back after %s, strong reads after %s, and writes after %s (the target is 3 s).",
		f.Signal, len(f.Writes), span(f.CachedReads), span(f.StrongReads), span(f.Writes))
}

func (c *clusterLab) failovers(ctx context.Context) (rows []row, err error) {
	for _, death := range []struct {
		failover
		strike func(node int) error
	}{
		{failover{Signal: "SIGKILL"}, c.nodes.Kill},
		{failover{Signal: "SIGSTOP"}, c.nodes.Freeze},
	} {
		f := &death.failover
		for i := 0; i < c.deaths && err == nil; i++ {
			err = c.loseLeader(ctx, death.strike, f)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Signal, err)
		}
		rows = append(rows, noteRow(c.name, row{Failover: f}))
	}
	return rows, nil
}

func (c *clusterLab) loseLeader(ctx context.Context, strike func(node int) error, into *failover) error {
	leader, err := c.nodes.LogLeader(ctx)
	if err != nil {
		return err
	}
	back, err := c.underLoad(ctx, [callerKinds]int{cachedReads: 2, strongReads: 1, writes: 4}, func() error { return strike(leader) })
	if err != nil {
		return err
	}
	for kind, ms := range [callerKinds]*[]float64{&into.CachedReads, &into.StrongReads, &into.Writes} {
		*ms = append(*ms, micros(back[kind])/1000)
	}
	return c.nodes.Restart(ctx, leader)
}

// flushPeak is the most connections that MySQL had from all nodes, each time that every cache was emptied.
type flushPeak struct {
	Cap         int64   `json:"cap"`
	Callers     int     `json:"callers"`
	Connections []int64 `json:"connections"`
}

func (f flushPeak) note() string {
	return fmt.Sprintf("every cache node restarted at once under %d readers, trials %d, with a cap of %d queries: "+
		"MySQL had at most %d connections from all nodes.",
		f.Callers, len(f.Connections), f.Cap, slices.Max(f.Connections))
}

func (c *clusterLab) flushPeaks(ctx context.Context) (rows []row, err error) {
	for _, trial := range []struct {
		cap     int64
		flushes int
	}{{0, c.flushes}, {looseCap, 1}} {
		f := &flushPeak{Callers: c.flushCallers}
		if f.Cap, err = c.nodes.SetCap(ctx, trial.cap); err != nil {
			return nil, err
		}
		for range trial.flushes {
			peak, err := c.nodes.PeakConnections(ctx, func() error {
				restartAll := func() error { return c.nodes.Restart(ctx, c.nodes.All()...) }
				_, err := c.underLoad(ctx, [callerKinds]int{cachedReads: c.flushCallers, writes: 4}, restartAll)
				return err
			})
			if err != nil {
				return nil, err
			}
			f.Connections = append(f.Connections, peak)
		}
		rows = append(rows, noteRow(c.name, row{Flush: f}))
	}
	_, err = c.nodes.SetCap(ctx, 0)
	return rows, err
}
