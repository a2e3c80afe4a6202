package graphfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/graphson"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/tagged"
)

const (
	metaSuffix = ".meta"

	metaNote  = "meta-properties are not supported: those of each property KEY are kept as maps in the property KEY" + metaSuffix
	shapeNote = "JanusGraph's Geoshape is not supported: each is kept as a map of GeoJSON"
)

func (g *graphSON) note(text string) {
	if !slices.Contains(g.notes, text) {
		g.notes = append(g.notes, text)
	}
}

// compact takes the white space out of valid JSON, and refuses a name that an object has twice.
func compact(text jsontext.Value) (string, error) {
	text = text.Clone()
	if text.Compact(jsontext.AllowDuplicateNames(false)) != nil {
		return "", errors.New("an object has a name twice; rename or remove one")
	}
	return string(text), nil
}

// objectOf returns the members of an object, or none for null. With some names, it may have only those.
func objectOf(text, what string, names ...string) (value.Fields, error) {
	if text == "null" {
		return nil, nil
	}
	if text[0] != '{' {
		return nil, fmt.Errorf("%s must be an object, not %s; %w", what, textfile.Show(text), errNoAdjacencyList)
	}
	members := value.Parse(text)
	for _, m := range members {
		if names != nil && !slices.Contains(names, m.Name) {
			return nil, fmt.Errorf("%s in GraphSON has no member %s; %w", what, textfile.Show(m.Name), errNoAdjacencyList)
		}
	}
	return members, nil
}

// contentOf returns what a value of one of JanusGraph's own types holds.
func contentOf(text, typeName string) (_ value.Fields, is bool) {
	if text[0] != '{' || !strings.Contains(text, typeName) {
		return nil, false
	}
	members := value.Parse(text)
	content := members.Get("@value")
	if value.Unquote(members.Get("@type")) != typeName || content[0] != '{' {
		return nil, false
	}
	return value.Parse(content), true
}

func decode(text string) (gtype.Value, error) {
	return graphson.Decode(context.Background(), []byte(text))
}

func idOf(json jsontext.Value) (string, error) {
	text, err := compact(json)
	if err != nil {
		return "", err
	}
	return idText(text)
}

// idText returns an id or a label as text, which is empty for null.
func idText(text string) (string, error) {
	if content, is := contentOf(text, "janusgraph:RelationIdentifier"); is && len(content) == 1 {
		text = content[0].Text
	}
	v, err := decode(text)
	switch v.(type) {
	case nil:
		return "", err
	case gtype.String, gtype.UUID, gtype.Byte, gtype.Short, gtype.Int, gtype.Long, gtype.BigInt:
		return gtype.Text(v), err
	}
	return "", fmt.Errorf("%s is no string, whole number or UUID, as an id or a label must be; change it", textfile.Show(text))
}

// value returns that of a property.
func (g *graphSON) value(text string) (gtype.Value, error) {
	shape, is := contentOf(text, "janusgraph:Geoshape")
	if !is {
		return decode(text)
	}
	g.note(shapeNote)
	switch {
	case len(shape) == 1 && shape[0].Name == "geometry":
		return decode(shape[0].Text)
	case len(shape) == 1 && shape[0].Name == "coordinates":
		shape = slices.Insert(shape, 0, value.Field{Name: "type", Text: `"Point"`})
	}
	return decode(cmp.Or(shape.Props(), "{}"))
}

func inProperty(name string, err error) error {
	return fmt.Errorf("the property %s: %w", textfile.Show(name), err)
}

// values returns the properties of an edge or of a vertex's property. They are sorted, so both copies of an edge agree.
func (g *graphSON) values(text string) (*gtype.Map, error) {
	members, err := objectOf(text, "properties")
	slices.SortFunc(members, func(a, b value.Field) int { return cmp.Compare(a.Name, b.Name) })
	all := new(gtype.Map)
	for _, m := range members {
		v, err := g.value(m.Text)
		if err != nil {
			return all, inProperty(m.Name, err)
		}
		all.Put(gtype.String(m.Name), v)
	}
	return all, err
}

func (g *graphSON) edge(json jsontext.Value) (e Element, err error) {
	e = Element{Edge: true, Label: g.label, Line: g.line()}
	near, far, farName := &e.From, &e.To, "inV"
	if g.incoming {
		near, far, farName = far, near, "outV"
	}
	*near = g.vertex.ID
	text, err := compact(json)
	if err != nil {
		return e, err
	}
	members, err := objectOf(text, "an edge", "id", farName, "properties")
	if err != nil {
		return e, err
	}
	if *far, err = idText(members.Get(farName)); err != nil {
		return e, err
	}
	if e.ID, err = idText(members.Get("id")); err != nil {
		return e, err
	}
	if e.ID == "" && g.incoming {
		return e, errors.New("without an id, an edge under inE cannot be matched with its copy under outE; give it one, or remove inE")
	}
	values, err := g.values(members.Get("properties"))
	if err != nil {
		return e, err
	}
	fields := make(value.Fields, values.Len())
	for i, entry := range values.Entries() {
		f := &fields[i]
		f.Name = gtype.Text(entry.Key)
		if f.Text, f.Tag, err = tagged.Marshal(entry.Value); err != nil {
			return e, inProperty(f.Name, err)
		}
	}
	e.Props = fields.Props()
	return e, nil
}

func (g *graphSON) addVertexProperties(json jsontext.Value) error {
	text, err := compact(json)
	if err != nil {
		return err
	}
	members, err := objectOf(text, "properties")
	for _, m := range members {
		if err := g.addVertexProperty(m.Name, m.Text); err != nil {
			return inProperty(m.Name, err)
		}
	}
	return err
}

func (g *graphSON) addVertexProperty(name, text string) error {
	if text[0] != '[' {
		return fmt.Errorf("it is not an array of values; %w", errNoAdjacencyList)
	}
	var values, metas gtype.List
	hasMeta := false
	for _, item := range value.Elements(text) {
		members, err := objectOf(item, "a vertex's property", "id", "value", "properties")
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(members, func(m value.Field) bool { return m.Name == "value" }) {
			return fmt.Errorf("%s has no value; give it one", textfile.Show(item))
		}
		v, err := g.value(members.Get("value"))
		if err != nil {
			return err
		}
		meta, err := g.values(members.Get("properties"))
		if err != nil {
			return err
		}
		values, metas = append(values, v), append(metas, meta)
		hasMeta = hasMeta || meta.Len() > 0
	}
	if err := g.putAll(name, values); err != nil || !hasMeta {
		return err
	}
	g.note(metaNote)
	return g.putAll(name+metaSuffix, metas)
}

func (g *graphSON) putAll(name string, values gtype.List) (err error) {
	var text, tag string
	if len(values) == 1 {
		text, tag, err = tagged.MarshalSingle(values[0])
	} else {
		text, tag, err = tagged.Marshal(values)
	}
	if err != nil {
		return err
	}
	return g.props.put(name, text, tag)
}
