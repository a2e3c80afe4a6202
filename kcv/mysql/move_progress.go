package mysql

import (
	"context"
	"encoding/binary"
	"math/rand/v2"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// progress is stored in the copy's log table, and commits with what it describes.
type progress struct {
	fence            uint64 // the fencing token: a random number, of the one mover that may write
	step             uint64 // counts those writes
	phase            kcv.MovePhase
	next             cellAt       // where the phase goes on
	replayed         kcv.Position // the last commit whose capture is in the copy
	seen             kcv.Position // the copy holds nothing newer
	copied, verified int64
}

func (p progress) encode() string {
	var b []byte
	for _, n := range [...]uint64{
		p.fence, p.step, p.replayed.Seq, p.replayed.Commit, p.seen.Seq, p.seen.Commit, uint64(p.copied), uint64(p.verified),
	} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	b = enc.AppendString(append(b, byte(p.phase)), p.next.Store)
	return enc.Freeze(enc.AppendString(enc.AppendString(b, p.next.Key), p.next.column))
}

func (m *mover) decodeProgress(stored string) (p progress, err error) {
	r := enc.NewReader(stored)
	position := func() kcv.Position { return kcv.Position{Log: m.to.logID, Seq: r.Uint64(), Commit: r.Uint64()} }
	p.fence = r.Uint64()
	p.step = r.Uint64()
	p.replayed = position()
	p.seen = position()
	p.copied = int64(r.Uint64())
	p.verified = int64(r.Uint64())
	p.phase = kcv.MovePhase(r.Byte())
	p.next.Store, p.next.Key, p.next.column = r.Text(), r.Text(), r.Text()
	if !r.Done() || p.phase > kcv.MoveSwitching {
		return p, callerError{fault.Corrupt.Errorf("the progress of the move in %s is damaged", m.to.log)}
	}
	return p, nil
}

const whereProgress = " WHERE g_key = 'm' AND g_column = ''"

// takeFence makes the copy's log if it is missing, and shuts out every other mover.
func (m *mover) takeFence(ctx context.Context) error {
	start, err := m.from.head(ctx)
	if err != nil {
		return err
	}
	d := m.to
	fence := rand.Uint64()
	return d.run(ctx, d.reads, func() error {
		stored, err := d.storedHead(ctx, d.reads.db)
		if number(err) == errNoTable {
			err = d.createTable(context.WithoutCancel(ctx), d.log)
		}
		if err != nil {
			return err
		}
		var s statement
		switch h, _ := parseHead(stored); {
		case stored == demoted:
			return errDemoted
		case stored == "":
			first := progress{fence: fence, replayed: start.Position, seen: start.Position}
			s.insertInto(d.log).cell("h", "", m.partial(first).encode())
			s.sql(",").cell("l", "", d.encodeLayout()).sql(",").cell("m", "", first.encode())
		case h.Log != d.logID || h.move != m.id:
			return callerError{fault.Conflict.Errorf(
				"the database %s already has tables named %s_*: start the move again, which takes other names", d.name, d.namespace)}
		default:
			s.sql("UPDATE ", d.log, " SET g_value = CONCAT(").bytes(bigEndian(fence)).sql(", MID(g_value, 9))", whereProgress)
		}
		if _, err := d.reads.db.ExecContext(ctx, s.String()); err != nil {
			return err
		}
		if err := d.reads.db.GetContext(ctx, &stored, "SELECT g_value FROM "+d.log+whereProgress); err != nil {
			return err
		}
		m.progress, err = m.decodeProgress(stored)
		m.progress.fence = fence
		m.seen = m.progress.seen
		return err
	})
}

// partial is the head of a copy that is not complete.
func (m *mover) partial(p progress) head {
	return head{Position: p.replayed, state: state{stage: incoming, move: m.id}}
}

// advance is apply for a copy that stays partial.
func (m *mover) advance(ctx context.Context, next progress, fill func(*attempt) error) error {
	return m.apply(ctx, next, m.partial(next), fill)
}

// apply commits what fill writes to the copy, with its progress and head, if the fencing token is still m's. That
// can be repeated, so a lost reply needs no resolving. fill must mark the source's errors as callerError.
func (m *mover) apply(ctx context.Context, next progress, h head, fill func(*attempt) error) error {
	next.step = m.progress.step + 1
	err := m.to.run(ctx, m.to.writes, func() error {
		conn, err := m.to.writes.db.Connx(ctx)
		if err != nil {
			return err
		}
		a := &attempt{driver: m.to, conn: conn}
		defer a.release()
		var stored string
		if err := conn.GetContext(ctx, &stored, "SELECT g_value FROM "+a.log+whereProgress+" FOR UPDATE"); err != nil {
			return err
		}
		if p, err := m.decodeProgress(stored); err != nil {
			return err
		} else if p.fence != next.fence || p.step < m.progress.step {
			return callerError{fault.Unavailable.Errorf("another process has taken over the move, or %s has failed over", a.name)}
		}
		if fill != nil {
			if err := fill(a); err != nil {
				return err
			}
		}
		if _, err := m.readSource(ctx); err != nil {
			return callerError{err}
		}
		next.seen = m.seen
		a.out.next().insertInto(a.log).cell("h", "", h.encode()).sql(",").cell("m", "", next.encode()).sql(overwrite).next().sql("COMMIT")
		_, err = conn.ExecContext(ctx, a.out.String())
		return err
	})
	if err == nil {
		m.progress = next
		m.reportProgress(0)
	}
	return err
}
