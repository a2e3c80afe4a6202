package lookup

import (
	"encoding/binary"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/enc"
)

// Queries and answers travel between the nodes of a cluster in this form.

func appendBool(b []byte, set bool) []byte {
	if set {
		return append(b, 1)
	}
	return append(b, 0)
}

func appendFilter(b []byte, f list.Filter) []byte {
	return enc.AppendString(enc.AppendString(binary.AppendUvarint(b, uint64(f.Test)<<32|uint64(f.ID)), f.Field), f.Key)
}

func readFilter(r *enc.Reader) list.Filter {
	n := r.Uvarint()
	return list.Filter{ID: uint32(n), Test: list.Test(n >> 32), Field: r.Text(), Key: r.Text()}
}

// These are set in the kind of a query that is Counted, and of one whose Detail follows.
const (
	counted   = 0x40
	hasDetail = 0x80
)

// Append appends q.
func (q *Query) Append(b []byte) []byte {
	kind := byte(q.Kind)
	if q.Counted {
		kind |= counted
	}
	if q.Detail == (list.Detail{}) {
		b = append(b, kind)
	} else {
		b = appendBool(append(b, kind|hasDetail), q.Brief)
		b = binary.AppendVarint(binary.AppendVarint(b, int64(q.Full)), int64(q.MaxBytes))
	}
	b = binary.AppendUvarint(enc.AppendString(b, q.ID), uint64(q.List))
	for _, n := range [...]int64{q.High, q.Low, q.After.Time, int64(q.Offset), int64(q.Limit)} {
		b = binary.AppendVarint(b, n)
	}
	b = appendBool(appendBool(enc.AppendString(enc.AppendString(b, q.After.Peer), q.AfterKey), q.Oldest), q.Multi)
	b = binary.AppendUvarint(appendFilter(b, q.Order), uint64(len(q.Where)))
	for _, f := range q.Where {
		b = appendFilter(b, f)
	}
	b = binary.AppendUvarint(b, uint64(len(q.Peers)))
	for _, peer := range q.Peers {
		b = enc.AppendString(b, peer)
	}
	return b
}

// ReadQuery undoes Query.Append.
func ReadQuery(r *enc.Reader) (q Query) {
	kind := r.Byte()
	q.Kind = Kind(kind &^ (counted | hasDetail))
	q.Counted = kind&counted != 0
	if kind&hasDetail != 0 {
		q.Detail = list.Detail{Brief: r.Byte() == 1, Full: int(r.Varint()), MaxBytes: int(r.Varint())}
	}
	q.ID, q.List = r.Text(), layout.List(r.Uvarint())
	q.High, q.Low = r.Varint(), r.Varint()
	q.After.Time = r.Varint()
	q.Offset, q.Limit = int(r.Varint()), int(r.Varint())
	q.After.Peer, q.AfterKey = r.Text(), r.Text()
	q.Oldest = r.Byte() == 1
	q.Multi = r.Byte() == 1
	q.Order = readFilter(r)
	for range r.Count() {
		q.Where = append(q.Where, readFilter(r))
	}
	for range r.Count() {
		q.Peers = append(q.Peers, r.Text())
	}
	if q.Kind > Get || q.Offset < 0 || q.Limit < 0 {
		r.Fail()
	}
	return q
}

// Append appends a.
func (a *Answer) Append(b []byte) []byte {
	b = appendBool(enc.AppendString(binary.AppendUvarint(binary.AppendUvarint(b, a.Version), a.Count), string(a.Edges)), a.More)
	b = binary.AppendVarint(binary.AppendUvarint(b, uint64(a.Vertex.Label)), a.Vertex.Created)
	return enc.AppendString(b, a.Vertex.Props)
}

// ReadAnswer undoes Answer.Append.
func ReadAnswer(r *enc.Reader) Answer {
	return Answer{
		Version: r.Uvarint(), Count: r.Uvarint(), Edges: list.Edges(r.Text()), More: r.Byte() == 1,
		Vertex: layout.Vertex{Label: uint32(r.Uvarint()), Created: r.Varint(), Props: r.Text()},
	}
}
