package engine

import (
	"context"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// defaultTombstones is how long an IfNewer delete is remembered in a type that declares no tombstones.
const defaultTombstones = 7 * 24 * time.Hour

// tombstonesRow has data once such a delete has been made. A tombstone is kept at one end only, so
// finding those of an id reads the whole graph, which this spares a graph that has none.
var tombstonesRow = kcv.Row{Store: layout.SystemRows, Key: "tombstones"}

// mayHaveTombstones reports whether a pass over the graph could find any.
func mayHaveTombstones(ctx context.Context, set *types.Set, rows layout.Reader) (bool, error) {
	if slices.ContainsFunc(set.Edges, func(t types.Edge) bool { return t.Tombstones > 0 }) {
		return true, nil
	}
	results, err := rows.Read(ctx, kcv.Query{Row: tombstonesRow, Slice: kcv.Column("")})
	return err == nil && results[0].Header.Data != "", err
}

// noteTombstones sets tombstonesRow if a transaction needs that. It takes a commit of its own, since
// the transaction may be for another database, and comes first, so that no purge can miss the tombstone.
func (g *Graph) noteTombstones(ctx context.Context, schema *types.View, t *transaction) error {
	undeclared := func(op Op) bool {
		del, isDelete := op.(DeleteEdge)
		if !isDelete || !del.IfNewer {
			return false
		}
		var side types.Side
		err := schema.Use(ctx, func(set *types.Set) (err error) {
			side, err = set.Side(del.Type)
			return err
		})
		return err == nil && side.Tombstones == 0 // the commit reports a type that is unknown
	}
	if g.tombstonesNoted.Load() == schema.Epoch || !slices.ContainsFunc(t.ops, undeclared) {
		return nil
	}
	err := g.enqueue(ctx, &transaction{ops: []Op{internal(func(d *draft) (Effect, error) {
		d.setData(d.row(tombstonesRow), "some")
		return Effect{}, nil
	})}})[0].Err
	if err == nil {
		g.tombstonesNoted.Store(schema.Epoch)
	}
	return err
}
