package list

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestApplyEqualsItsPlainTwin(t *testing.T) {
	peers := rapid.SampledFrom(strings.Split("abcdefghij", ""))
	edges := rapid.Custom(func(t *rapid.T) Edge {
		props := strings.Repeat("}", rapid.IntRange(0, 9).Draw(t, "size"))
		return Edge{Place: Place{Time: rapid.Int64Range(-2, 2).Draw(t, "time")}, Version: 1, Props: props}
	})
	inOrder := func(list map[string]Edge) (sorted []Edge) {
		for peer, e := range list {
			e.Peer = peer
			sorted = append(sorted, e)
		}
		slices.SortFunc(sorted, func(a, b Edge) int { return a.Compare(b.Place) })
		return sorted
	}
	rapid.Check(t, func(t *rapid.T) {
		before, added := rapid.MapOf(peers, edges).Draw(t, "before"), rapid.MapOf(peers, edges).Draw(t, "added")
		deleted := rapid.SliceOf(peers).Draw(t, "deleted")
		after, d := maps.Clone(before), Delta{Added: Pack(inOrder(added))}
		for _, e := range inOrder(before) {
			if added[e.Peer].Exists() || slices.Contains(deleted, e.Peer) {
				d.Removed = append(d.Removed, e.Place)
				delete(after, e.Peer)
			}
		}
		maps.Copy(after, added)
		d.Count = uint64(len(after))
		maxEdges, maxBytes := rapid.IntRange(0, 12).Draw(t, "max edges"), rapid.IntRange(0, 200).Draw(t, "max bytes")
		old := NewPrefix(1, uint64(len(before)), Pack(inOrder(before)), rapid.IntRange(0, 12).Draw(t, "held"), math.MaxInt)

		got := old.Apply(nil, 2, &d, maxEdges, maxBytes)
		if want := NewPrefix(2, d.Count, old.Edges().Apply(d, old.Whole()), maxEdges, maxBytes); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if !strings.HasPrefix(string(Pack(inOrder(after))), string(got.Edges())) {
			t.Fatalf("%q is not the start of the list", got)
		}
	})
}
