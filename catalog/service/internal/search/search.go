// Package search finds entities by their words, classifications, labels, terms and attributes.
package search

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/tokenize"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/catalog/service/internal/view"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

const (
	// maxLooked bounds the entities that one call looks at.
	maxLooked = 100_000
	maxSorted = 10_000
	// maxQueryWords bounds the words of a text, though it may be a qualified name with more.
	maxQueryWords = 16
	maxQueryBytes = 4096
)

// Validate checks what needs no read, and returns the call with its defaults.
func Validate(call catalog.Search) (catalog.Search, error) {
	limit, err := view.CheckPage(call.Offset, call.Limit)
	switch {
	case err != nil:
		return call, err
	case len(call.Text) > maxQueryBytes || len(call.Label) > 200:
		return call, fault.TooLarge.Errorf("a search has up to %d bytes of text, and a label of up to 50 letters", maxQueryBytes)
	case call.SortBy != "" && call.Cursor != "":
		return call, fault.Invalid.Errorf("a sorted search is paged by offset, not by cursor")
	case call.SortBy == "" && call.Offset >= maxLooked:
		return call, fault.TooLarge.Errorf("offset is past the limit of %d: go on with the cursor", maxLooked)
	}
	call.Limit = limit
	return call, nil
}

// Run answers a call that Validate has returned.
func Run(s *store.Session, call catalog.Search) (catalog.Matches, error) {
	q := &search{Session: s, Search: call}
	if err := q.prepare(); err != nil {
		return catalog.Matches{}, err
	}
	if call.SortBy != "" {
		return q.sorted()
	}
	return q.paged()
}

// search is a Search that has been checked.
type search struct {
	*store.Session
	catalog.Search
	admitted   []*typesys.EntityType // that have instances, in the order of the results
	partitions []string
	words      []string
	together   string
	tags       []string // the classifications that will do; nil for any
	// quoted is the entities whose qualified name is the text, which is then not taken for words.
	// assigned is those that have the term.
	quoted, assigned []string
	where, tagWhere  predicate
}

