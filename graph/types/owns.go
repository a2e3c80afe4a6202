package types

import "slices"

// AnyOwns reports whether the edges of any type own what they lead to.
func (s Stored) AnyOwns() bool {
	return slices.ContainsFunc(s.Edges, func(t Edge) bool { return t.Owns })
}

// OwnsAt reports whether an edge of the type, given its time, owns what it leads to at a moment.
func (e *Edge) OwnsAt(edgeTime, now int64) bool { return e.Owns && edgeTime > e.Cutoff(now) }
