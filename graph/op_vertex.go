package graph

import (
	"cmp"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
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

type addVertex struct {
	AddVertex
	givenID string
}

func (AddVertex) name() string { return "AddVertex" }

func (op AddVertex) prepare() (_ engine.Op, err error) {
	given := op.ID
	if given == "" {
		op.ID = NewID()
	}
	op.Props, err = op.Props.stored(valid.MaxVertexProps)
	return addVertex{op, given}, cmp.Or(valid.ID("id", op.ID), err)
}

func (addVertex) Placement() engine.Placement { return engine.WithVertices() }

func (op addVertex) Traits() engine.Traits {
	return engine.Traits{Bytes: len(op.Props), GivenID: op.givenID, Vertex: op.ID}
}

func (op addVertex) Run(d *engine.Draft) (Effect, error) {
	label, err := d.Schema.Label(op.Type)
	if err := d.FreeID(op.ID); err != nil {
		return Effect{}, err
	}
	v := d.Vertex(op.ID)
	if err := cmp.Or(err, d.CheckOwner(op.ID, v), d.CheckNewVertex(op.ID, op.Type), d.Mark(op.ID).Refuse(op.ID)); err != nil {
		return Effect{}, err
	}
	switch {
	case v.Label != 0 && !op.Replace:
		return Effect{}, fault.Conflict.Errorf("the id %s is taken: update that object, or choose another id", fault.Quote(op.ID))
	case v.Label != 0 && v.Label != label.ID:
		return Effect{}, fault.Conflict.Errorf("the id %s is taken by an object of type %s",
			fault.Quote(op.ID), d.Schema.LabelName(v.Label))
	}
	return Effect{ID: op.ID}, d.SetVertex(op.ID, layout.Vertex{Label: label.ID, Props: string(op.Props)})
}

// UpdateVertex sets each field of Props in a vertex, or removes it where the value is
// null. A missing vertex is ErrNotFound.
type UpdateVertex struct {
	ID    string
	Props Props
	// Increment adds a number to each of its fields, as in {"views": 1}, exactly. A missing field is 0. The sums
	// are in the Effect's Values. A field that holds no number, or a sum past the range of an int64, is ErrInvalid.
	Increment Props
}

type updateVertex UpdateVertex

func (UpdateVertex) name() string { return "UpdateVertex" }

func (op UpdateVertex) prepare() (_ engine.Op, err error) {
	op.Props, op.Increment, err = storedUpdate(op.Props, op.Increment, valid.MaxVertexProps)
	return updateVertex(op), cmp.Or(valid.ID("id", op.ID), err)
}

func (updateVertex) Placement() engine.Placement { return engine.WithVertices() }

func (op updateVertex) Traits() engine.Traits {
	return engine.Traits{Bytes: len(op.Props) + len(op.Increment), Vertex: op.ID}
}

func (op updateVertex) Run(d *engine.Draft) (Effect, error) {
	v := d.LiveVertex(op.ID)
	if err := cmp.Or(d.CheckOwner(op.ID, v), d.Mark(op.ID).Refuse(op.ID)); err != nil {
		return Effect{}, err
	}
	if v.Label == 0 {
		return Effect{}, fault.NotFound.Errorf("there is no object %s", fault.Quote(op.ID))
	}
	props, sums, err := updated(v.Props, op.Props, op.Increment, valid.MaxVertexProps)
	if err != nil {
		return Effect{}, err
	}
	v.Props = props
	return Effect{Values: sums}, d.Merging(op.Props == "", func() error { return d.SetVertex(op.ID, v) })
}

// RequireVertex fails its transaction with a conflict unless a vertex exists or, with Absent, does not.
type RequireVertex struct {
	ID     string
	Absent bool
	// Version, unless 0, must be the vertex's.
	Version uint64
}

type requireVertex RequireVertex

func (RequireVertex) name() string { return "RequireVertex" }

func (op RequireVertex) prepare() (engine.Op, error) {
	return requireVertex(op), cmp.Or(valid.ID("id", op.ID), checkRequirement(op.Absent, op.Version))
}

func (requireVertex) Placement() engine.Placement { return engine.WithVertices() }

func (requireVertex) Traits() engine.Traits { return engine.Traits{Uncounted: true} }

func (op requireVertex) Run(d *engine.Draft) (Effect, error) {
	return Effect{}, checkVersion("object "+fault.Quote(op.ID), d.VertexVersion(op.ID), op.Absent, op.Version)
}

// DeleteVertex deletes the vertex of an id, if it has one, and the edges in the id's lists, and does the same to
// all that it owns. That leaves one-way edges that lead to them: see [PurgeVertex]. Up to 256 edges and 32 owned ids go in
// the same commit. More, or any in other databases, are left to a job, and until that ends nothing can be written to the id.
type DeleteVertex struct {
	ID string
}

type deleteVertex DeleteVertex

func (DeleteVertex) name() string { return "DeleteVertex" }

func (op DeleteVertex) prepare() (engine.Op, error) { return deleteVertex(op), valid.ID("id", op.ID) }

func (deleteVertex) Placement() engine.Placement { return engine.Everywhere() }

func (deleteVertex) Traits() engine.Traits { return engine.Traits{} }

func (op deleteVertex) Run(d *engine.Draft) (Effect, error) {
	if err := d.CheckOwner(op.ID, d.Vertex(op.ID)); err != nil {
		return Effect{}, err
	}
	d.ExpireVertex(op.ID)
	return d.DeleteVertex(op.ID)
}

// DeleteVertexAtOnce is a [DeleteVertex] that takes up to 50,000 edges in the same commit. If it needs a job all the same,
// the write waits for that, and its transaction can read no further edge.
type DeleteVertexAtOnce struct {
	ID string
}

type deleteVertexAtOnce DeleteVertexAtOnce

func (DeleteVertexAtOnce) name() string { return "DeleteVertexAtOnce" }

func (op DeleteVertexAtOnce) prepare() (engine.Op, error) {
	return deleteVertexAtOnce(op), valid.ID("id", op.ID)
}

func (deleteVertexAtOnce) Placement() engine.Placement { return engine.Everywhere() }

func (op deleteVertexAtOnce) Traits() engine.Traits { return engine.Traits{AtOnce: op.ID} }

func (op deleteVertexAtOnce) Run(d *engine.Draft) (Effect, error) {
	if err := d.CheckOwner(op.ID, d.Vertex(op.ID)); err != nil {
		return Effect{}, err
	}
	return d.DeleteVertexAtOnce(op.ID)
}

// HideVertex takes an id out of sight, whether or not it has a vertex: its vertex is not found, and
// a job takes its edges out of every list and count, its own too. Nothing can be added to it or
// changed while it is hidden, and it keeps its unique values. The job hides what it owns too.
type HideVertex struct {
	ID string
}

type hideVertex HideVertex

func (HideVertex) name() string { return "HideVertex" }

func (op HideVertex) prepare() (engine.Op, error) { return hideVertex(op), valid.ID("id", op.ID) }

func (hideVertex) Placement() engine.Placement { return engine.Everywhere() }

func (hideVertex) Traits() engine.Traits { return engine.Traits{} }

func (op hideVertex) Run(d *engine.Draft) (Effect, error) {
	if err := d.FreeID(op.ID); err != nil { // or the delete of what has expired would lift the ban
		return Effect{}, err
	}
	return d.SetHidden(op.ID, true)
}

// UnhideVertex undoes [HideVertex]. Each edge that was not deleted meanwhile comes back as it was,
// once its other end is in sight too. So does each id that the hide took, unless it is hidden by itself
// or with another owner. An id that is hidden only with an owner is a conflict.
type UnhideVertex struct {
	ID string
}

type unhideVertex UnhideVertex

func (UnhideVertex) name() string { return "UnhideVertex" }

func (op UnhideVertex) prepare() (engine.Op, error) { return unhideVertex(op), valid.ID("id", op.ID) }

func (unhideVertex) Placement() engine.Placement { return engine.Everywhere() }

func (unhideVertex) Traits() engine.Traits { return engine.Traits{} }

func (op unhideVertex) Run(d *engine.Draft) (Effect, error) { return d.SetHidden(op.ID, false) }

// PurgeVertex erases an id and all that it owns, with or without a vertex. Beyond what [DeleteVertex] does, a job
// removes the one-way edges and the tombstones that name it, and the keys of its rows. The log and
// the memory of request ids keep the id until they expire, but no watch gives its properties or its edges'.
type PurgeVertex struct {
	ID string
}

type purgeVertex PurgeVertex

func (PurgeVertex) name() string { return "PurgeVertex" }

func (op PurgeVertex) prepare() (engine.Op, error) { return purgeVertex(op), valid.ID("id", op.ID) }

func (purgeVertex) Placement() engine.Placement { return engine.Everywhere() }

func (purgeVertex) Traits() engine.Traits { return engine.Traits{Purges: true} }

func (op purgeVertex) Run(d *engine.Draft) (Effect, error) {
	if m := d.Mark(op.ID); m.Kind == engine.Purging {
		return Effect{Job: m.Worker()}, nil
	}
	v := d.Vertex(op.ID)
	if err := d.CheckMarkable(op.ID, v); err != nil {
		return Effect{}, err
	}
	effect := Effect{Deleted: v.Label != 0 && !d.Expired(v), Job: d.SetMark(op.ID, engine.Purging)}
	return effect, d.SetVertex(op.ID, layout.Vertex{})
}
