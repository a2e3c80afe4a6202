package jobs

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/internal/watch"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// The sweep removes what has expired: tombstones, request ids, the records of jobs and purges, and emptied rows. It
// only frees space. When it is due and how far it has got are stored, so processes share one sweep,
// however briefly each lives.

// clockSlack allows for the clock of the process that stored when the sweep is due.
const clockSlack = time.Minute

// ErrSweepMoved is for a step of the sweep that came too late, and did nothing.
var ErrSweepMoved = fault.Conflict.Errorf("another process has taken that step of the sweep")

// SweepState is the state of the sweep as it was read.
type SweepState struct {
	engine.Sweep
	stored string
}

// ReadSweep reads the state of the sweep.
func (r *Runner) ReadSweep(ctx context.Context) (SweepState, error) {
	results, err := r.parts.First.DB.Read(ctx, layout.HeaderOf(engine.SweepRow))
	if err != nil {
		return SweepState{}, err
	}
	s := SweepState{stored: results[0].Header.Data}
	if json.Unmarshal([]byte(s.stored), &s.Sweep) != nil {
		s.Sweep = engine.Sweep{} // which is due, and starts afresh
	}
	return s, nil
}

// SweepIfDue returns how long to pause. Until the sweep is due, it costs one query.
func (r *Runner) SweepIfDue(ctx context.Context, now time.Time) (pause time.Duration) {
	s, err := r.ReadSweep(ctx)
	if wait := s.Due.Sub(now); wait > 0 && wait <= engine.SweepInterval+clockSlack {
		return wait + rand.N(min(wait, idlePause)) // so that processes do not all start at once
	}
	if err == nil {
		err = r.Sweep(ctx, s, now)
	}
	switch {
	case err == nil:
		return engine.SweepInterval
	case errors.Is(err, ErrSweepMoved), errors.Is(err, ErrJobMoved):
		return lease
	case ctx.Err() == nil && !errors.Is(err, types.ErrRestoring):
		r.parts.Log.Warn("expired tombstones and request ids could not be removed", "error", err)
	}
	return quietPause
}

// Sweep goes on from s to the end, and removes what had expired at a time.
func (r *Runner) Sweep(ctx context.Context, s SweepState, now time.Time) error {
	set, err := r.parts.First.Schema.Reload(ctx)
	if err != nil {
		return err
	}
	if set.LastID == 0 { // an empty graph must stay so, for a restore
		if some, err := r.hasSystemColumns(ctx); !some {
			return err
		}
	}
	phases, err := r.sweepPhases(ctx, set, now)
	for err == nil && s.Database <= len(set.Further) {
		err = r.sweepStep(ctx, set, &s, phases, now)
	}
	if err != nil && !errors.Is(err, kcv.ErrCorrupt) {
		return err
	}
	// Damage ends this sweep, or no later one would come back to what lies before it.
	return errors.Join(err, r.commitSweep(ctx, &s, engine.Sweep{}, engine.SweepInterval, nil))
}

func (r *Runner) hasSystemColumns(ctx context.Context) (bool, error) {
	for _, err := range r.parts.First.DB.Keys(ctx, layout.SystemRows, "", "", kcv.Slice{}) {
		return err == nil, err
	}
	return false, nil
}

func (r *Runner) sweepPhases(ctx context.Context, set *types.Set, now time.Time) ([]phase, error) {
	purgeExpired, err := watch.ExpiredPurges(ctx, r.parts)
	if err != nil {
		return nil, err
	}
	phases := []phase{
		endedJobs(func(j engine.Job) bool { return j.Updated.Add(Lifetime).Before(now) }),
		expiredReceipts(now),
		deleting(watch.PurgesRow.Store, watch.PurgesRow.Key, watch.PurgesRow.Key+"\x00", purgeExpired),
	}
	tombstones, err := engine.MayHaveTombstones(ctx, set, r.parts.First.DB)
	// Erasing moves the epoch, which would turn back the parts of a load.
	if set.Expires() && len(set.Loads) == 0 {
		return append(phases, emptiedRows(set, expiredTombstones(set, now))...), err
	}
	if tombstones {
		phases = append(phases, expiredTombstones(set, now))
	}
	return phases, err
}

