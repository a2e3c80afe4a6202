package predicate

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
)

// Members tests whether a collection has a value that is equal to another, in constant time. The zero value is ready. It must
// always be given the same collection, which may have grown.
type Members struct {
	asked   bool
	indexed int
	buckets map[traverse.Key]gtype.List
	// coarse is set once there has been a Float, beside which other numbers are compared with only 32 bits.
	coarse, sawFloat bool
}

// fewValues is the most that are faster to compare than to hash.
const fewValues = 8

// InSet reports whether a set has v.
func (m *Members) InSet(set *gtype.Set, v gtype.Value) bool {
	switch v.(type) {
	case gtype.String, *gtype.Vertex, *gtype.Edge: // which are equal only to values of the same key
		return set.Has(v)
	}
	return m.InList(set.Items(), v)
}

// InList reports whether a list has v. An index is made only at the second call.
func (m *Members) InList(values gtype.List, v gtype.Value) bool {
	if m.asked && len(values) > fewValues {
		values = m.bucket(values, v)
	}
	m.asked = true
	return slices.ContainsFunc(values, func(other gtype.Value) bool { return gtype.Equal(v, other) })
}

// bucket returns those of values that may be equal to v.
func (m *Members) bucket(values gtype.List, v gtype.Value) gtype.List {
	if m.buckets == nil {
		m.buckets = map[traverse.Key]gtype.List{}
	}
	for _, added := range values[m.indexed:] {
		key := m.key(added)
		m.buckets[key] = append(m.buckets[key], added)
	}
	m.indexed = len(values)
	key := m.key(v)
	if m.sawFloat && !m.coarse {
		*m = Members{asked: true, coarse: true}
		return m.bucket(values, v)
	}
	return m.buckets[key]
}

func (m *Members) key(v gtype.Value) traverse.Key {
	plain, _ := m.plain(v)
	return gtype.KeyOf(plain)
}

// plain leaves out of v whatever equal values may differ in. It never fails.
func (m *Members) plain(v gtype.Value) (gtype.Value, error) {
	if at, isDate := gtype.TimeOf(v); isDate {
		return gtype.Long(at.UnixMicro()), nil
	}
	switch v := v.(type) {
	case gtype.Float:
		m.sawFloat = true
	case *gtype.Path:
		return m.plain(v.Objects)
	case *gtype.BulkSet:
		return m.plain(&v.Set)
	case *gtype.Property:
		if v.OfVertex() {
			return gtype.String(v.ID()), nil
		}
		return m.plain(v.Value)
	}
	if !gtype.IsNumber(v) {
		return gtype.ConvertParts(v, m.plain)
	}
	f := gtype.Float64(v)
	if m.coarse {
		f = float64(float32(f))
	}
	if f == 0 {
		f = 0 // and not -0
	}
	return gtype.Double(f), nil
}

// SetOf returns the set that a value is, or nil.
func SetOf(v gtype.Value) *gtype.Set {
	if counted, ok := v.(*gtype.BulkSet); ok {
		return &counted.Set
	}
	set, _ := v.(*gtype.Set)
	return set
}

func within(p gtype.P) Test {
	var members Members
	if len(p.Args) == 1 {
		if set := SetOf(p.Args[0]); set != nil {
			return func(v gtype.Value) bool { return members.InSet(set, v) }
		}
	}
	values := Operands(p)
	return func(v gtype.Value) bool { return members.InList(values, v) }
}
