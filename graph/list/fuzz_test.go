package list

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

var sampleEdges = []Edge{
	{Place{math.MaxInt64, "a"}, math.MinInt64, 1, ""},
	{Place{7, JoinPeer("b", "key")}, 9, 300, `{"n":1}`},
	{Place{-1, "c"}, -1, math.MaxUint64, ""},
}

// addCuts seeds f with each sample, and with all the ways in which it can be cut short.
func addCuts(f *testing.F, samples ...string) {
	for _, s := range samples {
		for n := range len(s) + 1 {
			f.Add(s[:n])
		}
	}
}

func same[T any](t *testing.T, got, want T, ok bool) {
	t.Helper()
	if !ok || !reflect.DeepEqual(got, want) {
		t.Fatalf("%#v came back as %#v, %t", want, got, ok)
	}
}

// refused reports whether a decoder failed, which it may only do by calling its input corrupt.
func refused(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && !errors.Is(err, fault.Corrupt) {
		t.Fatalf("got the error %v", err)
	}
	return err != nil
}

func FuzzVertex(f *testing.F) {
	addCuts(f, Vertex{1, false, `{"a":1}`}.Encode(), Vertex{math.MaxUint32, true, ""}.Encode(), "\x02\x01", "\x00\x80\x80\x80\x80\x10")
	f.Fuzz(func(t *testing.T, data string) {
		if v, err := DecodeVertex(data, data); !refused(t, err) {
			again, err := DecodeVertex("id", v.Encode())
			same(t, again, v, err == nil && (v.Label == 0) == (data == ""))
		}
	})
}

func FuzzListHeader(f *testing.F) {
	addCuts(f, Header{Count: 3, Inline: Pack(sampleEdges)}.Encode(), Header{Count: 1 << 40, Spilled: true, Tombstones: true}.Encode(), "\x04\x00")
	f.Fuzz(func(t *testing.T, data string) {
		h, err := DecodeHeader(data, data)
		if refused(t, err) {
			return
		}
		again, err := DecodeHeader("id", h.Encode())
		same(t, again, h, err == nil)
		if n := uint64(len(slices.Collect(h.Inline.All()))); h.Spilled && n > 0 || !h.Spilled && n != h.Count {
			t.Fatalf("%+v holds %d edges", h, n)
		}
	})
}

func FuzzEdges(f *testing.F) {
	addCuts(f, string(Pack(sampleEdges)))
	f.Fuzz(func(t *testing.T, data string) {
		edges := slices.Collect(Edges(data).All())
		if n, whole := Edges(data).Len(); whole && n != len(edges) {
			t.Fatalf("Len is %d, and All yields %d", n, len(edges))
		}
		_, whole := Pack(edges).Len()
		same(t, slices.Collect(Pack(edges).All()), edges, whole)
		for _, e := range edges {
			same(t, Edges(data).Find(e.Peer).Peer, e.Peer, e.Exists())
		}
	})
}

func FuzzKey(f *testing.F) {
	addCuts(f, Row("id", In(1000).Park()).Key, Row("id", VertexRow).Key, "id\x00\x80\x80\x80\x80\x10")
	f.Fuzz(func(t *testing.T, key string) {
		if id, list, ok := SplitKey(key); ok {
			id2, list2, ok := SplitKey(Row(id, list).Key)
			same(t, list2, list, ok && id2 == id && id != "")
		}
	})
}

func FuzzColumn(f *testing.F) {
	for _, e := range sampleEdges {
		for _, entry := range []kcv.Entry{TimeEntry(e), PeerEntry(e.Place), {Column: TombstoneColumn(e.Peer), Value: Grave{e.Time, e.Updated}.Encode()}} {
			f.Add(entry.Column, entry.Value)
			f.Add(entry.Column[:1], entry.Value)
			f.Add("", entry.Value)
		}
	}
	f.Fuzz(func(t *testing.T, column, value string) {
		entry := kcv.Entry{Column: column, Value: value}
		if e, ok := DecodeTimeEntry(entry); ok {
			again, ok := DecodeTimeEntry(TimeEntry(e))
			same(t, again, e, ok && e.Exists() && TimeColumn(e.Place) == column)
		}
		if p, ok := DecodePeerEntry(entry); ok {
			same(t, PeerEntry(p), entry, p.Peer != "")
		}
		if g, ok := DecodeGrave(value); ok {
			again, ok := DecodeGrave(g.Encode())
			same(t, again, g, ok)
		}
		n := DecodeCount(value)
		same(t, DecodeCount(EncodeCount(n)), n, true)
	})
}

func FuzzDelta(f *testing.F) {
	addCuts(f, Delta{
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

func encodeEvents(events []Event) string {
	var b []byte
	for _, e := range events {
		b = e.Append(b)
	}
	return enc.Freeze(b)
}

func FuzzEvents(f *testing.F) {
	addCuts(f, encodeEvents([]Event{{EdgePut, "a", 2, sampleEdges[1]}, {VertexPut, "b", 1, Edge{Version: 1}}, {Kind: Restored}}))
	f.Fuzz(func(t *testing.T, note string) {
		if events, ok := DecodeEvents(note); ok {
			again, ok := DecodeEvents(encodeEvents(events))
			same(t, again, events, ok)
		}
	})
}

func TestEventOfATypePast32BitsIsDamaged(t *testing.T) {
	if events, ok := DecodeEvents("\x04\x01a\x81\x80\x80\x80\x10"); ok {
		t.Errorf("decoded as %+v", events)
	}
}
