package snapshot

import (
	"context"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/valid"
)

// Each export yields until yield returns false. An edge that it yields leads from its ID to its peer.

// each yields the items of the whole graph that pick wants, and reports whether it came to the end.
func (v View) each(ctx context.Context, pick, yield func(Item) bool) (more bool, _ error) {
	for it, err := range v.Items(ctx, "", "") {
		if err != nil || (pick(it) && !yield(it)) {
			return false, err
		}
	}
	return true, nil
}

// Elements yields every vertex in sight, and then every edge.
func (v View) Elements(ctx context.Context, yield func(Item) bool) error {
	more, err := v.each(ctx, func(it Item) bool { return it.Vertex.Visible().Label != 0 }, yield)
	if !more {
		return err
	}
	_, err = v.each(ctx, func(it Item) bool {
		t := v.Schema.Edge(it.List.Type())
		return t != nil && it.First(types.Side{Edge: t})
	}, yield)
	return err
}

// Edges yields edges of a type or an inverse: those in sight, or with hidden those out of sight. With an
// id, it yields those that are stored with that id, and unless hidden is set, whether in sight or not.
func (v View) Edges(ctx context.Context, edgeType, id string, hidden bool, yield func(Item) bool) error {
	side, err := v.Schema.Side(edgeType)
	if err != nil {
		return err
	}
	ids := []string{id}
	switch {
	case id != "":
		err = valid.ID("id", id)
	case hidden:
		ids, err = v.markedIDs(ctx) // a parked edge is stored with both of its ends
	default:
		_, err = v.each(ctx, func(it Item) bool { return it.First(side) }, yield)
		return err
	}
	if err != nil {
		return err
	}
	done := map[string]bool{}
	for _, near := range ids {
		start, end := layout.KeysOf(near)
		for it, err := range v.Items(ctx, start, end) {
			if err != nil {
				return err
			}
			far := it.OtherID()
			repeated := done[far] || (far == near && it.List.Incoming())
			if it.List.Type() != side.ID || repeated || (hidden && !it.List.Parked()) {
				continue
			}
			if it.List.Incoming() != side.Reversed || (side.Symmetric && far < near) {
				it = it.reversed()
			}
			if !yield(it) {
				return nil
			}
		}
		done[near] = true
	}
	return nil
}

func (v View) markedIDs(ctx context.Context) (ids []string, _ error) {
	row := engine.MarksRow
	for c, err := range v.Scan(ctx, row.Store, row.Key, row.Key+"\x00") {
		if err != nil {
			return nil, err
		}
		if c.Column != "" {
			ids = append(ids, c.Column)
		}
	}
	return ids, nil
}

// Held yields all that is stored about an id, in sight or not, tombstones included. An edge comes in its
// type's own direction or, if that is symmetric, from the id. A symmetric tombstone comes from its smaller end.
func (v View) Held(ctx context.Context, id string, yield func(Item) bool) error {
	if err := valid.ID("id", id); err != nil {
		return err
	}
	elsewhere, err := v.heldElsewhere(ctx, id)
	if err != nil {
		return err
	}
	start, end := layout.KeysOf(id)
	ranges := [][2]string{{start, end}}
	if elsewhere.Any() {
		ranges = append(ranges, [2]string{"", start}, [2]string{end, ""})
	}
	offer := func(it Item) bool {
		t := v.Schema.Edge(it.List.Type())
		if !isHeld(it, t, id, elsewhere) {
			return true
		}
		if it.List.Incoming() || (it.Deleted && it.Second(t)) {
			it = it.reversed()
		}
		return yield(it)
	}
	for _, r := range ranges {
		for c, err := range v.Scan(ctx, layout.EdgeStore, r[0], r[1]) {
			if err != nil {
				return err
			}
			if more, err := EachItemOrTombstone(c, offer); err != nil || !more {
				return err
			}
		}
	}
	return nil
}

func (v View) heldElsewhere(ctx context.Context, id string) (Elsewhere, error) {
	results, err := v.Read(ctx, layout.HeaderOf(layout.Row(id, layout.VertexRow)))
	if err != nil {
		return Elsewhere{}, err
	}
	vertex, _ := layout.DecodeVertex(id, results[0].Header.Data) // the scan reports damage
	elsewhere, err := FindElsewhere(ctx, v.Schema, v)
	elsewhere.catalog = valid.CatalogID(id) || v.Schema.CatalogLabel(vertex.Label)
	return elsewhere, err
}

// isHeld reports whether an item of a type is the one copy by which Held gives something about an id.
func isHeld(it Item, t *types.Edge, id string, elsewhere Elsewhere) bool {
	switch {
	case it.ID != id:
		return elsewhere.Has(it, t, id)
	case it.Deleted && it.Second(t) && elsewhere.tombstones:
		return false
	}
	return !it.List.Incoming() || it.OtherID() != id
}
