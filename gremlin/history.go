package gremlin

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin/graphbinary"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// A session's transaction conflicts with any change to a row that it has read, and with any change of the schema. Few of
// those bear on its results. So after a conflict its requests are run again, in a new transaction. If each gives what it
// gave before, the caller would have sent the same ones to that transaction, which can therefore take the place of the first.

const (
	// maxHistory bounds the requests that are kept for that, in bytes as they are encoded.
	maxHistory = 16 << 20
	// A request takes about requestCopies of that in memory, and entryBytes more.
	requestCopies, entryBytes = 4, 512
)

// history is the requests of a session's transaction.
type history struct {
	entries []entry
	bytes   int
	// partial is set if one could not be kept.
	partial bool
}

type entry struct {
	Request
	outcome
	ids []string
}

// outcome is what the caller was told of a request.
type outcome struct {
	results int
	digest  [sha256.Size]byte
	err     error
}

// perform runs a request, all or nothing. With check, it finds the errors that would otherwise wait for the commit.
func perform(ctx context.Context, t *transaction, store Store, r Request, check bool, sink Sink) (o outcome) {
	hash := sha256.New()
	var encoded []byte
	send := func(batch []gtype.Traverser) error {
		for _, result := range batch {
			var err error
			if encoded, err = graphbinary.Append(binary.AppendVarint(encoded[:0], result.Bulk), result.Value); err != nil {
				encoded = []byte(graph.NewID()) // which no other run will match
			}
			_, _ = hash.Write(encoded) // a hash takes any write
		}
		o.results += len(batch)
		return sink(batch)
	}
	undo, writes, bytes := t.tx.Savepoint(), t.writes, t.bytes
	if check {
		held := heldResults{ctx: ctx}
		defer held.clear()
		o.err = t.run(ctx, store, r, held.add)
		if o.err == nil {
			o.err = t.tx.Check(ctx)
		}
		if o.err == nil {
			o.err = held.send(send)
		}
	} else {
		o.err = t.run(ctx, store, r, send)
	}
	if o.err != nil {
		undo()
		t.held.Drop((t.writes-writes)*writeBytes + (t.bytes-bytes)*propsCopies)
		t.writes, t.bytes = writes, bytes
	}
	hash.Sum(o.digest[:0])
	return o
}

// tells reports whether a request has told its caller anything about the data.
func (o outcome) tells() bool {
	code := fault.CodeOf(o.err)
	return o.err == nil || o.results > 0 || code == fault.Conflict || code == fault.NotFound || code == fault.Invalid
}

func (h *history) add(ctx context.Context, t *transaction, r Request, o outcome) {
	if h.partial || !o.tells() {
		return
	}
	encoded, err := graphbinary.Append(nil, gtype.List(r.Script))
	size := len(encoded) + entryBytes/requestCopies
	if err != nil || h.bytes+size > maxHistory || t.hold(ctx, requestCopies*size) != nil {
		*h = history{partial: true}
		return
	}
	h.bytes += size
	h.entries = append(h.entries, entry{r, o, t.madeIDs})
}

// replay runs the requests in a new transaction. It fails with errConflict unless each has the outcome that it had.
func (h *history) replay(ctx context.Context, t *transaction, store Store) error {
	if h.partial {
		return errConflict
	}
	if err := t.hold(ctx, requestCopies*h.bytes); err != nil {
		return err
	}
	defer func() { t.oldIDs = nil }()
	for _, e := range h.entries {
		if e.err != nil { // so that its error is its own. Other writes are left to the commit
			if err := t.tx.Check(ctx); err != nil {
				return err
			}
		}
		t.oldIDs = e.ids
		again := perform(ctx, t, store, e.Request, e.err != nil && e.results == 0, discard)
		switch {
		case errors.Is(again.err, graph.ErrStaleRead), again.err != nil && !again.tells():
			return again.err
		case again.digest != e.digest, (again.err == nil) != (e.err == nil):
			return errConflict
		}
	}
	return nil
}
