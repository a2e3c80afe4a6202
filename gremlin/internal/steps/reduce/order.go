package reduce

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// LimitOrder is the Rewrite that has an order() before a limit keep only the traversers that may pass it.
func LimitOrder(_ *plan.Compiler, nodes []*plan.Node) ([]*plan.Node, error) {
	for i, n := range nodes[:max(0, len(nodes)-1)] {
		most := limitOf(nodes[i+1])
		if most == traverse.NoEnd || n.Name != "order" || n.IsLocal() || !slices.Contains(n.Def.Modulators, "by") {
			continue
		}
		def := *n.Def
		def.Build = func(c *plan.Compiler, n *plan.Node) (traverse.Step, error) { return orderFirst(c, n, most) }
		n.Def = &def
	}
	return nodes, nil
}

// limitOf returns how many traversers a step looks at, if it is a limit or a range, and otherwise NoEnd.
func limitOf(n *plan.Node) int64 {
	args := n.Unscoped()
	if n.IsLocal() || n.Name != "limit" && n.Name != "range" || len(args) == 0 {
		return traverse.NoEnd
	}
	high, err := n.Whole(args[len(args)-1])
	if err != nil || high < 0 {
		return traverse.NoEnd
	}
	return high
}

func order(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	return orderFirst(c, n, traverse.NoEnd)
}

// orderFirst may leave out all but the first so many.
func orderFirst(c *plan.Compiler, n *plan.Node, most int64) (traverse.Step, error) {
	bys, err := c.Bys(n, plan.Many)
	if err = cmp.Or(err, onlyScope(n)); err != nil {
		return nil, err
	}
	o := &ordering{Compiler: c, bys: bys, most: most}
	o.shuffles = slices.ContainsFunc(bys, func(by *plan.By) bool { return by.Order == gtype.Shuffle })
	for _, by := range bys {
		sign, known := map[gtype.Enum]int{gtype.Asc: 1, gtype.Desc: -1, gtype.Shuffle: 0}[by.Order]
		if !known {
			return nil, n.Errorf("an Order is asc, desc or shuffle")
		}
		o.signs = append(o.signs, sign)
	}
	if n.IsLocal() {
		return traverse.Map(o.local), nil
	}
	return o.open, nil
}

type ordering struct {
	*plan.Compiler
	bys      []*plan.By
	signs    []int
	shuffles bool
	most     int64
}

// row is a traverser with what it is sorted by.
type row struct {
	traverse.Traverser
	keys gtype.List
	// tie orders rows whose keys are equal: it is their place in the input, or else random.
	tie   uint64
	bytes int
}

const rowBytes = traverse.TraverserBytes + 48

type sorter struct {
	*ordering
	scope *traverse.Scope
	rows  []*row
	seen  uint64
	// worst, unless nil, is a row after which none is needed.
	worst *row
}

func (o *ordering) open(s *traverse.Scope, in traverse.Stream) traverse.Stream {
	return traverse.Defer(func(int) (traverse.Stream, error) {
		sorting := &sorter{ordering: o, scope: s}
		if err := traverse.Drain(in, sorting.add); err != nil {
			return nil, err
		}
		if err := sorting.sort(); err != nil {
			return nil, err
		}
		return sorting.next, nil
	})
}

// next gives the sorted rows, and lets go of them.
func (o *sorter) next(want int) ([]traverse.Traverser, error) {
	batch := make([]traverse.Traverser, min(len(o.rows), o.BatchSize(want)))
	for i := range batch {
		batch[i] = o.rows[i].Traverser
	}
	o.release(o.rows[:len(batch)])
	o.rows = o.rows[len(batch):]
	return batch, o.Check()
}

func (o *sorter) release(rows []*row) {
	for _, r := range rows {
		o.scope.Release(r.bytes)
	}
	clear(rows)
}

