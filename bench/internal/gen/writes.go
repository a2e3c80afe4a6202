package gen

import (
	"math"
	"math/rand/v2"
)

// Adds adds edges from popular lists to any vertex.
func Adds(g *Graph, name string) Stream {
	r := g.random(name)
	lists := newPopularity(r, g.withDegree(0, math.MaxInt), listSkew)
	return adds(g, r, func() (from, to int64) { return lists.draw(r), g.anyVertex(r) })
}

// HotAdds adds edges to one vertex. They come from new ids, since it gains more followers
// than the graph has vertices.
func HotAdds(g *Graph, name string) Stream {
	r := g.random(name)
	star := g.anyVertex(r)
	return adds(g, r, func() (from, to int64) { return int64(len(g.Vertices)) + 1 + r.Int64N(1e9), star })
}

func adds(g *Graph, r *rand.Rand, ends func() (from, to int64)) Stream {
	n := newEdgesOf(g, r)
	return inOrder(func() Op { return n.add(ends) })
}

// newEdges makes edges that are not in a graph, and times that are later than all of its.
type newEdges struct {
	g     *Graph
	r     *rand.Rand
	taken map[[2]int64]bool
	last  int64
}

func newEdgesOf(g *Graph, r *rand.Rand) *newEdges {
	n := &newEdges{g: g, r: r, taken: map[[2]int64]bool{}, last: now}
	for _, e := range g.Edges() {
		n.taken[[2]int64{e.From, e.Peer}] = true
		n.last = max(n.last, e.Time)
	}
	return n
}

func (n *newEdges) later() int64 {
	n.last++
	return n.last
}

// add draws ends until they make a new edge.
func (n *newEdges) add(ends func() (from, to int64)) Op {
	for {
		if from, to := ends(); from != to && !n.taken[[2]int64{from, to}] {
			n.taken[[2]int64{from, to}] = true
			return Edge{From: from, Entry: Entry{Peer: to, Time: n.later(), Data: edgePayload.draw(n.r)}}.Add()
		}
	}
}
