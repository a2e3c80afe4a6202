package gen

import (
	"fmt"
	"slices"
)

// Kind is a kind of operation.
type Kind string

// The operations, named as in TAO.
const (
	Range     Kind = "assoc_range"
	TimeRange Kind = "assoc_time_range"
	Get       Kind = "assoc_get"
	Count     Kind = "assoc_count"
	Object    Kind = "object_get"
	Add       Kind = "assoc_add"
)

// Op is one operation. A request is any number of reads, or one write.
type Op struct {
	Kind  Kind
	List        // for Object, only the ID
	Entry       // what Add adds; for Get, only the Peer
	Limit int   // of Range and TimeRange
	Low   int64 // of TimeRange, inclusive
	High  int64
	// Stored asks a system that has a cache to read past it.
	Stored bool
}

// Edge returns the edge that an Add adds.
func (o Op) Edge() Edge { return Edge{From: o.ID, Entry: o.Entry} }

// Answer is the decoded reply to a read.
type Answer struct {
	Entries []Entry // of Range, TimeRange and Get
	Count   int64
	Data    string // of Object
}

// Reset empties a, but keeps its memory.
func (a *Answer) Reset() { *a = Answer{Entries: a.Entries[:0]} }

// Answer returns the right answer to a read.
func (g *Graph) Answer(op Op) Answer {
	list := g.lists[op.List]
	switch op.Kind {
	case Object:
		return Answer{Data: g.Vertices[op.ID-1].Data}
	case Count:
		return Answer{Count: int64(len(list))}
	case Get:
		if i := slices.IndexFunc(list, func(e Entry) bool { return e.Peer == op.Peer }); i >= 0 {
			return Answer{Entries: list[i : i+1]}
		}
		return Answer{}
	case TimeRange:
		first, _ := slices.BinarySearchFunc(list, Entry{Time: op.High}, NewestFirst)
		end, _ := slices.BinarySearchFunc(list, Entry{Time: op.Low - 1}, NewestFirst)
		list = list[first:end]
	}
	return Answer{Entries: list[:min(len(list), op.Limit)]}
}

// Verify describes the first of the answers to these reads that is wrong.
func (g *Graph) Verify(ops []Op, answers []Answer) error {
	for i, op := range ops {
		if err := differ(answers[i], g.Answer(op)); err != nil {
			return fmt.Errorf("wrong answer to %s of %+v: %w", op.Kind, op.List, err)
		}
	}
	return nil
}

func differ(got, want Answer) error {
	switch {
	case got.Count != want.Count:
		return fmt.Errorf("the count is %d, not %d", got.Count, want.Count)
	case got.Data != want.Data:
		return fmt.Errorf("the payload is %q, not %q", got.Data, want.Data)
	case len(got.Entries) != len(want.Entries):
		return fmt.Errorf("it has %d edges, not %d", len(got.Entries), len(want.Entries))
	}
	for i, e := range got.Entries {
		if e != want.Entries[i] {
			return fmt.Errorf("edge %d is %+v, not %+v", i+1, e, want.Entries[i])
		}
	}
	return nil
}

// ReadAll returns reads of every vertex and of the head of its outgoing list.
func (g *Graph) ReadAll() []Op {
	ops := make([]Op, 0, 2*len(g.Vertices))
	for _, v := range g.Vertices {
		ops = append(ops, Op{Kind: Object, List: List{ID: v.ID}}, Op{Kind: Range, List: List{ID: v.ID}, Limit: 1000})
	}
	return ops
}

// ReadBack returns reads that show whether edges were written: the stored count of every
// list that they touch and, for a sample, both halves of the edge and the heads of its lists.
func ReadBack(edges []Edge) []Op {
	const sample = 200
	var ops []Op
	counted := map[List]bool{}
	for i, e := range edges {
		for _, h := range e.Halves() {
			if !counted[h.List] {
				counted[h.List] = true
				ops = append(ops, Op{Kind: Count, List: h.List, Stored: true})
			}
		}
		if i%(len(edges)/sample+1) != 0 {
			continue
		}
		for _, h := range e.Halves() {
			ops = append(ops, Op{Kind: Get, List: h.List, Entry: Entry{Peer: h.Peer}}, Op{Kind: Range, List: h.List, Limit: 20})
		}
	}
	return ops
}