func (q *search) prepare() (err error) {
	if err := cmp.Or(store.CheckText("the text", q.Text, q.Label, q.Term), q.chooseTypes(), q.chooseTags()); err != nil {
		return err
	}
	q.Text = strings.TrimSpace(q.Text)
	all, together := tokenize.Words(q.Text)
	// A word that starts another adds nothing. That is so for the last of some Chinese characters too.
	all = slice.Distinct(all)
	for i, word := range all {
		implied := func(other string) bool {
			return other != word && tokenize.Unspaced([]rune(word)[0]) && strings.HasSuffix(other, word)
		}
		if (i == len(all)-1 || !strings.HasPrefix(all[i+1], word)) && !slices.ContainsFunc(all, implied) {
			q.words = append(q.words, word)
		}
	}
	slices.SortStableFunc(q.words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	q.together = together
	if store.LooksQualified(q.Text) {
		q.quoted = q.byQualifiedName(q.Text)
	}
	if len(q.quoted) > 0 {
		q.words = nil
	}
	if q.Term != "" {
		terms, err := q.Resolve(false, catalog.Ref{TypeName: "AtlasGlossaryTerm", QualifiedName: q.Term})
		if err != nil {
			return err
		}
		links := q.LinksAt(terms[0].GUID, q.Registry.Relations[typesys.AssignmentRelation].Ends[0])
		q.assigned = slice.Distinct(slice.Map(links, func(l *store.Link) string { return l.GUIDs[1] }))
	}
	return nil
}

func (q *search) byQualifiedName(name string) (guids []string) {
	names := slice.Map(q.admitted, func(t *typesys.EntityType) string { return store.Qualified(t.Name, name) })
	return q.OwnersOf(names)
}

func (q *search) chooseTypes() (err error) {
	chosen := map[string]*typesys.EntityType{}
	for _, name := range q.Types {
		t, err := q.Registry.Entity(name)
		if err != nil {
			return err
		}
		for _, sub := range t.Subs {
			if sub == t || !q.ExactTypes {
				chosen[sub.Name] = sub
			}
		}
	}
	for name, t := range q.Registry.Entities {
		if len(q.Types) == 0 && !t.Supers["__internal"] {
			chosen[name] = t
		}
	}
	all := slices.SortedFunc(maps.Values(chosen), func(a, b *typesys.EntityType) int {
		return cmp.Or(cmp.Compare(typeRank(a), typeRank(b)), cmp.Compare(a.Name, b.Name))
	})
	q.admitted = slice.Filter(all, func(t *typesys.EntityType) bool { return q.HadInstances(t.Name) })
	q.partitions = slice.Map(q.admitted, func(t *typesys.EntityType) string { return t.Name })
	for _, t := range q.admitted {
		// A list of a type leaves out what has only been referred to. But many columns are never more than that.
		if t.Name == "dataset_column" || q.narrowed() {
			q.partitions = append(q.partitions, t.Name+store.IncompleteSuffix)
		}
	}
	for _, t := range q.admitted {
		if q.IncludeDeleted {
			q.partitions = append(q.partitions, t.Name+store.DeletedSuffix)
		}
	}
	c := compiler{types: slice.Map(all, func(t *typesys.EntityType) *typesys.StructType { return &t.StructType })}
	if q.where, err = c.compile(q.Where); err == nil && q.SortBy != "" {
		_, err = c.declared(q.SortBy)
	}
	return err
}

// narrowed reports whether the search asks for more than types.
func (q *search) narrowed() bool {
	text := strings.TrimSpace(q.Text)
	return (text != "" && text != "*") || q.Classification != "" || q.Label != "" || q.Term != "" || q.Where != nil
}

// typeRank puts tables first, and last what belongs to something else.
func typeRank(t *typesys.EntityType) int {
	switch {
	case len(t.Ends["columns"]) > 0 && t.Supers["DataSet"]:
		return 0
	case t.Attributes["position"] != nil || t.Name == "rdbms_column":
		return 3
	case t.Supers["DataSet"]:
		return 1
	}
	return 2
}

func (q *search) chooseTags() (err error) {
	var types []*typesys.StructType
	switch q.Classification {
	case "":
		if q.ClassificationWhere != nil {
			return fault.Invalid.Errorf("a filter on a classification's attributes needs the classification")
		}
	case "*":
		for _, t := range q.Registry.Classifications {
			types = append(types, &t.StructType)
		}
	default:
		t, err := q.Registry.Classification(q.Classification)
		if err != nil {
			return err
		}
		q.tags = slice.Distinct(t.Subs)
		types = []*typesys.StructType{&t.StructType}
		if q.ExactClassification {
			q.tags = []string{t.Name}
		}
	}
	q.tagWhere, err = (&compiler{types: types}).compile(q.ClassificationWhere)
	return err
}

// matches tests all the conditions, whichever index led to the entity.
func (q *search) matches(n *store.Entity) bool {
	_, assigned := slices.BinarySearch(q.assigned, n.GUID)
	if !slices.Contains(q.partitions, n.Partition) || (n.Deleted && !q.IncludeDeleted) {
		return false
	}
	return q.hasText(n) && (q.Label == "" || slices.Contains(n.Labels, q.Label)) &&
		(q.Term == "" || assigned) && q.where(func(name string) string { return property(n, name) }) && q.hasTag(n)
}

func (q *search) hasText(n *store.Entity) bool {
	starts := func(prefix string) bool {
		at, _ := slices.BinarySearch(n.Terms, prefix)
		return at < len(n.Terms) && strings.HasPrefix(n.Terms[at], prefix)
	}
	if q.Text == "" || q.Text == "*" || slices.Contains(q.quoted, n.GUID) {
		return true
	}
	lacks := func(word string) bool { return !starts(store.WordTerm+word) && !starts(store.NameTerm+word) }
	return len(q.words) > 0 && (starts(store.NameTerm+q.together) || !slices.ContainsFunc(q.words, lacks))
}

func (q *search) hasTag(n *store.Entity) bool {
	wanted := func(name string) bool { return q.tags == nil || slices.Contains(q.tags, name) }
	if q.Classification == "" || !slices.ContainsFunc(n.ClassificationNames(), wanted) {
		return q.Classification == ""
	}
	return q.ClassificationWhere == nil || slices.ContainsFunc(view.Classifications(q.Session, n), func(c catalog.Classification) bool {
		return wanted(c.TypeName) && q.tagWhere(value.Parse(string(c.Attributes)).Get)
	})
}

func (q *search) paged() (catalog.Matches, error) {
	scan, err := q.plan()
	if err != nil {
		return catalog.Matches{}, err
	}
	var page []*store.Entity
	var m catalog.Matches
	var last position
	offset := q.Offset
	if q.Cursor != "" {
		offset = 0
	}
	m.Exact = scan.run(offset+q.Limit+1, func(n *store.Entity, at position) bool {
		m.Count++
		if m.Count > offset && len(page) < q.Limit {
			page = append(page, n)
			last = at
		}
		return m.Count <= offset+q.Limit || m.Count < q.CountTo
	})
	switch {
	case m.Count > offset+q.Limit:
		m.NextCursor = scan.cursor(last)
	case !m.Exact && m.Count < offset:
		return catalog.Matches{}, fault.TooLarge.Errorf(
			"the search looked at its limit of %d entities before it came to the offset: narrow it, or go by cursor", maxLooked)
	case !m.Exact:
		m.NextCursor = scan.cursor(scan.at)
	}
	m.Entities = view.Headers(q.Session, page, q.Attributes)
	return m, nil
}

func (q *search) sorted() (catalog.Matches, error) {
	scan, err := q.plan()
	if err != nil {
		return catalog.Matches{}, err
	}
	var all []*store.Entity
	keys := map[*store.Entity]string{}
	if !scan.run(maxSorted, func(n *store.Entity, _ position) bool {
		all = append(all, n)
		keys[n] = value.Keys(property(n, q.SortBy))[0]
		return len(all) <= maxSorted
	}) {
		return catalog.Matches{}, fault.TooLarge.Errorf(
			"a search sorts up to %d matches among %d entities: narrow it, or leave out the order", maxSorted, maxLooked)
	}
	slices.SortFunc(all, func(a, b *store.Entity) int {
		return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a.GUID, b.GUID))
	})
	if q.Descending {
		slices.Reverse(all)
	}
	page := all[min(q.Offset, len(all)):]
	page = page[:min(q.Limit, len(page))]
	return catalog.Matches{Entities: view.Headers(q.Session, page, q.Attributes), Count: len(all), Exact: true}, nil
}
