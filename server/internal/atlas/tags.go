package atlas

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
)

type classificationList struct {
	List       []catalog.Classification `json:"list"`
	StartIndex int                      `json:"startIndex"`
	PageSize   int                      `json:"pageSize"`
	TotalCount int                      `json:"totalCount"`
	SortType   string                   `json:"sortType"`
}

func listClassifications(q *request) (classificationList, error) {
	h, err := getHeader(q)
	n := len(h.Classifications)
	return classificationList{List: h.Classifications, PageSize: n, TotalCount: n, SortType: "NONE"}, err
}

// getClassification prefers the entity's own to one that was propagated to it.
func getClassification(q *request) (catalog.Classification, error) {
	h, err := getHeader(q)
	if err != nil {
		return catalog.Classification{}, err
	}
	named := only(h.Classifications, func(c catalog.Classification) bool { return c.TypeName == q.names.name })
	if len(named) == 0 {
		return catalog.Classification{}, noClassification.errorf("the entity %s has no classification %s",
			fault.Quote(h.GUID), fault.Quote(q.names.name))
	}
	own := slices.IndexFunc(named, func(c catalog.Classification) bool { return c.EntityGUID == h.GUID })
	return named[max(own, 0)], nil
}

// classify changes the entity that the URL names.
func (q *request) classify(call catalog.Classify) error {
	h, err := getHeader(q)
	if err != nil {
		return err
	}
	call.Refs = byGUID(h.GUID)
	return classifyError(q.catalog.Classify(q.ctx, call))
}

func classifyError(err error) error {
	return noClassification.replace(reason.NoType, badParameters.replace(reason.BadValue, err))
}

func classificationsInBody(q *request) ([]catalog.Classification, error) {
	list, err := decode[[]catalog.Classification](q)
	if err == nil && len(list) == 0 {
		err = badParameters.errorf(`the body has no classification: send [{"typeName": ...}]`)
	}
	return list, err
}

func addClassifications(q *request) error {
	list, err := classificationsInBody(q)
	if err != nil {
		return err
	}
	return q.classify(catalog.Classify{Add: list})
}

func updateClassifications(q *request) error {
	list, err := classificationsInBody(q)
	if err != nil {
		return err
	}
	return updateOfPropagated.replace(reason.Inherited, q.classify(catalog.Classify{Update: list}))
}

func removeClassification(q *request) error {
	// Without this, a request for the propagated one would take away the entity's own.
	if source := q.params.Get("associatedEntityGuid"); source != "" && q.names.guid != "" && source != q.names.guid {
		return removalOfPropagated.errorf("a propagated classification cannot be removed here: remove it from the entity %s",
			fault.Quote(source))
	}
	return wrongType.replace(reason.NoType, q.classify(catalog.Classify{Remove: []string{q.names.name}}))
}

func classifyMany(q *request) error {
	body, err := decode[struct {
		Classification   catalog.Classification `json:"classification"`
		GUIDs            []string               `json:"entityGuids"`
		TypeName         string                 `json:"entityTypeName"`
		UniqueAttributes []catalog.Props        `json:"entitiesUniqueAttributes"`
	}](q)
	if err != nil {
		return err
	}
	refs := byGUID(body.GUIDs...)
	for _, attributes := range body.UniqueAttributes {
		refs = append(refs, catalog.Ref{TypeName: body.TypeName, UniqueAttributes: attributes})
	}
	if body.Classification.TypeName == "" || len(refs) == 0 {
		return badParameters.errorf("the body needs a classification, and entityGuids or entitiesUniqueAttributes")
	}
	return classifyError(q.catalog.Classify(q.ctx, catalog.Classify{Refs: refs, Add: []catalog.Classification{body.Classification}}))
}

// setClassifications returns the guids of the entities. Its headers may come from another catalogue,
// so a qualified name counts for more than a guid.
func setClassifications(q *request) ([]string, error) {
	body, err := decode[struct {
		Headers map[string]catalog.Header `json:"guidHeaderMap"`
	}](q)
	if err != nil || len(body.Headers) == 0 {
		return nil, err
	}
	guids := slices.Sorted(maps.Keys(body.Headers))
	found, err := q.get(catalog.Get{Headers: true, Refs: each(guids, func(guid string) catalog.Ref {
		h := body.Headers[guid]
		if name := qualifiedName(h.Attributes); name != "" && h.TypeName != "" {
			return catalog.Ref{TypeName: h.TypeName, QualifiedName: name}
		}
		return catalog.Ref{GUID: guid}
	})})
	if err != nil {
		return nil, err
	}
	call := catalog.Upsert{Partial: true, Classifications: "replace"}
	for i, target := range found.Headers {
		h := body.Headers[guids[i]]
		own := only(h.Classifications, func(c catalog.Classification) bool {
			return slices.Contains([]string{"", guids[i], h.GUID}, c.EntityGUID)
		})
		for i := range own {
			own[i].EntityGUID = ""
		}
		call.Entities = append(call.Entities, catalog.Entity{GUID: target.GUID, TypeName: target.TypeName, Classifications: own})
	}
	done, err := q.catalog.Upsert(q.ctx, call)
	return done.GUIDs, classifyError(err)
}

// qualifiedName is empty if the attributes have none.
func qualifiedName(attributes catalog.Props) string {
	var a struct {
		Name string `json:"qualifiedName,case:strict"`
	}
	_ = attributes.Unmarshal(&a)
	return a.Name
}

func (q *request) label(change func([]string) catalog.Label) error {
	ref, badRef := q.ref()
	labels, err := decode[[]string](q)
	if err = cmp.Or(badRef, err); err != nil {
		return err
	}
	call := change(labels)
	call.Ref = ref
	return q.catalog.Label(q.ctx, call)
}

func setLabels(q *request) error {
	if len(q.text()) == 0 {
		q.body = []byte("[]") // the Python client sends no body for an empty list
	}
	return q.label(func(labels []string) catalog.Label { return catalog.Label{Clear: true, Add: labels} })
}

func addLabels(q *request) error {
	return q.label(func(labels []string) catalog.Label { return catalog.Label{Add: labels} })
}

func removeLabels(q *request) error {
	return q.label(func(labels []string) catalog.Label { return catalog.Label{Remove: labels} })
}
