package mutate

import (
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/props"
)

// Fewer lookups than minPrefetch are cheaper one by one.
const minPrefetch, maxPrefetch = 8, 25_000

// Prefetch reads together the vertices that a traversal's own text shows it will look up. A traversal that writes takes one
// traverser at a time, so a batch of upserts would otherwise make several trips to the database for each.
func Prefetch(c *plan.Compiler) error {
	if c.Tx == nil || !c.Traits.Has(plan.Writes) {
		return nil
	}
	var l lookups
	plan.Walk(c.Traversal, l.addStep)
	if len(l.vertices) < minPrefetch {
		return nil
	}
	return c.Tx.Prefetch(c.Context(), l.vertices, l.edgeTypes)
}

type lookups struct {
	vertices  []graph.Vertex
	edgeTypes []string
}

func (l *lookups) addStep(in gtype.Instruction) {
	args := in.Args
	switch {
	case in.Name == "V", in.Name == "hasId":
		for _, arg := range args {
			for _, id := range plan.Unfolded(arg) {
				l.addID(id)
			}
		}
	case in.Name == "has" && len(args) == 2:
		l.addMap(gtype.NewMap(gtype.Entry{Key: args[0], Value: args[1]}))
	case in.Name == "has" && len(args) == 3:
		l.addMap(gtype.NewMap(gtype.Entry{Key: gtype.Label, Value: args[0]}, gtype.Entry{Key: args[1], Value: args[2]}))
	case in.Name == "inE" || in.Name == "outE":
		for _, label := range args {
			l.edgeTypes = append(l.edgeTypes, gtype.Text(label))
		}
	case in.Name != "property":
		l.addValue(gtype.List(args))
	}
}

func (l *lookups) addValue(v gtype.Value) {
	switch v := v.(type) {
	case *gtype.Vertex:
		l.addID(v)
	case *gtype.Map:
		l.addMap(v)
		l.addValue(v.Values())
	case gtype.List:
		for _, item := range v {
			l.addValue(item)
		}
	}
}

func (l *lookups) addID(v gtype.Value) {
	if id, ok := plan.IDText(v); ok && len(l.vertices) < maxPrefetch {
		l.vertices = append(l.vertices, graph.Vertex{ID: id})
	}
}

// addMap takes a map for that of a mergeV or a mergeE.
func (l *lookups) addMap(m *gtype.Map) {
	var label string
	var fields []props.Field
	ofEdge := false
	for key, v := range m.All() {
		text, isText := key.(gtype.String)
		switch {
		case isText:
			fields = append(fields, props.Field{Key: string(text), Values: gtype.List{v}})
		case plan.Is(key, gtype.Label):
			label = gtype.Text(v)
		default:
			ofEdge = ofEdge || !plan.Is(key, gtype.ID)
			l.addID(v)
		}
	}
	if ofEdge {
		l.edgeTypes = append(l.edgeTypes, label)
	} else if len(fields) > 0 && len(l.vertices) < maxPrefetch {
		if encoded, err := props.Encode(fields, true); err == nil { // and what cannot be stored is in no index
			l.vertices = append(l.vertices, graph.Vertex{Type: label, Props: encoded})
		}
	}
}
