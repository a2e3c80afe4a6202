package check

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Report is the result of [Graph.Check].
type Report struct {
	Vertices int64 `json:"vertices"`
	Edges    int64 `json:"edges"`
	// Problems describes what is wrong, up to 100 items. It is empty for a sound graph.
	Problems []string `json:"problems"`
}

const (
	mostProblems = 100
	buckets      = 1 << 16
)

// Check reads the whole graph as it is at one moment, while writes go on, and reports where counts,
// inverses, indexes, filters, the ends of edges or their multiplicity disagree with the data.
func (g *Graph) Check(ctx context.Context) (Report, error) {
	v, err := g.view(ctx)
	if err != nil {
		return Report{}, err
	}
	defer v.Close()
	// Each of the two places that must agree on something makes the same claim, with opposite signs.
	// Summing hashes needs neither memory for the claims nor a lookup for each. Only the buckets that
	// are left over are gathered, in a second pass, to say what is wrong.
	seed, balance := maphash.MakeSeed(), make([]uint64, buckets)
	c := &checker{view: v, seed: seed, claim: func(cl claim, sign int) {
		hash := maphash.Comparable(seed, cl)
		balance[hash%buckets] += uint64(sign) * hash
	}}
	if err := c.run(ctx); err != nil {
		return Report{}, err
	}
	suspect := map[uint64]bool{}
	for bucket, sum := range balance {
		if sum != 0 && len(suspect) < mostProblems {
			suspect[uint64(bucket)] = true
		}
	}
	if len(suspect) == 0 {
		return c.Report, nil
	}
	open := map[claim]int{}
	again := &checker{view: v, seed: seed, claim: func(cl claim, sign int) {
		if suspect[maphash.Comparable(seed, cl)%buckets] {
			if open[cl] += sign; open[cl] == 0 {
				delete(open, cl)
			}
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

// claim is an edge, or a vertex's entry in an index.
type claim struct {
	edgeID
	edge layout.Edge

	index, id string
	entry     indexEntry
}

func (c claim) String() string {
	if c.typ != nil {
		return "the " + c.edgeID.String() + " is missing or different at one of its ends"
	}
	return "the index " + c.index + " disagrees with the vertex " + fault.Quote(c.id)
}

type checker struct {
	view
	Report
	seed  maphash.Seed
	claim func(c claim, sign int)

	vertex item // the last one seen, which comes before its id's lists
	row    rowTally
}

type rowTally struct {
	key          string
	damaged      bool
	header       layout.Header
	edges, peers uint64
	last         layout.Place
	// These are sums of hashes that come to 0 in a sound row.
	places   uint64 // by time, less by peer
	filed    uint64 // ByValue columns that the edges call for, less those there are
	counters uint64 // ByValue columns, less the counters
}

func (c *checker) problem(format string, args ...any) {
	if len(c.Problems) < mostProblems {
		c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
	}
}

func (c *checker) run(ctx context.Context) error {
	for cell, err := range c.Scan(ctx, layout.EdgeStore, "", "") {
		if err != nil && !errors.Is(err, kcv.ErrCorrupt) {
			return err
		}
		if cell.Key != c.row.key {
			if err := c.endRow(ctx); err != nil {
				return err
			}
			c.row = rowTally{key: cell.Key}
		}
		if !c.row.damaged && (err != nil || !c.cell(cell)) {
			c.row.damaged = true
			c.problem("%s is damaged", c.name(cell.Key))
		}
	}
	if err := c.endRow(ctx); err != nil {
		return err
	}
	for _, label := range c.types.Labels {
		for _, x := range label.Indexes {
			if err := c.index(ctx, x); err != nil {
				return err
			}
		}
	}
	return nil
}

// index passes over one that is being built: its entries may or may not be there yet.
func (c *checker) index(ctx context.Context, x types.Index) error {
	if x.Job != "" {
		return nil
	}
	start, end := indexRows(x.ID)
	for cell, err := range c.Scan(ctx, layout.IndexStore, start, end) {
		switch {
		case errors.Is(err, kcv.ErrCorrupt):
			c.problem("a row of the index %s is damaged", x.Name)
		case err != nil:
			return err
		case cell.Value != "":
			c.claim(claim{index: x.Name, id: cell.Value, entry: indexEntry{kcv.Row{Store: layout.IndexStore, Key: cell.Key}, cell.Column}}, -1)
		}
	}
	return nil
}

func (c *checker) name(key string) string {
	id, list, ok := layout.SplitKey(key)
	t := c.types.Edge(list.Type())
	switch {
	case !ok || (t == nil && list != layout.VertexRow):
		return "the row " + fault.Quote(key)
	case t == nil:
		return "the vertex " + fault.Quote(id)
	case list.Incoming():
		return fmt.Sprintf("the list of %s to %s", t.Name, fault.Quote(id))
	}
	return fmt.Sprintf("the list of %s from %s", t.Name, fault.Quote(id))
}

// cell tallies a cell, and reports whether it can be where it is.
func (c *checker) cell(cell kcv.Cell) (sound bool) {
	sound, err := cellItems(cell, c.item)
	_, list, _ := layout.SplitKey(cell.Key)
	row := &c.row
	switch {
	case err != nil || !sound || list == layout.VertexRow:
		return err == nil && sound
	case cell.Column == "":
		row.header, err = layout.DecodeHeader(cell.Key, cell.Value)
		return err == nil
	}
	switch cell.Column[0] {
	case layout.ByTime:
		return row.header.Spilled
	case layout.ByPeer:
		place, ok := layout.DecodePeerEntry(cell.Entry)
		row.peers++
		row.places -= maphash.Comparable(c.seed, place)
		return ok && row.header.Spilled
	case layout.Tombstone:
		_, ok := layout.DecodeGrave(cell.Value)
		return ok && row.header.Tombstones
	case layout.ByValue, layout.Counter:
		return c.filterCell(c.types.Edge(list.Type()), cell)
	}
	return false
}

func (c *checker) filterCell(t *types.Edge, cell kcv.Cell) bool {
	if t == nil {
		return false
	}
	i := slices.IndexFunc(t.Filters, func(f types.Index) bool { return f.ID == filterOf(cell) })
	if i < 0 { // of a dropped filter, which a job is removing
		return filterOf(cell) <= c.types.LastID
	}
	if cell.Column[0] == layout.Counter {
		c.row.counters -= layout.DecodeCount(cell.Value) * maphash.Comparable(c.seed, layout.View(cell.Column[1:]))
		return true
	}
	for e := range layout.Edges(cell.Value).All() {
		c.row.counters += maphash.Comparable(c.seed, viewsOf(t.Filters[i:i+1], e)[0])
	}
	if t.Filters[i].Job == "" {
		c.row.filed -= maphash.Comparable(c.seed, cell.Entry)
	}
	return true
}

// item tallies a vertex or an edge, and reports whether it can be where it is.
func (c *checker) item(it item) bool {
	if it.list == layout.VertexRow {
		return c.vertexItem(it)
	}
	t, row := c.types.Edge(it.list.Type()), &c.row
	mirrored := t != nil && (!t.OneWay || it.list.Parked())
	if t == nil || (it.list.Incoming() && (!mirrored || t.Symmetric)) || (row.edges > 0 && row.last.Compare(it.edge.Place) >= 0) {
		return false
	}
	row.edges, row.last = row.edges+1, it.edge.Place
	row.places += maphash.Comparable(c.seed, it.edge.Place)
	if it.first(types.Side{Edge: t}) {
		c.Edges++
	}
	for i, view := range viewsOf(t.Filters, it.edge) {
		if row.header.Spilled && !it.list.Parked() && t.Filters[i].Job == "" {
			row.filed += maphash.Comparable(c.seed, kcv.Entry{Column: layout.Column(view.Prefix(), it.edge.Place), Value: string(it.edge.Packed())})
		}
	}
	cl := claim{edgeID: edgeAt(t, it.id, it.list, it.edge.Peer), edge: it.edge}
	cl.parked, cl.edge.Peer = it.list.Parked(), ""
	switch {
	case !mirrored || (t.Symmetric && cl.from == cl.to):
	case it.list.Incoming() || cl.from != it.id:
		c.claim(cl, -1)
	default:
		c.claim(cl, +1)
	}
	return true
}

func (c *checker) vertexItem(it item) bool {
	label, err := c.types.LabelOf(it.vertex)
	if err != nil {
		return false
	}
	if c.vertex = it; !it.vertex.Hidden {
		c.Vertices++
	}
	for _, x := range label.Indexes {
		entries, _ := entriesOf(x, it.id, it.vertex)
		for e := range entries {
			if x.Job == "" {
				c.claim(claim{index: x.Name, id: it.id, entry: e}, +1)
			}
		}
	}
	return true
}

func (c *checker) endRow(ctx context.Context) error {
	r := c.row
	id, list, _ := layout.SplitKey(r.key)
	t := c.types.Edge(list.Type())
	switch {
	case r.damaged || t == nil:
		return nil
	case r.edges != r.header.Count:
		c.problem("%s has the count %d and %d edges", c.name(r.key), r.header.Count, r.edges)
	case r.header.Spilled && (r.peers != r.edges || r.places != 0):
		c.problem("%s does not hold the same edges by time as by neighbour", c.name(r.key))
	case r.filed != 0 || r.counters != 0:
		c.problem("%s disagrees with one of its filters", c.name(r.key))
	case r.edges > 1 && t.Single(list.Incoming()):
		c.problem("%s has %d edges, and the type is %s", c.name(r.key), r.edges, t.Multiplicity)
	}
	label := t.From
	if list.Incoming() {
		label = t.To
	}
	if r.edges == 0 || label == 0 || (c.vertex.id == id && c.vertex.vertex.Label == label) {
		return nil
	}
	marks, err := c.Read(ctx, kcv.Query{Row: marksRow, Slice: kcv.Column(id)})
	if err == nil && !slices.ContainsFunc(marks[0].Entries, func(e kcv.Entry) bool { return decodeMark(e.Value).kind >= deleting }) {
		c.problem("%s needs a vertex of type %s, and there is none", c.name(r.key), labelName(c.types.Stored, label))
	}
	return err
}
