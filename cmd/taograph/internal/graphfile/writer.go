package graphfile

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/taograph/taograph/graph/value"
)

// A Writer writes GraphML that a Reader gives back exactly.
type Writer struct {
	out        *bufio.Writer // keeps its first error, so only the last write of a call is checked
	ids        map[field]string
	undirected bool // the graph's edgedefault
}

// NewWriter starts a document that declares keys. A property that keys has not seen is still written, under a reserved key.
func NewWriter(w io.Writer, keys *Keys) *Writer {
	g := &Writer{out: bufio.NewWriter(w), ids: map[field]string{}, undirected: keys.undirected && !keys.directed}
	g.put(xml.Header + `<graphml xmlns="http://graphml.graphdrawing.org/xmlns">` + "\n")
	g.declare(vertexLabelKey, field{false, vertexLabelKey, stringKind})
	g.declare(edgeLabelKey, field{true, edgeLabelKey, stringKind})
	g.declare(idKey, field{true, idKey, stringKind})
	g.declare(timeKey, field{true, timeKey, stringKind})
	g.declare(undirectedKey, field{true, undirectedKey, booleanKind})
	for _, edge := range []bool{false, true} {
		g.declare(reservedID(propsKey, edge), field{edge, propsKey, stringKind})
		g.declare(reservedID(typesKey, edge), field{edge, typesKey, stringKind})
	}
	for i, f := range slices.SortedFunc(maps.Keys(keys.fields), field.compare) {
		g.ids[f] = "d" + strconv.Itoa(i)
		g.declare(g.ids[f], f)
	}
	direction := "directed"
	if g.undirected {
		direction = "undirected"
	}
	fmt.Fprintf(g.out, "<graph id=\"G\" edgedefault=%q>\n", direction)
	return g
}

func reservedID(name string, edge bool) string { return name + "." + domain(edge) }

func (w *Writer) declare(id string, f field) {
	w.put("<key")
	w.attr("id", id)
	w.attr("for", domain(f.edge))
	w.attr("attr.name", f.name)
	if f.kind == jsonKind {
		w.attr(jsonAttr, "true")
		f.kind = stringKind
	}
	w.attr("attr.type", string(f.kind))
	w.put("/>\n")
}

// Write adds an element. One that cannot be exported is an error that names it, and nothing of it is written.
// Write the vertices first: other programs make up a vertex where an edge names one that they have not seen.
func (w *Writer) Write(e Element) error {
	type entry struct{ id, text string }
	var data []entry
	var rest, types value.Fields
	err := eachField(e, func(f field, text string, stored value.Field) {
		var implied string
		if id, ok := w.ids[f]; ok {
			data = append(data, entry{id, text})
			_, implied = f.kind.typed(stored.Text)
		} else {
			rest = append(rest, value.Field{Name: f.name, Text: stored.Text})
		}
		if stored.Tag != implied {
			types = append(types, value.Field{Name: f.name, Text: value.Quote(stored.Tag)})
		}
	})
	if err != nil {
		return err
	}
	if rest != nil {
		data = append(data, entry{reservedID(propsKey, e.Edge), rest.Props()})
	}
	if types != nil {
		data = append(data, entry{reservedID(typesKey, e.Edge), types.Props()})
	}

	if e.Edge {
		w.openEdge(e)
	} else {
		w.put("<node")
		w.attr("id", e.ID)
		w.put(">")
	}
	w.data(labelKey(e.Edge), cmp.Or(e.Label, e.noun()))
	for _, d := range data {
		w.data(d.id, d.text)
	}
	_, err = w.out.WriteString("</" + domain(e.Edge) + ">\n")
	return err
}

// openEdge writes an edge's id and its lack of direction as data. GraphML's own attributes would not do:
// TinkerPop needs ids that are unique in the whole graph, and NetworkX refuses mixed directions.
func (w *Writer) openEdge(e Element) {
	w.put("<edge")
	w.attr("source", e.From)
	w.attr("target", e.To)
	w.put(">")
	if e.ID != "" {
		w.data(idKey, e.ID)
	}
	if !e.Time.IsZero() {
		w.data(timeKey, e.Time.UTC().Format(time.RFC3339Nano))
	}
	if e.Undirected != w.undirected {
		w.data(undirectedKey, strconv.FormatBool(e.Undirected))
	}
}

// Close ends the document and flushes it. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.put("</graph>\n</graphml>\n")
	return w.out.Flush()
}

func (w *Writer) put(markup string) { _, _ = w.out.WriteString(markup) }

func (w *Writer) attr(name, value string) {
	w.put(" " + name + `="`)
	_ = xml.EscapeText(w.out, []byte(value))
	w.put(`"`)
}

func (w *Writer) data(id, text string) {
	w.put(`<data key="` + id + `">`)
	_ = xml.EscapeText(w.out, []byte(text))
	w.put("</data>")
}
