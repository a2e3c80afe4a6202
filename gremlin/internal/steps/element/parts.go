package element

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Convert moves each traverser to a value that is made of its own, and needs no child.
func Convert(n *plan.Node, fn func(gtype.Value) (gtype.Value, error)) traverse.Step {
	return traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
		for i := range batch {
			v, err := fn(batch[i].Value)
			if err != nil {
				return nil, plan.At(n.Instruction, err)
			}
			s.MoveInPlace(&batch[i], v)
		}
		return batch, nil
	})
}

// batchBytes is the size of values at which a batch ends early. No lease counts them on their way.
const batchBytes = 4 << 20

// Spread is Convert to any number of values, which fn appends to a list.
func Spread(n *plan.Node, fn func(to gtype.List, of gtype.Value) (gtype.List, error)) traverse.Step {
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		var demand traverse.Demand
		var waiting, out []traverse.Traverser
		var from traverse.Traverser
		var values gtype.List
		at := 0
		return func(want int) (_ []traverse.Traverser, err error) {
			out = out[:0]
			for size, bytes := s.BatchSize(want), 0; len(out) < size && bytes < batchBytes; {
				switch {
				case at < len(values):
					out = append(out, s.Move(from, values[at]))
					bytes += gtype.Size(values[at])
					at++
				case len(waiting) > 0:
					from, waiting, at = waiting[0], waiting[1:], 0
					if values, err = fn(values[:0], from.Value); err != nil {
						return nil, plan.At(n.Instruction, err)
					}
				case len(out) > 0:
					return out, nil
				default:
					if waiting, err = in(demand.Next(want)); err != nil || len(waiting) == 0 {
						return nil, err
					}
				}
			}
			return out, s.Check()
		}
	}
}

func id(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) { return Convert(n, plan.IDOf), nil }

func label(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	return traverse.Chain(load, Convert(n, func(v gtype.Value) (gtype.Value, error) {
		name, err := c.LabelOf(v)
		return gtype.String(name), err
	})), nil
}

func ofProperty(n *plan.Node, part func(*gtype.Property) gtype.Value) traverse.Step {
	return Convert(n, func(v gtype.Value) (gtype.Value, error) {
		p, ok := v.(*gtype.Property)
		if !ok {
			return nil, n.Needs("a property", v)
		}
		return part(p), nil
	})
}

func key(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	return ofProperty(n, func(p *gtype.Property) gtype.Value { return gtype.String(p.Key) }), nil
}

func value(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	return ofProperty(n, func(p *gtype.Property) gtype.Value { return p.Value }), nil
}

func owner(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	return ofProperty(n, func(p *gtype.Property) gtype.Value { return p.Owner }), nil
}

// keysOf returns the keys that a step names. It returns none for all, and so nulls alone are a key that no element has.
func keysOf(n *plan.Node, args gtype.List) ([]string, error) {
	keys, err := n.Texts(Flatten(args))
	if len(keys) == 0 && len(args) > 0 {
		keys = []string{"\xff"} // which is not UTF-8
	}
	return keys, err
}

func values(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	keys, err := keysOf(n, n.Args)
	return traverse.Chain(load, Spread(n, func(to gtype.List, of gtype.Value) (gtype.List, error) {
		fields, err := c.Fields(of, keys...)
		for _, f := range fields {
			to = append(to, f.Values...)
		}
		return to, err
	})), err
}

func properties(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	keys, err := keysOf(n, n.Args)
	return traverse.Chain(load, Spread(n, func(to gtype.List, of gtype.Value) (gtype.List, error) {
		all, err := c.Properties(of, keys...)
		for _, p := range all {
			to = append(to, p)
		}
		return to, err
	})), err
}
