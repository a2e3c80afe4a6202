package meta

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

// moveRecord is a tenant's latest move. Where it has got to is stored with the copy; this is what
// others need to know.
type moveRecord struct {
	ID      uint64           `json:"id"`
	Number  int              `json:"number"`
	From    place            `json:"from,omitzero"` // until it has ended
	To      place            `json:"to"`
	State   tenant.MoveState `json:"state"`
	Started time.Time        `json:"started"`

	// Runner is the one run of one process that may change the record. Beat counts its heartbeats.
	Runner string `json:"runner,omitzero"`
	Beat   int    `json:"beat,omitzero"`

	Copied       int64  `json:"copied,omitzero"`
	Verified     int64  `json:"verified,omitzero"`
	PausedMillis int64  `json:"paused_ms,omitzero"`
	Failure      string `json:"failure,omitzero"` // why it is undone, unless it was cancelled
	Trouble      string `json:"trouble,omitzero"` // what holds it up, or what it left behind
}

func (m *moveRecord) running() bool { return m != nil && !m.State.Ended() }

// pending reports whether that database is moving, and its place is still the source.
func (m *moveRecord) pending(number int) bool {
	return m.running() && m.Number == number && m.State != tenant.MoveDropping
}

func (m *moveRecord) status() *tenant.MoveStatus {
	if m == nil {
		return nil
	}
	return &tenant.MoveStatus{
		State: m.State, Number: m.Number, Database: m.To.shown(), Shards: m.To.Shards, Started: m.Started,
		CopiedBytes: m.Copied, VerifiedBytes: m.Verified, PausedMillis: m.PausedMillis,
		Reason: strings.Join(slices.DeleteFunc([]string{m.Failure, m.Trouble}, func(s string) bool { return s == "" }), "; "),
	}
}

// errUnchanged ends an edit that has nothing to do.
var errUnchanged = errors.New("nothing to change")

// Move starts, resumes or cancels a move, and returns while it runs. Or it repoints a database.
func (r *Registry) Move(ctx context.Context, x tenant.Move) (tenant.Info, error) {
	switch {
	case x.Shards < 0 || x.Shards > kcv.MaxShards:
		return tenant.Info{}, fault.Invalid.Errorf("%d shards is not between 1 and %d", x.Shards, kcv.MaxShards)
	case x.Cancel && (x.Repoint || x.Database != "" || x.Shards != 0):
		return tenant.Info{}, fault.Invalid.Errorf("cancelling a move takes only the tenant's name")
	case x.Repoint && (x.Database == "" || x.Shards != 0):
		return tenant.Info{}, fault.Invalid.Errorf("repointing takes a database, and cannot change the shards")
	}
	if err := checkNoPassword(x.Database); err != nil {
		return tenant.Info{}, err
	}
	t, err := r.OpenTenant(ctx, x.Name)
	if err != nil {
		return tenant.Info{}, err
	}
	was := t.record()
	if x.Number < 0 || x.Number >= len(was.Places) {
		return tenant.Info{}, fault.Invalid.Errorf("the tenant %s has no database %d: its %d are numbered from 0",
			x.Name, x.Number, len(was.Places))
	}
	from := was.Places[x.Number]
	to := from.changedBy(x)
	switch {
	case x.Repoint:
		return r.repoint(ctx, x, from, to)
	case !x.Cancel && to != from: // so that a bad URL is this call's error, and stores nothing
		for _, p := range []place{from, to} {
			if _, _, err := r.side(ctx, x.Name, 0, p); err != nil {
				return tenant.Info{}, err
			}
		}
	}
	runner := rand.Text()
	info, err := r.change(ctx, x.Name, func(rec *tenantRecord) (err error) {
		switch {
		case rec.ID != was.ID:
			return noTenant(x.Name)
		case x.Cancel:
			err = rec.cancelMove(x)
		case rec.Move.running():
			err = rec.Move.checkSame(x)
		default:
			err = rec.startMove(x, r.clock.Now())
		}
		if err == nil {
			rec.Move.Runner = runner
		}
		return err
	})
	if errors.Is(err, errUnchanged) {
		return r.Info(x.Name), nil
	} else if err == nil {
		r.runMove(x.Name, runner)
	}
	return info, err
}

