package engine

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

// EdgeID names an edge in one way, whichever end and name the caller used: in its type's own
// direction, or from the smaller id if that is symmetric.
type EdgeID struct {
	From, To, Key string
	Type          *types.Edge
	Parked        bool
}

// NewEdgeID names an edge that a caller named.
func NewEdgeID(from string, side types.Side, to, key string) EdgeID {
	if side.Reversed || (side.Symmetric && to < from) {
		from, to = to, from
	}
	return EdgeID{From: from, To: to, Key: key, Type: side.Edge}
}

// EdgeAt names an edge that was found in a list, as it would be if not parked.
func EdgeAt(t *types.Edge, id string, code layout.List, peer string) EdgeID {
	other, key := list.SplitPeer(peer)
	return NewEdgeID(id, types.Side{Edge: t, Reversed: code.Incoming()}, other, key)
}

// Park names the same edge while one of its ends is hidden.
func (id EdgeID) Park() EdgeID {
	id.Parked = true
	return id
}

// Owner returns the database in which the edge is written first.
func (id EdgeID) Owner() int { return id.Type.Database(id.From) }

// Mirror returns the database of the edge's second half, or its owner if it has none.
func (id EdgeID) Mirror() int {
	if id.Type.OneWay && !id.Parked {
		return id.Owner()
	}
	return id.Type.Database(id.To)
}

func (id EdgeID) String() string {
	text := id.Type.Name + " edge from " + fault.Quote(id.From) + " to " + fault.Quote(id.To)
	if id.Key != "" {
		text += " with the key " + fault.Quote(id.Key)
	}
	return text
}

// Rebind returns id with its type from the draft's copy of the schema. If the type has been dropped, it fails
// the transaction. If the copy lacks it otherwise, that is old and the commit will be turned back.
func (d *Draft) Rebind(id EdgeID) EdgeID {
	if t := d.Schema.Edge(id.Type.ID); t != nil {
		id.Type = t
	} else if d.Schema.Gone(id.Type.ID) {
		d.transaction.Err = ErrJobMoved
		id.Type = &types.Edge{ID: id.Type.ID, Symmetric: id.Type.Symmetric, OneWay: id.Type.OneWay, Databases: id.Type.Databases}
	}
	return id
}

// Edge is an edge in a Draft, whether or not it exists.
type Edge struct {
	EdgeID
	// halves has the edge in the list of From, and in the list of To if there is one. It lacks a
	// half that is in another database, but is never empty.
	halves   []half
	was, now list.Edge // without a Peer
	rewrite  bool
}

func (e *Edge) draft() *Draft { return e.halves[0].list.row.draft }

// Get returns the edge as the group has left it so far, without a Peer.
func (e *Edge) Get() list.Edge { return e.now }

// NamedEdge returns the edge that a caller named. It needs a key if, and only if, its type has them.
func (d *Draft) NamedEdge(from, typeName, to, key string) (*Edge, error) {
	side, err := d.Schema.Side(typeName)
	switch {
	case err != nil:
		return nil, err
	case side.Multi() && key == "":
		return nil, fault.Invalid.Errorf("key is missing: %s edges may be parallel, and only a key tells which is meant", typeName)
	case !side.Multi() && key != "":
		return nil, fault.Invalid.Errorf("%s edges have no key: only a type with multiplicity multi does", typeName)
	}
	id := NewEdgeID(from, side, to, key)
	if id.Owner() != d.Database {
		return nil, ErrMisplaced
	}
	e := d.Edge(id)
	e.expire()
	return e, nil
}

// edgeKey is an EdgeID that is the same in every copy of the schema.
type edgeKey struct {
	from, to, key string
	edgeType      uint32
	parked        bool
}

// Edge returns an edge, whose lists in this database will be locked.
func (d *Draft) Edge(id EdgeID) *Edge {
	key := edgeKey{id.From, id.To, id.Key, id.Type.ID, id.Parked}
	e := d.edges[key]
	if e != nil {
		d.blocked = d.blocked || slices.ContainsFunc(e.halves, func(h half) bool { return h.list.row.held })
		return e
	}
	e = &Edge{EdgeID: id, halves: make([]half, 0, 2)}
	d.edges[key] = e
	attach := func(end string, code layout.List, other string) {
		if id.Parked {
			code = code.Park()
		}
		l := d.list(end, code)
		h := half{l, list.JoinPeer(other, id.Key), e, int32(len(l.halves))}
		e.halves = append(e.halves, h)
		h.list.halves = append(h.list.halves, h)
	}
	owned := id.Owner() == d.Database
	mirrored := id.Mirror() == d.Database
	if !owned && !mirrored {
		d.fail(ErrMisplaced)
	}
	if owned || !mirrored {
		attach(id.From, layout.Out(id.Type.ID), id.To)
	}
	switch {
	case !mirrored:
	case id.Type.Symmetric && id.From != id.To:
		attach(id.To, layout.Out(id.Type.ID), id.From)
	case !id.Type.Symmetric && (!id.Type.OneWay || id.Parked): // so that unhiding needs no search
		attach(id.To, layout.In(id.Type.ID), id.From)
	}
	e.was = e.stored()
	e.was.Peer = ""
	e.now = e.was
	return e
}

