// Package find reads vertices by their properties: it plans which part of which index serves a query,
// and reads that.
package find

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// Query asks for the vertices of a type: see graph.Find.
type Query struct {
	Type, Where, OrderBy string
	Descending           bool
	Limit                int
	Cursor               string
	Scan                 bool
}

// Match is a vertex that may match, and the place from which a cursor goes on after it.
type Match struct {
	ID string
	lookup.Answer
	place string
}

const (
	cursorFormat = 1
	// A page ends early, with a cursor, once it holds this much.
	pageBytes = 64 << 20
)

// Run visits one page of vertices, and returns the cursor of the next. Without a view, it cannot scan.
func (q Query) Run(ctx context.Context, set *types.Set, rows layout.Reader, v *snapshot.View, visit func(Match)) (next string, _ error) {
	label, labelErr := set.Label(q.Type)
	where, whereErr := value.ParseWhere(q.Where)
	limit, limitErr := valid.Page(q.Limit)
	if err := cmp.Or(labelErr, whereErr, limitErr); err != nil {
		return "", err
	}
	p, err := choosePlan(label, where, q.OrderBy)
	scan := err != nil && q.Scan && q.OrderBy == "" && !q.Descending
	if scan && v == nil {
		return "", fault.Invalid.Errorf("a transaction cannot scan, since it could not tell that nothing has been added: use an index")
	} else if err != nil && !scan {
		return "", err
	}
	scope := cursorScope(label.ID, p.index.ID, q.Descending, where)
	var after string
	if q.Cursor != "" {
		body, ok := enc.Unseal(q.Cursor, scope)
		if !ok || len(body) < 2 || body[0] != cursorFormat || !p.holds(body[1:], scan) {
			return "", fault.Invalid.Errorf(
				"the cursor %s is damaged, or is from another query or index: pass next_cursor exactly as it came", fault.Quote(q.Cursor))
		}
		after = body[1:]
	}
	if scan {
		p.row = index.TypeRow(label.ID)
	}
	candidates := p.candidates(ctx, rows, after, limit+1, q.Descending)
	if scan && !set.Upgraded() {
		candidates = allVertices(ctx, v, after)
	}
	var found, size int
	var held memory.Holding
	defer held.Release(ctx)
	for c, err := range candidates {
		switch {
		case err != nil:
			return "", err
		case c.Vertex.Label != label.ID || !where.Match(c.Vertex.Props):
		case found == limit || size > pageBytes:
			return enc.Seal(append([]byte{cursorFormat}, after...), scope), nil
		default:
			if err := held.Add(ctx, len(c.Vertex.Props)); err != nil {
				return "", err
			}
			visit(c)
			after = c.place
			found++
			size += len(c.Vertex.Props)
		}
	}
	return "", nil
}

// cursorScope is what a cursor is sealed to. Callers keep cursors, so this text must never change.
func cursorScope(label, index uint32, descending bool, where value.Where) string {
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
	return len(place) <= index.OrderedBytes+valid.MaxID && place >= p.Start && (p.End == "" || place < p.End)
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
	way := "declare one (ordered, for a range or a prefix), or pass scan to read every object of the type"
	if orderBy != "" {
		way = "declare an ordered one whose fields before " + orderBy + " are all fixed by where"
	}
	return best, cmp.Or(unready, fault.Invalid.Errorf("no index of %s serves this query (it has %s): %s",
		label.Name, cmp.Or(strings.Join(have, "; "), "none"), way))
}

