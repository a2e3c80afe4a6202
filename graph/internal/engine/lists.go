package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// edgeList is a list in a Draft.
type edgeList struct {
	row    *Row
	id     string
	code   layout.List
	header list.Header // as stored
	count  uint64
	bound  list.Bound
	grown  int    // by so many edges in this transaction, if it has a cap
	given  int64  // the last time that NewTime gave to one of its edges
	halves []half // of the edges that the group has looked at
	moves  []move // that the group has made, in order
	// retired is at least the version of every edge that has left the list.
	retired uint64
	staged  *list.Update // the edges that a load adds, with its filters
	convert int          // see list.Update
}

// half is an edge as one of its lists sees it.
type half struct {
	list *edgeList
	peer string
	edge *Edge
	at   int32 // in the list's halves
}

// move is an edge's coming to a time in a list, or its leaving that. Moves are small, since a transaction may look through
// them for each of its Ops.
type move struct {
	time  int64
	half  int32 // in the list's halves
	delta int32 // 1 or -1
}

func (d *Draft) list(id string, code layout.List) *edgeList {
	r := d.Row(layout.Row(id, code))
	if r.list == nil {
		h, err := list.DecodeHeader(r.id.Key, r.stored.Data)
		d.fail(err)
		r.list = &edgeList{row: r, id: id, code: code, header: h, count: h.Count(), bound: h.Bound(), retired: r.lastVersion()}
		if retired, known := d.retired[r.id]; known {
			r.list.retired = retired
		}
	}
	return r.list
}

// change turns the changes of the list's edges into one of its row.
func (l *edgeList) change() kcv.Change {
	u := list.Update{Count: l.count, Bound: l.bound, Convert: l.convert}
	if t := l.edgeType(); t != nil && !l.code.Parked() {
		u.Filters = t.Filters
	}
	if l.staged != nil {
		u.Added, u.Filters = l.staged.Added, l.staged.Filters
	}
	for _, h := range l.halves {
		was, now := h.edge.was, h.edge.now
		if was == now && !h.edge.rewrite {
			continue
		}
		was.Peer, now.Peer = h.peer, h.peer
		if was.Exists() {
			u.Removed = append(u.Removed, was)
		}
		if now.Exists() {
			u.Added = append(u.Added, now)
		}
	}
	change, ok := l.header.Apply(l.row, u)
	l.require(ok)
	if l.staged != nil && l.code.Incoming() { // no cache has the list, and a watch needs only one half of an edge
		change.Note = list.Delta{Count: l.count}.Encode()
	}
	return change
}

// require is for what the list could not tell. That is damage, unless the run has more to read.
func (l *edgeList) require(ok bool) {
	if !ok && l.row.draft.damage == nil {
		l.row.draft.fail(layout.Damaged(l.row.id.Key))
	}
}

// ConvertList moves up to n more edges of a list from the columns of format 1 into blocks.
func (d *Draft) ConvertList(id string, code layout.List, n int) {
	if l := d.list(id, code); l.header.Unconverted() {
		l.row.touch()
		set(d, &l.convert, l.convert+n)
	}
}

// members returns the edges of a list that is known to be of a modest length.
func (l *edgeList) members() (ids []EdgeID) {
	t := l.edgeType()
	add := func(peer string) {
		id := EdgeAt(t, l.id, l.code, peer)
		id.Parked = l.code.Parked()
		ids = append(ids, id)
	}
	l.require(l.header.EachPeer(l.row, add))
	for _, h := range l.halves {
		if !h.edge.was.Exists() && h.edge.now.Exists() {
			add(h.peer)
		}
	}
	return ids
}

// manyTypes is the number of edge types past which it costs less to look for an id's lists than to ask for each.
const manyTypes = 32

// listsOf returns the lists of an id in this database, of the types that are wanted. It locks every one that the id may have.
func (d *Draft) listsOf(id string, parkedToo bool, wanted func(*types.Edge) bool) (lists []*edgeList) {
	for _, t := range d.typesOf(id) {
		if wanted(t) && t.Database(id) == d.Database {
			for _, code := range codesOf(t, parkedToo) {
				// Most have never been written, and those are only locked.
				if row := layout.Row(id, code); d.rows[row] != nil || !d.Unchanged(row, 0) {
					lists = append(lists, d.list(id, code))
				}
			}
		}
	}
	return lists
}

