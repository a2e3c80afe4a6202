package scan

import (
	"context"
	"strings"

	"github.com/taograph/taograph/graph/internal/txn"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

const (
	// pageBytes ends a page of headers early.
	pageBytes = 2 << 20
	// maxSkipped is how many bytes a walk reads through, as of a long list, before it starts again beyond them.
	maxSkipped = 32 << 10
)

// Store scans the rows of the edge store, by their headers. It knows the lists of some edge types, and passes over all
// others: so too those that are parked, or staged by a load, or of a dropped type.
type Store struct {
	checked
	edges  map[uint32]*types.Edge
	rows   kcv.Reader
	frozen *txn.Frozen // nil outside a transaction
	source lookup.Source
}

// Store begins such scans. vertices says whether any will be of Vertices.
func (s Scanner) Store(ctx context.Context, set *types.Set, vertices bool, edges []*types.Edge) (_ *Store, err error) {
	store := &Store{checked: checked{Scanner: s, set: set}, edges: map[uint32]*types.Edge{}, rows: s.parts.Rows(set)}
	for _, e := range edges {
		store.edges[e.ID] = e
	}
	if s.tx != nil {
		if store.frozen, err = s.tx.FreezeStore(ctx, vertices, edges); err != nil {
			return nil, err
		}
		store.rows = store.frozen
	}
	store.source = s.source(set, store.rows)
	return store, nil
}

// header is that of a row that holds something.
type header struct {
	id   string
	code layout.List
	kcv.Cell
}

// walk is a place in the store. A visitor may move it on, past the rest of an id's rows.
type walk struct {
	*Store
	at string
}

// visit gives fn the next headers until that has had enough, and reports whether there may be more.
func (w *walk) visit(ctx context.Context, fn func(header) (enough bool, _ error)) (more bool, _ error) {
restart:
	for {
		skipped := 0
		for c, err := range w.rows.Scan(ctx, layout.EdgeStore, w.at, "") {
			if err != nil {
				return false, err
			}
			if c.Key < w.at {
				if skipped += len(c.Key) + len(c.Column) + len(c.Value); skipped > maxSkipped {
					continue restart
				}
				continue
			}
			skipped, w.at = 0, c.Key+"\x00"
			id, code, ok := layout.SplitKey(c.Key)
			if !ok {
				return false, layout.Damaged(c.Key)
			}
			if c.Value == "" {
				continue
			}
			if enough, err := fn(header{id, code, c}); enough || err != nil {
				return true, err
			}
		}
		w.at = txn.PastKeys
		return false, nil
	}
}

// confirm ends a page, which depends on some lists as far as the walk has got.
func (w *walk) confirm(ctx context.Context, codes ...layout.List) error {
	if w.frozen == nil {
		_, err := w.Read(ctx)
		return err
	}
	for _, code := range codes {
		w.frozen.Passed(code, w.at)
	}
	return nil
}

// query returns one about the whole of a list.
func (h header) query(kind lookup.Kind) lookup.Query {
	return lookup.Query{Kind: kind, ID: h.id, List: h.code, Window: list.Newest(0)}
}

// count returns how many edges of a list have not expired.
func (s *Store) count(ctx context.Context, h header) (uint64, error) {
	stored, err := list.DecodeHeader(h.Key, h.Value)
	if err != nil || stored.Count() == 0 || !s.edges[h.code.Type()].Expires() {
		return stored.Count(), err
	}
	if edges, whole := s.inline(h, stored); whole {
		return uint64(len(edges)), nil
	}
	a, err := lookup.One(ctx, s.source, h.query(lookup.Count))
	return a.Count, err
}

// inline returns the unexpired edges in a header, and whether those are all.
func (s *Store) inline(h header, stored list.Header) (edges []list.Edge, whole bool) {
	packed, _ := stored.Inline()
	cutoff := s.set.ListCutoff(h.code, s.parts.Clock.Now().UnixMicro())
	for e := range packed.All() {
		if e.Time > cutoff {
			edges = append(edges, e)
		}
	}
	return edges, stored.Short()
}

// Vertex is an id that has an object or an edge.
type Vertex struct {
	ID string
	// Object has no Label if there is none. It may be Hidden.
	Object  layout.Vertex
	Version uint64
}

// Vertices gives those of the store, in the order of ids. The far end of a one-way edge has no row, and so is not among them.
func (s *Store) Vertices() Pager[Vertex] {
	w := &walk{Store: s}
	return func(ctx context.Context, n int) (page Page[Vertex], err error) {
		bytes := 0
		page.More, err = w.visit(ctx, func(h header) (bool, error) {
			v, found, err := s.vertex(ctx, h)
			if found {
				_, w.at = layout.KeysOf(h.id)
				page.Items = append(page.Items, v)
				bytes += len(v.Object.Props)
			}
			return len(page.Items) >= n || bytes > pageBytes, err
		})
		if err != nil {
			return page, err
		}
		return page, w.confirm(ctx, layout.VertexRow)
	}
}

// vertex returns the one that a row shows to exist. An id's object comes before its lists.
func (s *Store) vertex(ctx context.Context, h header) (v Vertex, found bool, err error) {
	v.ID = strings.Clone(h.id)
	if h.code == layout.VertexRow {
		a := lookup.Answer{}
		if a.Vertex, err = layout.DecodeVertex(h.Key, h.Value); err != nil {
			return v, false, err
		}
		a.DropExpired(s.set, s.parts.Clock.Now().UnixMicro())
		v.Object, v.Version = a.Vertex, h.Version
		return v, v.Object.Label != 0, nil
	}
	if h.code.Parked() || s.edges[h.code.Type()] == nil {
		return v, false, nil
	}
	n, err := s.count(ctx, h)
	return v, n > 0, err
}
