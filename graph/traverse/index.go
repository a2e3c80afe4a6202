package traverse

import (
	"hash/maphash"
	"slices"

	"github.com/taograph/taograph/internal/enc"
)

// Index numbers keys from 0, in the order in which they are added. The zero value is empty. A copy can still find the keys
// that it had.
//
// It is a hash table with linear probing, and holds no pointers. A Go map took a third of the time of a traversal of
// several hops, mostly in growing.
type Index struct {
	slots []slot
	// text has each key's kind and then its text, and ends says where each ends. 4 GiB is past what a run may hold.
	text []byte
	ends []uint32
}

// slot has a key's number plus 1, or is zero.
type slot struct{ hash, number uint32 }

var indexSeed = maphash.MakeSeed()

// Len returns the number of keys.
func (x *Index) Len() int { return len(x.ends) }

// Find returns the number of a key.
func (x *Index) Find(k Key) (n int, found bool) {
	if len(x.slots) == 0 {
		return 0, false
	}
	n, _ = x.probe(k, hashOf(k))
	return n, n >= 0
}

// Add returns the number of a key, and whether it is new.
func (x *Index) Add(k Key) (n int, added bool) {
	if 2*len(x.ends) >= len(x.slots) {
		x.grow()
	}
	hash := hashOf(k)
	n, free := x.probe(k, hash)
	if n >= 0 {
		return n, false
	}
	x.text = append(x.text, k.Kind)
	x.text = append(x.text, k.Text...)
	x.ends = append(x.ends, uint32(len(x.text)))
	*free = slot{hash, uint32(len(x.ends))}
	return len(x.ends) - 1, true
}

func hashOf(k Key) uint32 { return uint32(maphash.String(indexSeed, k.Text)) + uint32(k.Kind) }

// probe returns the number of a key, or else -1 and the slot where it belongs.
func (x *Index) probe(k Key, hash uint32) (n int, free *slot) {
	mask := uint32(len(x.slots) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		s := &x.slots[at]
		n = int(s.number) - 1
		if uint(n) >= uint(len(x.ends)) { // or the original has filled it since this was copied
			return -1, s
		}
		if s.hash == hash && x.key(n) == k {
			return n, nil
		}
	}
}

func (x *Index) key(n int) Key {
	var start uint32
	if n > 0 {
		start = x.ends[n-1]
	}
	return Key{x.text[start], enc.Freeze(x.text[start+1 : x.ends[n]])}
}

func (x *Index) grow() {
	const firstSlots = 32
	old := x.slots
	x.slots = make([]slot, max(2*len(old), firstSlots))
	x.ends = slices.Grow(x.ends, len(x.slots)/2-len(x.ends))
	x.text = slices.Grow(x.text, max(len(x.text), 4*firstSlots))
	mask := uint32(len(x.slots) - 1)
	for _, s := range old {
		if s.number == 0 {
			continue
		}
		at := s.hash & mask
		for x.slots[at].number != 0 {
			at = (at + 1) & mask
		}
		x.slots[at] = s
	}
}

func (x *Index) reset() (small bool) {
	const sparse = 64 // slots for each key, past which it is faster to find the keys than to clear all
	if cap(x.text) > maxReused || len(x.slots) > maxReused/8 {
		return false
	}
	if len(x.ends)*sparse >= len(x.slots) {
		clear(x.slots)
	} else {
		mask := uint32(len(x.slots) - 1)
		for n := range x.ends {
			for at := hashOf(x.key(n)) & mask; x.slots[at].number != 0; at = (at + 1) & mask {
				x.slots[at] = slot{}
			}
		}
	}
	x.ends, x.text = x.ends[:0], x.text[:0]
	return true
}
