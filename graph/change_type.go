package graph

import (
	"cmp"
	"context"
	"fmt"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/schema"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// TypeDrop names a vertex type or an edge type to drop.
type TypeDrop struct {
	Type string `json:"type"`
	// Kind, "vertex" or "edge", is needed only where there is one of each with the name.
	Kind string `json:"kind,omitzero"`
}

// TypeRename gives a vertex type, an edge type or an inverse another name.
type TypeRename struct {
	Type    string `json:"type"`
	NewName string `json:"new_name"`
	// Kind is as in TypeDrop.
	Kind string `json:"kind,omitzero"`
}

// TypeChanged is the outcome of dropping or renaming a type.
type TypeChanged struct {
	// Token makes a read in another process show it.
	Token kcv.Token `json:"token"`
	// Job, unless empty, is still freeing the rows of a dropped type.
	Job string `json:"job,omitzero"`
	// EdgeNames has the names that an edge type and its inverse have lost. It is empty for a vertex type.
	EdgeNames []string `json:"edge_names,omitempty"`
}

// DropType removes a type with all its vertices or edges. Nothing of it can be read or written from then on, and its
// name can be declared anew. A job frees its space. The edges at the ids of a vertex type stay, and a vertex type that
// is the From or To of an edge type is a conflict.
func (g *Graph) DropType(ctx context.Context, t TypeDrop) (changed TypeChanged, _ error) {
	name, err := typeNamed(t.Type, t.Kind)
	if err != nil {
		return changed, err
	}
	edgeNames := new([]string) // which the committer may still be writing if the call is cancelled
	if changed, err = g.changeType(ctx, schema.DropType(name, edgeNames)); err == nil {
		changed.EdgeNames = *edgeNames
	}
	return changed, err
}

// RenameType changes a name, and moves no data. A name that is taken is a conflict.
func (g *Graph) RenameType(ctx context.Context, t TypeRename) (changed TypeChanged, _ error) {
	name, err := typeNamed(t.Type, t.Kind)
	if err != nil {
		return changed, err
	}
	if err := checkName(t.NewName); err != nil {
		return changed, fmt.Errorf("new_name: %w", err)
	}
	isEdge := new(bool)
	changed, err = g.changeType(ctx, schema.RenameType(name, t.NewName, isEdge))
	if err == nil && *isEdge && t.Type != t.NewName {
		changed.EdgeNames = []string{t.Type}
	}
	return changed, err
}

func typeNamed(name, kind string) (schema.Name, error) {
	if name == "" {
		return schema.Name{}, fault.Invalid.Errorf("type is missing")
	}
	return schema.Name{Type: name, Kind: kind}, oneOf("kind", cmp.Or(kind, schema.VertexKind), schema.VertexKind, schema.EdgeKind)
}

// changeType commits an Op after which a name has another meaning. Each database turns back the writes that go by the
// old one once it has a copy of the new schema, so all must be within reach.
func (g *Graph) changeType(ctx context.Context, op engine.Op) (TypeChanged, error) {
	if _, err := g.copySchema(ctx); err != nil {
		return TypeChanged{}, err
	}
	o := g.commit(ctx, &engine.Transaction{Ops: []engine.Op{op}})[0]
	if o.Err != nil {
		return TypeChanged{}, o.Err
	}
	token, err := g.copySchema(ctx)
	if err != nil {
		return TypeChanged{}, fault.OutcomeUnknown.Errorf(
			"the schema is changed, and each of the tenant's databases will follow once it can be reached (%v)", err)
	}
	return TypeChanged{Token: o.Token.Merge(token), Job: o.Effects[0].Job}, nil
}

// copySchema brings every further database up to the stored schema, and returns a token that covers that.
func (g *Graph) copySchema(ctx context.Context) (kcv.Token, error) {
	set, err := g.parts.First.Schema.Reload(ctx)
	for i := 0; err == nil && i < len(set.Further); i++ {
		_, err = g.parts.Current(ctx, set, set.Further[i])
	}
	if err != nil {
		return kcv.Token{}, err
	}
	return g.parts.Head(ctx)
}