// typesOf returns the edge types of which an id may have lists. Under locks that is all of them, since only a list's own
// lock keeps it from being made. Without locks, any other commit turns this one back.
func (d *Draft) typesOf(id string) (found []*types.Edge) {
	if d.reads.view == nil || len(d.Schema.Edges) <= manyTypes {
		for i := range d.Schema.Edges {
			found = append(found, &d.Schema.Edges[i])
		}
		return found
	}
	d.work += 4 * rowWork
	keys := slices.Clone(getOrWant(d.reads.keys, &d.reads.wantedKeys, id))
	prefix, _ := layout.KeysOf(id)
	for row, r := range d.rows {
		if r.dirty && r.list != nil && strings.HasPrefix(row.Key, prefix) { // which the group may have made
			keys = append(keys, row.Key)
		}
	}
	for _, key := range keys {
		_, code, _ := layout.SplitKey(key)
		if t := d.Schema.Edge(code.Type()); t != nil {
			found = append(found, t)
		}
	}
	slices.SortFunc(found, func(a, b *types.Edge) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(found)
}

func codesOf(t *types.Edge, parkedToo bool) (codes []layout.List) {
	for _, code := range []layout.List{layout.Out(t.ID), layout.In(t.ID)} {
		if code.Incoming() && t.Symmetric {
			continue
		}
		if !code.Incoming() || !t.OneWay {
			codes = append(codes, code)
		}
		if parkedToo {
			codes = append(codes, code.Park())
		}
	}
	return codes
}

// edgesToDelete returns the edges in the lists of an id, whose vertex has a label or none. It returns
// false if they are more than limit, or if any is of a type with databases of its own.
func (d *Draft) edgesToDelete(id string, label uint32, limit uint64) (found []*Edge, few bool) {
	d.abandonLoadsOf(id, func(t *types.Edge) bool { return label != 0 && (t.From == label || t.To == label) })
	// An edge type that names other labels for both ends can have nothing here.
	lists := d.listsOf(id, d.anyMarks(), func(t *types.Edge) bool {
		return len(t.Databases) == 0 && (t.From == 0 || t.To == 0 || t.From == label || t.To == label)
	})
	var edges uint64
	for _, l := range lists {
		edges += max(l.count, l.header.Count())
	}
	if edges > limit || d.remoteEdges(id) > 0 {
		return nil, false
	}
	for _, l := range lists {
		for _, member := range l.members() {
			found = append(found, d.Edge(member))
		}
	}
	return found, true
}

// remoteEdges counts an id's edges of the types that have databases of their own. It locks nothing: such
// an edge needs no vertex, so one that is added meanwhile simply comes after this write.
func (d *Draft) remoteEdges(id string) (edges uint64) {
	for i := range d.Schema.Edges {
		if t := &d.Schema.Edges[i]; len(t.Databases) > 0 {
			for _, code := range codesOf(t, d.anyMarks()) {
				edges += getOrWant(d.reads.counts, &d.reads.wantedCounts, layout.Row(id, code))
			}
		}
	}
	return edges
}

// EraseRowsOf removes the emptied rows of an id, whose keys would still hold it: that of its vertex, and its
// lists of the types that are wanted.
func (d *Draft) EraseRowsOf(id string, wanted func(*types.Edge) bool) {
	rows := []*Row{d.Row(layout.Row(id, layout.VertexRow))}
	for _, l := range d.listsOf(id, true, wanted) {
		// Outside the first database the job's guard does not hold, and the id may be in use again.
		if d.Database == 0 || len(l.row.Stored(kcv.Slice{Limit: 1})) == 0 {
			rows = append(rows, l.row)
		}
	}
	next := d.NextSchema()
	for _, r := range rows {
		if r.stored.Version != 0 {
			r.Erase()
			next.Floor = max(next.Floor, r.nextVersion())
		}
	}
	d.SetSchema(next)
}
