package plan

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
)

// Scoped returns what a name stands for at a traverser: a key of the map that it is on, a side effect, or a label of its path.
func (c *Compiler) Scoped(t traverse.Traverser, pop gtype.Enum, name string) (_ gtype.Value, found bool, _ error) {
	if m, ok := t.Value.(*gtype.Map); ok {
		if v, found := m.Get(gtype.String(name)); found {
			return v, true, nil
		}
	}
	if effect := c.SideEffects[name]; effect != nil {
		v, err := effect.Get()
		return v, true, err
	}
	v, found := Labelled(t.Path, pop, name)
	if list, ok := v.(gtype.List); ok && pop != gtype.First && pop != gtype.Last {
		_, err := c.Made(list)
		return v, found, err
	}
	return v, found, nil
}

// Members returns the values of the side effect that a name stands for at a traverser, if aggregate fills it, and otherwise
// nil. Unlike Scoped it copies nothing, so the set must not be kept. It is for within and without.
func (c *Compiler) Members(t traverse.Traverser, name string) *gtype.Set {
	if m, ok := t.Value.(*gtype.Map); ok && m.Find(gtype.String(name)) >= 0 {
		return nil
	}
	if effect := c.SideEffects[name]; effect != nil && effect.Filling != nil {
		return effect.Filling.Members()
	}
	return nil
}

// Labelled returns the first, the last or all of the values with a label in a path.
func Labelled(p *traverse.Path, pop gtype.Enum, label string) (_ gtype.Value, found bool) {
	var values gtype.List
	for ; p != nil; p = p.Before {
		if !slices.Contains(p.Labels, label) {
			continue
		}
		if pop == gtype.Last {
			return p.Value, true
		}
		values = append(values, p.Value)
	}
	slices.Reverse(values)
	switch {
	case len(values) == 0:
		return nil, false
	case pop == gtype.All:
		return values, true
	case pop == gtype.First, len(values) == 1:
		return values[0], true
	}
	return values, true
}
