package engine

import (
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// edgeID names an edge in one way, whichever end and name the caller used: in its type's own
// direction, or from the smaller id if that is symmetric.
type edgeID struct {
	from, to, key string
	typ           *types.Edge
	parked        bool
}

func newEdgeID(from string, side types.Side, to, key string) edgeID {
	if side.Reversed || (side.Symmetric && to < from) {
		from, to = to, from
	}
	return edgeID{from: from, to: to, key: key, typ: side.Edge}
}

// edgeAt names an edge that was found in a list, as it would be if not parked.
func edgeAt(t *types.Edge, id string, list layout.List, peer string) edgeID {
	other, key := layout.SplitPeer(peer)
	return newEdgeID(id, types.Side{Edge: t, Reversed: list.Incoming()}, other, key)
}

func (id edgeID) park() edgeID {
	id.parked = true
	return id
}

// owner returns the database in which the edge is written first.
func (id edgeID) owner() int { return id.typ.Database(id.from) }

// mirror returns the database of the edge's second half, or its owner if it has none.
func (id edgeID) mirror() int {
	if id.typ.OneWay && !id.parked {
		return id.owner()
	}
	return id.typ.Database(id.to)
}

func (id edgeID) String() string {
	text := id.typ.Name + " edge from " + fault.Quote(id.from) + " to " + fault.Quote(id.to)
	if id.key != "" {
		text += " with the key " + fault.Quote(id.key)
	}
	return text
}

type edgeDraft struct {
	edgeID
	// halves has the edge in the list of from, which also holds its tombstone, and in the list of
	// to if there is one. It lacks a half that is in another database.
	halves   []half
	was, now layout.Edge // without a Peer
	// refresh writes the edge again although it has not changed, to file it in a new filter.
	refresh bool
}

// half is an edge as one of its lists sees it.
type half struct {
	list *listDraft
	peer string
	edge *edgeDraft
}

type listDraft struct {
	row    *rowDraft
	id     string
	code   layout.List
	header layout.Header // as stored
	count  uint64
	halves []half
	// used is at least the version of every edge that has left the list.
	used uint64
}

func (d *draft) list(id string, code layout.List) *listDraft {
	r := d.row(layout.Row(id, code))
	if r.list == nil {
		h, err := layout.DecodeHeader(r.Key, r.stored.Data)
		d.damaged(err)
		r.list = &listDraft{row: r, id: id, code: code, header: h, count: h.Count, used: d.lastVersion(r)}
		if used, known := d.facts.used[r.Row]; known {
			r.list.used = used
		}
	}
	return r.list
}

// named returns the edge that a caller named. It needs a key if, and only if, its type has them.
func (d *draft) named(from, typeName, to, key string) (*edgeDraft, error) {
	side, err := d.types.Side(typeName)
	switch {
	case err != nil:
		return nil, err
	case side.Multi() && key == "":
		return nil, fault.Invalid.Errorf("key is missing: %s edges may be parallel, and only a key tells which is meant", typeName)
	case !side.Multi() && key != "":
		return nil, fault.Invalid.Errorf("%s edges have no key: only a type with multiplicity multi does", typeName)
	}
	id := newEdgeID(from, side, to, key)
	if id.owner() != d.facts.database {
		return nil, errMisplaced
	}
	return d.edge(id), nil
}

func (d *draft) edge(id edgeID) *edgeDraft {
	e := d.edges[id]
	if e != nil {
		return e
	}
	e = &edgeDraft{edgeID: id, halves: make([]half, 0, 2)}
	d.edges[id] = e
	attach := func(end string, code layout.List, other string) {
		if id.parked {
			code = code.Park()
		}
		h := half{d.list(end, code), layout.JoinPeer(other, id.key), e}
		e.halves, h.list.halves = append(e.halves, h), append(h.list.halves, h)
	}
	owned, mirrored := id.owner() == d.facts.database, id.mirror() == d.facts.database
	if !owned && !mirrored {
		d.damaged(errMisplaced)
	}
	if owned || !mirrored {
		attach(id.from, layout.Out(id.typ.ID), id.to)
	}
	switch {
	case !mirrored:
	case id.typ.Symmetric && id.from != id.to:
		attach(id.to, layout.Out(id.typ.ID), id.from)
	case !id.typ.Symmetric && (!id.typ.OneWay || id.parked): // so that unhiding needs no search
		attach(id.to, layout.In(id.typ.ID), id.from)
	}
	e.was = d.storedEdge(e)
	e.was.Peer = ""
	e.now = e.was
	return e
}

// storedEdge reads columns only for an edge with no short list at either end: the two halves
// agree, so either will do.
func (d *draft) storedEdge(e *edgeDraft) layout.Edge {
	for _, h := range e.halves {
		if !h.list.header.Spilled {
			return h.list.header.Inline.Find(h.peer)
		}
	}
	row := e.halves[0].list.row
	for _, entry := range d.stored(row, kcv.Column(layout.PeerColumn(e.halves[0].peer))) {
		place, _ := layout.DecodePeerEntry(entry)
		for _, entry := range d.stored(row, kcv.Column(layout.TimeColumn(place))) {
			if edge, ok := layout.DecodeTimeEntry(entry); ok {
				return edge
			}
		}
		d.damaged(layout.Damaged(row.Key))
	}
	return layout.Edge{}
}

// setEdge makes an edge what it is to be, or deletes it if that does not exist.
func (d *draft) setEdge(e *edgeDraft, now layout.Edge) {
	if e.now == now {
		return
	}
	for _, h := range e.halves {
		switch d.touch(h.list.row); {
		case !e.now.Exists():
			set(d, &h.list.count, h.list.count+1)
		case !now.Exists():
			set(d, &h.list.count, h.list.count-1)
		}
	}
	event := layout.Event{Kind: layout.EdgePut, ID: e.from, Type: e.typ.ID, Edge: now}
	if !now.Exists() {
		event.Kind, event.Edge = layout.EdgeDeleted, e.now
	}
	if event.Edge.Peer = e.halves[0].peer; e.parked {
		event.Kind += layout.ParkedPut - layout.EdgePut
	}
	if owner := e.owner(); owner == d.facts.database {
		if !now.Exists() {
			d.retireVersion(e)
			if event.Edge.Props != "" && d.isPurging(e) {
				event.Edge.Props = ""
			}
		}
		if !e.parked || e.mirror() != owner { // a courier takes the event to the other half
			d.tell(event)
		}
	}
	set(d, &e.now, now)
}

// putEdge leaves an edge that would not change as it is, version and all.
func (d *draft) putEdge(e *edgeDraft, at int64, props string) error {
	old := e.now
	if old.Exists() && old.Time == at && old.Props == props {
		return nil
	}
	if !old.Exists() {
		live := d.inSight(e)
		if err := d.checkRoom(live); err != nil {
			return err
		}
		if d.grave(e) != (layout.Grave{}) {
			d.drop(live.halves[0].list.row, layout.TombstoneColumn(live.halves[0].peer))
		}
	}
	d.setEdge(e, layout.Edge{Place: layout.Place{Time: at}, Updated: d.now, Version: d.nextVersion(e), Props: props})
	return nil
}

// inSight returns where an edge is when it is not parked. Its tombstone and its past versions stay there.
func (d *draft) inSight(e *edgeDraft) *edgeDraft {
	if !e.parked {
		return e
	}
	id := e.edgeID
	id.parked = false
	return d.edge(id)
}

// grave returns the tombstone of an edge, even if it has expired.
func (d *draft) grave(e *edgeDraft) layout.Grave {
	h := d.inSight(e).halves[0]
	if e.now.Exists() || (!h.list.header.Tombstones && len(h.list.row.cells) == 0) {
		return layout.Grave{}
	}
	g, _ := layout.DecodeGrave(d.get(h.list.row, layout.TombstoneColumn(h.peer)).value)
	return g
}

// bury remembers for so many microseconds, if any, that an edge was deleted at a time.
func (d *draft) bury(e *edgeDraft, at, lifetime int64) {
	if lifetime == 0 {
		return
	}
	if g := d.grave(e); g.Expires <= d.now || g.Time < at {
		d.put(e.halves[0].list.row, layout.TombstoneColumn(e.halves[0].peer), layout.Grave{Time: at, Expires: d.now + lifetime}.Encode())
	}
}

// members returns the edges of a list that is known to be of a modest length.
func (d *draft) members(l *listDraft) (ids []edgeID) {
	t := d.types.Edge(l.code.Type())
	for e := range l.header.Inline.All() {
		ids = append(ids, edgeAt(t, l.id, l.code, e.Peer))
	}
	if l.header.Spilled {
		for _, entry := range d.stored(l.row, kcv.Slice{Start: layout.PeerColumn(""), End: layout.PeerColumn("\xff")}) {
			place, _ := layout.DecodePeerEntry(entry)
			ids = append(ids, edgeAt(t, l.id, l.code, place.Peer))
		}
	}
	for _, h := range l.halves {
		if !h.edge.was.Exists() && h.edge.now.Exists() {
			ids = append(ids, edgeAt(t, l.id, l.code, h.peer))
		}
	}
	return ids
}

// listsOf returns every list that an id can have in this database, of the types that are wanted.
func (d *draft) listsOf(id string, parkedToo bool, wanted func(*types.Edge) bool) (lists []*listDraft) {
	for _, t := range d.types.Edges {
		if wanted(&t) && t.Database(id) == d.facts.database {
			for _, code := range codesOf(&t, parkedToo) {
				lists = append(lists, d.list(id, code))
			}
		}
	}
	return lists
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

// farEdges counts an id's edges of the types that have databases of their own. It locks nothing: such
// an edge needs no vertex, so one that is added meanwhile simply comes after this write.
func (d *draft) farEdges(id string) (edges uint64) {
	for _, t := range d.types.Edges {
		if len(t.Databases) > 0 {
			for _, code := range codesOf(&t, d.anyMarks()) {
				edges += recall(d.facts.far, &d.facts.wantedFar, layout.Row(id, code))
			}
		}
	}
	return edges
}
