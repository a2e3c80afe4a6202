package atlas_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTypes(t *testing.T) {
	c := start(t)
	// The Python client writes every field that it knows, most of them as null.
	const defs = `{"enumDefs": [{"name": "tier", "category": null, "elementDefs": [{"value": "GOLD", "description": null, "ordinal": 1}]}],
		"structDefs": null, "classificationDefs": null, "relationshipDefs": null, "businessMetadataDefs": [],
		"entityDefs": [{"category": "ENTITY", "guid": null, "createTime": null, "version": null, "name": "report", "typeVersion": 1.0,
			"serviceType": "bi", "options": null, "superTypes": ["DataSet"], "subTypes": null, "businessAttributeDefs": null,
			"attributeDefs": [{"name": "tier", "typeName": "tier", "isOptional": "true", "cardinality": "single", "valuesMinCount": null,
				"isUnique": null, "searchWeight": -1, "indexType": null, "constraints": null}%s]}]}`
	guid := c.ok("POST types/typedefs/", fmt.Sprintf(defs, "")).has("enumDefs.*.name", "tier").one("entityDefs.0.guid")
	more := fmt.Sprintf(defs, `, {"name": "pages", "typeName": "int", "isOptional": true}`)
	c.refused("409-00-001", "POST types/typedefs/", more)
	c.ok("PUT types/typedefs/", more)

	for _, path := range []string{"typedef/name/report", "entitydef/name/report", "typedef/guid/" + guid, "entitydef/guid/" + guid} {
		c.get("types/"+path).has("category", "ENTITY").has("attributeDefs.*.name", "tier", "pages").has("attributeDefs.0.cardinality", "SINGLE")
	}
	c.get("types/enumdef/name/tier").has("elementDefs.*.value", "GOLD")
	c.refused("404-00-001", "GET types/structdef/name/report", "")
	c.refused("404-00-002", "GET types/typedef/guid/none", "")
	c.get("types/typedefs/?type=Enum&name=tier").has("*.*.name", "tier")
	c.get("types/typedefs/?type=enum&name=report").has("*.*.name")
	c.get("types/typedefs/headers?supertype=Referenceable&servicetype=bi&type=class").has("*.guid", guid)
	require.NotContains(t, c.get("types/typedefs/headers?notsupertype=Asset").all("*.name"), "report")

	c.refused("501-00-001", "POST types/typedefs/", `{"businessMetadataDefs": [{"name": "b"}]}`)
	c.refused("409-00-002", "DELETE types/typedef/name/tier", "")
	c.noContent("DELETE types/typedefs/", `{"entityDefs": [{"name": "report"}]}`)
	c.noContent("DELETE types/typedef/name/tier", "")
	c.refused("404-00-001", "DELETE types/typedef/name/tier", "")
}

func TestStocks(t *testing.T) {
	c := start(t)
	const table, view = "df122fc3-5555-40f8-a30f-3090b8a622f8", "c54400d8-79b7-45ba-9c01-b662b36ceb0e"
	c.ok("POST types/typedefs", publicFile(t, "atlas/stocks/typesdef.json"))
	files := []string{"db", "table-columns", "table-view", "table-table-lineage"}
	for i, created := range []int{1, 9, 3, 1} {
		require.Len(t, c.ok("POST entity", publicFile(t, "atlas/stocks/"+files[i]+".json")).all("mutatedEntities.CREATE.*.guid"), created)
	}
	for _, file := range files {
		c.ok("POST entity", "\uFEFF"+publicFile(t, "atlas/stocks/"+file+".json")).has("mutatedEntities")
	}
	got := c.get("entity/guid/" + table + "?minExtInfo=False&ignoreRelationships=False")
	got.has("entity.relationshipAttributes.columns.*.displayText", "dt", "open", "high", "low", "close", "volume", "adj_close")
	require.Len(t, got.all("referredEntities.*.guid"), 8)
	c.ok("POST entity", got.body).has("mutatedEntities")
	c.get("entity/guid/"+table+"?minExtInfo=True&ignoreRelationships=True").has("entity.relationshipAttributes.*").has("entity.guid", table)
	c.get("lineage/"+view+"?direction=INPUT&depth=3").has("guidEntityMap.*.typeName", "hive_table", "hive_table", "hive_process")
	c.get("search/dsl?query="+url.QueryEscape(`hive_column where name like "*close"`)).has("entities.*.displayText", "close", "adj_close")
}

