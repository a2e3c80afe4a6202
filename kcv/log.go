package kcv

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
)

// Position names a commit. The zero Position names none.
type Position struct {
	// Log is a random number that the log got when it was created.
	Log uint64
	// Seq counts the log's records, without gaps.
	Seq uint64
	// Commit is an id that no other commit has. It tells apart two records that got one number on the
	// two sides of a restore or a failover.
	Commit uint64
}

// Record is one commit in the log.
type Record struct {
	Position Position
	// Previous is the position before this one. [DB.Notify] may leave it zero.
	Previous Position
	Time     time.Time // by the writer's clock
	Changes  []Change  // in the order of store and key
	Note     string    // of the batch
}

// Head returns the position of the last commit.
func (db *DB) Head(ctx context.Context) (Position, error) { return db.driver.Head(ctx) }

// Log returns the records that follow a position, in order and without gaps: up
// to limit of them, and none only if there are none. If after is not in the log,
// it fails as [DB.Verify] does.
func (db *DB) Log(ctx context.Context, after Position, limit int) ([]Record, error) {
	if limit < 1 {
		return nil, fault.Invalid.Errorf("the limit of records must be at least 1")
	}
	head, err := db.driver.Head(ctx)
	if err != nil || head == after {
		return nil, err
	}
	raw, err := db.driver.Records(ctx, after.Seq+1, limit)
	if err != nil {
		return nil, err
	}
	// Verifying last also catches a trim that ran during the read.
	if err := db.verify(ctx, head, after); err != nil {
		return nil, err
	}
	records := make([]Record, len(raw))
	for i, r := range raw {
		// MariaDB can show a commit without the one before, if both end while it takes its snapshot.
		if i > 0 && r.Seq != after.Seq+1 {
			return records[:i], nil
		}
		changes, note, ok := decodeRecord(r.Body)
		if !ok || r.Seq != after.Seq+1 {
			return nil, fault.Corrupt.Errorf("log record %d is missing, damaged or of a newer format", after.Seq+1)
		}
		at := Position{Log: head.Log, Seq: r.Seq, Commit: r.Commit}
		records[i] = Record{Position: at, Previous: after, Time: r.Time, Changes: changes, Note: note}
		after = at
	}
	return records, nil
}

// Verify returns nil if p is in the log, ErrTrimmed if it was as far as is known, and
// ErrHistoryLost if a restore or a failover has removed it.
func (db *DB) Verify(ctx context.Context, p Position) error {
	head, err := db.driver.Head(ctx)
	if err != nil || head == p {
		return err
	}
	return db.verify(ctx, head, p)
}

func (db *DB) verify(ctx context.Context, head, p Position) error {
	if p.Log != head.Log {
		return fault.TokenLost.Errorf("the token is from another log: another tenant's, or that of a store since replaced")
	}
	r, found, err := db.driver.Locate(ctx, p.Seq)
	switch {
	case err != nil:
		return err
	case found && r.Seq > p.Seq:
		return db.verifyTrimmed(ctx, p)
	case !found || r.Commit != p.Commit:
		return errLost
	}
	return nil
}

var errLost = fault.TokenLost.Errorf("the commit that the token names is no longer in the database, which was restored or failed over")

func (db *DB) verifyTrimmed(ctx context.Context, p Position) error {
	history, ok := db.driver.(History)
	if !ok {
		return ErrTrimmed
	}
	lost, err := history.Lost(ctx, p)
	if lost {
		return errLost
	}
	return cmp.Or(err, ErrTrimmed)
}

// Time returns when the record at p was written, or for one that has been trimmed when the
// oldest was.
func (db *DB) Time(ctx context.Context, p Position) (time.Time, error) {
	r, _, err := db.driver.Locate(ctx, p.Seq)
	return r.Time, err
}

// Before returns the position of the last record from before a time or, if the log has
// none so old, of its first.
func (db *DB) Before(ctx context.Context, t time.Time) (Position, error) {
	found, _, err := db.driver.Locate(ctx, 0)
	if err != nil {
		return Position{}, err
	}
	head, err := db.driver.Head(ctx)
	for young := head.Seq + 1; err == nil && found.Time.Before(t) && found.Seq+1 < young; {
		middle := found.Seq + (young-found.Seq)/2
		r, exists, failed := db.driver.Locate(ctx, middle)
		err = failed
		if exists && r.Time.Before(t) {
			found = r
		} else {
			young = middle
		}
	}
	return Position{Log: head.Log, Seq: found.Seq, Commit: found.Commit}, err
}

