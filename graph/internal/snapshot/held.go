package snapshot

import (
	"context"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// Subject says what Held is to give.
type Subject struct {
	ID string
	// Private adds the edges of private types that others have to the id, or to what it owns.
	Private bool
}

// Held yields all that is stored about an id and then about each id that it owns, in sight or not, tombstones included. Each
// thing comes once. An edge comes in its type's own direction or, if that is symmetric, from one of those ids. A symmetric tombstone
// comes from its smaller end.
func (v View) Held(ctx context.Context, s Subject, yield func(Item) bool) error {
	if err := valid.ID("id", s.ID); err != nil {
		return err
	}
	h := &held{View: v, Subject: s, has: map[string]bool{s.ID: true}, ids: []string{s.ID}, yield: yield}
	defer h.memory.Release(ctx)
	if err := h.findElsewhere(ctx); err != nil {
		return err
	}
	if err := h.findOwned(ctx); err != nil {
		return err
	}
	for _, id := range h.ids {
		start, end := layout.KeysOf(id)
		if more, err := h.scan(ctx, start, end, h.inOwnRows); !more {
			return err
		}
	}
	if !h.elsewhere.Any() {
		return nil
	}
	_, err := h.scan(ctx, "", "", h.inOtherRows)
	return err
}

// held is the state of one export. It keeps the ids, and nothing of their vertices or edges.
type held struct {
	View
	Subject
	elsewhere Elsewhere
	yield     func(Item) bool

	ids    []string // the subject and what it owns, nearest first
	has    map[string]bool
	memory memory.Holding
}

// idBytes is about what an id takes in ids and has, beside its text.
const idBytes = 80

func (h *held) findElsewhere(ctx context.Context) error {
	results, err := h.Read(ctx, layout.HeaderOf(layout.Row(h.ID, layout.VertexRow)))
	if err != nil {
		return err
	}
	vertex, _ := layout.DecodeVertex(h.ID, results[0].Header.Data) // the scan reports damage
	h.elsewhere, err = FindElsewhere(ctx, h.Schema, h.View)
	h.elsewhere.catalog = valid.CatalogID(h.ID) || h.Schema.CatalogLabel(vertex.Label)
	return err
}

func (h *held) findOwned(ctx context.Context) error {
	for next := 0; next < len(h.ids); {
		owners := h.ids[next:min(next+IDsAtOnce, len(h.ids))]
		next += len(owners)
		all, err := ReadOwningLists(ctx, h.View, h.Schema, owners)
		if err != nil {
			return err
		}
		var cells []kcv.Cell
		for _, lists := range all {
			if lists.Short {
				cells = append(cells, lists.Headers...)
			} else if err := h.addLong(ctx, lists); err != nil {
				return err
			}
		}
		if err := h.add(ctx, cells...); err != nil {
			return err
		}
	}
	return nil
}

func (h *held) addLong(ctx context.Context, lists OwningLists) error {
	for _, header := range lists.Headers {
		for c, err := range h.Scan(ctx, layout.EdgeStore, header.Key, header.Key+"\x00") {
			if err == nil {
				err = h.add(ctx, c)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// add adds the ids that the edges in some cells own, but for those that are reserved.
func (h *held) add(ctx context.Context, cells ...kcv.Cell) error {
	var vertices []kcv.Query
	for _, c := range cells {
		edges, err := OwningEdges(h.Schema, c, h.Now)
		if err != nil {
			return err
		}
		for _, e := range edges {
			if !h.has[e.To] {
				vertices = append(vertices, layout.HeaderOf(layout.Row(e.To, layout.VertexRow)))
			}
		}
	}
	for queries := range slices.Chunk(vertices, IDsAtOnce) {
		results, err := h.Read(ctx, queries...)
		for i := 0; i < len(results) && err == nil; i++ {
			id, _, _ := layout.SplitKey(queries[i].Key)
			vertex, _ := layout.DecodeVertex(id, results[i].Header.Data) // the scan reports damage
			if !h.has[id] && !h.Schema.Reserved(id, vertex.Label) {
				id = strings.Clone(id)
				h.has[id] = true
				h.ids = append(h.ids, id)
				err = h.memory.Add(ctx, len(id)+idBytes)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scan yields the items in a range of keys that pick wants, and reports whether it came to the end.
func (h *held) scan(ctx context.Context, start, end string, pick func(Item, *types.Edge) bool) (more bool, _ error) {
	offer := func(it Item) bool {
		t := h.Schema.Edge(it.List.Type())
		if !pick(it, t) {
			return true
		}
		if it.List.Incoming() || (it.Deleted && it.Second(t)) {
			it = it.reversed()
		}
		if t != nil && t.Private && !h.Private && !h.has[it.ID] {
			return true
		}
		return h.yield(it)
	}
	for c, err := range h.Scan(ctx, layout.EdgeStore, start, end) {
		if err != nil {
			return false, err
		}
		if more, err := EachItemOrTombstone(c, offer); err != nil || !more {
			return false, err
		}
	}
	return true, nil
}

// inOwnRows reports whether an item in the rows of one of the ids is the one copy that is to be given.
func (h *held) inOwnRows(it Item, t *types.Edge) bool {
	firstIsGiven := h.has[it.OtherID()] || (it.Deleted && h.elsewhere.tombstones)
	return !it.Second(t) || !firstIsGiven
}

// inOtherRows is the same for the pass over the whole graph.
func (h *held) inOtherRows(it Item, t *types.Edge) bool {
	if !h.elsewhere.Has(it, t) || h.has[it.ID] {
		return false
	}
	if h.Schema.CatalogEdge(t) {
		return it.OtherID() == h.ID
	}
	return h.has[it.OtherID()]
}
