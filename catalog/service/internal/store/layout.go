package store

import (
	"strconv"

	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/valid"
)

// How the catalogue lies in the graph. docs/formats.md describes it.

// Format is the stored format that this release writes.
const Format = 2

// An entity's id is its guid. The graph keeps these other ids, and the types, from every other writer.
const (
	rootID          = valid.CatalogRoot
	typePrefix      = valid.CatalogTypePrefix
	NotePrefix      = valid.CatalogSeenPrefix
	auditPrefix     = valid.CatalogAuditPrefix
	PendingChecksID = valid.CatalogDoubted
	PendingPullsID  = valid.CatalogSpreading
)

// The graph's types and indexes that the catalogue uses.
const (
	EntityLabel = valid.CatalogEntity
	noteLabel   = valid.CatalogNote

	nameIndex = valid.CatalogNameIndex
	TermIndex = valid.CatalogTermIndex

	definesEdge = valid.CatalogDefines
	auditEdge   = valid.CatalogAudit
	PendingEdge = valid.CatalogPending
)

var baseSchema = graph.Schema{
	Vertices: map[string]graph.VertexType{
		EntityLabel: {Indexes: []graph.Index{
			{Name: nameIndex, On: []string{"names"}, Unique: true},
			{Name: TermIndex, On: []string{"shelf", "terms"}, Ordered: true},
		}},
		noteLabel: {},
	},
	Edges: map[string]graph.EdgeType{definesEdge: {OneWay: true}, auditEdge: {OneWay: true}, PendingEdge: {OneWay: true}},
}

// edgeTypeAt names the edges of a relation as they are read from this end.
func edgeTypeAt(e *typesys.End) string {
	if e.Index == 1 && !e.Relation.Symmetric {
		return valid.CatalogRelationPrefix + e.Relation.Name + valid.CatalogInverseSuffix
	}
	return valid.CatalogRelationPrefix + e.Relation.Name
}

func edgeDeclaration(r *typesys.Relation) graph.EdgeType {
	t := graph.EdgeType{From: EntityLabel, To: EntityLabel, Symmetric: r.Symmetric}
	if !r.Symmetric {
		t.Inverse = edgeTypeAt(r.Ends[1])
	}
	return t
}

// AuditPeer returns the id that the audit event of a version leads to.
func AuditPeer(version int64) string { return "catalog/" + strconv.FormatInt(version, 10) }

// root is read by every call, and so changes seldom.
type root struct {
	Format int `json:"format"`
	// Revision changes with the definitions. It is empty while they are the built-in ones.
	Revision string `json:"revision,omitzero"`
	// Used names, in order, the entity types and the relations that have had instances. Readers
	// pass over the others, and a relation has an edge type only once it is here.
	Used []string `json:"used,omitempty"`
	// Pending is set while classifications are still on their way: see the package propagate.
	Pending bool `json:"pending,omitzero"`
	// Upgraded is when the upgrade from format 1 began, if there was one. Upgrade is set until it is done.
	Upgraded int64            `json:"upgraded,omitzero"`
	Upgrade  *upgradeProgress `json:"upgrade,omitzero"`
}
