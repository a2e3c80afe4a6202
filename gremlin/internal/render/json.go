package render

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/enc"
)

// JSON returns a value as plain JSON. With references, elements have no properties.
func JSON(c *plan.Compiler, scope *traverse.Scope, v gtype.Value, references bool) (string, error) {
	w := jsonWriter{buffer: buffer{scope: scope}, compiler: c, references: references}
	w.value(v)
	return enc.Freeze(w.text), w.err
}

type jsonWriter struct {
	buffer
	compiler   *plan.Compiler
	references bool
}

func (w *jsonWriter) value(v gtype.Value) {
	if elements, ok := w.elements(v); ok {
		w.write("[")
		each(&w.buffer, elements, ",", w.value)
		w.write("]")
		return
	}
	switch v := v.(type) {
	case *gtype.Vertex:
		w.vertex(v)
	case *gtype.Edge:
		w.edge(w.compiler.CurrentEdge(v))
	case *gtype.Property:
		w.record(member("key", gtype.String(v.Key)), member("value", v.Value))
	case *gtype.Map:
		w.object(v.Entries())
	case gtype.Entry:
		w.object([]gtype.Entry{v})
	case *gtype.Tree:
		w.write("[")
		each(&w.buffer, v.Children.Entries(), ",", func(e gtype.Entry) { w.record(member("key", e.Key), member("children", e.Value)) })
		w.write("]")
	case *gtype.Graph:
		w.record(member("vertices", v.Vertices), member("edges", v.Edges))
	case *gtype.TraversalMetrics:
		w.record(member("ms", milliseconds(v.Nanos)), member("steps", metricsList(v.Steps)))
	default:
		w.write(scalarJSON(v))
	}
}

func scalarJSON(v gtype.Value) string {
	bare := gtype.IsNumber(v)
	switch v.(type) {
	case nil, gtype.Bool:
		bare = true
	case gtype.Float, gtype.Double:
		f := gtype.Float64(v)
		bare = !math.IsNaN(f) && !math.IsInf(f, 0)
	}
	if bare {
		return gtype.Text(v)
	}
	return value.Quote(gtype.Text(v))
}

func (w *jsonWriter) vertex(v *gtype.Vertex) {
	o, err := w.compiler.Object(v)
	if err != nil {
		w.fail(err)
		return
	}
	label := plan.DefaultLabel
	if o.Label != nil {
		label = o.Label.Name
	}
	w.write(`{"id":`, value.Quote(v.ID), `,"type":`, value.Quote(label), `,"props":`, w.props(o.Props).String(), "}")
}

func (w *jsonWriter) edge(e *gtype.Edge) {
	text, err := json.Marshal(graph.Edge{
		From: e.From, Type: e.Label(), To: e.To, Key: e.Key, Props: w.props(e.Props), Version: e.Version,
		Time: time.UnixMicro(e.Time).UTC(), UpdateTime: time.UnixMicro(e.Updated).UTC(),
	}, jsontext.PreserveRawStrings(true))
	w.fail(err)
	w.write(enc.Freeze(text))
}

func (w *jsonWriter) props(stored string) graph.Props {
	if w.references {
		return ""
	}
	return graph.Props(value.Plain(stored))
}

func member(name string, v gtype.Value) gtype.Entry {
	return gtype.Entry{Key: gtype.String(name), Value: v}
}

func (w *jsonWriter) record(members ...gtype.Entry) { w.object(members) }

// object writes the entries of a map. JSON has only text for names, and each must be its own. So a string keeps its
// name, and a key of another type that has the same text gets that type added.
func (w *jsonWriter) object(entries []gtype.Entry) {
	var taken map[string]bool // nil while all the keys are strings
	w.write("{")
	each(&w.buffer, entries, ",", func(e gtype.Entry) {
		name, isText := e.Key.(gtype.String)
		if !isText {
			if taken == nil {
				taken = stringKeys(entries)
			}
			name = gtype.String(freeName(taken, w.nameOf(e.Key), gtype.TypeName(e.Key)))
		}
		w.write(value.Quote(string(name)), ":")
		w.value(e.Value)
	})
	w.write("}")
}

func stringKeys(entries []gtype.Entry) map[string]bool {
	keys := map[string]bool{}
	for _, e := range entries {
		if key, isText := e.Key.(gtype.String); isText {
			keys[string(key)] = true
		}
	}
	return keys
}

func freeName(taken map[string]bool, name, typeName string) string {
	free := name
	if taken[free] {
		free = name + " (" + typeName + ")"
	}
	for n := len(taken); taken[free]; n++ {
		free = name + " (" + typeName + " " + strconv.Itoa(n) + ")"
	}
	taken[free] = true
	return free
}

// nameOf is an element's id, and the text of any other key.
func (w *jsonWriter) nameOf(key gtype.Value) string {
	switch key := key.(type) {
	case *gtype.Vertex:
		return key.ID
	case *gtype.Edge:
		return key.ID()
	}
	w.fail(gtype.Check(key))
	if w.err != nil {
		return ""
	}
	return gtype.Text(key)
}

func milliseconds(nanos int64) gtype.Double { return gtype.Double(nanos) / 1e6 }

func metricsList(steps []*gtype.Metrics) gtype.List {
	list := gtype.List{}
	for _, m := range steps {
		list = append(list, gtype.NewMap(
			member("name", gtype.String(m.Name)), member("ms", milliseconds(m.Nanos)),
			member("counts", cmp.Or(m.Counts, new(gtype.Map))), member("annotations", cmp.Or(m.Annotations, new(gtype.Map))),
			member("steps", metricsList(m.Nested)),
		))
	}
	return list
}
