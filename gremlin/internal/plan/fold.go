package plan

import (
	"slices"
	"strconv"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// Modulators has the instructions that are no steps, but say more about the step before them.
var Modulators = []string{"as", "by", "emit", "from", "option", "read", "times", "to", "until", "with", "write"}

// Fold returns the nodes of some instructions.
func (t Table) Fold(instructions []gtype.Instruction) (nodes []*Node, err error) {
	for _, in := range instructions {
		if nodes, err = t.fold(nodes, in); err != nil {
			return nil, At(in, err)
		}
	}
	for _, n := range nodes {
		if n.Name == "repeat" && len(n.Modulated("repeat")) == 0 {
			return nil, At(n.Modulators[0], fault.Invalid.Errorf("it needs a repeat() beside it"))
		}
	}
	return nodes, nil
}

func (t Table) fold(nodes []*Node, in gtype.Instruction) (_ []*Node, err error) {
	var last *Node
	if len(nodes) > 0 {
		last = nodes[len(nodes)-1]
	}
	switch {
	case in.Name == "as":
		if last == nil {
			last = &Node{Instruction: gtype.Instruction{Name: "identity", Place: in.Place}, Def: t["identity"]}
			nodes = append(nodes, last)
		}
		labels, err := (&Node{Instruction: in}).Texts(in.Args)
		last.Labels = append(last.Labels, labels...)
		return nodes, err
	case slices.Contains([]string{"repeat", "emit", "until", "times"}, in.Name):
		if last == nil || last.Name != "repeat" || repeats(last, in.Name) {
			last = &Node{Instruction: gtype.Instruction{Name: "repeat", Place: in.Place}, Def: t["repeat"]}
			nodes = append(nodes, last)
		}
		last.Modulators = append(last.Modulators, in)
		return nodes, nil
	case last != nil && slices.Contains(last.Def.Modulators, in.Name) && !isHop(in):
		last.Modulators = append(last.Modulators, in)
		return nodes, nil
	case slices.Contains(Modulators, in.Name) && !isHop(in) && last == nil:
		return nil, fault.Invalid.Errorf("it modulates a step, and there is none before it")
	case slices.Contains(Modulators, in.Name) && !isHop(in):
		return nil, fault.Invalid.Errorf("it cannot modulate %s()", last.Name)
	}
	n, err := t.NewNode(in)
	return append(nodes, n), err
}

// isHop tells the step to(Direction) from the modulator.
func isHop(in gtype.Instruction) bool {
	if in.Name != "to" || len(in.Args) == 0 {
		return false
	}
	e, ok := in.Args[0].(gtype.Enum)
	return ok && e.Type == gtype.Out.Type
}

// repeats reports whether a repeat has such a part already, so that another starts the next repeat.
func repeats(n *Node, name string) bool {
	ends := func(name string) bool { return name == "until" || name == "times" }
	return slices.ContainsFunc(n.Modulators, func(m gtype.Instruction) bool { return m.Name == name || ends(m.Name) && ends(name) })
}

// NewNode returns the node of a step.
func (t Table) NewNode(in gtype.Instruction) (*Node, error) {
	def := t[in.Name]
	switch {
	case def == nil:
		return nil, At(in, fault.Invalid.Errorf("Gremlin has no such step"))
	case def.Refusal != "":
		return nil, At(in, fault.Invalid.Errorf("the step is not supported: %s", def.Refusal))
	case len(in.Args) < def.Min || len(in.Args) > def.Max:
		return nil, At(in, fault.Invalid.Errorf("it takes %s, and was given %d", arguments(def), len(in.Args)))
	}
	return &Node{Instruction: in, Def: def}, nil
}

func arguments(def *Def) string {
	least, most := strconv.Itoa(def.Min), strconv.Itoa(def.Max)
	switch {
	case def.Max == 0:
		return "no arguments"
	case def.Max == Many:
		return least + " or more arguments"
	case def.Min != def.Max:
		return "from " + least + " to " + most + " arguments"
	case def.Min == 1:
		return "1 argument"
	}
	return least + " arguments"
}

// connect rewrites a.and().b.or().c as or(and(a, b), c). The steps that a traversal starts with stay in front,
// and those that run it stay behind.
func (c *Compiler) connect(steps []gtype.Instruction, root bool) ([]gtype.Instruction, error) {
	if c.Source.Without["ConnectiveStrategy"] {
		return steps, nil
	}
	end := len(steps)
	for root && end > 0 && (gtype.IsTerminal(steps[end-1].Name) || steps[end-1].Name == "profile") {
		end--
	}
	steps, last := steps[:end], steps[end:]
	for _, name := range []string{"or", "and"} {
		infix := func(in gtype.Instruction) bool { return in.Name == name && len(in.Args) == 0 }
		first := slices.IndexFunc(steps, infix)
		if first < 0 {
			continue
		}
		start := 0
		for root && start < first && (start == 0 || steps[start].Name == "as") {
			start++
		}
		joined := gtype.Instruction{Name: name, Place: steps[first].Place}
		for rest, more := steps[start:], true; more; {
			end := slices.IndexFunc(rest, infix)
			if more = end >= 0; !more {
				end = len(rest)
			}
			if end == 0 {
				return nil, At(joined, fault.Invalid.Errorf("without arguments, it needs steps on both sides"))
			}
			joined.Args = append(joined.Args, gtype.Anonymous(rest[:end]...))
			rest = rest[min(end+1, len(rest)):]
		}
		return slices.Concat(steps[:start], []gtype.Instruction{joined}, last), nil
	}
	return steps[:end+len(last)], nil
}

// Nodes returns those of a child traversal as it was written, but with infix and() and or() in their other form.
func (c *Compiler) Nodes(b *gtype.Bytecode) ([]*Node, error) {
	steps, err := c.connect(b.Steps, false)
	if err != nil {
		return nil, err
	}
	return c.Table.Fold(steps)
}
