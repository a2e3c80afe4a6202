package mysql

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// mover copies a namespace that is in use. Three rules make that safe wherever it is cut off, and
// however many run:
//
//   - Every write to the copy is of cells just read from the source, and commits with the progress. A
//     cell that changes later is named by a capture that is still to be replayed.
//   - Such a write checks a fencing token, which each new mover replaces with its own.
//   - A mover replaces the token, then thaws the source, and only then writes. So a freeze that can still
//     be sealed has a copy that nobody has touched since it was complete.
type mover struct {
	id       uint64
	from, to *driver

	progress progress        // as it is stored in the copy
	seen     kcv.Position    // the source's head, as last read
	stores   map[string]bool // whose tables the copy is known to have
	report   func(kcv.MoveProgress)
}

var _ kcv.Mover = (*Backend)(nil)

// side has an account of its own, which takes turns with the tenant's and uses up none of its share.
func (b *Backend) side(s kcv.MoveSide) *driver {
	d := b.newDriver(s.Namespace, b.newAccount())
	d.shards, d.sharder = s.Shards, defaultSharder
	d.logID = s.Log
	d.moving = true
	return d
}

var errSealed = errors.New("the source is sealed")

// MoveOut implements kcv.Mover.
func (b *Backend) MoveOut(
	ctx context.Context, source kcv.MoveSide, to kcv.Mover, target kcv.MoveSide, report func(kcv.MoveProgress),
) error {
	other, ok := to.(*Backend)
	if !ok {
		return fault.Invalid.Errorf("a namespace in MySQL can move only to MySQL")
	}
	m := &mover{id: source.Move, from: b.side(source), to: other.side(target), stores: map[string]bool{logStore: true}, report: report}
	for _, step := range []func(context.Context) error{m.checkEnds, m.capture, m.takeFence, m.capture, m.copy, m.verify, m.switchOver} {
		if err := step(ctx); errors.Is(err, errSealed) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) checkEnds(ctx context.Context) error {
	if err := errors.Join(m.from.checkWritable(), m.to.checkWritable()); err != nil {
		return err
	}
	return m.from.run(ctx, m.from.reads, func() error {
		l, err := m.from.readLayout(ctx)
		if err == nil && l != (layout{m.from.shards, m.from.sharder.Name}) {
			return callerError{fault.Conflict.Errorf("%s is stored in %d shards by %s, which is not what the move expects",
				m.from.namespace, l.shards, l.sharder)}
		}
		return err
	})
}

// capture brings the source to that stage, from an earlier one or from a freeze.
func (m *mover) capture(ctx context.Context) error {
	want := state{stage: capturing, move: m.id}
	h, err := m.from.head(ctx)
	for err == nil && h.state != want {
		switch {
		case h.stage == sealed && h.move == m.id:
			return errSealed
		case h.stage == sealed, h.move > m.id, h.move == m.id && h.stage == settled:
			return fault.Conflict.Errorf("the move of %s was cancelled, or overtaken by another", m.from.namespace)
		}
		h, err = m.from.swapState(ctx, h.state, want)
	}
	if err != nil {
		return err
	}
	// This waits for a trim that is under way. Later ones see the state, and do nothing.
	return m.from.run(ctx, m.from.reads, func() error {
		_, err := m.from.reads.db.ExecContext(ctx, m.from.lockLayout())
		return err
	})
}

const (
	// A round of catching up that is this short leaves little for the freeze. Past maxRounds the mover
	// freezes anyway, since writers that outrun it would otherwise keep it going for ever.
	shortRound = 100 * time.Millisecond
	maxRounds  = 20
)

func (m *mover) switchOver(ctx context.Context) error {
	for {
		if _, err := m.storesFrom(ctx, ""); err != nil {
			return err
		}
		for range maxRounds {
			began := time.Now()
			if err := m.catchUp(ctx, nil); err != nil {
				return err
			}
			if time.Since(began) < shortRound {
				break
			}
		}
		if done, err := m.seal(ctx); done || err != nil {
			return err
		}
		if err := m.capture(ctx); err != nil {
			return err
		}
	}
}

// seal reports false if the freeze was thawed first.
func (m *mover) seal(ctx context.Context) (done bool, _ error) {
	began := time.Now()
	freeze := state{stage: frozen, move: m.id, freeze: rand.Uint64()}
	defer func() {
		if !done { // which only spares writers the wait
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			_, _ = m.from.swapState(ctx, freeze, freeze.thawed())
		}
	}()
	last, err := m.from.swapState(ctx, freeze.thawed(), freeze)
	if err != nil || last.state != freeze {
		return false, err
	}
	if err := m.catchUp(ctx, nil); err != nil || m.progress.replayed != last.Position {
		return false, err
	}
	last.state = state{move: m.id}
	if err := m.apply(ctx, m.progress, last, nil); err != nil {
		return false, err
	}
	now, err := m.from.swapState(ctx, freeze, state{stage: sealed, move: m.id})
	done = err == nil && now.stage == sealed
	if done {
		m.reportProgress(time.Since(began))
	}
	return done, err
}

func (m *mover) reportProgress(paused time.Duration) {
	m.report(kcv.MoveProgress{Phase: m.progress.phase, Copied: m.progress.copied, Verified: m.progress.verified, Paused: paused})
}

// readSource reads the source's head, and makes sure that a failover has taken back nothing that was copied.
func (m *mover) readSource(ctx context.Context) (head, error) {
	h, err := m.from.head(ctx)
	if err != nil || h.Position == m.seen {
		return h, err
	}
	r, found, err := m.from.Locate(ctx, m.seen.Seq)
	if err != nil {
		return h, err
	}
	if !found || r.Commit != m.seen.Commit {
		return h, m.errRewound()
	}
	m.seen = h.Position
	return h, nil
}

func (m *mover) errRewound() error {
	return fault.Conflict.Errorf("the database %s lost commits during the move, by a restore or a failover: start the move again",
		m.from.name)
}
