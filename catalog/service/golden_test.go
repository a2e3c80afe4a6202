package service_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/catalog"
)

// Stores and callers keep these values, so none may change with a Go name or the order of some fields.

func TestCursorsKeepTheirBytes(t *testing.T) {
	f := embedded(t)
	f.defineTags("PII")
	entities := []catalog.Entity{entity("DataSet", "d1"), entity("DataSet", "d2"), process("p", []string{"d1"}, []string{"d2"})}
	for i, guid := range []string{"d1", "d2", "p"} {
		entities[i].GUID = guid
	}
	f.upsert(entities...)
	f.tag(named("d1"), catalog.Classification{TypeName: "PII"})
	term := entity("AtlasGlossaryTerm", "term")
	term.RelationshipAttributes = map[string]catalog.Refs{"assignedEntities": refs("d1", "d2")}
	f.upsert(term)
	for _, name := range []string{"d1", "d2"} {
		f.ok(f.Label(f.ctx, catalog.Label{Ref: named(name), Add: []string{"gold"}}))
	}

	lineage, err := f.Lineage(f.ctx, catalog.Lineage{Ref: named("d1"), Depth: 3, DirectOnly: true, Budget: 1})
	f.ok(err)
	assert.Equal(t, "AQAAAAGnTTMO", lineage.NextCursor)

	part := catalog.Filter{Attribute: "name", Operator: "contains", Value: "d"}
	matches, err := f.Search(f.ctx, catalog.Search{
		Text: "*", Types: []string{"DataSet"}, ExactTypes: true, Classification: "PII",
		ExactClassification: true, Label: "gold", Term: "term",
		Where:               &catalog.Filter{All: []catalog.Filter{part, {Any: []catalog.Filter{part}}}, Any: []catalog.Filter{}},
		ClassificationWhere: &catalog.Filter{Attribute: "level", Operator: "isNull"},
		IncludeDeleted:      true, Limit: 1,
	})
	f.ok(err)
	assert.Equal(t, "AQAAAAJkMa8ANv4", matches.NextCursor)
}

func TestStoredDigestsKeepTheirBytes(t *testing.T) {
	f := embedded(t)
	output := dataset("b", derived("email", "a.email.DIRECT", `a.na"mé.INDIRECT`), documentation("text"))
	f.ingest(runEvent(1, "job", "run", bare("a"), []string{output}))
	g, err := f.db.Graph(f.ctx)
	f.ok(err)

	var digests []string
	for e, err := range g.Elements(f.ctx) {
		f.ok(err)
		var stored struct {
			Observed struct {
				Given map[string]string `json:"given"`
			} `json:"observed"`
			Reports   map[string]struct{} `json:"reports"`
			Jobs      map[string]struct{} `json:"jobs"`
			Completed string              `json:"completed"`
		}
		if e.Vertex != nil {
			f.ok(e.Vertex.Props.Unmarshal(&stored))
		} else if e.Edge != nil {
			f.ok(e.Edge.Props.Unmarshal(&stored))
		}
		if stored.Completed != "" {
			digests = append(digests, "run "+e.Vertex.ID)
		}
		for _, text := range stored.Observed.Given {
			digests = append(digests, "text "+text)
		}
		for facet := range stored.Reports {
			digests = append(digests, "facet "+facet)
		}
		for job := range stored.Jobs {
			digests = append(digests, "job "+job)
		}
	}
	slices.Sort(digests)
	assert.Equal(t, []string{
		"facet f4e516f58bf1ed0ab642408f", "job 2d3a4a2fbe033b2e155e83ea",
		"run catalog/seen/db43f30731a14a7c934ae33c", "text 3fe5850a7e2e9ae6b1f23c33",
	}, slices.Compact(digests))
}
