package gen

import "slices"

// RegularDegree is how many edges leave each vertex of a [Regular] graph.
const RegularDegree = 10

// Regular is a graph whose ids count from 0, and whose edges lead to uniformly random ones. It has the targets of each id.
type Regular [][]int64

// Regular returns such a graph, with as many vertices as g.
func (g *Graph) Regular() Regular {
	r := g.random("regular")
	targets := make(Regular, len(g.Vertices))
	for from := range targets {
		for len(targets[from]) < RegularDegree {
			if to := r.Int64N(int64(len(targets))); !slices.Contains(targets[from], to) {
				targets[from] = append(targets[from], to)
			}
		}
	}
	return targets
}

// Edges returns them all, in the order of From.
func (g Regular) Edges() (edges []Edge) {
	for from, targets := range g {
		for i, to := range targets {
			edges = append(edges, Edge{From: int64(from), Entry: Entry{Peer: to, Time: now - int64(i)}})
		}
	}
	return edges
}

// Reached returns, in order, the distinct ids at the ends of the paths of so many hops from an id.
func (g Regular) Reached(from int64, hops int) []int64 {
	ids := []int64{from}
	for range hops {
		var next []int64
		for _, id := range ids {
			next = append(next, g[id]...)
		}
		slices.Sort(next)
		ids = slices.Compact(next)
	}
	return ids
}
