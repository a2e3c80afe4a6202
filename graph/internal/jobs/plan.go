package jobs

import (
	"context"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
)

// plan is a step of a job that works out its own steps, where others have phases.
type plan struct {
	engine.Progress
	ops []engine.Op
	// then, unless nil, commits with the progress.
	then    func(*engine.Draft)
	scanned int
	changed []int // which ops may fill in as they run
	ended   bool
}

type planner func(*Runner, context.Context, engine.Job, *types.Set, int) (plan, error)

var planners = map[string]planner{
	engine.ExpireJob:          (*Runner).planExpiry,
	engine.CapJob:             (*Runner).planCap,
	engine.DeleteRangeJob:     (*Runner).planDeleteRange,
	engine.DropTypeJob:        (*Runner).planDrop,
	engine.CheckPropertiesJob: (*Runner).planPropertyCheck,
}

// planWith is PlanStep for such a job.
func (r *Runner) planWith(ctx context.Context, planner planner, j engine.Job, set *types.Set, maxOps int) ([]engine.Op, error) {
	p, err := planner(r, ctx, j, set, maxOps)
	if err != nil {
		return nil, err
	}
	ops, err := r.commitPlaced(ctx, set, j.Cause, p.ops)
	if err != nil {
		return nil, err
	}
	// One Op, so that none runs under other types than it was planned for.
	all := engine.Func(func(d *engine.Draft) (engine.Effect, error) {
		if err := sameTypes(d, set); err != nil {
			return engine.Effect{}, err
		}
		for _, op := range ops {
			if _, err := op.Run(d); err != nil {
				return engine.Effect{}, err
			}
		}
		next := j
		next.Runner = r.id
		next.Reason = ""
		next.Progress = p.Progress
		next.Scanned += int64(p.scanned)
		for _, n := range p.changed {
			next.Changed += int64(n)
		}
		if p.ended {
			next.State = engine.JobDone
		}
		d.SaveJob(next)
		if p.then != nil {
			p.then(d)
		}
		return engine.Effect{}, nil
	})
	return []engine.Op{all}, nil
}
