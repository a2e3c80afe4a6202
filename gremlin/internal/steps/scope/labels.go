package scope

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// DropLabels is the Rewrite that has traversers forget the labels that no later step reads, so that they can merge again.
func DropLabels(c *plan.Compiler, nodes []*plan.Node) ([]*plan.Node, error) {
	labelled := slices.ContainsFunc(nodes, func(n *plan.Node) bool { return len(n.Labels) > 0 || n.Name == "match" })
	if !labelled || len(c.Parents) > 0 || c.Paths || c.Source.Without["PathRetractionStrategy"] || c.Uses().Dynamic {
		return nodes, nil
	}
	strategies := plan.UsesOf(&gtype.Bytecode{Source: c.Traversal.Source})
	lastRead := map[string]int{}
	var templates []string // of later steps
	for i, n := range slices.Backward(nodes) {
		later := plan.Uses{Templates: templates}
		isRead := func(label string) bool { return lastRead[label] > i || later.Has(label) || strategies.Has(label) }
		uses := plan.UsesOf(n.Written())
		readsOwn := n.Name == "addV" // in a property() that follows the label, and is folded into the step
		n.Labels = slices.DeleteFunc(n.Labels, func(label string) bool { return !isRead(label) && (!readsOwn || !uses.Has(label)) })
		if len(uses.Names) > 0 && i+1 < len(nodes) && slices.Contains([]string{"dedup", "match", "select", "where"}, n.Name) {
			forgetAfter(n, isRead)
		}
		for name := range uses.Names {
			lastRead[name] = max(lastRead[name], i)
		}
		if templates = append(templates, uses.Templates...); len(templates) > maxTemplates {
			break
		}
	}
	return nodes, nil
}

// maxTemplates bounds the searches for each label.
const maxTemplates = 16

// forgetAfter has a step cut each path back to its last value with a label that is still read. What is left is shared.
func forgetAfter(n *plan.Node, isRead func(label string) bool) {
	build, def := n.Def.Build, *n.Def
	def.Build = func(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
		step, err := build(c, n)
		return traverse.Chain(step, traverse.Transform(func(s *traverse.Scope, batch []traverse.Traverser) ([]traverse.Traverser, error) {
			for i := range batch {
				for t := &batch[i]; !s.Paths && t.Path != nil && !slices.ContainsFunc(t.Path.Labels, isRead); {
					t.Path = t.Path.Before
				}
			}
			return batch, nil
		})), err
	}
	n.Def = &def
}