// planFor returns a plan with the score 0 if the index does not serve.
func planFor(x types.Index, where value.Where, orderBy string) plan {
	var keys string
	var next *value.Condition
	fixed := 0
	whole := true
	for ; fixed < len(x.On); fixed++ {
		i := slices.IndexFunc(where, func(c value.Condition) bool { return c.Field == x.On[fixed] })
		if i >= 0 && (!where[i].Equal || x.On[fixed] == orderBy) {
			next = &where[i]
		}
		if i < 0 || next != nil {
			break
		}
		keys += where[i].Low
		whole = whole && where[i].Low != value.Null
	}
	whole = whole && fixed == len(x.On) && orderBy == ""
	switch {
	case whole && x.Unique:
		return plan{x, index.HashedRow(x.ID, keys), kcv.Column(""), 1000}
	case whole && !x.Ordered:
		return plan{x, index.HashedRow(x.ID, keys), kcv.Slice{}, 2*fixed + 1}
	case !x.Ordered,
		orderBy != "" && (fixed == len(x.On) || x.On[fixed] != orderBy),
		orderBy == "" && fixed == 0 && next == nil && len(where) > 0:
		return plan{}
	}
	p := plan{x, index.OrderedRow(x.ID), kcv.Slice{Start: keys, End: keys + value.Past}, 2*fixed + 1}
	if next != nil {
		p.Start, p.End = keys+next.Low, keys+next.High
		p.score++
	}
	p.Start = index.Truncate(p.Start)
	if len(p.End) > index.OrderedBytes {
		p.End = index.Truncate(p.End) + value.Past
	}
	return p
}

// candidates yields the vertices of the plan's entries past a cursor, each one once.
func (p plan) candidates(ctx context.Context, rows layout.Reader, after string, page int, descending bool) iter.Seq2[Match, error] {
	return func(yield func(Match, error) bool) {
		// Arrays give a vertex several entries. It is yielded at the first, and read only until that is known.
		firsts := map[string]string{}
		s := p.Slice
		s.Reverse = descending
		for s.Limit = min(page, 256); ; s.Limit = 256 {
			if after != "" && descending {
				s.End = after
			} else if after != "" {
				s.Start = after + "\x00"
			}
			entries, vertices, err := p.read(ctx, rows, s, firsts)
			if err != nil {
				yield(Match{}, err)
				return
			}
			for _, e := range entries {
				c := Match{e.Value, vertices[e.Value], e.Column}
				if firsts[c.ID] == "" && p.row == index.OrderedRow(p.index.ID) && strings.Contains(c.Vertex.Props, "[") {
					firsts[c.ID] = p.first(c, descending)
				}
				after = c.place
				if cmp.Or(firsts[c.ID], c.place) == c.place && !yield(c, nil) {
					return
				}
			}
			if len(entries) < s.Limit || p.Single() {
				return
			}
		}
	}
}

func (p plan) read(
	ctx context.Context, rows layout.Reader, s kcv.Slice, firsts map[string]string,
) ([]kcv.Entry, map[string]lookup.Answer, error) {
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
	for i := range entries {
		e := &entries[i]
		e.Value = cmp.Or(e.Value, e.Column) // a type's own index does not repeat the id
		if _, asked := vertices[e.Value]; !asked && firsts[e.Value] == "" {
			vertices[e.Value] = lookup.Answer{}
			queries = append(queries, lookup.Query{Kind: lookup.Vertex, ID: e.Value})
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
func (p plan) first(c Match, descending bool) string {
	entries, _ := index.Entries(p.index, c.ID, c.Vertex)
	for e := range entries {
		if e.Row == p.row && e.Column >= p.Start && e.Column < p.End && (e.Column > c.place) == descending {
			c.place = e.Column
		}
	}
	return c.place
}

// allVertices yields every vertex whose id is past a cursor. It reads the whole graph, and so needs no index.
func allVertices(ctx context.Context, v *snapshot.View, after string) iter.Seq2[Match, error] {
	return func(yield func(Match, error) bool) {
		if after != "" {
			after += "\x01"
		}
		for it, err := range v.Items(ctx, after, "") {
			c := Match{it.ID, lookup.Answer{Version: it.Version, Vertex: it.Vertex.Visible()}, it.ID}
			if (err != nil || c.Vertex.Label != 0) && !yield(c, err) {
				return
			}
		}
	}
}
