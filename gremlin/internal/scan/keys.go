package scan

import (
	"slices"

	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/predicate"
	"github.com/taograph/taograph/gremlin/internal/props"
)

// Keys is where an index or a filter holds the values that pass a predicate. It may hold others there too.
type Keys struct {
	// Values has single keys, and Range, unless nil, all the others.
	Values []string
	Range  *value.Condition
	// Exact is set if all that a filter of edges holds under Values passes.
	Exact bool
}

// KeysOf returns those of a predicate that compiles. ok is false if they may be anywhere.
func KeysOf(p gtype.P) (_ Keys, ok bool) {
	switch p.Name {
	case "eq", "within":
		return keysOfValues(predicate.Operands(p))
	case "or":
		return keysOfAny(p.Args)
	case "startingWith":
		prefix, ok := p.Args[0].(gtype.String)
		return Keys{Range: new(value.StartingWith("", string(prefix)))}, ok
	case "and":
		for _, part := range p.Args {
			if keys, ok := KeysOf(part.(gtype.P)); ok && (keys.Range == nil || part.(gtype.P).Name == "startingWith") {
				keys.Exact = false
				return keys, true
			}
		}
	}
	var low, high props.Bound
	for _, b := range Bounds(p) {
		if b.Low {
			low = b.Bound
		} else {
			high = b.Bound
		}
	}
	if low.Value == nil && high.Value == nil {
		return Keys{}, false
	}
	found, ok := props.Between(low, high)
	if !ok {
		return Keys{}, false
	}
	where, err := value.ParseWhere(`{"":` + found.Range + "}")
	if err != nil {
		return Keys{}, false
	}
	return Keys{Values: keysOfTexts(nil, found.Values), Range: &where[0]}, true
}

func keysOfTexts(keys, texts []string) []string {
	for _, text := range texts {
		key, _ := value.Key(text) // which is of a single value
		keys = append(keys, key)
	}
	return keys
}

func keysOfValues(values gtype.List) (Keys, bool) {
	keys := Keys{Exact: true}
	for _, v := range values {
		if v == nil { // which no property has
			continue
		}
		found, ok := props.Equal(v)
		if !ok {
			return keys, false
		}
		keys.Values, keys.Exact = keysOfTexts(keys.Values, found.Values), keys.Exact && found.Exact
	}
	return keys.sorted(), true
}

func keysOfAny(predicates gtype.List) (Keys, bool) {
	all := Keys{Exact: true}
	for _, p := range predicates {
		keys, ok := KeysOf(p.(gtype.P))
		if !ok || keys.Range != nil {
			return all, false
		}
		all.Values, all.Exact = append(all.Values, keys.Values...), all.Exact && keys.Exact
	}
	return all.sorted(), true
}

func (k Keys) sorted() Keys {
	slices.Sort(k.Values)
	k.Values = slices.Compact(k.Values)
	return k
}

// Bound is a low or a high one that a value must keep to.
type Bound struct {
	props.Bound
	Low bool
}

// Bounds returns those that a predicate which compiles sets. It may test more than those: see IsRange.
func Bounds(p gtype.P) (bounds []Bound) {
	args := predicate.Operands(p)
	bound := func(at int, low, inclusive bool) Bound {
		return Bound{props.Bound{Value: args[at], Inclusive: inclusive}, low}
	}
	switch p.Name {
	case "gt", "gte":
		return []Bound{bound(0, true, p.Name == "gte")}
	case "lt", "lte":
		return []Bound{bound(0, false, p.Name == "lte")}
	case "eq":
		return []Bound{bound(0, true, true), bound(0, false, true)}
	case "between", "inside":
		return []Bound{bound(0, true, p.Name == "between"), bound(1, false, false)}
	case "and":
		for _, part := range args {
			bounds = append(bounds, Bounds(part.(gtype.P))...)
		}
	}
	return bounds
}

// IsRange reports whether a predicate tests nothing but its Bounds.
func IsRange(p gtype.P) bool {
	if p.Name == "and" {
		return !slices.ContainsFunc(p.Args, func(part gtype.Value) bool { return !IsRange(part.(gtype.P)) })
	}
	return len(Bounds(p)) > 0
}
