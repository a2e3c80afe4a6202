package types

import (
	"cmp"
	"iter"
	"math"

	"github.com/taograph/taograph/graph/layout"
)

// Expiry says when the vertices or edges of a type expire. The zero Expiry is never. Times are in microseconds.
type Expiry struct {
	// TTL is 0 once it has been removed, while the job is still clearing up.
	TTL int64 `json:"ttl,omitzero"`
	// Floor, unless 0, is what had expired when the TTL grew. That must not come back, so it stays until the job has deleted it.
	Floor int64 `json:"floor,omitzero"`
	// Since is when the TTL was declared. It stands for the creation of a vertex of format 1, which does not record that.
	Since int64 `json:"since,omitzero"`

	// TimeIndex is the number of the index by which the job finds what has expired. It has a row for each of Shards.
	TimeIndex uint32 `json:"index,omitzero"`
	Shards    int    `json:"shards,omitzero"`
	// Building is set until that index has all that was stored before it.
	Building bool `json:"building,omitzero"`
	// Job is the id of the job, which runs again whenever something has expired.
	Job string `json:"job,omitzero"`
}

// NoCutoff is before every time.
const NoCutoff = math.MinInt64

// Expires reports whether anything of the type may have expired, or may yet.
func (x *Expiry) Expires() bool { return x.TTL != 0 || x.Floor != 0 }

// Cutoff returns the latest time, of an edge or of a vertex's creation, that has expired by now.
func (x *Expiry) Cutoff(now int64) int64 {
	cutoff := cmp.Or(x.Floor, NoCutoff)
	if x.TTL != 0 {
		cutoff = max(cutoff, now-x.TTL)
	}
	return cutoff
}

// Created returns the time from which the TTL of a vertex counts.
func (x *Expiry) Created(v layout.Vertex) int64 { return cmp.Or(v.Created, x.Since) }

// Expiries yields the Expiry of each type that has an index for it, with the type's name.
func (s Stored) Expiries() iter.Seq2[*Expiry, string] {
	return func(yield func(*Expiry, string) bool) {
		for i := range s.Labels {
			if l := &s.Labels[i]; l.TimeIndex != 0 && !yield(&l.Expiry, l.Name) {
				return
			}
		}
		for i := range s.Edges {
			if e := &s.Edges[i]; e.TimeIndex != 0 && !yield(&e.Expiry, e.Name) {
				return
			}
		}
	}
}

// Expires reports whether any type has an Expiry.
func (s *Set) Expires() bool { return s.expires }

// VertexExpired reports whether a stored vertex has expired by now.
func (s *Set) VertexExpired(v layout.Vertex, now int64) bool {
	if !s.expires {
		return false
	}
	l := s.labelsByID[v.Label]
	return l != nil && l.Created(v) <= l.Cutoff(now)
}

// ListCutoff returns the latest time that has expired by now in a list.
func (s *Set) ListCutoff(l layout.List, now int64) int64 {
	if t := s.edges[l.Type()]; t != nil {
		return t.Cutoff(now)
	}
	return NoCutoff
}
