package reduce

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

// tree is a Tree that is still growing.
type tree struct{ root gtype.Tree }

func branching(c *plan.Compiler, n *plan.Node) (*Reduction, error) {
	bys, err := c.Bys(n, plan.Many)
	add := func(into *tree, s *traverse.Scope, batch []traverse.Traverser) error {
		held := s.Inner()
		defer held.Close()
		paths := make([]gtype.List, len(batch))
		err := s.Each(len(batch), func(i int) (err error) {
			paths[i], err = project(held, bys, batch[i])
			return err
		})
		for i := 0; i < len(paths) && err == nil; i++ {
			at := &into.root
			for j := 0; j < len(paths[i]) && err == nil; j++ {
				at, err = child(s, at, paths[i][j])
			}
		}
		return plan.At(n.Instruction, err)
	}
	return NewReduction("tree", func() *tree { return new(tree) }, add), err
}

// project returns the values of a path, with some by() taken in turn. It leaves out those for which they give nothing.
func project(s *traverse.Scope, bys []*plan.By, t traverse.Traverser) (values gtype.List, _ error) {
	for i, node := range t.Path.Nodes() {
		v, found, err := bys[i%len(bys)].On(s, t, node.Value)
		if err != nil {
			return nil, err
		}
		if found {
			values = append(values, v)
		}
		if len(values) > gtype.MaxDepth {
			return nil, fault.TooLarge.Errorf("a tree is past the limit of %d levels", gtype.MaxDepth)
		}
	}
	return values, s.Hold(gtype.OwnSize(values))
}

func child(s *traverse.Scope, parent *gtype.Tree, key gtype.Value) (*gtype.Tree, error) {
	if known, found := parent.Children.Get(key); found {
		return known.(*gtype.Tree), nil
	}
	added := new(gtype.Tree)
	parent.Children.Put(key, added)
	return added, s.Hold(gtype.EntryBytes + stateBytes + 2*gtype.Size(key))
}

func (t *tree) Seed(_ *traverse.Scope, seed gtype.Value) error {
	given, ok := seed.(*gtype.Tree)
	if !ok {
		return fault.Invalid.Errorf("its side effect starts from a tree, and not from a value of type %s", gtype.TypeName(seed))
	}
	t.root = *cloneTree(given)
	return nil
}

func (t *tree) Result(*traverse.Scope) (gtype.Value, bool, error) {
	return cloneTree(&t.root), true, nil
}

func cloneTree(t *gtype.Tree) *gtype.Tree {
	clone := new(gtype.Tree)
	for key, v := range t.Children.All() {
		if branch, ok := v.(*gtype.Tree); ok {
			clone.Children.Put(key, cloneTree(branch))
		}
	}
	return clone
}
