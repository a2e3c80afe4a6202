package mysql

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"time"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// stage is where a namespace stands in a move.
//
//	source  settled -> capturing <-> frozen -> sealed, or back to settled if the move is undone
//	copy    incoming <-> settled
type stage byte

const (
	settled   stage = iota
	capturing       // each commit also stores the addresses of the cells that it changes
	frozen          // writers wait
	sealed          // for good: the copy has taken over
	incoming        // the copy is partial, and serves nobody
)

// state is the tail of the log's head, so every read sees it and every commit checks it.
type state struct {
	stage stage
	// move is the latest one's ID. It only grows, so a mover of an earlier one can change nothing.
	move uint64
	// freeze is random, so that no mover seals a freeze but its own.
	freeze uint64
}

func (s state) encode() string {
	if s == (state{}) {
		return ""
	}
	return string([]byte{byte(s.stage)}) + bigEndian(s.move) + bigEndian(s.freeze)
}

func (s state) thawed() state { return state{stage: capturing, move: s.move} }

func (d *driver) checkServed(s state) error {
	switch {
	case d.moving:
	case s.stage == sealed:
		return callerError{&kcv.GoneError{By: s.move, Err: fault.Unavailable.Errorf("%s has moved to another place", d.namespace)}}
	case s.stage == incoming:
		return callerError{fault.Unavailable.Errorf("%s is still being copied to its new place: try again", d.namespace)}
	}
	return nil
}

var stageNames = [...]string{"settled", "capturing", "frozen", "sealed"}

// swapState changes the state if it is from, and returns the head as it is afterwards.
func (d *driver) swapState(ctx context.Context, from, to state) (h head, err error) {
	var s statement
	s.sql("UPDATE /* ", stageNames[to.stage], " */ ", d.log, " SET g_value = CONCAT(LEFT(g_value, 32),").bytes(to.encode())
	s.sql(") WHERE g_key = 'h' AND g_column = '' AND MID(g_value, 25) = ").bytes(bigEndian(d.logID) + from.encode()).next().selectHead(d)
	err = d.run(ctx, d.logReads, func() error {
		var stored string
		err := eachCell(ctx, d.logReads.db, s.String(), func(_ int, _, value sql.RawBytes) { stored = string(value) })
		if err == nil {
			h, err = d.decodeHead(stored)
		}
		return err
	})
	return h, err
}

var errFrozen = errors.New("writes are paused for a move")

// maxFreeze is how long writers wait before they take the mover for dead.
const maxFreeze = 3 * time.Second

// freezeSeen is when this process first saw a freeze. Writers share it, so that those with short
// deadlines thaw it too.
type freezeSeen struct {
	state
	at time.Time
}

// awaitThaw holds no connection between looks.
func (d *driver) awaitThaw(ctx context.Context) error {
	for {
		h, err := d.head(ctx)
		if err != nil || h.stage != frozen {
			return err
		}
		first := d.firstSeen.Load()
		if first == nil || first.state != h.state {
			first = &freezeSeen{h.state, time.Now()}
			d.firstSeen.Store(first)
		}
		waited := time.Since(first.at)
		if waited > maxFreeze {
			_, err := d.swapState(ctx, h.state, h.thawed())
			return err
		}
		select {
		case <-time.After(2*time.Millisecond + waited/16):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// cellAt is the address of a cell in a namespace. The log's rows count as cells of logStore.
type cellAt struct {
	kcv.Row
	column string
}

const logStore = "tx_log"

func captureKey(moveID, commit uint64) string { return "c" + bigEndian(moveID) + bigEndian(commit) }

// capture lists the cells that a plan changes. The log cannot tell, since a record may hold only notes.
func capture(rows []kcv.Row, plan kcv.Plan) string {
	var b []byte
	for _, p := range plan.Rows {
		b = enc.AppendString(enc.AppendString(b, rows[p.Index].Store), rows[p.Index].Key)
		b = binary.AppendUvarint(b, uint64(len(p.Delete)+len(p.Put)))
		for _, column := range p.Delete {
			b = enc.AppendString(b, column)
		}
		for _, e := range p.Put {
			b = enc.AppendString(b, e.Column)
		}
	}
	return enc.Freeze(b)
}

func decodeCapture(stored string, found func(cellAt)) bool {
	r := enc.NewReader(stored)
	for r.OK() && !r.Done() {
		row := kcv.Row{Store: r.Text(), Key: r.Text()}
		found(cellAt{Row: row})
		for range r.Count() {
			found(cellAt{row, r.Text()})
		}
	}
	return r.Done()
}
