package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/enc"
)

// Text returns a value for people to read, as a JSON string. The only control characters in that are the ends of the lines of
// a tree or a profile: a string that has any is quoted.
func Text(scope *traverse.Scope, v gtype.Value) (string, error) {
	w := textWriter{buffer{scope: scope}}
	switch v := v.(type) {
	case *gtype.Tree:
		w.tree(v, "")
	case *gtype.TraversalMetrics:
		w.profile(v)
	default:
		w.value(v)
	}
	return w.quoted()
}

// Explanation is Text for what explain() gives: the steps as they will run, a line each.
func Explanation(scope *traverse.Scope, v gtype.Value) (string, error) {
	var final gtype.Value
	if m, ok := v.(*gtype.Map); ok {
		final, _ = m.Get(gtype.String("final"))
	}
	lines, _ := final.(gtype.List)
	w := textWriter{buffer{scope: scope}}
	each(&w.buffer, lines, "\n", w.value)
	return w.quoted()
}

type textWriter struct{ buffer }

func (w *textWriter) quoted() (string, error) {
	return value.Quote(strings.TrimSuffix(enc.Freeze(w.text), "\n")), w.err
}

func (w *textWriter) value(v gtype.Value) {
	if elements, ok := w.elements(v); ok {
		if _, isPath := v.(*gtype.Path); isPath {
			w.write("path")
		}
		w.write("[")
		each(&w.buffer, elements, ", ", w.value)
		w.write("]")
		return
	}
	switch v := v.(type) {
	case *gtype.Vertex:
		w.write("v[", printable(v.ID), "]")
	case *gtype.Edge:
		w.write("e[", printable(v.From), "-", printable(v.Label()), "->", printable(v.To))
		if v.Key != "" {
			w.write(" key=", printable(v.Key))
		}
		w.write("]")
	case *gtype.Property:
		if v.OfVertex() {
			w.write("v")
		}
		w.write("p[", printable(v.Key), "->")
		w.value(v.Value)
		w.write("]")
	case *gtype.Map:
		w.write("{")
		each(&w.buffer, v.Entries(), ", ", w.entry)
		w.write("}")
	case gtype.Entry:
		w.entry(v)
	case *gtype.Tree:
		w.value(&v.Children)
	case *gtype.Graph:
		w.write("graph")
		w.value(gtype.NewMap(member("vertices", v.Vertices), member("edges", v.Edges)))
	case *gtype.TraversalMetrics:
		w.value(metricsList(v.Steps))
	default:
		w.write(printable(gtype.Text(v)))
	}
}

func (w *textWriter) entry(e gtype.Entry) {
	w.value(e.Key)
	w.write(": ")
	w.value(e.Value)
}

// printable quotes text that could not be seen, or could steer a terminal.
func printable(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

func (w *textWriter) tree(t *gtype.Tree, indent string) {
	each(&w.buffer, t.Children.Entries(), "", func(e gtype.Entry) {
		w.write(indent)
		w.value(e.Key)
		w.write("\n")
		if below, ok := e.Value.(*gtype.Tree); ok {
			w.tree(below, indent+"  ")
		}
	})
}

// profileRow has the step last, as that may be of any length.
const profileRow = "%10s %10s %10s %10s %10s  %s\n"

func (w *textWriter) profile(p *gtype.TraversalMetrics) {
	w.write(fmt.Sprintf(profileRow, "elements", "traversers", "visited", "rows read", "ms", "step"))
	w.steps(p.Steps, "")
	w.write(fmt.Sprintf(profileRow, "", "", "", "", fmt.Sprintf("%.3f", milliseconds(p.Nanos)), "total"))
}

func (w *textWriter) steps(steps []*gtype.Metrics, indent string) {
	each(&w.buffer, steps, "", func(m *gtype.Metrics) {
		step := m.Name
		if plan := textAt(m.Annotations, "plan"); plan != "" {
			step += ": " + plan
		}
		w.write(fmt.Sprintf(profileRow, textAt(m.Counts, "elementCount"), textAt(m.Counts, "traverserCount"),
			textAt(m.Annotations, "visited"), textAt(m.Annotations, "rowsRead"), fmt.Sprintf("%.3f", milliseconds(m.Nanos)), indent+printable(step)))
		w.steps(m.Nested, indent+"  ")
	})
}

func textAt(m *gtype.Map, key gtype.String) string {
	if m != nil {
		if v, found := m.Get(key); found {
			return gtype.Text(v)
		}
	}
	return ""
}
