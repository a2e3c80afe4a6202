package gtype

import (
	"iter"
	"slices"

	"github.com/taograph/taograph/graph/traverse"
)

// List is values in order.
type List []Value

// Entry is a key of a Map with its value.
type Entry struct{ Key, Value Value }

// Map keeps its entries in the order in which they were first put. Keys are told apart by [KeyOf]. The zero value is
// empty. Like every value, it must not change once a traverser has it.
type Map struct {
	entries []Entry
	index   *traverse.Index // nil while all the keys are strings, and few
}

const fewEntries = 8

// NewMap returns a Map of some entries.
func NewMap(entries ...Entry) *Map {
	m := &Map{entries: make([]Entry, 0, len(entries))}
	for _, e := range entries {
		m.Put(e.Key, e.Value)
	}
	return m
}

// Len returns the number of entries.
func (m *Map) Len() int { return len(m.entries) }

// Entries returns them in order. The caller must not change them.
func (m *Map) Entries() []Entry { return m.entries }

// All yields them in order.
func (m *Map) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for _, e := range m.entries {
			if !yield(e.Key, e.Value) {
				return
			}
		}
	}
}

// Find returns the place of a key among the entries, or -1.
func (m *Map) Find(key Value) int {
	if m.index != nil {
		if at, found := m.index.Find(KeyOf(key)); found {
			return at
		}
		return -1
	}
	text, isText := key.(String)
	if !isText {
		return -1
	}
	return slices.IndexFunc(m.entries, func(e Entry) bool { return e.Key.(String) == text })
}

// Get returns the value of a key.
func (m *Map) Get(key Value) (_ Value, found bool) {
	if at := m.Find(key); at >= 0 {
		return m.entries[at].Value, true
	}
	return nil, false
}

// Put sets the value of a key, and reports whether the key is new.
func (m *Map) Put(key, value Value) (added bool) {
	if _, isText := key.(String); m.index == nil && (!isText || len(m.entries) == fewEntries) {
		m.index = new(traverse.Index)
		for _, e := range m.entries {
			m.index.Add(KeyOf(e.Key))
		}
	}
	var at int
	if m.index != nil {
		at, added = m.index.Add(KeyOf(key))
	} else {
		at = m.Find(key)
		added = at < 0
	}
	if added {
		m.entries = append(m.entries, Entry{key, value})
	} else {
		m.entries[at].Value = value
	}
	return added
}

// Keys returns the keys in order.
func (m *Map) Keys() List {
	keys := make(List, len(m.entries))
	for i, e := range m.entries {
		keys[i] = e.Key
	}
	return keys
}

// Values returns the values in order.
func (m *Map) Values() List {
	values := make(List, len(m.entries))
	for i, e := range m.entries {
		values[i] = e.Value
	}
	return values
}

// Set has each value once, in the order in which they were added. The zero value is empty.
type Set struct {
	items List
	index traverse.Index
}

// NewSet returns a Set of some values.
func NewSet(values ...Value) *Set {
	s := new(Set)
	for _, v := range values {
		s.Add(v)
	}
	return s
}

// Add adds a value, and reports whether it is new.
func (s *Set) Add(v Value) (added bool) {
	if _, added = s.index.Add(KeyOf(v)); added {
		s.items = append(s.items, v)
	}
	return added
}

// Has reports whether the set has a value of the same key.
func (s *Set) Has(v Value) bool {
	at, found := s.index.Find(KeyOf(v))
	return found && at < len(s.items) // a snapshot shares the index of a set that has grown since
}

// Snapshot returns the set as it is now, without a copy. Only s may be added to.
func (s *Set) Snapshot() *Set { return &Set{slices.Clip(s.items), s.index} }

// Items returns the values in order. The caller must not change them.
func (s *Set) Items() List { return s.items }

// BulkSet is a Set that counts how often each value was added. It is what aggregate makes.
type BulkSet struct {
	Set
	bulks []int64
	// shared is how many of the bulks a snapshot has.
	shared int
}

// Add adds a value so many times, and reports whether it is new.
func (s *BulkSet) Add(v Value, bulk int64) (added bool, err error) {
	at, added := s.index.Add(KeyOf(v))
	if added {
		s.items, s.bulks = append(s.items, v), append(s.bulks, 0)
	}
	if at < s.shared {
		s.bulks, s.shared = slices.Clone(s.bulks), 0
	}
	s.bulks[at], err = traverse.AddBulk(s.bulks[at], bulk)
	return added, err
}

// Snapshot returns the set as it is now. It copies nothing, until a value that it has is added to s again.
func (s *BulkSet) Snapshot() *BulkSet {
	s.shared = len(s.bulks)
	return &BulkSet{Set: *s.Set.Snapshot(), bulks: slices.Clip(s.bulks)}
}

// Bulks returns how often each of the Items was added.
func (s *BulkSet) Bulks() []int64 { return s.bulks }

// Path is the values that a traverser has been on. Labels has those of each.
type Path struct {
	Objects List
	Labels  [][]string
}

// Tree is paths with their common starts merged. Each value of Children is a *Tree.
type Tree struct{ Children Map }

// Graph is what subgraph makes: vertices and edges, which are attached or detached.
type Graph struct{ Vertices, Edges List }

// Elements returns the values of a List, a Set, a BulkSet or a Path. The caller must not change them. A BulkSet must have
// passed [Check], since its values are repeated.
func Elements(v Value) (_ List, ok bool) {
	switch v := v.(type) {
	case List:
		return v, true
	case *Set:
		return v.items, true
	case *Path:
		return v.Objects, true
	case *BulkSet:
		all := make(List, 0, len(v.items))
		for i, item := range v.items {
			for range v.bulks[i] {
				all = append(all, item)
			}
		}
		return all, true
	}
	return nil, false
}
