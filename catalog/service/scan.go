package service

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/enc"
)

// A search reads the entities that one of its conditions leads to, and tests the rest on each.

// stage is some terms, on every shelf in turn, or else some entities.
type stage struct {
	term   string
	prefix bool // whether all the terms that start so are meant
	guids  []string
	// onlyDeleted passes over the shelves of active entities.
	onlyDeleted bool
	listed      bool // whether guids are meant, even if there are none
}

// route is stages that together hold every match.
type route []stage

// first returns the term under which a stage first comes to an entity.
func (s stage) first(n *node) (term string, holds bool) {
	if s.listed {
		_, holds = slices.BinarySearch(s.guids, n.guid)
		return "", holds
	}
	at, _ := slices.BinarySearch(n.Terms, s.term)
	if at == len(n.Terms) || !strings.HasPrefix(n.Terms[at], s.term) || (!s.prefix && n.Terms[at] != s.term) {
		return "", false
	}
	return n.Terms[at], true
}

func (s stage) span(shelf string, limit int) graph.Span {
	if s.prefix {
		return graph.Span{Values: []string{shelf}, Prefix: s.term, Limit: limit}
	}
	return graph.Span{Values: []string{shelf, s.term}, Limit: limit}
}

// routes returns the ways to the matches. They depend on the call alone, so a cursor can name one.
func (q *search) routes() (routes []route) {
	for _, word := range q.words[:min(len(q.words), mostQueryWords)] {
		r := route{{term: nameTerm + q.together, prefix: true}}
		if word != q.together {
			r = append(r, stage{term: nameTerm + word, prefix: true})
		}
		routes = append(routes, append(r, stage{term: wordTerm + word, prefix: true}))
	}
	if len(q.words) == 0 && q.Text != "" && q.Text != "*" {
		routes = append(routes, route{{guids: q.quoted, listed: true}})
	}
	if q.Term != "" {
		routes = append(routes, route{{guids: q.assigned, listed: true}})
	}
	if q.Label != "" {
		routes = append(routes, route{{term: labelTerm + q.Label}})
	}
	if q.Classification == "*" {
		routes = append(routes, route{{term: tagTerm, prefix: true}})
	} else if q.Classification != "" {
		routes = append(routes, each(q.tags, func(name string) stage { return stage{term: tagTerm + name} }))
	}
	for _, test := range requiredTests(q.Where) {
		if r := q.routeOf(test); r != nil && len(routes) < 2*mostQueryWords {
			routes = append(routes, r)
		}
	}
	if routes == nil {
		return []route{{{term: nameTerm, prefix: true}}}
	}
	return routes
}

// routeOf returns nil for a test that no index serves.
func (q *search) routeOf(test catalog.Filter) (r route) {
	equal := test.Operator == "eq" || test.Operator == ""
	switch {
	case test.Attribute == "name" && (equal || test.Operator == "startsWith"):
		_, together := splitWords(test.Value)
		return route{{term: nameTerm + together, prefix: !equal}}
	case !equal:
		return nil
	case test.Attribute == "__guid":
		return route{{guids: []string{test.Value}, listed: true}}
	case test.Attribute == "qualifiedName":
		r = route{{guids: q.byQualifiedName(test.Value), listed: true}}
		if q.IncludeDeleted { // which hold no unique name
			r = append(r, stage{term: nameTerm, prefix: true, onlyDeleted: true})
		}
		return r
	}
	var terms []string
	for _, t := range q.admitted {
		if a := t.attributes[test.Attribute]; a != nil && !slices.Contains(t.indexed, a.Name) {
			return nil
		} else if a != nil {
			if json, err := a.parse(test.Value); err == nil {
				terms = append(terms, valueTerm(a.Name, json))
			}
		}
	}
	for _, term := range distinct(terms) {
		r = append(r, stage{term: term})
	}
	return r
}

// leg is a stage on one shelf.
type leg struct {
	stage int
	shelf string
}

