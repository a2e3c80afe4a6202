package search

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/tokenize"
	"github.com/taograph/taograph/catalog/service/internal/view"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/enc"
)

// A search reads the entities that one of its conditions leads to, and tests the rest on each:
//
//  1. Each condition that an index serves gives an access path, which reaches every match.
//  2. A short read of each path tells which has the fewest entries.
//  3. A scan reads that path stage by stage, and each stage partition by partition. An entity may be under
//     several of its terms, so it counts only at the first.
//
// A cursor holds the number of the path, and the position in it.

// stage is some terms, in every partition in turn, or else some entities.
type stage struct {
	term   string
	prefix bool // whether all the terms that start so are meant
	guids  []string
	// onlyDeleted passes over the partitions of active entities.
	onlyDeleted bool
	listed      bool // whether guids are meant, even if there are none
}

// accessPath is stages that together hold every match.
type accessPath []stage

// first returns the term under which a stage first comes to an entity.
func (s stage) first(n *store.Entity) (term string, holds bool) {
	if s.listed {
		_, holds = slices.BinarySearch(s.guids, n.GUID)
		return "", holds
	}
	at, _ := slices.BinarySearch(n.Terms, s.term)
	if at == len(n.Terms) || !strings.HasPrefix(n.Terms[at], s.term) || (!s.prefix && n.Terms[at] != s.term) {
		return "", false
	}
	return n.Terms[at], true
}

func (s stage) span(partition string, limit int) graph.Span {
	if s.prefix {
		return graph.Span{Values: []string{partition}, Prefix: s.term, Limit: limit}
	}
	return graph.Span{Values: []string{partition, s.term}, Limit: limit}
}

// accessPaths returns the ways to the matches. They depend on the call alone, so a cursor can name one.
func (q *search) accessPaths() (paths []accessPath) {
	for _, word := range q.words[:min(len(q.words), maxQueryWords)] {
		r := accessPath{{term: store.NameTerm + q.together, prefix: true}}
		if word != q.together {
			r = append(r, stage{term: store.NameTerm + word, prefix: true})
		}
		paths = append(paths, append(r, stage{term: store.WordTerm + word, prefix: true}))
	}
	if len(q.words) == 0 && q.Text != "" && q.Text != "*" {
		paths = append(paths, accessPath{{guids: q.quoted, listed: true}})
	}
	if q.Term != "" {
		paths = append(paths, accessPath{{guids: q.assigned, listed: true}})
	}
	if q.Label != "" {
		paths = append(paths, accessPath{{term: store.LabelTerm + q.Label}})
	}
	if q.Classification == "*" {
		paths = append(paths, accessPath{{term: store.TagTerm, prefix: true}})
	} else if q.Classification != "" {
		paths = append(paths, slice.Map(q.tags, func(name string) stage { return stage{term: store.TagTerm + name} }))
	}
	for _, test := range requiredTests(q.Where) {
		if r := q.accessPathOf(test); r != nil && len(paths) < 2*maxQueryWords {
			paths = append(paths, r)
		}
	}
	if paths == nil {
		return []accessPath{{{term: store.NameTerm, prefix: true}}}
	}
	return paths
}

// accessPathOf returns nil for a test that no index serves.
func (q *search) accessPathOf(test catalog.Filter) (r accessPath) {
	equal := test.Operator == "eq" || test.Operator == ""
	switch {
	case test.Attribute == "name" && (equal || test.Operator == "startsWith"):
		_, together := tokenize.Words(test.Value)
		return accessPath{{term: store.NameTerm + together, prefix: !equal}}
	case !equal:
		return nil
	case test.Attribute == "__guid":
		return accessPath{{guids: []string{test.Value}, listed: true}}
	case test.Attribute == "qualifiedName":
		r = accessPath{{guids: q.byQualifiedName(test.Value), listed: true}}
		if q.IncludeDeleted { // which hold no unique name
			r = append(r, stage{term: store.NameTerm, prefix: true, onlyDeleted: true})
		}
		return r
	}
	var terms []string
	for _, t := range q.admitted {
		if a := t.Attributes[test.Attribute]; a != nil && !slices.Contains(t.Indexed, a.Name) {
			return nil
		} else if a != nil {
			if json, err := a.Parse(test.Value); err == nil {
				terms = append(terms, store.ValueTerm(a.Name, json))
			}
		}
	}
	for _, term := range slice.Distinct(terms) {
		r = append(r, stage{term: term})
	}
	return r
}

// indexRange is a stage in one partition.
type indexRange struct {
	stage     int
	partition string
}

func (q *search) ranges(r accessPath) (ranges []indexRange) {
	for i, s := range r {
		if s.listed {
			ranges = append(ranges, indexRange{stage: i})
			continue
		}
		for _, partition := range q.partitions {
			if !s.onlyDeleted || strings.HasSuffix(partition, store.DeletedSuffix) || strings.HasSuffix(partition, store.IncompleteSuffix) {
				ranges = append(ranges, indexRange{i, partition})
			}
		}
	}
	return ranges
}

