package mutate

import (
	"fmt"
	"slices"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/props"
	"github.com/taograph/taograph/gremlin/internal/scan"
	"github.com/taograph/taograph/internal/fault"
)

// drop takes all its input before it drops any. So the steps before it miss nothing that an earlier drop has taken along,
// and their reads need not wait for its writes.
func drop(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(c.Parents) == 1 && !c.Traits.Has(plan.SideEffects) && writingSteps(c) == 1 { // and so they can read in batches
		c.Lazy = false
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			held := s.Round()
			defer held.Close()
			all, err := held.Collect(in)
			if err == nil {
				err = plan.At(n.Instruction, writer{c}.dropOneWayEdges(held, all))
			}
			if err == nil {
				err = plan.At(n.Instruction, writer{c}.dropAll(all))
			}
			return traverse.Empty, err
		})
	}, nil
}

func writingSteps(c *plan.Compiler) (n int) {
	plan.Walk(c.Traversal, func(in gtype.Instruction) {
		if def := c.Table[in.Name]; def != nil && def.Traits.Has(plan.Writes) {
			n++
		}
	})
	return n
}

// dropOneWayEdges drops those that lead to some vertices. Nothing at that end records them, so it reads them all.
func (w writer) dropOneWayEdges(s *traverse.Scope, all []traverse.Traverser) error {
	oneWay, ids := map[string]bool{}, map[string]bool{}
	err := w.UseSchema(func(set *types.Set) error {
		for i := range set.Edges {
			if e := &set.Edges[i]; e.OneWay && !set.ReservedEdge(e) {
				oneWay[e.Name] = true
			}
		}
		return nil
	})
	for i := 0; i < len(all) && len(oneWay) > 0; i++ {
		if v, ok := all[i].Value.(*gtype.Vertex); ok {
			ids[v.ID] = true
		}
	}
	if err != nil || len(ids) == 0 {
		return err
	}
	edges := scan.EdgeScan{Label: func(name string) bool { return oneWay[name] }}.Open(w.Compiler, s)
	for {
		batch, err := edges(traverse.All)
		if code := fault.CodeOf(err); err != nil && (code == fault.TooLarge || code == fault.Invalid) {
			return fmt.Errorf("it must read all one_way edges to find those that lead to the vertex, which object_purge does in the background: %w",
				err)
		}
		for i := 0; i < len(batch) && err == nil; i++ {
			if e := batch[i].(*gtype.Edge); ids[e.To] && !ids[e.From] {
				err = w.dropEdge(e)
			}
		}
		if err != nil || len(batch) == 0 {
			return err
		}
	}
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
	if err := w.write(v.ID, plan.Write{Op: graph.DeleteVertexAtOnce{ID: v.ID}, Drops: true}); err != nil {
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
	op := graph.DeleteEdge{From: e.From, Type: e.Label(), To: e.To, Key: e.Key}
	if err := w.write(e.From, plan.Write{Op: op, Drops: true}); err != nil {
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
				f.Values = valuesLeft(f.Values, dropped)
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

// valuesLeft returns the values that are not among some properties. A property is looked for at its place, and then before
// that, since an earlier drop may have moved it.
func valuesLeft(values gtype.List, dropped []*gtype.Property) gtype.List {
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
