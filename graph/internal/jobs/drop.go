package jobs

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// dropPass is a pass over one database, for the vertices of a dropped type or else for its rows.
type dropPass struct {
	phase
	database int
	vertices bool
}

// dropPasses puts the vertices first, since they are found by an index.
func dropPasses(j engine.Job, dropped types.Dropped) (passes []dropPass) {
	if dropped.Label != 0 {
		passes = append(passes, dropPass{phase: verticesOf(j), vertices: true})
	}
	for _, n := range append([]int{0}, dropped.Databases...) {
		if dropped.Edge != 0 {
			passes = append(passes, dropPass{phase: phase{store: layout.EdgeStore}, database: n})
		}
		for _, number := range dropped.Indexes {
			start, end := index.Keys(number)
			passes = append(passes, dropPass{phase: phase{store: layout.IndexStore, start: start, end: end}, database: n})
		}
	}
	return passes
}

// planDrop plans a step of the job that frees the rows of a dropped type.
func (r *Runner) planDrop(ctx context.Context, j engine.Job, set *types.Set, maxOps int) (p plan, _ error) {
	isOwn := func(d types.Dropped) bool { return d.Job == j.ID }
	var dropped types.Dropped
	if i := slices.IndexFunc(set.Dropped, isOwn); i >= 0 {
		dropped = set.Dropped[i]
	}
	passes := dropPasses(j, dropped)
	p.Progress = j.Progress
	s := step{maxOps: maxOps}
	for p.Phase < len(passes) {
		s.Progress = engine.Progress{Key: p.Key, Column: p.Column}
		s.ended = false
		ops, err := r.gatherDropped(ctx, set, dropped, passes[p.Phase], &s)
		if err != nil {
			return p, err
		}
		p.ops = append(p.ops, ops...)
		p.Key, p.Column = s.Key, s.Column
		if !s.ended {
			break
		}
		p.Phase++
	}
	p.scanned, p.changed = s.cells, []int{len(s.ops)}
	p.ended = p.Phase >= len(passes)
	if p.ended && dropped.Ranked {
		if err := r.ranker.RetireAll(ctx, set); err != nil {
			return p, err
		}
	}
	if p.ended {
		p.then = func(d *engine.Draft) {
			next := d.NextSchema()
			next.Dropped = slices.DeleteFunc(slices.Clone(next.Dropped), isOwn)
			d.SetSchema(next)
		}
	}
	return p, nil
}

// gatherDropped goes on with a pass until the step is full. Only this job writes the rows, so one that the step
// has read to its end has nothing else, and can be erased.
func (r *Runner) gatherDropped(ctx context.Context, set *types.Set, dropped types.Dropped, pass dropPass, s *step) ([]engine.Op, error) {
	part, err := r.parts.At(ctx, pass.database)
	if err != nil {
		return nil, err
	}
	var keys []string
	columns := map[string][]string{}
	pass.visit = func(c kcv.Cell) ([]engine.Op, error) {
		if pass.vertices && !dropped.HasVertex(c) || !pass.vertices && !dropped.Holds(kcv.Row{Store: pass.store, Key: c.Key}) {
			return nil, nil
		}
		if len(keys) == 0 || keys[len(keys)-1] != c.Key {
			keys = append(keys, c.Key)
		}
		if c.Column != "" {
			columns[c.Key] = append(columns[c.Key], c.Column)
		}
		return []engine.Op{nil}, nil // which only counts towards the step's bound
	}
	if err := s.gather(ctx, set, part.DB, []phase{pass.phase}); err != nil || len(keys) == 0 {
		return nil, err
	}
	unfinished := string(s.Key)
	free := do(func(d *engine.Draft) {
		if pass.vertices {
			d.FreeVertices(dropped.Label, keys)
			return
		}
		for _, key := range keys {
			d.FreeRow(kcv.Row{Store: pass.store, Key: key}, columns[key], key != unfinished)
		}
	})
	if pass.database != 0 {
		free = placed{Op: free, database: pass.database}
	}
	return []engine.Op{free}, nil
}

// stepDrop takes a step of the freeing of a dropped type, if there is one. A purge ends only once there is none, since
// any of its rows may name the id.
func (r *Runner) stepDrop(ctx context.Context, set *types.Set) (none bool, _ error) {
	if len(set.Dropped) == 0 {
		return true, nil
	}
	j, err := r.Get(ctx, set.Dropped[0].Job)
	if err != nil {
		return false, err
	}
	return false, r.stepUnlessMoved(ctx, j)
}
