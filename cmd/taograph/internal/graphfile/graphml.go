package graphfile

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// graphML reads the nodes and edges of a GraphML document.
type graphML struct {
	*scanner
	keys       declarations
	props      *props
	undirected bool // the current graph's edgedefault
	defaulted  bool // it has one
	stated     bool // the file gives the last edge's direction
	begun      bool // a node or an edge has been read
}

// A datum is the content of one <data>.
type datum struct {
	key
	text string
}

func openGraphML(r io.Reader) (*graphML, error) {
	g := &graphML{scanner: newScanner(r), keys: declarations{byID: map[keyID]key{}}, props: newProps()}
	root, err := g.nextStart()
	switch {
	case errors.Is(err, io.EOF):
		return nil, g.errorf("the XML has no <graphml> element; export the graph as GraphML")
	case err != nil:
		return nil, err
	case root.Name.Local != "graphml":
		return nil, g.errorf("the XML starts with <%.60s>, not <graphml>; export the graph as GraphML", root.Name.Local)
	}
	return g, nil
}

func (g *graphML) nextStart() (xml.StartElement, error) {
	for {
		g.refill()
		token, err := g.token()
		if err != nil {
			return xml.StartElement{}, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			return t, nil
		case xml.CharData:
			if text := strings.TrimSpace(string(t)); text != "" {
				return xml.StartElement{}, g.strayText(text)
			}
		}
	}
}

func (g *graphML) next() (Element, error) {
	const inRoot, inGraph = 2, 3
	for {
		start, err := g.nextStart()
		if err != nil {
			return Element{}, err
		}
		switch name := start.Name.Local; {
		case g.depth < inRoot:
			err = g.errorf("<%.60s> follows </graphml>; keep each document in a file of its own", name)
		case g.depth == inGraph && (name == "node" || name == "edge"):
			g.begun = true
			return g.readElement(start)
		case g.depth == inRoot && name == "graph":
			direction := cmp.Or(attr(start, "edgedefault"), "directed")
			g.defaulted = attr(start, "edgedefault") != ""
			g.undirected = direction == "undirected"
			if !g.undirected && direction != "directed" {
				err = g.errorf("edgedefault is %s; write directed or undirected", textfile.Show(direction))
			}
		case name == "key":
			err = g.readKey(start)
		case name == "data", name == "desc": // about the graph as a whole
			err = g.skip(start)
		default:
			err = g.refuse(start)
		}
		if err != nil {
			return Element{}, err
		}
	}
}

func (g *graphML) refuse(start xml.StartElement) error {
	switch start.Name.Local {
	case "graph":
		return g.errorf("nested graphs are not supported; flatten the graph (in yEd, ungroup its nodes)")
	case "hyperedge":
		return g.errorf("hyperedges are not supported; make each a node with an edge to every member")
	case "port":
		return g.errorf("ports are not supported; remove them, or make them properties of the edges")
	case "locator":
		return g.errorf("a locator, which points to another file, is not followed; put that content in this file")
	}
	return g.errorf("GraphML has no <%.60s> in this place; move or remove it", start.Name.Local)
}

func (g *graphML) readElement(start xml.StartElement) (Element, error) {
	e := Element{Edge: start.Name.Local == "edge", ID: attr(start, "id"), Line: g.line}
	neo4jKey := "labels"
	if e.Edge {
		neo4jKey = "label"
		if err := g.readEnds(&e, start); err != nil {
			return e, e.fail(err)
		}
	}
	// Neo4j writes the label as an attribute, and again as data whose key it may not declare.
	neo4jLabel := attr(start, neo4jKey)
	var data []datum
	err := g.children(func(child xml.StartElement) (err error) {
		if child.Name.Local == "desc" {
			return g.skip(child)
		} else if child.Name.Local != "data" {
			return g.refuse(child)
		}
		id := attr(child, "key")
		k, declared := g.keys.byID[keyID{e.Edge, id}]
		if !declared {
			if id != neo4jKey {
				return g.errorf(`the key %s is not declared; add a <key> with that id and for="%s" above the <graph>`,
					textfile.Show(id), start.Name.Local)
			}
			k = key{name: id, kind: stringKind}
		}
		d := datum{key: k}
		if k.drawing {
			d.text, err = g.readCaption()
		} else {
			d.text, err = g.readText(k)
		}
		if k.name != neo4jKey || neo4jLabel == "" || d.text != neo4jLabel {
			data = append(data, d)
		}
		return err
	})
	if err != nil {
		return e, err
	}
	if err := g.fill(&e, g.withDefaults(e.Edge, data), neo4jLabel); err != nil {
		return e, e.fail(err)
	}
	return e, nil
}

