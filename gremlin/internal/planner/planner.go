// Package planner rewrites a traversal so that it reads less: by indexes, lookups, filters, counts and the order of lists.
//
// It never changes which results there are. Where Gremlin leaves their order open, as it does without order() and among ties,
// it may change that. Most of its rules only narrow what is read, and leave the steps that test it in place. A step that it
// does not understand, or whose arguments are bad, it leaves as it is.
package planner

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/source"
)

// Name is that of the planner as a strategy, by which withoutStrategies() turns it off.
const Name = "PlannerStrategy"

type planner struct{ *plan.Compiler }

// Rewrite is the planner. It comes after the strategies, whose filters it treats as any others.
func Rewrite(c *plan.Compiler, nodes []*plan.Node) (planned []*plan.Node, _ error) {
	if c.Source.Without[Name] {
		return nodes, nil
	}
	p := planner{c}
	nodes = p.addMerges(p.markEdges(nodes))
	for len(nodes) > 0 {
		n, rest := nodes[0], nodes[1:]
		switch {
		case n.Def != c.Table[n.Name]: // another rewrite has made it
		case n.Name == "V":
			n, rest = p.vertices(n, rest)
		case n.Name == "E":
			n, rest = p.edges(n, rest)
		case n.Name == "mergeV":
			n.Plan = p.describeMerge(n)
		case source.IsHop(n):
			n, rest = p.hop(n, rest)
		}
		planned, nodes = append(planned, n), rest
	}
	return planned, nil
}

// rebuilt returns a copy of a node that is built another way.
func rebuilt(n *plan.Node, how func() string, build plan.Build) *plan.Node {
	planned, def := *n, *n.Def
	def.Build = build
	planned.Def, planned.Plan = &def, how
	return &planned
}

func built(step func(*plan.Node) traverse.Step) plan.Build {
	return func(_ *plan.Compiler, n *plan.Node) (traverse.Step, error) { return step(n), nil }
}

func says(text string) func() string { return func() string { return text } }

// Of the steps that pass traversers on unchanged, these are the ones that are no filters.
var passOn = []string{"barrier", "coin", "dedup", "limit", "order", "range", "sample", "skip", "tail"}

// These start their children on their own traversers.
var startChildren = []string{
	"and", "choose", "coalesce", "filter", "flatMap", "group", "groupCount", "local", "map", "not", "optional", "or", "order", "project",
	"sideEffect", "union",
}

// markEdges finds the steps that are given edges just as a hop met them. There otherV() needs no path.
func (p planner) markEdges(nodes []*plan.Node) []*plan.Node {
	nodes = slices.Clone(nodes)
	afterHop := len(p.Parents) > 0 && p.Parents[len(p.Parents)-1].AfterHop
	for i, n := range nodes {
		switch {
		case afterHop && n.Name == "otherV":
			nodes[i] = rebuilt(n, nil, built(source.FarEnds))
		case afterHop && (slices.Contains(startChildren, n.Name) || startsWhereItIs(n)):
			n.AfterHop = true
		}
		if source.IsHop(n) {
			h, _ := source.HopOf(n) // its step reports any error
			afterHop = h.Edges
		} else {
			afterHop = afterHop && (n.Traits().Has(plan.Keeps) || slices.Contains(passOn, n.Name) && !n.IsLocal())
		}
	}
	return nodes
}

// startsWhereItIs reports whether a node is a where() whose traversal starts at no label.
func startsWhereItIs(n *plan.Node) bool {
	if n.Name != "where" {
		return false
	}
	child, ok := n.Args[0].(*gtype.Bytecode)
	return ok && len(child.Steps) > 0 && child.Steps[0].Name != "as"
}

// addMerges lets the traversers that one hop has brought to a vertex take the next together.
func (p planner) addMerges(nodes []*plan.Node) (merged []*plan.Node) {
	if p.Sack != nil || p.Source.Without["LazyBarrierStrategy"] || p.Source.Strategies["SeedStrategy"] != nil {
		return nodes // each of which shows whether traversers have merged
	}
	hopped, sorted := false, false
	for _, n := range nodes {
		if source.IsHop(n) && hopped && !sorted {
			merged = append(merged, plan.MergeAt(n.Place))
		}
		switch {
		case source.IsHop(n), isEnd(n):
			hopped = len(n.Labels) == 0 // a label gives each traverser a path of its own
		case !n.Traits().Has(plan.Keeps) || len(n.Labels) > 0:
			hopped = false
		}
		sorted = sorted && !n.Traits().Has(plan.Reduces) || n.Name == "order" && !n.IsLocal()
		merged = append(merged, n)
	}
	return merged
}

// isEnd reports whether a node moves from an edge to one of its ends.
func isEnd(n *plan.Node) bool {
	if n.Name == "toV" {
		return plan.Is(n.Args[0], gtype.Out) || plan.Is(n.Args[0], gtype.In)
	}
	return n.Name == "inV" || n.Name == "outV" || n.Name == "otherV"
}

// isFarEnd reports whether a node moves from the edges of a hop to the ends that they lead to.
func isFarEnd(h source.Hop, n *plan.Node) bool {
	if !isEnd(n) || n.Name == "otherV" {
		return n.Name == "otherV"
	}
	direction, _, _ := source.DirectionOf(n) // which isEnd has checked
	return h.Direction != gtype.Both && direction != h.Direction
}

// counted reports whether all that matters of the traversers before some nodes is their number. If so, it returns the nodes
// that are still needed.
func counted(nodes []*plan.Node, edges bool) (rest []*plan.Node, ok bool) {
	if len(nodes) > 0 && edges && isEnd(nodes[0]) {
		nodes = nodes[1:]
	}
	if len(nodes) > 0 && nodes[0].Name == "id" {
		nodes = nodes[1:]
	}
	for _, n := range nodes {
		if n.IsLocal() || !slices.Contains([]string{"count", "limit", "range", "skip"}, n.Name) {
			break
		}
		if n.Name == "count" {
			return nodes, true
		}
	}
	return nil, false
}
