package gremlin

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
)

// notation reads values as TinkerPop's scenarios write them, such as d[29].i and l[v[marko],v[josh].id].
type notation struct {
	graph *view
	// elements has the graph's vertices, edges and vertex properties as they are written. It is read when it is needed.
	elements map[string]gtype.Value
}

var typed = regexp.MustCompile(`(?s)^(str|uuid|dt|vp|[delmpstvDM])\[(.*)\](?:\.(id|sid|[bsilfdmn]))?$`)

func (n *notation) read(text string) (gtype.Value, error) {
	parts := typed.FindStringSubmatch(text)
	if parts == nil && (text == "null" || text == "true" || text == "false") {
		return literal(text)
	}
	if parts == nil {
		return gtype.String(text), nil
	}
	switch kind, inner, suffix := parts[1], parts[2], parts[3]; kind {
	case "str":
		return gtype.String(inner), nil
	case "d":
		if strings.HasSuffix(inner, "Infinity") || inner == "NaN" {
			return literal(map[string]string{"f": "Float."}[suffix] + inner)
		}
		return literal(inner + suffix)
	case "dt":
		return literal("datetime('" + inner + "')")
	case "uuid":
		return literal("UUID('" + inner + "')")
	case "t", "D", "M":
		return literal(map[string]string{"t": "T.", "D": "Direction.", "M": "Merge."}[kind] + inner)
	case "m":
		return n.readMap(inner)
	case "l":
		return n.readAll(splitItems(inner))
	case "s":
		values, err := n.readAll(splitItems(inner))
		return gtype.NewSet(values...), err
	case "p":
		values, err := n.readAll(splitItems(inner))
		return &gtype.Path{Objects: values}, err
	default:
		return n.element(kind, inner, suffix != "")
	}
}

func literal(text string) (gtype.Value, error) {
	script, err := gremlin.Parse(text, nil, gtype.V38)
	if err != nil {
		return nil, err
	}
	return script[0], nil
}

// splitItems cuts at the commas that are in no brackets.
func splitItems(text string) (items []string) {
	if text == "" {
		return nil
	}
	depth, start := 0, 0
	for i, r := range text + "," {
		switch {
		case r == '[':
			depth++
		case r == ']':
			depth--
		case r == ',' && depth == 0:
			items = append(items, strings.Trim(text[start:i], " "))
			start = i + 1
		}
	}
	return items
}

func (n *notation) readAll(texts []string) (values gtype.List, err error) {
	values = make(gtype.List, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		values[i], err = n.read(texts[i])
	}
	return values, err
}

// nestedList is a list in a string whose own quotation marks are not escaped, as in "l["a"]".
var nestedList = regexp.MustCompile(`"l\["([^"]*)"\]"`)

func (n *notation) readMap(text string) (gtype.Value, error) {
	return n.readJSON(jsontext.NewDecoder(strings.NewReader(nestedList.ReplaceAllString(text, `"l[$1]"`))))
}

func (n *notation) readJSON(d *jsontext.Decoder) (gtype.Value, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	kind := token.Kind()
	if kind == '"' {
		return n.read(token.String())
	}
	if kind != '[' && kind != '{' {
		return literal(token.String())
	}
	values := gtype.List{}
	for d.PeekKind() != ']' && d.PeekKind() != '}' {
		v, err := n.readJSON(d)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	if _, err := d.ReadToken(); err != nil || kind == '[' {
		return values, err
	}
	m := new(gtype.Map)
	for pair := range slices.Chunk(values, 2) {
		m.Put(pair[0], pair[1])
	}
	return m, nil
}

func (n *notation) element(kind, name string, onlyID bool) (gtype.Value, error) {
	if kind == "vp" {
		owner, text, _ := strings.Cut(name, "->")
		v, err := n.read(text)
		if err != nil {
			return nil, err
		}
		name = owner + "->" + asItIs.show(v)
	}
	if n.elements == nil {
		if err := n.readElements(); err != nil {
			return nil, err
		}
	}
	found := n.elements[kind+" "+name]
	if v, ok := found.(*gtype.DetachedVertex); ok && onlyID {
		return v.ID, nil
	}
	if e, ok := found.(*gtype.DetachedEdge); ok && onlyID {
		return e.ID, nil
	}
	if found == nil {
		return nil, fmt.Errorf("the graph has no %s[%s]", kind, name)
	}
	return found, nil
}

func (n *notation) readElements() error {
	vertices, err := n.graph.query("g.V()", nil, gtype.V38)
	if err != nil {
		return err
	}
	edges, err := n.graph.query("g.E()", nil, gtype.V38)
	n.elements = map[string]gtype.Value{}
	names := map[string]string{}
	for _, result := range slices.Backward(vertices) { // so that the first of a name is kept
		v := result.(*gtype.DetachedVertex)
		for _, name := range v.Properties {
			if name.Label != "name" {
				continue
			}
			names[gtype.Text(v.ID)] = gtype.Text(name.Value)
			n.elements["v "+gtype.Text(name.Value)] = v
			for _, p := range v.Properties {
				n.elements["vp "+gtype.Text(name.Value)+"-"+p.Label+"->"+asItIs.show(p.Value)] = p
			}
		}
	}
	for _, result := range slices.Backward(edges) {
		e := result.(*gtype.DetachedEdge)
		n.elements["e "+names[gtype.Text(e.Out.ID)]+"-"+e.Label+"->"+names[gtype.Text(e.In.ID)]] = e
	}
	return err
}

// readTree reads lines such as "|--marko", each level indented by three spaces.
func (n *notation) readTree(text string) (*gtype.Tree, error) {
	branch := []*gtype.Tree{{}}
	for line := range strings.Lines(text) {
		indent, key, _ := strings.Cut(strings.TrimRight(line, " \n"), "|--")
		v, err := n.read(key)
		if err != nil {
			return nil, err
		}
		level, child := len(indent)/3, new(gtype.Tree)
		branch[level].Children.Put(v, child)
		branch = append(branch[:level+1], child)
	}
	return branch[0], nil
}
