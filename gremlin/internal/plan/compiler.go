package plan

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// Compiler compiles one traversal for one run, and holds what its steps share.
type Compiler struct {
	*traverse.Run
	Table Table
	// Rewrites are applied in order to the nodes of the traversal and of each child: the strategies, and then the planner.
	Rewrites []Rewrite
	Version  gtype.Version
	Source   *Source
	// Traversal is the whole, and Traits those of all its steps.
	Traversal *gtype.Bytecode
	Traits    Traits

	// Graph is the tenant's. Tx is the transaction that the run reads and writes in, or nil if it only reads.
	Graph *graph.Graph
	Tx    *graph.Tx
	// Writer writes in Tx.
	Writer Writer

	SideEffects map[string]*SideEffect
	// Parents has the nodes that are being built, outermost first. InLocal is set inside a local child.
	Parents []*Node
	InLocal bool

	// Observe, unless nil, wraps each step, as profile() needs.
	Observe func(*Node, traverse.Step) traverse.Step
	// Shows, unless nil, says whether steps and results may have a vertex's property.
	Shows func(*gtype.Property) (bool, error)

	changedEdges map[string]*gtype.Edge
	dropped      map[traverse.Key]bool
	random       *rand.Rand
	uses         *Uses
	made         *traverse.Scope
}

// Rewrite returns other nodes that give the same results, or those that a strategy asks for.
type Rewrite func(*Compiler, []*Node) ([]*Node, error)

// Child is a compiled traversal.
type Child struct {
	Step traverse.Step
	// Nodes are as they were built, after the rewrites.
	Nodes []*Node
	// Traits has those of its steps as they were written, and of the steps of their global children.
	Traits Traits
	Global bool
}

// Root compiles the traversal, and returns its results.
func (c *Compiler) Root(s *traverse.Scope) (traverse.Stream, *Child, error) {
	c.Run, c.made = s.Run, s.Inner()
	retained := new(gtype.Retained)
	c.KeyOf, c.SizeOf, c.Retain = gtype.KeyOf, retained.Size, retained.Add
	c.Traits = c.Table.TraitsOf(c.Traversal)
	c.Paths = c.Traits.Has(Paths)
	c.Lazy = c.Traits.Has(Writes)
	if err := c.configure(); err != nil {
		return nil, nil, err
	}
	steps, err := c.connect(c.Traversal.Steps, true)
	if err != nil {
		return nil, nil, err
	}
	nodes, err := c.Table.Fold(steps)
	switch {
	case err != nil:
		return nil, nil, err
	case len(nodes) == 0:
		return nil, nil, fault.Invalid.Errorf("the traversal has no steps: start one with g.V(), say")
	case !nodes[0].Traits().Has(Starts):
		return nil, nil, nodes[0].Errorf("it cannot start a traversal: put V(), E() or inject() before it")
	}
	nodes[0].Start = true
	root, err := c.Compile(nodes, true)
	if err != nil {
		return nil, nil, err
	}
	results := root.Step(s, s.Of(traverse.Traverser{Bulk: 1, Sack: c.Sack}))
	return func(want int) ([]traverse.Traverser, error) {
		batch, err := results(want)
		return batch, cmp.Or(err, c.Check()) // past the deadline, a predicate may have given up
	}, root, nil
}

// Local compiles an argument that must be a traversal, and that is run for one traverser at a time.
func (c *Compiler) Local(arg gtype.Value) (*Child, error) { return c.child(arg, false) }

// Global is Local for one that is given many traversers together, as the body of a repeat and the branches of a union are.
func (c *Compiler) Global(arg gtype.Value) (*Child, error) { return c.child(arg, true) }

func (c *Compiler) child(arg gtype.Value, global bool) (*Child, error) {
	b, ok := arg.(*gtype.Bytecode)
	if !ok {
		return nil, c.Parents[len(c.Parents)-1].Needs("a traversal", arg)
	}
	if len(b.Source) > 0 {
		return nil, fault.Invalid.Errorf("a child traversal starts with __, and cannot have %s()", b.Source[0].Name)
	}
	nodes, err := c.Nodes(b)
	if err != nil {
		return nil, err
	}
	return c.Compile(nodes, global)
}

