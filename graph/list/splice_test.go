package list

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taograph/taograph/graph/layout"
)

func TestApplyEqualsItsPlainTwin(t *testing.T) {
	peers := rapid.SampledFrom(strings.Split("abcdefghij", ""))
	edges := rapid.Custom(func(t *rapid.T) layout.Edge {
		return layout.Edge{Place: layout.Place{Time: rapid.Int64Range(-2, 2).Draw(t, "time")}, Version: 1, Props: strings.Repeat("p", rapid.IntRange(0, 9).Draw(t, "size"))}
	})
	inOrder := func(list map[string]layout.Edge) (sorted []layout.Edge) {
		for peer, e := range list {
			e.Peer = peer
			sorted = append(sorted, e)
		}
		slices.SortFunc(sorted, func(a, b layout.Edge) int { return a.Compare(b.Place) })
		return sorted
	}
	rapid.Check(t, func(t *rapid.T) {
		before, added := rapid.MapOf(peers, edges).Draw(t, "before"), rapid.MapOf(peers, edges).Draw(t, "added")
		deleted := rapid.SliceOf(peers).Draw(t, "deleted")
		after, d := maps.Clone(before), layout.Delta{Added: layout.Pack(inOrder(added))}
		for _, e := range inOrder(before) {
			if added[e.Peer].Exists() || slices.Contains(deleted, e.Peer) {
				d.Removed = append(d.Removed, e.Place)
				delete(after, e.Peer)
			}
		}
		maps.Copy(after, added)
		d.Count = uint64(len(after))
		mostEdges, mostBytes := rapid.IntRange(0, 12).Draw(t, "most edges"), rapid.IntRange(0, 200).Draw(t, "most bytes")
		old := NewPrefix(1, uint64(len(before)), layout.Pack(inOrder(before)), rapid.IntRange(0, 12).Draw(t, "held"), math.MaxInt)

		got := old.Apply(2, &d, mostEdges, mostBytes)
		if want := NewPrefix(2, d.Count, old.Edges().Apply(d, old.Whole()), mostEdges, mostBytes); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if !strings.HasPrefix(string(layout.Pack(inOrder(after))), string(got.Edges())) {
			t.Fatalf("%q is not the start of the list", got)
		}
	})
}
