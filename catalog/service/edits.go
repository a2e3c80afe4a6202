package service

import (
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
)

// People and tools write the same attributes. A tool changes only what a tool gave.

// sharedTexts are the attributes that both write.
var sharedTexts = []string{"description", "owner"}

// eventAttributes are those that only events decide.
var eventAttributes = []string{"qualifiedName", "name", "type", "position"}

// byPerson reports whether an attribute holds a text that no tool gave.
func byPerson(n *Entity, attribute string) bool {
	text := n.text(attribute)
	return text != "" && digest(text) != n.Observed.Given[attribute]
}

// offer notes the text that a tool gives an attribute, and reports whether it may be stored.
func offer(n *Entity, attribute, text string) bool {
	free := !byPerson(n, attribute)
	given := maps.Clone(n.Observed.Given)
	if given == nil {
		given = map[string]string{}
	}
	given[attribute] = digest(text)
	if text == "" {
		delete(given, attribute)
	}
	n.Observed.Given = given
	return free
}

// offerAll returns a tool's attributes without those that would replace a person's text.
func offerAll(n *Entity, given value.Fields) value.Fields {
	return Filter(given, func(f value.Field) bool {
		switch {
		case !slices.Contains(sharedTexts, f.Name):
			return true
		case f.Text == "null":
			return offer(n, f.Name, "")
		}
		return offer(n, f.Name, value.Unquote(f.Text))
	})
}

// offerLabels returns a tool's labels with those that people gave.
func offerLabels(n *Entity, labels []string) []string {
	all := Distinct(Without(n.Labels, n.Observed.Labels), labels)
	n.Observed.Labels = Distinct(labels)
	return all
}

// editedAttributes returns those that people gave to a dataset or a column.
func editedAttributes(n *Entity) value.Fields {
	return Filter(value.Parse(string(n.Attributes)), func(f value.Field) bool {
		return !slices.Contains(eventAttributes, f.Name) && byPerson(n, f.Name)
	})
}

// hasEdits reports whether people have added anything to a dataset or a column.
func hasEdits(s *session, n *Entity) bool {
	return len(n.Labels)+len(n.Tags)+len(n.Custom)+len(n.Business)+len(editedAttributes(n)) > 0 ||
		len(s.neighbours([]*Entity{n}, toTerms)[0]) > 0
}

// copyEdits gives a dataset or a column what people have added to another.
func copyEdits(s *session, to, from *Entity) {
	copyAnnotations(s, to, from)
	custom := map[string]string{}
	maps.Copy(custom, from.Custom)
	maps.Copy(custom, to.Custom)
	to.Custom = custom
	for _, f := range editedAttributes(from) {
		if byPerson(to, f.Name) {
			if f.Name != "description" && f.Name != "userDescription" {
				continue
			}
			f.Text = value.Quote(mergeTexts(to.text(f.Name), from.text(f.Name)))
		}
		to.Attributes, _ = to.Type.merge(to.Attributes, value.Fields{f}, false) // the two have one type
	}
}

// inheritFromDeleted gives a new entity what people had added to the deleted one whose name it takes.
func inheritFromDeleted(s *session, n, deleted *Entity) {
	copyAnnotations(s, n, deleted)
	for _, name := range []string{"description", "userDescription"} {
		if n.text(name) == "" && byPerson(deleted, name) {
			n.Attributes, _ = n.Type.merge(n.Attributes, value.Fields{{Name: name, Text: deleted.attribute(name)}}, false) // the two have one type
		}
	}
}

// copyAnnotations copies labels, classifications, business attributes and terms.
func copyAnnotations(s *session, to, from *Entity) {
	s.edit(to).Labels = Distinct(to.Labels, from.Labels)
	to.Business = mergeBusiness(to.Business, from.Business)
	for _, t := range from.Tags {
		to.addTag(t)
	}
	for _, x := range s.neighbours([]*Entity{from}, toTerms)[0] {
		l := s.link(keyAt(to.guid, x.end, x.guid))
		if s.connect(l) {
			l.linkRecord = x.link.linkRecord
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

// mergeBusiness returns business attributes with those of others that they lack, set by set.
func mergeBusiness(first, others catalog.Props) catalog.Props {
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
	return "{" + strings.Join(Map(names, func(name string) string { return value.Quote(name) + ":" + texts[name] }), ",") + "}"
}

// upgradeEdits tells a tool's texts and labels from people's, which format 1 did not. Those that an entity
// has had since a tool made it are the tool's. The audit trail does not say whose the others are, so they stay.
func upgradeEdits(s *session, entities []*Entity, attributes []string) {
	entities = Filter(entities, func(n *Entity) bool {
		untold := len(n.Observed.Given)+len(n.Observed.Labels) == 0
		return untold && n.Created <= s.root.Upgraded && (len(n.Labels) > 0 || slices.ContainsFunc(attributes, func(a string) bool { return byPerson(n, a) }))
	})
	for i, trail := range s.pages(Map(entities, func(n *Entity) graph.Window { return auditWindow(n.guid, 0, 1000) })...) {
		if trail.More {
			continue
		}
		changed := map[string][]string{} // by action
		for _, edge := range trail.Edges {
			var e catalog.AuditEvent
			s.fail(decode(edge.From, edge.Props, &e))
			changed[e.Action] = Distinct(changed[e.Action], e.Names)
		}
		n := s.edit(entities[i])
		for _, attribute := range Without(attributes, changed["ENTITY_UPDATE"]) {
			offer(n, attribute, n.text(attribute))
		}
		n.Observed.Labels = Without(n.Labels, changed["LABEL_ADD"])
	}
}
