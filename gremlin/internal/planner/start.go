package planner

import (
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/scan"
	"github.com/taograph/taograph/gremlin/internal/steps/mutate"
	"github.com/taograph/taograph/gremlin/internal/steps/source"
)

func lookingUp(ids int) func() string {
	return func() string {
		if ids == 1 {
			return "lookup of 1 id"
		}
		return "lookup of " + strconv.Itoa(ids) + " ids"
	}
}

func from(open func(*traverse.Scope) scan.Elements) plan.Build {
	return built(func(n *plan.Node) traverse.Step { return source.From(n, open) })
}

// vertices plans a V(). It returns that, and what is left of the nodes after it.
func (p planner) vertices(n *plan.Node, rest []*plan.Node) (*plan.Node, []*plan.Node) {
	if len(n.Args) > 0 {
		return rebuilt(n, func() string { return lookingUp(len(source.IDs(n)))() }, n.Def.Build), rest
	}
	filters := p.filters(rest)
	conditions := p.conditions(filters)
	if ids, ok := idsOf(conditions); ok {
		byID := from(func(s *traverse.Scope) scan.Elements { return scan.VerticesByID(p.Compiler, s, ids) })
		return rebuilt(n, lookingUp(len(ids)), byID), rest
	}
	q, needsObject := searchOf(conditions)
	for _, n := range filters {
		if either, all := p.alternatives(n); len(q.Either) == 0 && all {
			q.Either, needsObject = either, true
			for _, one := range either {
				q.Labels = append(q.Labels, one.Labels...)
			}
			q.Labels = slices.Compact(slices.Sorted(slices.Values(q.Labels)))
		}
	}
	if first, ok := p.firstOf(rest[len(filters):]); ok && (needsObject || q.Label == nil) {
		ordered := *q
		ordered.OrderBy, ordered.Descending = first.key, first.descending
		if parts, _ := p.parts(&ordered); slices.ContainsFunc(parts, func(part scan.Part) bool { return part.Ordered }) {
			return p.firstVertices(n, &ordered, filters, first), rest[len(filters):]
		}
	}
	if !needsObject {
		return rebuilt(n, says("scan of all vertices"), n.Def.Build), rest
	}
	search := from(func(s *traverse.Scope) scan.Elements { return q.Open(p.Compiler, s) })
	return rebuilt(n, func() string { return p.describe(q) }, search), rest
}

// searchOf also reports whether a vertex must have an object to meet some conditions.
func searchOf(conditions []condition) (q *scan.Search, needsObject bool) {
	q = new(scan.Search)
	q.Label, q.Labels = labelTest(conditions)
	needsObject = q.Label != nil && !q.Label(plan.DefaultLabel)
	for _, c := range conditions {
		needsObject = needsObject || c.Token == gtype.Enum{} && !c.Absent
		if c.OnProperty() {
			q.Where = append(q.Where, scan.Where{Key: c.Key, P: c.P})
		}
	}
	return q, needsObject
}

// alternatives returns a search for each child of an or(). ok is false unless each needs an object.
func (p planner) alternatives(n *plan.Node) (either []*scan.Search, ok bool) {
	if n.Name != "or" {
		return nil, false
	}
	children := p.children(n)
	for _, child := range children {
		q, needsObject := searchOf(p.conditionsOfChild(child))
		if !needsObject {
			return nil, false
		}
		either = append(either, q)
	}
	return either, len(children) > 0 && len(children) == len(n.Args)
}

func (p planner) parts(q *scan.Search) (parts []scan.Part, err error) {
	err = p.UseSchema(func(set *types.Set) (err error) {
		parts, err = q.Parts(p.Compiler, set)
		return err
	})
	return parts, err
}

func (p planner) describe(q *scan.Search) string {
	parts, err := p.parts(q)
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, part := range parts {
		var indexes []string
		for _, l := range part.Lookups {
			indexes = append(indexes, l.Index().Name)
		}
		text := "index " + listed(slices.Compact(indexes), " and ", "") + " of " + part.Label.Name
		if len(indexes) == 0 {
			text = "scan of the type " + part.Label.Name
		} else if part.Ordered {
			text += ", in order"
		}
		texts = append(texts, text)
	}
	return listed(texts, "; ", "no such type")
}

// describeMerge says how a mergeV finds its matches, unless its map is made as it runs.
func (p planner) describeMerge(n *plan.Node) func() string {
	return func() string {
		match, ok := mutate.MatchOf(n)
		switch q := match.Search(); {
		case !ok:
			return "planned for each map"
		case match.ID != "":
			return lookingUp(1)()
		case q != nil:
			return p.describe(q)
		}
		return "scan of all vertices"
	}
}

