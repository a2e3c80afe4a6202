package graphfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
	"github.com/taograph/taograph/graph/value"
)

// props gathers the properties of one element at a time.
type props struct {
	fields value.Fields
	places map[string]int // of each name among the fields
	times  *textfile.Times
}

func newProps() *props {
	return &props{places: map[string]int{}, times: textfile.NewTimes(time.UTC)}
}

// take returns the properties, or "" if there are none, and starts the next.
func (p *props) take() string {
	all := p.fields.Props()
	p.fields = p.fields[:0]
	clear(p.places)
	return all
}

func (p *props) has(name string) bool {
	_, found := p.places[name]
	return found
}

func (p *props) put(name, json, tag string) error {
	if p.has(name) {
		return fmt.Errorf("the property %s is given twice; rename or remove one", textfile.Show(name))
	}
	p.places[name] = len(p.fields)
	p.fields = append(p.fields, value.Field{Name: name, Text: json, Tag: tag})
	return nil
}

// add stores one value. A blank that is not a string counts as no value.
func (p *props) add(name string, k kind, text string) error {
	if k != stringKind && strings.TrimSpace(text) == "" {
		return nil
	}
	b, err := appendValue(nil, name, k, text, p.times)
	if err != nil {
		return err
	}
	json, tag := k.typed(string(b))
	return p.put(name, json, tag)
}

// addCell stores a cell of a bulk-load file, unless it is empty.
func (p *props) addCell(c *Column, text string) error {
	if c.IsEmpty(text) {
		return nil
	}
	b, err := c.AppendValue(nil, text)
	if err != nil {
		return err
	}
	if !c.array {
		json, tag := c.kind.typed(string(b))
		return p.put(c.Name, json, tag)
	}
	var tags value.Tags
	items := value.Elements(string(b))
	for i, item := range items {
		json, tag := c.kind.typed(item)
		items[i] = json
		tags.Add(tag)
	}
	return p.put(c.Name, "["+strings.Join(items, ",")+"]", tags.Within(value.ArrayTag))
}

// addLabels returns the first of a vertex's labels, and keeps them all as a property if there are several.
func (p *props) addLabels(labels []string) (string, error) {
	labels = slices.DeleteFunc(labels, func(l string) bool { return l == "" })
	switch {
	case len(labels) == 0:
		return "", nil
	case len(labels) == 1:
		return labels[0], nil
	case p.has("labels"):
		return "", errors.New(`it has several labels, which are kept in the property "labels", and also a property of that name; ` +
			`rename the property`)
	}
	quoted := make([]string, len(labels))
	for i, label := range labels {
		quoted[i] = value.Quote(label)
	}
	return labels[0], p.put("labels", "["+strings.Join(quoted, ",")+"]", "")
}

// retag gives some properties the tags that an object has under their names.
func (p *props) retag(object string) error {
	members, err := membersOf(object)
	for _, m := range members {
		tag := value.Unquote(m.Text)
		at, found := p.places[m.Name]
		if first, _ := value.CutTag(tag); !found || first != tag || !value.Fits(p.fields[at].Text, tag) {
			return fmt.Errorf("%s gives %s a type that its value does not have; remove it from there", typesKey, textfile.Show(m.Name))
		}
		p.fields[at].Tag = tag
	}
	return err
}
