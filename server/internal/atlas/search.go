package atlas

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

const (
	defaultLimit   = 100
	maxResults     = 10_000
	countTo        = 1000
	maxSuggestions = 5
	// firstMarker and lastMarker stand at the ends of a search that is paged by markers.
	firstMarker, lastMarker = "*", "-1"
)

type searchParameters struct {
	Query              string     `json:"query,omitzero"`
	TypeName           string     `json:"typeName,omitzero"`
	Classification     string     `json:"classification,omitzero"`
	TermName           string     `json:"termName,omitzero"`
	ExcludeDeleted     bool       `json:"excludeDeletedEntities"`
	SubTypes           *bool      `json:"includeSubTypes,omitzero"`
	SubClassifications *bool      `json:"includeSubClassifications,omitzero"`
	EntityFilters      *criterion `json:"entityFilters,omitzero"`
	TagFilters         *criterion `json:"tagFilters,omitzero"`
	Attributes         []string   `json:"attributes,omitzero"`
	SortBy             string     `json:"sortBy,omitzero"`
	SortOrder          string     `json:"sortOrder,omitzero"`
	Limit              int        `json:"limit"`
	Offset             int        `json:"offset"`
	Marker             string     `json:"marker,omitzero"`
}

type searchResult struct {
	QueryType  string            `json:"queryType"`
	QueryText  string            `json:"queryText,omitzero"`
	Parameters *searchParameters `json:"searchParameters,omitzero"`
	Entities   []catalog.Header  `json:"entities"`
	FullText   []scored          `json:"fullTextResult,omitzero"`
	Count      int               `json:"approximateCount"`
	NextMarker string            `json:"nextMarker,omitzero"`
}

type scored struct {
	Entity catalog.Header `json:"entity"`
	Score  float64        `json:"score"`
}

type quickResult struct {
	Results      searchResult `json:"searchResults"`
	Aggregations struct{}     `json:"aggregationMetrics"`
}

// searchSource reads a search from the URL or from the body.
type searchSource func(*request) (searchParameters, error)

func searchInURL(q *request) (searchParameters, error) {
	p := &q.params
	s := searchParameters{
		Query: p.Get("query"), TypeName: p.Get("typeName"), Classification: p.Get("classification"),
		ExcludeDeleted: p.flag("excludeDeletedEntities"), SortBy: p.Get("sortBy"),
		SortOrder: p.choice("sortOrder", "ASCENDING", "DESCENDING"),
		Limit:     p.number("limit", 0), Offset: p.number("offset", 0), Marker: p.Get("marker"),
	}
	return s, p.err
}

func attributeInURL(q *request) (searchParameters, error) {
	s, err := searchInURL(q)
	name, prefix := q.params.Get("attrName"), q.params.Get("attrValuePrefix")
	if name == "" && prefix == "" {
		return s, badParameters.errorf("the search names no attribute: add attrName and attrValuePrefix")
	}
	s.EntityFilters = &criterion{Attribute: cmp.Or(name, "qualifiedName"), Operator: "startsWith", Value: prefix}
	return s, err
}

func (s searchParameters) call() (catalog.Search, error) {
	call := catalog.Search{
		Text:                strings.Trim(s.Query, `*" `), // every word is a prefix as it is
		ExactTypes:          s.SubTypes != nil && !*s.SubTypes,
		Classification:      s.Classification,
		ExactClassification: s.SubClassifications != nil && !*s.SubClassifications,
		Term:                s.TermName,
		IncludeDeleted:      !s.ExcludeDeleted,
		Attributes:          s.Attributes,
		SortBy:              s.SortBy,
		Descending:          s.SortBy != "" && strings.EqualFold(s.SortOrder, "DESCENDING"),
		Limit:               s.Limit,
		Offset:              s.Offset,
	}
	if s.SortOrder != "" && !slices.Contains([]string{"ASCENDING", "DESCENDING"}, strings.ToUpper(s.SortOrder)) {
		return call, badParameters.errorf("the sortOrder is %s: it must be ASCENDING or DESCENDING", fault.Quote(s.SortOrder))
	}
	if s.TypeName != "_ALL_ENTITY_TYPES" {
		call.Types = commaList(s.TypeName)
	}
	if s.Marker != "" && s.Marker != firstMarker {
		call.Cursor, call.Offset = s.Marker, 0
	}
	where, err := s.EntityFilters.filter(0)
	if err != nil {
		return call, err
	}
	if s.Query+s.TypeName+s.Classification+s.TermName == "" && where == nil {
		return call, emptySearch.errorf("the search has no condition: give a query, a typeName, a classification or a termName")
	}
	switch s.Classification {
	case "_CLASSIFIED", "_ALL_CLASSIFICATION_TYPES":
		call.Classification = "*"
	case "_NOT_CLASSIFIED":
		call.Classification = ""
		where = both(where, &catalog.Filter{Attribute: classificationNames, Operator: "isNull"})
	}
	call.Where = where
	call.ClassificationWhere, err = s.TagFilters.filter(0)
	return call, err
}

