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
