package graph

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/taograph/taograph/graph/internal/schema"
	"github.com/taograph/taograph/internal/fault"
)

// maxNames bounds the types that are applied at once, and the properties of each.
const maxNames = 2000

// inOrder yields a map by name, so that errors and numbers do not depend on chance.
func inOrder[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, name := range slices.Sorted(maps.Keys(m)) {
			if !yield(name, m[name]) {
				return
			}
		}
	}
}

// validate checks what can be told without the stored schema.
func (s Schema) validate() error {
	if len(s.Vertices)+len(s.Edges) > maxNames {
		return fault.TooLarge.Errorf("the schema is past the limit of %d types", maxNames)
	}
	for name, t := range inOrder(s.Vertices) {
		if err := cmp.Or(checkName(name), t.validate()); err != nil {
			return fmt.Errorf("the vertex type %s: %w", fault.Quote(name), err)
		}
	}
	inverses := map[string]string{}
	for name, t := range inOrder(s.Edges) {
		_, declared := s.Edges[t.Inverse]
		err := cmp.Or(checkName(name), t.validate(), t.checkRankings())
		switch {
		case err != nil || t.Inverse == "":
		case t.Inverse == name:
			err = fault.Invalid.Errorf("it is its own inverse: declare it symmetric instead")
		case declared:
			err = fault.Invalid.Errorf("its inverse %s is an edge type too: declare that only as the inverse", fault.Quote(t.Inverse))
		case inverses[t.Inverse] != "":
			err = fault.Invalid.Errorf("%s is the inverse of both %s and %s", t.Inverse, inverses[t.Inverse], name)
		default:
			err = checkName(t.Inverse)
			inverses[t.Inverse] = name
		}
		if err != nil {
			return fmt.Errorf("the edge type %s: %w", fault.Quote(name), err)
		}
	}
	return nil
}

func (t VertexType) validate() error {
	var names []string
	for _, x := range t.Indexes {
		if len(x.On) == 0 {
			return fault.Invalid.Errorf("the index %s needs its fields, as on: [FIELD]", fault.Quote(x.Name))
		}
		if err := checkNames("fields in an index", x.On); err != nil {
			return err
		}
		names = append(names, x.Name)
	}
	return cmp.Or(checkNames("indexes", names), checkProperties(t.Properties), checkTTL(t.TTL))
}

func (t EdgeType) validate() error {
	multiplicity := cmp.Or(t.Multiplicity, "simple")
	switch {
	case t.Symmetric && t.OneWay, t.Inverse != "" && (t.Symmetric || t.OneWay):
		return fault.Invalid.Errorf("it can have only one of inverse, symmetric and one_way")
	case t.Tombstones < 0 && t.Tombstones != NoTombstones:
		return fault.Invalid.Errorf("its tombstones cannot be negative")
	case t.KeepNewest != nil && *t.KeepNewest < 0:
		return fault.Invalid.Errorf("its keep_newest cannot be negative")
	case t.Symmetric && (t.From != t.To || multiplicity == "one_to_many" || multiplicity == "many_to_one"):
		return fault.Invalid.Errorf("it is symmetric, so its two ends must have the same type and multiplicity")
	case t.Symmetric && ((t.Owns != nil && *t.Owns) || (t.Private != nil && *t.Private)):
		return fault.Invalid.Errorf("it is symmetric, and owns and private need a from end that differs from the to end")
	case t.OneWay && (t.To != "" || strings.HasPrefix(multiplicity, "one_to_")):
		return fault.Invalid.Errorf("it is one_way, so nothing is stored at its to end to hold that to a type or a multiplicity")
	case len(t.placement()) > 0 && t.From+t.To != "":
		return fault.Invalid.Errorf("it names the types of its ends, so it must be in the first database, with the objects: " +
			"leave out databases, or from and to")
	case len(t.placement()) > 1 && strings.Contains(multiplicity, "_to_"):
		return fault.Invalid.Errorf("it is %s, which cannot be held to across databases: give it one", multiplicity)
	case len(t.placement()) > 0 && t.placement()[0] < 0:
		return fault.Invalid.Errorf("its databases are numbered from 0")
	}
	for _, field := range t.Filters {
		if p := t.Properties[field]; p.Type == "object" || cmp.Or(p.Cardinality, "single") != "single" {
			return fault.Invalid.Errorf("its filter %s must be a single string, number or boolean", fault.Quote(field))
		}
	}
	return cmp.Or(oneOf("multiplicity", multiplicity, "simple", "multi", "one_to_one", "one_to_many", "many_to_one"),
		checkNames("filters", t.Filters), checkProperties(t.Properties), checkTTL(t.TTL))
}

