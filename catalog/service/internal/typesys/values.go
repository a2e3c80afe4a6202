package typesys

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

// jsonMember is a member of an object.
type jsonMember struct {
	name, text string
	given      bool // rather than stored
}

func compareMembers(a, b jsonMember) int { return strings.Compare(a.name, b.name) }

// Merge sets the given fields in stored attributes, or removes those that are null, and returns the
// result in canonical form: sorted by name, without nulls, and with one spelling for each value. If
// whole, each required attribute must be among the given, or have a default. An error is a BadValue
// that starts "attribute NAME: ". An unknown attribute is one, unless it is null.
func (s *StructType) Merge(stored catalog.Props, given value.Fields, whole bool) (catalog.Props, error) {
	text, err := s.mergeFields(value.Parse(string(stored)), given, whole)
	if err != nil {
		return "", reason.BadValue.Errorf("%v", err)
	}
	if text == "{}" {
		return "", nil
	}
	return catalog.Props(text), nil
}

func (s *StructType) mergeFields(stored, given value.Fields, whole bool) (string, error) {
	members := make([]jsonMember, 0, 32) // on the stack
	for _, f := range given {
		a, text := s.Attributes[f.Name], f.Text
		var err error
		switch {
		case a == nil && text == "null":
			continue
		case a == nil:
			return "", s.unknownAttribute(f.Name)
		case text != "null":
			text, err = a.valueType.canonical(text)
		case !a.Optional && !whole:
			err = errors.New("it is required, and cannot be removed")
		}
		if err != nil {
			return "", fmt.Errorf("attribute %s: %w", f.Name, err)
		}
		members = append(members, jsonMember{f.Name, text, true})
	}
	for _, f := range stored {
		members = append(members, jsonMember{f.Name, f.Text, false})
	}
	slices.SortStableFunc(members, compareMembers)
	members = slices.CompactFunc(members, func(a, b jsonMember) bool { return a.name == b.name }) // the given one stays

	expected := s.expected
	if !whole {
		expected = nil
	}
	for _, a := range expected {
		i, found := slices.BinarySearchFunc(members, jsonMember{name: a.Name}, compareMembers)
		switch {
		case found && members[i].text != "null" && (members[i].given || a.defaultJSON != ""):
		case a.defaultJSON == "":
			return "", fmt.Errorf("attribute %s: %s requires it, so give it a value", a.Name, s.Name)
		case found:
			members[i].text = a.defaultJSON
		default:
			members = slices.Insert(members, i, jsonMember{name: a.Name, text: a.defaultJSON})
		}
	}
	return joinMembers(slices.DeleteFunc(members, func(m jsonMember) bool { return m.text == "null" })), nil
}

func (s *StructType) unknownAttribute(name string) error {
	known := make([]string, len(s.sorted))
	for i, a := range s.sorted {
		known[i] = a.Name
	}
	advice := suggestNames(name, known, "add it to the type")
	if checkDefinedName(name) != nil {
		name = fault.Quote(name)
	}
	return fmt.Errorf("attribute %s: %s has no such attribute: %s", name, s.Name, advice)
}

func joinMembers(members []jsonMember) string {
	size := 2
	for _, m := range members {
		size += len(m.name) + len(m.text) + 4
	}
	var b strings.Builder
	b.Grow(size)
	b.WriteByte('{')
	for i, m := range members {
		if i > 0 {
			b.WriteByte(',')
		}
		quoted, _ := jsontext.AppendQuote(make([]byte, 0, 64), m.name) // it is valid UTF-8
		b.Write(quoted)
		b.WriteByte(':')
		b.WriteString(m.text)
	}
	b.WriteByte('}')
	return b.String()
}

// Filled returns stored attributes with a null for each that is not set, as JSON members by name.
func (s *StructType) Filled(stored catalog.Props) []string {
	fields := value.Parse(string(stored))
	members := make([]string, len(s.sorted))
	for i, a := range s.sorted {
		for len(fields) > 0 && fields[0].Name < a.Name {
			fields = fields[1:]
		}
		text := "null"
		if len(fields) > 0 && fields[0].Name == a.Name {
			text = fields[0].Text
		}
		members[i] = value.Quote(a.Name) + ":" + text
	}
	return members
}

