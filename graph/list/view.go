package list

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
)

// Filter is an index of a list, with the key of a value if a read asks for one.
type Filter struct {
	ID    uint32
	Test  Test
	Field string
	Key   string
}

// Test is how a Filter compares values with its Key. Only Equal names a View.
type Test uint8

// The kinds of Test.
const (
	Equal Test = iota
	NotEqual
	In // Key is any number of keys, joined
)

// Keys yields the keys that f names.
func (f Filter) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		key, rest := value.CutKey(f.Key)
		for key != "" && yield(key) {
			key, rest = value.CutKey(rest)
		}
	}
}

// Admits reports whether an edge passes f's test.
func (f Filter) Admits(e Edge) bool {
	has := f.KeyOf(e)
	for key := range f.Keys() {
		if key == has {
			return f.Test != NotEqual
		}
	}
	return f.Test == NotEqual
}

// View returns the name of the edges that f selects.
func (f Filter) View() View { return NewView(f.ID, f.Key) }

// KeyOf returns the key under which f holds an edge.
func (f Filter) KeyOf(e Edge) string {
	key, _ := value.FilterKey(value.Parse(e.Props).Get(f.Field))
	return key
}

// View names the edges of a list that have one value in a filter: the filter's number, then
// the value's key. Without a key it is the prefix of all the filter's views.
type View string

// NewView returns the View of a filter and a value's key.
func NewView(filter uint32, key string) View {
	return View(enc.Freeze(append(binary.AppendUvarint(nil, uint64(filter)), key...)))
}

// Filter returns the number of v's filter.
func (v View) Filter() uint32 { return v.filter().ID }

// filter lacks the name of the field.
func (v View) filter() Filter {
	r := enc.NewReader(string(v))
	return Filter{ID: uint32(r.Uvarint()), Key: r.Rest()}
}

// viewsOf returns the view that each filter puts an edge in.
func viewsOf(filters []types.Index, e Edge) []View {
	if len(filters) == 0 {
		return nil
	}
	fields := value.Parse(e.Props)
	views := make([]View, len(filters))
	for i, f := range filters {
		key, _ := value.FilterKey(fields.Get(f.Name))
		views[i] = NewView(f.ID, key)
	}
	return views
}

// viewDeltas tells caches of each view that an update touches.
func (l *longList) viewDeltas(u Update) (deltas []ViewDelta) {
	if len(u.Filters) == 0 {
		return nil
	}
	touched := map[View]*ViewDelta{}
	touch := func(v View) *ViewDelta {
		if touched[v] == nil {
			touched[v] = &ViewDelta{View: v, Count: l.countOutside(v)}
		}
		return touched[v]
	}
	for i, e := range u.Added {
		for _, v := range viewsOf(u.Filters, e) {
			d := touch(v)
			d.Count++
			d.Added = append(d.Added, i)
		}
	}
	for _, e := range u.Removed {
		for _, v := range viewsOf(u.Filters, e) {
			touch(v).Count-- // which is wrong only while the filter is being built, and so has no reader
		}
	}
	for e := range l.inline.All() {
		for _, v := range viewsOf(u.Filters, e) {
			if d := touched[v]; d != nil {
				d.Count++
			}
		}
	}
	for _, d := range touched {
		deltas = append(deltas, *d)
	}
	slices.SortFunc(deltas, func(a, b ViewDelta) int { return cmp.Compare(a.View, b.View) })
	return deltas
}
