package mutate

import (
	"slices"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/props"
	"github.com/taograph/taograph/internal/fault"
)

// drop takes all its input before it drops any. So the steps before it miss nothing that an earlier drop has taken along,
// and their reads need not wait for its writes.
func drop(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			held := s.Round()
			defer held.Close()
			all, err := held.Collect(in)
			if err != nil {
				return nil, err
			}
			return traverse.Empty, plan.At(n.Instruction, writer{c}.dropAll(all))
		})
	}, nil
}

func (w writer) dropAll(all []traverse.Traverser) (err error) {
	var values []*gtype.Property
	for _, t := range all {
		switch v := t.Value.(type) {
		case *gtype.Vertex:
			err = w.dropVertex(v)
		case *gtype.Edge:
			err = w.dropEdge(v)
		case *gtype.Property:
			if v.OfVertex() {
				values = append(values, v)
			} else if !w.Dropped(v.Owner) {
				err = w.updateEdge(v.Owner.(*gtype.Edge), []change{{key: v.Key}})
			}
		default:
			err = fault.Invalid.Errorf("it needs a vertex, an edge or a property, and was given a value of type %s", gtype.TypeName(v))
		}
		if err != nil {
			return err
		}
	}
	return w.dropValues(values)
}

func (w writer) dropVertex(v *gtype.Vertex) error {
	if w.Dropped(v) {
		return nil
	}
	if err := w.Writer.Write(w.Context(), graph.DeleteVertex{ID: v.ID}, 0); err != nil {
		return err
	}
	w.Changed(v.ID, traverse.Object{})
	w.SetDropped(v, true)
	return w.Check()
}

func (w writer) dropEdge(e *gtype.Edge) error {
	if w.Dropped(e) {
		return nil
	}
	if err := w.Writer.Write(w.Context(), graph.DeleteEdge{From: e.From, Type: e.Label(), To: e.To, Key: e.Key}, 0); err != nil {
		return err
	}
	w.SetDropped(e, true)
	return w.Check()
}

// dropValues drops properties of vertices, with one write for each vertex.
func (w writer) dropValues(values []*gtype.Property) error {
	var vertices []*gtype.Vertex
	byVertex := map[string]map[string][]*gtype.Property{}
	for _, p := range values {
		v := p.Owner.(*gtype.Vertex)
		if byVertex[v.ID] == nil {
			byVertex[v.ID] = map[string][]*gtype.Property{}
			vertices = append(vertices, v)
		}
		byVertex[v.ID][p.Key] = append(byVertex[v.ID][p.Key], p)
	}
	for _, v := range vertices {
		o, err := w.Object(v)
		if err != nil {
			return err
		}
		var fields []props.Field
		for _, f := range props.Decode(o.Props, true) {
			if dropped := byVertex[v.ID][f.Key]; len(dropped) > 0 {
				f.Values = without(f.Values, dropped)
				fields = append(fields, f)
			}
		}
		if len(fields) == 0 {
			continue
		}
		if _, err := w.putFields(v, o, fields); err != nil {
			return err
		}
	}
	return nil
}

// without returns the values that are not among some properties. A property is looked for at its place, and then before
// that, since an earlier drop may have moved it.
func without(values gtype.List, dropped []*gtype.Property) gtype.List {
	slices.SortFunc(dropped, func(a, b *gtype.Property) int { return a.Index - b.Index })
	dropped = slices.CompactFunc(dropped, func(a, b *gtype.Property) bool { return a.Index == b.Index })
	gone := make([]bool, len(values))
	for _, p := range dropped {
		key := gtype.KeyOf(p.Value)
		for at := min(p.Index, len(values)-1); at >= 0; at-- {
			if !gone[at] && gtype.KeyOf(values[at]) == key {
				gone[at] = true
				break
			}
		}
	}
	var kept gtype.List
	for at, v := range values {
		if !gone[at] {
			kept = append(kept, v)
		}
	}
	return kept
}
