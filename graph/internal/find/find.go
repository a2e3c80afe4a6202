// Package find reads vertices by their properties: it plans which part of which index serves a query,
// and reads that.
package find

import (
	"cmp"
	"context"
	"fmt"
	"iter"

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
)

// Query asks for the vertices of a type: see graph.Find.
type Query struct {
	Type, Where, OrderBy string
	Descending           bool
	Limit                int
	Cursor               string
	Scan                 bool
	// Now is the time by which vertices have expired.
	Now int64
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
	exact, whereErr := value.ParseWhere(q.Where)
	limit, limitErr := valid.Page(q.Limit)
	if err := cmp.Or(labelErr, whereErr, limitErr); err != nil {
		return "", err
	}
	folded, err := value.ParseFolded(q.Where, foldedFields(label))
	if err != nil {
		return "", err
	}
	p, err := choosePlan(label, exact, folded, q.OrderBy)
	scan := err != nil && q.Scan && q.OrderBy == "" && !q.Descending
	if scan && v == nil {
		return "", fault.Invalid.Errorf("a transaction cannot scan, since it could not tell that nothing has been added: use an index")
	} else if err != nil && !scan {
		return "", err
	}
	if scan {
		p = plan{where: folded, parts: []part{{row: index.TypeRow(label.ID)}}}
	}
	scope := cursorScope(label.ID, p.index.ID, q.Descending, p.where)
	if p.merged {
		scope += " merged"
	}
	var after string
	if q.Cursor != "" {
		body, ok := enc.Unseal(q.Cursor, scope)
		if !ok || len(body) < 2 || body[0] != cursorFormat || len(body[1:]) > p.maxPlace() {
			return "", fault.Invalid.Errorf(
				"the cursor %s is damaged, or is from another query or index: pass next_cursor exactly as it came", fault.Quote(q.Cursor))
		}
		after = body[1:]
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
		case c.Vertex.Label != label.ID || set.VertexExpired(c.Vertex, q.Now) || !p.where.Match(c.Vertex.Props):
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
	return fmt.Sprintf("find%d %d %t %s", label, index, descending, where)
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