// shortest returns the path with the fewest entries, as far as a short look can tell.
func (q *search) shortest(paths []accessPath) (best int) {
	for _, limit := range []int{32, 512} {
		if len(paths) == 1 {
			break
		}
		var spans []graph.Span
		var owners []int
		sizes, open := make([]int, len(paths)), make([]bool, len(paths))
		for i, r := range paths {
			for _, l := range q.ranges(r) {
				if s := r[l.stage]; s.listed {
					sizes[i] += len(s.guids)
				} else {
					spans = append(spans, s.span(l.partition, limit))
					owners = append(owners, i)
				}
			}
		}
		for i, entries := range q.Seek(store.TermIndex, spans) {
			sizes[owners[i]] += len(entries)
			open[owners[i]] = open[owners[i]] || len(entries) == limit
		}
		for i := range paths {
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

// position is a point of a scan.
type position struct {
	indexRange
	after string
}

// scan follows one path.
type scan struct {
	*search
	all    []accessPath
	number int
	path   accessPath
	ranges []indexRange
	at     position
	looked int
}

// scope is the conditions of a search, which a cursor's checksum covers. Callers keep cursors, so the
// members and their order are fixed here, whatever becomes of the request's own fields.
func (q *search) scope() string {
	return "search" + string(store.Encode(struct {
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
		return slice.Map(filters, func(part catalog.Filter) *filterScope { return scopeOf(&part) })
	}
	return &filterScope{f.Attribute, f.Operator, f.Value, parts(f.All), parts(f.Any)}
}

const cursorFormat = 1

// undecided is the number of a path that is still to be chosen.
const undecided = 255

func (q *search) plan() (*scan, error) {
	s := &scan{search: q, all: q.accessPaths(), number: undecided}
	if q.Cursor == "" {
		// The paths of words all start with the whole text, which often fills the page by itself.
		if len(s.all) == 1 || len(s.all) != min(len(q.words), maxQueryWords) {
			s.number = q.shortest(s.all)
		}
		s.follow(0)
		return s, nil
	}
	body, _ := enc.Unseal(q.Cursor, q.scope())
	r := enc.NewReader(body)
	version := r.Byte()
	s.number = int(r.Byte())
	s.at = position{indexRange{int(r.Uvarint()), r.Text()}, r.Text()}
	if version != cursorFormat || !r.Done() || (s.number >= len(s.all) && s.number != undecided) {
		return nil, view.CursorError(q.Cursor)
	}
	s.follow(0)
	at := slices.Index(s.ranges, s.at.indexRange)
	if at < 0 {
		return nil, view.CursorError(q.Cursor)
	}
	s.ranges = s.ranges[at:]
	return s, nil
}

// follow sets the ranges to read, from a stage on.
func (s *scan) follow(stage int) {
	s.path = s.all[0][:1]
	if s.number != undecided {
		s.path = s.all[s.number]
	}
	s.ranges = slice.Filter(s.search.ranges(s.path), func(l indexRange) bool { return l.stage >= stage })
}

func (s *scan) cursor(at position) string {
	body := binary.AppendUvarint([]byte{cursorFormat, byte(s.number)}, uint64(at.stage))
	return enc.Seal(enc.AppendString(enc.AppendString(body, at.partition), at.after), s.scope())
}

// run yields each match once, and reports whether it came to the end. About so many are wanted.
func (s *scan) run(wanted int, yield func(*store.Entity, position) bool) bool {
	const together, longest = 64, 1000
	for ranges := range slices.Chunk(s.ranges, together) {
		limit := min(wanted, longest/4)
		for i, entries := range s.read(ranges, limit) {
			size := limit
			for {
				if !s.take(ranges[i], entries, yield) || s.Err != nil {
					return false
				}
				if len(entries) < size {
					break
				}
				size = min(4*size, longest)
				entries = s.read(ranges[i:i+1], size)[0]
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

// read returns the next entries of each range.
func (s *scan) read(ranges []indexRange, limit int) [][]graph.Entry {
	entries := make([][]graph.Entry, len(ranges))
	var spans []graph.Span
	var owners []int
	for i, l := range ranges {
		stage, after := s.path[l.stage], ""
		if l == s.at.indexRange {
			after = s.at.after
		}
		if stage.listed {
			start, _ := slices.BinarySearch(stage.guids, after+"\x00")
			entries[i] = slice.Map(stage.guids[start:min(start+limit, len(stage.guids))], func(guid string) graph.Entry {
				return graph.Entry{ID: guid, Place: guid}
			})
			continue
		}
		span := stage.span(l.partition, limit)
		span.After = after
		spans = append(spans, span)
		owners = append(owners, i)
	}
	for i, found := range s.Seek(store.TermIndex, spans) {
		entries[owners[i]] = found
	}
	return entries
}

func (s *scan) take(l indexRange, entries []graph.Entry, yield func(*store.Entity, position) bool) bool {
	guids := slice.Map(entries, func(e graph.Entry) string { return e.ID })
	s.Load(guids)
	for _, e := range entries {
		s.looked++
		if s.looked > maxLooked {
			return false
		}
		s.at = position{l, e.Place}
		if n := s.Entity(e.ID); n != nil && s.firstAt(n, l, e) && s.matches(n) && !yield(n, s.at) {
			return false
		}
	}
	s.Evict(guids) // or a long scan would hold all that it has seen
	return true
}

// firstAt reports whether an entry is the first at which the path comes to an entity.
func (s *scan) firstAt(n *store.Entity, l indexRange, e graph.Entry) bool {
	for _, earlier := range s.path[:l.stage] {
		if _, holds := earlier.first(n); holds {
			return false
		}
	}
	stage := s.path[l.stage]
	term, holds := stage.first(n)
	return holds && (stage.listed || n.Partition == l.partition) && (!stage.prefix || term == e.Value)
}