func (q *search) legs(r route) (legs []leg) {
	for i, s := range r {
		if s.listed {
			legs = append(legs, leg{stage: i})
			continue
		}
		for _, shelf := range q.shelves {
			if !s.onlyDeleted || strings.HasSuffix(shelf, deletedShelf) || strings.HasSuffix(shelf, incompleteShelf) {
				legs = append(legs, leg{i, shelf})
			}
		}
	}
	return legs
}

// shortest returns the route with the fewest entries, as far as a short look can tell.
func (q *search) shortest(routes []route) (best int) {
	for _, limit := range []int{32, 512} {
		if len(routes) == 1 {
			break
		}
		var spans []graph.Span
		var owners []int
		sizes, open := make([]int, len(routes)), make([]bool, len(routes))
		for i, r := range routes {
			for _, l := range q.legs(r) {
				if s := r[l.stage]; s.listed {
					sizes[i] += len(s.guids)
				} else {
					spans, owners = append(spans, s.span(l.shelf, limit)), append(owners, i)
				}
			}
		}
		for i, entries := range q.seek(termIndex, spans) {
			sizes[owners[i]] += len(entries)
			open[owners[i]] = open[owners[i]] || len(entries) == limit
		}
		for i := range routes {
			if (open[best] && !open[i]) || (open[i] == open[best] && sizes[i] < sizes[best]) {
				best = i
			}
		}
		if !open[best] {
			break
		}
	}
	return best
}

// place is a point of a scan.
type place struct {
	leg
	after string
}

// scan follows one route.
type scan struct {
	*search
	all    []route
	number int
	route  route
	legs   []leg
	at     place
	looked int
}

// scope is the conditions of a search, which a cursor's checksum covers. Callers keep cursors, so the
// members and their order are fixed here, whatever becomes of the request's own fields.
func (q *search) scope() string {
	return "search" + string(encode(struct {
		Text                string       `json:"text,omitzero"`
		Types               []string     `json:"types,omitzero"`
		ExactTypes          bool         `json:"exactTypes,omitzero"`
		Classification      string       `json:"classification,omitzero"`
		ExactClassification bool         `json:"exactClassification,omitzero"`
		Label               string       `json:"label,omitzero"`
		Term                string       `json:"term,omitzero"`
		Where               *filterScope `json:"where,omitzero"`
		ClassificationWhere *filterScope `json:"classificationWhere,omitzero"`
		IncludeDeleted      bool         `json:"includeDeleted,omitzero"`
	}{
		q.Text, q.Types, q.ExactTypes, q.Classification, q.ExactClassification, q.Label, q.Term,
		scopeOf(q.Where), scopeOf(q.ClassificationWhere), q.IncludeDeleted,
	}))
}

type filterScope struct {
	Attribute string         `json:"attribute,omitzero"`
	Operator  string         `json:"operator,omitzero"`
	Value     string         `json:"value,omitzero"`
	All       []*filterScope `json:"all,omitzero"`
	Any       []*filterScope `json:"any,omitzero"`
}

func scopeOf(f *catalog.Filter) *filterScope {
	if f == nil {
		return nil
	}
	parts := func(filters []catalog.Filter) []*filterScope {
		if filters == nil {
			return nil
		}
		return each(filters, func(part catalog.Filter) *filterScope { return scopeOf(&part) })
	}
	return &filterScope{f.Attribute, f.Operator, f.Value, parts(f.All), parts(f.Any)}
}

const cursorFormat = 1

// undecided is the number of a route that is still to be chosen.
const undecided = 255

