package graph

import (
	"context"
	"time"

	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/types"
	"github.com/taograph/taograph/kcv"
)

// draft is one commit in the making: each vertex and edge that its transactions
// touch, as it was under the locks and as it is to be.
type draft struct {
	types *types.Set
	// stale is set by a name that types lacks, which a newer schema may have.
	stale bool

	rows     []kcv.Row
	vertices map[string]*vertexDraft
	lists    map[listID]*listDraft
	edges    map[edgeID]*edgeDraft

	now  int64
	undo []func() // of the transaction being applied
}

type vertexDraft struct {
	row      kcv.Row
	was, now layout.Vertex
}

type listID struct {
	id   string
	list layout.List
}

type listDraft struct {
	row    kcv.Row
	header layout.Header
	halves []half
}

// half is an edge as one of its lists sees it.
type half struct {
	peer string
	*edgeDraft
}

// edgeID names an edge in one way, whichever end and name the caller used: in its
// type's own direction, or from the smaller id if that is symmetric.
type edgeID struct {
	from, to string
	typ      *types.Edge
}

type edgeDraft struct {
	edgeID
	owner    *listDraft // the list of from, which also holds the tombstone
	mirror   *listDraft // the list of to, if there is one
	was, now edgeState
}

type edgeState struct {
	edge  layout.Edge // without its Peer
	grave layout.Grave
}

func newDraft(set *types.Set, ops int) *draft {
	return &draft{
		types: set, rows: make([]kcv.Row, 0, 2*ops),
		vertices: map[string]*vertexDraft{}, lists: make(map[listID]*listDraft, 2*ops), edges: make(map[edgeID]*edgeDraft, ops),
	}
}

func (d *draft) unknown(explain func(*types.Set, string) error, name string) error {
	d.stale = true
	return explain(d.types, name)
}

func (d *draft) vertex(id string) *vertexDraft {
	v := d.vertices[id]
	if v == nil {
		v = &vertexDraft{row: layout.Row(id, layout.VertexRow)}
		d.vertices[id], d.rows = v, append(d.rows, v.row)
	}
	return v
}

func (d *draft) edge(from, typeName, to string) (*edgeDraft, error) {
	side, ok := d.types.Side(typeName)
	if !ok {
		return nil, d.unknown((*types.Set).UnknownSide, typeName)
	}
	if side.Reversed || (side.Symmetric && to < from) {
		from, to = to, from
	}
	id := edgeID{from, to, side.Edge}
	e := d.edges[id]
	if e != nil {
		return e, nil
	}
	e = &edgeDraft{edgeID: id}
	d.edges[id] = e
	e.owner = d.attach(listID{from, layout.Out(side.ID)}, half{to, e})
	switch {
	case side.Symmetric && from != to:
		e.mirror = d.attach(listID{to, layout.Out(side.ID)}, half{from, e})
	case !side.Symmetric && !side.OneWay:
		e.mirror = d.attach(listID{to, layout.In(side.ID)}, half{from, e})
	}
	return e, nil
}

func (d *draft) attach(id listID, h half) *listDraft {
	l := d.lists[id]
	if l == nil {
		l = &listDraft{row: layout.Row(id.id, id.list)}
		d.lists[id], d.rows = l, append(d.rows, l.row)
	}
	l.halves = append(l.halves, h)
	return l
}

// load reads the state under the locks, and forgets what an earlier attempt did.
func (d *draft) load(ctx context.Context, locked *kcv.Locked) error {
	d.now = time.Now().UnixMicro()
	for _, v := range d.vertices {
		h, err := locked.Header(v.row)
		if err != nil {
			return err
		}
		if v.was, err = layout.DecodeVertex(v.row.Key, h.Data); err != nil {
			return err
		}
		v.now = v.was
	}
	for _, l := range d.lists {
		h, err := locked.Header(l.row)
		if err != nil {
			return err
		}
		if l.header, err = layout.DecodeHeader(l.row.Key, h.Data); err != nil {
			return err
		}
	}
	if err := d.loadEdges(ctx, locked); err != nil {
		return err
	}
	for _, e := range d.edges {
		e.was.edge.Peer = ""
		e.now = e.was
	}
	return nil
}

// loadEdges goes back to the database only for an edge with no short list at either
// end: the two halves agree, so either will do.
func (d *draft) loadEdges(ctx context.Context, locked *kcv.Locked) error {
	var queries []kcv.Query
	var askers []*edgeDraft
	ask := func(e *edgeDraft, column string) {
		queries, askers = append(queries, kcv.Query{Row: e.owner.row, Slice: kcv.Column(column)}), append(askers, e)
	}
	for _, e := range d.edges {
		e.was = edgeState{}
		switch {
		case !e.owner.header.Spilled:
			e.was.edge = e.owner.header.Inline.Find(e.to)
		case e.mirror != nil && !e.mirror.header.Spilled:
			e.was.edge = e.mirror.header.Inline.Find(e.from)
		default:
			ask(e, layout.PeerColumn(e.to))
		}
		if e.owner.header.Tombstones && !e.was.edge.Exists() {
			ask(e, layout.TombstoneColumn(e.to))
		}
	}
	// A peer's column gives the time, and that leads to the edge in a second round.
	for len(queries) > 0 {
		results, err := locked.Read(ctx, queries...)
		if err != nil {
			return err
		}
		asked, edges := queries, askers
		queries, askers = nil, nil
		for i, r := range results {
			e, kind := edges[i], asked[i].Start[0]
			ok := kind != layout.ByTime
			switch {
			case len(r.Entries) == 0:
			case kind == layout.ByPeer:
				var place layout.Place
				place, ok = layout.DecodePeerEntry(r.Entries[0])
				ask(e, layout.TimeColumn(place))
			case kind == layout.ByTime:
				e.was.edge, ok = layout.DecodeTimeEntry(r.Entries[0])
			default:
				e.was.grave, ok = layout.DecodeGrave(r.Entries[0].Value)
			}
			if !ok {
				return layout.Damaged(e.owner.row.Key)
			}
		}
	}
	return nil
}

// set changes part of a draft so that the change can be undone.
func set[T any](d *draft, at *T, value T) {
	old := *at
	d.undo = append(d.undo, func() { *at = old })
	*at = value
}

// put leaves an edge that would not change as it is, version and all.
func (d *draft) put(e *edgeDraft, at int64, props string) {
	old := e.now.edge
	if !old.Exists() || old.Time != at || old.Props != props {
		set(d, &e.now, edgeState{edge: layout.Edge{Place: layout.Place{Time: at}, Updated: d.now, Version: old.Version + 1, Props: props}})
	}
}

// remove deletes an edge, and remembers when if its type asks for that.
func (d *draft) remove(e *edgeDraft, at int64) {
	if old := e.now.edge; old.Exists() {
		at = max(at, old.Time) // or a replay of its own add could bring it back
	}
	grave := e.now.grave
	if e.typ.Tombstones > 0 && (grave.Expires <= d.now || grave.Time < at) {
		grave = layout.Grave{Time: at, Expires: d.now + e.typ.Tombstones}
	}
	set(d, &e.now, edgeState{grave: grave})
}

// apply runs the steps of one transaction: all of them, or on an error none.
func (d *draft) apply(steps []step, effects []Effect) (failed int, err error) {
	d.undo = d.undo[:0]
	for i, run := range steps {
		if effects[i], err = run(); err != nil {
			for j := len(d.undo) - 1; j >= 0; j-- {
				d.undo[j]()
			}
			return i, err
		}
	}
	return 0, nil
}
