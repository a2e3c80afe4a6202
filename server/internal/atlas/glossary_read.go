package atlas

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
)

// show is load for a reply, in which a glossary's categories name their parents.
func (k *kind) show(q *request, guids ...string) ([]item, error) {
	items, err := k.load(q, guids...)
	if err != nil || k != glossary {
		return items, err
	}
	for _, g := range items {
		categories, err := category.load(q, each(g.Categories, link.guid)...)
		if err != nil {
			return nil, err
		}
		for i, c := range categories {
			g.Categories[i].ParentGUID = c.Parent.CategoryGUID
		}
	}
	return items, nil
}

func (k *kind) get(q *request) (item, error) {
	items, err := k.show(q, q.names.guid)
	if err != nil {
		return item{}, err
	}
	return items[0], nil
}

// page sorts by name and cuts as the parameters ask. Without a limit, or with -1, it is the whole list.
func page[T any](q *request, list []T, name func(T) string) ([]T, error) {
	limit, offset := q.params.number("limit", -1), q.params.number("offset", 0)
	slices.SortStableFunc(list, func(a, b T) int { return cmp.Compare(name(a), name(b)) })
	if strings.HasPrefix(strings.ToUpper(q.params.Get("sort")), "DESC") {
		slices.Reverse(list)
	}
	list = list[min(max(offset, 0), len(list)):]
	if limit >= 0 {
		list = list[:min(limit, len(list))]
	}
	return list, q.params.err
}

func listGlossaries(q *request) ([]item, error) {
	found, err := q.search(catalog.Search{Types: []string{glossary.typeName}, Limit: maxResults + 1})
	if err != nil {
		return nil, err
	}
	headers, err := page(q, found.Entities, func(h catalog.Header) string { return h.DisplayText })
	if err != nil {
		return nil, err
	}
	return glossary.show(q, each(headers, func(h catalog.Header) string { return h.GUID })...)
}

// headersOf lists the links from an item of this kind to its members.
func (k *kind) headersOf(member *kind) func(*request) ([]link, error) {
	return func(q *request) ([]link, error) {
		it, err := k.get(q)
		if err != nil {
			return nil, err
		}
		return page(q, *it.lists()[member.list], func(l link) string { return l.DisplayText })
	}
}

func (k *kind) itemsOf(member *kind) func(*request) ([]item, error) {
	return func(q *request) ([]item, error) {
		links, err := k.headersOf(member)(q)
		if err != nil {
			return nil, err
		}
		return member.load(q, each(links, link.guid)...)
	}
}

type glossaryInDetail struct {
	item
	TermInfo     map[string]item `json:"termInfo,omitempty"`
	CategoryInfo map[string]item `json:"categoryInfo,omitempty"`
}

func detailedGlossary(q *request) (d glossaryInDetail, err error) {
	if d.item, err = glossary.get(q); err != nil {
		return d, err
	}
	if d.TermInfo, err = term.byGUID(q, d.Terms); err != nil {
		return d, err
	}
	d.CategoryInfo, err = category.byGUID(q, d.Categories)
	return d, err
}

func (k *kind) byGUID(q *request, links []link) (map[string]item, error) {
	items, err := k.load(q, each(links, link.guid)...)
	found := make(map[string]item, len(items))
	for _, it := range items {
		found[it.GUID] = it
	}
	return found, err
}

func relatedTerms(q *request) (map[string][]link, error) {
	t, err := term.get(q)
	lists, related := t.lists(), map[string][]link{}
	for _, name := range termRelations {
		if links := *lists[name]; len(links) > 0 {
			related[name] = links
		}
	}
	return related, err
}

type categoryFamily struct {
	Parent   []link `json:"parent,omitempty"`
	Children []link `json:"children,omitempty"`
}

func relatedCategories(q *request) (categoryFamily, error) {
	c, err := category.get(q)
	family := categoryFamily{Children: c.Children}
	if c.Parent != (link{}) {
		family.Parent = []link{c.Parent}
	}
	return family, err
}
