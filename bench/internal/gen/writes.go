package gen

import (
	"math"
	"math/rand/v2"
	"sync"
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

// adds returns a stream of edges that are newer than all of g's, and neither in g nor
// repeated. So the outcome does not depend on the order in which concurrent calls commit.
func adds(g *Graph, r *rand.Rand, ends func() (from, to int64)) Stream {
	taken := map[[2]int64]bool{}
	at := int64(now)
	for _, e := range g.Edges() {
		taken[[2]int64{e.From, e.Peer}] = true
		at = max(at, e.Time)
	}
	var (
		mu   sync.Mutex
		made []Edge
	)
	return func(n int, ops []Op) {
		mu.Lock()
		defer mu.Unlock()
		for len(made) <= n {
			from, to := ends()
			if pair := [2]int64{from, to}; from != to && !taken[pair] {
				taken[pair] = true
				at++
				made = append(made, Edge{From: from, Entry: Entry{Peer: to, Time: at, Data: edgePayload.draw(r)}})
			}
		}
		ops[0] = Op{Kind: Add, List: List{ID: made[n].From}, Entry: made[n].Entry}
	}
}
