package list

import (
	"encoding/binary"
	"slices"

	"github.com/taograph/taograph/graph/list/internal/btree"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

// Format 1 gave each edge of a long list columns of its own. Such edges are read where they are, and
// only ever leave: when they change, or when the upgrade moves them into blocks.
const (
	oldByTime  = 1 // time and peer -> the rest of the edge
	oldByPeer  = 2 // peer -> time
	oldByValue = 4 // filter, value, time and peer -> the packed edge
	oldCounter = 5 // filter and value -> the number of such oldByValue columns
)

// oldSkipStep bounds the memory that skipping an offset takes, as those columns have no counts.
const oldSkipStep = 4096

func oldColumn(kind byte, name string) string { return string(rune(kind)) + name }

// oldRange returns the columns with a prefix that a range needs, and one more to tell whether it goes on.
func (l *longList) oldRange(prefix string, r btree.Range) []kcv.Entry {
	if l.unconverted == 0 {
		return nil
	}
	s := kcv.Slice{Start: prefix + r.Start, End: prefix + r.End, Reverse: r.Reverse}
	if r.End == "" {
		s.End = placeKey(prefix, Place{Time: NoLow, Peer: pastPeers})
	}
	if r.Limit > 0 {
		s.Limit = r.Skip + r.Limit + 1
	}
	return l.row.Stored(s)
}

// oldEdges returns the edges that a range needs, as the tree by time or that of a filter would hold them.
func (l *longList) oldEdges(f *Filter, r btree.Range) (entries []btree.Entry) {
	prefix := oldColumn(oldByTime, "")
	if f != nil {
		prefix = oldColumn(oldByValue, string(NewView(f.ID, "")))
	}
	for _, column := range l.oldRange(prefix, r) {
		e, ok := decodeOldEdge(column)
		l.require(ok)
		entries = append(entries, btree.Entry{Key: column.Column[len(prefix):], Value: edgeEntry("", e).Value})
	}
	if r.Reverse {
		slices.Reverse(entries)
	}
	return entries
}

// oldPlaces returns the places of the edges to a range of peers.
func (l *longList) oldPlaces(r btree.Range) (places []Place) {
	for _, column := range l.oldRange(oldColumn(oldByPeer, ""), r) {
		p, ok := decodeOldPlace(column)
		l.require(ok)
		places = append(places, p)
	}
	return places
}

// oldPlace returns the place of the edge to a peer.
func (l *longList) oldPlace(peer string) (p Place, found bool) {
	stored, found := l.oldCell(oldByPeer, peer)
	if found {
		p, found = decodeOldPlace(stored)
		l.require(found)
	}
	return p, found
}

// oldEdge returns the edge at a place, or one that does not exist.
func (l *longList) oldEdge(p Place) Edge {
	stored, found := l.oldCell(oldByTime, placeKey("", p))
	if !found {
		return Edge{}
	}
	e, ok := decodeOldEdge(stored)
	l.require(ok)
	return e
}

func (l *longList) oldCount(v View) uint64 {
	stored, _ := l.oldCell(oldCounter, string(v))
	return decodeOldCount(stored.Value)
}

func (l *longList) oldCell(kind byte, name string) (stored kcv.Entry, found bool) {
	if l.unconverted > 0 {
		stored.Column = oldColumn(kind, name)
		stored.Value, found = l.Column(stored.Column)
	}
	return stored, found
}

// removeOld deletes the columns of some edges, and takes them off the counters.
func (l *longList) removeOld(edges []Edge, filters []types.Index, m *kcv.Mutation) {
	removed := map[View]uint64{}
	for _, e := range edges {
		m.Delete = append(m.Delete, oldColumn(oldByTime, placeKey("", e.Place)), oldColumn(oldByPeer, e.Peer))
		for i, v := range viewsOf(filters, e) {
			name := placeKey(string(v), e.Place)
			if filters[i].Job != "" { // a build may not have come to this edge
				if _, present := l.oldCell(oldByValue, name); !present {
					continue
				}
			}
			m.Delete = append(m.Delete, oldColumn(oldByValue, name))
			removed[v]++
		}
	}
	for v, n := range removed {
		column := oldColumn(oldCounter, string(v))
		if count := l.oldCount(v); count > n {
			m.Put = append(m.Put, kcv.Entry{Column: column, Value: enc.Freeze(binary.AppendUvarint(nil, count-n))})
		} else {
			m.Delete = append(m.Delete, column)
		}
	}
}

// decodeOldEdge reads an oldByTime or oldByValue column.
func decodeOldEdge(stored kcv.Entry) (Edge, bool) {
	if stored.Column[0] == oldByTime {
		return decodeEdgeEntry(btree.Entry{Key: stored.Column[1:], Value: stored.Value})
	}
	d := Edges(stored.Value).Decoder()
	var e Edge
	d.Next(&e)
	return e, d.Done()
}

func decodeOldPlace(stored kcv.Entry) (p Place, ok bool) {
	r := enc.NewReader(stored.Value)
	p = Place{Time: int64(r.Uint64()), Peer: stored.Column[1:]}
	return p, p.Peer != "" && r.Done()
}

// decodeOldCount reads a counter. A missing one counts 0.
func decodeOldCount(stored string) uint64 {
	r := enc.NewReader(stored)
	return r.Uvarint()
}
