package jobs

import (
	"context"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// upgradePhase is the one pass that brings the rows of format 1 to format 2. Every database is fenced before its first
// step, and writers keep to format 2 from then on, so it need only find what was there before.
func upgradePhase(set *types.Set) phase {
	return phase{store: layout.EdgeStore, visit: func(c kcv.Cell) ([]engine.Op, error) {
		if it, ok := snapshot.TombstoneIn(c); ok {
			if t := set.Edge(it.List.Type()); t == nil || t.OneWay || it.Second(t) {
				return nil, nil
			}
			return onTombstone(set, it, copyTombstone), nil
		}
		id, code, ok := layout.SplitKey(c.Key)
		switch {
		case !ok: // which a check reports
		case set.Gone(code.Type()): // which its own job frees
		case code == layout.VertexRow && c.Value != "":
			return []engine.Op{listVertex(id)}, nil
		case code != layout.VertexRow && list.Cell(c).Unconverted():
			// A list converts its first edges. Those before this one are gone, and none is added, so that takes this one.
			return []engine.Op{do(func(d *engine.Draft) { d.ConvertList(id, code, 1) })}, nil
		}
		return nil, nil
	}}
}

func listVertex(id string) engine.Op {
	return do(func(d *engine.Draft) {
		if v := d.Vertex(id); v.Label != 0 {
			d.Row(index.TypeRow(v.Label)).Put(id, "")
		}
	})
}

// copyTombstone stores a tombstone at its to end too. If an end is being purged it removes it instead: the purge may
// have passed that end's rows already, and stops looking elsewhere when the upgrade ends.
func copyTombstone(d *engine.Draft, e *engine.Edge) {
	t := e.StoredTombstone()
	switch {
	case t == list.Tombstone{}:
	case d.EdgeMark(e.EdgeID) == engine.Purging:
		e.SetTombstone(list.Tombstone{})
	default:
		e.SetTombstone(t)
	}
}

// AwaitUpgrade returns once the graph has no upgrade under way, or its job cannot go on. It reports the job as it goes.
func (r *Runner) AwaitUpgrade(ctx context.Context, report func(engine.Job)) error {
	return r.awaitEach(ctx, report, func(set *types.Set) string { return set.Upgrade })
}
