// Package traverse is the one traversal engine. The package gremlin builds its steps on it, and so do
// graph.Traversal and the search for a shortest path. It reads through a [lookup.Source], so it runs alike on
// storage, in a transaction and on a cache.
//
// A traversal is a chain of [Step] values. Each turns a [Stream] of traversers into another, and nothing is read
// until the last is pulled. A pull says how many traversers are wanted, which is how a limit reaches back to the
// lists. It returns a batch, which is how reads are shared. All of one [Run] happens on one goroutine at a time.
package traverse

import (
	"math"
	"slices"

	"github.com/taograph/taograph/internal/fault"
)

// Value is what a traverser is on: a [*Vertex], an [*Edge], or a value of the language. Nil is null. A Value never
// changes once a traverser has it.
type Value interface {
	// TypeName names its type in messages.
	TypeName() string
}

// Key is the same for two values if and only if they are one to dedup and to a barrier.
type Key struct {
	Kind byte
	Text string
}

// The kinds of Key that this package makes.
const (
	VertexKey byte = 'v'
	EdgeKey   byte = 'e'
)

// Traverser stands for Bulk traversers that are alike. Merging them makes the cost of a hop that of its edges,
// however many paths there are.
type Traverser struct {
	Value Value
	Bulk  int64
	// Path has every value so far if the run records paths, and otherwise only those with labels.
	Path *Path
	Loop *Loop
	Sack Value
}

// What the engine's state takes, for [Scope.Hold].
const (
	TraverserBytes = 64
	EntryBytes     = 64 // of a map, beside the text of its key
	pathBytes      = 64
)

// Path is the last value of a path. Traversers share its nodes, so they never change.
type Path struct {
	Before *Path
	Value  Value
	Labels []string
}

// Nodes returns the path from its start.
func (p *Path) Nodes() (nodes []*Path) {
	for ; p != nil; p = p.Before {
		nodes = append(nodes, p)
	}
	slices.Reverse(nodes)
	return nodes
}

// Start returns a traverser that starts on v.
func (r *Run) Start(v Value) Traverser { return r.Move(Traverser{Bulk: 1, Sack: r.Sack}, v) }

// Move returns t moved on to v.
func (r *Run) Move(t Traverser, v Value) Traverser {
	r.MoveInPlace(&t, v)
	return t
}

// MoveInPlace is Move for a loop over a batch, where to copy each traverser would take most of the time.
func (r *Run) MoveInPlace(t *Traverser, v Value) {
	t.Value = v
	if r.Paths {
		t.Path = r.extend(t.Path, v, nil)
	}
}

// Label returns t with some labels on its value.
func (r *Run) Label(t Traverser, labels []string) Traverser {
	last := t.Path
	if last == nil || !r.Paths && !r.same(last.Value, t.Value) {
		t.Path = r.extend(last, t.Value, labels)
		return t
	}
	joined := slices.Clip(last.Labels)
	for _, label := range labels {
		if !slices.Contains(joined, label) {
			joined = append(joined, label)
		}
	}
	t.Path = r.extend(last.Before, last.Value, joined)
	return t
}

func (r *Run) same(a, b Value) bool {
	_, isVertex := a.(*Vertex)
	_, isEdge := a.(*Edge)
	return (isVertex || isEdge) && a == b
}

// extend counts a node until the run ends, since nothing says when its last traverser has gone.
func (r *Run) extend(before *Path, v Value, labels []string) *Path {
	r.held += pathBytes
	switch _, isVertex := v.(*Vertex); {
	case isVertex:
	case r.Retain != nil:
		r.held += r.Retain(v)
	default:
		r.held += r.Size(v)
	}
	return &Path{before, v, labels}
}

var errTooManyPaths = fault.TooLarge.Errorf("there are more paths than 64 bits can count: add dedup, or repeat fewer times")

// AddBulk returns the sum of two bulks.
func AddBulk(a, b int64) (int64, error) {
	if a > math.MaxInt64-b {
		return 0, errTooManyPaths
	}
	return a + b, nil
}

// MultiplyBulk returns their product.
func MultiplyBulk(a, b int64) (int64, error) {
	if b > 1 && a > math.MaxInt64/b {
		return 0, errTooManyPaths
	}
	return a * b, nil
}
