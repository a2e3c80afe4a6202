package gtype

import (
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

const (
	// MaxBytes bounds one value. Parts of a value may be shared, so a few steps could otherwise make one that
	// takes for ever to compare or to send.
	MaxBytes = 256 << 20
	// MaxDepth bounds how deep its parts are nested.
	MaxDepth = 2 * valid.MaxDepth
	// ItemBytes is what a value takes in a list, beside its own bytes.
	ItemBytes = 16
	// EntryBytes is the same in a map or a set.
	EntryBytes = 96
)

// ErrTooLarge is the error for a value past MaxBytes.
var ErrTooLarge = fault.TooLarge.Errorf("a value is past the limit of %d MiB: add limit(), or leave out the step that gathers it",
	MaxBytes>>20)

var errTooDeep = fault.TooLarge.Errorf("a value is nested past the limit of %d levels", MaxDepth)

// Check holds a value to MaxBytes and MaxDepth, with its shared parts counted as often as they occur.
func Check(v Value) error {
	_, err := Measure(v)
	return err
}

// Measure is Check and Size at once.
func Measure(v Value) (bytes int, _ error) {
	var m meter
	m.add(v, 0)
	switch {
	case m.deep:
		return m.bytes, errTooDeep
	case m.bytes > MaxBytes:
		return m.bytes, ErrTooLarge
	}
	return m.bytes, nil
}

// Size returns about how many bytes a value takes, with all its parts.
func Size(v Value) int {
	if text, ok := v.(String); ok {
		return ItemBytes + len(text)
	}
	var m meter
	m.add(v, 0)
	return m.bytes
}

// OwnSize is Size without the values that v holds.
func OwnSize(v Value) int {
	switch v := v.(type) {
	case nil, Bool, Byte:
		return 0
	case *Vertex:
		return v.Size()
	case *Edge:
		return v.Size()
	case String:
		return ItemBytes + len(v)
	case Binary:
		return ItemBytes + len(v)
	case BigInt:
		return 2*ItemBytes + v.BitLen()/8
	case BigDecimal:
		return 3*ItemBytes + v.NumDigits()/2
	case *Property:
		return 4*ItemBytes + len(v.Key)
	case List:
		return ItemBytes * (2 + len(v))
	case *Path:
		return 3 * ItemBytes * (1 + len(v.Objects))
	case *Map:
		if v.index == nil {
			return 2 * ItemBytes * (1 + v.Len())
		}
		return EntryBytes * (1 + v.Len())
	case *Set:
		return EntryBytes * (1 + len(v.items))
	case *BulkSet:
		return EntryBytes * (1 + len(v.items))
	}
	return ItemBytes
}

// meter stops at the limits.
type meter struct {
	bytes int
	deep  bool
	// retained, unless nil, has the values that count as nothing. With retains, the large ones that it meets are added.
	retained *Retained
	retains  bool
}

func (m *meter) done() bool { return m.deep || m.bytes > MaxBytes }

func (m *meter) addAll(values List, depth int) {
	for i := 0; i < len(values) && !m.done(); i++ {
		m.add(values[i], depth)
	}
}

func (m *meter) add(v Value, depth int) {
	if m.retained != nil {
		m.addUnlessRetained(v, depth)
	} else {
		m.addWhole(v, depth)
	}
}

func (m *meter) addWhole(v Value, depth int) {
	m.bytes += OwnSize(v)
	m.deep = m.deep || depth > MaxDepth
	if m.done() {
		return
	}
	switch v := v.(type) {
	case List:
		m.addAll(v, depth+1)
	case *Set:
		m.addAll(v.items, depth+1)
	case *Path:
		m.addAll(v.Objects, depth+1)
	case *BulkSet:
		for i := 0; i < len(v.items) && !m.done(); i++ {
			before := m.bytes
			m.add(v.items[i], depth+1)
			m.bytes += int(min(v.bulks[i]-1, MaxBytes)) * min(ItemBytes+m.bytes-before, MaxBytes)
		}
	case *Map:
		for i := 0; i < v.Len() && !m.done(); i++ {
			m.add(v.entries[i].Key, depth+1)
			m.add(v.entries[i].Value, depth+1)
		}
	case Entry:
		m.add(v.Key, depth+1)
		m.add(v.Value, depth+1)
	case *Tree:
		m.add(&v.Children, depth)
	case *Graph:
		m.addAll(v.Vertices, depth+1)
		m.addAll(v.Edges, depth+1)
	case *Property:
		m.add(v.Owner, depth+1)
		m.add(v.Value, depth+1)
	case *DetachedVertex:
		m.bytes += len(v.Label) + Size(v.ID)
		for _, p := range v.Properties {
			m.add(p, depth)
		}
	case *DetachedEdge:
		m.bytes += len(v.Label) + Size(v.ID) + Size(&v.Out) + Size(&v.In)
		for _, p := range v.Properties {
			m.add(p, depth)
		}
	case *DetachedVertexProperty:
		m.bytes += EntryBytes + len(v.Label) + Size(v.ID) + Size(v.Value)
	case *DetachedProperty:
		m.bytes += ItemBytes + len(v.Key) + Size(v.Value)
	}
}
