package gtype

import "unsafe"

// retainedBytes is the size from which a value is worth remembering.
const retainedBytes = 1 << 10

// Retained is the large values that have been counted for good. Many traversers may share one, as they do the list of a fold()
// with a label, and it takes its memory only once. The zero value is empty.
type Retained struct{ known map[storage]bool }

// storage is the same for two values only if they share their contents. It keeps those alive, so no others take their address.
type storage struct {
	first  any // a pointer
	length int
}

func storageOf(v Value) storage {
	switch v := v.(type) {
	case String:
		if len(v) >= retainedBytes {
			return storage{unsafe.StringData(string(v)), len(v)}
		}
	case Binary:
		if len(v) >= retainedBytes {
			return storage{unsafe.StringData(string(v)), len(v)}
		}
	case List:
		return storageOfSlice(v)
	case *Set:
		return storageOfSlice(v.items)
	case *BulkSet:
		return storageOfSlice(v.bulks)
	case *Map:
		return storageOfSlice(v.entries)
	}
	return storage{}
}

func storageOfSlice[T any](items []T) storage {
	if len(items) == 0 {
		return storage{}
	}
	return storage{&items[0], len(items)}
}

// Size is [Size] without the parts that are retained.
func (r *Retained) Size(v Value) int {
	if len(r.known) == 0 {
		return Size(v)
	}
	m := meter{retained: r}
	m.add(v, 0)
	return m.bytes
}

// Add is Size, and then retains the large parts of v.
func (r *Retained) Add(v Value) int {
	m := meter{retained: r, retains: true}
	m.add(v, 0)
	return m.bytes
}

func (m *meter) addUnlessRetained(v Value, depth int) {
	r, at, before := m.retained, storageOf(v), m.bytes
	if at.length > 0 && r.known[at] {
		return
	}
	m.addWhole(v, depth)
	if m.retains && at.length > 0 && m.bytes-before >= retainedBytes {
		if r.known == nil {
			r.known = map[storage]bool{}
		}
		r.known[at] = true
	}
}
