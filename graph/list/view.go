package list

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
)

// Filter is an index of a list, with the key of a value if a read asks for one.
type Filter struct {
	ID    uint32
	Field string
	Key   string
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
func (v View) Filter() uint32 {
	r := enc.NewReader(string(v))
	return uint32(r.Uvarint())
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

func countViews(filters []types.Index, edges Edges) map[View]uint64 {
	if len(filters) == 0 {
		return nil
	}
	counts := map[View]uint64{}
	for e := range edges.All() {
		for _, v := range viewsOf(filters, e) {
			counts[v]++
		}
	}
	return counts
}

// viewDeltas tells caches of each view that a change touches.
func viewDeltas(filters []types.Index, removed, added []Edge, counts map[View]uint64) (deltas []ViewDelta) {
	if len(filters) == 0 {
		return nil
	}
	touched := map[View][]int{}
	for _, e := range removed {
		for _, v := range viewsOf(filters, e) {
			touched[v] = nil
		}
	}
	for i, e := range added {
		for _, v := range viewsOf(filters, e) {
			touched[v] = append(touched[v], i)
		}
	}
	for v, which := range touched {
		deltas = append(deltas, ViewDelta{View: v, Count: counts[v], Added: which})
	}
	slices.SortFunc(deltas, func(a, b ViewDelta) int { return cmp.Compare(a.View, b.View) })
	return deltas
}
