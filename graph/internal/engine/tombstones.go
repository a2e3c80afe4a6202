package engine

import (
	"context"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// DefaultTombstones is how long an IfNewer delete is remembered in a type that declares no tombstones.
const DefaultTombstones = 7 * 24 * time.Hour

// tombstonesRow has data once such a delete has been made. Finding the tombstones that have expired reads
// the whole graph, which this spares a graph that has none.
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

// A tombstone lies where the halves of its edge did, so the rows of an id have all that name it, unless their type is
// one-way. Writes go by the copy at the from end.

// Tombstone returns that of an edge which does not exist, even if it has expired.
func (e *Edge) Tombstone() list.Tombstone {
	live := e.live()
	if e.now.Exists() {
		return list.Tombstone{}
	}
	return live.StoredTombstone()
}

// StoredTombstone returns the first copy that this database has, whatever has become of the edge.
func (e *Edge) StoredTombstone() list.Tombstone { return e.halves[0].tombstone() }

func (h half) tombstone() list.Tombstone { return h.list.header.Tombstone(h.list.row, h.peer) }

// SetTombstone stores that of an edge which is not parked, at both of its ends. The zero Tombstone removes it.
func (e *Edge) SetTombstone(t list.Tombstone) {
	remove := t == list.Tombstone{}
	for _, h := range e.halves {
		if !remove || h.tombstone() != t { // removing what is not there could make a row, whose key names an id
			list.SetTombstone(h.list.row, h.peer, t)
		}
	}
	d := e.draft()
	if e.Owner() != d.Database || e.Mirror() == d.Database {
		return
	}
	change := event.Event{Kind: event.TombstonePut, ID: e.From, Type: e.Type.ID}
	change.Edge = list.Edge{Place: list.Place{Time: t.Time, Peer: e.halves[0].peer}, Updated: t.Expires, Version: 1}
	if remove {
		change.Kind = event.TombstoneDeleted
	}
	d.Emit(change)
}

// RememberDelete leaves a tombstone of a delete at a time, for so many microseconds, if any. It keeps
// one of a later delete.
func (e *Edge) RememberDelete(at, lifetime int64) {
	if lifetime == 0 {
		return
	}
	now := e.draft().Now
	if t := e.Tombstone(); t.Expires <= now || t.Time < at {
		e.SetTombstone(list.Tombstone{Time: at, Expires: now + lifetime})
	}
}
