// Package graphfile streams whole graphs: it reads GraphML, GraphSON and the bulk-load CSV of Gremlin and Neo4j, and writes GraphML.
package graphfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
	"github.com/taograph/taograph/graph/value"
)

const (
	maxVertexProps = 1 << 20
	maxEdgeProps   = 64 << 10
)

// An Element is a vertex or an edge.
type Element struct {
	Edge     bool
	ID       string // may be empty on an edge
	Label    string // "vertex" or "edge" if the file gives none
	From, To string
	// Space is Neo4j's ID space of a vertex's id or of From, and ToSpace that of To. An id is unique only within its space.
	Space, ToSpace string `json:",omitzero"`
	Undirected     bool
	Time           time.Time // an edge's, in UTC; zero if it has none
	Props          string    // a compact JSON object with any tags; empty if there are none
	Line           int       // where the element starts, counted from 1
}

// A Reader streams the elements of one file, in the file's order and in bounded memory.
type Reader struct {
	text *textfile.Text
	next func() (Element, error)
	err  error
	// One of these is set.
	graphML  *graphML
	graphSON *graphSON
	csv      *bulkCSV
}

// NewReader tells the format from the top of r, which may be gzipped and may start with a byte-order mark.
func NewReader(r io.Reader) (*Reader, error) {
	text, err := textfile.Open(r)
	if err != nil {
		return nil, err
	}
	top, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, textfile.ReadError(1+bytes.Count(top, []byte("\n")), err)
	}
	if bytes.HasPrefix(bytes.TrimSpace(top), []byte("<")) {
		g, err := openGraphML(text)
		if err != nil {
			return nil, err
		}
		return &Reader{text: text, next: g.next, graphML: g}, nil
	}
	if graphSONStart.Match(top) {
		g := openGraphSON(text)
		return &Reader{text: text, next: g.next, graphSON: g}, nil
	}
	c, err := openCSV(text)
	if err != nil {
		return nil, err
	}
	return &Reader{text: text, next: c.next, csv: c}, nil
}

// Exported reports whether the elements read so far come from a Writer, which gives an id only to
// the edges of a type that may have parallel ones.
func (r *Reader) Exported() bool {
	return r.graphML != nil && r.graphML.keys.byID[keyID{edge: true, id: idKey}].name == idKey
}

// Multigraph reports whether every label of the file may have parallel edges, even if none are in it.
func (r *Reader) Multigraph() bool { return r.graphSON != nil }

// FromGremlin reports whether the last edge was written by a store that speaks Gremlin, or for one.
func (r *Reader) FromGremlin() bool {
	if r.graphML != nil {
		return !r.Exported() && r.graphML.keys.byID[keyID{edge: true, id: edgeLabelKey}].name != ""
	}
	return r.graphSON != nil || r.csv.header.dialect == Gremlin
}

// Repeats reports whether the last edge is the copy at its far end, which GraphSON has of each.
func (r *Reader) Repeats() bool { return r.graphSON != nil && r.graphSON.incoming }

// Notes says what has been read in another form than the file gave it.
func (r *Reader) Notes() []string {
	if r.graphSON == nil {
		return nil
	}
	return r.graphSON.notes
}

// StatesDirection reports whether the file says that the last edge is directed, or that it is not.
func (r *Reader) StatesDirection() bool {
	return r.graphSON != nil || r.graphML != nil && r.graphML.stated
}

// Read returns the next element, or io.EOF after the last. Any other error names its line.
// Once it has failed, Read keeps returning the same error.
func (r *Reader) Read() (Element, error) {
	if r.err != nil {
		return Element{}, r.err
	}
	e, err := r.next()
	if err == nil {
		if err = e.check(r.text.Valid); err != nil {
			err = e.fail(err)
		}
	}
	r.err = err
	if err != nil {
		return Element{}, err
	}
	e.Label = cmp.Or(e.Label, e.noun())
	return e, nil
}

func (e Element) noun() string {
	if e.Edge {
		return "edge"
	}
	return "vertex"
}

func (e Element) describe() string {
	if e.Edge {
		return fmt.Sprintf("edge from %s to %s", textfile.Show(e.From), textfile.Show(e.To))
	}
	return "vertex " + textfile.Show(e.ID)
}

func (e Element) fail(err error) error {
	return fmt.Errorf("line %d: %s: %w", e.Line, e.describe(), err)
}

// check holds an element to the limits, and its texts to valid.
func (e Element) check(valid func(string) bool) error {
	for _, part := range [...]struct {
		name, text string
		required   bool
	}{{"id", e.ID, !e.Edge}, {"from id", e.From, e.Edge}, {"to id", e.To, e.Edge}, {"label", e.Label, false}} {
		if part.text == "" && !part.required {
			continue
		}
		if err := textfile.CheckID(part.text); err != nil {
			return fmt.Errorf("the %s %w", part.name, err)
		}
		if !valid(part.text) {
			return fmt.Errorf("the %s is damaged text; save the file in UTF-8", part.name)
		}
	}
	switch size := len(e.Props); {
	case e.Edge && size > maxEdgeProps:
		return fmt.Errorf("the properties take %d bytes, over an edge's limit of 64 KiB; shorten them", size)
	case size > maxVertexProps:
		return fmt.Errorf("the properties take %d bytes, over a vertex's limit of 1 MiB; shorten them", size)
	case !valid(e.Props):
		return errors.New("the properties hold damaged text; save the file in UTF-8")
	case value.TooDeep(value.Plain(e.Props)):
		return errors.New("the properties are nested deeper than the limit of 64; flatten them")
	}
	return nil
}
