package mutate

import (
	"slices"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/props"
	"github.com/taograph/taograph/gremlin/internal/scan"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// writer turns changes of elements into the graph's operations, and tells the run what they leave.
type writer struct{ *plan.Compiler }

// write adds a change at an id. The importer's are guarded here, as the server guards them from other calls.
func (w writer) write(id string, change plan.Write) error {
	if valid.ImportID(id) {
		return fault.Forbidden.Errorf("the id %s is reserved for taograph import mysql", fault.Quote(id))
	}
	return w.Writer.Write(w.Context(), change)
}

func labelText(v gtype.Value, otherwise string) (string, error) {
	if v == nil {
		return otherwise, nil
	}
	label, ok := v.(gtype.String)
	if !ok {
		return "", fault.Invalid.Errorf("a label is a string, and not of type %s", v.TypeName())
	}
	if label == "" || label[0] == '~' {
		return "", fault.Invalid.Errorf("a label cannot be empty, or start with ~")
	}
	return string(label), nil
}

func vertexID(v gtype.Value) (string, error) {
	_, isEdge := v.(*gtype.Edge)
	id, ok := plan.IDText(v)
	if !ok || isEdge {
		return "", fault.Invalid.Errorf("it needs a vertex or its id, which is a string or a whole number, and was given a value of type %s",
			gtype.TypeName(v))
	}
	if id == "" {
		return "", fault.Invalid.Errorf("an id cannot be empty")
	}
	return id, nil
}

func (w writer) addVertex(d description) (*gtype.Vertex, error) {
	name, err := labelText(d.label, plan.DefaultLabel)
	if err != nil {
		return nil, err
	}
	var id string
	if d.id == nil {
		id = w.Writer.NewID()
	} else if id, err = vertexID(d.id); err != nil {
		return nil, err
	}
	return &gtype.Vertex{ID: id}, w.addObject(id, name, d.changes, true)
}

func (w writer) addObject(id, labelName string, changes []change, isNew bool) error {
	label, err := w.Writer.Label(w.Context(), labelName)
	if err != nil {
		return err
	}
	fields, err := vertexFields(label, "", changes, isNew)
	if err != nil {
		return err
	}
	patch, err := props.Encode(fields, true)
	if err != nil {
		return err
	}
	stored := props.Updated("", patch)
	op := graph.AddVertex{ID: id, Type: labelName, Props: graph.Props(stored)}
	if err := w.write(id, plan.Write{Op: op, Bytes: len(stored)}); err != nil {
		return err
	}
	w.Changed(id, traverse.Object{Label: label, Props: stored})
	w.SetDropped(&gtype.Vertex{ID: id}, false)
	return w.Check()
}

// update changes the properties of an element, and reports whether the same changes could change them again.
func (w writer) update(element gtype.Value, changes []change) (again bool, _ error) {
	if len(changes) == 0 {
		return false, nil
	}
	if w.Dropped(element) {
		return false, fault.Invalid.Errorf("%s has been dropped", gtype.Text(element))
	}
	switch element := element.(type) {
	case *gtype.Vertex:
		return w.updateVertex(element, changes)
	case *gtype.Edge:
		return false, w.updateEdge(element, changes)
	case *gtype.Property:
		return false, fault.Invalid.Errorf(noMetaProperties)
	}
	return false, fault.Invalid.Errorf("it needs a Vertex or an Edge, and was given a value of type %s", gtype.TypeName(element))
}

func (w writer) updateVertex(v *gtype.Vertex, changes []change) (again bool, _ error) {
	o, err := w.Object(v)
	if err != nil {
		return false, err
	}
	if o.Label == nil {
		if !slices.ContainsFunc(changes, func(ch change) bool { return ch.value != nil }) {
			return false, nil
		}
		return true, w.addObject(v.ID, plan.DefaultLabel, changes, false)
	}
	fields, err := vertexFields(o.Label, o.Props, changes, false)
	if err != nil {
		return false, err
	}
	return w.putFields(v, o, fields)
}

func (w writer) putFields(v *gtype.Vertex, o *traverse.Object, fields []props.Field) (changed bool, _ error) {
	patch, err := props.Encode(fields, true)
	if err != nil {
		return false, err
	}
	next := *o
	next.Props = props.Updated(o.Props, patch)
	if next.Props == o.Props { // the transaction has read the vertex, so it stays so
		return false, nil
	}
	op := graph.UpdateVertex{ID: v.ID, Props: patch}
	if err := w.write(v.ID, plan.Write{Op: op, Bytes: len(patch), Drops: len(next.Props) < len(o.Props)}); err != nil {
		return false, err
	}
	w.Changed(v.ID, next)
	return true, w.Check()
}

const noEdgeIDs = "an edge cannot be given an id of the caller's own: its id is made of its ends, its label and its key. " +
	"Keep yours in a property"

func (w writer) addEdge(from, to string, d description) (*gtype.Edge, error) {
	if d.id != nil {
		return nil, fault.Invalid.Errorf(noEdgeIDs)
	}
	name, err := labelText(d.label, "edge")
	if err != nil {
		return nil, err
	}
	side, err := w.Writer.Side(w.Context(), name)
	if err != nil {
		return nil, err
	}
	e := &gtype.Edge{From: from, To: to, Type: side.Edge, Inverse: side.Reversed, Updated: w.Writer.Now()}
	if side.Multi() {
		e.Key = w.Writer.NewID()
	}
	fields, at, err := edgeFields(d.changes)
	if err != nil {
		return nil, err
	}
	patch, err := props.Encode(fields, false)
	if err != nil {
		return nil, err
	}
	e.Props, e.Time = props.Updated("", patch), micros(at, e.Updated)
	op := graph.AddEdge{From: from, Type: name, To: to, Key: e.Key, Time: at, Props: graph.Props(e.Props)}
	if err := w.write(from, plan.Write{Op: op, Bytes: len(e.Props)}); err != nil {
		return nil, err
	}
	if !side.Multi() { // and so its id may be that of one that the run has changed or dropped
		w.ChangedEdge(e)
		w.SetDropped(e, false)
	}
	return e, nil
}

func micros(at time.Time, otherwise int64) int64 {
	if at.IsZero() {
		return otherwise
	}
	return at.UnixMicro()
}

func (w writer) updateEdge(e *gtype.Edge, changes []change) error {
	fields, at, err := edgeFields(changes)
	if err != nil {
		return err
	}
	patch, err := props.Encode(fields, false)
	if err != nil {
		return err
	}
	old := w.CurrentEdge(e)
	next := *old
	next.Props, next.Time = props.Updated(old.Props, patch), micros(at, old.Time)
	if next == *old {
		return nil
	}
	next.Updated, next.Version = w.Writer.Now(), 0 // which only the commit knows
	op := graph.UpdateEdge{From: e.From, Type: e.Label(), To: e.To, Key: e.Key, Time: at, Props: patch}
	if err := w.write(e.From, plan.Write{Op: op, Bytes: len(patch), Drops: len(next.Props) < len(old.Props)}); err != nil {
		return err
	}
	w.ChangedEdge(&next)
	return w.Check()
}

// endID returns the id of a vertex that must exist, since an edge would make one of any id.
func (w writer) endID(end gtype.Value) (string, error) {
	id, err := vertexID(end)
	if err != nil {
		return "", err
	}
	v, ok := end.(*gtype.Vertex)
	if !ok {
		v = &gtype.Vertex{ID: id}
	}
	exists, err := scan.Exist(w.Compiler, []*gtype.Vertex{v})
	if err == nil && !exists[0] {
		err = fault.NotFound.Errorf("there is no vertex %s", fault.Quote(id))
	}
	return id, err
}
