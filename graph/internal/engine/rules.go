package engine

import (
	"cmp"
	"strconv"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// checkFields holds properties to what their type declares.
func checkFields(owner string, declared []types.Property, props string) error {
	if len(declared) == 0 {
		return nil
	}
	fields := value.Parse(props)
	for _, p := range declared {
		if want := checkField(p, fields.Get(p.Name)); want != "" {
			return fault.Invalid.Errorf("the property %s of %s must be %s", p.Name, owner, want)
		}
	}
	return nil
}

// checkField returns what a value should have been, or nothing if it is right.
func checkField(p types.Property, text string) (want string) {
	switch {
	case text == "null" && p.Required:
		return "given: it is required"
	case text == "null":
		return ""
	case p.Cardinality == "" && !hasType(text, p.Type):
		return "a single " + p.Type + ", and " + fault.Quote(text) + " is not"
	case p.Cardinality == "":
		return ""
	case text[0] != '[':
		return "a " + p.Cardinality + " of " + p.Type + ", written as an array"
	}
	seen := map[string]bool{}
	for _, element := range value.Elements(text) {
		key, _ := value.Key(element)
		if key = cmp.Or(key, element); !hasType(element, p.Type) {
			return "a " + p.Cardinality + " of " + p.Type + ", and " + fault.Quote(element) + " is none"
		}
		if p.Cardinality == "set" && seen[key] {
			return "a set, and " + fault.Quote(element) + " is in it twice"
		}
		seen[key] = true
	}
	return ""
}

func hasType(text, name string) bool {
	switch name {
	case "string":
		return text[0] == '"'
	case "bool":
		return text == "true" || text == "false"
	case "object":
		return text[0] == '{'
	case "float":
		return text[0] == '-' || (text[0] >= '0' && text[0] <= '9')
	}
	_, signed := strconv.ParseInt(text, 10, 64)
	_, unsigned := strconv.ParseUint(text, 10, 64)
	return signed == nil || unsigned == nil
}

func checkFilters(id edgeID, filters []types.Index, props string) error {
	if len(filters) == 0 {
		return nil
	}
	fields := value.Parse(props)
	for _, f := range filters {
		if _, ok := value.FilterKey(fields.Get(f.Name)); !ok {
			return fault.Invalid.Errorf("%s is a filter, so in the %s it must be one string, number or boolean, within the limit of %d bytes", f.Name, id, valid.MaxFilterValue)
		}
	}
	return nil
}

// admit checks that an edge may be written with these properties.
func (d *draft) admit(e *edgeDraft, props string) error {
	var to mark
	if !e.typ.OneWay || !d.catalog { // an audit trail's edges lead to names that anybody may use as ids
		to = d.mark(e.to)
	}
	return cmp.Or(d.mark(e.from).refuse(e.from), to.refuse(e.to), d.fits(e, props))
}

// fits is admit, whatever the marks of the ends.
func (d *draft) fits(e *edgeDraft, props string) error {
	return cmp.Or(
		d.checkEnd(e, e.from, e.typ.From), d.checkEnd(e, e.to, e.typ.To),
		checkFields(e.typ.Name, e.typ.Properties, props), checkFilters(e.edgeID, e.typ.Filters, props))
}

// checkEnd locks the vertex, so that it cannot be deleted under the edge.
func (d *draft) checkEnd(e *edgeDraft, id string, label uint32) error {
	if label == 0 {
		return nil
	}
	switch _, v := d.vertex(id); v.Label {
	case label:
		return nil
	case 0:
		return fault.NotFound.Errorf("the %s needs the object %s of type %s: add that first", e.edgeID, fault.Quote(id), labelName(d.types.Stored, label))
	default:
		return fault.Invalid.Errorf("the %s needs %s to be of type %s, not %s", e.edgeID, fault.Quote(id), labelName(d.types.Stored, label), labelName(d.types.Stored, v.Label))
	}
}

// checkRoom checks that the multiplicity allows one more edge. A parked edge keeps its place.
func (d *draft) checkRoom(e *edgeDraft) error {
	for _, h := range e.halves {
		if l := h.list; e.typ.Single(l.code.Incoming()) && l.count+d.parkedCount(l.id, l.code) > 0 {
			return fault.Conflict.Errorf("%s is %s, and %s has such an edge already: delete that first", e.typ.Name, e.typ.Multiplicity, fault.Quote(l.id))
		}
	}
	return nil
}

func (d *draft) parkedCount(id string, code layout.List) uint64 {
	if !d.anyMarks() {
		return 0
	}
	return d.list(id, code.Park()).count
}
