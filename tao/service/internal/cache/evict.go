package cache

// The table evicts by S3-FIFO, a slab at a time:
//
//  1. A new entry goes to the small queue, which is a tenth of the memory once that is full.
//  2. When its slab is the oldest there, it moves to the main queue if it has had a hit. Otherwise it is
//     evicted, and its hash is kept as a ghost. So a scan passes through the small queue, and leaves the rest alone.
//  3. A new entry that has a ghost goes straight to the main queue.
//  4. When its slab is the oldest there, it spends one of its hits to go round again, or is evicted.
//
// To move is to be copied to the queue's newest slab. Replaced and deleted records are cleared away likewise: a
// slab that is a quarter dead is compacted.

const (
	smallQueueShare = 10
	slotsPerGhost   = 2
	// If everything is in use, one eviction could copy the whole table several times. So the hits that an entry needs
	// to stay rise by one for each so many bytes that are moved in a row, and free next to nothing.
	bytesPerPrice = 2 << 20
)

// admit returns the queue for an entry that is set. A replaced one without hits starts again, or writes alone would
// keep it for ever.
func (t *table) admit(hash, uses uint32) *queue {
	if ghost := t.ghost(hash); *ghost == hash {
		*ghost = 0
		return &t.main
	}
	if uses > 0 {
		return &t.main
	}
	return &t.small
}

// ghost returns the one place for a hash, so newer ghosts overwrite older ones.
func (t *table) ghost(hash uint32) *uint32 { return &t.ghosts[int(hash)&(len(t.ghosts)-1)] }

// fit keeps the slabs dense, the slots between an eighth and three quarters full, and the memory within the limit.
func (t *table) fit() {
	for fruitless := 0; ; {
		slots := len(t.index.Load().slots)
		crowded := 4*t.count > 3*slots
		bytes := t.bytes.Load() + uint64(t.slabBytes()) // with room for the next
		limit := t.limit.Load()
		switch {
		case len(t.sparse) > 0:
			t.compact()
		case crowded && slots < maxSlots && bytes+uint64(slots)*slotBytes <= limit:
			t.resize(2 * slots)
		case 8*t.count < slots && slots > minSlots:
			t.resize(slots / 2)
		case t.slabCount() > 0 && (crowded || bytes > limit || t.slabCount() > maxSlabs):
			oldest := t.oldest()
			moved := t.drain(oldest, &t.main, uint32(1+fruitless/bytesPerPrice))
			fruitless += moved
			if 16*moved < 15*len(oldest.data) {
				fruitless = 0
			}
		default:
			return
		}
	}
}

func (t *table) compact() {
	last := len(t.sparse) - 1
	s := t.sparse[last]
	t.sparse[last] = nil
	t.sparse = t.sparse[:last]
	if s.element != nil { // it may have been noted twice
		t.drain(s, s.queue, 0)
	}
}

// oldest returns the slab to evict next.
func (t *table) oldest() *slab {
	from := &t.main
	if smallQueueShare*t.small.bytes > t.small.bytes+t.main.bytes {
		from = &t.small
	}
	return from.slabs.Front().Value.(*slab)
}

// drain drops a slab. Each of its entries pays a price in hits to move to a queue, or is evicted.
func (t *table) drain(s *slab, to *queue, price uint32) (movedBytes int) {
	if s.queue.open == s {
		s.queue.open = nil
	}
	x := t.index.Load()
	for l, r := range s.records() {
		key, entry := r.open()
		hash := t.hash(key)
		at, live := x.holding(newSlot(hash, l))
		switch uses := r.uses(); {
		case !live:
		case uses >= price:
			x.store(at, newSlot(hash, t.append(to, key, entry, uses-price)))
			movedBytes += recordBytes(key, entry)
		default:
			x.remove(at)
			t.count--
			if s.queue == &t.small {
				*t.ghost(hash) = hash
			}
		}
	}
	t.dropSlab(s)
	return movedBytes
}
