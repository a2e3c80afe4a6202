package cache

import (
	"sync/atomic"
)

// index finds records by the hashes of their keys: open addressing, with linear probing. Its only pointers are
// one for each slab.
//
// A reader that races the writer may miss a key, but never finds a wrong or outdated record:
//
//  1. It takes the index first, and reads the slots and the directory of that one.
//  2. A place in a directory is given to one slab at most. To use a number again, the writer publishes a new
//     index with a copy of the directory, once no slot names that number. It then empties the old directory.
//  3. Slots that have been resized are never written again, and nor is their directory.
type index struct {
	slots []atomic.Uint64 // each holds a slot
	// directory has the data of each slab, by its number. That of a slab which is gone is nil.
	directory []atomic.Pointer[byte]
}

// slot is a hash and then a location, or 0 if it is free.
type slot uint64

// location is a slab's number, which is never 0, and then a record's offset in units of recordAlign.
type location uint64

const (
	offsetBits   = 14
	numberBits   = 23
	locationBits = numberBits + offsetBits
	hashBits     = 64 - locationBits

	minSlots, maxSlots = 16, 1 << hashBits
	// maxSlabs leaves the directory numbers to spare.
	maxSlabs = 1<<(numberBits-1) - 1<<10
)

func newLocation(slabNumber uint32, offset int) location {
	return location(slabNumber)<<offsetBits | location(offset/recordAlign)
}

func (l location) slab() uint32 { return uint32(l >> offsetBits) }
func (l location) offset() int  { return int(l&(1<<offsetBits-1)) * recordAlign }

func newSlot(hash uint32, l location) slot { return slot(hash)<<locationBits | slot(l) }

func (s slot) hash() uint32       { return uint32(s >> locationBits) }
func (s slot) location() location { return location(s & (1<<locationBits - 1)) }

func (x *index) mask() uint32           { return uint32(len(x.slots) - 1) }
func (x *index) load(i uint32) slot     { return slot(x.slots[i&x.mask()].Load()) }
func (x *index) store(i uint32, s slot) { x.slots[i&x.mask()].Store(uint64(s)) }

// record returns nil for a free slot, and for one whose slab has gone or is newer than the directory.
func (x *index) record(s slot) *record {
	l := s.location()
	if int(l.slab()) >= len(x.directory) {
		return nil
	}
	data := x.directory[l.slab()].Load()
	if data == nil {
		return nil
	}
	return recordAt(data, l.offset())
}

// find returns the slot of a key with its record and entry or, with a nil record, the free slot where it would go.
func (x *index) find(hash uint32, key string) (at uint32, r *record, entry string) {
	for at = hash; ; at++ {
		s := x.load(at)
		if s == 0 {
			return at, nil, ""
		}
		if s.hash() != hash {
			continue
		}
		if r := x.record(s); r != nil {
			if k, entry := r.open(); k == key {
				return at, r, entry
			}
		}
	}
}

// holding returns where a slot is, or else the free one where it would go.
func (x *index) holding(want slot) (at uint32, found bool) {
	for at = want.hash(); ; at++ {
		if s := x.load(at); s == want || s == 0 {
			return at, s == want
		}
	}
}

// remove frees a slot, and moves back those that had to probe past it.
func (x *index) remove(hole uint32) {
	for i := hole + 1; x.load(i) != 0; i++ {
		if s := x.load(i); (i-s.hash())&x.mask() >= (i-hole)&x.mask() {
			x.store(hole, s)
			hole = i
		}
	}
	x.store(hole, 0)
}

// warm touches the memory that up to probeRun keys will need: their slots, the starts of their records, and then more of
// those. No load in a loop depends on that of another key, so the processor waits for many at once. The result only keeps
// the loads alive.
func (x *index) warm(hashes []uint32) (sum uint32) {
	for _, hash := range hashes {
		sum += x.load(hash).hash()
	}
	records := make([]*record, 0, probeRun)
	for _, hash := range hashes {
		at := hash
		for x.load(at) != 0 && x.load(at).hash() != hash {
			at++
		}
		if r := x.record(x.load(at)); r != nil {
			records = append(records, r)
		}
	}
	for _, r := range records {
		sum += r.size
	}
	const cacheLine = 64
	for _, r := range records {
		_, entry := r.open()
		if last := len(entry) - 1; last >= 0 {
			sum += uint32(entry[min(cacheLine, last)]) + uint32(entry[min(2*cacheLine, last)]) + uint32(entry[min(3*cacheLine, last)])
		}
	}
	return sum
}

// withDirectory returns an index of the same slots, with a copy of the directory that has n places.
func (x *index) withDirectory(n int) *index {
	next := &index{slots: x.slots, directory: make([]atomic.Pointer[byte], n)}
	for i := range min(n, len(x.directory)) {
		next.directory[i].Store(x.directory[i].Load())
	}
	return next
}

// withSlots returns a copy of the index that has n slots.
func (x *index) withSlots(n int) *index {
	next := x.withDirectory(len(x.directory))
	next.slots = make([]atomic.Uint64, n)
	for i := range x.slots {
		if s := slot(x.slots[i].Load()); s != 0 {
			at, _ := next.holding(s)
			next.store(at, s)
		}
	}
	return next
}
