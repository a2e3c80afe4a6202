package watch

import (
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Selection says where a watch starts and what it gives: see graph.WatchSelection.
type Selection struct {
	After kcv.Token
	Since time.Time
	Types []string
}

// maxTypes bounds the names in a Selection.
const maxTypes = 2000

// typeName tells a vertex type from an edge type of the same name.
type typeName struct {
	name string
	edge bool
}

// filter picks the changes of some types or, if it has none, of all but the reserved ones.
type filter struct {
	asked    map[typeName]uint32 // the number that each had when the watch began
	restored uint64              // of the schema then
	vertices bool                // whether any is a vertex type

	// names has all that it has known them and their inverses by.
	names map[string]bool

	// wanted has their own names in set, which is the last schema that it met.
	set    *types.Set
	wanted map[typeName]bool
}

func newFilter(set *types.Set, names []string) (*filter, error) {
	if len(names) > maxTypes {
		return nil, fault.Invalid.Errorf("types has %d names, past the limit of %d", len(names), maxTypes)
	}
	f := &filter{asked: map[typeName]uint32{}, names: map[string]bool{}}
	for _, name := range names {
		label, side, err := set.Named(name)
		if err != nil {
			return nil, err
		}
		if label != nil {
			f.asked[typeName{name, false}] = label.ID
			f.vertices = true
		}
		if side.Edge != nil {
			f.asked[typeName{name, true}] = side.ID
			f.names[side.Name] = true
		}
		f.names[name] = true
		f.restored = set.Restored
	}
	return f, nil
}

// use finds the types in a schema: by number, which outlasts a rename, or else by name.
func (f *filter) use(set *types.Set) {
	if set == f.set || len(f.asked) == 0 {
		return
	}
	f.set = set
	f.wanted = map[typeName]bool{}
	for t, number := range f.asked {
		if set.Restored != f.restored { // numbers have other meanings across a restore
			number = 0
		}
		side, named := set.FindSide(t.name)
		switch {
		case !t.edge && set.LabelName(number) != "":
			t.name = set.LabelName(number)
		case t.edge && set.Edge(number) != nil:
			t.name = set.Edge(number).Name
		case t.edge && named:
			t.name = side.Name
		}
		f.wanted[t] = true
		f.names[t.name] = true
	}
}

// wants reads no properties, which another watcher may be redacting.
func (f *filter) wants(c *Change) bool {
	switch {
	case len(f.asked) == 0:
		return !c.reserved
	case c.Kind == event.Restored:
		return true
	case c.Kind.OfSchema():
		name, newName := c.Names()
		wanted := f.names[name] || f.names[newName]
		if wanted && newName != "" {
			f.names[newName] = true
		}
		return wanted
	case c.TypeName == "": // an id that has no object, or none any more
		return f.vertices
	}
	return f.wanted[typeName{c.TypeName, c.Kind.OfEdge()}]
}

// pick returns those of shown whose changes are wanted. That is shown itself if all are.
func pick[T any](f *filter, changes []Change, shown []T) []T {
	first := 0
	for first < len(changes) && f.wants(&changes[first]) {
		first++
	}
	picked := slices.Clip(shown[:first])
	for i := first + 1; i < len(changes); i++ {
		if f.wants(&changes[i]) {
			picked = append(picked, shown[i])
		}
	}
	return picked
}

// wantsAny reports whether pick would return anything.
func (f *filter) wantsAny(changes []Change) bool {
	for i := range changes {
		if f.wants(&changes[i]) {
			return true
		}
	}
	return false
}

// wantsEdges reports whether it wants those of the type with a number.
func (f *filter) wantsEdges(set *types.Set, number uint32) bool {
	f.use(set)
	t := set.Edge(number)
	return t != nil && (len(f.asked) == 0 || f.wanted[typeName{t.Name, true}])
}
