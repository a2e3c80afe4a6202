package scan

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/scan"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Search is what is known of the objects that are wanted. It finds them all, and perhaps others, so its caller tests each.
type Search struct {
	// Label, unless nil, is the test that their types' names pass. Labels has the names that it mentions, in order.
	Label  func(string) bool
	Labels []string
	Where  []Where
	// Either, unless empty, has searches of which one finds each of the objects.
	Either []*Search
	// OrderBy, unless empty, is a key in whose order an index is to be read, if one can be.
	OrderBy    string
	Descending bool

	set   *types.Set // for which the parts are
	parts []Part
}

// Where is a predicate that one of a property's values passes.
type Where struct {
	Key string
	P   gtype.P
}

// Part is how the objects of one type are found.
type Part struct {
	Label *types.Label
	// Lookups may overlap. Without any, every object is read.
	Lookups []scan.Lookup
	// Ordered is set if the first of them is in the order that was asked for.
	Ordered bool
}

// Parts returns one for each type that may have a match. If a label is unknown, its first error asks for a fresh schema.
func (q *Search) Parts(c *plan.Compiler, set *types.Set) ([]Part, error) {
	if set == q.set {
		return q.parts, nil
	}
	first := q.set == nil
	q.set, q.parts = set, nil
	known := 0
	for i := range set.Labels {
		label := &set.Labels[i]
		_, named := slices.BinarySearch(q.Labels, label.Name)
		if named {
			known++
		}
		if q.admits(label) && (named || shows(c, label)) {
			q.parts = append(q.parts, q.part(label))
		}
	}
	if first && (known < len(q.Labels) || set.Known() != nil) {
		return nil, errOldSchema
	}
	return q.parts, nil
}

func (q *Search) admits(label *types.Label) bool {
	either := len(q.Either) == 0 || slices.ContainsFunc(q.Either, func(one *Search) bool { return one.admits(label) })
	return either && (q.Label == nil || q.Label(label.Name))
}

// part goes by Either only where no index serves the rest, and one serves each of those.
func (q *Search) part(label *types.Label) Part {
	part := q.ownPart(label)
	if len(part.Lookups) > 0 {
		return part
	}
	for _, one := range q.Either {
		if !one.admits(label) {
			continue
		}
		lookups := (&Search{Where: slices.Concat(q.Where, one.Where)}).ownPart(label).Lookups
		if len(lookups) == 0 {
			return Part{Label: label}
		}
		part.Lookups = append(part.Lookups, lookups...)
	}
	return part
}

func (q *Search) ownPart(label *types.Label) Part {
	part := Part{Label: label}
	if len(label.Indexes) == 0 {
		return part
	}
	where, strays := q.conditions(label)
	best, found := scan.BestLookup(label, where, "")
	if q.OrderBy != "" {
		if ordered, ok := scan.BestLookup(label, where, q.OrderBy); ok && !best.Better(ordered) {
			best, found, part.Ordered = ordered, true, true
		}
	}
	if !found {
		return part
	}
	part.Lookups = []scan.Lookup{best}
	for _, field := range best.Index().On {
		at := slices.IndexFunc(where, func(c value.Condition) bool { return c.Field == field })
		if at < 0 {
			break
		}
		if _, listed := where[at].Values(); listed {
			continue
		}
		if len(strays[field]) > 0 {
			more, ok := lookupOf(best.Index(), where, value.OneOf(field, strays[field]))
			if !ok {
				return Part{Label: label}
			}
			part.Lookups = append(part.Lookups, more)
		}
		break // an index serves one range
	}
	return part
}

// lookupOf returns the lookup of one index, with a condition in place of any other on its field.
func lookupOf(x types.Index, where value.Where, c value.Condition) (scan.Lookup, bool) {
	where = slices.DeleteFunc(slices.Clone(where), func(other value.Condition) bool { return other.Field == c.Field })
	return scan.BestLookup(&types.Label{Indexes: []types.Index{x}}, append(where, c), "")
}

// conditions returns one for each indexed field that it can. strays has the keys that a match may have outside a field's range.
func (q *Search) conditions(label *types.Label) (where value.Where, strays map[string][]string) {
	strays = map[string][]string{}
	var fields []string
	for _, x := range label.Indexes {
		fields = append(fields, x.On...)
	}
	for _, field := range slices.Compact(slices.Sorted(slices.Values(fields))) {
		keys, ok := q.keysOf(label, field)
		switch {
		case ok && keys.Range == nil:
			where = append(where, value.OneOf(field, keys.Values))
		case ok:
			keys.Range.Field = field
			where, strays[field] = append(where, *keys.Range), keys.Values
		}
	}
	return where, strays
}

// keysOf returns the fewest that the predicates on a field allow. Each may pass another of its values, unless it has only one.
func (q *Search) keysOf(label *types.Label, field string) (best Keys, found bool) {
	var predicates gtype.List
	for _, w := range q.Where {
		if w.Key == field {
			predicates = append(predicates, w.P)
		}
	}
	single := slices.ContainsFunc(label.Properties, func(p types.Property) bool {
		return p.Name == field && p.Cardinality == ""
	})
	if single && label.Checking.Job == "" && len(predicates) > 1 {
		return KeysOf(gtype.P{Name: "and", Args: predicates})
	}
	size := func(k Keys) int {
		if k.Range != nil {
			return plan.Many
		}
		return len(k.Values)
	}
	for _, p := range predicates {
		if keys, ok := KeysOf(p.(gtype.P)); ok && (!found || cmp.Less(size(keys), size(best))) {
			best, found = keys, true
		}
	}
	return best, found
}

// Having returns an ordered part cut down to the objects that have one key for OrderBy.
func (q *Search) Having(part Part, key string) Part {
	where, _ := q.conditions(part.Label)
	l, ok := lookupOf(part.Lookups[0].Index(), where, value.OneOf(q.OrderBy, []string{key}))
	if !ok {
		return Part{Label: part.Label}
	}
	return Part{Label: part.Label, Lookups: []scan.Lookup{l}}
}