// Compile rewrites and builds some nodes, as a child of the node that is being built.
func (c *Compiler) Compile(nodes []*Node, global bool) (child *Child, err error) {
	defer func(was bool) { c.InLocal = was }(c.InLocal)
	c.InLocal = c.InLocal || !global
	child = &Child{Global: global}
	for _, n := range nodes {
		child.Traits |= n.Traits()
	}
	for _, rewrite := range c.Rewrites {
		if nodes, err = rewrite(c, nodes); err != nil {
			return nil, err
		}
	}
	steps := make([]traverse.Step, len(nodes))
	for i, n := range nodes {
		n.First = i == 0
		if steps[i], err = c.build(n); err != nil {
			return nil, err
		}
		child.Traits |= n.Traits() // which a rewrite may have taken out of a child
		for _, inner := range n.Children {
			if inner.Global {
				child.Traits |= inner.Traits
			}
		}
	}
	child.Step, child.Nodes = traverse.Chain(steps...), nodes
	if len(c.Parents) > 0 {
		parent := c.Parents[len(c.Parents)-1]
		parent.Children = append(parent.Children, child)
	}
	return child, nil
}

func (c *Compiler) build(n *Node) (traverse.Step, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	c.Parents = append(c.Parents, n)
	step, err := n.Def.Build(c, n)
	c.Parents = c.Parents[:len(c.Parents)-1]
	if err != nil {
		return nil, At(n.Instruction, err)
	}
	if !c.InLocal && !slices.ContainsFunc(c.Parents, func(parent *Node) bool { return parent.Name != "repeat" }) {
		step = c.counting(step)
	}
	if len(n.Labels) > 0 {
		step = traverse.Chain(step, traverse.Label(n.Labels))
	}
	if c.Observe != nil {
		step = c.Observe(n, step)
	}
	return step, nil
}

// Unrestricted returns a compiler of the same run, whose steps see the graph without SubgraphStrategy.
func (c *Compiler) Unrestricted() *Compiler {
	if c.changedEdges == nil { // which the two must share
		c.changedEdges = map[string]*gtype.Edge{}
	}
	if c.dropped == nil {
		c.dropped = map[traverse.Key]bool{}
	}
	plain, source := *c, *c.Source
	source.Strategies = maps.Clone(source.Strategies)
	delete(source.Strategies, "SubgraphStrategy")
	plain.Source, plain.Shows, plain.Parents = &source, nil, slices.Clip(c.Parents)
	return &plain
}

// Passes reports whether a local child has a result for a value by itself.
func (c *Compiler) Passes(child *Child, v gtype.Value) (bool, error) {
	_, found, err := (&traverse.Scope{Run: c.Run}).First(child.Step, c.Start(v))
	return found, err
}

// InRepeat reports whether the node that is being built is inside a repeat.
func (c *Compiler) InRepeat() bool {
	return slices.ContainsFunc(c.Parents[:len(c.Parents)-1], func(n *Node) bool { return n.Name == "repeat" })
}

// Test returns the test of whether the child has any result.
func (child *Child) Test() traverse.Test {
	return func(s *traverse.Scope, t *traverse.Traverser) (bool, error) {
		_, found, err := s.First(child.Step, *t)
		return found, err
	}
}

// Operand is an argument that is a value, or a traversal whose first result is the value.
type Operand func(*traverse.Scope, traverse.Traverser) (_ gtype.Value, found bool, _ error)

// Operand compiles such an argument.
func (c *Compiler) Operand(arg gtype.Value) (Operand, error) {
	if _, isTraversal := arg.(*gtype.Bytecode); !isTraversal {
		return func(*traverse.Scope, traverse.Traverser) (gtype.Value, bool, error) { return arg, true, nil }, nil
	}
	child, err := c.Local(arg)
	return func(s *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		first, found, err := s.First(child.Step, t)
		return first.Value, found, err
	}, err
}

// Random returns the run's source of chance, which SeedStrategy fixes.
func (c *Compiler) Random() *rand.Rand {
	if c.random == nil {
		c.random = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	}
	return c.random
}
