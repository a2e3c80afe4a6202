package tree

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/enc"
)

// Never is the Due of an entry whose list has no edge in the future.
const Never = math.MaxInt64

// Entry is an id's count as it was at some moment. While the list stays as it is, and until Due, it can only fall.
type Entry struct {
	ID    string
	Count uint64
	// Newest is a time that none of the counted edges is later than.
	Newest int64
	// Due is the time of the first edge that was too late to be counted.
	Due int64
}

// Compare orders entries by rank: the highest count first, and then by id.
func Compare(a, b Entry) int {
	if a.Count != b.Count {
		return cmp.Compare(b.Count, a.Count)
	}
	return byID(a, b)
}

func byID(a, b Entry) int { return strings.Compare(a.ID, b.ID) }

// size is about the bytes that e is stored in.
func (e Entry) size() int { return len(e.ID) + 8 }

// Times are inclusive bounds on the times of the edges that count. For one tree, neither may ever go back.
type Times struct{ Low, High int64 }

// Bound returns e with the most that its count can be.
func (t Times) Bound(e Entry) Entry {
	if e.Due != Never && e.Due <= t.High {
		e.Count = math.MaxUint64
	} else if e.Newest < t.Low {
		e.Count = 0
	}
	return e
}

// appendEntries writes each time as its difference from the one before, which may wrap around.
func appendEntries(b []byte, entries []Entry) []byte {
	b = binary.AppendUvarint(b, uint64(len(entries)))
	var newest int64
	for _, e := range entries {
		b = binary.AppendUvarint(enc.AppendString(b, e.ID), e.Count)
		b = binary.AppendVarint(b, e.Newest-newest)
		b = binary.AppendVarint(b, Never-e.Due)
		newest = e.Newest
	}
	return b
}

func readEntries(r *enc.Reader) []Entry {
	entries := make([]Entry, r.Count())
	var newest int64
	for i := range entries {
		entries[i] = Entry{ID: r.Text(), Count: r.Uvarint(), Newest: newest + r.Varint(), Due: Never - r.Varint()}
		newest = entries[i].Newest
	}
	return entries
}

// maxSteps bounds a summary.
const maxSteps = 16

// summary bounds all the entries of a subtree, at any later time. One without steps has no subtree.
type summary struct {
	// steps has the best entry, then the best of those that are newer, and so on.
	steps []Entry
	due   int64
}

func (s summary) empty() bool { return len(s.steps) == 0 }

// bound returns an entry that none in the subtree can rank before.
func (s summary) bound(t Times) Entry {
	for _, e := range s.steps {
		e.Due = s.due
		if e = t.Bound(e); e.Count > 0 {
			return e
		}
	}
	return Entry{}
}

func (s *summary) add(e Entry) {
	s.due = min(s.due, e.Due)
	e.Due = Never
	at, _ := slices.BinarySearchFunc(s.steps, e, Compare)
	if at > 0 && s.steps[at-1].Newest >= e.Newest {
		return
	}
	end := at
	for end < len(s.steps) && s.steps[end].Newest <= e.Newest {
		end++
	}
	s.steps = slices.Replace(s.steps, at, end, e)
	if len(s.steps) > maxSteps {
		s.joinShortest()
	}
}

// joinShortest has one step last to the end of the next, where those two together cover the least time.
func (s *summary) joinShortest() {
	length := func(i int) uint64 { return uint64(s.steps[i+1].Newest - s.steps[i-1].Newest) }
	shortest := 1
	for i := 2; i+1 < len(s.steps); i++ {
		if length(i) < length(shortest) {
			shortest = i
		}
	}
	s.steps[shortest].Newest = s.steps[shortest+1].Newest
	s.steps = slices.Delete(s.steps, shortest+1, shortest+2)
}
