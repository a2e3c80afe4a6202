package graphfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// No header of a CSV file starts as a JSON object does.
var graphSONStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

var errNoAdjacencyList = errors.New("write the graph with g.io(FILE).write(), which gives a vertex with its edges on each line")

// graphSON reads TinkerPop's adjacency list. It takes a vertex's edges one at a time, since there may be millions on its line.
//
//	{"id":1,"label":"city","outE":{"road":[{"id":7,"inV":2,"properties":{"km":494.5}}]},"properties":{"name":[{"value":"Oslo"}]}}
type graphSON struct {
	input   countedInput
	decoder *jsontext.Decoder
	props   *props
	notes   []string

	base     int // the depth at which vertices lie: 1 within [...], and 2 within {"vertices":[...]}
	vertex   Element
	label    string // of the edges that are being read
	incoming bool

	// The edges that came before their vertex's id, which is the end that they lack.
	early      []earlyEdge
	earlyBytes int
}

type earlyEdge struct {
	Element
	incoming bool
}

// countedInput counts lines, and rations the bytes of each part, since a decoder buffers a value of any size.
type countedInput struct {
	io.Reader
	lines, left int
}

var errLongPart = errors.New("an edge, or the properties of a vertex, is longer than the limit of 8 MiB; shorten it")

func (c *countedInput) Read(p []byte) (int, error) {
	const ahead = 4 << 10 // which is searched for line ends again with each element
	if c.left <= 0 {
		return 0, errLongPart
	}
	n, err := c.Reader.Read(p[:min(len(p), ahead)])
	c.left -= n
	c.lines += bytes.Count(p[:n], []byte("\n"))
	return n, err
}

func openGraphSON(r io.Reader) *graphSON {
	g := &graphSON{input: countedInput{Reader: r}, props: newProps()}
	// The decoder would keep every name of an object to find a repeated one.
	g.decoder = jsontext.NewDecoder(&g.input, jsontext.AllowDuplicateNames(true))
	return g
}

func (g *graphSON) line() int {
	return 1 + g.input.lines - bytes.Count(g.decoder.UnreadBuffer(), []byte("\n"))
}

func (g *graphSON) next() (Element, error) {
	for {
		g.input.left = maxElementBytes
		e, found, err := g.advance()
		switch syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); {
		case found && err != nil:
			return e, e.fail(err)
		case found, errors.Is(err, io.EOF):
			return e, err
		case errors.Is(err, errLongPart):
			return e, fmt.Errorf("line %d: %w", g.line(), errLongPart)
		case isSyntax && !errors.Is(err, io.ErrUnexpectedEOF):
			unread := g.decoder.UnreadBuffer()
			before := unread[:min(max(0, syntax.ByteOffset-g.decoder.InputOffset()), int64(len(unread)))]
			return e, fmt.Errorf("line %d: the GraphSON is not JSON in UTF-8 (%w); write it again",
				g.line()+bytes.Count(before, []byte("\n")), syntax.Err)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return e, textfile.ReadError(g.line(), io.ErrUnexpectedEOF)
		case err != nil:
			return e, textfile.ReadError(g.line(), err)
		}
	}
}

// advance reads a token or a value, and returns the element that this completes.
func (g *graphSON) advance() (e Element, found bool, err error) {
	const betweenVertices, inVertex, inLabels, inEdges = 0, 1, 2, 3
	depth := g.decoder.StackDepth() - g.base
	if depth == betweenVertices && len(g.early) > 0 {
		return g.nextEarly(), true, nil
	}
	if depth == inEdges && g.decoder.PeekKind() != ']' {
		text, err := g.decoder.ReadValue()
		if err != nil {
			return e, false, err
		}
		if e, err = g.edge(text); err != nil || g.vertex.ID != "" {
			return e, true, err
		}
		return e, false, g.holdEarly(e)
	}
	token, err := g.decoder.ReadToken()
	switch kind := token.Kind(); {
	case err != nil:
	case depth == betweenVertices && kind == '{':
		g.vertex, g.earlyBytes = Element{Line: g.line()}, 0
	case depth == betweenVertices && kind == '[' && g.base == 0:
		g.base = 1
	case depth == betweenVertices && kind == ']':
		g.base = 0
		if g.decoder.StackDepth() > 0 {
			err = g.expect('}', "the end of the graph after its vertices")
		}
	case depth == betweenVertices:
		err = fmt.Errorf("%s stands where a vertex should; %w", textfile.Show(token.String()), errNoAdjacencyList)
	case depth == inVertex && kind == '}':
		g.vertex.Props = g.props.take()
		return g.vertex, true, nil
	case depth == inVertex:
		err = g.member(token.String())
	case depth == inLabels && kind == '"':
		g.label = token.String()
		err = g.expect('[', "an array of edges")
	}
	return e, false, err
}

func (g *graphSON) holdEarly(e Element) error {
	const fixed = 256
	g.earlyBytes += fixed + len(e.ID) + len(e.Label) + len(e.From) + len(e.To) + len(e.Props)
	if g.earlyBytes > maxElementBytes {
		return errors.New("the edges before a vertex's id take more than the limit of 8 MiB; put the id first")
	}
	g.early = append(g.early, earlyEdge{e, g.incoming})
	return nil
}

func (g *graphSON) nextEarly() Element {
	e := g.early[0]
	g.early, g.incoming = g.early[1:], e.incoming
	if e.incoming {
		e.To = g.vertex.ID
	} else {
		e.From = g.vertex.ID
	}
	return e.Element
}

func (g *graphSON) expect(kind jsontext.Kind, what string) error {
	token, err := g.decoder.ReadToken()
	if err == nil && token.Kind() != kind {
		return fmt.Errorf("%s stands where %s should; %w", textfile.Show(token.String()), what, errNoAdjacencyList)
	}
	return err
}

// member reads one of a vertex, or steps into it if it has many parts.
func (g *graphSON) member(name string) error {
	switch {
	case name == "vertices" && g.base == 0 && g.vertex == (Element{Line: g.vertex.Line}) && len(g.early)+len(g.props.fields) == 0:
		g.base = 2
		return g.expect('[', "an array of vertices")
	case name == "outE", name == "inE":
		g.incoming = name == "inE"
		return g.expect('{', "an object of labels")
	case name == "id" && g.vertex.ID != "", name == "label" && g.vertex.Label != "", name == "properties" && len(g.props.fields) > 0:
		return fmt.Errorf("a vertex has its %s twice; remove one", name)
	case name != "id" && name != "label" && name != "properties":
		return fmt.Errorf("a vertex in GraphSON has no member %s; %w", textfile.Show(name), errNoAdjacencyList)
	}
	text, err := g.decoder.ReadValue()
	if err != nil {
		return err
	}
	switch name {
	case "id":
		g.vertex.ID, err = idOf(text)
	case "label":
		g.vertex.Label, err = idOf(text)
	default:
		err = g.addVertexProperties(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", g.vertex.describe(), err)
	}
	return nil
}
