package gen

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// Stream fills ops with its nth request, which is the same whoever asks and whenever. It is
// safe for concurrent use.
type Stream func(n int, ops []Op)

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

const (
	getsFinding   = 0.20
	rangesFinding = 0.31
	pageSize      = 100
	week          = 7 * day
)

var taoMix = []struct {
	kind  Kind
	share float64
}{{Range, 0.409}, {Object, 0.289}, {Get, 0.157}, {Count, 0.117}, {TimeRange, 0.028}}

type taoReads struct {
	*Graph
	vertices, empty, filled popularity
}

// TAOReads is TAO's read mix. What is popular depends on the graph, and not on the name.
func TAOReads(g *Graph, name string) Stream {
	r := g.random("popularity")
	t := taoReads{
		Graph:    g,
		vertices: newPopularity(r, g.withDegree(0, math.MaxInt), vertexSkew),
		empty:    newPopularity(r, g.withDegree(0, 0), listSkew),
		filled:   newPopularity(r, g.withDegree(1, math.MaxInt), listSkew),
	}
	return reads(g.random(name).Uint64(), t.draw)
}

func (t taoReads) draw(r *rand.Rand) Op {
	op := Op{Kind: drawKind(r)}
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
func (t taoReads) aim(r *rand.Rand, list List) Entry {
	if entries := t.lists[list]; len(entries) > 0 {
		return entries[r.IntN(len(entries))]
	}
	return Entry{Peer: t.anyVertex(r), Time: now - r.Int64N(year)}
}

func drawKind(r *rand.Rand) Kind {
	x := r.Float64()
	for _, m := range taoMix {
		if x -= m.share; x < 0 {
			return m.kind
		}
	}
	return Range
}

// Share is one kind's part in a stream of reads.
type Share struct {
	Ops     float64 // of all operations
	Finding float64 // of this kind's, those that find anything
}

// Shares is what a stream of reads is made of.
type Shares map[Kind]Share

// Shares measures the first 100,000 reads of s.
func (g *Graph) Shares(s Stream) Shares {
	const total = 100_000
	ops := make([]Op, 1)
	asked, found := map[Kind]float64{}, map[Kind]float64{}
	for n := range total {
		s(n, ops)
		asked[ops[0].Kind]++
		if a := g.Answer(ops[0]); len(a.Entries) > 0 || a.Count > 0 || a.Data != "" {
			found[ops[0].Kind]++
		}
	}
	shares := Shares{}
	for kind, n := range asked {
		shares[kind] = Share{Ops: n / total, Finding: found[kind] / n}
	}
	return shares
}

func (s Shares) String() string {
	var parts []string
	for _, m := range taoMix {
		if share, ok := s[m.kind]; ok {
			parts = append(parts, fmt.Sprintf("%s %.1f%% (%.1f%% find anything)", m.kind, 100*share.Ops, 100*share.Finding))
		}
	}
	return strings.Join(parts, ", ")
}
