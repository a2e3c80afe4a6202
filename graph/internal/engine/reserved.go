package engine

import (
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// The catalogue and the importer of tables keep their state in the graph. The catalogue's can be changed
// only by a Transaction with Catalog set. The importer comes through a server like any caller, so the
// server guards its objects by role, and the graph only holds them to their form.

// ReservedForCatalog returns the refusal of an id, a type or an index that is the catalogue's.
func ReservedForCatalog(kind, name string) error {
	return fault.Forbidden.Errorf("the %s %s is reserved for the catalogue: use the catalogue's calls, or another name",
		kind, fault.Quote(name))
}

// ReservedForImport returns the refusal of an id or a type that is the importer's.
func ReservedForImport(kind, name string) error {
	return fault.Forbidden.Errorf("the %s %s is reserved for taograph import mysql", kind, fault.Quote(name))
}

// CheckOwner refuses a change to an id of the catalogue's, given the vertex that it has.
func (d *Draft) CheckOwner(id string, v layout.Vertex) error {
	if !d.transaction.Catalog && (valid.CatalogID(id) || d.Schema.CatalogLabel(v.Label)) {
		return ReservedForCatalog("id", id)
	}
	return nil
}

// CheckMarkable is CheckOwner for a hide or a purge, which the importer never makes.
func (d *Draft) CheckMarkable(id string, v layout.Vertex) error {
	if valid.ImportID(id) {
		return ReservedForImport("id", id)
	}
	return d.CheckOwner(id, v)
}

// CheckNewVertex refuses a reserved type, and the importer's ids to any other.
func (d *Draft) CheckNewVertex(id, typeName string) error {
	switch {
	case !d.transaction.Catalog && valid.CatalogVertexType(typeName):
		return ReservedForCatalog("type", typeName)
	case typeName == valid.ImportType && !valid.ImportID(id):
		return ReservedForImport("type", typeName)
	case typeName != valid.ImportType && valid.ImportID(id):
		return ReservedForImport("id", id)
	}
	return nil
}

// WritableEdge is NamedEdge, for an Op that changes the edge.
func (d *Draft) WritableEdge(from, typeName, to, key string) (*Edge, error) {
	e, err := d.NamedEdge(from, typeName, to, key)
	if err == nil && !d.transaction.Catalog && d.Schema.CatalogEdge(e.Type) {
		return nil, ReservedForCatalog("type", typeName)
	}
	if err == nil {
		d.AbandonLoads("its type was written to", func(l types.BulkLoad) bool { return l.Type == e.Type.ID })
	}
	return e, err
}
