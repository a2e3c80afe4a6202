package cache

import (
	"hash/maphash"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
)

// table maps keys to entries within a limit on memory. Any number of readers run without locks
// beside one writer at a time.
//
// Entries lie in slabs and the index holds numbers, so the collector has one pointer to follow for up to 64 KiB. A hit
// waits for memory twice, for the slot and for the record, and a batch of lookups overlaps those waits.
//
// An entry that get or peek returns never changes, but keeps its whole slab in memory: see Detach.
type table struct {
	seed  maphash.Seed
	index atomic.Pointer[index]
	bytes atomic.Uint64 // of the index and the slabs
	limit atomic.Uint64

	// The rest is for the writer only. evict.go says what the queues and the ghosts are for.
	count       int
	small, main queue
	ghosts      []uint32
	slabs       []*slab  // by number
	unused      []uint32 // the numbers that the index's directory has not given out
	sparse      []*slab  // which are to be compacted
}

// slotBytes is what a slot takes, with its part of the ghosts.
const slotBytes = 8 + 4/slotsPerGhost

func newTable() *table {
	t := &table{seed: maphash.MakeSeed()}
	t.clear()
	return t
}

func (t *table) clear() {
	t.index.Store(&index{slots: make([]atomic.Uint64, minSlots)})
	t.bytes.Store(minSlots * slotBytes)
	t.count = 0
	t.small, t.main = queue{}, queue{}
	t.ghosts = make([]uint32, minSlots/slotsPerGhost)
	t.slabs, t.unused, t.sparse = nil, nil, nil
}

// weigh returns about the most memory that a new entry takes.
func weigh(key, entry string) uint64 {
	n := uint64(recordBytes(key, entry))
	return n + n/8 + 2*slotBytes
}

func (t *table) hash(key string) uint32 {
	return uint32(maphash.String(t.seed, key) >> (64 - hashBits))
}

// get returns an entry, and counts a use of it.
func (t *table) get(hash uint32, key string) (entry string, found bool) {
	_, r, entry := t.index.Load().find(hash, key)
	if r != nil {
		r.use()
	}
	return entry, r != nil
}

// peek is get without the count.
func (t *table) peek(key string) (entry string, found bool) {
	_, r, entry := t.index.Load().find(t.hash(key), key)
	return entry, r != nil
}

// warm is that of the index.
func (t *table) warm(hashes []uint32) uint32 { return t.index.Load().warm(hashes) }

// keys yields copies of the keys, from a random one on.
func (t *table) keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		first := rand.Uint32()
		// The index is taken anew each time, since an old one would keep its slabs in memory.
		for i := uint32(0); i <= t.index.Load().mask(); i++ {
			x := t.index.Load()
			if r := x.record(x.load(first + i)); r != nil {
				if key, _ := r.open(); !yield(strings.Clone(key)) {
					return
				}
			}
		}
	}
}

func (t *table) set(key, entry string) {
	if weigh(key, entry) > t.limit.Load()/2 {
		t.delete(key)
		return
	}
	hash := t.hash(key)
	x := t.index.Load()
	at, old, _ := x.find(hash, key)
	var uses uint32
	if old != nil {
		uses = old.uses()
		t.discard(x.load(at))
	} else {
		t.count++
	}
	x.store(at, newSlot(hash, t.append(t.admit(hash, uses), key, entry, uses)))
	t.fit()
}

func (t *table) delete(key string) {
	x := t.index.Load()
	if at, r, _ := x.find(t.hash(key), key); r != nil {
		t.discard(x.load(at))
		x.remove(at)
		t.count--
		t.fit()
	}
}

// discard counts the record of a slot as dead.
func (t *table) discard(of slot) {
	s := t.slabs[of.location().slab()]
	s.dead += recordBytes(t.index.Load().record(of).open())
	t.noteSparse(s)
}

func (t *table) noteSparse(s *slab) {
	if s != nil && s.sparse() {
		t.sparse = append(t.sparse, s)
	}
}

// append stores a record at the new end of a queue. It may replace the index, but not its slots.
func (t *table) append(q *queue, key, entry string, uses uint32) location {
	size := recordBytes(key, entry)
	slabBytes := t.slabBytes()
	if size > max(slabBytes/recordsPerSlab, minSlabBytes) {
		return t.addSlab(q, size).append(key, entry, uses)
	}
	if q.open == nil || q.open.room() < size {
		full := q.open
		q.open = t.addSlab(q, slabBytes)
		t.noteSparse(full)
	}
	return q.open.append(key, entry, uses)
}

// slabBytes is the size of the next slab.
func (t *table) slabBytes() int {
	part := min(t.bytes.Load(), t.limit.Load()) / slabsPerTable
	return int(min(max(part, minSlabBytes), maxSlabBytes))
}

func (t *table) addSlab(q *queue, size int) *slab {
	if len(t.unused) == 0 {
		t.renewDirectory()
	}
	s := newSlab(size)
	s.number = t.unused[len(t.unused)-1]
	t.unused = t.unused[:len(t.unused)-1]
	t.slabs[s.number] = s
	t.index.Load().directory[s.number].Store(&s.data[:1][0])

	s.queue = q
	s.element = q.slabs.PushBack(s)
	q.bytes += s.bytes()
	t.bytes.Add(s.bytes())
	return s
}

// renewDirectory frees the numbers of the slabs that have gone, and makes sure that half of all are free.
func (t *table) renewDirectory() {
	n := len(t.slabs)
	for n > 0 && t.slabs[n-1] == nil {
		n--
	}
	n = max(n, 2*t.slabCount()+4)
	slabs := make([]*slab, n)
	copy(slabs, t.slabs)
	t.slabs = slabs
	t.unused = nil
	for number, s := range slices.Backward(slabs) { // so that low numbers go first, and the directory can shrink
		if s == nil && number > 0 {
			t.unused = append(t.unused, uint32(number))
		}
	}
	old := t.index.Load()
	t.index.Store(old.withDirectory(n))
	for i := range old.directory {
		old.directory[i].Store(nil)
	}
}

func (t *table) slabCount() int { return t.small.slabs.Len() + t.main.slabs.Len() }

// dropSlab lets go of a slab that no slot names.
func (t *table) dropSlab(s *slab) {
	t.index.Load().directory[s.number].Store(nil)
	t.slabs[s.number] = nil
	s.queue.slabs.Remove(s.element)
	s.element = nil
	s.queue.bytes -= s.bytes()
	t.bytes.Add(-s.bytes())
}

// resize forgets the ghosts.
func (t *table) resize(slots int) {
	old := t.index.Load()
	t.index.Store(old.withSlots(slots))
	t.ghosts = make([]uint32, slots/slotsPerGhost)
	t.bytes.Add(uint64(slots-len(old.slots)) * slotBytes)
}
