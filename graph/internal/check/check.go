// Package check finds where a graph's counts, inverses, indexes and rules disagree with its data.
//
// Each of the two places that must agree on something makes the same claim, with opposite signs. The
// first pass adds up the hashes of the claims in buckets, which needs neither memory for the claims nor
// a lookup for each. Only if some buckets do not come to 0 does a second pass gather their claims, to
// say what is wrong. What lies within one list is left to [list.Checker].
package check

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Report is the result of a check.
type Report struct {
	Vertices int64
	Edges    int64
	Problems []string
}

const (
	maxProblems = 100
	buckets     = 1 << 16
)

// Run checks all of a view.
func Run(ctx context.Context, v snapshot.View) (Report, error) {
	seed := maphash.MakeSeed()
	balance := make([]uint64, buckets)
	c := &checker{view: v, claim: func(cl claim, sign int) {
		hash := maphash.Comparable(seed, cl)
		balance[hash%buckets] += uint64(sign) * hash
	}}
	if err := c.run(ctx); err != nil {
		return Report{}, err
	}
	suspect := map[uint64]bool{}
	for bucket, sum := range balance {
		if sum != 0 && len(suspect) < maxProblems {
			suspect[uint64(bucket)] = true
		}
	}
	if len(suspect) == 0 {
		return c.Report, nil
	}
	open := map[claim]int{}
	again := &checker{view: v, claim: func(cl claim, sign int) {
		if !suspect[maphash.Comparable(seed, cl)%buckets] {
			return
		}
		open[cl] += sign
		if open[cl] == 0 {
			delete(open, cl)
		}
	}}
	if err := again.run(ctx); err != nil {
		return Report{}, err
	}
	found := map[string]bool{}
	for cl := range open {
		found[cl.String()] = true
	}
	for _, text := range slices.Sorted(maps.Keys(found)) {
		c.problem("%s", text)
	}
	return c.Report, nil
}

// claim is an edge, a tombstone, a vertex's entry in an index, or that an id is hidden.
type claim struct {
	edgeID  engine.EdgeID
	edge    list.Edge
	deleted bool

	index, id string
	entry     index.Entry

	hidden string // the id of a vertex
	hold   hold
}

func (c claim) String() string {
	if c.hidden != "" {
		return "the vertex " + fault.Quote(c.hidden) + " and its mark disagree on whether it is hidden"
	}
	if c.hold != (hold{}) {
		return c.hold.String()
	}
	if c.deleted {
		return "the tombstone of the " + c.edgeID.String() + " is missing or different at one of its ends"
	}
	if c.edgeID.Type != nil {
		return "the " + c.edgeID.String() + " is missing or different at one of its ends"
	}
	return "the index " + c.index + " disagrees with the vertex " + fault.Quote(c.id)
}

// checker is one pass.
type checker struct {
	Report
	view  snapshot.View
	claim func(c claim, sign int)

	vertex snapshot.Item // the last one seen, which comes before its id's lists
	row    row
}

// row is the row of the edge store that a pass is in.
type row struct {
	key, id string
	code    layout.List
	isList  bool
	typ     *types.Edge // nil unless it is a list of a known type
	list    list.Checker
	oldest  list.Bound // of the edges that leave by it
	damaged bool
}

func newRow(set *types.Set, key string) row {
	id, code, ok := layout.SplitKey(key)
	r := row{key: key, id: id, code: code, isList: ok && code != layout.VertexRow}
	if r.isList {
		r.typ = set.Edge(code.Type())
		r.list = list.NewChecker(set, code)
	}
	return r
}

func (r row) String() string {
	_, _, ok := layout.SplitKey(r.key)
	switch {
	case !ok || (r.isList && r.typ == nil):
		return "the row " + fault.Quote(r.key)
	case !r.isList:
		return "the vertex " + fault.Quote(r.id)
	case r.code.Incoming():
		return fmt.Sprintf("the list of %s to %s", r.typ.Name, fault.Quote(r.id))
	}
	return fmt.Sprintf("the list of %s from %s", r.typ.Name, fault.Quote(r.id))
}

func (c *checker) problem(format string, args ...any) {
	if len(c.Problems) < maxProblems {
		c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
	}
}

func (c *checker) run(ctx context.Context) error {
	for cell, err := range c.view.Scan(ctx, layout.EdgeStore, "", "") {
		if err != nil && !errors.Is(err, kcv.ErrCorrupt) {
			return err
		}
		if cell.Key != c.row.key {
			if err := c.endRow(ctx); err != nil {
				return err
			}
			c.row = newRow(c.view.Schema, cell.Key)
		}
		if !c.row.damaged && (err != nil || !c.addCell(cell)) {
			c.row.damaged = true
			c.problem("%s is damaged", c.row)
		}
	}
	if err := c.endRow(ctx); err != nil {
		return err
	}
	if err := c.addMarks(ctx); errors.Is(err, kcv.ErrCorrupt) {
		c.problem("the marks cannot be checked, since a row is damaged")
	} else if err != nil {
		return err
	}
	if err := c.addSchemaJobs(ctx); err != nil {
		return err
	}
	for _, label := range c.view.Schema.Labels {
		if err := c.addTypeIndex(ctx, label); err != nil {
			return err
		}
		for _, x := range label.Indexes {
			if err := c.addIndex(ctx, x); err != nil {
				return err
			}
		}
	}
	return c.addTimeIndexes(ctx)
}