// stored looks in the shorter list: the two halves agree, so either will do.
func (e *Edge) stored() list.Edge {
	h := slices.MinFunc(e.halves, func(a, b half) int { return cmp.Compare(a.list.header.Count(), b.list.header.Count()) })
	found, ok := h.list.header.Find(h.list.row, h.peer)
	h.list.require(ok)
	return found
}

// Set makes the edge what it is to be, or deletes it if that does not exist. It checks nothing.
func (e *Edge) Set(now list.Edge) {
	if e.now == now {
		return
	}
	d := e.draft()
	for _, h := range e.halves {
		h.list.row.touch()
		switch {
		case !e.now.Exists():
			set(d, &h.list.count, h.list.count+1)
		case !now.Exists():
			set(d, &h.list.count, h.list.count-1)
		}
		h.noteMoves(now)
	}
	e.indexTime(now)
	if !e.now.Exists() {
		e.noteGrowth()
	}
	if e.Owner() == d.Database {
		if !now.Exists() {
			e.retireVersion()
		}
		e.emit(now)
	}
	set(d, &e.now, now)
}

// noteMoves is for an edge that is about to become now.
func (h half) noteMoves(now list.Edge) {
	moves, old := h.list.moves, h.edge.now
	if old.Exists() && now.Exists() && old.Time == now.Time {
		return
	}
	if old.Exists() {
		moves = append(moves, move{old.Time, h.at, -1})
	}
	if now.Exists() {
		moves = append(moves, move{now.Time, h.at, 1})
	}
	set(h.list.row.draft, &h.list.moves, moves)
}

// emit logs what the edge is about to become.
func (e *Edge) emit(now list.Edge) {
	d := e.draft()
	change := event.Event{Kind: event.EdgePut, ID: e.From, Type: e.Type.ID, Edge: now}
	if !now.Exists() {
		change.Kind = event.EdgeDeleted
		change.Edge = e.now
		if change.Edge.Props != "" && e.beingPurged() {
			change.Edge.Props = ""
		}
	}
	change.Edge.Peer = e.halves[0].peer
	if e.Parked {
		change.Kind += event.ParkedPut - event.EdgePut
	}
	if !e.Parked || e.Mirror() != e.Owner() { // the outbox takes the event to the other half
		d.Emit(change)
	}
}

// beingPurged reports whether the properties of an edge that is deleted must stay out of the log. The
// catalogue's always do, since it purges without a mark.
func (e *Edge) beingPurged() bool {
	d := e.draft()
	return d.transaction.Catalog || d.Schema.CatalogEdge(e.Type) || d.Mark(e.From).Kind == Purging || d.Mark(e.To).Kind == Purging
}

// Put gives the edge a time and properties. It leaves one that would not change as it is, version and all.
func (e *Edge) Put(at int64, props string) error {
	old := e.now
	if old.Exists() && old.Time == at && old.Props == props {
		e.Spare()
		return nil
	}
	if err := e.checkFloor(at); err != nil {
		return err
	}
	if !old.Exists() {
		live := e.live()
		if err := live.checkMultiplicity(); err != nil {
			return err
		}
		if e.Tombstone() != (list.Tombstone{}) {
			live.SetTombstone(list.Tombstone{})
		}
	}
	e.Set(list.Edge{Place: list.Place{Time: at}, Updated: e.updateTime(), Version: e.nextVersion(), Props: props})
	return nil
}

// live returns where the edge is when it is not parked. Its tombstone and its past versions stay there.
func (e *Edge) live() *Edge {
	if !e.Parked {
		return e
	}
	id := e.EdgeID
	id.Parked = false
	return e.draft().Edge(id)
}

// Rewrite has the edge written again although it has not changed, which enters it in a new filter.
func (e *Edge) Rewrite() {
	set(e.draft(), &e.rewrite, true)
	for _, h := range e.halves {
		if !h.list.header.Short() {
			h.list.row.touch()
		}
	}
}
