package scalar

import (
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

const aList = "a list, a set or a path, such as fold() makes"

type listFunction func(_ step, a, b gtype.List) (gtype.Value, error)

func onLists(fn listFunction) plan.Build { return binary(fn.call) }

func (fn listFunction) call(s step, a, b gtype.Value) (gtype.Value, error) {
	first, ok := gtype.Elements(a)
	if !ok {
		return nil, s.Needs(aList, a)
	}
	second, ok := gtype.Elements(b)
	if !ok {
		return nil, s.Needs("an argument that is "+aList, b)
	}
	return fn(s, first, second)
}

func combine(s step, a, b gtype.List) (gtype.Value, error) {
	return s.Made(append(append(make(gtype.List, 0, len(a)+len(b)), a...), b...))
}

func product(s step, a, b gtype.List) (gtype.Value, error) {
	const pairBytes = 5 * gtype.ItemBytes
	if err := s.Room(int64(len(a)) * int64(len(b)) * pairBytes); err != nil {
		return nil, err
	}
	pairs := make(gtype.List, 0, len(a)*len(b))
	for _, x := range a {
		for _, y := range b {
			pairs = append(pairs, gtype.List{x, y})
		}
	}
	return s.MadeWhole(pairs)
}

// roomForSets makes sure of the memory for sets of two lists, whose keys may be as large as their values.
func (s step) roomForSets(a, b gtype.List) error {
	return s.Room(int64(len(a)+len(b))*gtype.EntryBytes + int64(gtype.Size(a)+gtype.Size(b)))
}

// addThose adds to a set those of some values that are in others, or those that are not.
func addThose(set *gtype.Set, values, others gtype.List, in bool) *gtype.Set {
	index := gtype.NewSet(others...)
	for _, v := range values {
		if index.Has(v) == in {
			set.Add(v)
		}
	}
	return set
}

// onSets returns the function of a step whose result is a set.
func onSets(fn func(a, b gtype.List) *gtype.Set) listFunction {
	return func(s step, a, b gtype.List) (gtype.Value, error) {
		if err := s.roomForSets(a, b); err != nil {
			return nil, err
		}
		return s.Made(fn(a, b))
	}
}

var (
	difference = onSets(func(a, b gtype.List) *gtype.Set { return addThose(new(gtype.Set), a, b, false) })
	intersect  = onSets(func(a, b gtype.List) *gtype.Set { return addThose(new(gtype.Set), a, b, true) })
	disjunct   = onSets(func(a, b gtype.List) *gtype.Set { return addThose(addThose(new(gtype.Set), a, b, false), b, a, false) })
	union      = onSets(func(a, b gtype.List) *gtype.Set { return gtype.NewSet(slices.Concat(a, b)...) })
)

// merge makes a set of two lists, or one map of two, where the argument's value wins for a key that both have.
func merge(s step, a, b gtype.Value) (gtype.Value, error) {
	first, ok := a.(*gtype.Map)
	if !ok {
		return union.call(s, a, b)
	}
	second, ok := b.(*gtype.Map)
	if !ok {
		return nil, s.Needs("a map to merge with a map", b)
	}
	return s.Made(gtype.NewMap(slices.Concat(first.Entries(), second.Entries())...))
}
