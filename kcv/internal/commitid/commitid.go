// Package commitid makes the ids of commits, such that a log can tell whether a commit was in it long
// after the record is trimmed.
//
// An id names a series and a number within it. One process issues a series, and starts another whenever
// it cannot show that the log still has its last commit. So a restore or a failover can only cut a
// series short, and a commit was in the log if its series got at least as far as its position.
package commitid

import "math/rand/v2"

// The high byte is a marker, the next 36 bits are random, and the low 20 count.
const (
	marker     = 0xc1 << 56
	markerMask = 0xff << 56
	countMask  = 1<<20 - 1
)

// Series issues ids. The zero value starts a new one. It is not safe for concurrent use.
type Series struct{ last uint64 }

// Next returns an id that no other commit has.
func (s *Series) Next() uint64 {
	if s.last == 0 || s.last&countMask == countMask {
		s.last = marker | rand.Uint64()&^(markerMask|countMask)
	}
	s.last++
	return s.last
}

// SeriesOf returns the series of an id. Those of format 1 are wholly random, and share series 0.
func SeriesOf(commit uint64) uint64 {
	if commit&markerMask != marker {
		return 0
	}
	return commit &^ countMask
}

// Span is the numbers of the trimmed records whose series are on record: From up to, but not
// including, To.
type Span struct{ From, To uint64 }

// Extend returns the span once the records first to last are trimmed too. After a trim that recorded
// nothing, it starts again.
func (s Span) Extend(first, last uint64) Span {
	if s.To != first {
		s.From = first
	}
	return Span{s.From, last + 1}
}

// Lost reports whether a commit at seq is known never to have been in the log. reached is the last
// trimmed record of its series, or 0.
func (s Span) Lost(seq, reached uint64) bool { return s.From <= seq && seq < s.To && reached < seq }
