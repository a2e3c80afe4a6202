package ranking

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/graph/internal/ranking/tree"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

const (
	// maxWait is how long a call works on a ranking that is being built, or is far behind.
	maxWait = 10 * time.Second
	// maxAge is how long an answer is given again, if nothing has been committed since.
	maxAge = 100 * time.Millisecond
	// After a search, the next waits pauseFactor times as long, up to maxPause. So however many call, most of the time is the
	// writers', and those who arrive meanwhile share one search.
	pauseFactor = 4
	maxPause    = 100 * time.Millisecond
)

var errNotReady = fault.Unavailable.Errorf("the ranking is still being built, or is catching up with the log: try again")

// Query names a ranking, and says how many of its ids are wanted.
type Query struct {
	Type   string
	Window time.Duration
	Limit  int
}

func (q *Query) find(set *types.Set) (declared, error) {
	side, err := set.Side(q.Type)
	if err != nil {
		return declared{}, err
	}
	var others []string
	for _, r := range side.Rankings {
		if r.Incoming != side.Reversed {
			continue
		}
		if r.Window == q.Window.Microseconds() && (r.Window != 0 || q.Window == 0) {
			return declared{r, side.Edge, set.Restored}, nil
		}
		others = append(others, period(time.Duration(r.Window)*time.Microsecond))
	}
	if len(others) == 0 {
		return declared{}, types.Lacks(fault.Invalid.Errorf(
			"the list %s has no ranking: add {list: %s} to the rankings of the edge type %s", q.Type, q.Type, side.Name))
	}
	return declared{}, types.Lacks(fault.Invalid.Errorf(
		"the list %s has no ranking over %s, only over %s: give such a window, or declare another",
		q.Type, period(q.Window), strings.Join(others, " and ")))
}

func period(window time.Duration) string {
	if window == 0 {
		return "all time"
	}
	return window.String()
}

// Answer is the top of a ranking at a moment. Callers share it, and must not change it.
type Answer struct {
	Top  []tree.Entry
	AsOf time.Time

	limit    int
	restored uint64
	heads    []kcv.Position // of the type's databases
}

// queue has the work on one ranking take turns.
type queue struct {
	turn  chan struct{} // holds a value during one, and guards served and pauseEnd
	calls atomic.Uint64
	// last is known to show all that was committed before the call with the number served.
	last     atomic.Pointer[Answer]
	served   uint64
	pauseEnd time.Time
}

func (r *Ranker) queueOf(ranking uint32) *queue {
	q, ok := r.queues.Load(ranking)
	if !ok {
		q, _ = r.queues.LoadOrStore(ranking, &queue{turn: make(chan struct{}, 1)})
	}
	return q.(*queue)
}