// listed joins the first of some texts, or returns another if there are none.
func listed(texts []string, between, none string) string {
	const most = 20
	if len(texts) == 0 {
		return none
	}
	if len(texts) > most {
		texts = append(texts[:most:most], "and "+strconv.Itoa(len(texts)-most)+" more")
	}
	return strings.Join(texts, between)
}

// firstVertices plans a V() that reads each type's index only as far as a limit needs. It takes over the filters.
func (p planner) firstVertices(n *plan.Node, q *scan.Search, filters []*plan.Node, first first) *plan.Node {
	how := func() string { return p.describe(q) + "; " + first.String() }
	planned := rebuilt(n, how, func(c *plan.Compiler, planned *plan.Node) (traverse.Step, error) {
		filter, err := c.Compile(p.labelled(n.Labels, filters), true)
		return source.Each(planned, func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
			parts, err := p.parts(q)
			open := func(part scan.Part) traverse.Stream {
				found := scan.Objects(c, s, first.descending, func(*types.Set) ([]scan.Part, error) { return []scan.Part{part}, nil })
				return filter.Step(s, source.Moves(s, t, found))
			}
			var streams []traverse.Stream
			for _, part := range parts {
				if part.Ordered {
					inOrder := scan.Part{Label: part.Label, Lookups: part.Lookups[:1]}
					having := func(key string) traverse.Stream { return open(q.Having(inOrder, key)) }
					streams = append(streams, first.cut(c, open(inOrder), having))
					if part.Lookups = part.Lookups[1:]; len(part.Lookups) == 0 {
						continue
					}
				}
				streams = append(streams, open(part))
			}
			return distinct(s, traverse.Concat(streams...)), err
		}), err
	})
	planned.Labels = nil
	return planned
}

// distinct passes each vertex once. It comes after a cut, since what that has read and dropped may be needed from another lookup.
func distinct(s *traverse.Scope, in traverse.Stream) traverse.Stream {
	var seen scan.Seen
	return func(want int) ([]traverse.Traverser, error) {
		for {
			batch, err := in(want)
			if err != nil || len(batch) == 0 {
				return nil, err
			}
			batch = slices.DeleteFunc(batch, func(t traverse.Traverser) bool { return !seen.Add(s, t.Value.(*gtype.Vertex).ID) })
			if len(batch) > 0 {
				return batch, s.Check()
			}
		}
	}
}

// labelled returns some nodes after one that gives labels, if there are any.
func (p planner) labelled(labels []string, nodes []*plan.Node) []*plan.Node {
	if len(labels) == 0 {
		return nodes
	}
	return append([]*plan.Node{{Instruction: gtype.NewInstruction("identity"), Def: p.Table["identity"], Labels: labels}}, nodes...)
}

// edges plans an E().
func (p planner) edges(n *plan.Node, rest []*plan.Node) (*plan.Node, []*plan.Node) {
	if len(n.Args) > 0 {
		return rebuilt(n, func() string { return lookingUp(len(source.IDs(n)))() }, n.Def.Build), rest
	}
	filters := p.filters(rest)
	conditions := p.conditions(filters)
	if ids, ok := idsOf(conditions); ok {
		return rebuilt(n, lookingUp(len(ids)), from(func(s *traverse.Scope) scan.Elements { return scan.EdgesByID(s, ids) })), rest
	}
	var q scan.EdgeScan
	q.Label, _ = labelTest(conditions)
	how := func(what string) func() string {
		return func() string { return what + " of " + p.describeTypes(q) }
	}
	if after, ok := counted(rest[len(filters):], true); ok && p.onlyLabels(filters) && after[0].Name == "count" {
		return rebuilt(n, how("count by the headers"), built(func(n *plan.Node) traverse.Step { return p.countEdges(n, q) })), after
	}
	return rebuilt(n, how("scan"), from(func(s *traverse.Scope) scan.Elements { return q.Open(p.Compiler, s) })), rest
}

func (p planner) describeTypes(q scan.EdgeScan) string {
	if q.Label == nil {
		return "all edges"
	}
	var names []string
	err := p.UseSchema(func(set *types.Set) error {
		for _, e := range q.Types(p.Compiler, set) {
			names = append(names, e.Name)
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return "the edges of " + listed(names, ", ", "no type")
}

// countEdges gives each traverser the bulk that all the edges would have together.
func (p planner) countEdges(n *plan.Node, q scan.EdgeScan) traverse.Step {
	return source.Each(n, func(s *traverse.Scope, t traverse.Traverser) (traverse.Stream, error) {
		count, err := q.Count(p.Compiler, s)
		if err != nil || count == 0 {
			return traverse.Empty, err
		}
		t.Bulk, err = traverse.MultiplyBulk(t.Bulk, count)
		return s.Of(t), err
	})
}
