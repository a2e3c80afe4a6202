package tailer

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// In a cluster, one node follows a tenant's log in the database, and the others pull from it. A pull
// names the last record that its sender has, and is held until there is a later one. So the leader keeps
// no queue for any follower, and one that stalls costs it nothing. Whatever the leader cannot give, the
// follower reads from the database.

// Upstream sends a pull to the leader of the log.
type Upstream func(ctx context.Context, pull []byte) (reply []byte, err error)

const (
	pullHold = 500 * time.Millisecond
	// pullTimeout leaves the leader as long as a reader would wait for it to wake.
	pullTimeout = pullHold + 2*wakeTimeout
	// relayTimeout is how long a token that is just ahead waits for its record before the log is asked.
	relayTimeout = 25 * time.Millisecond
	// maxRelayedLag is how far behind a leader may be before its followers look for themselves.
	maxRelayedLag = 2 * time.Second

	recentRecords = 4096
	recentBytes   = 16 << 20
	pullBytes     = 4 << 20
)

var (
	errNotLeader = fault.Unavailable.Errorf("the node does not lead that log")
	errNotRecent = fault.Unavailable.Errorf("the node does not hold that part of the log")
	errDamaged   = fault.Invalid.Errorf("a message between nodes is damaged, or from another release")
)

// recent is the latest records, encoded, for as long as somebody pulls them.
type recent struct {
	pulled  time.Time
	records []relayed
	bytes   int
}

type relayed struct {
	previous kcv.Position
	encoded  []byte
}

func (r *recent) add(record kcv.Record, c clockwork.Clock) {
	if c.Since(r.pulled) > idleAfter {
		*r = recent{}
		return
	}
	record.Note = ""                       // which only a watch reads
	encoded, _ := record.AppendBinary(nil) // cannot fail
	r.records = append(r.records, relayed{record.Previous, encoded})
	r.bytes += len(encoded)
	for len(r.records) > recentRecords || r.bytes > recentBytes {
		r.bytes -= len(r.records[0].encoded)
		r.records[0] = relayed{}
		r.records = r.records[1:]
	}
}

// after returns some of the records that follow p, or none if it does not hold the next one.
func (r *recent) after(p kcv.Position) (encoded [][]byte) {
	i, _ := slices.BinarySearchFunc(r.records, p.Seq, func(r relayed, seq uint64) int { return cmp.Compare(r.previous.Seq, seq) })
	if i == len(r.records) || r.records[i].previous != p {
		return nil
	}
	for size := 0; i < len(r.records) && size < pullBytes; i++ {
		encoded = append(encoded, r.records[i].encoded)
		size += len(r.records[i].encoded)
	}
	return encoded
}

// AppendPosition appends p for another node.
func AppendPosition(b []byte, p kcv.Position) []byte {
	return binary.BigEndian.AppendUint64(binary.AppendUvarint(binary.BigEndian.AppendUint64(b, p.Log), p.Seq), p.Commit)
}

// ReadPosition undoes AppendPosition.
func ReadPosition(r *enc.Reader) kcv.Position {
	return kcv.Position{Log: r.Uint64(), Seq: r.Uvarint(), Commit: r.Uint64()}
}

