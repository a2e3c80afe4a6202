package jobs

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/kcv"
)

const (
	// promptSteps is how many steps of jobs a write takes itself before it answers, so that
	// work on a small vertex or graph is simply done.
	promptSteps = 8
	// lease is how long after a step the job is left to the process that took it.
	lease = 3 * time.Second
	// idlePause is how soon a job is noticed that a dead process left.
	idlePause = time.Minute
	// quietPause stands for idlePause while this process commits nothing, so that idle tenants cost
	// almost no SQL.
	quietPause    = 15 * time.Minute
	recoveryPause = time.Second
	runningPage   = 100
)

// runner carries on the stored jobs and the sweep in the background.
type runner struct {
	id     uint64
	wake   chan struct{}
	cancel context.CancelFunc
	work   sync.WaitGroup

	committed atomic.Bool // since the last rest
}

func (r *runner) start(g *Graph) {
	ctx, cancel := context.WithCancel(context.Background())
	r.id, r.wake, r.cancel = rand.Uint64(), make(chan struct{}, 1), cancel
	if g.databases.Replica() {
		return
	}
	r.work.Go(func() {
		defer g.db.Notify(func(kcv.Record) { r.committed.Store(true) })()
		for levelled := (kcv.Token{}); ctx.Err() == nil; {
			r.rest(ctx, min(g.runJobs(ctx), g.recover(ctx, &levelled)))
		}
	})
	r.work.Go(func() {
		for ctx.Err() == nil {
			backoff.Sleep(ctx, g.sweepIfDue(ctx, time.Now()))
		}
	})
}

func (r *runner) rest(ctx context.Context, pause time.Duration) {
	for start := time.Now(); ; {
		select {
		case <-time.After(pause):
		case <-r.wake:
			return
		case <-ctx.Done():
			return
		}
		if pause < idlePause || r.committed.Swap(false) || time.Since(start) >= quietPause {
			return
		}
	}
}

func (r *runner) stop() {
	r.cancel()
	r.work.Wait()
}

func (r *runner) kick() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// runJobs takes one step of each job that is free, and returns how long to pause.
func (g *Graph) runJobs(ctx context.Context) (pause time.Duration) {
	jobs, err := g.readJobs(ctx, kcv.Slice{End: endedPrefix, Limit: runningPage})
	if err != nil {
		return lease
	}
	pause = idlePause
	for _, j := range jobs {
		if j.Runner != g.runner.id && j.Runner != 0 && time.Since(j.Updated).Abs() < lease {
			pause = min(pause, lease/3)
		} else if err := g.step(ctx, j); err == nil || errors.Is(err, errJobMoved) {
			pause = 0
		} else {
			pause = min(pause, lease)
		}
	}
	return pause
}

// recover finishes what dead processes left between databases, and returns how long to pause. levelled is
// where the logs stood when it last did. A database that is down is told of by the calls that need it.
func (g *Graph) recover(ctx context.Context, levelled *kcv.Token) (pause time.Duration) {
	if head, err := g.head(ctx); err != nil || head != *levelled {
		if set, err := g.types.Reload(ctx); err == nil && g.level(ctx, set) == nil {
			*levelled = head
		}
	}
	if len(g.types.Get().Further) == 0 {
		return idlePause
	}
	return recoveryPause
}

// hurryJobs takes the first steps of the jobs that writes have started, and clears the Job of each
// effect whose job has ended. The writes stand, whatever becomes of that.
func (g *Graph) hurryJobs(ctx context.Context, outcomes []Outcome) {
	steps := promptSteps
	for i := range outcomes {
		o := &outcomes[i]
		for e := range o.Effects {
			if o.Effects[e].Job == "" {
				continue
			}
			if steps == 0 {
				g.runner.kick()
				return
			}
			j, token, err := g.hurry(ctx, o.Effects[e].Job, &steps)
			if o.Token = o.Token.Merge(token); errors.Is(err, ErrNotFound) || (err == nil && j.State != JobRunning) {
				o.Effects[e].Job = ""
			}
		}
	}
}

// hurry runs a job until it ends or the steps are used up. The token covers what has been done.
func (g *Graph) hurry(ctx context.Context, id string, steps *int) (j job, token kcv.Token, err error) {
	defer g.runner.kick() // for what is left, or for a job that this one has started
	for {
		if j, err = g.readJob(ctx, id); err != nil || j.State != JobRunning || *steps == 0 {
			break
		}
		*steps--
		if err = g.step(ctx, j); err != nil && !errors.Is(err, errJobMoved) {
			break
		}
	}
	token, headErr := g.head(ctx)
	return j, token, cmp.Or(headErr, err)
}