// addIndex passes over one that is being built: its entries may or may not be there yet.
func (c *checker) addIndex(ctx context.Context, x types.Index) error {
	if x.Job != "" {
		return nil
	}
	start, end := index.Keys(x.ID)
	for cell, err := range c.view.Scan(ctx, layout.IndexStore, start, end) {
		switch {
		case errors.Is(err, kcv.ErrCorrupt):
			c.problem("a row of the index %s is damaged", x.Name)
		case err != nil:
			return err
		case cell.Value != "":
			entry := index.Entry{Row: kcv.Row{Store: layout.IndexStore, Key: cell.Key}, Column: cell.Column}
			c.claim(claim{index: x.Name, id: cell.Value, entry: entry}, -1)
		}
	}
	return nil
}

// addCell, addEdge and addVertex each report whether the thing can be where it is.
func (c *checker) addCell(cell kcv.Cell) (sound bool) {
	if it, ok := snapshot.TombstoneIn(cell); ok && c.row.typ != nil {
		c.addTombstone(it)
	}
	if c.row.isList {
		return c.row.list.Add(list.Cell(cell), c.addEdge)
	}
	sound, err := snapshot.EachItem(cell, c.addVertex)
	return sound && err == nil
}

func (c *checker) addEdge(e list.Edge) (sound bool) {
	r, t := &c.row, c.row.typ
	mirrored := !t.OneWay || r.code.Parked()
	if r.code.Incoming() && (!mirrored || t.Symmetric) {
		return false
	}
	if it := (snapshot.Item{ID: r.id, List: r.code, Edge: e}); it.First(types.Side{Edge: t}) && !c.view.Expired(it) {
		c.Edges++
	}
	id := engine.EdgeAt(t, r.id, r.code, e.Peer)
	id.Parked = r.code.Parked()
	if !r.code.Incoming() && id.From == r.id && (!r.oldest.Set || e.Time < r.oldest.Time) {
		r.oldest = list.Bound{Time: e.Time, Set: true}
	}
	e.Peer = ""
	switch {
	case !mirrored || (t.Symmetric && id.From == id.To):
	case r.code.Incoming() || id.From != r.id:
		c.claim(claim{edgeID: id, edge: e}, -1)
	default:
		c.claim(claim{edgeID: id, edge: e}, +1)
	}
	return true
}

func (c *checker) addVertex(it snapshot.Item) (sound bool) {
	label, err := c.view.Schema.LabelOf(it.Vertex)
	if err != nil {
		return false
	}
	c.vertex = it
	c.claimListed(label.Name, it.ID, +1)
	if it.Vertex.Hidden {
		c.claim(claim{hidden: it.ID}, +1)
	} else if !c.view.Expired(it) {
		c.Vertices++
	}
	if indexesEveryVertex(&label.Expiry) {
		c.claimTime(&label.Expiry, label.Name, it.ID, layout.VertexRow, label.Created(it.Vertex))
	}
	for _, x := range label.Indexes {
		if x.Job != "" {
			continue
		}
		entries, _ := index.Entries(x, it.ID, it.Vertex) // too many were never entered
		for e := range entries {
			c.claim(claim{index: x.Name, id: it.ID, entry: e}, +1)
		}
	}
	return true
}

func (c *checker) endRow(ctx context.Context) error {
	r, t := &c.row, c.row.typ
	if r.damaged || t == nil {
		return nil
	}
	edges := r.list.Edges()
	if problem := r.list.Problem(); problem != "" {
		c.problem("%s %s", r, problem)
	} else if edges > 1 && t.Single(r.code.Incoming()) {
		c.problem("%s has %d edges, and the type is %s", r, edges, t.Multiplicity)
	}
	c.checkLimits(r.list.Bound())
	label := t.From
	if r.code.Incoming() {
		label = t.To
	}
	if edges == 0 || label == 0 || (c.vertex.ID == r.id && c.vertex.Vertex.Label == label) {
		return nil
	}
	marks, err := c.view.Read(ctx, kcv.Query{Row: engine.MarksRow, Slice: kcv.Column(r.id)})
	deleting := func(e kcv.Entry) bool { return engine.DecodeMark(e.Value).Kind >= engine.Deleting }
	if err == nil && !slices.ContainsFunc(marks[0].Entries, deleting) {
		c.problem("%s needs a vertex of type %s, and there is none", r, c.view.Schema.LabelName(label))
	}
	return err
}
