package atlas_test

import (
	"fmt"
	"testing"
)

func in(glossary, name, more string) string {
	return fmt.Sprintf(`{"guid": "-1%x", "qualifiedName": null, "name": %q, "anchor": {"glossaryGuid": %q, "relationGuid": null}%s}`,
		name, name, glossary, more)
}

func TestGlossaryTerms(t *testing.T) {
	c := start(t)
	c.defineTags()
	g := c.ok("POST glossary", `{"guid": "-1", "name": "Sales", "language": "en", "terms": null}`).has("qualifiedName", "Sales").one("guid")
	other := c.ok("POST glossary", `{"name": "HR"}`).one("guid")
	c.refused("409-00-007", "POST glossary", `{"name": "Sales"}`)
	c.refused("400-00-079", "POST glossary", `{}`)
	c.get("glossary?sort=ASC&limit=-1&offset=0").inOrder("*.name", "HR", "Sales")
	c.ok("PUT glossary/"+g+"/partial", `{"usage": "daily"}`).has("usage", "daily").has("language", "en")

	made := c.ok("POST glossary/terms",
		"["+in(g, "Revenue", `, "examples": ["a"], "classifications": [{"typeName": "PII"}]`)+","+in(g, "Cost", "")+"]")
	made.inOrder("*.qualifiedName", "Revenue@Sales", "Cost@Sales")
	revenue, cost := made.one("0.guid"), made.one("1.guid")
	income := c.ok("POST glossary/term",
		in(g, "Income", `, "synonyms": [{"termGuid": "`+revenue+`", "status": "draft", "steward": "ada"}]`)).one("guid")
	c.refused("409-00-009", "POST glossary/terms", "["+in(g, "New", "")+","+in(g, "Cost", "")+"]")
	c.refused("400-00-072", "POST glossary/term", `{"name": "Loose"}`)
	c.refused("400-00-083", "POST glossary/term", in(g, "a.b", ""))
	c.refused("404-00-005", "GET glossary/term/"+g, "")
	c.ok("PUT glossary/"+g, `{"name": "Selling", "terms": null}`).has("qualifiedName", "Sales").has("language")
	c.get("glossary/"+g+"/terms?glossaryGuid="+g+"&sort=DESC&limit=2&offset=1").inOrder("*.name", "Income", "Cost")
	c.get("glossary/"+g+"/terms/headers").inOrder("*.termGuid", cost, income, revenue)
	c.get("glossary/"+g+"/detailed").has("termInfo."+revenue+".examples.*", "a")
	c.get("glossary/terms/"+revenue+"/related").has("synonyms.*.termGuid", income).has("synonyms.*.status", "DRAFT")

	c.ok("PUT glossary/term/"+income+"/partial", `{"name": "Takings"}`).has("qualifiedName", "Takings@Sales").has("synonyms.*.steward", "ada")
	c.refused("409-00-009", "PUT glossary/term/"+income+"/partial", `{"name": "Cost"}`)
	c.refused("400-00-074", "PUT glossary/term/"+income+"/partial", `{"language": "en"}`)
	c.refused("400-00-07E", "PUT glossary/term/"+income, in(g, "Takings", `, "seeAlso": [{"termGuid": "`+income+`"}]`))
	read := c.get("glossary/term/" + income).body
	c.ok("PUT glossary/term/"+income, read).has("synonyms.*.steward", "ada")
	c.ok("PUT glossary/term/"+income, in(other, "Pay", "")).has("qualifiedName", "Pay@HR").has("synonyms").has("anchor.glossaryGuid", other)

	table, assigned := c.dataSet("ledger"), "glossary/terms/"+revenue+"/assignedEntities"
	for range 2 {
		c.noContent("POST "+assigned, `[{"guid": "`+table+`", "typeName": null, "relationshipGuid": null, "relationshipAttributes": null}]`)
	}
	assignments := c.get(assigned).has("*.guid", table)
	c.get("entity/guid/"+table+"/header").has("meaningNames.*", "Revenue").has("classificationNames.*", "PII")
	c.ok("POST search/basic", `{"termName": "Revenue@Sales"}`).has("entities.*.guid", table)
	c.refused("400-00-084", "DELETE glossary/term/"+revenue, "")
	c.refused("400-00-084", "DELETE glossary/"+g, "")
	c.noContent("PUT "+assigned, assignments.body)
	c.refused("400-00-080", "DELETE "+assigned, assignments.body)

	c.noContent("DELETE glossary/term/"+cost, "")
	c.get("glossary/"+g).has("terms.*.termGuid", revenue)
	c.noContent("DELETE glossary/"+g, "")
	c.refused("404-00-005", "GET entity/guid/"+revenue, "")
	c.get("glossary").has("*.terms.*.displayText", "Pay")
}

func TestGlossaryCategories(t *testing.T) {
	c := start(t)
	g := c.ok("POST glossary", `{"name": "G"}`).one("guid")
	under := func(guid string) string { return `, "parentCategory": {"categoryGuid": "` + guid + `"}` }
	over := func(guid string) string { return `, "childrenCategories": [{"categoryGuid": "` + guid + `"}]` }
	named := func(want ...string) {
		t.Helper()
		c.get("glossary/"+g+"/categories").has("*.qualifiedName", want...)
	}
	a := c.ok("POST glossary/category", in(g, "a", "")).one("guid")
	b := c.ok("POST glossary/categories", "["+in(g, "b", under(a))+"]").one("0.guid")
	leaf := c.ok("POST glossary/category", in(g, "c", under(b))).one("guid")
	named("a@G", "b.a@G", "c.b.a@G")
	c.refused("409-00-00A", "POST glossary/category", in(g, "b", under(a)))
	c.get("glossary/"+g+"/categories/headers").inOrder("*.parentCategoryGuid", a, b)
	c.get("glossary/category/"+b+"/related").has("parent.*.categoryGuid", a).has("children.*.categoryGuid", leaf)
	term := c.ok("POST glossary/term", in(g, "t", `, "categories": [{"categoryGuid": "`+leaf+`"}]`)).one("guid")
	c.get("glossary/category/"+leaf+"/terms").has("*.termGuid", term)

	c.ok("PUT glossary/category/"+a+"/partial", `{"name": "x"}`)
	named("x@G", "b.x@G", "c.b.x@G")
	root := c.ok("POST glossary/category", in(g, "root", over(a))).one("guid")
	named("root@G", "x.root@G", "b.x.root@G", "c.b.x.root@G")
	c.refused("400-00-029", "PUT glossary/category/"+a, in(g, "x", under(leaf)+over(b)))
	c.refused("400-00-07F", "POST glossary/category", in(c.ok("POST glossary", `{"name": "H"}`).one("guid"), "y", under(a)))
	c.ok("PUT glossary/category/"+a, in(g, "x", under(root)+over(leaf)))
	named("root@G", "x.root@G", "b@G", "c.x.root@G")

	c.ok("POST glossary/category", in(g, "x", ""))
	c.refused("409-00-00A", "DELETE glossary/category/"+root, "")
	c.noContent("DELETE glossary/category/"+a, "")
	named("root@G", "x@G", "b@G", "c@G")
	c.get("glossary/category/"+leaf).has("parentCategory").has("terms.*.termGuid", term)
}
