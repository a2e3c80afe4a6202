// Package edits keeps what people have added to an entity from being lost to a tool.
//
// People and tools write the same attributes. An entity stores a digest of each text that a tool gave, and a
// tool changes only those. When an entity is replaced, merged or renamed, people's edits are copied along.
package edits

import (
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
)

// SharedTexts are the attributes that both people and tools write.
var SharedTexts = []string{"description", "owner"}

// eventAttributes are those that only events decide.
var eventAttributes = []string{"qualifiedName", "name", "type", "position"}

// ByPerson reports whether an attribute holds a text that no tool gave.
func ByPerson(n *store.Entity, attribute string) bool {
	text := n.Text(attribute)
	return text != "" && store.Digest(text) != n.Observed.Given[attribute]
}

// Offer notes the text that a tool gives an attribute, and reports whether it may be stored.
func Offer(n *store.Entity, attribute, text string) bool {
	free := !ByPerson(n, attribute)
	given := maps.Clone(n.Observed.Given)
	if given == nil {
		given = map[string]string{}
	}
	given[attribute] = store.Digest(text)
	if text == "" {
		delete(given, attribute)
	}
	n.Observed.Given = given
	return free
}

// OfferAll returns a tool's attributes without those that would replace a person's text.
func OfferAll(n *store.Entity, given value.Fields) value.Fields {
	return slice.Filter(given, func(f value.Field) bool {
		switch {
		case !slices.Contains(SharedTexts, f.Name):
			return true
		case f.Text == "null":
			return Offer(n, f.Name, "")
		}
		return Offer(n, f.Name, value.Unquote(f.Text))
	})
}

// OfferLabels returns a tool's labels with those that people gave.
func OfferLabels(n *store.Entity, labels []string) []string {
	all := slice.Distinct(slice.Without(n.Labels, n.Observed.Labels), labels)
	n.Observed.Labels = slice.Distinct(labels)
	return all
}

// editedAttributes returns those that people gave to a dataset or a column.
func editedAttributes(n *store.Entity) value.Fields {
	return slice.Filter(value.Parse(string(n.Attributes)), func(f value.Field) bool {
		return !slices.Contains(eventAttributes, f.Name) && ByPerson(n, f.Name)
	})
}

// Has reports whether people have added anything to a dataset or a column.
func Has(s *store.Session, n *store.Entity) bool {
	return len(n.Labels)+len(n.Tags)+len(n.Custom)+len(n.Business)+len(editedAttributes(n)) > 0 ||
		len(s.Neighbours([]*store.Entity{n}, typesys.ToTerms)[0]) > 0
}

// Copy gives a dataset or a column what people have added to another.
func Copy(s *store.Session, to, from *store.Entity) {
	copyAnnotations(s, to, from)
	custom := map[string]string{}
	maps.Copy(custom, from.Custom)
	maps.Copy(custom, to.Custom)
	to.Custom = custom
	for _, f := range editedAttributes(from) {
		if ByPerson(to, f.Name) {
			if f.Name != "description" && f.Name != "userDescription" {
				continue
			}
			f.Text = value.Quote(mergeTexts(to.Text(f.Name), from.Text(f.Name)))
		}
		to.Attributes, _ = to.Type.Merge(to.Attributes, value.Fields{f}, false) // the two have one type
	}
}

// InheritFromDeleted gives a new entity what people had added to the deleted one whose name it takes.
func InheritFromDeleted(s *store.Session, n, deleted *store.Entity) {
	copyAnnotations(s, n, deleted)
	for _, name := range []string{"description", "userDescription"} {
		if n.Text(name) == "" && ByPerson(deleted, name) {
			text := value.Field{Name: name, Text: deleted.Attribute(name)}
			n.Attributes, _ = n.Type.Merge(n.Attributes, value.Fields{text}, false) // the two have one type
		}
	}
}

// copyAnnotations copies labels, classifications, business attributes and terms.
func copyAnnotations(s *store.Session, to, from *store.Entity) {
	s.Edit(to).Labels = slice.Distinct(to.Labels, from.Labels)
	to.Business = MergeBusiness(to.Business, from.Business)
	for _, t := range from.Tags {
		to.AddTag(t)
	}
	for _, x := range s.Neighbours([]*store.Entity{from}, typesys.ToTerms)[0] {
		l := s.Link(store.KeyAt(to.GUID, x.End, x.GUID))
		if s.Connect(l) {
			l.LinkRecord = x.Link.LinkRecord
		}
	}
}

func mergeTexts(a, b string) string {
	switch {
	case strings.Contains(a, b):
		return a
	case strings.Contains(b, a):
		return b
	}
	return a + "\n\n" + b
}

// MergeBusiness returns business attributes with those of others that they lack, set by set.
func MergeBusiness(first, others catalog.Props) catalog.Props {
	return catalog.Props(mergeObjects(string(first), string(others), 2))
}

func mergeObjects(first, others string, depth int) string {
	if first == "" || first == "null" {
		return others
	}
	if depth == 0 || !strings.HasPrefix(first, "{") || !strings.HasPrefix(others, "{") {
		return first
	}
	texts := map[string]string{}
	var names []string
	for _, f := range slices.Concat(value.Parse(first), value.Parse(others)) {
		if texts[f.Name] == "" {
			names = append(names, f.Name)
		}
		texts[f.Name] = mergeObjects(texts[f.Name], f.Text, depth-1)
	}
	return "{" + strings.Join(slice.Map(names, func(name string) string { return value.Quote(name) + ":" + texts[name] }), ",") + "}"
}

// Upgrade tells a tool's texts and labels from people's, which format 1 did not. Those that an entity
// has had since a tool made it are the tool's. The audit trail does not say whose the others are, so they stay.
func Upgrade(s *store.Session, entities []*store.Entity, attributes []string) {
	entities = slice.Filter(entities, func(n *store.Entity) bool {
		untold := len(n.Observed.Given)+len(n.Observed.Labels) == 0
		return untold && n.Created <= s.Root.Upgraded &&
			(len(n.Labels) > 0 || slices.ContainsFunc(attributes, func(a string) bool { return ByPerson(n, a) }))
	})
	windows := slice.Map(entities, func(n *store.Entity) graph.Window { return store.AuditWindow(n.GUID, 0, 1000) })
	for i, trail := range s.Pages(windows...) {
		if trail.More {
			continue
		}
		changed := map[string][]string{} // by action
		for _, edge := range trail.Edges {
			var e catalog.AuditEvent
			s.Fail(store.Decode(edge.From, edge.Props, &e))
			changed[e.Action] = slice.Distinct(changed[e.Action], e.Names)
		}
		n := s.Edit(entities[i])
		for _, attribute := range slice.Without(attributes, changed["ENTITY_UPDATE"]) {
			Offer(n, attribute, n.Text(attribute))
		}
		n.Observed.Labels = slice.Without(n.Labels, changed["LABEL_ADD"])
	}
}
