package message

import "github.com/taograph/taograph/gremlin/gtype"

// AsMap returns metrics, a tree or a graph as a map, whose own values stay as they are. It returns nil for any other value.
func AsMap(v gtype.Value) *gtype.Map {
	m := new(gtype.Map)
	put := func(key string, v gtype.Value) { m.Put(gtype.String(key), v) }
	switch v := v.(type) {
	case *gtype.Tree:
		return &v.Children
	case *gtype.Graph:
		put("vertices", v.Vertices)
		put("edges", v.Edges)
	case *gtype.TraversalMetrics:
		put("dur", milliseconds(v.Nanos))
		put("metrics", listOf(v.Steps))
	case *gtype.Metrics:
		put("dur", milliseconds(v.Nanos))
		put("counts", orEmpty(v.Counts))
		put("name", gtype.String(v.Name))
		put("annotations", orEmpty(v.Annotations))
		put("id", gtype.String(v.ID))
		if len(v.Nested) > 0 {
			put("metrics", listOf(v.Nested))
		}
	default:
		return nil
	}
	return m
}

func milliseconds(nanos int64) gtype.Double { return gtype.Double(nanos) / 1e6 }

func orEmpty(m *gtype.Map) *gtype.Map {
	if m == nil {
		return new(gtype.Map)
	}
	return m
}

func listOf(metrics []*gtype.Metrics) gtype.List {
	list := make(gtype.List, len(metrics))
	for i, m := range metrics {
		list[i] = m
	}
	return list
}
