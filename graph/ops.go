package graph

import (
	"cmp"
	"time"

	"github.com/google/uuid"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/types"
	"github.com/taograph/taograph/internal/valid"
)

// Op is one change to a graph: a [PutEdge], [DeleteEdge], [RetypeEdge], [AddVertex],
// [UpdateVertex] or [DeleteVertex]. The type of an edge may be an inverse's name.
type Op interface {
	// prepare checks what needs no schema and no data, and returns the Op to run with
	// the size of its properties.
	prepare() (Op, int, error)
	// plan names the vertices and edges that the Op touches, and returns what to do
	// once they are locked and read.
	plan(*draft) (step, error)
}

type step func() (Effect, error)

// Effect is what an Op did.
type Effect struct {
	Created bool   // an edge or a vertex that did not exist
	Deleted bool   // one that did
	ID      string // of the vertex that was added
}

// PutEdge adds an edge or overwrites it.
type PutEdge struct {
	From, Type, To string
	// Time, if zero, is now for a new edge, and stays as it is for an existing one.
	Time  time.Time
	Props Props
	// IfAbsent leaves an existing edge alone.
	IfAbsent bool
	// IfNewer does nothing unless Time is later than that of the existing edge or of a
	// remembered delete. Between equal times, the Props that sort later win, so that
	// the order of arrival never matters.
	IfNewer bool
}

func checkEdge(from, to string, t time.Time, ifNewer bool) error {
	if ifNewer && t.IsZero() {
		return fault.Invalid.Errorf("if_newer needs a time to compare")
	}
	return cmp.Or(valid.ID("from", from), valid.ID("to", to), valid.Time("time", t))
}

func (op PutEdge) prepare() (Op, int, error) {
	props, err := op.Props.stored("an edge", valid.MaxEdgeProps)
	op.Props = Props(props)
	return op, len(props), cmp.Or(checkEdge(op.From, op.To, op.Time, op.IfNewer), err)
}

func (op PutEdge) plan(d *draft) (step, error) {
	e, err := d.edge(op.From, op.Type, op.To)
	return func() (Effect, error) {
		old, at, props := e.now.edge, op.Time.UnixMicro(), string(op.Props)
		if op.Time.IsZero() {
			if at = d.now; old.Exists() {
				at = old.Time
			}
		}
		buried := e.now.grave.Expires > d.now && e.now.grave.Time >= at
		older := old.Exists() && cmp.Or(cmp.Compare(at, old.Time), cmp.Compare(props, old.Props)) < 0
		if (op.IfAbsent && old.Exists()) || (op.IfNewer && (buried || older)) {
			return Effect{}, nil
		}
		d.put(e, at, props)
		return Effect{Created: !old.Exists()}, nil
	}, err
}

// DeleteEdge deletes an edge, if it exists.
type DeleteEdge struct {
	From, Type, To string
	// Time is when the delete happened, now if zero. A type with tombstones remembers it.
	Time time.Time
	// IfNewer leaves alone an edge whose time is later than Time.
	IfNewer bool
}

func (op DeleteEdge) prepare() (Op, int, error) {
	return op, 0, checkEdge(op.From, op.To, op.Time, op.IfNewer)
}

func (op DeleteEdge) plan(d *draft) (step, error) {
	e, err := d.edge(op.From, op.Type, op.To)
	return func() (Effect, error) {
		old, at := e.now.edge, op.Time.UnixMicro()
		if op.Time.IsZero() {
			at = d.now
		}
		if op.IfNewer && old.Exists() && old.Time > at {
			return Effect{}, nil
		}
		d.remove(e, at)
		return Effect{Deleted: old.Exists()}, nil
	}, err
}

// RetypeEdge moves an edge to another type with its time and properties, over any
// edge of that type between the same ends. A missing edge is ErrNotFound.
type RetypeEdge struct {
	From, Type, To, NewType string
}

func (op RetypeEdge) prepare() (Op, int, error) {
	return op, 0, checkEdge(op.From, op.To, time.Time{}, false)
}

func (op RetypeEdge) plan(d *draft) (step, error) {
	source, err := d.edge(op.From, op.Type, op.To)
	if err != nil {
		return nil, err
	}
	target, err := d.edge(op.From, op.NewType, op.To)
	return func() (Effect, error) {
		old := source.now.edge
		if !old.Exists() {
			return Effect{}, fault.NotFound.Errorf("there is no %s edge from %s to %s", op.Type, fault.Quote(op.From), fault.Quote(op.To))
		}
		if target != source {
			d.remove(source, d.now)
			d.put(target, old.Time, old.Props)
		}
		return Effect{}, nil
	}, err
}

// AddVertex adds a vertex. An id that has one already is a conflict.
type AddVertex struct {
	// ID, if empty, is generated: a version 7 UUID, so that ids sort by time.
	ID    string
	Type  string
	Props Props
}

func (op AddVertex) prepare() (Op, int, error) {
	if op.ID == "" {
		id, err := uuid.NewV7()
		if err != nil {
			return nil, 0, err
		}
		op.ID = id.String()
	}
	props, err := op.Props.stored("a vertex", valid.MaxVertexProps)
	op.Props = Props(props)
	return op, len(props), cmp.Or(valid.ID("id", op.ID), err)
}

func (op AddVertex) plan(d *draft) (step, error) {
	label, ok := d.types.Label(op.Type)
	if !ok {
		return nil, d.unknown((*types.Set).UnknownLabel, op.Type)
	}
	v := d.vertex(op.ID)
	return func() (Effect, error) {
		if v.now.Label != 0 {
			return Effect{}, fault.Conflict.Errorf("the id %s is taken: update that object, or choose another id", fault.Quote(op.ID))
		}
		set(d, &v.now, layout.Vertex{Label: label, Props: string(op.Props)})
		return Effect{Created: true, ID: op.ID}, nil
	}, nil
}

// UpdateVertex sets each field of Props in a vertex, or removes it where the value is
// null. A missing vertex is ErrNotFound.
type UpdateVertex struct {
	ID    string
	Props Props
}

func (op UpdateVertex) prepare() (Op, int, error) {
	props, err := op.Props.stored("a vertex", valid.MaxVertexProps)
	op.Props = Props(props)
	return op, len(props), cmp.Or(valid.ID("id", op.ID), err)
}

func (op UpdateVertex) plan(d *draft) (step, error) {
	v := d.vertex(op.ID)
	return func() (Effect, error) {
		if v.now.Label == 0 {
			return Effect{}, fault.NotFound.Errorf("there is no object %s", fault.Quote(op.ID))
		}
		props, err := merge(v.now.Props, string(op.Props))
		if err != nil {
			return Effect{}, layout.Damaged(v.row.Key)
		}
		if len(props) > valid.MaxVertexProps {
			return Effect{}, propsTooLarge("a vertex, once merged", len(props), valid.MaxVertexProps)
		}
		set(d, &v.now, layout.Vertex{Label: v.now.Label, Props: props})
		return Effect{}, nil
	}, nil
}

// DeleteVertex deletes a vertex, if it exists. Its edges stay.
type DeleteVertex struct {
	ID string
}

func (op DeleteVertex) prepare() (Op, int, error) { return op, 0, valid.ID("id", op.ID) }

func (op DeleteVertex) plan(d *draft) (step, error) {
	v := d.vertex(op.ID)
	return func() (Effect, error) {
		existed := v.now.Label != 0
		set(d, &v.now, layout.Vertex{})
		return Effect{Deleted: existed}, nil
	}, nil
}
