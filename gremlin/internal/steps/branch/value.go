package branch

import (
	"cmp"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

func constant(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	v := n.Args[0]
	if _, isTraversal := v.(*gtype.Bytecode); isTraversal {
		return nil, n.Errorf("it needs a value, and was given a traversal: use map()")
	}
	return traverse.Map(func(*traverse.Scope, traverse.Traverser) (gtype.Value, bool, error) { return v, true, nil }), nil
}

func unfold(*plan.Compiler, *plan.Node) (traverse.Step, error) {
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		u := &unfolding{scope: s, in: in}
		return u.next
	}, nil
}

// unfolding gives each value of a BulkSet once, with its bulk.
type unfolding struct {
	scope  *traverse.Scope
	in     traverse.Stream
	demand traverse.Demand

	waiting, out []traverse.Traverser
	from         traverse.Traverser
	items        gtype.List
	bulks        []int64 // of items, unless nil
}

func (u *unfolding) next(want int) (_ []traverse.Traverser, err error) {
	u.out = u.out[:0]
	for size := u.scope.BatchSize(want); len(u.out) < size && err == nil; {
		switch {
		case len(u.items) > 0:
			err = u.takeItem()
		case len(u.waiting) > 0:
			u.from, u.waiting = u.waiting[0], u.waiting[1:]
			if set, ok := u.from.Value.(*gtype.BulkSet); ok {
				u.items, u.bulks = set.Items(), set.Bulks()
			} else {
				u.items, u.bulks = plan.Unfolded(u.from.Value), nil
			}
		case len(u.out) > 0:
			return u.out, u.scope.Check()
		default:
			if u.waiting, err = u.in(u.demand.Next(want)); len(u.waiting) == 0 {
				return nil, err
			}
		}
	}
	return u.out, cmp.Or(err, u.scope.Check())
}

func (u *unfolding) takeItem() (err error) {
	t := u.scope.Move(u.from, u.items[0])
	u.items = u.items[1:]
	if u.bulks != nil {
		t.Bulk, err = traverse.MultiplyBulk(t.Bulk, u.bulks[0])
		u.bulks = u.bulks[1:]
	}
	u.out = append(u.out, t)
	return err
}

// indexerOption is WithOptions.indexer, whose values list and map are 0 and 1.
const indexerOption = gtype.String("~tinkerpop.index.indexer")

func index(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	asMap := false
	for _, m := range n.Modulators {
		known := len(m.Args) == 2 && gtype.Equal(indexerOption, m.Args[0])
		asMap = known && gtype.Equal(gtype.Int(1), m.Args[1])
		if !known || !asMap && !gtype.Equal(gtype.Int(0), m.Args[1]) {
			return nil, n.Errorf("its one option is WithOptions.indexer, with WithOptions.list or WithOptions.map")
		}
	}
	return traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		items := plan.Unfolded(t.Value)
		if err := c.Room(int64(len(items)) * gtype.EntryBytes); err != nil {
			return nil, false, err
		}
		v, err := c.Made(numbered(items, asMap))
		return v, true, err
	}), nil
}

func numbered(items gtype.List, asMap bool) gtype.Value {
	if asMap {
		m := new(gtype.Map)
		for i, item := range items {
			m.Put(gtype.Int(i), item)
		}
		return m
	}
	pairs := make(gtype.List, len(items))
	for i, item := range items {
		pairs[i] = gtype.List{item, gtype.Int(i)}
	}
	return pairs
}
