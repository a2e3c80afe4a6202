package atlas

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

func dslSearch(q *request) (searchResult, error) {
	p := &q.params
	text, typeName, tag := p.Get("query"), p.Get("typeName"), p.Get("classification")
	limit, offset := max(p.number("limit", 0), 0), max(p.number("offset", 0), 0) // Atlas takes -1 for none
	typeName = cmp.Or(typeName, tag)
	if typeName != "" {
		text = "`" + typeName + "` " + text
	}
	query, err := parseDSL(text)
	if err = cmp.Or(p.err, err); err != nil {
		return searchResult{}, err
	}
	types, err := q.catalog.Types(q.ctx)
	if err != nil {
		return searchResult{}, err
	}
	if tag != "" && tag != typeName {
		query.where = both(query.where, &catalog.Filter{Operator: isa, Value: tag})
	}
	call, err := query.call(types)
	if err != nil {
		return searchResult{}, err
	}
	result := searchResult{QueryType: "DSL", QueryText: text}
	call.Limit, call.Offset = limit, offset
	if query.limited {
		call.Limit, call.Offset = query.limit, query.offset
		if query.limit == 0 {
			return result, nil
		}
	}
	found, err := q.search(call)
	result.Entities, result.Count = found.Entities, found.Count
	return result, badDSL.replace(fault.Invalid, err)
}

// call turns the query into a search. Its source is a type of entity or of classification.
func (d dslQuery) call(types catalog.TypeDefs) (catalog.Search, error) {
	call := catalog.Search{IncludeDeleted: true}
	if isClassification(types, d.source) {
		call.Classification, call.ClassificationWhere = d.source, d.where
		return call, expandIsa(types, d.where)
	}
	// The catalogue has an index for one classification, which a filter would not use.
	call.Types = []string{d.source}
	call.Classification = required(d.where)
	call.Where = d.where
	return call, expandIsa(types, d.where)
}

// required returns a classification that every match of f has, if there is one.
func required(f *catalog.Filter) string {
	if f == nil {
		return ""
	}
	if f.Operator == isa {
		return f.Value
	}
	return cmp.Or(each(f.All, func(part catalog.Filter) string { return required(&part) })...)
}

// expandIsa makes each isa a test for the classification or one of its subtypes.
func expandIsa(types catalog.TypeDefs, f *catalog.Filter) error {
	if f == nil {
		return nil
	}
	if f.Operator == isa {
		if !isClassification(types, f.Value) {
			return badDSL.errorf("isa takes a classification, and none is named %s", fault.Quote(f.Value))
		}
		names := append(slices.Sorted(maps.Keys(subTypes(types, f.Value))), f.Value)
		*f = catalog.Filter{Any: each(names, func(name string) catalog.Filter {
			return catalog.Filter{Attribute: classificationNames, Operator: "eq", Value: name}
		})}
		return nil
	}
	for _, parts := range [][]catalog.Filter{f.All, f.Any} {
		for i := range parts {
			if err := expandIsa(types, &parts[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func isClassification(types catalog.TypeDefs, name string) bool {
	return slices.ContainsFunc(types.Classifications, func(d catalog.ClassificationDef) bool { return d.Name == name })
}
