package cache

import (
	"encoding/binary"
	"hash/maphash"
	"sync/atomic"
	"unsafe"

	"github.com/taograph/taograph/internal/enc"
)

// table maps keys to entries within a limit on memory. Any number of readers run without locks
// beside one writer at a time.
//
// A hit costs little but its cache misses. A general-purpose cache has four in a row (bucket, node,
// key, value), which were over half of a server's CPU. Here there are two, slot and record, and a
// batch of lookups can overlap them.
//
// It is open addressing with linear probing. A reader that races a writer may miss a key that is
// being moved, but never finds a wrong or outdated entry.
type table struct {
	seed  maphash.Seed
	slots atomic.Pointer[[]slot]
	bytes atomic.Uint64 // of the slots and the records
	limit atomic.Uint64

	// For the writer only.
	count int
	hand  uint32
}

type slot struct {
	record atomic.Pointer[byte] // nil if the slot is free
	hash   atomic.Uint32
	// uses counts hits, up to maxUses. Eviction takes one away, and removes an entry that has none.
	uses atomic.Uint32
}

const (
	slotBytes = uint64(unsafe.Sizeof(slot{}))
	minSlots  = 16
	maxUses   = 7
	// A record is one allocation without pointers: its size (4), the key's (4), the key and the entry.
	recordFixed = 8
)

func newTable() *table {
	t := &table{seed: maphash.MakeSeed()}
	t.clear()
	return t
}

func (t *table) clear() {
	t.slots.Store(new(make([]slot, minSlots)))
	t.bytes.Store(minSlots * slotBytes)
	t.count = 0
}

func openRecord(p *byte) (key, entry string) {
	fixed := unsafe.String(p, recordFixed)
	rest := unsafe.String(p, enc.Uint32(fixed))[recordFixed:]
	n := enc.Uint32(fixed[4:])
	return rest[:n], rest[n:]
}

// weigh returns the memory of a record. It allows for the allocator's rounding.
func weigh(key, entry string) uint64 {
	n := uint64(recordFixed + len(key) + len(entry))
	return n + n/8 + 8
}

func (t *table) hash(key string) uint32 { return uint32(maphash.String(t.seed, key)) }

// find returns the slot of a key with its entry or, with found false, the free slot where it would go.
func find(slots []slot, hash uint32, key string) (s *slot, entry string, found bool) {
	for i, mask := hash, uint32(len(slots)-1); ; i++ {
		s = &slots[i&mask]
		p := s.record.Load()
		if p == nil {
			return s, "", false
		}
		if s.hash.Load() == hash {
			if k, entry := openRecord(p); k == key {
				return s, entry, true
			}
		}
	}
}

// get returns an entry, and counts a use of it.
func (t *table) get(hash uint32, key string) (entry string, found bool) {
	s, entry, found := find(*t.slots.Load(), hash, key)
	if uses := s.uses.Load(); found && uses < maxUses {
		s.uses.Store(uses + 1)
	}
	return entry, found
}

// peek is get without the count.
func (t *table) peek(key string) (entry string, found bool) {
	_, entry, found = find(*t.slots.Load(), t.hash(key), key)
	return entry, found
}

// warm touches the memory that getting these keys will need. No load in either loop depends on
// another, so the processor waits for many at once. The result only keeps the loads alive.
func (t *table) warm(hashes []uint32) (sum uint32) {
	slots := *t.slots.Load()
	mask := uint32(len(slots) - 1)
	for _, hash := range hashes {
		sum += slots[hash&mask].hash.Load()
	}
	for _, hash := range hashes {
		for i := range uint32(4) {
			s := &slots[(hash+i)&mask]
			if p := s.record.Load(); p != nil && s.hash.Load() == hash {
				sum += uint32(*p)
				break
			}
		}
	}
	return sum
}

func (t *table) set(key, entry string) {
	if weigh(key, entry) > t.limit.Load()/2 {
		t.delete(key)
		return
	}
	b := make([]byte, recordFixed, recordFixed+len(key)+len(entry))
	binary.BigEndian.PutUint32(b, uint32(cap(b)))
	binary.BigEndian.PutUint32(b[4:], uint32(len(key)))
	b = append(append(b, key...), entry...)

	hash := t.hash(key)
	s, old, found := find(*t.slots.Load(), hash, key)
	if found {
		t.bytes.Add(-weigh(key, old))
	} else {
		s.hash.Store(hash)
		s.uses.Store(0)
		t.count++
	}
	s.record.Store(&b[0])
	t.bytes.Add(weigh(key, entry))
	t.fit()
}

func (t *table) delete(key string) {
	slots := *t.slots.Load()
	hash := t.hash(key)
	if s, _, found := find(slots, hash, key); found {
		i := hash
		for &slots[i&uint32(len(slots)-1)] != s {
			i++
		}
		t.remove(slots, i)
	}
}

// remove frees a slot, and moves back the entries that had to probe past it.
func (t *table) remove(slots []slot, hole uint32) {
	mask := uint32(len(slots) - 1)
	t.bytes.Add(-weigh(openRecord(slots[hole&mask].record.Load())))
	t.count--
	for i := hole + 1; slots[i&mask].record.Load() != nil; i++ {
		if s := &slots[i&mask]; (i-s.hash.Load())&mask >= (i-hole)&mask {
			slots[hole&mask].copy(s)
			hole = i
		}
	}
	slots[hole&mask].record.Store(nil)
}

func (s *slot) copy(from *slot) {
	s.hash.Store(from.hash.Load())
	s.uses.Store(from.uses.Load())
	s.record.Store(from.record.Load())
}

// fit keeps the slots between an eighth and two thirds full, and the memory within the limit.
func (t *table) fit() {
	for {
		slots := *t.slots.Load()
		n := len(slots)
		crowded := 3*t.count > 2*n
		switch {
		case crowded && t.bytes.Load()+uint64(n)*slotBytes <= t.limit.Load():
			t.resize(slots, 2*n)
		case 8*t.count < n && n > minSlots:
			t.resize(slots, n/2)
		case t.count > 0 && (crowded || t.bytes.Load() > t.limit.Load()):
			t.evict(slots)
		default:
			return
		}
	}
}

// evict is CLOCK. The hand takes long odd strides, which visit every slot: sweeping them in order
// would empty one part of the table while another clogged.
func (t *table) evict(slots []slot) {
	for mask := uint32(len(slots) - 1); ; {
		t.hand += 0x9e3779b1
		switch s := &slots[t.hand&mask]; {
		case s.record.Load() == nil:
		case s.uses.Load() > 0:
			s.uses.Store(s.uses.Load() - 1)
		default:
			t.remove(slots, t.hand)
			return
		}
	}
}

// resize leaves the old slots as they are for the readers who are still on them.
func (t *table) resize(old []slot, n int) {
	slots := make([]slot, n)
	mask := uint32(n - 1)
	for i := range old {
		if s := &old[i]; s.record.Load() != nil {
			at := s.hash.Load()
			for slots[at&mask].record.Load() != nil {
				at++
			}
			slots[at&mask].copy(s)
		}
	}
	t.slots.Store(&slots)
	t.bytes.Add(uint64(n-len(old)) * slotBytes)
}
