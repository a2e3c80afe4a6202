package branch

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/predicate"
	"github.com/taograph/taograph/internal/fault"
)

func choose(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	if len(n.Args) == 1 {
		return switchStep(c, n)
	}
	if len(n.Modulators) > 0 {
		return nil, n.Errorf("it takes its branches as arguments or in option(), and was given both")
	}
	test, err := c.Condition(n.Args[0])
	if err != nil {
		return nil, err
	}
	branches := []*plan.Child{unchanged(), unchanged()}
	for i, arg := range n.Args[1:] {
		if branches[i], err = c.Global(arg); err != nil {
			return nil, err
		}
	}
	then, otherwise := []int{0}, []int{1}
	return routed(n, branches, func(s *traverse.Scope, t traverse.Traverser) ([]int, error) {
		passed, err := test(s, &t)
		if passed {
			return then, err
		}
		return otherwise, err
	}), nil
}

func unchanged() *plan.Child { return &plan.Child{Step: traverse.Chain(), Global: true} }

// options has those of a choose or a branch.
type options struct {
	node     *plan.Node
	version  gtype.Version
	choice   plan.Operand
	branches []*plan.Child
	keyed    []keyedOption
	// The branches of each Pick token.
	always, unmatched, unproductive []int
	// firstOnly is set if a traverser takes exactly one branch, as in 3.8's choose.
	firstOnly bool
}

type keyedOption struct {
	matches traverse.Test
	branch  int
}

// switchStep is branch, and choose with options.
func switchStep(c *plan.Compiler, n *plan.Node) (_ traverse.Step, err error) {
	o := &options{node: n, version: c.Version, firstOnly: n.Name == "choose" && c.Version != gtype.V37}
	if o.choice, err = compileChoice(c, n); err != nil {
		return nil, err
	}
	for _, m := range n.Modulators {
		if err := o.add(c, m); err != nil {
			return nil, plan.At(m, err)
		}
	}
	if o.firstOnly {
		o.unmatched = append(o.unmatched, len(o.branches))[:1]
		o.unproductive = append(o.unproductive, len(o.branches))[:1]
		o.branches = append(o.branches, unchanged())
	}
	return routed(n, o.branches, o.route), nil
}

func compileChoice(c *plan.Compiler, n *plan.Node) (plan.Operand, error) {
	switch arg := n.Args[0].(type) {
	case *gtype.Bytecode:
		return c.Operand(arg)
	case gtype.Enum:
		return func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
			v, err := c.Token(t.Value, arg)
			return v, true, plan.At(n.Instruction, err)
		}, nil
	}
	return nil, n.Needs("a traversal, or a token such as T.label", n.Args[0])
}

func (o *options) add(c *plan.Compiler, m gtype.Instruction) error {
	n := &plan.Node{Instruction: m}
	var key gtype.Value = gtype.Enum{Type: "Pick", Name: "any"}
	switch len(m.Args) {
	case 1:
	case 2:
		key = m.Args[0]
	default:
		return n.Errorf("it takes a key and a traversal, and was given %d arguments", len(m.Args))
	}
	if err := o.addKey(c, n, key); err != nil {
		return err
	}
	branch, err := c.Global(m.Args[len(m.Args)-1])
	o.branches = append(o.branches, branch)
	return err
}

// addKey adds that of the next branch.
func (o *options) addKey(c *plan.Compiler, n *plan.Node, key gtype.Value) error {
	at := len(o.branches)
	pick := func(name string) bool { return plan.Is(key, gtype.Enum{Type: "Pick", Name: name}) }
	_, isTraversal := key.(*gtype.Bytecode)
	switch {
	case pick("any") && o.node.Name == "choose":
		return n.Errorf("choose() takes one branch for each traverser, so it has no Pick.any: use branch()")
	case pick("any"):
		o.always = append(o.always, at)
	case pick("none"):
		o.unmatched = append(o.unmatched, at)
	case pick("unproductive"):
		o.unproductive = append(o.unproductive, at)
	case isTraversal && o.firstOnly:
		return n.Errorf("a key of choose() cannot be a traversal: use a predicate, or branch()")
	default:
		if !isTraversal {
			key = predicate.Of(key)
		}
		matches, err := c.Condition(key)
		o.keyed = append(o.keyed, keyedOption{matches, at})
		return err
	}
	return nil
}

func (o *options) route(s *traverse.Scope, t traverse.Traverser) (taken []int, _ error) {
	choice, found, err := o.choice(s, t)
	switch {
	case err != nil:
		return nil, err
	case found:
		taken, err = o.matching(s, choice)
	case o.version == gtype.V37:
		return nil, o.node.Errorf("its traversal gives nothing for %s: use coalesce() to give a default", fault.Quote(gtype.Text(t.Value)))
	default:
		taken = o.unproductive
	}
	if len(taken) == 0 {
		taken = o.unmatched
	}
	return append(slices.Clip(o.always), taken...), err
}

func (o *options) matching(s *traverse.Scope, choice gtype.Value) (taken []int, _ error) {
	t := s.Start(choice)
	for _, k := range o.keyed {
		matches, err := k.matches(s, &t)
		if matches {
			taken = append(taken, k.branch)
		}
		if err != nil || matches && o.firstOnly {
			return taken, err
		}
	}
	return taken, nil
}
