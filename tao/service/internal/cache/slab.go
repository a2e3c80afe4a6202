package cache

import (
	"container/list"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/taograph/taograph/internal/enc"
)

// slab is an allocation without pointers, to which records are appended. Its memory is never used again:
// the table lets go of it, and the collector frees it once no reader has a string in it.
type slab struct {
	data    []byte // the records, each at a multiple of recordAlign
	number  uint32 // in the index
	dead    int    // the bytes of records that have been replaced or deleted
	queue   *queue
	element *list.Element // nil once the slab has left its queue
}

// queue is slabs, from the oldest to the newest.
type queue struct {
	slabs list.List
	open  *slab // takes the next small record; may be nil
	bytes uint64
}

const (
	// A slab is a fraction of its table, so that a small tenant's half-empty slabs are small too.
	slabsPerTable              = 64
	minSlabBytes, maxSlabBytes = 256, 64 << 10
	// A record that is over this fraction of a slab gets one of its own.
	recordsPerSlab = 8
	// slabOverhead is what a slab takes beside its data: itself, its element and its places in the directories.
	slabOverhead = 160
)

// Detach returns a string that keeps no slab of other entries in memory. A larger one has its slab to itself.
func Detach[S ~string](s S) S {
	if len(s) > maxSlabBytes/recordsPerSlab {
		return s
	}
	return S(strings.Clone(string(s)))
}

// newSlab takes all the room that the allocator rounds up to, and so knows its true size.
func newSlab(size int) *slab { return &slab{data: slices.Grow([]byte(nil), size)} }

func (s *slab) bytes() uint64 { return uint64(cap(s.data)) + slabOverhead }

func (s *slab) room() int { return cap(s.data) - len(s.data) }

// sparse reports whether the slab is worth compacting.
func (s *slab) sparse() bool { return s != s.queue.open && 4*s.dead > len(s.data) }

func (s *slab) append(key, entry string, uses uint32) location {
	at := len(s.data)
	b := binary.NativeEndian.AppendUint32(s.data, uint32(len(key))<<usesBits|uses)
	b = binary.NativeEndian.AppendUint32(b, uint32(len(key)+len(entry)))
	b = append(append(b, key...), entry...)
	s.data = b[:at+recordBytes(key, entry)]
	return newLocation(s.number, at)
}

// records yields the dead records too.
func (s *slab) records() iter.Seq2[location, *record] {
	return func(yield func(location, *record) bool) {
		for at := 0; at < len(s.data); {
			r := recordAt(&s.data[0], at)
			if !yield(newLocation(s.number, at), r) {
				return
			}
			at += recordBytes(r.open())
		}
	}
}

// record is the header of a key and its entry, which follow it in a slab. Only its count of uses ever changes.
type record struct {
	state atomic.Uint32 // the key's length, and then usesBits that count hits
	size  uint32        // of the key and the entry
}

const (
	recordHeader = int(unsafe.Sizeof(record{}))
	recordAlign  = 4
	usesBits     = 3
	maxUses      = 1<<usesBits - 1
)

func recordBytes(key, entry string) int {
	return (recordHeader + len(key) + len(entry) + recordAlign - 1) &^ (recordAlign - 1)
}

func recordAt(slabData *byte, offset int) *record {
	return (*record)(unsafe.Add(unsafe.Pointer(slabData), offset))
}

func (r *record) open() (key, entry string) {
	all := enc.Freeze(unsafe.Slice((*byte)(unsafe.Pointer(r)), recordHeader+int(r.size)))[recordHeader:]
	n := r.state.Load() >> usesBits
	return all[:n], all[n:]
}

func (r *record) uses() uint32 { return r.state.Load() & maxUses }

// use counts a hit. One of two that race may be lost.
func (r *record) use() {
	if state := r.state.Load(); state&maxUses < maxUses {
		r.state.Store(state + 1)
	}
}