func (q *search) plan() (*scan, error) {
	s := &scan{search: q, all: q.routes(), number: undecided}
	if q.Cursor == "" {
		// The routes of words all start with the whole text, which often fills the page by itself.
		if len(s.all) == 1 || len(s.all) != min(len(q.words), mostQueryWords) {
			s.number = q.shortest(s.all)
		}
		s.follow(0)
		return s, nil
	}
	body, _ := enc.Unseal(q.Cursor, q.scope())
	r := enc.NewReader(body)
	version := r.Byte()
	s.number, s.at = int(r.Byte()), place{leg{int(r.Uvarint()), r.Text()}, r.Text()}
	if version != cursorFormat || !r.Done() || (s.number >= len(s.all) && s.number != undecided) {
		return nil, errCursor(q.Cursor)
	}
	s.follow(0)
	at := slices.Index(s.legs, s.at.leg)
	if at < 0 {
		return nil, errCursor(q.Cursor)
	}
	s.legs = s.legs[at:]
	return s, nil
}

// follow sets the legs to go, from a stage on.
func (s *scan) follow(stage int) {
	if s.route = s.all[0][:1]; s.number != undecided {
		s.route = s.all[s.number]
	}
	s.legs = where(s.search.legs(s.route), func(l leg) bool { return l.stage >= stage })
}

func (s *scan) cursor(at place) string {
	body := binary.AppendUvarint([]byte{cursorFormat, byte(s.number)}, uint64(at.stage))
	return enc.Seal(enc.AppendString(enc.AppendString(body, at.shelf), at.after), s.scope())
}

// run yields each match once, and reports whether it came to the end. About so many are wanted.
func (s *scan) run(wanted int, yield func(*node, place) bool) bool {
	const together, longest = 64, 1000
	for legs := range slices.Chunk(s.legs, together) {
		limit := min(wanted, longest/4)
		for i, entries := range s.read(legs, limit) {
			for size := limit; ; entries = s.read(legs[i:i+1], size)[0] {
				if !s.take(legs[i], entries, yield) || s.err != nil {
					return false
				}
				if len(entries) < size {
					break
				}
				size = min(4*size, longest)
			}
		}
	}
	if s.number != undecided {
		return true
	}
	s.number = s.shortest(s.all)
	s.follow(1)
	return s.run(wanted, yield)
}

// read returns the next entries of each leg.
func (s *scan) read(legs []leg, limit int) [][]graph.Entry {
	entries := make([][]graph.Entry, len(legs))
	var spans []graph.Span
	var owners []int
	for i, l := range legs {
		stage, after := s.route[l.stage], ""
		if l == s.at.leg {
			after = s.at.after
		}
		if stage.listed {
			start, _ := slices.BinarySearch(stage.guids, after+"\x00")
			entries[i] = each(stage.guids[start:min(start+limit, len(stage.guids))], func(guid string) graph.Entry { return graph.Entry{ID: guid, Place: guid} })
			continue
		}
		span := stage.span(l.shelf, limit)
		span.After = after
		spans, owners = append(spans, span), append(owners, i)
	}
	for i, found := range s.seek(termIndex, spans) {
		entries[owners[i]] = found
	}
	return entries
}

func (s *scan) take(l leg, entries []graph.Entry, yield func(*node, place) bool) bool {
	guids := each(entries, func(e graph.Entry) string { return e.ID })
	s.load(guids)
	for _, e := range entries {
		if s.looked++; s.looked > mostLooked {
			return false
		}
		s.at = place{l, e.Place}
		if n := s.node(e.ID); n != nil && s.firstAt(n, l, e) && s.matches(n) && !yield(n, s.at) {
			return false
		}
	}
	s.evict(guids) // or a long scan would hold all that it has seen
	return true
}

// firstAt reports whether an entry is the first at which the route comes to an entity.
func (s *scan) firstAt(n *node, l leg, e graph.Entry) bool {
	for _, earlier := range s.route[:l.stage] {
		if _, holds := earlier.first(n); holds {
			return false
		}
	}
	stage := s.route[l.stage]
	term, holds := stage.first(n)
	return holds && (stage.listed || n.Shelf == l.shelf) && (!stage.prefix || term == e.Value)
}