// emptiedRows returns the passes that erase the rows which expiry has emptied, and do the work of another pass over the edge
// store on the way. The job of a ttl leaves those rows: a move of the epoch each second would keep turning back long writes.
func emptiedRows(set *types.Set, other phase) []phase {
	erase := func(store, key string) []engine.Op {
		return []engine.Op{do(func(d *engine.Draft) { d.EraseIfEmpty(kcv.Row{Store: store, Key: key}) })}
	}
	phases := []phase{{store: layout.EdgeStore, visit: func(c kcv.Cell) ([]engine.Op, error) {
		if c.Column != "" {
			return other.visit(c)
		}
		_, code, ok := layout.SplitKey(c.Key)
		empty := ok && code == layout.VertexRow && c.Value == ""
		if set.Edge(code.Type()) != nil {
			h, err := list.DecodeHeader(c.Key, c.Value)
			empty = err == nil && h.Count() == 0 // a check reports damage
		}
		if !empty {
			return nil, nil
		}
		return erase(layout.EdgeStore, c.Key), nil
	}}}
	for _, label := range set.Labels {
		for _, x := range label.Indexes {
			start, end := index.Keys(x.ID)
			start += "\x00" // past the one row of an ordered index
			phases = append(phases, phase{store: layout.IndexStore, start: start, end: end, visit: func(c kcv.Cell) ([]engine.Op, error) {
				if c.Column != "" || c.Value != "" {
					return nil, nil
				}
				return erase(layout.IndexStore, c.Key), nil
			}})
		}
	}
	return phases
}

func expiredReceipts(now time.Time) phase {
	return deleting(layout.SystemRows, engine.RequestPrefix, engine.RequestPrefix+"\xff\xff", func(c kcv.Cell) bool {
		return engine.ReceiptExpired(c.Value, now)
	})
}

// expiredTombstones removes both copies at once. If it left one, a purge of the other end would not find that.
func expiredTombstones(set *types.Set, now time.Time) phase {
	remove := func(_ *engine.Draft, e *engine.Edge) {
		if e.StoredTombstone().Expires < now.UnixMicro() {
			e.SetTombstone(list.Tombstone{})
		}
	}
	return phase{store: layout.EdgeStore, visit: func(c kcv.Cell) ([]engine.Op, error) {
		if it, ok := snapshot.TombstoneIn(c); ok && it.Edge.Updated < now.UnixMicro() {
			return onTombstone(set, it, remove), nil
		}
		return nil, nil
	}}
}

// sweepStep takes one step, and moves state past it.
func (r *Runner) sweepStep(ctx context.Context, set *types.Set, state *SweepState, phases []phase, now time.Time) (err error) {
	p := r.parts.First
	rows := r.parts.Rows(set)
	if state.Database > 0 {
		if p, err = r.parts.Current(ctx, set, set.Further[state.Database-1]); err != nil {
			return err
		}
		rows = p.DB
		phases = []phase{expiredReceipts(now)}
	}
	s := step{Progress: state.Progress, maxOps: StepOps}
	if err := s.gather(ctx, set, rows, phases); err != nil {
		return err
	}
	ops, err := r.commitPlaced(ctx, set, event.Direct, s.ops)
	if err == nil && len(ops) > 0 && p != r.parts.First {
		err = p.Committer.Submit(ctx, &engine.Transaction{Ops: ops})[0].Err
		ops = nil
	}
	if err != nil {
		return err
	}
	next := engine.Sweep{Database: state.Database, Progress: s.Progress}
	if s.ended {
		next = engine.Sweep{Database: state.Database + 1}
	}
	return r.commitSweep(ctx, state, next, lease, ops)
}

// commitSweep commits ops and makes s the next state, provided that s is still what is stored.
func (r *Runner) commitSweep(ctx context.Context, s *SweepState, next engine.Sweep, dueIn time.Duration, ops []engine.Op) error {
	was := s.stored
	var stored string
	err := r.parts.First.Committer.Submit(ctx, &engine.Transaction{Ops: ops, Guard: func(d *engine.Draft) error {
		if d.Row(engine.SweepRow).Data() != was {
			return ErrSweepMoved
		}
		stored = d.SaveSweep(next, dueIn)
		return nil
	}})[0].Err
	if err == nil {
		*s = SweepState{next, stored}
	}
	return err
}