func TestEntities(t *testing.T) {
	c := start(t)
	const name = "s3://bucket/q 1;v=2+3@prod"
	named := "entity/uniqueAttribute/type/DataSet?attr%3AqualifiedName=s3://bucket/q+1;v%3D2%2B3%40prod"
	created := c.ok("POST entity/",
		`{"referredEntities": {"-2": {"typeName": "dataset_column", "attributes": {"name": "id", "qualifiedName": "id@prod"}}},
		"entity": {"typeName": "DataSet", "guid": -1, "status": "active", "attributes": {"name": "q1", "qualifiedName": "`+name+`", "owner": null},
			"relationshipAttributes": {"columns": [{"guid": -2, "typeName": null, "uniqueAttributes": null}]}, "classifications": null,
			"meanings": null, "customAttributes": null, "businessAttributes": null, "labels": null, "proxy": false}}`)
	guid, column := created.one("guidAssignments.-1"), created.one("guidAssignments.-2")
	created.has("mutatedEntities.CREATE.*.guid", guid, column)
	c.get(named).has("entity.guid", guid).has("entity.attributes.qualifiedName", name).has("entity.createdBy", "ada")
	c.get("entity/guid/"+guid+"/header").has("displayText", "q1")

	c.ok("PUT entity/guid/"+guid+"?name=owner", `"grace"`).has("mutatedEntities.PARTIAL_UPDATE.*.guid", guid)
	c.ok("PUT "+named, `{"entity": {"typeName": "DataSet", "guid": "-7", "attributes": {"description": "sales"}}}`)
	c.get(named).has("entity.attributes.owner", "grace").has("entity.attributes.description", "sales")

	require.Contains(t, c.refused("404-00-007", "PUT entity/guid/"+guid+"?name=ownr", `"grace"`), "ownr")

	other := c.dataSet("other")
	require.Equal(t, other, c.dataSet("other"), "an unchanged entity still has its guid assigned")
	c.get("entity/uniqueAttribute/type/Asset/header?attr:qualifiedName=other@test").has("guid", other)
	c.get("entity/bulk/?guid="+other+"&guid="+guid).inOrder("entities.*.guid", other, guid)
	c.get("entity/bulk/uniqueAttribute/type/DataSet?attr_10:qualifiedName=other@test&attr_0:qualifiedName=none&attr_2:qualifiedName="+url.QueryEscape(name)).
		inOrder("entities.*.guid", guid, other)

	trail := c.get("entity/"+guid+"/audit?count=100").inOrder("*.action", "ENTITY_UPDATE", "ENTITY_UPDATE", "ENTITY_CREATE").has("0.user", "ada")
	require.Contains(t, c.get("entity/"+guid+"/audit?count=1&startKey="+trail.one("1.eventKey")).one("*.details"), "grace")
	c.get("entity/"+guid+"/audit?startKey=&auditAction=entity_create").has("*.eventKey", trail.one("2.eventKey"))
	c.get("entity/"+guid+"/audit?offset=2").has("*.action", "ENTITY_CREATE")

	c.ok("DELETE "+named, "").has("mutatedEntities.DELETE.*.guid", guid, column)
	c.refused("404-00-009", "GET "+named, "")
	c.get("entity/guid/"+guid).has("entity.status", "DELETED")
	c.ok("DELETE entity/guid/none", "").has("mutatedEntities")
	c.ok("DELETE entity/bulk/?guid="+other, "").has("mutatedEntities.DELETE.*.guid", other)
	c.ok("PUT /api/atlas/admin/purge/", `["`+guid+`"]`).has("mutatedEntities.PURGE.*.guid", guid, column)
	c.refused("404-00-005", "GET entity/guid/"+guid, "")
}

