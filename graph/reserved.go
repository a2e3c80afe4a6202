package graph

import (
	"reflect"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/internal/valid"
)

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
	case len(t.Properties) == 0 && t.TTL == nil && !slices.ContainsFunc(t.Indexes, foreign):
	case valid.CatalogVertexType(name):
		return engine.ReservedForCatalog("type", name)
	case name == valid.ImportType:
		return engine.ReservedForImport("type", name)
	}
	return nil
}

// checkReserved refuses a declaration under a reserved name that the catalogue would not make.
func (t EdgeType) checkReserved(name string) error {
	if name == valid.CutOverType && (t.TTL != nil || t.KeepNewest != nil || t.Owns != nil) {
		return engine.ReservedForImport("type", name)
	}
	if !valid.CatalogEdgeName(name) {
		if valid.CatalogEdgeName(t.Inverse) {
			return engine.ReservedForCatalog("type", t.Inverse)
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
		return engine.ReservedForCatalog("type", name)
	}
	return nil
}
