package gen

import (
	"cmp"
	"fmt"
	"slices"
)

// Kind is a kind of operation.
type Kind string

// The reads, named as in TAO.
const (
	Range     Kind = "assoc_range"
	TimeRange Kind = "assoc_time_range"
	Get       Kind = "assoc_get"
	Count     Kind = "assoc_count"
	Object    Kind = "object_get"
)

// The writes. One that does not find its edge or vertex does nothing.
const (
	Add          Kind = "assoc_add"
	Update       Kind = "assoc_update"
	Delete       Kind = "assoc_delete"
	ChangeType   Kind = "assoc_change_type"
	AddObject    Kind = "object_add"
	UpdateObject Kind = "object_update"
	DeleteObject Kind = "object_delete"
)

// Writes tells the writes from the reads.
func (k Kind) Writes() bool {
	return k != Range && k != Object && k != Get && k != Count && k != TimeRange
}

// Op is one operation. A request is any number of reads, or one write.
type Op struct {
	Kind  Kind
	List        // for a vertex, only the ID
	Entry       // what is written; for Get, Delete and ChangeType, only the Peer; for a vertex, only the Data
	Limit int   // of Range and TimeRange
	Low   int64 // of TimeRange, inclusive
	High  int64
	// Stored asks a system that has a cache to read past it.
	Stored bool
}

// Edge returns the edge that o writes.
func (o Op) Edge() Edge { return Edge{From: o.ID, Entry: o.Entry} }

// halves returns that edge in each list that o changes, which is none if it writes a vertex.
func (o Op) halves() []Half {
	h := o.Edge().Halves()
	switch o.Kind {
	case Add, Update, Delete:
		return h[:]
	case ChangeType:
		return []Half{h[0], h[1], {h[0].Retype(), h[0].Entry}, {h[1].Retype(), h[1].Entry}}
	}
	return nil
}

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
	if op.Kind == Object {
		return Answer{Data: g.vertex(op.ID)}
	}
	return answerFrom(g.lists[op.List], op)
}

func answerFrom(list []Entry, op Op) Answer {
	switch op.Kind {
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
		if err := differ(op, answers[i], g.Answer(op)); err != nil {
			return err
		}
	}
	return nil
}

func differ(op Op, got, want Answer) error {
	if err := firstDifference(got, want); err != nil {
		return fmt.Errorf("wrong answer to %s of %+v: %w", op.Kind, op.List, err)
	}
	return nil
}

func firstDifference(got, want Answer) error {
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

// Head is how many of a list's newest edges taograph caches by default.
const Head = 1000

// ReadAll returns reads of every vertex and of the head of its outgoing list.
func (g *Graph) ReadAll() []Op {
	ops := make([]Op, 0, 2*len(g.Vertices))
	for _, v := range g.Vertices {
		ops = append(ops, Op{Kind: Object, List: List{ID: v.ID}}, Op{Kind: Range, List: List{ID: v.ID}, Limit: Head})
	}
	return ops
}

// ReadHeads returns a read of the head of every list, in both directions.
func (g *Graph) ReadHeads() (ops []Op) {
	for list := range g.lists {
		ops = append(ops, Op{Kind: Range, List: list, Limit: Head})
	}
	slices.SortFunc(ops, func(a, b Op) int { return cmp.Compare(a.ID, b.ID) })
	return ops
}

// ReadBack returns reads that show whether writes took effect: every vertex that they touch, the stored count
// of every list and, for a sample of each kind, the edge in each of its lists and the heads of those.
func ReadBack(writes []Op) []Op {
	const sample = 200
	var ops []Op
	asked, ofKind, seen := map[Op]bool{}, map[Kind]int{}, map[Kind]int{}
	ask := func(op Op) {
		if !asked[op] {
			asked[op], ops = true, append(ops, op)
		}
	}
	for _, w := range writes {
		ofKind[w.Kind]++
	}
	for _, w := range writes {
		halves := w.halves()
		if halves == nil {
			ask(Op{Kind: Object, List: w.List})
		}
		for _, h := range halves {
			ask(Op{Kind: Count, List: h.List, Stored: true})
			if seen[w.Kind]%(ofKind[w.Kind]/sample+1) == 0 {
				ask(Op{Kind: Get, List: h.List, Entry: Entry{Peer: h.Peer}})
				ask(Op{Kind: Range, List: h.List, Limit: 20})
			}
		}
		seen[w.Kind]++
	}
	return ops
}
