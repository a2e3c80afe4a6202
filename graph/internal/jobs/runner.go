package jobs

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/outbox"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/internal/ranking"
	"github.com/taograph/taograph/graph/internal/router"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

const (
	// InlineSteps is how many steps of jobs a write takes itself before it answers, so that
	// work on a small vertex or graph is simply done.
	InlineSteps = 8
	// lease is how long after a step the job is left to the process that took it.
	lease = 3 * time.Second
	// idlePause is how soon a job is noticed that a dead process left.
	idlePause = time.Minute
	// quietPause stands for idlePause while this process commits nothing, so that idle tenants cost
	// almost no SQL.
	quietPause    = 15 * time.Minute
	recoveryPause = time.Second
)

// Runner carries on a graph's stored jobs and its sweep in the background.
type Runner struct {
	parts  *partition.Set
	outbox *outbox.Outbox
	router *router.Router
	ranker *ranking.Ranker

	id     uint64
	wake   chan struct{}
	cancel context.CancelFunc
	work   sync.WaitGroup

	committed atomic.Bool // since the last sleep
	filters   memberFilters
}

// Start returns a Runner, which runs until Stop. On a replica it does nothing by itself.
func Start(parts *partition.Set, o *outbox.Outbox, d *router.Router, ranker *ranking.Ranker) *Runner {
	ctx, cancel := context.WithCancel(context.Background())
	r := &Runner{parts: parts, outbox: o, router: d, ranker: ranker, id: rand.Uint64(), wake: make(chan struct{}, 1), cancel: cancel}
	if parts.Databases.Replica() {
		return r
	}
	r.work.Go(func() {
		defer parts.First.DB.Notify(func(kcv.Record) { r.committed.Store(true) })()
		var drained kcv.Token
		for ctx.Err() == nil {
			r.sleep(ctx, min(r.stepEach(ctx), r.drainOutbox(ctx, &drained)))
		}
	})
	r.work.Go(func() {
		for ctx.Err() == nil {
			backoff.Sleep(ctx, r.SweepIfDue(ctx, parts.Clock.Now()))
		}
	})
	r.work.Go(func() { r.scheduleExpiry(ctx) })
	return r
}

// Stop ends the work in the background. Callers can still take steps.
func (r *Runner) Stop() {
	r.cancel()
	r.work.Wait()
}

// Wake has the Runner look for work now.
func (r *Runner) Wake() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *Runner) sleep(ctx context.Context, pause time.Duration) {
	for start := time.Now(); ; {
		select {
		case <-time.After(pause):
		case <-r.wake:
			return
		case <-r.router.SchemaChanged():
			return
		case <-ctx.Done():
			return
		}
		if pause < idlePause || r.committed.Swap(false) || time.Since(start) >= quietPause {
			return
		}
	}
}

// stepEach takes one step of each job that is free, and returns how long to pause.
func (r *Runner) stepEach(ctx context.Context) (pause time.Duration) {
	jobs, err := r.Running(ctx)
	if err != nil {
		return lease
	}
	pause = idlePause
	for _, j := range jobs {
		if r.loading(ctx, j) {
			continue
		}
		if j.Runner != r.id && j.Runner != 0 && r.parts.Clock.Since(j.Updated).Abs() < lease {
			pause = min(pause, lease/3)
		} else if err := r.Step(ctx, j); err == nil || errors.Is(err, ErrJobMoved) {
			pause = 0
		} else {
			pause = min(pause, lease)
		}
	}
	return pause
}

// drainOutbox finishes what dead processes left between databases, and returns how long to pause. drained is
// where the logs stood when it last did. A database that is down is told of by the calls that need it.
func (r *Runner) drainOutbox(ctx context.Context, drained *kcv.Token) (pause time.Duration) {
	current := r.parts.First.Schema
	if head, err := r.parts.Head(ctx); err != nil || head != *drained {
		if set, err := current.Reload(ctx); err == nil && r.outbox.Drain(ctx, set) == nil {
			*drained = head
		}
	}
	if len(current.Get().Further) == 0 {
		return idlePause
	}
	return recoveryPause
}

// RunInline takes the first steps of the jobs that writes have started, and clears the Job of each
// effect whose job has ended. The writes stand, whatever becomes of that.
func (r *Runner) RunInline(ctx context.Context, outcomes []engine.Outcome) {
	steps := InlineSteps
	for i := range outcomes {
		o := &outcomes[i]
		for e := range o.Effects {
			if o.Effects[e].Job == "" {
				continue
			}
			if steps == 0 {
				r.Wake()
				return
			}
			j, token, err := r.Run(ctx, o.Effects[e].Job, &steps)
			o.Token = o.Token.Merge(token)
			if errors.Is(err, fault.NotFound) || (err == nil && j.State != engine.JobRunning) {
				o.Effects[e].Job = ""
			}
		}
	}
}

// Run runs a job until it ends or the steps are used up. The token covers what has been done.
func (r *Runner) Run(ctx context.Context, id string, steps *int) (j engine.Job, token kcv.Token, err error) {
	defer r.Wake() // for what is left, or for a job that this one has started
	for {
		j, err = r.Get(ctx, id)
		if err != nil || j.State != engine.JobRunning || *steps == 0 {
			break
		}
		*steps--
		err = r.Step(ctx, j)
		if err != nil && !errors.Is(err, ErrJobMoved) {
			break
		}
	}
	token, headErr := r.parts.Head(ctx)
	return j, token, cmp.Or(headErr, err)
}
