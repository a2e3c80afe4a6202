package snapshot

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// Elsewhere says what may lead to an id without being stored with it. Only a pass over the whole graph finds that.
type Elsewhere struct {
	set *types.Set
	// tombstones is set while those of every type may be at their from end only, as in format 1.
	tombstones bool
	// catalog counts the catalogue's one-way types, whose edges are about its own ids alone.
	catalog bool
}

// FindElsewhere returns the Elsewhere of an id that is not the catalogue's.
func FindElsewhere(ctx context.Context, set *types.Set, rows layout.Reader) (Elsewhere, error) {
	if set.Upgraded() {
		return OneWay(set), nil
	}
	tombstones, err := engine.MayHaveTombstones(ctx, set, rows)
	return Elsewhere{set: set, tombstones: tombstones}, err
}

// OneWay is FindElsewhere for a caller that has no use for tombstones.
func OneWay(set *types.Set) Elsewhere { return Elsewhere{set: set} }

// Any reports whether the pass is needed.
func (e Elsewhere) Any() bool {
	return e.tombstones || slices.ContainsFunc(e.set.Edges, func(t types.Edge) bool { return e.oneWay(&t) })
}

// Has reports whether an item of a type is one that the pass is to find for the id that it leads to.
func (e Elsewhere) Has(it Item, t *types.Edge) bool {
	if t == nil || it.List.Parked() {
		return false
	}
	return e.oneWay(t) || (e.tombstones && it.Deleted && !it.Second(t))
}

func (e Elsewhere) oneWay(t *types.Edge) bool {
	return t.OneWay && (e.catalog || !e.set.CatalogEdge(t))
}

// Second reports whether an edge or a tombstone of a type is the copy at its to end.
func (it Item) Second(t *types.Edge) bool {
	return it.List.Incoming() || (t != nil && t.Symmetric && it.OtherID() < it.ID)
}

// TombstoneIn returns the tombstone in a cell of the edge store, if it holds one.
func TombstoneIn(c kcv.Cell) (it Item, ok bool) {
	peer, t, ok := list.Cell(c).Tombstone()
	if !ok {
		return Item{}, false
	}
	id, code, _ := layout.SplitKey(c.Key)
	return Item{ID: id, List: code, Edge: list.Edge{Place: list.Place{Time: t.Time, Peer: peer}, Updated: t.Expires}, Deleted: true}, true
}

// EachItemOrTombstone is EachItem, with tombstones.
func EachItemOrTombstone(c kcv.Cell, visit func(Item) bool) (more bool, err error) {
	if it, ok := TombstoneIn(c); ok {
		return visit(it), nil
	}
	return EachItem(c, visit)
}
