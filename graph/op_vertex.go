package graph

import (
	"cmp"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// AddVertex adds a vertex. An id that has one already is a conflict, unless Replace is set.
type AddVertex struct {
	// ID, if empty, comes from [NewID].
	ID    string
	Type  string
	Props Props
	// Replace overwrites the properties of an existing vertex of the same type.
	Replace bool
}

func (AddVertex) name() string { return "AddVertex" }

func (op AddVertex) prepare() (_ Op, _ int, err error) {
	if op.ID == "" {
		op.ID = NewID()
	}
	op.Props, err = op.Props.stored(valid.MaxVertexProps)
	return op, len(op.Props), cmp.Or(valid.ID("id", op.ID), err)
}

func (op AddVertex) run(d *draft) (Effect, error) {
	label, err := d.types.Label(op.Type)
	_, v := d.vertex(op.ID)
	if err := cmp.Or(err, d.checkOwner(op.ID, v), d.checkNewVertex(op.ID, op.Type), d.mark(op.ID).refuse(op.ID)); err != nil {
		return Effect{}, err
	}
	switch {
	case v.Label != 0 && !op.Replace:
		return Effect{}, fault.Conflict.Errorf("the id %s is taken: update that object, or choose another id", fault.Quote(op.ID))
	case v.Label != 0 && v.Label != label.ID:
		return Effect{}, fault.Conflict.Errorf("the id %s is taken by an object of type %s", fault.Quote(op.ID), labelName(d.types.Stored, v.Label))
	}
	return Effect{ID: op.ID}, d.setVertex(op.ID, layout.Vertex{Label: label.ID, Props: string(op.Props)})
}

// UpdateVertex sets each field of Props in a vertex, or removes it where the value is
// null. A missing vertex is ErrNotFound.
type UpdateVertex struct {
	ID    string
	Props Props
}

func (UpdateVertex) name() string { return "UpdateVertex" }

func (op UpdateVertex) prepare() (_ Op, _ int, err error) {
	op.Props, err = op.Props.stored(valid.MaxVertexProps)
	return op, len(op.Props), cmp.Or(valid.ID("id", op.ID), err)
}

func (op UpdateVertex) run(d *draft) (Effect, error) {
	_, v := d.vertex(op.ID)
	if err := cmp.Or(d.checkOwner(op.ID, v), d.mark(op.ID).refuse(op.ID)); err != nil {
		return Effect{}, err
	}
	if v.Label == 0 {
		return Effect{}, fault.NotFound.Errorf("there is no object %s", fault.Quote(op.ID))
	}
	if v.Props = value.Merge(v.Props, string(op.Props)); len(v.Props) > valid.MaxVertexProps {
		return Effect{}, value.TooLarge("props, once merged,", len(v.Props), valid.MaxVertexProps)
	}
	return Effect{}, d.setVertex(op.ID, v)
}

// RequireVertex fails its transaction with a conflict unless a vertex exists or, with Absent, does not.
type RequireVertex struct {
	ID     string
	Absent bool
	// Version, unless 0, must be the vertex's.
	Version uint64
}

func (RequireVertex) name() string { return "RequireVertex" }

func (op RequireVertex) prepare() (Op, int, error) {
	return op, 0, cmp.Or(valid.ID("id", op.ID), checkRequirement(op.Absent, op.Version))
}

func (op RequireVertex) run(d *draft) (Effect, error) {
	r, v := d.vertex(op.ID)
	version := r.stored.Version
	if v.Visible().Label == 0 {
		version = 0
	} else if r.dirty {
		version = d.version(r)
	}
	return Effect{}, judgeRequirement("object "+fault.Quote(op.ID), version, op.Absent, op.Version)
}

// DeleteVertex deletes the vertex of an id, if it has one, and the edges in the id's lists. That
// leaves one-way edges that lead to it: see [PurgeVertex]. Up to 256 edges go in the same commit.
// More, or any in other databases, are left to a job, and until that ends nothing can be written to the id.
type DeleteVertex struct {
	ID string
}

const edgesInOneCommit = 256

func (DeleteVertex) name() string { return "DeleteVertex" }

func (op DeleteVertex) prepare() (Op, int, error) { return op, 0, valid.ID("id", op.ID) }

func (op DeleteVertex) run(d *draft) (Effect, error) {
	_, v := d.vertex(op.ID)
	if err := d.checkOwner(op.ID, v); err != nil {
		return Effect{}, err
	}
	effect := Effect{Deleted: v.Label != 0}
	if m := d.mark(op.ID); m.kind >= deleting {
		return Effect{Job: m.job}, nil
	}
	// An edge type that names other labels for both ends can have nothing here.
	lists := d.listsOf(op.ID, d.anyMarks(), func(t *types.Edge) bool {
		return len(t.Databases) == 0 && (t.From == 0 || t.To == 0 || t.From == v.Label || t.To == v.Label)
	})
	var edges uint64
	for _, l := range lists {
		edges += max(l.count, l.header.Count)
	}
	if edges > edgesInOneCommit || d.farEdges(op.ID) > 0 {
		kind := deleting
		if d.purgesEntities && !valid.CatalogID(op.ID) { // so that its edges' properties stay out of the log
			kind = purging
		}
		effect.Job = d.remark(op.ID, kind)
		return effect, d.setVertex(op.ID, layout.Vertex{})
	}
	for _, l := range lists {
		for _, id := range d.members(l) {
			id.parked = l.code.Parked()
			d.setEdge(d.edge(id), layout.Edge{})
		}
	}
	d.remark(op.ID, unmarked)
	return effect, d.setVertex(op.ID, layout.Vertex{})
}

// HideVertex takes an id out of sight, whether or not it has a vertex: its vertex is not found, and
// a job takes its edges out of every list and count, its own too. Nothing can be added to it or
// changed while it is hidden, and it keeps its unique values.
type HideVertex struct {
	ID string
}

func (HideVertex) name() string { return "HideVertex" }

func (op HideVertex) prepare() (Op, int, error) { return op, 0, valid.ID("id", op.ID) }

func (op HideVertex) run(d *draft) (Effect, error) { return d.setHidden(op.ID, true) }

// UnhideVertex undoes [HideVertex]. Each edge that was not deleted meanwhile comes back as it was,
// once its other end is in sight too.
type UnhideVertex struct {
	ID string
}

func (UnhideVertex) name() string { return "UnhideVertex" }

func (op UnhideVertex) prepare() (Op, int, error) { return op, 0, valid.ID("id", op.ID) }

func (op UnhideVertex) run(d *draft) (Effect, error) { return d.setHidden(op.ID, false) }

func (d *draft) setHidden(id string, hide bool) (Effect, error) {
	r, v := d.vertex(id)
	m, want, event := d.mark(id), unhiding, layout.VertexUnhidden
	if hide {
		if err := d.checkMarkable(id, v); err != nil {
			return Effect{}, err
		}
		want, event = hidden, layout.VertexHidden
	}
	switch {
	case m.kind >= deleting:
		return Effect{}, m.refuse(id)
	case m.kind == want, m.kind == unmarked && !hide:
		return Effect{Job: m.job}, nil
	}
	v.Hidden = hide
	d.setData(r, v.Encode())
	d.tell(layout.Event{Kind: event, ID: id})
	return Effect{Job: d.remark(id, want)}, nil
}

// PurgeVertex erases an id, whether or not it has a vertex. Beyond what [DeleteVertex] does, a job
// removes the one-way edges and the tombstones that name it, and the keys of its rows. The log and
// the memory of request ids keep the id until they expire, but no watch gives its properties or its edges'.
type PurgeVertex struct {
	ID string
}

func (PurgeVertex) name() string { return "PurgeVertex" }

func (op PurgeVertex) prepare() (Op, int, error) { return op, 0, valid.ID("id", op.ID) }

func (op PurgeVertex) run(d *draft) (Effect, error) {
	if m := d.mark(op.ID); m.kind == purging {
		return Effect{Job: m.job}, nil
	}
	_, v := d.vertex(op.ID)
	if err := d.checkMarkable(op.ID, v); err != nil {
		return Effect{}, err
	}
	effect := Effect{Deleted: v.Label != 0, Job: d.remark(op.ID, purging)}
	return effect, d.setVertex(op.ID, layout.Vertex{})
}