// Serve answers a pull: with the leader's position and lag, and then records.
func (t *Tailer) Serve(ctx context.Context, pull string) ([]byte, error) {
	r := enc.NewReader(pull)
	after := ReadPosition(&r)
	fresh := r.Byte() == 1
	if !r.Done() {
		return nil, errDamaged
	}
	if t.Upstream() != nil { // two nodes that each took the other for the leader would wait for ever
		return nil, errNotLeader
	}
	t.mu.Lock()
	t.recent.pulled = t.Clock.Now()
	t.mu.Unlock()
	var err error
	if fresh || after.Seq > t.position().Seq {
		t.hadReader.Store(true)
		err = t.CatchUp(ctx)
	} else if !t.Ready() {
		err = t.Freshen(ctx)
	}
	if err != nil {
		return nil, err
	}
	if !fresh {
		t.wait(ctx, pullHold, func() bool { return t.history.last != after })
	}
	t.mu.RLock()
	last := t.history.last
	records := t.recent.after(after)
	held := len(t.recent.records)
	t.mu.RUnlock()
	if len(records) == 0 && last != after {
		t.Logger.Debug("a follower is behind the recent records, and turns to the database",
			"position", after.Seq, "head", last.Seq, "held", held)
		return nil, errNotRecent
	}
	reply := binary.AppendUvarint(AppendPosition(nil, last), uint64(t.age()))
	for _, record := range records {
		reply = enc.AppendString(reply, enc.Freeze(record))
	}
	return reply, nil
}

// wait returns when done, which is called under mu, holds; or after limit.
func (t *Tailer) wait(ctx context.Context, limit time.Duration, done func() bool) {
	var timeout <-chan time.Time
	for {
		t.mu.Lock()
		if done() {
			t.mu.Unlock()
			return
		}
		if t.moved == nil {
			t.moved = make(chan struct{})
		}
		moved := t.moved
		t.mu.Unlock()
		if timeout == nil {
			timeout = t.Clock.After(limit)
		}
		select {
		case <-moved:
		case <-timeout:
			return
		case <-ctx.Done():
			return
		}
	}
}

// wakeWaiters wakes those who wait. It is called under mu.
func (t *Tailer) wakeWaiters() {
	if t.moved != nil {
		close(t.moved)
		t.moved = nil
	}
}

// pull applies what the leader has. With fresh, that is all that was committed before the call.
func (t *Tailer) pull(upstream Upstream, fresh bool) error {
	ctx, cancel := clock.WithTimeout(t.ctx, t.Clock, pullTimeout)
	defer cancel()
	var began time.Time
	for goal := (kcv.Position{}); ; fresh = false {
		request := append(AppendPosition(nil, t.position()), 0)
		if fresh {
			request[len(request)-1] = 1
		}
		reply, err := upstream(ctx, request)
		if err != nil {
			return err
		}
		r := enc.NewReader(enc.Freeze(reply))
		last := ReadPosition(&r)
		lag := time.Duration(r.Uvarint())
		if lag > maxRelayedLag { // so its records may be ones that a failover has since lost
			return errNotRecent
		}
		for r.More() {
			var record kcv.Record
			if record.UnmarshalBinary([]byte(r.Text())) != nil {
				return errDamaged
			}
			t.apply(record)
		}
		if !r.Done() {
			return errDamaged
		}
		if goal == (kcv.Position{}) {
			goal = last
			began = t.Clock.Now().Add(-lag)
		}
		if t.position().Seq >= goal.Seq {
			t.syncedAt.Store(&began)
			return nil
		}
	}
}

// keepPulling pulls until the Tailer goes idle, this node leads, or a pull fails. Then the next poll takes over.
func (t *Tailer) keepPulling() {
	defer t.pulling.Store(false)
	for upstream := t.Upstream(); upstream != nil && t.active.Load(); upstream = t.Upstream() {
		if t.pull(upstream, false) != nil {
			return
		}
	}
}

// Applied returns a position up to which the sink has had every record, and past which it has had none.
// A fill that is registered before the call therefore hears of all that follows it.
func (t *Tailer) Applied() kcv.Position {
	t.applying.Lock()
	defer t.applying.Unlock()
	return t.position()
}

// Reach returns once the sink has had the record at p, which another node has had.
func (t *Tailer) Reach(ctx context.Context, p kcv.Position) error {
	// A position from before this Tailer began needs no proof: were its history lost, its holder would
	// find that out from the log, and flush.
	t.mu.RLock()
	older := t.history.predates(p)
	t.mu.RUnlock()
	if older {
		return t.Await(ctx)
	}
	return t.Await(ctx, p)
}