func (o *sorter) add(batch []traverse.Traverser) error {
	width := len(o.bys)
	keys := make(gtype.List, len(batch)*width)
	for column, by := range o.bys {
		values, found, err := by.Each(o.scope, batch)
		if err != nil {
			return err
		}
		kept := 0
		for i, v := range values {
			if token, isToken := v.(gtype.Enum); isToken { // so T.id sorts among the other keys of an elementMap
				v = gtype.String(token.Name)
			}
			if found[i] {
				batch[kept] = batch[i]
				copy(keys[kept*width:][:column], keys[i*width:])
				keys[kept*width+column] = v
				kept++
			}
		}
		batch = batch[:kept]
	}
	for i, t := range batch {
		if err := o.addRow(row{Traverser: t, keys: keys[i*width:][:width]}); err != nil {
			return err
		}
	}
	return nil
}

func (o *sorter) addRow(r row) error {
	o.seen++
	r.tie = o.seen
	if o.shuffles {
		r.tie = o.Random().Uint64()
	}
	if o.most == 0 || o.worst != nil && o.compare(&r, o.worst) > 0 {
		return o.Check()
	}
	kept := r
	kept.keys = slices.Clone(r.keys)
	kept.bytes = rowBytes + o.Size(r.Value) + o.Size(r.Sack)
	for i, key := range r.keys {
		kept.bytes += gtype.ItemBytes
		if !o.bys[i].Identity {
			kept.bytes += gtype.Size(key)
		}
	}
	o.rows = append(o.rows, &kept)
	if err := o.scope.Hold(kept.bytes); err != nil || int64(len(o.rows)/2) < o.most {
		return err
	}
	return o.sort()
}

func (o *ordering) compare(a, b *row) int {
	for i, sign := range o.signs {
		if sign == 0 {
			continue
		}
		if c := gtype.Order(a.keys[i], b.keys[i]); c != 0 {
			return sign * c
		}
	}
	return cmp.Compare(a.tie, b.tie)
}

// sort also drops the rows that are not needed.
func (o *sorter) sort() (err error) {
	slices.SortFunc(o.rows, func(a, b *row) int {
		if err == nil {
			err = o.Check()
		}
		if err != nil {
			return 0
		}
		return o.compare(a, b)
	})
	left := o.most
	for i := 0; i < len(o.rows) && o.most != traverse.NoEnd; i++ {
		if left -= o.rows[i].Bulk; left <= 0 {
			o.release(o.rows[i+1:])
			o.rows, o.worst = o.rows[:i+1], o.rows[i]
		}
	}
	return err
}

// local sorts a collection into a list, and a map by its entries. It leaves any other value as it is.
func (o *ordering) local(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
	parts, several := plan.Items(t.Value)
	if _, isPath := t.Value.(*gtype.Path); isPath || !several {
		return t.Value, true, nil
	}
	sorted, err := o.sortParts(s, t, parts)
	if err != nil {
		return nil, false, err
	}
	var whole gtype.Value = sorted
	switch t.Value.(type) {
	case *gtype.Map, *gtype.Tree:
		m := new(gtype.Map)
		for _, part := range sorted {
			m.Put(part.(gtype.Entry).Key, part.(gtype.Entry).Value)
		}
		whole = m
	}
	whole, err = o.Made(whole)
	return whole, true, err
}

func (o *ordering) sortParts(s *traverse.Scope, t traverse.Traverser, parts gtype.List) (gtype.List, error) {
	sorting := &sorter{ordering: o, scope: s.Inner()}
	defer sorting.scope.Close()
	t.Bulk = 1
	var batch []traverse.Traverser
	for chunk := range slices.Chunk(parts, traverse.Batch) {
		batch = batch[:0]
		for _, t.Value = range chunk {
			batch = append(batch, t)
		}
		if err := sorting.add(batch); err != nil {
			return nil, err
		}
	}
	err := sorting.sort()
	sorted := make(gtype.List, len(sorting.rows))
	for i, r := range sorting.rows {
		sorted[i] = r.Value
	}
	return sorted, err
}
