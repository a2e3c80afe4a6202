package traverse

import (
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
)

// Vertex is an id. Its object is read only if a step asks for that, so a hop reads lists alone.
type Vertex struct {
	ID     string
	object *Object
}

// TypeName implements Value.
func (*Vertex) TypeName() string { return "Vertex" }

// Size is about the bytes that v takes, without its object.
func (v *Vertex) Size() int { return 24 + len(v.ID) }

// Object is what is stored for an id.
type Object struct {
	// Label is nil if nothing is.
	Label   *types.Label
	Props   string
	Version uint64
}

const (
	// A run keeps the objects that it has read last: between one and two times this many bytes of them.
	objectBytes = 8 << 20
	// loadVertices is how many are read at once. They can be far larger than a page of a list.
	loadVertices = 256
)

type objects struct {
	newer, older           []*Vertex
	newerBytes, olderBytes int
	changed                map[string]*Object
}

// Object returns that of a vertex, as the run's own writes have left it.
func (r *Run) Object(v *Vertex) (*Object, error) {
	if o, changed := r.objects.changed[v.ID]; changed {
		return o, nil
	}
	if v.object == nil {
		if _, err := r.load([]*Vertex{v}); err != nil {
			return nil, err
		}
	}
	return v.object, nil
}

// Load reads the objects of a batch's vertices together, for the calls of Object that follow.
func (r *Run) Load(batch []Traverser) error {
	var vertices []*Vertex
	for i := range batch {
		if v, ok := batch[i].Value.(*Vertex); ok {
			vertices = append(vertices, v)
		}
	}
	return r.LoadVertices(vertices)
}

// LoadVertices is Load for any vertices. It stops where the run would forget the first.
func (r *Run) LoadVertices(vertices []*Vertex) error {
	var chunk []*Vertex
	for bytes := 0; len(vertices) > 0 && bytes < objectBytes; {
		for chunk = chunk[:0]; len(vertices) > 0 && len(chunk) < loadVertices; vertices = vertices[1:] {
			if v := vertices[0]; v.object == nil && r.objects.changed[v.ID] == nil {
				chunk = append(chunk, v)
			}
		}
		n, err := r.load(chunk)
		if err != nil {
			return err
		}
		bytes += n
	}
	return nil
}

func (r *Run) load(vertices []*Vertex) (bytes int, err error) {
	if len(vertices) == 0 {
		return 0, nil
	}
	queries := make([]lookup.Query, len(vertices))
	for i, v := range vertices {
		queries[i].ID = v.ID
	}
	answers := make([]lookup.Answer, len(vertices))
	if err := r.Read(queries, answers); err != nil {
		return 0, err
	}
	r.forgetOldObjects()
	err = r.UseSchema(func(set *types.Set) (err error) {
		for i, a := range answers {
			o := &Object{Props: a.Vertex.Props}
			if a.Vertex.Label != 0 {
				o.Version = a.Version
				if o.Label, err = set.LabelOf(a.Vertex); err != nil {
					return err
				}
			}
			bytes += r.attach(vertices[i], o)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return bytes, r.takeMemory()
}

// Found returns the vertex of an object that has been read already, as by a scan.
func (r *Run) Found(id string, o Object) *Vertex {
	r.forgetOldObjects()
	v := &Vertex{ID: id}
	r.attach(v, &o)
	return v
}

func (r *Run) attach(v *Vertex, o *Object) (bytes int) {
	v.object = o
	bytes = EntryBytes + len(v.ID) + len(o.Props)
	r.objects.newer = append(r.objects.newer, v)
	r.objects.newerBytes += bytes
	r.held += bytes
	return bytes
}

// forgetOldObjects keeps a step that gathers vertices from gathering their properties too.
func (r *Run) forgetOldObjects() {
	o := &r.objects
	if o.newerBytes < objectBytes {
		return
	}
	for _, v := range o.older {
		v.object = nil
	}
	r.held -= o.olderBytes
	o.older, o.olderBytes = o.newer, o.newerBytes
	o.newer, o.newerBytes = nil, 0
}

// Changed notes what the run has written to an id, for the vertices that were read before.
func (r *Run) Changed(id string, o Object) {
	if r.objects.changed == nil {
		r.objects.changed = map[string]*Object{}
	}
	if old, ok := r.objects.changed[id]; ok {
		r.held -= EntryBytes + len(id) + len(old.Props)
	}
	r.held += EntryBytes + len(id) + len(o.Props)
	r.objects.changed[id] = &o
}
