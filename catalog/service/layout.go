package service

import (
	"strconv"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/valid"
)

// How the catalogue lies in the graph. docs/formats.md describes it.

const format = 2

// An entity's id is its guid. The graph keeps these other ids, and the types, from every other writer.
const (
	rootID          = valid.CatalogRoot
	typePrefix      = valid.CatalogTypePrefix
	notePrefix      = valid.CatalogSeenPrefix
	auditPrefix     = valid.CatalogAuditPrefix
	pendingChecksID = valid.CatalogDoubted
	pendingPullsID  = valid.CatalogSpreading
)

const (
	entityLabel = valid.CatalogEntity
	noteLabel   = valid.CatalogNote

	nameIndex = valid.CatalogNameIndex
	termIndex = valid.CatalogTermIndex

	definesEdge = valid.CatalogDefines
	auditEdge   = valid.CatalogAudit
	pendingEdge = valid.CatalogPending
)

var baseSchema = graph.Schema{
	Vertices: map[string]graph.VertexType{
		entityLabel: {Indexes: []graph.Index{
			{Name: nameIndex, On: []string{"names"}, Unique: true},
			{Name: termIndex, On: []string{"shelf", "terms"}, Ordered: true},
		}},
		noteLabel: {},
	},
	Edges: map[string]graph.EdgeType{definesEdge: {OneWay: true}, auditEdge: {OneWay: true}, pendingEdge: {OneWay: true}},
}

// edgeTypeAt names the edges of a relation as they are read from this end.
func edgeTypeAt(e *end) string {
	if e.index == 1 && !e.relation.symmetric {
		return valid.CatalogRelationPrefix + e.relation.name + valid.CatalogInverseSuffix
	}
	return valid.CatalogRelationPrefix + e.relation.name
}

func edgeDeclaration(r *relation) graph.EdgeType {
	t := graph.EdgeType{From: entityLabel, To: entityLabel, Symmetric: r.symmetric}
	if !r.symmetric {
		t.Inverse = edgeTypeAt(r.ends[1])
	}
	return t
}

func auditPeer(version int64) string { return "catalog/" + strconv.FormatInt(version, 10) }

// root is read by every call, and so changes seldom.
type root struct {
	Format int `json:"format"`
	// Revision changes with the definitions. It is empty while they are the built-in ones.
	Revision string `json:"revision,omitzero"`
	// Used names, in order, the entity types and the relations that have had instances. Readers
	// pass over the others, and a relation has an edge type only once it is here.
	Used []string `json:"used,omitempty"`
	// Pending is set while classifications are still on their way: see propagate.go.
	Pending bool `json:"pending,omitzero"`
	// Upgraded is when the upgrade from format 1 began, if there was one. Upgrade is set until it is done.
	Upgraded int64            `json:"upgraded,omitzero"`
	Upgrade  *upgradeProgress `json:"upgrade,omitzero"`
}
