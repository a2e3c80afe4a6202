package types

import "math"

// Expiry says when the vertices or edges of a type expire. The zero Expiry is never. Times are in microseconds.
type Expiry struct {
	TTL int64 `json:"ttl,omitzero"`
}

// NoCutoff is before every time.
const NoCutoff = math.MinInt64

// Cutoff returns the latest time, of an edge or of a vertex's creation, that has expired by now.
func (x *Expiry) Cutoff(now int64) int64 {
	if x.TTL == 0 {
		return NoCutoff
	}
	return now - x.TTL
}
