package atlas

import (
	"slices"
	"strings"
)

// Access is what a route may do.
type Access string

// The kinds of access.
const (
	Read  Access = "read"
	Write Access = "write"
	Admin Access = "admin" // changes types, or purges
)

// Route is an entry of the table of routes.
type Route struct {
	Method string
	// Path has {guid}, {type} and {name} where the caller names something.
	Path   string
	Access Access

	serve serveFunc
}

// serveFunc returns nil for a reply without content.
type serveFunc func(*request) (reply any, err error)

const (
	adminAPI    = "/api/atlas/admin"
	v2          = "/api/atlas/v2"
	guidPath    = v2 + "/entity/guid/{guid}"
	uniquePath  = v2 + "/entity/uniqueAttribute/type/{type}"
	glossaryAPI = v2 + "/glossary"
	eventsAPI   = "/api/v1/lineage"
)

// Where two paths fit a URL, the first wins.
var routes = []Route{
	{"GET", adminAPI + "/version", Read, ok(version)},
	{"GET", adminAPI + "/status", Read, ok(status)},
	{"GET", adminAPI + "/session", Read, ok(session)},
	{"PUT", adminAPI + "/purge", Admin, ok(purge)},

	{"GET", v2 + "/types/typedefs", Read, ok(listTypes)},
	{"POST", v2 + "/types/typedefs", Admin, ok(defineTypes("create"))},
	{"PUT", v2 + "/types/typedefs", Admin, ok(defineTypes("update"))},
	{"DELETE", v2 + "/types/typedefs", Admin, noContent(dropTypes)},
	{"GET", v2 + "/types/typedefs/headers", Read, ok(typeHeaders)},
	{"GET", v2 + "/types/typedef/name/{name}", Read, getType("")},
	{"DELETE", v2 + "/types/typedef/name/{name}", Admin, noContent(dropType)},
	{"GET", v2 + "/types/typedef/guid/{guid}", Read, getType("")},
	{"GET", v2 + "/types/enumdef/name/{name}", Read, getType("ENUM")},
	{"GET", v2 + "/types/enumdef/guid/{guid}", Read, getType("ENUM")},
	{"GET", v2 + "/types/structdef/name/{name}", Read, getType("STRUCT")},
	{"GET", v2 + "/types/structdef/guid/{guid}", Read, getType("STRUCT")},
	{"GET", v2 + "/types/classificationdef/name/{name}", Read, getType("CLASSIFICATION")},
	{"GET", v2 + "/types/classificationdef/guid/{guid}", Read, getType("CLASSIFICATION")},
	{"GET", v2 + "/types/entitydef/name/{name}", Read, getType("ENTITY")},
	{"GET", v2 + "/types/entitydef/guid/{guid}", Read, getType("ENTITY")},
	{"GET", v2 + "/types/relationshipdef/name/{name}", Read, getType("RELATIONSHIP")},
	{"GET", v2 + "/types/relationshipdef/guid/{guid}", Read, getType("RELATIONSHIP")},

	{"POST", v2 + "/entity", Write, ok(upsert)},
	{"GET", v2 + "/entity/bulk", Read, ok(getByGUIDs)},
	{"POST", v2 + "/entity/bulk", Write, ok(upsert)},
	{"DELETE", v2 + "/entity/bulk", Write, ok(deleteByGUIDs)},
	{"GET", v2 + "/entity/bulk/uniqueAttribute/type/{type}", Read, ok(getByNames)},
	{"POST", v2 + "/entity/bulk/classification", Write, noContent(classifyMany)},
	{"POST", v2 + "/entity/bulk/setClassifications", Write, ok(setClassifications)},
	{"GET", guidPath, Read, ok(getEntity)},
	{"PUT", guidPath, Write, ok(updateAttribute)},
	{"DELETE", guidPath, Write, ok(deleteEntity)},
	{"GET", guidPath + "/header", Read, ok(getHeader)},
	{"GET", guidPath + "/classifications", Read, ok(listClassifications)},
	{"POST", guidPath + "/classifications", Write, noContent(addClassifications)},
	{"PUT", guidPath + "/classifications", Write, noContent(updateClassifications)},
	{"GET", guidPath + "/classification/{name}", Read, ok(getClassification)},
	{"DELETE", guidPath + "/classification/{name}", Write, noContent(removeClassification)},
	{"POST", guidPath + "/labels", Write, noContent(setLabels)},
	{"PUT", guidPath + "/labels", Write, noContent(addLabels)},
	{"DELETE", guidPath + "/labels", Write, noContent(removeLabels)},
	{"GET", uniquePath, Read, ok(getEntity)},
	{"PUT", uniquePath, Write, ok(updateEntity)},
	{"DELETE", uniquePath, Write, ok(deleteEntity)},
	{"GET", uniquePath + "/header", Read, ok(getHeader)},
	{"POST", uniquePath + "/classifications", Write, noContent(addClassifications)},
	{"PUT", uniquePath + "/classifications", Write, noContent(updateClassifications)},
	{"DELETE", uniquePath + "/classification/{name}", Write, noContent(removeClassification)},
	{"POST", uniquePath + "/labels", Write, noContent(setLabels)},
	{"PUT", uniquePath + "/labels", Write, noContent(addLabels)},
	{"DELETE", uniquePath + "/labels", Write, noContent(removeLabels)},
	{"GET", v2 + "/entity/{guid}/audit", Read, ok(audit)},

	{"POST", v2 + "/relationship", Write, ok(relate(false))},
	{"PUT", v2 + "/relationship", Write, ok(relate(true))},
	{"GET", v2 + "/relationship/guid/{guid}", Read, ok(getRelationship)},
	{"DELETE", v2 + "/relationship/guid/{guid}", Write, noContent(unrelate)},

	{"GET", v2 + "/lineage/{guid}", Read, ok(lineage)},
	{"GET", v2 + "/lineage/uniqueAttribute/type/{type}", Read, ok(lineage)},

	{"GET", v2 + "/search/basic", Read, ok(basicSearch(searchInURL))},
	{"POST", v2 + "/search/basic", Read, ok(basicSearch(decode[searchParameters]))},
	{"GET", v2 + "/search/quick", Read, ok(quickSearch(searchInURL))},
	{"POST", v2 + "/search/quick", Read, ok(quickSearch(decode[searchParameters]))},
	{"GET", v2 + "/search/attribute", Read, ok(basicSearch(attributeInURL))},
	{"GET", v2 + "/search/fulltext", Read, ok(fullTextSearch)},
	{"GET", v2 + "/search/suggestions", Read, ok(suggest)},
	{"GET", v2 + "/search/dsl", Read, ok(dslSearch)},

	{"POST", glossaryAPI + "/term", Write, ok(term.createOne)},
	{"POST", glossaryAPI + "/terms", Write, ok(term.createMany)},
	{"GET", glossaryAPI + "/term/{guid}", Read, ok(term.get)},
	{"PUT", glossaryAPI + "/term/{guid}", Write, ok(term.replace)},
	{"DELETE", glossaryAPI + "/term/{guid}", Write, noContent(term.remove)},
	{"PUT", glossaryAPI + "/term/{guid}/partial", Write, ok(term.updateTexts)},
	{"GET", glossaryAPI + "/terms/{guid}/related", Read, ok(relatedTerms)},
	{"GET", glossaryAPI + "/terms/{guid}/assignedEntities", Read, ok(assignedEntities)},
	{"POST", glossaryAPI + "/terms/{guid}/assignedEntities", Write, noContent(assignTerm)},
	{"PUT", glossaryAPI + "/terms/{guid}/assignedEntities", Write, noContent(unassignTerm)},
	{"DELETE", glossaryAPI + "/terms/{guid}/assignedEntities", Write, noContent(unassignTerm)},
	{"POST", glossaryAPI + "/category", Write, ok(category.createOne)},
	{"POST", glossaryAPI + "/categories", Write, ok(category.createMany)},
	{"GET", glossaryAPI + "/category/{guid}", Read, ok(category.get)},
	{"PUT", glossaryAPI + "/category/{guid}", Write, ok(category.replace)},
	{"DELETE", glossaryAPI + "/category/{guid}", Write, noContent(category.remove)},
	{"PUT", glossaryAPI + "/category/{guid}/partial", Write, ok(category.updateTexts)},
	{"GET", glossaryAPI + "/category/{guid}/related", Read, ok(relatedCategories)},
	{"GET", glossaryAPI + "/category/{guid}/terms", Read, ok(category.headersOf(term))},
	{"GET", glossaryAPI, Read, ok(listGlossaries)},
	{"POST", glossaryAPI, Write, ok(glossary.createOne)},
	{"GET", glossaryAPI + "/{guid}", Read, ok(glossary.get)},
	{"PUT", glossaryAPI + "/{guid}", Write, ok(glossary.replace)},
	{"DELETE", glossaryAPI + "/{guid}", Write, noContent(glossary.remove)},
	{"PUT", glossaryAPI + "/{guid}/partial", Write, ok(glossary.updateTexts)},
	{"GET", glossaryAPI + "/{guid}/detailed", Read, ok(detailedGlossary)},
	{"GET", glossaryAPI + "/{guid}/terms", Read, ok(glossary.itemsOf(term))},
	{"GET", glossaryAPI + "/{guid}/terms/headers", Read, ok(glossary.headersOf(term))},
	{"GET", glossaryAPI + "/{guid}/categories", Read, ok(glossary.itemsOf(category))},
	{"GET", glossaryAPI + "/{guid}/categories/headers", Read, ok(glossary.headersOf(category))},

	{"POST", eventsAPI, Write, ok(ingest)},
	{"POST", eventsAPI + "/batch", Write, ok(ingest)},
}

