package gen

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
)

var (
	taoWrites = mix{{Add, 52}, {UpdateObject, 20.5}, {AddObject, 16.4}, {Delete, 8.2}, {DeleteObject, 2}, {ChangeType, 0.9}}

	linkBenchReads  = mix{{Range, 50.7}, {Object, 12.9}, {Count, 4.9}, {Get, 0.5}}
	linkBenchWrites = mix{{Add, 9}, {Update, 8}, {UpdateObject, 7.4}, {Delete, 3}, {AddObject, 2.6}, {DeleteObject, 1}}
)

// The vertices that each mix adds have ids of their own.
const (
	firstOfTAO       = 2e9
	firstOfLinkBench = 3e9
)

// TAO is TAOReads with TAO's writes. If a request holds 50 reads, one operation in 500 is a write.
func TAO(g *Graph, name string) Stream {
	r := g.random(name + " writes")
	w := newWriter(g, r, taoWrites, firstOfTAO)
	// A write to an empty list would turn the share of reads that find anything.
	reads := newTAOReads(g)
	w.lists, w.vertices = reads.filled, reads.vertices
	return interleave(r, TAOReads(g, name), 499, w.stream(), 50)
}

// LinkBench is LinkBench's mix, for one operation a request. What is read most is written most too.
func LinkBench(g *Graph, name string) Stream {
	r := g.random(name)
	w := newWriter(g, r, linkBenchWrites, firstOfLinkBench)
	w.lists = newPopularity(r, g.withDegree(0, math.MaxInt), listSkew)
	w.vertices = newPopularity(r, g.withDegree(0, math.MaxInt), vertexSkew)
	reading := reads(r.Uint64(), func(r *rand.Rand) Op {
		op := Op{Kind: linkBenchReads.draw(r), List: List{ID: w.lists.draw(r)}}
		switch op.Kind {
		case Object:
			op.ID = w.vertices.draw(r)
		case Range:
			op.Limit = pageSize
		case Get:
			op.Peer = g.aim(r, op.List).Peer
		}
		return op
	})
	return interleave(r, reading, 690, w.stream(), 310)
}

// interleave repeats a shuffled pattern of so many requests from one stream, and so many from another.
func interleave(r *rand.Rand, a Stream, ofA int, b Stream, ofB int) Stream {
	pattern := r.Perm(ofA + ofB)
	// Each stream keeps its order, in which a write may depend on an earlier one.
	places, next := make([]int, len(pattern)), map[bool]int{}
	for i, p := range pattern {
		places[i] = next[p < ofA]
		next[p < ofA]++
	}
	return func(n int, ops []Op) {
		if cycle, i := n/len(pattern), n%len(pattern); pattern[i] < ofA {
			a(cycle*ofA+places[i], ops)
		} else {
			b(cycle*ofB+places[i], ops)
		}
	}
}

// inOrder is the stream of what next gives, one operation a request.
func inOrder(next func() Op) Stream {
	var (
		mu   sync.Mutex
		made []Op
	)
	return func(n int, ops []Op) {
		mu.Lock()
		defer mu.Unlock()
		for len(made) <= n {
			made = append(made, next())
		}
		ops[0] = made[n]
	}
}

// writer draws writes that all change something: it adds what is missing, and updates or deletes what is there.
type writer struct {
	*newEdges
	mix             mix
	lists, vertices popularity
	peers           map[int64][]int64 // of the lists that it has drawn
	// It has added the vertices below added, and deleted those below deleted. It deletes no others, since
	// taograph would delete their edges too, which neither TAO nor LinkBench does.
	added, deleted int64
}

func newWriter(g *Graph, r *rand.Rand, m mix, firstVertex int64) *writer {
	return &writer{newEdges: newEdgesOf(g, r), mix: m, peers: map[int64][]int64{}, added: firstVertex, deleted: firstVertex}
}

func (w *writer) stream() Stream { return inOrder(w.next) }

func (w *writer) next() Op {
	switch kind := w.mix.draw(w.r); {
	case kind == Add:
		op := w.add(func() (from, to int64) { return w.lists.draw(w.r), w.g.anyVertex(w.r) })
		w.peers[op.ID] = append(w.peersOf(op.ID), op.Peer)
		return op
	case kind == UpdateObject:
		return Op{Kind: kind, List: List{ID: w.vertices.draw(w.r)}, Entry: Entry{Data: vertexPayload.drawSome(w.r)}}
	case kind == DeleteObject && w.deleted < w.added:
		w.deleted++
		return Op{Kind: kind, List: List{ID: w.deleted - 1}}
	case kind == AddObject, kind == DeleteObject:
		w.added++
		return Op{Kind: AddObject, List: List{ID: w.added - 1}, Entry: Entry{Data: vertexPayload.drawSome(w.r)}}
	default:
		return w.ofStoredEdge(kind)
	}
}

func (w *writer) ofStoredEdge(kind Kind) Op {
	from := w.lists.draw(w.r)
	for len(w.peersOf(from)) == 0 {
		from = w.lists.draw(w.r)
	}
	i := w.r.IntN(len(w.peers[from]))
	op := Op{Kind: kind, List: List{ID: from}, Entry: Entry{Peer: w.peers[from][i]}}
	if kind == Update {
		op.Time, op.Data = w.later(), edgePayload.drawSome(w.r)
	} else {
		w.peers[from] = slices.Delete(w.peers[from], i, i+1)
		delete(w.taken, [2]int64{op.ID, op.Peer})
	}
	return op
}

func (w *writer) peersOf(id int64) []int64 {
	if _, drawn := w.peers[id]; !drawn {
		for _, e := range w.g.lists[List{ID: id}] {
			w.peers[id] = append(w.peers[id], e.Peer)
		}
	}
	return w.peers[id]
}