func (q *queue) enter(ctx context.Context) error {
	select {
	case q.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *queue) leave() { <-q.turn }

func (r *Ranker) stepInTurn(ctx context.Context, sh share, g goal) (outcome, error) {
	q := r.queueOf(sh.ID)
	if err := q.enter(ctx); err != nil {
		return outcome{}, err
	}
	defer q.leave()
	return r.step(ctx, sh, g)
}

// Top returns an answer that shows all that was committed before the call. It may have more ids than were asked for.
func (r *Ranker) Top(ctx context.Context, query Query) (a *Answer, err error) {
	deadline := time.Now().Add(maxWait)
	err = r.parts.First.Schema.View().Use(ctx, func(set *types.Set) error {
		d, err := query.find(set)
		if err != nil {
			return err
		}
		call := r.queueOf(d.ID).calls.Add(1)
		for {
			a, err = r.topInTurn(ctx, d, query, call)
			if !errors.Is(err, errRepeat) {
				return err
			}
			if r.parts.Databases.Replica() || time.Now().After(deadline) {
				r.Wake()
				return errNotReady
			}
		}
	})
	return a, err
}

// errRepeat is for an attempt that has no answer, where the next may.
var errRepeat = errors.New("the ranking needs another step")

func (r *Ranker) topInTurn(ctx context.Context, d declared, query Query, call uint64) (*Answer, error) {
	q := r.queueOf(d.ID)
	if err := q.enter(ctx); err != nil {
		return nil, err
	}
	defer q.leave()
	if a := q.last.Load(); a != nil && a.limit >= query.Limit && a.restored == d.restored {
		if call <= q.served {
			return a, nil
		}
		if calls := q.calls.Load(); r.stillHolds(ctx, d, a) {
			q.served = calls
			return a, nil
		}
	}
	if pause := time.Until(q.pauseEnd); pause > 0 && !backoff.Sleep(ctx, pause) {
		return nil, ctx.Err()
	}
	calls, start := q.calls.Load(), time.Now()
	a, err := r.search(ctx, d, query)
	if err != nil {
		return nil, err
	}
	q.pauseEnd = time.Now().Add(min(pauseFactor*time.Since(start), maxPause))
	q.served = calls
	q.last.Store(a)
	time.AfterFunc(2*maxAge, func() { q.last.CompareAndSwap(a, nil) })
	return a, nil
}

func (r *Ranker) stillHolds(ctx context.Context, d declared, a *Answer) bool {
	if r.parts.Clock.Since(a.AsOf) >= maxAge {
		return false
	}
	for i, n := range databasesOf(d.edge) {
		head, err := r.head(ctx, n)
		if err != nil || head != a.heads[i] { // a search reports the error
			return false
		}
	}
	return true
}

func (r *Ranker) head(ctx context.Context, database int) (kcv.Position, error) {
	p, err := r.parts.At(ctx, database)
	if err != nil {
		return kcv.Position{}, err
	}
	return p.DB.Head(ctx)
}

// search merges the tops of the type's databases. An id's list is in only one of them.
func (r *Ranker) search(ctx context.Context, d declared, query Query) (*Answer, error) {
	g := goal{top: &query, except: map[string]bool{}}
	if len(d.edge.Databases) > 1 {
		g.now = r.parts.Clock.Now().UnixMicro()
	}
	for {
		outcomes, err := r.stepEach(ctx, d, g)
		if err != nil {
			return nil, err
		}
		a := &Answer{AsOf: time.UnixMicro(outcomes[0].now).UTC(), limit: query.Limit, restored: d.restored}
		again := false
		set := outcomes[0].set
		for _, o := range outcomes {
			a.Top = append(a.Top, o.top...)
			a.heads = append(a.heads, o.head)
			if o.set.Marks > set.Marks { // the copies of the schema may differ for a moment
				set = o.set
			}
			if o.now != outcomes[0].now { // another process has measured it since, or its clock is ahead
				g.now = max(g.now, o.now, outcomes[0].now, r.parts.Clock.Now().UnixMicro())
				again = true
			}
			if o.full {
				r.Wake()
			}
		}
		slices.SortFunc(a.Top, tree.Compare)
		a.Top = a.Top[:min(len(a.Top), query.Limit)]
		known := len(g.except)
		err = r.addInvisible(ctx, set, a, g.except)
		if err != nil || !again && len(g.except) == known {
			return a, err
		}
	}
}

// stepEach takes a step in each of the type's databases.
func (r *Ranker) stepEach(ctx context.Context, d declared, g goal) ([]outcome, error) {
	databases := databasesOf(d.edge)
	outcomes := make([]outcome, len(databases))
	var steps errgroup.Group
	steps.SetLimit(4)
	for i, n := range databases {
		steps.Go(func() (err error) {
			outcomes[i], err = r.step(ctx, share{d, n}, g)
			if errors.Is(err, errMoved) {
				outcomes[i].behind = true
				return nil
			}
			return err
		})
	}
	if err := steps.Wait(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return !o.ready() }) {
		return nil, errRepeat
	}
	return outcomes, nil
}
