package schema

import (
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// The kinds of type, which tell apart two of one name.
const (
	VertexKind = "vertex"
	EdgeKind   = "edge"
)

// Name names a vertex type, an edge type or an inverse. Kind may be empty.
type Name struct{ Type, Kind string }

// find returns the one type of a schema that n names, unless that is reserved.
func (n Name) find(s types.Stored) (label *types.Label, edge *types.Edge, _ error) {
	if i := slices.IndexFunc(s.Labels, func(l types.Label) bool { return l.Name == n.Type }); i >= 0 && n.Kind != EdgeKind {
		label = &s.Labels[i]
	}
	if i := edgeNamed(s, n.Type); i >= 0 && n.Kind != VertexKind {
		edge = &s.Edges[i]
	}
	switch {
	case label == nil && edge == nil && n.Kind != "":
		return nil, nil, fault.NotFound.Errorf("the schema has no %s type %s: see taograph schema show", n.Kind, fault.Quote(n.Type))
	case label == nil && edge == nil:
		return nil, nil, fault.NotFound.Errorf("the schema has no type %s: see taograph schema show", fault.Quote(n.Type))
	case label != nil && edge != nil:
		return nil, nil, fault.Invalid.Errorf("%s is both a vertex type and an edge type: give the kind, %s or %s",
			n.Type, VertexKind, EdgeKind)
	case label != nil:
		return label, nil, reservedLabel(label.Name)
	case edge.Name == valid.CutOverType || valid.CatalogEdgeType(edge.Name, s.LabelName(edge.From)):
		return nil, nil, reservedEdge(edge.Name)
	}
	return nil, edge, nil
}

// edgeNamed returns the index of the edge type that has a name, as its own or as its inverse's, or -1.
func edgeNamed(s types.Stored, name string) int {
	return slices.IndexFunc(s.Edges, func(e types.Edge) bool { return name != "" && (e.Name == name || e.Inverse == name) })
}

func reservedLabel(name string) error {
	switch {
	case valid.CatalogVertexType(name):
		return engine.ReservedForCatalog("type", name)
	case name == valid.ImportType:
		return engine.ReservedForImport("type", name)
	}
	return nil
}

func reservedEdge(name string) error {
	switch {
	case valid.CatalogEdgeName(name):
		return engine.ReservedForCatalog("type", name)
	case name == valid.CutOverType:
		return engine.ReservedForImport("type", name)
	}
	return nil
}

// RenameType returns the Op that gives a type or an inverse another name. It leaves in isEdge which it was.
func RenameType(name Name, newName string, isEdge *bool) engine.Op {
	return engine.Func(func(d *engine.Draft) (engine.Effect, error) {
		next := d.NextSchema().Clone()
		label, edge, err := name.find(next)
		*isEdge = edge != nil
		if err != nil || name.Type == newName {
			return engine.Effect{}, err
		}
		renamed := event.Event{Kind: event.TypeRenamed, ID: event.JoinNames(name.Type, newName)}
		if label != nil {
			renamed.Type = label.ID
			err = renameLabel(next, label, newName)
		} else {
			renamed.Type = edge.ID
			err = renameEdge(next, edge, name.Type, newName)
		}
		if err == nil {
			err = checkSize(next)
		}
		if err != nil {
			return engine.Effect{}, err
		}
		d.Renumber(next)
		d.Emit(renamed)
		if edge == nil {
			return engine.Effect{}, nil
		}
		return engine.Effect{}, d.MoveImports(name.Type, newName)
	})
}

func renameLabel(s types.Stored, label *types.Label, newName string) error {
	if err := reservedLabel(newName); err != nil {
		return err
	}
	if slices.ContainsFunc(s.Labels, func(l types.Label) bool { return l.Name == newName }) {
		return fault.Conflict.Errorf("there is a vertex type %s already: drop or rename that first", newName)
	}
	label.Name = newName
	return nil
}

func renameEdge(s types.Stored, edge *types.Edge, name, newName string) error {
	if err := reservedEdge(newName); err != nil {
		return err
	}
	if edgeNamed(s, newName) >= 0 {
		return fault.Conflict.Errorf("there is an edge type or an inverse %s already: drop or rename that first", newName)
	}
	if name == edge.Name {
		edge.Name = newName
	} else {
		edge.Inverse = newName
	}
	return nil
}