// search fills the page, since Atlas's clients take a short one for the last.
func (q *request) search(call catalog.Search) (all catalog.Matches, err error) {
	if call.Limit < 0 || call.Offset < 0 {
		return all, badRequest.errorf("the limit and the offset cannot be negative")
	}
	want := min(cmp.Or(call.Limit, defaultLimit), maxResults+1)
	for call.CountTo = countTo; ; {
		call.Limit = min(want-len(all.Entities), valid.MaxPage)
		page, err := q.catalog.Search(q.ctx, call)
		if err != nil {
			return all, unknownClassification.replace(reason.NoType, unknownType.replace(reason.WrongType, err))
		}
		all.Entities = append(all.Entities, page.Entities...)
		all.Count = max(all.Count, page.Count, len(all.Entities))
		all.NextCursor = page.NextCursor
		switch {
		case len(all.Entities) > maxResults:
			return all, badRequest.errorf("the page is past the limit of %d entities: lower the limit, and go on by offset or marker",
				maxResults)
		case len(all.Entities) == want:
			return all, nil
		case page.NextCursor != "":
			call.Cursor, call.Offset = page.NextCursor, 0
		case call.SortBy != "" && len(page.Entities) == call.Limit:
			call.Offset += call.Limit
		default:
			return all, nil
		}
	}
}

func basicSearch(source searchSource) func(*request) (searchResult, error) {
	return func(q *request) (searchResult, error) {
		s, err := source(q)
		if err != nil {
			return searchResult{}, err
		}
		call, err := s.call()
		if err != nil {
			return searchResult{}, err
		}
		result := searchResult{QueryType: "BASIC", QueryText: s.Query, Parameters: &s}
		var found catalog.Matches
		if s.Marker != lastMarker {
			found, err = q.search(call)
		}
		result.Entities, result.Count = found.Entities, found.Count
		if s.Marker != "" {
			result.NextMarker = cmp.Or(found.NextCursor, lastMarker)
		}
		return result, err
	}
}

func quickSearch(source searchSource) func(*request) (quickResult, error) {
	return func(q *request) (quickResult, error) {
		result, err := basicSearch(source)(q)
		return quickResult{Results: result}, err
	}
}

// fullTextSearch has scores that say no more than the order does.
func fullTextSearch(q *request) (searchResult, error) {
	result, err := basicSearch(searchInURL)(q)
	if err != nil {
		return result, err
	}
	result.QueryType, result.FullText = "FULL_TEXT", make([]scored, len(result.Entities))
	for i, h := range result.Entities {
		result.FullText[i] = scored{h, 1 / float64(1+result.Parameters.Offset+i)}
	}
	result.Parameters, result.Entities = nil, nil
	return result, nil
}

type suggestions struct {
	Suggestions []string `json:"suggestions"`
	Prefix      string   `json:"prefixString"`
	FieldName   string   `json:"fieldName,omitzero"`
}

func suggest(q *request) (suggestions, error) {
	s := suggestions{Prefix: q.params.Get("prefixString"), FieldName: q.params.Get("fieldName")}
	if s.Prefix == "" {
		return s, nil
	}
	found, err := q.catalog.Search(q.ctx, catalog.Search{Text: s.Prefix})
	for _, h := range found.Entities {
		name := h.DisplayText
		if s.FieldName == "qualifiedName" {
			name = qualifiedName(h.Attributes)
		}
		if len(s.Suggestions) < maxSuggestions && !slices.Contains(s.Suggestions, name) {
			s.Suggestions = append(s.Suggestions, name)
		}
	}
	return s, err
}
