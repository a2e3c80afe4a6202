package list

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/list/internal/btree"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/kcv"
)

// Columns is the row of a list as it is stored. A column that has not been fetched yet reads as missing.
// Whoever holds the row notes that it was asked for, and has the question put again once it has it.
type Columns interface {
	Stored(kcv.Slice) []kcv.Entry
}

// longList answers questions about a list from all the places where its edges lie: the header, the
// blocks, and the columns of format 1. The edges that it gives may have stubs.
type longList struct {
	Header
	row Columns
	// failed is set if the row is damaged, or something has not been fetched yet.
	failed bool
	block  []Edge // see onlyBlock
}

// Column implements btree.Columns.
func (l *longList) Column(name string) (value string, ok bool) {
	for _, e := range l.row.Stored(kcv.Column(name)) {
		return e.Value, true
	}
	return "", false
}

// Fail implements btree.Columns.
func (l *longList) Fail() { l.failed = true }

func (l *longList) require(ok bool) { l.failed = l.failed || !ok }

// noColumns holds a tree that the header shows to be empty.
type noColumns struct{ *longList }

func (noColumns) Column(string) (string, bool) { return "", false }

// tree returns a tree that is known to be empty, or else asks for its root.
func (l *longList) tree(prefix string, shape *btree.Shape, exists bool) btree.Tree {
	if !exists {
		return btree.Tree{Prefix: prefix, Shape: shape, Row: noColumns{l}}
	}
	_, found := l.Column(prefix)
	l.require(found || prefix[0] == byValue) // a filter that is being built may have no tree yet
	return btree.Tree{Prefix: prefix, Shape: shape, Row: l}
}

// edgeTree returns the tree of a filter, or with nil that by time.
func (l *longList) edgeTree(f *Filter) btree.Tree {
	if f == nil {
		return l.tree(string(rune(byTime)), &edgeShape, l.inBlocks > 0)
	}
	return l.tree(string(rune(byValue))+string(NewView(f.ID, "")), &edgeShape, l.inBlocks > 0)
}

func (l *longList) peerTree() btree.Tree { return l.tree(string(rune(byPeer)), &peerShape, l.indexed) }

func byEntryKey(a, b btree.Entry) int { return cmp.Compare(a.Key, b.Key) }

// read returns a range of the edges by time, or by a filter, in the order of reading. last is the key of the last.
func (l *longList) read(f *Filter, r btree.Range) (edges []Edge, last string, more bool) {
	outside := l.oldEdges(f, r)
	for e := range l.inline.All() {
		if f == nil {
			outside = append(outside, edgeEntry("", e))
		} else {
			outside = append(outside, edgeEntry(f.KeyOf(e), e))
		}
	}
	slices.SortFunc(outside, byEntryKey)
	entries, more := l.edgeTree(f).Read(r, outside)
	edges = make([]Edge, len(entries))
	for i, entry := range entries {
		last = entry.Key
		if f != nil {
			_, entry.Key = value.CutKey(entry.Key)
		}
		var ok bool
		edges[i], ok = decodeEdgeEntry(entry)
		l.require(ok)
	}
	return edges, last, more
}

// countOutside returns how many edges of a view are not in the header.
func (l *longList) countOutside(v View) uint64 {
	f := v.filter()
	return l.edgeTree(&f).Count(f.Key, f.Key+pastPlaces) + l.oldCount(v)
}

// pastPlaces sorts after the key of every place.
var pastPlaces = placeKey("", Place{Time: NoLow, Peer: pastPeers})

// onlyBlock returns the edges in the blocks of a list that has no tree by peer.
func (l *longList) onlyBlock() []Edge {
	if l.block == nil {
		only := longList{Header: Header{inBlocks: l.inBlocks}, row: l.row}
		l.block, _, _ = only.read(nil, btree.Range{})
		l.require(!only.failed)
	}
	return l.block
}

// place returns where the edge to a peer is.
func (l *longList) place(peer string) (p Place, found bool) {
	if e := l.inline.find(peer); e.Exists() {
		return e.Place, true
	}
	p, found = l.oldPlace(peer)
	if !l.indexed {
		for _, e := range l.onlyBlock() {
			if e.Peer == peer {
				return e.Place, true
			}
		}
	} else if stored, indexed := l.peerTree().Get(peer); indexed {
		p, found = decodePeerEntry(btree.Entry{Key: peer, Value: stored})
		l.require(found)
	}
	return p, found
}

// at returns the edge at a place.
func (l *longList) at(p Place) Edge {
	if e := l.inline.find(p.Peer); e.Exists() {
		return e
	}
	e := l.oldEdge(p)
	key := placeKey("", p)
	if stored, found := l.edgeTree(nil).Get(key); found {
		e, _ = decodeEdgeEntry(btree.Entry{Key: key, Value: stored})
	}
	l.require(e.Exists())
	return e
}

// find returns the edge to a peer, which does not exist if there is none.
func (l *longList) find(peer string) Edge {
	if p, found := l.place(peer); found {
		return l.at(p)
	}
	return Edge{}
}

// parallelPlaces returns the first places, by key, of the edges to an id.
func (l *longList) parallelPlaces(id string, limit int) []Place {
	r := btree.Range{Start: id + "\x00", End: id + "\x01", Limit: limit}
	places := l.oldPlaces(r)
	edges := slices.Collect(l.inline.All())
	if !l.indexed {
		edges = append(edges, l.onlyBlock()...)
	}
	for _, e := range edges {
		if e.Peer >= r.Start && e.Peer < r.End {
			places = append(places, e.Place)
		}
	}
	entries, _ := l.peerTree().Read(r, nil)
	for _, entry := range entries {
		p, ok := decodePeerEntry(entry)
		l.require(ok)
		places = append(places, p)
	}
	slices.SortFunc(places, func(a, b Place) int { return cmp.Compare(a.Peer, b.Peer) })
	return places[:min(len(places), limit)]
}
