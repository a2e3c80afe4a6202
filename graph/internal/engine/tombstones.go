package engine

import (
	"context"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// DefaultTombstones is how long an IfNewer delete is remembered in a type that declares no tombstones.
const DefaultTombstones = 7 * 24 * time.Hour

// tombstonesRow has data once such a delete has been made. A tombstone is kept at one end only, so
// finding those of an id reads the whole graph, which this spares a graph that has none.
var tombstonesRow = kcv.Row{Store: layout.SystemRows, Key: "tombstones"}

// NoteTombstones is the Func that must be committed before the first such delete.
func NoteTombstones(d *Draft) (Effect, error) {
	d.Row(tombstonesRow).SetData("some")
	return Effect{}, nil
}

// MayHaveTombstones reports whether a pass over the graph could find any.
func MayHaveTombstones(ctx context.Context, set *types.Set, rows layout.Reader) (bool, error) {
	if slices.ContainsFunc(set.Edges, func(t types.Edge) bool { return t.Tombstones > 0 }) {
		return true, nil
	}
	results, err := rows.Read(ctx, layout.HeaderOf(tombstonesRow))
	return err == nil && results[0].Header.Data != "", err
}

// Tombstone returns that of the edge, even if it has expired.
func (e *Edge) Tombstone() list.Tombstone {
	h := e.live().halves[0]
	if e.now.Exists() {
		return list.Tombstone{}
	}
	return h.list.header.Tombstone(h.list.row, h.peer)
}

// RememberDelete leaves a tombstone of a delete at a time, for so many microseconds, if any. It keeps
// one of a later delete.
func (e *Edge) RememberDelete(at, lifetime int64) {
	if lifetime == 0 {
		return
	}
	now := e.draft().Now
	if t := e.Tombstone(); t.Expires <= now || t.Time < at {
		list.SetTombstone(e.halves[0].list.row, e.halves[0].peer, list.Tombstone{Time: at, Expires: now + lifetime})
	}
}
