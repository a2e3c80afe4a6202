package gen

import "math/rand/v2"

// SyntheticEdges is the length of each synthetic list.
const SyntheticEdges = 16

// Synthetic is so many outgoing lists, with the ids from 1. Their edges follow from a formula, so it can be far
// larger than a Graph.
type Synthetic int

// List returns the entries of a list, newest first.
func (s Synthetic) List(id int64) []Entry {
	entries := make([]Entry, SyntheticEdges)
	for i := range int64(SyntheticEdges) {
		// Each place has its own range of peers, so none repeats.
		entries[i] = Entry{Peer: 1 + i*int64(s) + id*7919%int64(s), Time: now - id - i*day}
	}
	return entries
}

// Read returns the read of a whole list.
func (Synthetic) Read(id int64) Op { return Op{Kind: Range, List: List{ID: id}, Limit: 20} }

// Verify describes the first of the answers to such reads that is wrong.
func (s Synthetic) Verify(ops []Op, answers []Answer) error {
	for i, op := range ops {
		if err := differ(op, answers[i], Answer{Entries: s.List(op.ID)}); err != nil {
			return err
		}
	}
	return nil
}

// Reads reads its lists by their popularity. It takes only the seed from g.
func (s Synthetic) Reads(g *Graph, name string) Stream {
	r, ids := g.random(name), make([]int64, s)
	for i := range ids {
		ids[i] = int64(i + 1)
	}
	lists := newPopularity(r, ids, listSkew)
	return reads(r.Uint64(), func(r *rand.Rand) Op { return s.Read(lists.draw(r)) })
}