func (g *graphML) readEnds(e *Element, start xml.StartElement) error {
	e.From, e.To, e.Undirected = attr(start, "source"), attr(start, "target"), g.undirected
	if attr(start, "sourceport") != "" || attr(start, "targetport") != "" {
		return errors.New("ports are not supported; remove sourceport and targetport, or make them properties")
	}
	g.stated = g.defaulted
	if text := attr(start, "type"); text == "directed" || text == "undirected" { // as GEXF spells it
		e.Undirected, g.stated = text == "undirected", true
	}
	if text := attr(start, "directed"); text != "" {
		directed, err := parseBool(text)
		if err != nil {
			return fmt.Errorf("directed=%s %w", textfile.Show(text), err)
		}
		e.Undirected, g.stated = !directed, true
	}
	return nil
}

func (g *graphML) readText(k key) (string, error) {
	return g.content(func(child xml.StartElement) error {
		return g.errorf("the value of %s holds the XML element <%.60s>; escape it as text, or remove it",
			textfile.Show(k.name), child.Name.Local)
	})
}

// readCaption returns the first text that yEd shows on a shape, and passes over the rest of its graphics.
func (g *graphML) readCaption() (caption string, err error) {
	var search func(xml.StartElement) error
	search = func(start xml.StartElement) error {
		text, err := g.content(search)
		if name := start.Name.Local; name == "NodeLabel" || name == "EdgeLabel" || name == "Label.Text" {
			caption = cmp.Or(caption, strings.TrimSpace(text))
		} else if name == "Label" {
			caption = cmp.Or(caption, attr(start, "Text"))
		}
		return err
	}
	_, err = g.content(search)
	return caption, err
}

func (g *graphML) withDefaults(edge bool, data []datum) []datum {
	defaults := *g.keys.defaults(edge)
	if len(defaults) == 0 {
		return data
	}
	given := make(map[string]bool, len(data))
	for _, d := range data {
		given[d.name] = true
	}
	for _, k := range defaults {
		if !given[k.name] {
			given[k.name] = true
			data = append(data, datum{k, k.fallback})
		}
	}
	return data
}

// fill sets an element's label, time and properties.
func (g *graphML) fill(e *Element, data []datum, neo4jLabel string) (err error) {
	for _, d := range data {
		if err := g.apply(e, d); err != nil {
			return err
		}
	}
	if e.Edge {
		e.Label = cmp.Or(e.Label, neo4jLabel)
	} else if e.Label == "" {
		if e.Label, err = g.props.addLabels(strings.Split(neo4jLabel, ":")); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(data, func(d datum) bool { return d.drawing && d.text != "" }); i >= 0 && !g.props.has("label") {
		err = g.props.add("label", stringKind, data[i].text)
	}
	for _, d := range data {
		if d.name == typesKey && err == nil {
			err = g.props.retag(d.text)
		}
	}
	e.Props = g.props.take()
	return err
}

func (g *graphML) apply(e *Element, d datum) (err error) {
	switch {
	case d.drawing, d.name == typesKey:
	case d.name == labelKey(e.Edge):
		if e.Label != "" {
			return fmt.Errorf("%s is given twice; remove one", d.name)
		}
		e.Label = d.text
	case d.name == propsKey:
		members, err := membersOf(d.text)
		for i := 0; i < len(members) && err == nil; i++ {
			err = g.props.add(members[i].Name, jsonKind, members[i].Text)
		}
		return err
	case e.Edge && d.name == idKey:
		e.ID = d.text
	case e.Edge && d.name == timeKey:
		e.Time, err = parseTime(g.props.times, strings.TrimSpace(d.text))
	case e.Edge && d.name == undirectedKey:
		e.Undirected, err = parseBool(d.text)
		g.stated = true
	default:
		return g.props.add(d.name, d.kind, d.text)
	}
	if err != nil {
		return fmt.Errorf("%s: %s %w", d.name, textfile.Show(d.text), err)
	}
	return nil
}

func labelKey(edge bool) string {
	if edge {
		return edgeLabelKey
	}
	return vertexLabelKey
}
