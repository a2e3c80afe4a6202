package jobs

import (
	"context"
	"fmt"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// planPropertyCheck plans a step of the job that checks stored data against a type's changed properties. Writers keep to
// those already, so one pass is enough. Only what seems not to fit, or has its properties elsewhere, gets an Op.
func (r *Runner) planPropertyCheck(ctx context.Context, j engine.Job, set *types.Set, maxOps int) (p plan, err error) {
	declared, found := set.CheckedBy(j.ID)
	if !found {
		return plan{ended: true}, nil
	}
	c := propertyCheck{declared, types.Unchecked(*declared.Properties, declared.Check.Earlier)}
	t := set.Edge(declared.Number)
	pass := verticesOf(j)
	if t != nil {
		pass = phase{store: layout.EdgeStore}
	}
	pass.visit = func(cell kcv.Cell) ([]engine.Op, error) {
		_, code, _ := layout.SplitKey(cell.Key)
		if (t == nil && code != layout.VertexRow) || (t != nil && (code.Type() != t.ID || code.Incoming())) {
			return nil, nil
		}
		return onItems(set, c.op)(cell)
	}
	rechecks := j.Rechecks
	if len(j.Key) == 0 {
		if rechecks, err = r.rechecks(ctx, t); err != nil {
			return p, err
		}
	}
	s := step{Progress: j.Progress, maxOps: maxOps}
	if err := s.gather(ctx, set, r.parts.Rows(set), []phase{pass}); err != nil {
		return p, err
	}
	p = plan{Progress: s.Progress, ops: s.ops, scanned: s.cells}
	if s.ended {
		now, err := r.rechecks(ctx, t)
		if err != nil {
			return p, err
		}
		p.Progress = engine.Progress{}
		p.ended = now == rechecks
	}
	p.then = func(d *engine.Draft) {
		if p.ended {
			d.EndPropertyCheck(j.ID, engine.JobDone, "")
		} else if saved := d.RunningJob(j.ID); saved.Rechecks != rechecks {
			saved.Rechecks = rechecks
			d.SaveJob(saved)
		}
	}
	return p, nil
}

// rechecks returns a number that grows whenever engine.RecheckRow changes in a database of an edge type.
func (r *Runner) rechecks(ctx context.Context, t *types.Edge) (sum uint64, _ error) {
	if t == nil {
		return 0, nil
	}
	databases := t.Databases
	if len(databases) == 0 {
		databases = []int{0}
	}
	for _, n := range databases {
		part, err := r.parts.At(ctx, n)
		if err != nil {
			return 0, err
		}
		results, err := part.DB.Read(ctx, layout.HeaderOf(engine.RecheckRow))
		if err != nil {
			return 0, err
		}
		sum += results[0].Header.Version
	}
	return sum, nil
}

// propertyCheck is the properties of a type that its data may not fit.
type propertyCheck struct {
	types.Declared
	unchecked []types.Property
}

func (c propertyCheck) check(props string) error {
	return engine.CheckFields(c.Name, c.unchecked, props)
}

// op returns nil if an item fits, and otherwise the Op that looks again and fails.
func (c propertyCheck) op(it snapshot.Item, t *types.Edge) engine.Op {
	switch {
	case t == nil && it.Vertex.Label == c.Number && c.check(it.Vertex.Props) != nil:
		return engine.Func(func(d *engine.Draft) (engine.Effect, error) {
			if v := d.LiveVertex(it.ID); v.Label == c.Number {
				return engine.Effect{}, unfit("object "+fault.Quote(it.ID), c.check(v.Props))
			}
			return engine.Effect{}, nil
		})
	case t != nil && (it.Edge.HasStub() || c.check(it.Edge.Props) != nil):
		id := engine.EdgeAt(t, it.ID, it.List, it.Edge.Peer)
		return place(t, id.From, engine.Func(func(d *engine.Draft) (engine.Effect, error) {
			id := d.Rebind(id)
			e := d.Edge(id).Get()
			if parked := d.Edge(id.Park()).Get(); !e.Exists() {
				e = parked
			}
			if !e.Exists() || e.Time <= id.Type.Cutoff(d.Now) || d.EdgeMark(id) >= engine.Deleting {
				return engine.Effect{}, nil
			}
			return engine.Effect{}, unfit(id.String(), c.check(e.Props))
		}))
	}
	return nil
}

func unfit(thing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the %s does not fit: %w", thing, err)
}
