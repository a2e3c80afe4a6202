package graph

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/types"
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

// Check reads the whole graph as it is at one moment, while writes go on, and reports
// where a count, an inverse or a list's two orders disagree with the edges.
func (g *Graph) Check(ctx context.Context) (Report, error) {
	v, err := g.view(ctx)
	if err != nil {
		return Report{}, err
	}
	defer v.Close()
	c := &checker{view: v, seed: maphash.MakeSeed(), balance: make([]uint64, buckets)}
	for cell, err := range v.Scan(ctx, layout.EdgeStore, "", "") {
		if err != nil && !errors.Is(err, kcv.ErrCorrupt) {
			return Report{}, err
		}
		if cell.Key != c.row.key {
			c.endRow()
			c.row = rowTally{key: cell.Key}
		}
		if err == nil && !c.row.damaged {
			err = c.cell(cell)
		}
		if err != nil && !c.row.damaged {
			c.row.damaged = true
			c.problem("%s is damaged", c.name(cell.Key))
		}
	}
	c.endRow()
	if err := c.findUnmatched(ctx); err != nil {
		return Report{}, err
	}
	return c.Report, nil
}

// checker compares by sums of hashes, so that it needs neither memory for the edges nor
// a lookup for each: one half of an edge adds its hash to a bucket, and the other takes
// it away. Only buckets that are left over are read again, to name the edges.
type checker struct {
	view
	Report
	seed    maphash.Seed
	balance []uint64
	row     rowTally
}

type rowTally struct {
	key          string
	damaged      bool
	header       layout.Header
	edges, peers uint64
	places       uint64 // the hashes of the places by time, less those by peer
	last         layout.Place
}

func (c *checker) problem(format string, args ...any) {
	if len(c.Problems) < mostProblems {
		c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
	}
}

func (c *checker) name(key string) string {
	id, list, ok := layout.SplitKey(key)
	t := c.types.Edge(list.Type())
	switch {
	case !ok || (t == nil && list != layout.VertexRow):
		return "the row " + fault.Quote(key)
	case t == nil:
		return "the vertex " + fault.Quote(id)
	case list == layout.In(t.ID):
		return fmt.Sprintf("the list of %s to %s", t.Name, fault.Quote(id))
	}
	return fmt.Sprintf("the list of %s from %s", t.Name, fault.Quote(id))
}

func (c *checker) cell(cell kcv.Cell) error {
	sound := true
	_, err := cellItems(cell, func(it item) bool {
		sound = c.item(it)
		return sound
	})
	_, list, _ := layout.SplitKey(cell.Key)
	switch {
	case err != nil || !sound || list == layout.VertexRow:
	case cell.Column == "":
		c.row.header, err = layout.DecodeHeader(cell.Key, cell.Value)
	case cell.Column[0] == layout.ByTime:
		sound = c.row.header.Spilled
	case cell.Column[0] == layout.ByPeer:
		var place layout.Place
		place, sound = layout.DecodePeerEntry(cell.Entry)
		sound = sound && c.row.header.Spilled
		c.row.peers++
		c.row.places -= maphash.Comparable(c.seed, place)
	case cell.Column[0] == layout.Tombstone:
		_, sound = layout.DecodeGrave(cell.Value)
		sound = sound && c.row.header.Tombstones
	default:
		sound = false
	}
	if !sound {
		return layout.Damaged(cell.Key)
	}
	return err
}

// item tallies a vertex or an edge, and reports whether it can be where it is.
func (c *checker) item(it item) bool {
	if it.list == layout.VertexRow {
		c.Vertices++
		_, known := c.types.LabelName(it.vertex.Label)
		return known
	}
	t := c.types.Edge(it.list.Type())
	if t == nil || (it.list == layout.In(t.ID) && (t.OneWay || t.Symmetric)) || (c.row.edges > 0 && c.row.last.Compare(it.edge.Place) >= 0) {
		return false
	}
	c.row.edges++
	c.row.last = it.edge.Place
	c.row.places += maphash.Comparable(c.seed, it.edge.Place)
	if it.first(types.Side{Edge: t}) {
		c.Edges++
	}
	if p, sign := c.pair(it); sign != 0 {
		hash := maphash.Comparable(c.seed, p)
		c.balance[hash%buckets] += uint64(sign) * hash
	}
	return true
}

func (c *checker) endRow() {
	switch r := c.row; {
	case r.damaged || !r.header.Spilled:
	case r.edges != r.header.Count:
		c.problem("%s has the count %d and %d edges", c.name(r.key), r.header.Count, r.edges)
	case r.peers != r.edges || r.places != 0:
		c.problem("%s does not hold the same edges by time as by neighbour", c.name(r.key))
	}
}

// pair is all that the two halves of an edge must agree on.
type pair struct {
	edgeID
	edge layout.Edge
}

// pair returns the sign +1 for one half of an edge, -1 for the other, and 0 for an edge
// that has only one.
func (c *checker) pair(it item) (p pair, sign int) {
	t := c.types.Edge(it.list.Type())
	if t == nil || t.OneWay || (t.Symmetric && it.id == it.edge.Peer) {
		return p, 0
	}
	p = pair{edgeID{it.id, it.edge.Peer, t}, it.edge}
	if p.edge.Peer = ""; it.first(types.Side{Edge: t}) {
		return p, +1
	}
	p.from, p.to = p.to, p.from
	return p, -1
}

func (c *checker) findUnmatched(ctx context.Context) error {
	suspect := map[uint64]bool{}
	for bucket, sum := range c.balance {
		if sum != 0 && len(suspect) < mostProblems {
			suspect[uint64(bucket)] = true
		}
	}
	if len(suspect) == 0 {
		return nil
	}
	open := map[pair]int{}
	for cell, err := range c.Scan(ctx, layout.EdgeStore, "", "") {
		if err != nil && !errors.Is(err, kcv.ErrCorrupt) {
			return err
		}
		_, _ = cellItems(cell, func(it item) bool { // damage has been reported
			if p, sign := c.pair(it); sign != 0 && suspect[maphash.Comparable(c.seed, p)%buckets] {
				if open[p] += sign; open[p] == 0 {
					delete(open, p)
				}
			}
			return true
		})
	}
	found := map[string]bool{}
	for p := range open {
		found[fmt.Sprintf("the %s edge from %s to %s is missing or different at one of its ends", p.typ.Name, fault.Quote(p.from), fault.Quote(p.to))] = true
	}
	for _, text := range slices.Sorted(maps.Keys(found)) {
		c.problem("%s", text)
	}
	return nil
}
