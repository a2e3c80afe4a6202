package cache

import (
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
)

// sharedBytes is the most that small answers share of one allocation.
const sharedBytes = 4 << 10

// detachAll copies answers out of the slabs. Those to Brief queries are for a scan, and no program keeps them, so small ones
// share their memory.
func detachAll(queries []lookup.Query, answers []lookup.Answer) {
	shares := func(i int) bool { return queries[i].Brief && len(answers[i].Edges) <= sharedBytes/8 }
	left := 0
	for i := range queries {
		if shares(i) {
			left += len(answers[i].Edges)
		}
	}
	var shared strings.Builder
	for i := range queries {
		a := &answers[i]
		if !shares(i) || a.Edges == "" {
			a.Edges, a.Vertex.Props = Detach(a.Edges), Detach(a.Vertex.Props)
			continue
		}
		if shared.Cap()-shared.Len() < len(a.Edges) {
			shared.Reset()
			shared.Grow(min(left, sharedBytes))
		}
		start := shared.Len()
		shared.WriteString(string(a.Edges))
		left -= len(a.Edges)
		a.Edges = list.Edges(shared.String()[start:])
	}
}
