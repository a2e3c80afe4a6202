package main

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/proc"
)

// pace makes calls at a fixed rate, whether or not the earlier ones have been answered.
type pace struct {
	perSecond int
	duration  time.Duration
	// callers bounds the calls under way. One that has to wait for a caller is still timed from when it was due.
	callers int
	// overtime is how long after the run the calls that are overdue may still be sent.
	overtime time.Duration
	// coarse saves the cores by waking at most once a millisecond, for calls whose latency nobody reports.
	coarse bool
}

// dueCall is the nth of a run, and when it should be sent.
type dueCall struct {
	n   int
	due time.Time
}

// calls is how many are due in the run.
func (p pace) calls() int {
	return int((time.Duration(p.perSecond)*p.duration + time.Second - 1) / time.Second)
}

// run returns how many calls it made, once they are all answered and the run is over. Each goroutine
// that it starts gets a function of its own from newCaller.
func (p pace) run(ctx context.Context, newCaller func() func(context.Context, dueCall) error) (made int, err error) {
	alarm, err := proc.NewAlarm()
	if err != nil {
		return 0, err
	}
	defer alarm.Close()
	group, calling := errgroup.WithContext(ctx)
	// Callers are used again, since growing a new stack costs more than a call does.
	next, callers, start := make(chan dueCall), 0, time.Now()
	for ; made < p.calls() && calling.Err() == nil && time.Since(start) < p.duration+p.overtime; made++ {
		c := dueCall{made, start.Add(time.Duration(made) * time.Second / time.Duration(p.perSecond))}
		wait := time.Until(c.due)
		if p.coarse && wait > 0 {
			wait = max(wait, time.Millisecond)
		}
		if err = alarm.Sleep(wait); err != nil {
			break
		}
		select {
		case next <- c:
			continue
		default:
		}
		if callers < p.callers {
			callers++
			group.Go(func() (err error) {
				for call, more := newCaller(), true; more; c, more = <-next {
					if err := call(calling, c); err != nil {
						return err
					}
				}
				return nil
			})
			continue
		}
		select {
		case next <- c:
		case <-calling.Done():
		}
	}
	close(next)
	if err = errors.Join(err, group.Wait()); err != nil {
		return made, err
	}
	return made, pause(ctx, time.Until(start.Add(p.duration)))
}

// holdCollector collects now and then not until release, or until the heap has grown by 2 GiB. At a fixed
// rate the harness's own pauses would count as the servers' latency.
func holdCollector() (release func()) {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	limit, percent := debug.SetMemoryLimit(int64(m.Sys-m.HeapReleased)+2<<30), debug.SetGCPercent(-1)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}

// pause is a sleep that an interruption ends.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
