package effect

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/reduce"
	"github.com/taograph/taograph/internal/fault"
)

// aggregation is a BulkSet, unless it starts from a list or a set.
type aggregation struct {
	counted gtype.BulkSet
	isSet   bool
	// list, unless nil, has the values in their order.
	list *reduce.List
	// bytes is the Size of its value, or else past the limit on that.
	bytes int
}

var addAll = gtype.Enum{Type: "Operator", Name: "addAll"}

func aggregating(c *plan.Compiler, n *plan.Node, reducer gtype.Enum) (*reduce.Reduction, error) {
	by, err := c.OnlyBy(n)
	if err != nil {
		return nil, err
	}
	project := func(s *traverse.Scope, batch []traverse.Traverser, take func(*traverse.Scope, gtype.Value, int64) error) (err error) {
		for part := range slices.Chunk(batch, traverse.Batch) {
			if err = reduce.Project(s, by, part, func(t traverse.Traverser, v gtype.Value) error { return take(s, v, t.Bulk) }); err != nil {
				break
			}
		}
		return err
	}
	if reducer == (gtype.Enum{}) || reducer == addAll {
		start := func() *aggregation { return new(aggregation) }
		return reduce.NewReduction("aggregate", start, func(a *aggregation, s *traverse.Scope, batch []traverse.Traverser) error {
			return project(s, batch, a.add)
		}), nil
	}
	fold, err := reduce.NewFold(c, nil, reducer)
	add := func(fold *reduce.Fold, s *traverse.Scope, batch []traverse.Traverser) error {
		if reducer.Name != "assign" {
			return project(s, batch, fold.Apply)
		}
		latest := new(aggregation)
		if err := project(s, batch, latest.add); err != nil || len(latest.counted.Items()) == 0 {
			return err
		}
		return fold.Apply(s, &latest.counted, 1)
	}
	return reduce.NewReduction(reducerKind, func() *reduce.Fold { return fold }, add), err
}

func (a *aggregation) add(s *traverse.Scope, v gtype.Value, bulk int64) error {
	size, err := gtype.Measure(gtype.List{v}) // in which it is one level deeper
	if err == nil && a.list != nil {
		err = a.list.Append(s, v, bulk)
	}
	if err != nil {
		return err
	}
	added, err := a.counted.Add(v, bulk)
	if a.isSet && !added {
		return err
	} else if a.isSet {
		bulk = 1
	}
	a.bytes = int(min(int64(a.bytes)+min(bulk, gtype.MaxBytes)*int64(size), gtype.MaxBytes+1))
	if err != nil || !added {
		return err
	}
	return s.Hold(gtype.EntryBytes + size)
}

func (a *aggregation) members() *gtype.Set { return &a.counted.Set }

func (a *aggregation) Seed(s *traverse.Scope, seed gtype.Value) (err error) {
	switch seed.(type) {
	case nil, *gtype.BulkSet:
	case gtype.List:
		a.list = new(reduce.List)
	case *gtype.Set:
		a.isSet = true
	default:
		return fault.Invalid.Errorf("its side effect starts from a list or a set, or has an Operator, and was given a value of type %s",
			seed.TypeName())
	}
	values, _ := gtype.Elements(seed)
	for i := 0; i < len(values) && err == nil; i++ {
		err = a.add(s, values[i], 1)
	}
	return err
}

func (a *aggregation) Result(s *traverse.Scope) (gtype.Value, bool, error) {
	switch {
	case a.list != nil:
		return a.list.Result(s)
	case a.isSet:
		return a.counted.Set.Snapshot(), true, nil
	}
	return a.counted.Snapshot(), true, nil
}

// subgraph has some edges, and their ends.
type subgraph struct{ vertices, edges gtype.Set }

func subgraphing(n *plan.Node) *reduce.Reduction {
	add := func(g *subgraph, s *traverse.Scope, batch []traverse.Traverser) error {
		for _, t := range batch {
			e, ok := t.Value.(*gtype.Edge)
			if !ok {
				return n.Needs("edges", t.Value)
			}
			if !g.edges.Add(e) {
				continue
			}
			bytes := gtype.EntryBytes + 2*e.Size()
			for _, id := range []string{e.From, e.To} {
				if v := (&gtype.Vertex{ID: id}); g.vertices.Add(v) {
					bytes += gtype.EntryBytes + v.Size()
				}
			}
			if err := s.Hold(bytes); err != nil {
				return err
			}
		}
		return nil
	}
	return reduce.NewReduction("subgraph", func() *subgraph { return new(subgraph) }, add)
}

func (*subgraph) Seed(*traverse.Scope, gtype.Value) error {
	return fault.Invalid.Errorf("its side effect always starts empty, and withSideEffect() cannot give it a value")
}

func (g *subgraph) Result(*traverse.Scope) (gtype.Value, bool, error) {
	return &gtype.Graph{Vertices: slices.Clip(g.vertices.Items()), Edges: slices.Clip(g.edges.Items())}, true, nil
}
