package engine

import (
	"cmp"
	"strconv"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// CheckFields holds properties to what their type declares.
func CheckFields(owner string, declared []types.Property, props string) error {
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
		return "a single " + p.Type + ", and " + fault.QuoteJSON(text) + " is not"
	case p.Cardinality == "":
		return ""
	case text[0] != '[':
		return "a " + p.Cardinality + " of " + p.Type + ", written as an array"
	}
	seen := map[string]bool{}
	for _, element := range value.Elements(text) {
		key, _ := value.Key(element)
		key = cmp.Or(key, element)
		if !hasType(element, p.Type) {
			return "a " + p.Cardinality + " of " + p.Type + ", and " + fault.QuoteJSON(element) + " is none"
		}
		if p.Cardinality == "set" && seen[key] {
			return "a set, and " + fault.QuoteJSON(element) + " is in it twice"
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

// CheckFilters checks that some filters can hold the edge with these properties.
func (e *Edge) CheckFilters(filters []types.Index, props string) error {
	if len(filters) == 0 {
		return nil
	}
	fields := value.Parse(props)
	for _, f := range filters {
		field := fields.Find(f.Name)
		if _, ok := value.FilterKey(field.Text); !ok || value.PassesForText(field.Tag) {
			return fault.Invalid.Errorf(
				"%s is a filter, so in the %s it must be one string, number or boolean, within the limit of %d bytes",
				f.Name, e.EdgeID, valid.MaxFilterValue)
		}
	}
	return nil
}

// Check checks that the edge may be written with these properties.
func (e *Edge) Check(props string) error {
	d := e.draft()
	var to Mark
	if !e.Type.OneWay || !d.transaction.Catalog { // an audit trail's edges lead to names that anybody may use as ids
		to = d.Mark(e.To)
	}
	return cmp.Or(d.Mark(e.From).Refuse(e.From), to.Refuse(e.To), e.CheckType(props))
}

// CheckType is Check, whatever the marks of the ends.
func (e *Edge) CheckType(props string) error {
	return cmp.Or(
		e.checkEnd(e.From, e.Type.From), e.checkEnd(e.To, e.Type.To),
		checkDeclared(e.Type.Declared(), props), e.CheckFilters(e.Type.Filters, props))
}

// checkEnd locks the vertex, so that it cannot be deleted under the edge.
func (e *Edge) checkEnd(id string, label uint32) error {
	if label == 0 {
		return nil
	}
	d := e.draft()
	switch has := d.LiveVertex(id).Label; has {
	case label:
		return nil
	case 0:
		return fault.NotFound.Errorf("the %s needs the object %s of type %s: add that first",
			e.EdgeID, fault.Quote(id), d.Schema.LabelName(label))
	default:
		return fault.Invalid.Errorf("the %s needs %s to be of type %s, not %s",
			e.EdgeID, fault.Quote(id), d.Schema.LabelName(label), d.Schema.LabelName(has))
	}
}

// checkMultiplicity checks that the type allows one more edge. A parked edge keeps its place.
func (e *Edge) checkMultiplicity() error {
	for _, h := range e.halves {
		if l := h.list; e.Type.Single(l.code.Incoming()) && l.occupied() {
			return fault.Conflict.Errorf("%s is %s, and %s has such an edge already: delete that first",
				e.Type.Name, e.Type.Multiplicity, fault.Quote(l.id))
		}
	}
	return nil
}

// occupied reports whether a list that may hold one edge has one, parked or not, that has not expired.
func (l *edgeList) occupied() bool {
	l.expireOldest(1)
	d := l.row.draft
	if l.count > 0 || !d.anyMarks() {
		return l.count > 0
	}
	parked := d.list(l.id, l.code.Park())
	parked.expireOldest(1)
	return parked.count > 0
}
