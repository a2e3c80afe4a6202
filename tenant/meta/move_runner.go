package meta

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

const (
	heartbeatInterval = 2 * time.Second
	// moveLease is how long a move's record may stand still before another process takes it over. Only
	// speed depends on it.
	moveLease = 20 * time.Second
	// dropTimeout is how long a move tries to reach a database only to drop tables in it.
	dropTimeout = time.Minute
)

// moves is what one process does about moves.
type moves struct {
	ctx     context.Context // ends with the Registry
	running sync.WaitGroup

	mu         sync.Mutex
	heartbeats map[string]heartbeat // of the moves under way, by tenant
}

// heartbeat is judged by this process's own clock.
type heartbeat struct {
	runner string
	count  int
	seen   time.Time
}

func (m *moves) wait() {
	m.mu.Lock() // whoever gets it later finds ctx ended
	defer m.mu.Unlock()
	m.running.Wait()
}

// ResumeMoves takes over the moves whose records have stood still for longer than lease, since an earlier call.
func (r *Registry) ResumeMoves(ctx context.Context, lease time.Duration) {
	heartbeats, abandoned := map[string]heartbeat{}, map[string]heartbeat{}
	r.moves.mu.Lock()
	for name, e := range r.view.Load().tenants {
		if !e.Move.running() || e.State == tenant.Deleting {
			continue
		}
		b := r.moves.heartbeats[name]
		if b.runner != e.Move.Runner || b.count != e.Move.Beat {
			b = heartbeat{e.Move.Runner, e.Move.Beat, r.clock.Now()}
		} else if r.clock.Since(b.seen) >= lease {
			abandoned[name] = b
		}
		heartbeats[name] = b
	}
	r.moves.heartbeats = heartbeats
	r.moves.mu.Unlock()
	for name, b := range abandoned {
		runner := rand.Text()
		_, err := r.change(ctx, name, func(rec *tenantRecord) error {
			if !rec.Move.running() || rec.Move.Runner != b.runner || rec.Move.Beat != b.count {
				return errUnchanged
			}
			rec.Move.Runner = runner
			return nil
		})
		if err == nil { // or another process came first, or the next poll tries again
			r.log.Info("resuming a move that was cut off", "tenant", name)
			r.runMove(name, runner)
		}
	}
}

// runner carries one move on, for as long as the record names it.
type runner struct {
	*Registry
	name, id string
	progress atomic.Pointer[kcv.MoveProgress]
}

// moveEdit changes a move's record, and its tenant's.
type moveEdit func(*moveRecord, *tenantRecord)

var phaseStates = [...]tenant.MoveState{
	kcv.MoveCopying:   tenant.MoveCopying,
	kcv.MoveVerifying: tenant.MoveVerifying,
	kcv.MoveSwitching: tenant.MoveSwitching,
}

var errSuperseded = errors.New("the move has ended, or has another runner")

func (r *Registry) runMove(name, id string) {
	r.moves.mu.Lock()
	defer r.moves.mu.Unlock()
	if r.moves.ctx.Err() == nil {
		r.moves.running.Go((&runner{Registry: r, name: name, id: id}).run)
	}
}

func (r *runner) run() {
	ctx, cancel := context.WithCancel(r.moves.ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		defer cancel()
		for clock.Sleep(ctx, r.clock, heartbeatInterval) {
			if _, err := r.edit(ctx, nil); errors.Is(err, errSuperseded) {
				return
			}
		}
	})
	var last *moveRecord
	var trouble error
	for failingSince := r.clock.Now(); ctx.Err() == nil; {
		m, err := r.edit(ctx, func(m *moveRecord, _ *tenantRecord) {
			if trouble != nil {
				m.Trouble = trouble.Error()
			}
		})
		if errors.Is(err, errSuperseded) {
			break
		}
		if err == nil {
			last = m
			err = fault.Reveal(r.step(ctx, m, r.clock.Since(failingSince) > dropTimeout))
		}
		if trouble == nil {
			failingSince = r.clock.Now()
		}
		trouble = err
		if err != nil && !errors.Is(err, errSuperseded) {
			clock.Sleep(ctx, r.clock, pollInterval)
		}
	}
	cancel()
	beating.Wait()
	r.dropLeftovers(last)
}

// edit counts a heartbeat, stores the progress, and then lets fn, which may be nil, change the record.
func (r *runner) edit(ctx context.Context, fn moveEdit) (m *moveRecord, err error) {
	_, err = r.change(ctx, r.name, func(rec *tenantRecord) error {
		m = rec.Move
		if !m.running() || m.Runner != r.id {
			return errSuperseded
		}
		m.Beat++
		if p := r.progress.Load(); p != nil && m.pending(m.Number) && m.State != tenant.MoveUndoing {
			m.State = phaseStates[p.Phase]
			m.Copied, m.Verified = p.Copied, p.Verified
			m.PausedMillis = p.Paused.Milliseconds()
			m.Trouble = ""
		}
		if fn != nil {
			fn(m, rec)
		}
		m.Failure = strings.ToValidUTF8(m.Failure, "?") // a server may quote a key
		m.Trouble = strings.ToValidUTF8(m.Trouble, "?")
		return nil
	})
	if errors.Is(err, fault.NotFound) && !gone(err) { // the tenant is being deleted
		return nil, errSuperseded
	}
	return m, err
}

