package reduce

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

func count(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if !n.IsLocal() {
		return Build(c, n)
	}
	return traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		return gtype.Long(length(t.Value)), true, nil
	}), nil
}

func length(v gtype.Value) (n int64) {
	switch v := v.(type) {
	case *gtype.Map:
		return int64(v.Len())
	case *gtype.Tree:
		return int64(v.Children.Len())
	case *gtype.BulkSet:
		for _, bulk := range v.Bulks() {
			n += bulk
		}
		return n
	}
	if elements, ok := gtype.Elements(v); ok {
		return int64(len(elements))
	}
	return 1
}

type counter int64

func counting() *Reduction {
	return NewReduction("count", func() *counter { return new(counter) }, (*counter).add)
}

func (n *counter) add(_ *traverse.Scope, batch []traverse.Traverser) error {
	for i := range batch {
		if err := n.raise(batch[i].Bulk); err != nil {
			return err
		}
	}
	return nil
}

// addCounts is add for traversers that are on counts.
func (n *counter) addCounts(s *traverse.Scope, batch []traverse.Traverser) error {
	for _, t := range batch {
		if err := n.Seed(s, t.Value); err != nil {
			return err
		}
	}
	return nil
}

func (n *counter) raise(by int64) error {
	sum, err := traverse.AddBulk(int64(*n), by)
	*n = counter(sum)
	return err
}

func (n *counter) Seed(_ *traverse.Scope, v gtype.Value) error {
	by, ok := gtype.Int64(v)
	if !ok || by < 0 {
		return fault.Invalid.Errorf("a count starts from a whole number that is not negative, and not from %s", fault.Quote(gtype.Text(v)))
	}
	return n.raise(by)
}

func (n *counter) Result(*traverse.Scope) (gtype.Value, bool, error) {
	return gtype.Long(*n), true, nil
}

// keys numbers the keys of a map that is being made.
type keys struct {
	index traverse.Index
	list  gtype.List
}

func (k *keys) place(s *traverse.Scope, v gtype.Value) (at int, added bool, err error) {
	key := gtype.KeyOf(v)
	if at, added = k.index.Add(key); added {
		k.list = append(k.list, v)
		err = s.Hold(gtype.EntryBytes + len(key.Text) + gtype.Size(v))
	}
	return at, added, err
}

// entriesOf returns those of the map that a group starts from.
func entriesOf(seed gtype.Value) ([]gtype.Entry, error) {
	m, ok := seed.(*gtype.Map)
	if !ok {
		return nil, fault.Invalid.Errorf("its side effect starts from a map, and not from a value of type %s", gtype.TypeName(seed))
	}
	return m.Entries(), nil
}

type groupCounts struct {
	keys
	counts []counter
}

func groupCounting(c *plan.Compiler, n *plan.Node) (*Reduction, error) {
	by, err := c.OnlyBy(n)
	add := func(g *groupCounts, s *traverse.Scope, batch []traverse.Traverser) error {
		return Project(s, by, batch, func(t traverse.Traverser, key gtype.Value) error {
			count, err := g.of(s, key)
			if err != nil {
				return err
			}
			return count.raise(t.Bulk)
		})
	}
	return NewReduction("groupCount", func() *groupCounts { return new(groupCounts) }, add), err
}

func (g *groupCounts) of(s *traverse.Scope, key gtype.Value) (*counter, error) {
	at, added, err := g.place(s, key)
	if added {
		g.counts = append(g.counts, 0)
	}
	return &g.counts[at], err
}

func (g *groupCounts) Seed(s *traverse.Scope, seed gtype.Value) error {
	entries, err := entriesOf(seed)
	for i := 0; i < len(entries) && err == nil; i++ {
		var count *counter
		if count, err = g.of(s, entries[i].Key); err == nil {
			err = count.Seed(s, entries[i].Value)
		}
	}
	return err
}

func (g *groupCounts) Result(*traverse.Scope) (gtype.Value, bool, error) {
	m := new(gtype.Map)
	for i, key := range g.list {
		m.Put(key, gtype.Long(g.counts[i]))
	}
	return m, true, nil
}
