package gremlin

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// sendBytes is the size at which a batch of results is sent without the rest.
const sendBytes = 1 << 20

// detacher turns results into values that no longer need the graph.
type detacher struct {
	*plan.Compiler
	scope      *traverse.Scope
	references bool
	withEnds   bool // whether the objects at an edge's ends are needed

	ends map[string]*gtype.Vertex // of the edges in hand, whose labels are sent too
	// ahead has the vertices of the results in hand, in the order in which they are detached. The first few are loaded.
	ahead  []*gtype.Vertex
	loaded int
	bytes  int
	out    []gtype.Traverser
}

// mostAhead is the number of vertices from which no more results are taken in hand.
const mostAhead = 16 * traverse.Batch

func (d *detacher) send(batch []traverse.Traverser, sink Sink) error {
	if d.takeTexts(batch) {
		return sink(d.out)
	}
	for len(batch) > 0 {
		clear(d.ends)
		d.ahead, d.loaded = nil, 0
		n := 0
		for ; n < len(batch) && len(d.ahead) < mostAhead; n++ {
			if err := d.Check(); err != nil {
				return err
			}
			d.ahead = d.verticesIn(d.ahead, batch[n].Value)
		}
		if err := d.sendInHand(batch[:n], sink); err != nil {
			return err
		}
		batch = batch[n:]
	}
	return nil
}

// takeTexts takes a batch that is all short strings, as one of ids or names is. Those need no detaching.
func (d *detacher) takeTexts(batch []traverse.Traverser) (taken bool) {
	d.out = slices.Grow(d.out[:0], len(batch))[:len(batch)]
	for i := range batch {
		if text, ok := batch[i].Value.(gtype.String); !ok || len(text) > sendBytes/traverse.Batch {
			return false
		}
		d.out[i] = gtype.Traverser{Value: batch[i].Value, Bulk: batch[i].Bulk}
	}
	return true
}

// advance is called for each vertex that is detached. It reads them a batch at a time, since a run forgets old objects.
func (d *detacher) advance() (err error) {
	if d.loaded == 0 {
		d.loaded = min(len(d.ahead), traverse.Batch)
		err = d.LoadVertices(d.ahead[:d.loaded])
	}
	if d.loaded > 0 {
		d.ahead, d.loaded = d.ahead[1:], d.loaded-1
	}
	return err
}

func (d *detacher) sendInHand(batch []traverse.Traverser, sink Sink) error {
	d.out = slices.Grow(d.out[:0], len(batch))
	for i, t := range batch {
		if err := d.Check(); err != nil {
			return err
		}
		v, err := d.detach(t.Value)
		if err != nil {
			return err
		}
		d.out = append(d.out, gtype.Traverser{Value: v, Bulk: t.Bulk})
		if d.bytes < sendBytes && i < len(batch)-1 {
			continue
		}
		if err := sink(d.out); err != nil {
			return err
		}
		d.out, d.bytes = d.out[:0], 0
		d.scope.Close()
	}
	return nil
}

// verticesIn appends those whose objects a value needs.
func (d *detacher) verticesIn(vertices []*gtype.Vertex, v gtype.Value) []*gtype.Vertex {
	var parts gtype.List
	switch v := v.(type) {
	case gtype.String:
	case *gtype.Vertex:
		return append(vertices, v)
	case *gtype.Edge:
		if d.withEnds {
			return append(vertices, d.end(v.From), d.end(v.To))
		}
	case *gtype.Map:
		for key, part := range v.All() {
			vertices = d.verticesIn(d.verticesIn(vertices, key), part)
		}
	case gtype.Entry:
		parts = gtype.List{v.Key, v.Value}
	case *gtype.Tree:
		parts = gtype.List{&v.Children}
	case *gtype.Graph:
		parts = gtype.List{v.Vertices, v.Edges}
	case *gtype.BulkSet:
		parts = v.Items()
	default:
		parts, _ = gtype.Elements(v)
	}
	for _, part := range parts {
		vertices = d.verticesIn(vertices, part)
	}
	return vertices
}

func (d *detacher) end(id string) *gtype.Vertex {
	if d.ends == nil {
		d.ends = map[string]*gtype.Vertex{}
	}
	if d.ends[id] == nil {
		d.ends[id] = &gtype.Vertex{ID: id}
	}
	return d.ends[id]
}

func (d *detacher) detach(v gtype.Value) (detached gtype.Value, err error) {
	if text, ok := v.(gtype.String); ok {
		d.bytes += gtype.ItemBytes + len(text)
		return v, nil
	}
	switch v := v.(type) {
	case *gtype.Vertex:
		detached, err = d.vertex(v, d.references)
	case *gtype.Edge:
		detached, err = d.edge(v)
	case *gtype.Property:
		detached = detachProperty(v)
	default:
		d.bytes += gtype.OwnSize(v)
		return gtype.ConvertParts(v, d.detach)
	}
	if err != nil {
		return nil, err
	}
	size := gtype.Size(detached)
	d.bytes += size
	if d.bytes > gtype.MaxBytes {
		return nil, gtype.ErrTooLarge
	}
	return detached, d.scope.Hold(size)
}

func (d *detacher) vertex(v *gtype.Vertex, reference bool) (*gtype.DetachedVertex, error) {
	if err := d.advance(); err != nil {
		return nil, err
	}
	label, err := d.LabelOf(v)
	detached := &gtype.DetachedVertex{ID: gtype.String(v.ID), Label: label}
	if err != nil || reference {
		return detached, err
	}
	properties, err := d.Properties(v)
	for _, p := range properties {
		detached.Properties = append(detached.Properties, detachProperty(p).(*gtype.DetachedVertexProperty))
	}
	return detached, err
}

func (d *detacher) edge(e *gtype.Edge) (*gtype.DetachedEdge, error) {
	out, err := d.vertex(d.end(e.From), true)
	if err != nil {
		return nil, err
	}
	in, err := d.vertex(d.end(e.To), true)
	detached := &gtype.DetachedEdge{ID: gtype.String(e.ID()), Label: e.Label(), Out: *out, In: *in}
	if err != nil || d.references {
		return detached, err
	}
	properties, err := d.Properties(e)
	for _, p := range properties {
		detached.Properties = append(detached.Properties, detachProperty(p).(*gtype.DetachedProperty))
	}
	return detached, err
}

func detachProperty(p *gtype.Property) gtype.Value {
	if p.OfVertex() {
		return &gtype.DetachedVertexProperty{ID: gtype.String(p.ID()), Label: p.Key, Value: p.Value}
	}
	return &gtype.DetachedProperty{Key: p.Key, Value: p.Value}
}