func TestAnInvalidEntityStoresNothing(t *testing.T) {
	c := start(t)
	const good = `{"typeName": "DataSet", "attributes": {"name": "good", "qualifiedName": "good"}}`
	message := c.refused("404-00-007", "POST entity/bulk/",
		`{"entities": [`+good+`, {"typeName": "DataSet", "attributes": {"qualifiedName": "bad@prod"}}]}`)
	require.Contains(t, message, "bad@prod")
	require.Contains(t, message, "name")
	c.refused("400-00-014", "POST entity/bulk/", `{"entities": [`+good+`, {"typeName": "none", "attributes": {}}]}`)
	c.refused("404-00-00A", "POST entity/bulk/", `{"entities": [`+good+`,
		{"typeName": "Process", "attributes": {"name": "p", "qualifiedName": "p", "inputs": [{"guid": "none"}]}}]}`)
	c.refused("404-00-009", "GET entity/uniqueAttribute/type/DataSet?attr:qualifiedName=good", "")
	c.refused("400-00-014", "GET entity/uniqueAttribute/type/none?attr:qualifiedName=good", "")
	c.refused("400-00-013", "GET entity/uniqueAttribute/type/DataSet?attr:owner=ada", "")
	c.refused("400-00-013", "DELETE entity/uniqueAttribute/type/DataSet", "")
	c.refused("400-00-01A", "POST entity", good)
}

func TestClassificationsAndLabels(t *testing.T) {
	c := start(t)
	c.defineTags()
	a, b := c.dataSet("a"), c.dataSet("b")
	c.process("p", a, b)
	onA, onB := "entity/guid/"+a, "entity/guid/"+b
	const named, isA = "entity/uniqueAttribute/type/DataSet", "?attr:qualifiedName=a@test"

	const pii = `[{"typeName": "PII", "attributes": {"level": %d}, "entityGuid": null, "entityStatus": "ACTIVE", "propagate": null,
		"validityPeriods": null, "removePropagationsOnEntityDelete": null}]`
	c.noContent("POST "+onA+"/classifications", fmt.Sprintf(pii, 1))
	c.refused("400-00-01A", "POST "+named+"/classifications"+isA, fmt.Sprintf(pii, 1))
	c.noContent("PUT "+named+"/classifications"+isA, fmt.Sprintf(pii, 2))
	c.get(onB+"/classifications").has("list.*.entityGuid", a).has("totalCount", "1")
	c.get(onA+"/classification/PII").has("attributes.level", "2")
	c.refused("404-00-008", "GET "+onA+"/classification/Email", "")
	c.refused("404-00-008", "POST "+onA+"/classifications", `[{"typeName": "none"}]`)
	c.refused("400-00-06B", "PUT "+onB+"/classifications", fmt.Sprintf(pii, 3))
	c.refused("400-00-06C", "DELETE "+onB+"/classification/PII", "")
	c.noContent("DELETE "+named+"/classification/PII"+isA, "")
	c.refused("400-00-06D", "DELETE "+onA+"/classification/PII", "")
	c.get(onB + "/classifications").has("list.*")

	// Both clients double this slash.
	c.noContent("POST entity/bulk//classification", `{"classification": {"typeName": "Top Secret", "propagate": false},
		"entityGuids": ["`+b+`"], "entityTypeName": "DataSet", "entitiesUniqueAttributes": [{"qualifiedName": "a@test"}]}`)
	c.noContent("DELETE "+onB+"/classification/Top%20Secret", "")
	const withEmail = `{"entity": {"typeName": "DataSet", "attributes": {"name": "a", "qualifiedName": "a@test"}, "classifications": [{"typeName": "Email"}]}}`
	for _, step := range []struct {
		query string
		want  []string
	}{{"", []string{"Top Secret"}}, {"?appendClassifications=true", []string{"Top Secret", "Email"}}, {"?replaceClassifications=True", []string{"Email"}}} {
		c.ok("POST entity"+step.query, withEmail)
		c.get(onA+"/header").has("classificationNames.*", step.want...)
	}
	c.ok("POST entity/bulk/setClassifications", `{"guidHeaderMap": {"`+a+`": {"classifications": null},
		"elsewhere": {"typeName": "DataSet", "attributes": {"qualifiedName": "b@test"},
			"classifications": [{"typeName": "PII", "entityGuid": "elsewhere"}, {"typeName": "Email", "entityGuid": "upstream"}]}}}`)
	c.get(onA + "/header").has("classificationNames.*")
	c.get(onB+"/header").has("classificationNames.*", "PII")

	c.noContent("PUT "+onA+"/labels", `["old"]`)
	c.noContent("POST "+named+"/labels"+isA, `["x", "y"]`)
	c.noContent("PUT "+named+"/labels"+isA, `["z"]`)
	c.noContent("DELETE "+onA+"/labels", `["x"]`)
	c.refused("400-00-090", "PUT "+onA+"/labels", `["a b"]`)
	c.get(onA).has("entity.labels.*", "y", "z")
	c.noContent("POST "+onA+"/labels", "")
	c.get(onA).has("entity.labels.*")
}

