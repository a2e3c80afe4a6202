package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/taograph/taograph/catalog"
)

type catalogLineageCmd struct {
	entityArgs
	Up     bool   `help:"Only what it comes from."`
	Down   bool   `help:"Only what comes from it."`
	Depth  int    `placeholder:"N" help:"The most steps from data to data; all of them unless given."`
	Direct bool   `help:"Leave out the columns that only join, filter, group or sort."`
	Budget int    `default:"10000" help:"The most relations to read, up to 100000."`
	Cursor string `placeholder:"CURSOR" help:"Go on from the tree that was cut and printed this."`
}

// way is one direction of lineage, as the command shows it.
type way struct {
	direction         catalog.Direction
	name, flag, arrow string
}

var (
	upstream   = way{catalog.Upstream, "upstream", "--up", "<-"}
	downstream = way{catalog.Downstream, "downstream", "--down", "->"}
)

func (c *catalogLineageCmd) Run(ctx context.Context, a *app) error {
	var ways []way
	switch {
	case c.Up && !c.Down:
		ways = []way{upstream}
	case c.Down && !c.Up:
		ways = []way{downstream}
	case a.JSON:
		ways = []way{{direction: catalog.Both}}
	case c.Cursor != "":
		return errors.New("a --cursor goes on in one direction: add the --up or --down that was printed with it")
	default: // one at a time, since a reply does not say which way a relation was reached
		ways = []way{upstream, downstream}
	}
	return c.withEntity(ctx, a, func(api catalog.API, h catalog.Header) error {
		for _, w := range ways {
			g, err := api.Lineage(ctx, catalog.Lineage{
				Ref: catalog.Ref{GUID: h.GUID}, Direction: w.direction, Depth: c.Depth,
				DirectOnly: c.Direct, Budget: c.Budget, Cursor: c.Cursor,
			})
			if err == nil {
				err = a.print(g, func() { w.print(a, h, g) })
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (w way) print(a *app, base catalog.Header, g catalog.LineageGraph) {
	if len(g.Relations) == 0 && !g.Cut {
		a.row("nothing is " + w.name + " of " + entityLine(base))
	}
	t := newLineageTree(w, g)
	for _, root := range t.roots {
		a.row(w.name + " of " + entityLine(g.Entities[root]))
		t.printBranches(a, root, 1)
	}
	if g.Cut && a.stdout.Flush() == nil {
		a.note(fmt.Sprintf("the %s lineage is cut here: raise --budget, or go on with %s --cursor %s", w.name, w.flag, g.NextCursor))
	}
}

func entityLine(h catalog.Header) string {
	if len(h.ClassificationNames) == 0 {
		return nameOf(h) + "  [" + h.TypeName + "]"
	}
	return nameOf(h) + "  [" + h.TypeName + "; " + distinct(h.ClassificationNames) + "]"
}

// lineageTree prints a line for each relation, and what lies beyond an entity only once: where
// it is nearest.
type lineageTree struct {
	arrow    string
	entities map[string]catalog.Header
	roots    []string // the entity asked for or, after a cursor, those at which the last reply stopped
	branches map[string][]branch
	above    map[string]bool // the entities between a root and the line being printed
}

type branch struct {
	to              string
	first, indirect bool
}

func newLineageTree(w way, g catalog.LineageGraph) *lineageTree {
	t := &lineageTree{arrow: w.arrow, entities: g.Entities, branches: map[string][]branch{}, above: map[string]bool{}}
	seen := map[string]bool{}
	for _, flow := range g.Relations { // nearest first
		near, far := flow.From, flow.To
		if w == upstream {
			near, far = far, near
		}
		if !seen[near] {
			seen[near], t.roots = true, append(t.roots, near)
		}
		t.branches[near] = append(t.branches[near], branch{far, !seen[far], flow.Indirect})
		seen[far] = true
	}
	return t
}

// maxIndents keeps the output of a long chain from growing with the square of its length.
const maxIndents = 32

func (t *lineageTree) printBranches(a *app, guid string, level int) {
	t.above[guid] = true
	defer delete(t.above, guid)
	lead := strings.Repeat("  ", min(level, maxIndents))
	if level > maxIndents {
		lead += fmt.Sprintf("(level %d) ", level)
	}
	for _, b := range t.branches[guid] {
		line := lead + t.arrow + " " + entityLine(t.entities[b.to])
		if b.indirect {
			line += " (indirect)"
		}
		if t.above[b.to] {
			line += " (cycle)"
		} else if !b.first && len(t.branches[b.to]) > 0 {
			line += " (continued elsewhere)"
		}
		a.row(line)
		if b.first {
			t.printBranches(a, b.to, level+1)
		}
	}
}
