package atlas

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph"
)

// entities is one entity or a list of them, with those that they refer to.
type entities struct {
	Entity   *catalog.Entity           `json:"entity,omitzero"`
	Entities []catalog.Entity          `json:"entities,omitzero"`
	Referred map[string]catalog.Entity `json:"referredEntities"`
}

// all puts the referred entities last.
func (b entities) all() []catalog.Entity {
	list := b.Entities
	if b.Entity != nil {
		list = append([]catalog.Entity{*b.Entity}, list...)
	}
	listed := map[string]bool{}
	for _, e := range list {
		listed[e.GUID] = true
	}
	for _, key := range slices.Sorted(maps.Keys(b.Referred)) {
		e := b.Referred[key]
		e.GUID = cmp.Or(e.GUID, key)
		if !listed[e.GUID] {
			list = append(list, e)
		}
	}
	return list
}

type mutations struct {
	Entities struct {
		Created       []catalog.Header `json:"CREATE,omitempty"`
		Updated       []catalog.Header `json:"UPDATE,omitempty"`
		PartlyUpdated []catalog.Header `json:"PARTIAL_UPDATE,omitempty"`
		Deleted       []catalog.Header `json:"DELETE,omitempty"`
		Purged        []catalog.Header `json:"PURGE,omitempty"`
	} `json:"mutatedEntities,omitempty"`
	GUIDAssignments map[string]string `json:"guidAssignments"`
}

func report(done catalog.Mutations) mutations {
	m := mutations{GUIDAssignments: done.GUIDAssignments}
	m.Entities.Created = done.Created
	m.Entities.Updated = done.Updated
	m.Entities.Deleted = done.Deleted
	m.Entities.Purged = done.Purged
	return m
}

func upsert(q *request) (mutations, error) {
	body, err := decode[entities](q)
	if err != nil {
		return mutations{}, err
	}
	if body.Entity == nil && len(body.Entities) == 0 {
		return mutations{}, badParameters.errorf(`the body has no entity: send {"entity": {...}} or {"entities": [...]}`)
	}
	call := catalog.Upsert{Entities: body.all(), KeepAnnotations: true}
	// Atlas makes up a placeholder too. Only by guidAssignments can a caller learn the guid of an
	// entity that did not change.
	placeholder := -time.Now().UnixNano()
	for i := range call.Entities {
		if e := &call.Entities[i]; e.GUID == "" {
			e.GUID = strconv.FormatInt(placeholder-int64(i), 10)
		}
	}
	if q.params.flag("appendClassifications") {
		call.Classifications = "add"
	}
	if q.params.flag("replaceClassifications") {
		call.Classifications = "replace"
	}
	if q.params.err != nil {
		return mutations{}, q.params.err
	}
	done, err := q.catalog.Upsert(q.ctx, call)
	return report(done), badEntity.replace(reason.BadValue, err)
}

func updateEntity(q *request) (mutations, error) {
	body, err := decode[entities](q)
	if err != nil {
		return mutations{}, err
	}
	if body.Entity == nil {
		return mutations{}, badParameters.errorf(`the body has no entity: send {"entity": {"attributes": {...}}}`)
	}
	return q.updatePartly(body)
}

func updateAttribute(q *request) (mutations, error) {
	name := q.params.Get("name")
	if name == "" {
		return mutations{}, badParameters.errorf("no attribute is named: add ?name=ATTRIBUTE, and send its value as the body")
	}
	value, err := decode[jsontext.Value](q)
	if err != nil {
		return mutations{}, err
	}
	attributes, err := graph.MarshalProps(map[string]jsontext.Value{name: value})
	if err != nil {
		return mutations{}, explain(err)
	}
	return q.updatePartly(entities{Entity: &catalog.Entity{Attributes: attributes}})
}

// updatePartly applies body.Entity to the one that the URL names.
func (q *request) updatePartly(body entities) (mutations, error) {
	target, err := getHeader(q)
	if err != nil {
		return mutations{}, err
	}
	body.Entity.GUID, body.Entity.TypeName = target.GUID, target.TypeName
	done, err := q.catalog.Upsert(q.ctx, catalog.Upsert{Entities: body.all(), Partial: true, KeepAnnotations: true})
	m := report(done)
	m.Entities.PartlyUpdated, m.Entities.Updated = done.Updated, nil
	return m, badEntity.replace(reason.BadValue, err)
}

func getHeader(q *request) (catalog.Header, error) {
	ref, err := q.ref()
	if err != nil {
		return catalog.Header{}, err
	}
	found, err := q.get(catalog.Get{Refs: []catalog.Ref{ref}, Headers: true})
	if err != nil {
		return catalog.Header{}, err
	}
	return found.Headers[0], nil
}

// getInFull reads entities with as much around them as the parameters ask for.
func (q *request) getInFull(call catalog.Get) (entities, error) {
	call.Children, call.NoRelationships = "full", q.params.flag("ignoreRelationships")
	if q.params.flag("minExtInfo") {
		call.Children = "brief"
	}
	if q.params.err != nil {
		return entities{}, q.params.err
	}
	found, err := q.get(call)
	return entities{Entities: append([]catalog.Entity{}, found.Entities...), Referred: found.Referred}, err
}

func getEntity(q *request) (entities, error) {
	ref, err := q.ref()
	if err != nil {
		return entities{}, err
	}
	found, err := q.getInFull(catalog.Get{Refs: []catalog.Ref{ref}})
	if err != nil {
		return entities{}, err
	}
	return entities{Entity: &found.Entities[0], Referred: found.Referred}, nil
}

func getByGUIDs(q *request) (entities, error) {
	if !q.params.Has("guid") {
		return entities{}, noGUID.errorf("no entity is named: add ?guid=GUID for each")
	}
	return q.getInFull(catalog.Get{Refs: byGUID(q.params.Values["guid"]...)})
}

// getByNames takes attr_0:NAME=VALUE, attr_1:NAME=VALUE and so on.
func getByNames(q *request) (entities, error) {
	groups := q.uniqueAttributes()
	inOrder := slices.SortedFunc(maps.Keys(groups), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	call := catalog.Get{SkipMissing: true}
	for _, group := range only(inOrder, func(g string) bool { return strings.HasPrefix(g, "attr_") }) {
		ref, err := uniqueRef(q.names.typeName, groups[group])
		if err != nil {
			return entities{}, err
		}
		call.Refs = append(call.Refs, ref)
	}
	if len(call.Refs) == 0 {
		return entities{}, badUniqueAttribute.errorf("no entity is named: add ?attr_0:qualifiedName=NAME, and attr_1 for the next")
	}
	return q.getInFull(call)
}

func deleteEntity(q *request) (mutations, error) {
	ref, err := q.ref()
	if err != nil {
		return mutations{}, err
	}
	done, err := q.catalog.Delete(q.ctx, catalog.Delete{Refs: []catalog.Ref{ref}})
	return report(done), err
}

func deleteByGUIDs(q *request) (mutations, error) {
	if !q.params.Has("guid") {
		return mutations{}, badParameters.errorf("no entity is named: add ?guid=GUID for each")
	}
	done, err := q.catalog.Delete(q.ctx, catalog.Delete{Refs: byGUID(q.params.Values["guid"]...)})
	return report(done), err
}