// Routes returns the table. A request that fits none of it has a Route with Read access and no Path.
func Routes() []Route { return slices.Clone(routes) }

// Call names the group of routes that r is in, of which there are few enough for a metric's label.
func (r Route) Call() string {
	switch {
	case r.Path == "":
		return "atlas_not_served"
	case strings.HasPrefix(r.Path, eventsAPI):
		return "openlineage"
	case strings.HasPrefix(r.Path, adminAPI):
		return "atlas_admin"
	}
	group, _, _ := strings.Cut(strings.TrimPrefix(r.Path, v2+"/"), "/")
	return "atlas_" + group
}

func ok[T any](serve func(*request) (T, error)) serveFunc {
	return func(q *request) (any, error) { return serve(q) }
}

func noContent(serve func(*request) error) serveFunc {
	return func(q *request) (any, error) { return nil, serve(q) }
}

func find(method string, path []string) (Route, pathNames) {
	for _, r := range routes {
		if r.Method != method || strings.Count(r.Path, "/") != len(path) {
			continue
		}
		if names, fits := match(r.Path, path); fits {
			return r, names
		}
	}
	return Route{Access: Read}, pathNames{}
}

func match(pattern string, path []string) (names pathNames, fits bool) {
	for i, want := range strings.Split(pattern[1:], "/") {
		switch want {
		case "{guid}":
			names.guid = path[i]
		case "{type}":
			names.typeName = path[i]
		case "{name}":
			names.name = path[i]
		case path[i]:
		default:
			return names, false
		}
	}
	return names, true
}
