package plan

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
)

// Uses is what a traversal names, and how it may come to see a side effect that is half built.
type Uses struct {
	// Names has those that a step may look up, and Templates the texts of math and format, which have names in them.
	Names     map[string]bool
	Templates []string
	// Labels has those that has() and hasLabel() name.
	Labels map[string]bool
	// Limit is set if a step may stop the steps before it.
	Limit bool
	// Fail is set if there is a fail(), which must see only the traversers that are needed.
	Fail bool
	// Dynamic is set if a traversal gives a name to look up, which may then be any.
	Dynamic bool
}

// UsesOf returns those of the steps in a value.
func UsesOf(v gtype.Value) *Uses {
	u := &Uses{Names: map[string]bool{}, Labels: map[string]bool{}}
	Walk(v, u.add)
	return u
}

// Has reports whether a step may look up a name.
func (u *Uses) Has(name string) bool {
	return u.Dynamic || u.Names[name] || slices.ContainsFunc(u.Templates, func(text string) bool { return strings.Contains(text, name) })
}

// Uses returns those of the whole traversal.
func (c *Compiler) Uses() *Uses {
	if c.uses != nil {
		return c.uses
	}
	c.uses = &Uses{Names: map[string]bool{}, Labels: map[string]bool{}}
	for _, in := range c.Traversal.Steps {
		if in.Name != "cap" { // which waits for all the steps before it
			Walk(gtype.Anonymous(in), c.uses.add)
		}
	}
	Walk(&gtype.Bytecode{Source: c.Traversal.Source}, c.uses.add)
	return c.uses
}

func (u *Uses) add(in gtype.Instruction) {
	switch in.Name {
	case "limit", "range":
		u.Limit = u.Limit || !(&Node{Instruction: in}).IsLocal()
	case "fail":
		u.Fail = true
	case "math", "format":
		for _, arg := range in.Args {
			if text, ok := arg.(gtype.String); ok {
				u.Templates = append(u.Templates, string(text))
			}
		}
	case "as", "cap", "dedup", "from", "select", "to", "where":
		addNames(u.Names, in.Args)
		u.Dynamic = u.Dynamic || in.Name == "select" && slices.ContainsFunc(in.Args, isTraversal)
	case "hasLabel":
		addNames(u.Labels, in.Args)
	case "has":
		if len(in.Args) == 3 {
			addNames(u.Labels, in.Args[:1])
		} else if len(in.Args) == 2 && Is(in.Args[0], gtype.Label) {
			addNames(u.Labels, in.Args[1:])
		}
	}
}

func addNames(names map[string]bool, args gtype.List) {
	for _, arg := range args {
		switch arg := arg.(type) {
		case gtype.String:
			names[string(arg)] = true
		case gtype.P:
			addNames(names, arg.Args)
		default:
			elements, _ := gtype.Elements(arg)
			addNames(names, elements)
		}
	}
}

func isTraversal(v gtype.Value) bool {
	_, ok := v.(*gtype.Bytecode)
	return ok
}
