// Package inspect has explain() and profile(), which show how a traversal is run.
package inspect

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Steps has this package's rows of the table. Rewrite gives each its Build, where it has a place.
var Steps = []plan.Def{
	{Name: "explain", Build: misplaced},
	{Name: "profile", Max: 1, Build: misplaced},
}

func misplaced(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	return nil, n.Errorf("it ends a traversal that starts with g, once. Only cap() may follow profile(), and then that has a key")
}

// Explains reports whether a statement is a traversal that is only to be explained, and so neither reads the graph nor writes.
func Explains(statement gtype.Value) bool {
	b, ok := statement.(*gtype.Bytecode)
	return ok && len(b.Steps) > 0 && b.Steps[len(b.Steps)-1].Name == "explain"
}

// Rewrite shows explain() and profile() the nodes before them. It is the last of the rewrites.
func Rewrite(c *plan.Compiler, nodes []*plan.Node) ([]*plan.Node, error) {
	if len(c.Parents) > 0 {
		return nodes, nil
	}
	give := func(at int, build func(*plan.Compiler, *plan.Node, []*plan.Node) (traverse.Step, error)) {
		def := *nodes[at].Def
		def.Build = func(c *plan.Compiler, n *plan.Node) (traverse.Step, error) { return build(c, n, nodes[:at]) }
		nodes[at].Def = &def
	}
	if last := len(nodes) - 1; nodes[last].Name == "explain" {
		give(last, explain)
	}
	at := slices.IndexFunc(nodes, func(n *plan.Node) bool { return n.Name == "profile" })
	if at < 0 {
		return nodes, nil
	}
	after := nodes[at+1:]
	if len(nodes[at].Args) > 0 && len(after) > 0 && after[0].Name == "cap" {
		after = after[1:]
	}
	if len(after) == 0 || len(after) == 1 && (gtype.IsTerminal(after[0].Name) || after[0].Name == "discard" || after[0].Name == "none") {
		p := &profiler{Compiler: c, stats: map[*plan.Node]*stats{}}
		c.Observe = p.observe
		give(at, p.build)
	}
	return nodes, nil
}

// explain gives a map with the keys of TinkerPop's explanation. It never pulls its input.
func explain(c *plan.Compiler, _ *plan.Node, nodes []*plan.Node) (traverse.Step, error) {
	return func(s *traverse.Scope, _ traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			original := gtype.List{}
			for _, in := range c.Traversal.Steps[:len(c.Traversal.Steps)-1] {
				original = append(original, gtype.String(instructionText(in)))
			}
			m := new(gtype.Map)
			m.Put(gtype.String("original"), original)
			m.Put(gtype.String("intermediate"), gtype.List{})
			m.Put(gtype.String("final"), appendLines(gtype.List{}, nodes, 0))
			v, err := c.MadeWhole(m)
			return s.Of(s.Start(v)), err
		})
	}, nil
}

// appendLines adds one for each node, with those of its children indented beneath it.
func appendLines(lines gtype.List, nodes []*plan.Node, depth int) gtype.List {
	for _, n := range nodes {
		line := strings.Repeat("  ", depth) + nodeText(n)
		if n.Plan != nil {
			line += ": " + n.Plan()
		}
		lines = append(lines, gtype.String(line))
		for _, child := range n.Children {
			lines = appendLines(lines, child.Nodes, depth+1)
		}
	}
	return lines
}
