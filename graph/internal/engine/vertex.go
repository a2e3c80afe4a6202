package engine

import (
	"strings"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

func (d *Draft) vertex(id string) (*Row, layout.Vertex) {
	r := d.Row(layout.Row(id, layout.VertexRow))
	v, err := layout.DecodeVertex(r.id.Key, r.data)
	d.fail(err)
	if len(d.Schema.Dropped) > 0 && d.Schema.Gone(v.Label) { // and its job has yet to come to it
		v = layout.Vertex{}
	}
	return r, v
}

// Vertex returns the vertex of an id, hidden or not, which will be locked.
func (d *Draft) Vertex(id string) layout.Vertex {
	_, v := d.vertex(id)
	return v
}

// VertexVersion returns the version that readers will see of an id's vertex, or 0 if they will see none.
func (d *Draft) VertexVersion(id string) uint64 {
	switch r, v := d.vertex(id); {
	case v.Visible().Label == 0 || d.Expired(v):
		return 0
	case r.dirty:
		return r.nextVersion()
	default:
		return r.stored.Version
	}
}

// SetVertex makes a vertex what it is to be, or deletes it if that has no label, with its index
// entries. The label of a vertex does not change while it exists.
func (d *Draft) SetVertex(id string, now layout.Vertex) error {
	r, was := d.vertex(id)
	if now.Label != 0 {
		now.Created = was.Created
		if was.Label == 0 {
			now.Created = d.Now
		}
	}
	if was == now {
		return nil
	}
	label, err := d.Schema.LabelOf(layout.Vertex{Label: max(was.Label, now.Label)})
	if err != nil {
		return err
	}
	change := event.Event{Kind: event.VertexDeleted, ID: id, Type: label.ID}
	if now.Label != 0 {
		if err := checkDeclared(label.Declared(), now.Props); err != nil {
			return err
		}
		change.Kind = event.VertexPut
		change.Edge = list.Edge{Props: now.Props, Version: r.nextVersion()}
	}
	r.SetData(now.Encode())
	d.Emit(change)
	switch {
	case was.Label == 0:
		d.Row(index.TypeRow(label.ID)).Put(id, "")
	case now.Label == 0:
		d.Row(index.TypeRow(label.ID)).Delete(id)
	}
	d.IndexCreation(label, id, was, now)
	for _, x := range label.Indexes {
		if err := d.Reindex(x, id, was, now); err != nil {
			return err
		}
	}
	return nil
}

// Reindex moves a vertex in one index. During a build its old entries may be missing.
func (d *Draft) Reindex(x types.Index, id string, was, now layout.Vertex) error {
	old, _ := index.Entries(x, id, was) // too many were never entered
	entries, err := index.Entries(x, id, now)
	for e := range old {
		if entries[e] {
			continue
		}
		r := d.Row(e.Row)
		if e.Column != "" {
			r.Delete(e.Column)
		} else if r.data == id {
			r.SetData("")
		}
	}
	for e := range entries {
		if old[e] && x.Job == "" {
			continue
		}
		r := d.Row(e.Row)
		if r.data != "" && r.data != id && d.Schema.Expires() { // a vertex that has expired holds no unique value
			holder := r.data
			d.ExpireVertex(holder)
			if d.Vertex(id).Label == 0 {
				return fault.Conflict.Errorf("%s is about to be deleted with its owner %s, which has expired", fault.Quote(id), fault.Quote(holder))
			}
		}
		switch {
		case e.Column != "":
			r.Put(e.Column, id)
		case r.data != "" && r.data != id:
			err = duplicate(x, id, r.data)
		default:
			r.SetData(id)
		}
	}
	return err
}

func duplicate(x types.Index, id, owner string) error {
	rule := "unique"
	if x.FoldCase {
		rule = "unique whatever the case"
	}
	return fault.Conflict.Errorf("the index %s is %s, and %s has the same %s as %s",
		x.Name, rule, fault.Quote(id), strings.Join(x.On, " and "), fault.Quote(owner))
}
