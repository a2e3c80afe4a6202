package event

import (
	"encoding/binary"
	"math"

	"github.com/taograph/taograph/internal/enc"
)

// EventKind is what an Event did. The numbers are stored.
type EventKind uint8

// The kinds of Event.
const (
	EdgePut EventKind = iota + 1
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
)

// OfEdge reports whether the event's Type is an edge type.
func (k EventKind) OfEdge() bool { return k <= EdgeDeleted || k >= ParkedPut }

// Event is one change, for those who watch. A commit's note is its events in the order in which
// they happened, which its changes of rows do not tell.
type Event struct {
	Kind EventKind
	ID   string // a vertex's, or an edge's from
	Type uint32
	// Edge is the edge as it was put or as it was before its delete. For a vertex that was put, it
	// has only Props and Version.
	Edge Edge
}

// Append appends e to a note.
func (e Event) Append(b []byte) []byte {
	b = binary.AppendUvarint(enc.AppendString(append(b, byte(e.Kind)), e.ID), uint64(e.Type))
	if e.Kind.OfEdge() || e.Kind == VertexPut {
		return e.Edge.Append(b)
	}
	return b
}

// DecodeEvents reads a note.
func DecodeEvents(note string) (events []Event, ok bool) {
	r := enc.NewReader(note)
	for r.More() {
		kind, id, typ := EventKind(r.Byte()), r.Text(), r.Uvarint()
		if kind == 0 || kind > ParkedDeleted || typ > math.MaxUint32 {
			return nil, false
		}
		e := Event{Kind: kind, ID: id, Type: uint32(typ)}
		if kind.OfEdge() || kind == VertexPut {
			e.Edge = ReadEdge(&r)
		}
		events = append(events, e)
	}
	return events, r.OK()
}