func (p place) changedBy(x tenant.Move) place {
	p.URL = cmp.Or(x.Database, p.URL)
	p.Shards = cmp.Or(x.Shards, p.Shards)
	if p.URL == tenant.MainDatabase {
		p.URL = ""
	}
	return p
}

func (rec *tenantRecord) startMove(x tenant.Move, now time.Time) error {
	from := rec.Places[x.Number]
	to := from.changedBy(x)
	if x.Database == "" && x.Shards == 0 {
		return fault.Invalid.Errorf("the tenant %s has no move to resume: to start one, give a database or a number of shards", x.Name)
	} else if to == from {
		return errUnchanged
	}
	to.Slot = rec.freeSlot()
	rec.NextSlot = (to.Slot + 1) % slots
	id := uint64(now.UnixMicro()) // which goes on growing though this table is put back to an earlier time
	if rec.Move != nil {
		id = max(id, rec.Move.ID+1)
	}
	rec.Move = &moveRecord{ID: id, Number: x.Number, From: from, To: to, State: tenant.MoveCopying, Started: timestamp(now)}
	return nil
}

func (m *moveRecord) checkSame(x tenant.Move) error {
	switch {
	case x == tenant.Move{Name: x.Name}:
	case m.State == tenant.MoveUndoing:
		return fault.Conflict.Errorf("the last move of the tenant %s is being undone: wait for that with taograph tenant move %[1]s --wait",
			x.Name)
	case x.Number != m.Number || m.To.changedBy(x) != m.To:
		return fault.Conflict.Errorf(
			"database %d of the tenant %s is moving to %s, in %d shards: let that end, or stop it with taograph tenant move %[2]s --cancel",
			m.Number, x.Name, m.To.shown(), m.To.Shards)
	}
	return nil
}

func (rec *tenantRecord) cancelMove(x tenant.Move) error {
	switch {
	case !rec.Move.running():
		return fault.Conflict.Errorf("the tenant %s has no move under way", x.Name)
	case rec.Move.State == tenant.MoveDropping:
		return fault.Conflict.Errorf("the tenant %s is in its new place already: to go back, move it again", x.Name)
	}
	rec.Move.State = tenant.MoveUndoing
	return nil
}

// repoint is allowed during a move, whose source may be the database that failed.
func (r *Registry) repoint(ctx context.Context, x tenant.Move, from, to place) (tenant.Info, error) {
	if _, err := r.openPlace(ctx, x.Name, to); errors.Is(err, kcv.ErrNotFound) {
		return tenant.Info{}, fault.Conflict.Errorf("%s is no replica of database %d of the tenant %s: "+
			"to copy the data there, move it without repointing (%w)", to.shown(), x.Number, x.Name, err)
	} else if err != nil && !gone(err) { // a sealed source still leads to its copy
		return tenant.Info{}, err
	}
	return r.change(ctx, x.Name, func(rec *tenantRecord) error {
		if x.Number >= len(rec.Places) || rec.Places[x.Number] != from {
			return errPlacesChanged(x.Name)
		}
		rec.Places[x.Number] = to
		if rec.Move.pending(x.Number) {
			rec.Move.From = to
		}
		return nil
	})
}

// side returns the source or the copy of a move, with its back end.
func (r *Registry) side(ctx context.Context, name string, id uint64, p place) (kcv.Mover, kcv.MoveSide, error) {
	backend, err := r.backend(ctx, p.URL)
	movable, canMove := backend.(kcv.Mover)
	if err == nil && !canMove {
		err = fault.Invalid.Errorf("an embedded store has no shards, and a tenant cannot move into or out of one while in use: " +
			"take a taograph backup, and restore it")
	}
	return movable, kcv.MoveSide{Move: id, Log: p.Log, Namespace: p.namespace(name), Shards: p.Shards}, err
}

func (r *Registry) dropSide(ctx context.Context, name string, id uint64, p place, only kcv.DropCondition) error {
	backend, side, err := r.side(ctx, name, id, p)
	if err != nil {
		return err
	}
	return backend.MoveDrop(ctx, side, only)
}

// dropSpare drops the side of a move under way that is not among the tenant's places.
func (r *Registry) dropSpare(ctx context.Context, name string, m *moveRecord) error {
	if m.State == tenant.MoveDropping {
		return r.dropSide(ctx, name, m.ID, m.From, kcv.DropIfSealed)
	}
	return r.dropSide(ctx, name, m.ID, m.To, kcv.DropAlways)
}