// step takes the move to its next stored state. An error is one to try again after.
func (r *runner) step(ctx context.Context, m *moveRecord, timedOut bool) error {
	var next moveEdit
	var err error
	switch m.State {
	case tenant.MoveDropping:
		// Other processes get the time to let go of the tables, and to look in their log for commits whose replies were lost.
		clock.Sleep(ctx, r.clock, 2*pollInterval)
		next, err = r.end(ctx, m, m.From, tenant.MoveDone, timedOut)
	case tenant.MoveUndoing:
		next, err = r.undo(ctx, m, timedOut)
	default:
		next, err = r.copy(ctx, m)
	}
	if err == nil {
		_, err = r.edit(ctx, next)
	}
	return err
}

func switchPlace(m *moveRecord, rec *tenantRecord) {
	rec.Places[m.Number] = m.To
	m.State = tenant.MoveDropping
	m.Failure, m.Trouble = "", ""
}

func (r *runner) copy(ctx context.Context, m *moveRecord) (moveEdit, error) {
	err := fault.Reveal(r.moveOut(ctx, m))
	if err == nil {
		return switchPlace, nil
	}
	r.progress.Store(nil) // or the next heartbeat would take it for a sign that the trouble is over
	if code := fault.CodeOf(err); code == fault.Unavailable || code == fault.Overloaded || ctx.Err() != nil {
		return nil, err
	}
	return func(m *moveRecord, _ *tenantRecord) {
		m.State = tenant.MoveUndoing
		m.Failure, m.Trouble = err.Error(), ""
	}, nil
}

func (r *runner) moveOut(ctx context.Context, m *moveRecord) error {
	from, source, err := r.side(ctx, r.name, m.ID, m.From)
	if err != nil {
		return err
	}
	to, target, err := r.side(ctx, r.name, m.ID, m.To)
	if err != nil {
		return err
	}
	return from.MoveOut(ctx, source, to, target, func(p kcv.MoveProgress) { r.progress.Store(&p) })
}

// undo never gives up on the source, which alone knows whether the copy has taken over.
func (r *runner) undo(ctx context.Context, m *moveRecord, timedOut bool) (moveEdit, error) {
	from, source, err := r.side(ctx, r.name, m.ID, m.From)
	if err != nil {
		return nil, err
	}
	if sealed, err := from.MoveUndo(ctx, source); err != nil || sealed {
		return switchPlace, err
	}
	if m.Failure != "" {
		return r.end(ctx, m, m.To, tenant.MoveFailed, timedOut)
	}
	return r.end(ctx, m, m.To, tenant.MoveCancelled, timedOut)
}

// end drops the side that is spare. It waits for a snapshot however long that lasts, but a database that
// is gone must not bar every later move.
func (r *runner) end(ctx context.Context, m *moveRecord, spare place, state tenant.MoveState, timedOut bool) (moveEdit, error) {
	var left string
	if err := fault.Reveal(r.dropSpare(ctx, r.name, m)); err != nil {
		if code := fault.CodeOf(err); code == fault.Conflict || !timedOut && code != fault.Forbidden && code != fault.Invalid {
			return nil, err
		}
		left = fmt.Sprintf("any tables %s_* in %s are left, for you to drop: %v", spare.namespace(r.name), spare.shown(), err)
	}
	return func(m *moveRecord, _ *tenantRecord) {
		m.State = state
		m.Trouble = left
		m.From = place{}
		m.Runner, m.Beat = "", 0
	}, nil
}

// dropLeftovers drops the tables that r may have made after another process, which cancelled the move or deleted
// the tenant, had dropped the copy.
func (r *runner) dropLeftovers(last *moveRecord) {
	if last == nil || !last.pending(last.Number) || last.State == tenant.MoveUndoing {
		return
	}
	ctx, cancel := clock.WithTimeout(r.moves.ctx, r.clock, dropTimeout)
	defer cancel()
	if r.refresh(ctx, 0) != nil {
		return
	}
	e := r.view.Load().tenants[r.name]
	if m := e.Move; e.err != nil || e.State != tenant.Deleting && m.running() && m.ID == last.ID && m.State != tenant.MoveUndoing {
		return
	}
	if err := r.dropSide(ctx, r.name, last.ID, last.To, kcv.DropIfPartial); err != nil && ctx.Err() == nil {
		r.log.Warn("a move that has ended may have left tables",
			"tables", last.To.namespace(r.name)+"_*", "database", last.To.shown(), "error", err)
	}
}
