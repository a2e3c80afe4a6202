package find

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// Find asks for the vertices of a type by their properties.
type Find struct {
	Type string `json:"type"`
	// Where maps each field to a value, or to an object of gt, gte, lt, lte and prefix:
	// {"city": "Oslo", "age": {"gte": 18}}. null matches a missing field, and an array matches if
	// one of its elements does. An index must serve some of it; the rest is tested on each vertex.
	Where Props `json:"where,omitzero"`
	// OrderBy names a field of an ordered index, all of whose earlier fields Where fixes. Without it,
	// the order is that of whichever index is used.
	OrderBy    string `json:"order_by,omitzero"`
	Descending bool   `json:"descending,omitzero"`
	// Limit is 100 if zero, and at most 6,000.
	Limit int `json:"limit,omitzero"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitzero"`
	// Scan reads the whole graph, in the order of ids, if no index serves. Without it that is an error.
	Scan bool `json:"scan,omitzero"`
}

// Found is a page of vertices.
type Found struct {
	Vertices []Vertex `json:"objects"`
	// NextCursor is empty on the last page.
	NextCursor string `json:"next_cursor"`
}

// Find returns a page of vertices as they are at one moment.
func (g *Graph) Find(ctx context.Context, f Find) (Found, error) {
	take := g.db.BriefSnapshot // so that no export or backup holds it up
	if f.Scan {
		take = g.db.Snapshot
	}
	v, err := viewOf(ctx, take)
	if err != nil {
		return Found{}, err
	}
	defer v.Close()
	return f.run(ctx, v.types, v, &v)
}

// candidate is a vertex that may match, and the place from which a cursor goes on after it.
type candidate struct {
	id, place string
	lookup.Answer
}

const (
	findCursorFormat = 1
	// A page ends early, with a cursor, once it holds this much.
	findPageBytes = 64 << 20
)

func (f Find) run(ctx context.Context, set *types.Set, rows layout.Reader, scannable *view) (found Found, err error) {
	label, labelErr := set.Label(f.Type)
	where, whereErr := value.ParseWhere(string(f.Where))
	limit, limitErr := valid.Page(f.Limit)
	if err := cmp.Or(labelErr, whereErr, limitErr); err != nil {
		return found, err
	}
	p, err := choosePlan(label, where, f.OrderBy)
	scan := err != nil && f.Scan && f.OrderBy == "" && !f.Descending
	if scan && scannable == nil {
		return found, fault.Invalid.Errorf("a transaction cannot scan, since it could not tell that nothing has been added: use an index")
	} else if err != nil && !scan {
		return found, err
	}
	scope := findScope(label.ID, p.index.ID, f.Descending, where)
	var after string
	if f.Cursor != "" {
		body, ok := enc.Unseal(f.Cursor, scope)
		if !ok || len(body) < 2 || body[0] != findCursorFormat || !p.holds(body[1:], scan) {
			return found, fault.Invalid.Errorf("the cursor %s is damaged, or is from another query or index: pass next_cursor exactly as it came", fault.Quote(f.Cursor))
		}
		after = body[1:]
	}
	candidates := p.candidates(ctx, rows, after, limit+1, f.Descending)
	if scan {
		candidates = scannable.candidates(ctx, after)
	}
	size := 0
	for c, err := range candidates {
		switch {
		case err != nil:
			return Found{}, err
		case c.Vertex.Label != label.ID || !where.Match(c.Vertex.Props):
		case len(found.Vertices) == limit || size > findPageBytes:
			found.NextCursor = enc.Seal(append([]byte{findCursorFormat}, after...), scope)
			return found, nil
		default:
			found.Vertices = append(found.Vertices, Vertex{ID: c.id, Type: label.Name, Props: Props(c.Vertex.Props), Version: c.Version})
			after, size = c.place, size+len(c.Vertex.Props)
		}
	}
	return found, nil
}

// findScope is what a cursor is sealed to. Callers keep cursors, so this text must never change.
func findScope(label, index uint32, descending bool, where value.Where) string {
	conditions := make([]string, len(where))
	for i, c := range where {
		conditions[i] = fmt.Sprintf("{%s %s %s %t}", c.Field, c.Low, c.High, c.Equal)
	}
	return fmt.Sprintf("find%d %d %t [%s]", label, index, descending, strings.Join(conditions, " "))
}

// plan is the part of an index that holds every match.
type plan struct {
	index types.Index
	row   kcv.Row
	kcv.Slice
	score int // higher for a plan that reads less
}

// holds reports whether a cursor's place can have come from the plan, or else from a scan.
func (p plan) holds(place string, scan bool) bool {
	if scan {
		return len(place) <= valid.MaxID
	}
	return len(place) <= orderedBytes+valid.MaxID && place >= p.Start && (p.End == "" || place < p.End)
}

