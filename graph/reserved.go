package graph

import (
	"context"
	"reflect"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// The catalogue and the importer of tables keep their state in the graph. The catalogue's can be changed
// only through Tx.WriteCatalog. The importer comes through a server like any caller, so the server guards
// its objects by role, and the graph only holds them to their form.

// WriteCatalog is [Tx.Write] for the catalogue, after its last read. No watch will give what the log holds
// of the properties of the ids that it has purged.
func (tx *Tx) WriteCatalog(ctx context.Context, ops []Op, purged []string) error {
	tx.all.catalog = true
	if len(purged) == 0 {
		return tx.Write(ops...)
	}
	record, err := tx.g.recordPurges(ctx, purged...)
	if err != nil {
		return err
	}
	tx.all.purges = true
	return tx.Write(append(record, ops...)...)
}

func errCatalogs(kind, name string) error {
	return fault.Forbidden.Errorf("the %s %s is reserved for the catalogue: use the catalogue's calls, or another name", kind, fault.Quote(name))
}

func errImporters(kind, name string) error {
	return fault.Forbidden.Errorf("the %s %s is reserved for taograph import mysql", kind, fault.Quote(name))
}

// checkOwner refuses a change to an id of the catalogue's, given the vertex that it has.
func (d *draft) checkOwner(id string, v layout.Vertex) error {
	if !d.catalog && (valid.CatalogID(id) || d.types.CatalogLabel(v.Label)) {
		return errCatalogs("id", id)
	}
	return nil
}

// checkMarkable is checkOwner for a hide or a purge, which the importer never makes.
func (d *draft) checkMarkable(id string, v layout.Vertex) error {
	if valid.ImportID(id) {
		return errImporters("id", id)
	}
	return d.checkOwner(id, v)
}

// checkNewVertex refuses a reserved type, and the importer's ids to any other.
func (d *draft) checkNewVertex(id, typeName string) error {
	switch {
	case !d.catalog && valid.CatalogVertexType(typeName):
		return errCatalogs("type", typeName)
	case typeName == valid.ImportType && !valid.ImportID(id):
		return errImporters("type", typeName)
	case typeName != valid.ImportType && valid.ImportID(id):
		return errImporters("id", id)
	}
	return nil
}

// changeable is named, for an Op that changes the edge.
func (d *draft) changeable(from, typeName, to, key string) (*edgeDraft, error) {
	e, err := d.named(from, typeName, to, key)
	if err == nil && !d.catalog && d.types.CatalogEdge(e.typ) {
		return nil, errCatalogs("type", typeName)
	}
	return e, err
}

// Anybody may declare a reserved type as its owner does, so that one tenant's schema applies to another.

var entityIndexes = []Index{
	{Name: valid.CatalogNameIndex, On: []string{"names"}, Unique: true},
	{Name: valid.CatalogTermIndex, On: []string{"shelf", "terms"}, Ordered: true},
}

func isEntityIndex(typeName, index string) bool {
	return typeName == valid.CatalogEntity && slices.ContainsFunc(entityIndexes, func(x Index) bool { return x.Name == index })
}

// checkReserved refuses a declaration of a reserved type that its owner would not make.
func (t VertexType) checkReserved(name string) error {
	foreign := func(x Index) bool {
		return name != valid.CatalogEntity || !slices.ContainsFunc(entityIndexes, func(own Index) bool { return reflect.DeepEqual(own, x) })
	}
	switch {
	case len(t.Properties) == 0 && !slices.ContainsFunc(t.Indexes, foreign):
	case valid.CatalogVertexType(name):
		return errCatalogs("type", name)
	case name == valid.ImportType:
		return errImporters("type", name)
	}
	return nil
}

// checkReserved refuses a declaration under a reserved name that the catalogue would not make.
func (t EdgeType) checkReserved(name string) error {
	if !valid.CatalogEdgeName(name) {
		if valid.CatalogEdgeName(t.Inverse) {
			return errCatalogs("type", t.Inverse)
		}
		return nil
	}
	own := EdgeType{From: valid.CatalogEntity, To: valid.CatalogEntity, Inverse: name + valid.CatalogInverseSuffix}
	if valid.CatalogEdgeType(name, "") {
		own = EdgeType{OneWay: true}
	} else if t.Symmetric {
		own.Symmetric, own.Inverse = true, ""
	}
	if !reflect.DeepEqual(t, own) {
		return errCatalogs("type", name)
	}
	return nil
}

// guarded returns the refusal of a declaration if applying that changes anything.
func (x *extension) guarded(refusal error, apply func() error) error {
	before := len(x.changes)
	if err := apply(); err != nil || len(x.changes) == before {
		return err
	}
	return refusal
}

// edgeRefusal spares a type of the user's that has a reserved name already.
func (x *extension) edgeRefusal(name string, t EdgeType) error {
	stored, err := x.d.types.Side(name)
	if err == nil && !x.d.types.CatalogEdge(stored.Edge) && (t.Inverse == "" || t.Inverse == stored.Inverse || !valid.CatalogEdgeName(t.Inverse)) {
		return nil
	}
	return t.checkReserved(name)
}
