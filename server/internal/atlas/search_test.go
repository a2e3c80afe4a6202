package atlas_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

const names = "entities.*.displayText"

func startWithColumns(t *testing.T) *client {
	c := start(t)
	c.defineTags()
	c.ok("POST entity/bulk", `{"entities": [
		{"typeName": "DataSet", "attributes": {"name": "customer_orders", "qualifiedName": "shop.customer_orders@prod"}},
		{"typeName": "dataset_column", "attributes": {"name": "customerId", "qualifiedName": "c1", "position": 1, "type": "int"},
			"classifications": [{"typeName": "PII", "attributes": {"level": 3}}]},
		{"typeName": "dataset_column", "attributes": {"name": "email", "qualifiedName": "c2", "position": 2, "type": "text"},
			"classifications": [{"typeName": "Email"}]},
		{"typeName": "dataset_column", "attributes": {"name": "total", "qualifiedName": "c3", "position": 10}}]}`)
	return c
}

func TestSearch(t *testing.T) {
	c := startWithColumns(t)
	c.ok("DELETE entity/guid/"+c.dataSet("customer_old"), "")
	c.get("search/basic?query=customer*").has(names, "customer_orders", "customerId", "customer_old")
	c.get("search/basic?query=cust&excludeDeletedEntities=True&limit=1&offset=0").has(names, "customer_orders").has("approximateCount", "2")
	c.get("search/basic?typeName=dataset_column&sortBy=position&sortOrder=descending&offset=1").inOrder(names, "email", "customerId")
	c.get("search/quick?query=ord&typeName=DataSet&excludeDeletedEntities=false&limit=25&offset=0").has("searchResults."+names, "customer_orders")
	c.ok("POST search/quick",
		`{"query": "*", "typeName": "dataset_column", "entityFilters": null, "includeSubTypes": null, "limit": null}`).
		has("searchResults.approximateCount", "3")
	c.get("search/attribute?attrValuePrefix=shop.&typeName=DataSet").has(names, "customer_orders")
	c.get("search/fulltext?query=email").has("queryType", "FULL_TEXT").has("fullTextResult.*.entity.displayText", "email")
	c.get("search/suggestions?prefixString=cust").has("suggestions.*", "customer_orders", "customerId")

	test := func(attribute, operator, value string) string {
		return `{"attributeName": "` + attribute + `", "operator": "` + operator + `", "attributeValue": ` + value + `, "condition": null, "criterion": null}`
	}
	for body, want := range map[string][]string{
		`"classification": "PII"`:                                           {"customerId", "email"},
		`"classification": "PII", "includeSubClassifications": false`:       {"customerId"},
		`"classification": "PII", "tagFilters": ` + test("level", ">", "2"): {"customerId"},
		`"classification": "_CLASSIFIED"`:                                   {"customerId", "email"},
		`"classification": "_NOT_CLASSIFIED"`:                               {"total"},
		`"entityFilters": {"condition": "AND", "criterion": []}`:            {"customerId", "email", "total"},
		`"entityFilters": ` + test("position", "GTE", `"2"`):                {"email", "total"},
		`"entityFilters": ` + test("name", "BEGINS_WITH", `"to"`):           {"total"},
		`"entityFilters": ` + test("type", "in", `"int, text"`):             {"customerId", "email"},
		`"entityFilters": ` + test("type", "not_empty", "null"):             {"customerId", "email"},
		`"entityFilters": {"condition": "or", "criterion": [` + test("type", "is_null", "null") + "," + test("name", "=", `"email"`) + `]}`: {"email", "total"},
	} {
		c.ok("POST search/basic", `{"typeName": "dataset_column", `+body+`}`).has(names, want...)
	}

	var paged []string
	for marker := "*"; marker != "-1"; {
		page := c.get("search/basic?typeName=dataset_column&limit=2&marker=" + url.QueryEscape(marker))
		paged, marker = append(paged, page.all(names)...), page.one("nextMarker")
	}
	require.ElementsMatch(t, []string{"customerId", "email", "total"}, paged)

	c.refused("400-00-047", "POST search/basic", `{}`)
	c.refused("400-00-00A", "GET search/basic?typeName=none", "")
	c.refused("400-00-046", "GET search/basic?classification=none", "")
	c.refused("400-00-029", "GET search/basic?query=a&limit=-1", "")
	c.refused("400-00-103", "POST search/basic", `{"typeName": "DataSet", "entityFilters": `+test("name", "near", `"a"`)+`}`)
	c.refused("400-00-023", "POST search/basic", `{"typeName": "DataSet", "entityFilters": `+test("none", "eq", `"a"`)+`}`)
}

func TestDSL(t *testing.T) {
	c := startWithColumns(t)
	for query, want := range map[string][]string{
		`from dataset_column`:                          {"customerId", "email", "total"},
		"`PII`":                                        {"customerId", "email"},
		`PII where level = 3`:                          {"customerId"},
		`dataset_column name='email'`:                  {"email"},
		`dataset_column isa PII`:                       {"customerId", "email"},
		`dataset_column where dataset_column has type`: {"customerId", "email"},
		`FROM dataset_column WHERE dataset_column.position>=2 AND name != "total"`:      {"email"},
		`dataset_column where position lt 2 or name like "t?t*" and type = null`:        {"customerId", "total"},
		`dataset_column where (dataset_column isa Email or position = 10) and has name`: {"email", "total"},
		`dataset_column where name = ["email", "total"]`:                                {"email", "total"},
		`dataset_column limit 0`: nil,
	} {
		c.get("search/dsl?limit=-1&offset=-1&query="+url.QueryEscape(query)).has("queryType", "DSL").has(names, want...)
	}
	all := c.get("search/dsl?query=dataset_column").all(names)
	c.get("search/dsl?limit=3&query=dataset_column+limit+1+offset+1").has(names, all[1])
	c.get("search/dsl?query=dataset_column&limit=1&offset=2").has(names, all[2])
	c.ok("DELETE entity/guid/"+c.dataSet("gone"), "")
	c.get("search/dsl?query="+url.QueryEscape(`DataSet where name = ["gone", "customer_orders"] and __state = "ACTIVE"`)).has(names, "customer_orders")
	c.get("search/dsl?typeName=dataset_column&classification=PII&query=where+position%3D1").has(names, "customerId")
	for query, cause := range map[string]string{
		``: "ends", `none`: "none", `DataSet select name`: "select", `DataSet isa None`: "None", `DataSet where size = 1`: "size",
		`DataSet where name = "a`: "quotes", `DataSet where (name = "a"`: ")", `DataSet orderby name`: "orderby",
	} {
		require.Contains(t, c.refused("400-00-059", "GET search/dsl?query="+url.QueryEscape(query), ""), cause, query)
	}
}
