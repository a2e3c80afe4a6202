package list

import (
	"hash/maphash"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/fuzzseed"
	"github.com/taograph/taograph/graph/list/internal/btree"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

var sampleEdges = []Edge{
	{Place{math.MaxInt64, "a"}, math.MinInt64, 1, ""},
	{Place{7, JoinPeer("b", "key")}, 9, 300, `{"n":1}`},
	{Place{-1, "c"}, -1, math.MaxUint64, ""},
}

func same[T any](t *testing.T, got, want T, ok bool) {
	t.Helper()
	if !ok || !reflect.DeepEqual(got, want) {
		t.Fatalf("%#v came back as %#v, %t", want, got, ok)
	}
}

func FuzzListHeader(f *testing.F) {
	fuzzseed.AddPrefixes(f, Header{count: 3, inline: Pack(sampleEdges)}.encode(),
		Header{count: 1 << 40, unconverted: 1 << 40, tombstones: true}.encode(),
		Header{count: 9, inBlocks: 6, newest: -4, indexed: true, inline: Pack(sampleEdges)}.encode(), "\x10\x00")
	f.Fuzz(func(t *testing.T, data string) {
		h, err := DecodeHeader(data, data)
		if err != nil {
			require.ErrorIs(t, err, fault.Corrupt)
			return
		}
		again, err := DecodeHeader("id", h.encode())
		same(t, again, h, err == nil)
		if n := uint64(len(slices.Collect(h.inline.All()))); n+h.inBlocks+h.unconverted != h.count {
			t.Fatalf("%+v holds %d edges", h, n)
		}
	})
}

func FuzzEdges(f *testing.F) {
	fuzzseed.AddPrefixes(f, string(Pack(sampleEdges)))
	f.Fuzz(func(t *testing.T, data string) {
		edges := slices.Collect(Edges(data).All())
		if n, whole := Edges(data).Len(); whole && n != len(edges) {
			t.Fatalf("Len is %d, and All yields %d", n, len(edges))
		}
		d := Edges(data).Decoder()
		for _, e := range edges {
			var next Edge
			d.Next(&next)
			same(t, next, e, true)
		}
		_, whole := Edges(data).Len()
		same(t, d.Done(), whole, true)
		_, whole = Pack(edges).Len()
		same(t, slices.Collect(Pack(edges).All()), edges, whole)
		for _, e := range edges {
			same(t, Edges(data).find(e.Peer).Peer, e.Peer, e.Exists())
		}
	})
}

func FuzzColumn(f *testing.F) {
	for _, e := range sampleEdges {
		for _, entry := range []btree.Entry{edgeEntry("", e), edgeEntry("\x07a\x00\x01", e), peerEntry(e.Place), {Key: e.Peer, Value: Tombstone{e.Time, e.Updated}.encode()}} {
			for kind := range byte(largeProps + 1) {
				f.Add(kind, entry.Key, entry.Value)
			}
		}
	}
	f.Fuzz(func(t *testing.T, kind byte, key, value string) {
		entry := btree.Entry{Key: key, Value: value}
		if valueKey, e, ok := decodeValueEntry(entry); ok {
			_, again, ok := decodeValueEntry(edgeEntry(valueKey, e))
			same(t, again, e, ok && e.Exists() && placeKey(valueKey, e.Place) == key)
		}
		if g, ok := decodeTombstone(value); ok {
			again, ok := decodeTombstone(g.encode())
			same(t, again, g, ok)
		}
		cell := Cell{Entry: kcv.Entry{Column: string([]byte{kind}) + key, Value: value}}
		cell.Value = cell.RaiseVersions(7)
		c := Checker{seed: maphash.MakeSeed(), typ: &types.Edge{Filters: []types.Index{{ID: 1}}}, filters: []Filter{{ID: 1, Field: "n"}}}
		c.Add(cell, func(e Edge) bool {
			require.Greater(t, e.Version, uint64(7))
			return true
		})
	})
}

func FuzzDelta(f *testing.F) {
	fuzzseed.AddPrefixes(f, Delta{
		Count: 5, Removed: []Place{sampleEdges[1].Place}, Added: Pack(sampleEdges[1:]),
		Views: []ViewDelta{{NewView(3, "key"), 2, []int{1}}, {NewView(3, ""), 0, nil}},
	}.Encode())
	f.Fuzz(func(t *testing.T, note string) {
		d, ok := DecodeDelta(note)
		if !ok {
			return
		}
		again, ok := DecodeDelta(d.Encode())
		same(t, again, d, ok)
		// Whatever a note says, a cached list must stay whole.
		deltas := []Delta{d}
		for _, v := range d.Views {
			deltas = append(deltas, d.Of(v))
		}
		for _, d := range deltas {
			for _, all := range []bool{false, true} {
				added, _ := d.Added.Len()
				if n, whole := Pack(sampleEdges).Apply(d, all).Len(); !whole || n > len(sampleEdges)+added || all && n < added {
					t.Fatalf("%+v left %d edges, whole: %t", d, n, whole)
				}
			}
		}
	})
}
