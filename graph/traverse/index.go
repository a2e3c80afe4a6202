package traverse

import (
	"hash/maphash"
	"slices"
)

// Index numbers keys from 0, in the order in which they are added. The zero value is empty. A copy can still find the keys
// that it had.
//
// It is a hash table with linear probing, and holds no pointers. A Go map took a third of the time of a traversal of
// several hops, mostly in growing.
type Index struct {
	slots   []uint32 // an entry's number plus 1, or 0
	entries []indexEntry
	text    []byte // each key's kind, and then its text
}

// indexEntry has room for 4 GiB of text, which is past what a run may hold.
type indexEntry struct{ hash, end uint32 }

var indexSeed = maphash.MakeSeed()

// Len returns the number of keys.
func (x *Index) Len() int { return len(x.entries) }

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
	if 2*len(x.entries) >= len(x.slots) {
		x.grow()
	}
	hash := hashOf(k)
	n, slot := x.probe(k, hash)
	if n >= 0 {
		return n, false
	}
	x.text = append(append(x.text, k.Kind), k.Text...)
	x.entries = append(x.entries, indexEntry{hash, uint32(len(x.text))})
	x.slots[slot] = uint32(len(x.entries))
	return len(x.entries) - 1, true
}

func hashOf(k Key) uint32 { return uint32(maphash.String(indexSeed, k.Text)) + uint32(k.Kind) }

// probe returns the number of a key, or else -1 and the slot where it belongs.
func (x *Index) probe(k Key, hash uint32) (n int, slot uint32) {
	mask := uint32(len(x.slots) - 1)
	for slot = hash & mask; ; slot = (slot + 1) & mask {
		n = int(x.slots[slot]) - 1
		if n < 0 || n >= len(x.entries) { // which the original has added since this was copied
			return -1, slot
		}
		if x.entries[n].hash != hash {
			continue
		}
		var start uint32
		if n > 0 {
			start = x.entries[n-1].end
		}
		if x.text[start] == k.Kind && string(x.text[start+1:x.entries[n].end]) == k.Text {
			return n, slot
		}
	}
}

func (x *Index) grow() {
	const firstSlots = 16
	x.slots = make([]uint32, max(2*len(x.slots), firstSlots))
	x.entries = slices.Grow(x.entries, len(x.slots)/2-len(x.entries))
	mask := uint32(len(x.slots) - 1)
	for n, e := range x.entries {
		slot := e.hash & mask
		for x.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		x.slots[slot] = uint32(n + 1)
	}
}

func (x *Index) reset() (small bool) {
	const sparse = 32 // slots for each key, past which it is faster to find the keys than to clear all
	if len(x.text) > maxReused || len(x.slots) > maxReused/8 {
		return false
	}
	if len(x.entries)*sparse >= len(x.slots) {
		clear(x.slots)
	} else {
		mask := uint32(len(x.slots) - 1)
		for _, e := range x.entries {
			for slot := e.hash & mask; x.slots[slot] != 0; slot = (slot + 1) & mask {
				x.slots[slot] = 0
			}
		}
	}
	x.entries, x.text = x.entries[:0], x.text[:0]
	return true
}