func checkTTL(ttl *Duration) error {
	if ttl != nil && *ttl != 0 && time.Duration(*ttl) < time.Millisecond {
		return fault.Invalid.Errorf("its ttl is %v: it must be at least 1ms, or 0s for none", time.Duration(*ttl))
	}
	return nil
}

// maxRankings bounds those of one type, each of which reads the log.
const maxRankings = 16

func (t EdgeType) checkRankings() error {
	for i, r := range t.Rankings {
		switch {
		case r.List == "":
			return fault.Invalid.Errorf("a ranking needs its list: the type's own name, or its inverse")
		case r.Window < 0:
			return fault.Invalid.Errorf("the window of a ranking cannot be negative")
		case time.Duration(r.Window)%time.Microsecond != 0:
			return fault.Invalid.Errorf("the window of a ranking must be a whole number of microseconds")
		case i == maxRankings:
			return fault.Invalid.Errorf("it has %d rankings, past the limit of %d", len(t.Rankings), maxRankings)
		case slices.Contains(t.Rankings[:i], r):
			return fault.Invalid.Errorf("a ranking of %s stands twice", fault.Quote(r.List))
		}
	}
	return nil
}

// placement returns the type's databases as they are stored.
func (t EdgeType) placement() []int {
	numbers := slices.Compact(slices.Sorted(slices.Values(t.Databases)))
	if slices.Equal(numbers, []int{0}) {
		return nil
	}
	return numbers
}

func checkProperties(properties map[string]Property) error {
	if len(properties) > maxNames {
		return fault.TooLarge.Errorf("it is past the limit of %d properties", maxNames)
	}
	for name, p := range inOrder(properties) {
		err := cmp.Or(checkName(name), oneOf("type", p.Type, "string", "int", "float", "bool", "object", schema.Any),
			oneOf("cardinality", cmp.Or(p.Cardinality, "single"), "single", "list", "set"))
		if err == nil && p.Type == schema.Any && p != (Property{Type: p.Type}) {
			err = fault.Invalid.Errorf("the type %s removes its declaration, so it takes no cardinality and cannot be required", p.Type)
		}
		if err != nil {
			return fmt.Errorf("the property %s: %w", fault.Quote(name), err)
		}
	}
	return nil
}

func oneOf(setting, given string, choices ...string) error {
	if !slices.Contains(choices, given) {
		return fault.Invalid.Errorf("%s is %s, not one of %s", setting, fault.Quote(given), strings.Join(choices, ", "))
	}
	return nil
}

func checkNames(what string, names []string) error {
	if len(names) > schema.MaxIndexes {
		return fault.Invalid.Errorf("%d %s is past the limit of %d", len(names), what, schema.MaxIndexes)
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fault.Invalid.Errorf("%s stands twice among its %s", fault.Quote(name), what)
		}
		if err := checkName(name); err != nil {
			return err
		}
	}
	return nil
}

func checkName(name string) error {
	const longest = 255
	unprintable := strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
	if name == "" || len(name) > longest || !utf8.ValidString(name) || unprintable || name != strings.TrimSpace(name) {
		return fault.Invalid.Errorf("the name %s is not 1 to %d bytes of printable text with no space at either end",
			fault.Quote(name), longest)
	}
	return nil
}
