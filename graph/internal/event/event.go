// Package event encodes the note of a commit: its changes in the order in which they happened, which
// its changes of rows do not tell. Watches read it, and so does the outbox.
package event

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Kind is what an Event did. The numbers are stored.
type Kind uint8

// The kinds of Event.
const (
	EdgePut Kind = iota + 1
	EdgeDeleted
	VertexPut
	VertexDeleted
	VertexHidden
	VertexUnhidden
	VertexPurged
	Restored // the tenant was replaced from a backup
	// These tell only the other database that holds a half of a parked edge.
	ParkedPut
	ParkedDeleted
	// These tell only the other database that holds a copy of a tombstone.
	TombstonePut
	TombstoneDeleted
	Loaded // a bulk load was published. Type is its number, and ID a token from before its first part
	// Type is the number of these two's type. ID is its name, or for a rename has both: see JoinNames.
	TypeDropped
	TypeRenamed
)

// JoinNames returns the ID of a TypeRenamed.
func JoinNames(name, newName string) string { return name + "\x00" + newName }

// Names returns the name in a TypeDropped, or the two in a TypeRenamed.
func (e *Event) Names() (name, newName string) {
	name, newName, _ = strings.Cut(e.ID, "\x00")
	return name, newName
}

// OfSchema reports whether the event is of a type as a whole.
func (k Kind) OfSchema() bool { return k == TypeDropped || k == TypeRenamed }

// OfEdge reports whether the event's Type is an edge type.
func (k Kind) OfEdge() bool { return k <= EdgeDeleted || k.ForOutbox() }

// Parked reports whether the event is of a parked edge.
func (k Kind) Parked() bool { return k == ParkedPut || k == ParkedDeleted }

// OfTombstone reports whether the event is of a tombstone.
func (k Kind) OfTombstone() bool { return k == TombstonePut || k == TombstoneDeleted }

// ForOutbox reports whether the event is one that no watch gives.
func (k Kind) ForOutbox() bool { return k.Parked() || k.OfTombstone() }

// Event is one change.
type Event struct {
	Kind  Kind
	Cause Cause
	ID    string // a vertex's, or an edge's from
	Type  uint32
	// Edge is the edge as it was put or as it was before its delete. For a vertex that was put, it
	// has only Props and Version. For a tombstone, Time is that of the delete and Updated is its expiry.
	Edge list.Edge
}

// Append appends e to a note.
func (e Event) Append(b []byte) []byte {
	b = binary.AppendUvarint(enc.AppendString(append(b, byte(e.Kind)|byte(e.Cause)<<causeShift), e.ID), uint64(e.Type))
	if e.Kind.OfEdge() || e.Kind == VertexPut {
		return e.Edge.Append(b)
	}
	return b
}

// Encode returns events as a note.
func Encode(events []Event) string {
	const numbers = 48 // about the most that an event takes beside its text
	size := 0
	for _, e := range events {
		size += len(e.ID) + len(e.Edge.Peer) + len(e.Edge.Props) + numbers
	}
	b := make([]byte, 0, size)
	for _, e := range events {
		b = e.Append(b)
	}
	return enc.Freeze(b)
}

// Decode returns the events of a log record.
func Decode(record kcv.Record) ([]Event, error) {
	var events []Event
	r := enc.NewReader(record.Note)
	for r.More() {
		first := r.Byte()
		e := Event{Kind: Kind(first & (1<<causeShift - 1)), Cause: Cause(first >> causeShift), ID: r.Text()}
		typ := r.Uvarint()
		if e.Kind == 0 || e.Kind > TypeRenamed || e.Cause > Capped || typ > math.MaxUint32 {
			r.Fail()
		}
		e.Type = uint32(typ)
		if e.Kind.OfEdge() || e.Kind == VertexPut {
			e.Edge = list.ReadEdge(&r)
		}
		events = append(events, e)
	}
	if !r.OK() {
		return nil, fault.Corrupt.Errorf("log record %d is damaged or of a newer format", record.Position.Seq)
	}
	return events, nil
}
