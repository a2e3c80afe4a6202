package gen

import (
	"math"
	"math/rand/v2"
)

// Stream fills ops with its nth request, which is the same whoever asks and whenever. It is
// safe for concurrent use.
type Stream func(n int, ops []Op)

// Request returns the nth request: as many reads as room holds, or one write.
func (s Stream) Request(n int, room []Op) []Op {
	s(n, room)
	if room[0].Kind.Writes() {
		return room[:1]
	}
	return room
}

// reads returns an endless stream of what draw gives.
func reads(seed uint64, draw func(*rand.Rand) Op) Stream {
	return func(n int, ops []Op) {
		r := rand.New(rand.NewPCG(seed, uint64(n)))
		for i := range ops {
			ops[i] = draw(r)
		}
	}
}

// Ranges asks for the newest 20 edges of the lists that hold 50 to 1,000.
func Ranges(g *Graph, name string) Stream {
	r := g.random(name)
	lists := newPopularity(r, g.withDegree(50, 1000), listSkew)
	return reads(r.Uint64(), func(r *rand.Rand) Op {
		return Op{Kind: Range, List: List{ID: lists.draw(r)}, Limit: 20}
	})
}

// Counts asks for the lengths of lists.
func Counts(g *Graph, name string) Stream {
	r := g.random(name)
	lists := newPopularity(r, g.withDegree(0, math.MaxInt), listSkew)
	return reads(r.Uint64(), func(r *rand.Rand) Op { return Op{Kind: Count, List: List{ID: lists.draw(r)}} })
}

const (
	getsFinding   = 0.20
	rangesFinding = 0.31
	pageSize      = 100
	week          = 7 * day
)

var taoMix = mix{{Range, 40.9}, {Object, 28.9}, {Get, 15.7}, {Count, 11.7}, {TimeRange, 2.8}}

type taoReads struct {
	*Graph
	vertices, empty, filled popularity
}

// TAOReads is TAO's read mix. What is popular depends on the graph, and not on the name.
func TAOReads(g *Graph, name string) Stream {
	return reads(g.random(name).Uint64(), newTAOReads(g).draw)
}

func newTAOReads(g *Graph) taoReads {
	r := g.random("popularity")
	return taoReads{
		Graph:    g,
		vertices: newPopularity(r, g.withDegree(0, math.MaxInt), vertexSkew),
		empty:    newPopularity(r, g.withDegree(0, 0), listSkew),
		filled:   newPopularity(r, g.withDegree(1, math.MaxInt), listSkew),
	}
}

func (t taoReads) draw(r *rand.Rand) Op {
	op := Op{Kind: taoMix.draw(r)}
	if op.Kind == Object {
		op.ID = t.vertices.draw(r)
		return op
	}
	if r.Float64() < rangesFinding {
		op.ID = t.filled.draw(r)
	} else {
		op.ID = t.empty.draw(r)
	}
	switch op.Kind {
	case Range:
		op.Limit = pageSize
	case TimeRange:
		around := t.aim(r, op.List).Time
		op.Low, op.High, op.Limit = around-week, around+week, pageSize
	case Get:
		if r.Float64() < getsFinding/rangesFinding {
			op.Peer = t.aim(r, op.List).Peer
		} else {
			op.Peer = t.anyVertex(r)
		}
	}
	return op
}

// aim returns one of a list's entries, or makes one up if it has none.
func (g *Graph) aim(r *rand.Rand, list List) Entry {
	if entries := g.lists[list]; len(entries) > 0 {
		return entries[r.IntN(len(entries))]
	}
	return Entry{Peer: g.anyVertex(r), Time: now - r.Int64N(year)}
}
