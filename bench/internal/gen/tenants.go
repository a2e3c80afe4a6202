package gen

import "math/rand/v2"

// The ids that ReadsWithMisses and Followers make up lie apart from each other and from any graph's.
const (
	firstUnread   = 1 << 40
	firstFollower = 1 << 41
)

// ReadsWithMisses is TAOReads, one to a request, but one in every so many asks for a list that no other does.
func ReadsWithMisses(g *Graph, name string, every int) Stream {
	cached := TAOReads(g, name)
	return func(n int, ops []Op) {
		cached(n, ops)
		if n%every == 0 {
			ops[0] = Op{Kind: Range, List: List{ID: firstUnread + int64(n)}, Limit: pageSize}
		}
	}
}

// Followers adds edges from new ids to any vertex, which changes no answer to ReadsWithMisses.
func Followers(g *Graph, name string) Stream {
	seed := g.random(name).Uint64()
	return func(n int, ops []Op) {
		r := rand.New(rand.NewPCG(seed, uint64(n)))
		ops[0] = Op{
			Kind: Add, List: List{ID: firstFollower + int64(n)},
			Entry: Entry{Peer: g.anyVertex(r), Time: now + int64(n), Data: edgePayload.draw(r)},
		}
	}
}
