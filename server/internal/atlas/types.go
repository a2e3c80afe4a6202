package atlas

import (
	"net/url"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

type typeDefs struct {
	catalog.TypeDefs
	BusinessMetadata []struct{} `json:"businessMetadataDefs"`
}

type typeHeader struct {
	GUID        string `json:"guid"`
	Name        string `json:"name"`
	ServiceType string `json:"serviceType,omitzero"`
	Category    string `json:"category"`
}

// definition is a type of any kind.
type definition struct {
	catalog.Def
	whole any
}

func definitions(t catalog.TypeDefs) []definition {
	return slices.Concat(
		each(t.Enums, func(d catalog.EnumDef) definition { return definition{d.Def, d} }),
		each(t.Structs, func(d catalog.StructDef) definition { return definition{d.Def, d} }),
		each(t.Classifications, func(d catalog.ClassificationDef) definition { return definition{d.Def, d} }),
		each(t.Entities, func(d catalog.EntityDef) definition { return definition{d.Def, d} }),
		each(t.Relationships, func(d catalog.RelationshipDef) definition { return definition{d.Def, d} }),
	)
}

// subTypes returns the names of the types that inherit from one, at any remove.
func subTypes(t catalog.TypeDefs, name string) map[string]bool {
	direct := map[string][]string{}
	for _, d := range t.Classifications {
		direct[d.Name] = d.SubTypes
	}
	for _, d := range t.Entities {
		direct[d.Name] = d.SubTypes
	}
	all := map[string]bool{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		for _, sub := range direct[queue[0]] {
			if !all[sub] {
				all[sub] = true
				queue = append(queue, sub)
			}
		}
	}
	return all
}

// olderCategories are the names that Atlas's first API had.
var olderCategories = map[string]string{"ENTITY": "CLASS", "CLASSIFICATION": "TRAIT"}

// typeFilter returns the test that the parameters ask for.
func typeFilter(p url.Values, t catalog.TypeDefs) func(catalog.Def) bool {
	categories := each(p["type"], strings.ToUpper)
	categories = slices.DeleteFunc(categories, func(c string) bool { return c == "" })
	name, super, service, notService := p.Get("name"), p.Get("supertype"), p.Get("servicetype"), p.Get("notservicetype")
	below, notBelow := subTypes(t, super), subTypes(t, p.Get("notsupertype"))
	return func(d catalog.Def) bool {
		inCategory := slices.Contains(categories, d.Category) || slices.Contains(categories, olderCategories[d.Category])
		return (len(categories) == 0 || inCategory) &&
			(name == "" || d.Name == name) && !slices.Contains(p["notname"], d.Name) &&
			(super == "" || below[d.Name]) && !notBelow[d.Name] &&
			(service == "" || d.ServiceType == service) && (notService == "" || d.ServiceType != notService)
	}
}

func listTypes(q *request) (typeDefs, error) {
	all, err := q.catalog.Types(q.ctx)
	admits := typeFilter(q.params.Values, all)
	return typeDefs{TypeDefs: catalog.TypeDefs{
		Enums:           only(all.Enums, func(d catalog.EnumDef) bool { return admits(d.Def) }),
		Structs:         only(all.Structs, func(d catalog.StructDef) bool { return admits(d.Def) }),
		Classifications: only(all.Classifications, func(d catalog.ClassificationDef) bool { return admits(d.Def) }),
		Entities:        only(all.Entities, func(d catalog.EntityDef) bool { return admits(d.Def) }),
		Relationships:   only(all.Relationships, func(d catalog.RelationshipDef) bool { return admits(d.Def) }),
	}}, err
}

func typeHeaders(q *request) ([]typeHeader, error) {
	t, err := listTypes(q)
	return each(definitions(t.TypeDefs), func(d definition) typeHeader {
		return typeHeader{d.GUID, d.Name, d.ServiceType, d.Category}
	}), err
}

// getType admits any category if it is given none.
func getType(category string) serveFunc {
	return func(q *request) (any, error) {
		all, err := q.catalog.Types(q.ctx)
		if err != nil {
			return nil, err
		}
		for _, d := range definitions(all) {
			named := d.Name == q.names.name || q.names.guid != "" && d.GUID == q.names.guid
			if named && (category == "" || d.Category == category) {
				return d.whole, nil
			}
		}
		what := strings.TrimSpace(strings.ToLower(category) + " type")
		if q.names.guid != "" {
			return nil, noTypeGUID.errorf("no %s has the guid %s: types/typedefs/headers lists them", what, fault.Quote(q.names.guid))
		}
		return nil, noTypeName.errorf("no %s is named %s: types/typedefs/headers lists them", what, fault.Quote(q.names.name))
	}
}

func typesInBody(q *request) (catalog.TypeDefs, error) {
	t, err := decode[typeDefs](q)
	if err == nil && len(t.BusinessMetadata) > 0 {
		err = notImplemented.errorf("taograph has no business metadata types: leave businessMetadataDefs empty")
	}
	return t.TypeDefs, err
}

func defineTypes(mode string) func(*request) (typeDefs, error) {
	return func(q *request) (typeDefs, error) {
		t, err := typesInBody(q)
		if err != nil {
			return typeDefs{}, err
		}
		t, err = q.catalog.DefineTypes(q.ctx, catalog.DefineTypes{TypeDefs: t, Mode: mode})
		return typeDefs{TypeDefs: t}, err
	}
}

func dropTypes(q *request) error {
	t, err := typesInBody(q)
	if err != nil {
		return err
	}
	return q.catalog.DropTypes(q.ctx, catalog.DropTypes{Names: each(definitions(t), func(d definition) string { return d.Name })})
}

func dropType(q *request) error {
	return q.catalog.DropTypes(q.ctx, catalog.DropTypes{Names: []string{q.names.name}})
}