// Parse reads a filter's or a URL's text as a value of the attribute, or as one of its elements, and
// returns its canonical JSON.
func (a *Attribute) Parse(text string) (string, error) {
	t := a.valueType.item()
	if !t.scalar() {
		return "", reason.BadValue.Errorf("attribute %s: it is %s, which cannot be compared with text", a.Name, a.TypeName)
	}
	canonical, err := t.fromText(text)
	if err != nil {
		return "", reason.BadValue.Errorf("attribute %s: %v", a.Name, err)
	}
	return canonical, nil
}

// canonical returns the one spelling of a value, given as compact JSON. An element may be null.
func (t *valueType) canonical(text string) (string, error) {
	switch {
	case text == "null":
		return text, nil
	case t.kind == arrayValue:
		return t.canonicalArray(text)
	case t.scalar() && (text[0] == '{' || text[0] == '['), !t.scalar() && text[0] != '{':
		return "", t.mismatch(text)
	case t.kind == mapValue:
		return t.canonicalMap(text)
	case t.kind == structValue:
		return t.canonicalStruct(text)
	case t.kind == referenceValue, t.kind == stringValue && text[0] == '"':
		return canonicalJSON(text), nil
	}
	return t.fromText(value.Unquote(text))
}

func (t *valueType) canonicalArray(text string) (string, error) {
	elements := []string{text} // a lone value is a list of one
	if text[0] == '[' {
		elements = value.Elements(text)
	}
	for i := range elements {
		var err error
		if elements[i], err = t.element.canonical(elements[i]); err != nil {
			return "", fmt.Errorf("element %d: %w", i, err)
		}
	}
	if t.set {
		elements = distinctTexts(elements)
	}
	return "[" + strings.Join(elements, ",") + "]", nil
}

func (t *valueType) canonicalMap(text string) (string, error) {
	fields := value.Parse(text)
	members := make([]jsonMember, len(fields))
	for i, f := range fields {
		key, err := t.key.fromText(f.Name)
		if err == nil {
			members[i].name = value.Unquote(key)
			members[i].text, err = t.element.canonical(f.Text)
		}
		if err != nil {
			return "", fmt.Errorf("key %s: %w", fault.Quote(f.Name), err)
		}
	}
	slices.SortFunc(members, compareMembers)
	for i := 1; i < len(members); i++ {
		if members[i].name == members[i-1].name {
			return "", fmt.Errorf("key %s is there twice, in two spellings", fault.Quote(members[i].name))
		}
	}
	return joinMembers(members), nil
}

// canonicalStruct takes {"typeName", "attributes"}, or the attributes alone.
func (t *valueType) canonicalStruct(text string) (string, error) {
	fields := value.Parse(text)
	typeName, inner := fields.Get("typeName"), fields.Get("attributes")
	named := typeName[0] == '"' && value.Unquote(typeName) == t.name
	if t.structType.Attributes["typeName"] == nil && typeName != "null" && !named {
		return "", fmt.Errorf("its typeName is %s, where %s belongs", fault.Quote(value.Unquote(typeName)), t.name)
	}
	bare := slices.ContainsFunc(fields, func(f value.Field) bool { return f.Name != "typeName" && f.Name != "attributes" })
	switch {
	case !bare && inner[0] == '{' && (named || t.structType.Attributes["attributes"] == nil):
		fields = value.Parse(inner)
	case t.structType.Attributes["typeName"] == nil:
		fields = slices.DeleteFunc(fields, func(f value.Field) bool { return f.Name == "typeName" })
	}
	attributes, err := t.structType.mergeFields(nil, fields, true)
	return `{"typeName":` + value.Quote(t.name) + `,"attributes":` + attributes + "}", err
}

// canonicalJSON sorts the members of objects and gives strings one escaping. Numbers stay as they are.
func canonicalJSON(text string) string {
	if text == "" || text[0] == '"' && !strings.Contains(text, `\`) {
		return text
	}
	v := jsontext.Value(text)
	_ = v.Format(jsontext.ReorderRawObjects(true)) // it was validated
	return string(v)
}
