package schema

import (
	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
)

// Declare stores the types of a schema that differs from the draft's only by new ones. The Ops that follow can use those.
func Declare(d *engine.Draft, extended types.Stored) error {
	with := func(s types.Stored) types.Stored {
		s.Labels, s.Edges, s.LastID = extended.Labels, extended.Edges, extended.LastID
		return s
	}
	next := with(d.NextSchema())
	if err := checkSize(next); err != nil {
		return err
	}
	set, err := types.NewSet(with(d.Schema.Stored))
	if err != nil {
		return err
	}
	startSweeps(d)
	d.SetSchema(next)
	d.Extend(set)
	return nil
}

// startSweeps puts off the first sweep of a new graph, which has nothing to sweep yet.
func startSweeps(d *engine.Draft) {
	if d.Schema.LastID == 0 {
		d.SaveSweep(engine.Sweep{}, engine.SweepInterval)
	}
}
