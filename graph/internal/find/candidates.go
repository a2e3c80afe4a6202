package find

import (
	"cmp"
	"context"
	"iter"
	"sort"
	"strings"

	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
)

// candidates yields the vertices of the plan's entries past a cursor, each one once.
func (p plan) candidates(ctx context.Context, rows layout.Reader, after string, page int, descending bool) iter.Seq2[Match, error] {
	return func(yield func(Match, error) bool) {
		// Arrays give a vertex several entries. It is yielded at the first, and read only until that is known.
		firsts := map[string]string{}
		m := newMerger(rows, p.parts, after, page, descending)
		var entries []entry
		for n := min(page, maxRead); ; n = min(4*n, maxRead) {
			var err error
			if len(entries) == 0 {
				entries, err = m.next(ctx)
			}
			batch := entries[:min(n, len(entries))]
			entries = entries[len(batch):]
			vertices, readErr := readVertices(ctx, rows, batch, firsts)
			if err := cmp.Or(err, readErr); err != nil {
				yield(Match{}, err)
				return
			}
			if len(batch) == 0 {
				return
			}
			for _, e := range batch {
				c := Match{e.id, vertices[e.id], e.place}
				if firsts[c.ID] == "" && p.inOrderedRow() && strings.Contains(c.Vertex.Props, "[") {
					firsts[c.ID] = p.first(c, descending)
				}
				if cmp.Or(firsts[c.ID], c.place) == c.place && !yield(c, nil) {
					return
				}
			}
		}
	}
}

func readVertices(ctx context.Context, rows layout.Reader, entries []entry, firsts map[string]string) (map[string]lookup.Answer, error) {
	var queries []lookup.Query
	vertices := map[string]lookup.Answer{}
	for _, e := range entries {
		if _, asked := vertices[e.id]; !asked && firsts[e.id] == "" {
			vertices[e.id] = lookup.Answer{}
			queries = append(queries, lookup.Query{Kind: lookup.Vertex, ID: e.id})
		}
	}
	answers := make([]lookup.Answer, len(queries))
	err := lookup.Storage{Reader: rows}.Read(ctx, queries, answers)
	for i, q := range queries {
		vertices[q.ID] = answers[i]
	}
	return vertices, err
}

// inOrderedRow reports whether a vertex can have several places. In any other row its place is its id.
func (p plan) inOrderedRow() bool { return p.parts[0].row == index.OrderedRow(p.index.ID) }

// first returns the first of a vertex's places in the plan, which may lie before the cursor.
func (p plan) first(c Match, descending bool) string {
	entries, _ := index.Entries(p.index, c.ID, c.Vertex)
	for e := range entries {
		i := sort.Search(len(p.parts), func(i int) bool { return e.Column < p.parts[i].End })
		if i == len(p.parts) || e.Row != p.parts[i].row || e.Column < p.parts[i].Start {
			continue
		}
		if place := strings.TrimPrefix(e.Column, p.parts[i].prefix); (place > c.place) == descending {
			c.place = place
		}
	}
	return c.place
}
