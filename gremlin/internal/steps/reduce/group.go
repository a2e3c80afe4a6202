package reduce

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// stateBytes is about what an empty State takes.
const stateBytes = 96

// grouper is a compiled group(). Its second by() is cut at its first barrier, as in TinkerPop. The steps before that run
// for each member alone, and the rest once for each group, whose value is their first result. If there is no barrier, the
// value is the first result for the last member that has one.
type grouper struct {
	key *plan.By
	// A member is moved on by value or by before. If both are nil, it is reduced as it is.
	value  *plan.By
	before traverse.Step
	// firstOnly is set if there is no barrier.
	firstOnly bool
	reduction *Reduction
	// after, unless nil, is given the result of the reduction.
	after traverse.Step
}

type groups struct {
	keys
	states []State
	*grouper
}

func grouping(c *plan.Compiler, n *plan.Node) (_ *Reduction, err error) {
	g := &grouper{key: plan.Identity()}
	bys := n.Modulated("by")
	if len(bys) > 2 {
		return nil, n.Errorf("it takes at most 2 by(), for the keys and for the values, and was given %d", len(bys))
	}
	if len(bys) > 0 {
		if g.key, err = c.By(bys[0]); err != nil {
			return nil, err
		}
	}
	if g.reduction, err = folding(c, &plan.Node{Instruction: gtype.Instruction{Name: n.Name, Place: n.Place}}); err != nil {
		return nil, err
	}
	if len(bys) == 2 {
		if err := g.compileValue(c, bys[1]); err != nil {
			return nil, err
		}
	}
	return NewReduction("group of "+g.reduction.Kind, func() *groups { return &groups{grouper: g} }, g.add), nil
}

func (g *grouper) compileValue(c *plan.Compiler, by gtype.Instruction) (err error) {
	var traversal *gtype.Bytecode
	if len(by.Args) == 1 {
		traversal, _ = by.Args[0].(*gtype.Bytecode)
	}
	if traversal == nil || len(traversal.Source) > 0 {
		g.value, err = c.By(by)
		return err
	}
	nodes, err := c.Nodes(traversal)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(nodes, endsMember)
	if at < 0 {
		g.firstOnly, g.reduction = true, NewReduction("last", func() *last { return new(last) }, (*last).add)
		g.before, err = compile(c, nodes)
		return err
	}
	before, barrier, after := slices.Clip(nodes[:at]), nodes[at], nodes[at+1:]
	if g.reduction, err = Of(c, barrier); err != nil {
		return plan.At(barrier.Instruction, err)
	}
	if g.reduction == nil {
		return g.compileWhole(c, before, nodes[at:])
	}
	if barrier.Name == "count" && at > 0 { // which the planner may answer from the headers of lists
		before = append(before, &plan.Node{Instruction: barrier.Instruction, Def: barrier.Def})
		g.reduction = NewReduction("count", func() *counter { return new(counter) }, (*counter).addCounts)
	}
	if len(barrier.Labels) > 0 {
		label := &plan.Node{Instruction: gtype.NewInstruction("identity"), Def: c.Table["identity"], Labels: barrier.Labels}
		after = append([]*plan.Node{label}, after...)
	}
	if g.before, err = compile(c, before); err == nil {
		g.after, err = compile(c, after)
	}
	return err
}

// endsMember reports whether a step is a barrier over the whole group. One that only lets traversers merge is not.
func endsMember(n *plan.Node) bool {
	if n.Name == "barrier" {
		return slices.ContainsFunc(n.Args, func(arg gtype.Value) bool { return !gtype.IsNumber(arg) })
	}
	return n.Traits().Has(plan.Barrier) && !n.Traits().Has(plan.SideEffects)
}

// compileWhole is for a barrier that needs the traversers themselves, such as order or dedup.
func (g *grouper) compileWhole(c *plan.Compiler, before, rest []*plan.Node) (err error) {
	most := limitOf(rest[0])
	if most != traverse.NoEnd && len(before) > 0 {
		limit := &plan.Node{Instruction: gtype.NewInstruction("limit", gtype.Long(most)), Def: c.Table["limit"]}
		before = append(before, limit)
	}
	if g.before, err = compile(c, before); err != nil {
		return err
	}
	whole, err := compile(c, rest)
	g.reduction = NewReduction("members", func() *members { return &members{whole: whole, room: most} }, (*members).add)
	return err
}

func compile(c *plan.Compiler, nodes []*plan.Node) (traverse.Step, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	child, err := c.Compile(nodes, false)
	if err != nil {
		return nil, err
	}
	return child.Step, nil
}

// share is the members of one group in a batch.
type share struct {
	state   State
	members []traverse.Traverser
}

