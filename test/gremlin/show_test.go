package gremlin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
)

// style writes a value on one line, so that values of different types differ.
type style uint8

const (
	// asItIs keeps the order of maps and sets.
	asItIs style = iota
	// asCompared writes alike what TinkerPop's scenarios take for equal. It sorts maps and sets, and takes an entry for a map.
	asCompared
)

var suffixes = map[string]string{"Byte": "b", "Short": "s", "Long": "L", "Float": "f", "BigInteger": "n", "BigDecimal": "m"}

func (s style) show(v gtype.Value) string {
	switch v := v.(type) {
	case nil, gtype.Bool:
		return gtype.Text(v)
	case gtype.String:
		quoted := strconv.Quote(string(v))
		return "'" + strings.NewReplacer(`\"`, `"`, `'`, `\'`).Replace(quoted[1:len(quoted)-1]) + "'"
	case gtype.Enum:
		return v.Type + "." + v.Name
	case gtype.DateTime:
		return "datetime('" + gtype.Text(v) + "')"
	case gtype.List:
		return "[" + strings.Join(s.each(v), ", ") + "]"
	case *gtype.BulkSet:
		values, _ := gtype.Elements(v)
		return s.show(values)
	case *gtype.Set:
		return "{" + s.unordered(s.each(v.Items())) + "}"
	case *gtype.Path:
		return "path" + s.show(v.Objects)
	case *gtype.Map:
		return s.showMap(v)
	case gtype.Entry:
		if s == asCompared {
			return s.showMap(gtype.NewMap(v))
		}
		return s.show(v.Key) + "=" + s.show(v.Value)
	case *gtype.Tree:
		return "tree" + s.showMap(&v.Children)
	case *gtype.Graph:
		return "graph[" + s.unordered(s.each(slices.Concat(v.Vertices, v.Edges))) + "]"
	case *gtype.DetachedVertex:
		return gtype.Text(v)
	case *gtype.DetachedEdge:
		if s == asCompared {
			return "e[" + gtype.Text(v.ID) + "]"
		}
		return "e[" + gtype.Text(v.Out.ID) + "-" + v.Label + "->" + gtype.Text(v.In.ID) + "]"
	case *gtype.DetachedVertexProperty:
		if s == asCompared {
			return "vp[" + gtype.Text(v.ID) + "->" + s.show(v.Value) + "]"
		}
		return "vp[" + v.Label + "->" + s.show(v.Value) + "]"
	case *gtype.DetachedProperty:
		return "p[" + v.Key + "->" + s.show(v.Value) + "]"
	}
	if gtype.IsNumber(v) {
		return gtype.Text(v) + suffixes[v.TypeName()]
	}
	return v.TypeName() + "(" + s.show(gtype.String(gtype.Text(v))) + ")"
}

func (s style) showMap(m *gtype.Map) string {
	if m.Len() == 0 {
		return "[:]"
	}
	var entries []string
	for key, v := range m.All() {
		entries = append(entries, s.show(key)+": "+s.show(v))
	}
	return "[" + s.unordered(entries) + "]"
}

func (s style) each(values gtype.List) []string {
	shown := make([]string, len(values))
	for i, v := range values {
		shown[i] = s.show(v)
	}
	return shown
}

func (s style) unordered(shown []string) string {
	if s == asCompared {
		slices.Sort(shown)
	}
	return strings.Join(shown, ", ")
}

func sorted(shown []string) []string { return slices.Sorted(slices.Values(shown)) }
