package gen

import "slices"

// maxLongList is the most that a list of [LongAdds] should hold.
const maxLongList = 1000

// Dense returns a graph of so many of g's ids, in which every list of both directions has one length. It has no objects.
func (g *Graph) Dense(ids, length int) *Graph {
	r := g.random("dense")
	ring, steps := r.Perm(len(g.Vertices))[:ids], r.Perm(ids - 1)[:length]
	ages := r.Perm(ids * length)
	var edges []Edge
	for i, from := range ring {
		for _, step := range steps {
			time := now - int64(ages[len(edges)]+1)*(year/int64(len(ages)))
			to := ring[(i+1+step)%ids]
			edges = append(edges, Edge{From: int64(from + 1), Entry: Entry{Peer: int64(to + 1), Time: time, Data: edgePayload.draw(r)}})
		}
	}
	return (&Graph{seed: g.seed, lists: map[List][]Entry{}}).With(edges)
}

// Room is how many edges [LongAdds] can add to a dense graph. It is half of what fits, so that a free pair is soon drawn.
func (g *Graph) Room() int {
	ids := len(g.lists) / 2
	return (ids*min(ids-1, maxLongList) - len(g.Edges())) / 2
}

// LongAdds adds edges between any two ids of a dense graph. Past its room, they lead to new ids.
func LongAdds(g *Graph, name string) Stream {
	var ids []int64
	for list := range g.lists {
		if !list.Inverse {
			ids = append(ids, list.ID)
		}
	}
	slices.Sort(ids)
	r, room := g.random(name), g.Room()
	n := newEdgesOf(g, r)
	return inOrder(func() Op {
		room--
		return n.add(func() (from, to int64) {
			if room < 0 {
				return ids[r.IntN(len(ids))], ids[len(ids)-1] + 1 + r.Int64N(1e9)
			}
			return ids[r.IntN(len(ids))], ids[r.IntN(len(ids))]
		})
	})
}