func TestARepeatedPostLeavesAStewardsWorkAlone(t *testing.T) {
	c := start(t)
	post := func(more string) {
		c.ok("POST entity", `{"entity": {"typeName": "DataSet", "attributes": {"name": "a", "qualifiedName": "a@test"}, `+more+`}}`)
	}
	post(`"labels": ["gold"], "businessAttributes": {"Costs": {"centre": "7"}}`)
	for _, more := range []string{`"labels": [], "businessAttributes": {}`, `"businessAttributes": {"Costs": {"centre": "8"}}`} {
		post(more)
		c.get("entity/uniqueAttribute/type/DataSet?attr:qualifiedName=a@test").
			has("entity.labels.*", "gold").has("entity.businessAttributes.Costs.centre", "7")
	}
}

func TestRelationships(t *testing.T) {
	c := start(t)
	c.ok("POST types/typedefs", `{"relationshipDefs": [{"name": "copy", "relationshipCategory": "association", "propagateTags": "none",
		"endDef1": {"type": "DataSet", "name": "copies", "cardinality": "set"}, "endDef2": {"type": "DataSet", "name": "originals", "cardinality": "SET"},
		"attributeDefs": [{"name": "note", "typeName": "string", "isOptional": true}]}]}`)
	a, b := c.dataSet("a"), c.dataSet("b")
	body := func(guid, note string) string {
		return fmt.Sprintf(`{"typeName": "copy", "guid": %q, "attributes": {"note": %q}, "propagateTags": "none", "label": null, "status": null,
			"end1": {"guid": %q}, "end2": {"typeName": "DataSet", "uniqueAttributes": {"qualifiedName": "b@test"}}}`, guid, note, a)
	}
	guid := c.ok("POST relationship/", body("-5", "first")).has("end2.guid", b).one("guid")
	c.refused("409-00-004", "POST relationship/", body("-6", "again"))
	c.ok("PUT relationship/", body(guid, "second"))
	c.get("relationship/guid/"+guid).has("relationship.attributes.note", "second").has("referredEntities")
	c.get("relationship/guid/"+guid+"?extendedInfo=True").has("referredEntities.*.guid", a, b)
	c.noContent("DELETE relationship/guid/"+guid, "")
	c.refused("404-00-00C", "DELETE relationship/guid/"+guid, "")
}

func TestLineage(t *testing.T) {
	c := start(t)
	sets := []string{c.dataSet("0")}
	for i := 1; i <= 5; i++ {
		sets = append(sets, c.dataSet(fmt.Sprint(i)))
		c.process(fmt.Sprint("p", i), sets[i-1], sets[i])
	}
	for query, relations := range map[string]int{"": 6, "?depth=0": 10, "?depth=-1&direction=output": 10, "?depth=1": 2, "?direction=LineageDirection.INPUT": 0} {
		require.Len(t, c.get("lineage/"+sets[0]+query).has("cut", "false").all("relations.*.toEntityId"), relations, query)
	}
	const all = "lineage/uniqueAttribute/type/DataSet?attr:qualifiedName=0@test&depth=0&budget=6"
	first := c.get(all).has("cut", "true").has("baseEntityGuid", sets[0])
	rest := c.get(all+"&cursor="+url.QueryEscape(first.one("nextCursor"))).has("cut", "false")
	c.get("lineage/"+sets[0]+"?depth=0").has("relations.*.toEntityId",
		append(first.all("relations.*.toEntityId"), rest.all("relations.*.toEntityId")...)...)
	require.Contains(t, c.refused("400-00-01A", "GET lineage/"+sets[0]+"?direction=up", ""), "INPUT")
	c.refused("400-00-01A", "GET lineage/"+sets[0]+"?depth=deep", "")
	c.refused("404-00-005", "GET lineage/none", "")
}
