package types

import "github.com/taograph/taograph/internal/valid"

// CatalogLabel reports whether the vertex type with that number is the catalogue's.
func (s *Set) CatalogLabel(id uint32) bool { return valid.CatalogVertexType(s.LabelName(id)) }

// CatalogEdge reports whether an edge type is the catalogue's.
func (s *Set) CatalogEdge(e *Edge) bool {
	return valid.CatalogEdgeName(e.Name) && valid.CatalogEdgeType(e.Name, s.LabelName(e.From))
}

// ReservedLabel reports whether a vertex type is the catalogue's or the importer's.
func ReservedLabel(name string) bool {
	return valid.CatalogVertexType(name) || name == valid.ImportType
}

// ReservedEdge reports whether an edge type is the catalogue's or the importer's.
func (s *Set) ReservedEdge(e *Edge) bool { return s.CatalogEdge(e) || e.Name == valid.CutOverType }

// LabelName is [Stored.LabelName], without the search.
func (s *Set) LabelName(id uint32) string {
	if l := s.labelsByID[id]; l != nil {
		return l.Name
	}
	return ""
}

// Reserved reports whether an id, whose vertex has a label or none, is the catalogue's or the importer's.
func (s *Set) Reserved(id string, label uint32) bool {
	return valid.CatalogID(id) || valid.ImportID(id) || s.CatalogLabel(label)
}
