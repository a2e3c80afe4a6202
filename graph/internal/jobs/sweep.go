package jobs

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// The sweep removes what has expired: tombstones, request ids, and the records of jobs and purges. It
// only frees space. When it is due and how far it has got are stored, so processes share one sweep,
// however briefly each lives.

const sweepPause = 6 * time.Hour

// sweepRow holds a sweepState, as JSON in its header.
var sweepRow = kcv.Row{Store: layout.SystemRows, Key: "sweep"}

var errSweepMoved = fault.Conflict.Errorf("another process has taken that step of the sweep")

type sweepState struct {
	// Due is when the next sweep starts or, during one, when another process may take it over.
	Due time.Time `json:"due"`
	// Database is 0 for the main pass, and then counts through the further databases.
	Database int `json:"database,omitzero"`
	progress

	stored string
}

func (d *draft) saveSweep(s sweepState, dueIn time.Duration) (stored string) {
	s.Due = time.UnixMicro(d.now).Add(dueIn).UTC()
	data, err := json.Marshal(s)
	d.damaged(err)
	d.setData(d.row(sweepRow), string(data))
	return string(data)
}

func (g *Graph) readSweep(ctx context.Context) (s sweepState, _ error) {
	results, err := g.db.Read(ctx, kcv.Query{Row: sweepRow, Slice: kcv.Column("")})
	if err != nil {
		return s, err
	}
	if json.Unmarshal([]byte(results[0].Header.Data), &s) != nil {
		s = sweepState{} // which is due, and starts afresh
	}
	s.stored = results[0].Header.Data
	return s, nil
}

// sweepIfDue returns how long to pause. Until the sweep is due, it costs one query.
func (g *Graph) sweepIfDue(ctx context.Context, now time.Time) (pause time.Duration) {
	s, err := g.readSweep(ctx)
	if wait := s.Due.Sub(now); wait > 0 && wait <= sweepPause+clockSlack {
		return wait + rand.N(min(wait, idlePause)) // so that processes do not all start at once
	}
	if err == nil {
		err = g.sweep(ctx, s, now)
	}
	switch {
	case err == nil:
		return sweepPause
	case errors.Is(err, errSweepMoved):
		return lease
	case ctx.Err() == nil && !errors.Is(err, types.ErrRestoring):
		g.log.Warn("expired tombstones and request ids could not be removed", "error", err)
	}
	return quietPause
}

// sweep goes on from s to the end, and removes what had expired at a time.
func (g *Graph) sweep(ctx context.Context, s sweepState, now time.Time) error {
	set, err := g.types.Reload(ctx)
	if err != nil {
		return err
	}
	if set.LastID == 0 { // an empty graph must stay so, for a restore
		if some, err := g.hasSystemColumns(ctx); !some {
			return err
		}
	}
	phases, err := g.sweepPhases(ctx, set, now)
	for err == nil && s.Database <= len(set.Further) {
		err = g.sweepStep(ctx, set, &s, phases, now)
	}
	if err != nil && !errors.Is(err, kcv.ErrCorrupt) {
		return err
	}
	// Damage ends this sweep, or no later one would come back to what lies before it.
	return errors.Join(err, g.commitSweep(ctx, &s, sweepState{}, sweepPause, nil))
}

func (g *Graph) hasSystemColumns(ctx context.Context) (bool, error) {
	for _, err := range g.db.Keys(ctx, layout.SystemRows, "", "", kcv.Slice{}) {
		return err == nil, err
	}
	return false, nil
}

func (g *Graph) sweepPhases(ctx context.Context, set *types.Set, now time.Time) ([]phase, error) {
	purges, err := g.expiredPurges(ctx)
	if err != nil {
		return nil, err
	}
	phases := []phase{endedJobs(func(j job) bool { return j.Updated.Add(jobLifetime).Before(now) }), expiredReceipts(now), purges}
	tombstones, err := mayHaveTombstones(ctx, set, g.db)
	if tombstones {
		phases = append(phases, expiredTombstones(now))
	}
	return phases, err
}

func expiredReceipts(now time.Time) phase {
	return phase{layout.SystemRows, requestPrefix, requestPrefix + "\xff\xff", func(c kcv.Cell) ([]Op, error) {
		var r receipt
		return dropIf(json.Unmarshal([]byte(c.Value), &r) == nil && r.Expires < now.UnixMicro(), layout.SystemRows, c), nil
	}}
}

func expiredTombstones(now time.Time) phase {
	return phase{store: layout.EdgeStore, visit: func(c kcv.Cell) ([]Op, error) {
		grave, _ := layout.DecodeGrave(c.Value)
		return dropIf(c.Column != "" && c.Column[0] == layout.Tombstone && grave.Expires < now.UnixMicro(), layout.EdgeStore, c), nil
	}}
}

// sweepStep takes one step, and moves s past it.
func (g *Graph) sweepStep(ctx context.Context, set *types.Set, s *sweepState, phases []phase, now time.Time) (err error) {
	p, rows := g.part, g.rows(set)
	if s.Database > 0 {
		if p, err = g.current(ctx, set, set.Further[s.Database-1]); err != nil {
			return err
		}
		rows, phases = p.db, []phase{expiredReceipts(now)}
	}
	cursor := job{progress: s.progress}
	ops, ended, err := cursor.advance(ctx, set, rows, phases)
	if err == nil {
		ops, err = g.commitPlaced(ctx, set, ops)
	}
	if err == nil && len(ops) > 0 && p != g.part {
		ops, err = nil, p.enqueue(ctx, &transaction{ops: ops})[0].Err
	}
	if err != nil {
		return err
	}
	next := sweepState{Database: s.Database, progress: cursor.progress}
	if ended {
		next = sweepState{Database: s.Database + 1}
	}
	return g.commitSweep(ctx, s, next, lease, ops)
}

// commitSweep commits ops and makes s the next state, provided that s is still what is stored.
func (g *Graph) commitSweep(ctx context.Context, s *sweepState, next sweepState, dueIn time.Duration, ops []Op) error {
	was := s.stored
	err := g.enqueue(ctx, &transaction{ops: ops, guard: func(d *draft) error {
		if d.row(sweepRow).data != was {
			return errSweepMoved
		}
		next.stored = d.saveSweep(next, dueIn)
		return nil
	}})[0].Err
	if err == nil {
		*s = next
	}
	return err
}
