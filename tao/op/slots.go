package op

import (
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/taograph/taograph/kcv"
)

// A read can only be affected by a write with which it shares a slot. The numbers travel between nodes.
const (
	// idSlots are shared by ids.
	idSlots = 2048
	// WideSlot is written by what may touch any id, and read by every read.
	WideSlot = idSlots
	// AnySlot is written by every write, and read by what may touch any id.
	AnySlot = idSlots + 1
	// Slots is their number.
	Slots = idSlots + 2
)

func slotOf(id string) int { return int(xxhash.Sum64String(id) % idSlots) }

// ReadOfAny returns a request that stands for a read of any ids, to the code that adds tokens to reads. It is never run.
func ReadOfAny(tenant string, after []kcv.Token) *Request {
	return &Request{Tenant: tenant, After: after, Calls: []Call{{Kind: anyRows}}}
}

var anyRows = &Kind{Effect: Reads, Scope: ManyRows}

// ReadSlots yields the slots that r reads.
func (r *Request) ReadSlots() iter.Seq[int] {
	return func(yield func(int) bool) {
		more := yield(WideSlot)
		for i := 0; more && i < len(r.Calls); i++ {
			slot := AnySlot
			if c := &r.Calls[i]; !c.Kind.IsQuery() && c.Kind != anyRows {
				slot = slotOf(c.ID)
			}
			more = yield(slot)
		}
	}
}

// WrittenSlots returns the slots that r wrote, but for AnySlot, given its results.
func (r *Request) WrittenSlots(results []Result) (slots []int) {
	if slices.ContainsFunc(results, func(r Result) bool { return r.Trimmed }) {
		slots = append(slots, WideSlot)
	}
	for i := range r.Calls {
		switch c := &r.Calls[i]; c.Kind.Scope {
		case OneRow, ManyRows, Uncached:
		case OneObject:
			id := c.ID
			if id == "" {
				id = results[i].ID
			}
			slots = append(slots, slotOf(id))
		case OneEdge, NewEdge:
			slots = append(slots, slotOf(c.ID), slotOf(c.To))
		default: // Neighbours, Marks and AnyRows, and the safe answer for any other
			slots = append(slots, WideSlot)
		}
	}
	slices.Sort(slots)
	return slices.Compact(slots)
}

// TokenOf returns a token that covers those of all results.
func TokenOf(results []Result) (all kcv.Token) {
	for i := range results {
		all = all.Merge(results[i].Token)
	}
	return all
}
