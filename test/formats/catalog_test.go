package formats

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
)

// event is a run that makes the dataset to from the dataset from. Each has the column email.
func event(job, from, to string) catalog.Ingest {
	const columns = `"schema": {"fields": [{"name": "email", "type": "varchar"}]}`
	return catalog.Ingest{Events: []catalog.Props{catalog.Props(fmt.Sprintf(`{
		"eventTime": "2024-01-01T02:00:00Z", "eventType": "COMPLETE", "run": {"runId": "run-of-%[1]s"}, "job": {"namespace": "shop", "name": "%[1]s"},
		"inputs": [{"namespace": "shop", "name": "%[2]s", "facets": {%[4]s}}],
		"outputs": [{"namespace": "shop", "name": "%[3]s", "facets": {%[4]s,
			"columnLineage": {"fields": {"email": {"inputFields": [{"namespace": "shop", "name": "%[2]s", "field": "email"}]}}}}}]
	}`, job, from, to, columns))}}
}

func dataset(name string) catalog.Ref {
	return catalog.Ref{TypeName: "DataSet", QualifiedName: name + "@shop"}
}

func email(dataset string) catalog.Ref {
	return catalog.Ref{TypeName: "dataset_column", QualifiedName: dataset + ".email@shop"}
}

func (s session) fillCatalog() {
	c, ctx := s.Catalog(), catalog.As(s.ctx, "ann")
	require.Empty(s.t, must(c.Ingest(ctx, event("clean", "signups", "customers"))).Refused)
	must(c.DefineTypes(ctx, decode[catalog.DefineTypes]([]byte(`{
		"classificationDefs": [{"name": "PII", "attributeDefs": [{"name": "level", "typeName": "int", "isOptional": true}]}],
		"entityDefs": [{"name": "report", "superTypes": ["DataSet"], "attributeDefs": [{"name": "pages", "typeName": "int", "isOptional": true, "isIndexable": true}]}]
	}`))))
	pii := catalog.Classification{TypeName: "PII", Attributes: `{"level":2}`}
	require.NoError(s.t, c.Classify(ctx, catalog.Classify{Refs: []catalog.Ref{email("signups")}, Add: []catalog.Classification{pii}}))
	require.NoError(s.t, c.Label(ctx, catalog.Label{Ref: dataset("customers"), Add: []string{"gold"}}))
	must(c.Upsert(ctx, catalog.Upsert{Entities: []catalog.Entity{
		{GUID: "yearly", TypeName: "report", Attributes: `{"qualifiedName":"yearly@shop","name":"yearly","description":"Takings by quarter","pages":12}`},
		{GUID: "draft", TypeName: "report", Attributes: `{"qualifiedName":"draft@shop","name":"draft"}`},
		{GUID: "-1", TypeName: "AtlasGlossary", Attributes: `{"qualifiedName":"Shop","name":"Shop"}`},
		{
			TypeName: "AtlasGlossaryTerm", Attributes: `{"qualifiedName":"Contact@Shop","name":"Contact"}`,
			RelationshipAttributes: map[string]catalog.Refs{"anchor": catalog.To(catalog.Ref{GUID: "-1"}), "assignedEntities": catalog.To(email("customers"))},
		},
	}}))
	must(c.Delete(catalog.As(ctx, "bob"), catalog.Delete{Refs: []catalog.Ref{{GUID: "draft"}}}))
}

func (s session) askCatalog() {
	s.requireLineage(dataset("customers"), "clean > customers", "signups > clean")
	s.requireMatches(catalog.Search{Classification: "PII"}, "signups.email@shop", "customers.email@shop")
	s.requireMatches(catalog.Search{Label: "gold"}, "customers@shop")
	s.requireMatches(catalog.Search{Term: "Contact@Shop"}, "customers.email@shop")
	s.requireMatches(catalog.Search{Text: "takin quart"}, "yearly@shop")
	s.requireMatches(catalog.Search{Types: []string{"report"}}, "yearly@shop")

	got := must(s.Catalog().Get(s.ctx, catalog.Get{Refs: []catalog.Ref{email("signups"), email("customers"), {GUID: "draft"}}})).Entities
	require.Len(s.t, got[1].Classifications, 1)
	require.Equal(s.t, got[0].GUID, got[1].Classifications[0].EntityGUID, "a propagated tag names its source")
	require.JSONEq(s.t, `{"level":2}`, string(got[1].Classifications[0].Attributes))
	require.EqualValues(s.t, "DELETED", got[2].Status)

	var trail []string
	for _, e := range must(s.Catalog().Audit(s.ctx, catalog.Audit{GUID: "draft"})).Events {
		trail = append(trail, e.User+" "+e.Action)
	}
	require.Equal(s.t, []string{"bob ENTITY_DELETE", "ann ENTITY_CREATE"}, trail)
}

func (s session) writeMoreCatalog() {
	c := s.Catalog()
	require.Empty(s.t, must(c.Ingest(s.ctx, event("clean", "signups", "customers"))).Refused)
	require.Empty(s.t, must(c.Ingest(s.ctx, event("mail", "customers", "mailings"))).Refused)
	s.requireLineage(dataset("mailings"), "mail > mailings", "customers > mail", "clean > customers", "signups > clean")
	s.requireMatches(catalog.Search{Classification: "PII"}, "signups.email@shop", "customers.email@shop", "mailings.email@shop")
	require.NoError(s.t, c.Classify(s.ctx, catalog.Classify{Refs: []catalog.Ref{email("signups")}, Remove: []string{"PII"}}))
	s.requireMatches(catalog.Search{Classification: "PII"})
}

func (s session) requireLineage(of catalog.Ref, want ...string) {
	s.t.Helper()
	lineage := must(s.Catalog().Lineage(s.ctx, catalog.Lineage{Ref: of, Direction: catalog.Upstream}))
	var flows []string
	for _, flow := range lineage.Relations {
		flows = append(flows, lineage.Entities[flow.From].DisplayText+" > "+lineage.Entities[flow.To].DisplayText)
	}
	require.Equal(s.t, want, flows)
}

func (s session) requireMatches(search catalog.Search, want ...string) {
	s.t.Helper()
	var names []string
	for _, match := range must(s.Catalog().Search(s.ctx, search)).Entities {
		var attributes struct {
			QualifiedName string `json:"qualifiedName"`
		}
		require.NoError(s.t, json.Unmarshal([]byte(match.Attributes), &attributes))
		names = append(names, attributes.QualifiedName)
	}
	require.ElementsMatch(s.t, want, names, "%+v", search)
}