// Trim removes the log's records from before a time, but for the last of them,
// from which a reader that is up to date can still go on. It also spares the
// records of the positions in keep, and all that follow them.
func (db *DB) Trim(ctx context.Context, before time.Time, keep ...Position) error {
	oldest, _, err := db.driver.Locate(ctx, 0)
	if err != nil || !oldest.Time.Before(before) {
		return err
	}
	first, err := db.Before(ctx, before)
	for _, p := range keep {
		first.Seq = min(first.Seq, p.Seq)
	}
	if err != nil || first.Seq <= oldest.Seq {
		return err
	}
	return db.driver.Trim(ctx, first.Seq)
}

const recordFormat = 1

// AppendBinary implements encoding.BinaryAppender, for passing records on to other processes.
func (r Record) AppendBinary(b []byte) ([]byte, error) {
	at, before := r.Position, r.Previous
	for _, n := range [...]uint64{at.Log, at.Seq, at.Commit, before.Log, before.Seq, before.Commit, uint64(r.Time.UnixMicro())} {
		b = binary.BigEndian.AppendUint64(b, n)
	}
	return append(b, encodeRecord(r.Changes, r.Note)...), nil
}

// UnmarshalBinary undoes AppendBinary.
func (r *Record) UnmarshalBinary(b []byte) error {
	in := enc.NewReader(string(b))
	r.Position = Position{in.Uint64(), in.Uint64(), in.Uint64()}
	r.Previous = Position{in.Uint64(), in.Uint64(), in.Uint64()}
	r.Time = time.UnixMicro(int64(in.Uint64()))
	var ok bool
	r.Changes, r.Note, ok = decodeRecord(in.Rest())
	if !ok {
		return fault.Corrupt.Errorf("the log record is damaged or of a newer format")
	}
	return nil
}

func encodeRecord(changes []Change, note string) string {
	size := 32 + len(note) // about enough, if the changes have notes
	for i := range changes {
		size += len(changes[i].Key) + len(changes[i].Note) + 8
	}
	b := binary.AppendUvarint(append(make([]byte, 0, size), recordFormat), uint64(len(changes)))
	var store string
	for _, c := range changes {
		if c.Store == store {
			b = enc.AppendString(b, "") // the same store as the last change
		} else {
			b = enc.AppendString(b, c.Store)
			store = c.Store
		}
		b = enc.AppendString(b, c.Key)
		b = binary.AppendUvarint(b, c.Header.Version)
		b = enc.AppendString(b, c.Note)
		if c.Note != "" {
			continue
		}
		b = enc.AppendString(b, c.Header.Data)
		b = binary.AppendUvarint(b, uint64(len(c.Delete)))
		for _, column := range c.Delete {
			b = enc.AppendString(b, column)
		}
		b = binary.AppendUvarint(b, uint64(len(c.Put)))
		for _, e := range c.Put {
			b = enc.AppendString(enc.AppendString(b, e.Column), e.Value)
		}
	}
	return enc.Freeze(enc.AppendString(b, note))
}

func decodeRecord(body string) (changes []Change, note string, ok bool) {
	r := enc.NewReader(body)
	if r.Byte() != recordFormat {
		return nil, "", false
	}
	var store string
	for n := r.Count(); n > 0 && r.OK(); n-- {
		if s := r.Text(); s != "" {
			store = s
		}
		var c Change
		c.Store = store
		c.Key = r.Text()
		c.Header.Version = r.Uvarint()
		c.Note = r.Text()
		c.Erase = c.Header.Version == 0
		if c.Note == "" {
			c.Header.Data = r.Text()
			for range r.Count() {
				c.Delete = append(c.Delete, r.Text())
			}
			for range r.Count() {
				c.Put = append(c.Put, Entry{r.Text(), r.Text()})
			}
		}
		changes = append(changes, c)
	}
	note = r.Text()
	return changes, note, r.Done()
}