func choosePlan(label *types.Label, where value.Where, orderBy string) (best plan, err error) {
	var unready error
	for _, x := range label.Indexes {
		if p := planFor(x, where, orderBy); p.score > 0 && x.Ready() != nil {
			unready = x.Ready()
		} else if p.score > best.score {
			best = p
		}
	}
	if best.score > 0 {
		return best, nil
	}
	var have []string
	for _, x := range label.Indexes {
		have = append(have, x.Name+" on "+strings.Join(x.On, " and "))
	}
	way := "declare one (ordered, for a range or a prefix), or pass scan to read the whole graph"
	if orderBy != "" {
		way = "declare an ordered one whose fields before " + orderBy + " are all fixed by where"
	}
	return best, cmp.Or(unready, fault.Invalid.Errorf("no index of %s serves this query (it has %s): %s", label.Name, cmp.Or(strings.Join(have, "; "), "none"), way))
}

// planFor returns a plan with the score 0 if the index does not serve.
func planFor(x types.Index, where value.Where, orderBy string) plan {
	var keys string
	var next *value.Condition
	fixed, whole := 0, true
	for ; fixed < len(x.On); fixed++ {
		i := slices.IndexFunc(where, func(c value.Condition) bool { return c.Field == x.On[fixed] })
		if i >= 0 && (!where[i].Equal || x.On[fixed] == orderBy) {
			next = &where[i]
		}
		if i < 0 || next != nil {
			break
		}
		keys, whole = keys+where[i].Low, whole && where[i].Low != value.Null
	}
	whole = whole && fixed == len(x.On) && orderBy == ""
	switch {
	case whole && x.Unique:
		return plan{x, hashedRow(x.ID, keys), kcv.Column(""), 1000}
	case whole && !x.Ordered:
		return plan{x, hashedRow(x.ID, keys), kcv.Slice{}, 2*fixed + 1}
	case !x.Ordered, orderBy != "" && (fixed == len(x.On) || x.On[fixed] != orderBy), orderBy == "" && fixed == 0 && next == nil && len(where) > 0:
		return plan{}
	}
	p := plan{x, orderedRow(x.ID), kcv.Slice{Start: keys, End: keys + value.Past}, 2*fixed + 1}
	if next != nil {
		p.Start, p.End, p.score = keys+next.Low, keys+next.High, p.score+1
	}
	if p.Start = cutKeys(p.Start); len(p.End) > orderedBytes {
		p.End = cutKeys(p.End) + value.Past
	}
	return p
}

// candidates yields the vertices of the plan's entries past a cursor, each one once.
func (p plan) candidates(ctx context.Context, rows layout.Reader, after string, page int, descending bool) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		// Arrays give a vertex several entries. It is yielded at the first, and read only until that is known.
		firsts := map[string]string{}
		s := p.Slice
		for s.Limit, s.Reverse = min(page, 256), descending; ; s.Limit = 256 {
			if after != "" && descending {
				s.End = after
			} else if after != "" {
				s.Start = after + "\x00"
			}
			entries, vertices, err := p.read(ctx, rows, s, firsts)
			if err != nil {
				yield(candidate{}, err)
				return
			}
			for _, e := range entries {
				c := candidate{e.Value, e.Column, vertices[e.Value]}
				if firsts[c.id] == "" && p.row == orderedRow(p.index.ID) && strings.Contains(c.Vertex.Props, "[") {
					firsts[c.id] = p.first(c, descending)
				}
				if after = c.place; cmp.Or(firsts[c.id], c.place) == c.place && !yield(c, nil) {
					return
				}
			}
			if len(entries) < s.Limit || p.Single() {
				return
			}
		}
	}
}

func (p plan) read(ctx context.Context, rows layout.Reader, s kcv.Slice, firsts map[string]string) ([]kcv.Entry, map[string]lookup.Answer, error) {
	results, err := rows.Read(ctx, kcv.Query{Row: p.row, Slice: s})
	if err != nil {
		return nil, nil, err
	}
	entries := results[0].Entries
	if owner := results[0].Header.Data; owner != "" {
		entries = []kcv.Entry{{Value: owner}}
	}
	var queries []lookup.Query
	vertices := map[string]lookup.Answer{}
	for _, e := range entries {
		if _, asked := vertices[e.Value]; !asked && firsts[e.Value] == "" {
			vertices[e.Value], queries = lookup.Answer{}, append(queries, lookup.Query{Kind: lookup.Vertex, ID: e.Value})
		}
	}
	answers := make([]lookup.Answer, len(queries))
	err = lookup.Storage{Reader: rows}.Read(ctx, queries, answers)
	for i, q := range queries {
		vertices[q.ID] = answers[i]
	}
	return entries, vertices, err
}

// first returns the first of a vertex's entries in the plan, which may lie before the cursor.
func (p plan) first(c candidate, descending bool) string {
	entries, _ := indexEntries(p.index, c.id, value.Parse(c.Vertex.Props))
	for _, e := range entries {
		if e.row == p.row && e.column >= p.Start && e.column < p.End && (e.column > c.place) == descending {
			c.place = e.column
		}
	}
	return c.place
}

// candidates yields every vertex whose id is past a cursor.
func (v view) candidates(ctx context.Context, after string) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		if after != "" {
			after += "\x01"
		}
		for it, err := range v.items(ctx, after, "") {
			c := candidate{it.id, it.id, lookup.Answer{Version: it.version, Vertex: it.vertex.Visible()}}
			if (err != nil || c.Vertex.Label != 0) && !yield(c, err) {
				return
			}
		}
	}
}