func (g *grouper) add(into *groups, s *traverse.Scope, batch []traverse.Traverser) error {
	var shares []share
	places := map[int]int{}
	err := Project(s, g.key, batch, func(t traverse.Traverser, key gtype.Value) error {
		at, err := into.of(s, key)
		place, known := places[at]
		if !known {
			place = len(shares)
			places[at] = place
			shares = append(shares, share{state: into.states[at]})
		}
		shares[place].members = append(shares[place].members, t)
		return err
	})
	if err == nil && g.value != nil && g.value.Loads {
		err = s.Load(batch)
	}
	if err != nil {
		return err
	}
	return s.Each(len(shares), func(i int) error { return g.addMembers(s, shares[i].state, shares[i].members) })
}

func (g *grouper) addMembers(s *traverse.Scope, state State, members []traverse.Traverser) error {
	add := func(batch []traverse.Traverser) error { return g.reduction.Add(s, state, batch) }
	switch {
	case g.value != nil:
		moved := make([]traverse.Traverser, 0, len(members))
		err := Project(s, g.value, members, func(t traverse.Traverser, v gtype.Value) error {
			t.Value = v
			moved = append(moved, t)
			return nil
		})
		if err != nil {
			return err
		}
		return add(moved)
	case g.before == nil:
		return add(members)
	case g.firstOnly:
		return traverse.Drain(traverse.FlatMap(g.openFirst)(s, s.Of(members...)), add)
	}
	return traverse.Drain(traverse.FlatMap(g.open)(s, s.Of(members...)), add)
}

func (g *grouper) open(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
	return g.before(s, s.Of(t)), nil
}

func (g *grouper) openFirst(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
	batch, err := g.before(s, s.Of(t))(1)
	return s.Of(batch[:min(len(batch), 1)]...), err
}

func (g *groups) of(s *traverse.Scope, key gtype.Value) (at int, err error) {
	at, added, err := g.place(s, key)
	if added {
		g.states = append(g.states, g.reduction.New())
	}
	if added && err == nil {
		err = s.Hold(stateBytes)
	}
	return at, err
}

func (g *groups) Seed(s *traverse.Scope, seed gtype.Value) error {
	entries, err := entriesOf(seed)
	for i := 0; i < len(entries) && err == nil; i++ {
		var at int
		if at, err = g.of(s, entries[i].Key); err == nil {
			err = g.states[at].Seed(s, entries[i].Value)
		}
	}
	return err
}

func (g *groups) Result(s *traverse.Scope) (gtype.Value, bool, error) {
	values, found := make(gtype.List, len(g.states)), make([]bool, len(g.states))
	err := s.Each(len(values), func(i int) (err error) {
		if values[i], found[i], err = g.states[i].Result(s); err != nil || !found[i] || g.after == nil {
			return err
		}
		first, has, err := s.First(g.after, s.Start(values[i]))
		values[i], found[i] = first.Value, has
		return err
	})
	m := new(gtype.Map)
	for i := 0; i < len(values) && err == nil; i++ {
		if found[i] {
			m.Put(g.list[i], values[i])
		}
	}
	return m, true, err
}

// last is the latest value, of which null replaces none.
type last struct {
	value gtype.Value
	bytes int
	met   bool
}

func (l *last) add(s *traverse.Scope, batch []traverse.Traverser) (err error) {
	for i := 0; i < len(batch) && err == nil; i++ {
		err = l.Seed(s, batch[i].Value)
	}
	return err
}

func (l *last) Seed(s *traverse.Scope, v gtype.Value) error {
	l.met = true
	if v == nil {
		return nil
	}
	s.Release(l.bytes)
	l.value, l.bytes = v, gtype.Size(v)
	return cmp.Or(s.Hold(l.bytes), s.Check())
}

func (l *last) Result(*traverse.Scope) (gtype.Value, bool, error) { return l.value, l.met, nil }

// members keeps traversers for some steps that need them all.
type members struct {
	bag   traverse.Bag
	whole traverse.Step
	room  int64 // for more, before those steps would look no further
}

func (m *members) add(s *traverse.Scope, batch []traverse.Traverser) (err error) {
	for i := 0; i < len(batch) && m.room > 0 && err == nil; i++ {
		t := batch[i]
		if m.room != traverse.NoEnd {
			t.Bulk = min(t.Bulk, m.room)
			m.room -= t.Bulk
		}
		err = m.bag.Add(s, t)
	}
	return err
}

func (m *members) Seed(s *traverse.Scope, seed gtype.Value) (err error) {
	parts := plan.Unfolded(seed)
	for i := 0; i < len(parts) && err == nil; i++ {
		err = m.add(s, []traverse.Traverser{s.Start(parts[i])})
	}
	return err
}

func (m *members) Result(s *traverse.Scope) (gtype.Value, bool, error) {
	inner := s.Inner()
	defer inner.Close()
	batch, err := m.whole(inner, s.Of(slices.Clone(m.bag.Traversers)...))(1)
	if err != nil || len(batch) == 0 {
		return nil, false, err
	}
	return batch[0].Value, true, nil
}
