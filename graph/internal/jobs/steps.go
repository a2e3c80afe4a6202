package jobs

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/internal/watch"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// A step is one commit. It ends at the first of these bounds.
const (
	StepOps   = 1000
	stepCells = 20_000
	stepBytes = 4 << 20
)

// ErrJobMoved is for a step that came too late, and did nothing.
var ErrJobMoved = engine.ErrJobMoved

// Step does the next part of a job, and stores its progress in the same commit.
func (r *Runner) Step(ctx context.Context, j engine.Job) (err error) {
	for maxOps := StepOps; ; maxOps /= 4 {
		var ops []engine.Op
		if ops, err = r.PlanStep(ctx, j, max(1, maxOps)); err == nil {
			err = r.CommitStep(ctx, j, ops...)
		}
		if !errors.Is(err, engine.ErrTooMuchWork) || maxOps == 0 {
			break
		}
	}
	if err == nil || errors.Is(err, ErrJobMoved) || ctx.Err() != nil || j.Reason == err.Error() {
		return err
	}
	// Data that an index cannot hold fails its build. Anything else may pass, so it is only noted.
	code := fault.CodeOf(err)
	if j.Kind == engine.BuildIndexJob && (code == fault.Conflict || code == fault.Invalid || code == fault.TooLarge) {
		return r.CommitStep(ctx, j, do(func(d *engine.Draft) { d.DropIndex(j.Index, j.Target, engine.JobFailed, err.Error()) }))
	}
	if j.Kind == engine.CheckPropertiesJob && code == fault.Invalid {
		return r.CommitStep(ctx, j, do(func(d *engine.Draft) { d.EndPropertyCheck(j.ID, engine.JobFailed, err.Error()) }))
	}
	stuck := j
	stuck.Reason = err.Error()
	_ = r.CommitStep(ctx, j, do(func(d *engine.Draft) { d.SaveJob(stuck) })) // the next step notes it again
	return err
}

// stepUnlessMoved is Step for a caller to whom it is all the same who takes the step.
func (r *Runner) stepUnlessMoved(ctx context.Context, j engine.Job) error {
	if j.State != engine.JobRunning {
		return nil
	}
	if err := r.Step(ctx, j); !errors.Is(err, ErrJobMoved) {
		return err
	}
	return nil
}

// do returns an Op that cannot fail.
func do(fn func(*engine.Draft)) engine.Op {
	return engine.Func(func(d *engine.Draft) (engine.Effect, error) {
		fn(d)
		return engine.Effect{}, nil
	})
}

// PlanStep returns the Ops of a job's next step for CommitStep. It commits those for other databases itself.
func (r *Runner) PlanStep(ctx context.Context, j engine.Job, maxOps int) ([]engine.Op, error) {
	set, err := r.parts.First.Schema.Reload(ctx)
	if err != nil {
		return nil, err
	}
	if j.Kind == engine.LoadJob {
		if ops, err := r.planUnload(ctx, j, set); ops != nil || err != nil {
			return ops, err
		}
	}
	// Then no write that began before the job can still reach any database.
	if err := r.outbox.Drain(ctx, set); err != nil {
		return nil, err
	}
	if planner := planners[j.Kind]; planner != nil {
		return r.planWith(ctx, planner, j, set, maxOps)
	}
	elsewhere := snapshot.OneWay(set)
	if j.Kind == engine.PurgeJob {
		if elsewhere, err = snapshot.FindElsewhere(ctx, set, r.parts.First.DB); err != nil {
			return nil, err
		}
	}
	s := step{Progress: j.Progress, maxOps: maxOps}
	var purged []string // beside the job's own id
	if j.Cascade == nil {
		err = s.gather(ctx, set, r.parts.Rows(set), phasesOf(j, set, elsewhere))
	} else {
		j.Cascade, purged, err = r.gatherCascade(ctx, &s, j, set, elsewhere)
	}
	if err != nil {
		return nil, err
	}
	var record []engine.Op
	if j.Kind == engine.PurgeJob {
		if record, err = watch.RecordPurges(ctx, r.parts, append(purged, j.Target)...); err != nil {
			return nil, err
		}
	}
	if s.ended && j.Kind == engine.PurgeJob {
		if s.ended, err = r.stepAbandonedLoad(ctx, set); err != nil {
			return nil, err
		}
	}
	if s.ended && j.Kind == engine.PurgeJob {
		if s.ended, err = r.stepDrop(ctx, set); err != nil {
			return nil, err
		}
	}
	if j.Kind == engine.PurgeJob {
		if err := r.forgetInRankings(ctx, set, &s, j.Target, purged); err != nil {
			return nil, err
		}
	}
	j.Runner = r.id
	j.Reason = ""
	j.Progress = s.Progress
	j.Scanned += int64(s.cells)
	j.Changed += int64(len(s.ops))

	ops := slices.Concat(s.ops, record)
	if s.ended {
		ops = append(ops, lastOps(j, set)...)
	}
	if ops, err = r.commitPlaced(ctx, set, j.Cause, ops); err != nil {
		return nil, err
	}
	return append(ops, engine.Func(func(d *engine.Draft) (engine.Effect, error) {
		if err := sameTypes(d, set); err != nil {
			return engine.Effect{}, err
		}
		d.SaveJob(j)
		if s.ended {
			finish(d, j)
		}
		return engine.Effect{}, nil
	})), nil
}

// CommitStep commits only if the job is still as it was read.
func (r *Runner) CommitStep(ctx context.Context, j engine.Job, ops ...engine.Op) error {
	return r.router.Submit(ctx, &engine.Transaction{Ops: ops, Cause: j.Cause, Guard: func(d *engine.Draft) error {
		if !d.JobUnchanged(j) {
			return ErrJobMoved
		}
		return nil
	}})[0].Err
}

// sameTypes is for a pass that may have read half of a restore, or the columns of a filter that is now dropped.
func sameTypes(d *engine.Draft, set *types.Set) error {
	if !d.Schema.SameTypes(set.Stored) {
		return ErrJobMoved
	}
	return nil
}

// placed is an Op of a job on a type that has databases of its own. It cannot commit with the job's
// progress, so it commits before, and must do no harm if it runs again or late.
type placed struct {
	engine.Op
	database int
	last     bool // it waits until the others have reached both halves of their edges
}

// place puts an Op in the database of an id's list, unless it has been placed.
func place(t *types.Edge, id string, op engine.Op) engine.Op {
	if _, done := op.(placed); done || t == nil || len(t.Databases) == 0 {
		return op
	}
	return placed{Op: op, database: t.Database(id)}
}

// commitPlaced returns the Ops that are left for the first database.
func (r *Runner) commitPlaced(ctx context.Context, set *types.Set, cause event.Cause, ops []engine.Op) (rest []engine.Op, _ error) {
	rounds := [2]map[int][]engine.Op{{}, {}}
	for _, op := range ops {
		if p, ok := op.(placed); !ok {
			rest = append(rest, op)
		} else if p.last {
			rounds[1][p.database] = append(rounds[1][p.database], p.Op)
		} else {
			rounds[0][p.database] = append(rounds[0][p.database], p.Op)
		}
	}
	guard := func(d *engine.Draft) error { return sameTypes(d, set) }
	for _, round := range rounds {
		for n, ops := range round {
			p, err := r.parts.Current(ctx, set, n)
			if err == nil {
				err = p.Committer.Submit(ctx, &engine.Transaction{Ops: ops, Cause: cause, Guard: guard})[0].Err
			}
			if err != nil {
				return nil, err
			}
		}
		if len(round) > 0 {
			if err := r.outbox.Drain(ctx, set); err != nil {
				return nil, err
			}
		}
	}
	return rest, nil
}

// phase is a pass over some rows. It reads without locks, so each Op that it gives must look again.
type phase struct {
	store      string
	start, end string
	visit      func(kcv.Cell) ([]engine.Op, error)
	// listsVertices is set if its rows are a type's index, in whose place it visits the vertices.
	listsVertices bool
}

// step is the work of one commit, as it is gathered.
type step struct {
	engine.Progress
	maxOps int

	ops          []engine.Op
	cells, bytes int
	ended        bool // whether it is the last
}

func (s *step) full() bool {
	return len(s.ops) >= s.maxOps || s.cells >= stepCells || s.bytes >= stepBytes
}

// gather visits cells until the step is full, and moves its Progress past them.
func (s *step) gather(ctx context.Context, set *types.Set, rows kcv.Reader, phases []phase) error {
	for s.Phase < len(phases) {
		p := phases[s.Phase]
		var last kcv.Cell
		cells := p.cells(ctx, rows, max(p.start, string(s.Key)), string(s.Column))
		if p.listsVertices {
			cells = withVertices(ctx, rows, cells)
		}
		for c, err := range cells {
			if err != nil {
				return err
			}
			if s.full() {
				s.Key, s.Column = []byte(c.Key), []byte(c.Column)
				if c.Key == last.Key { // a block that splits meanwhile leaves edges between the two
					s.Column = []byte(last.Column + "\x00")
				}
				return nil
			}
			last = c
			if p.listsVertices {
				c = vertexCell(c)
			}
			ops, err := p.visit(c)
			if err != nil {
				return err
			}
			if p.store == layout.EdgeStore {
				id, code, _ := layout.SplitKey(c.Key)
				for i := range ops {
					ops[i] = place(set.Edge(code.Type()), id, ops[i])
				}
			}
			s.ops = append(s.ops, ops...)
			s.cells++
			s.bytes += len(c.Value)
		}
		s.Progress = engine.Progress{Phase: s.Phase + 1}
	}
	s.ended = true
	return nil
}

// cells is a scan that can start in the middle of a row, which may have millions of columns.
func (p phase) cells(ctx context.Context, rows kcv.Reader, key, column string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		const page = 256
		if p.end != "" && key >= p.end { // the pass has ceased to be needed since it began
			return
		}
		for column != "" {
			results, err := rows.Read(ctx, kcv.Query{Row: kcv.Row{Store: p.store, Key: key}, Slice: kcv.Slice{Start: column, Limit: page}})
			if err != nil {
				yield(kcv.Cell{}, err)
				return
			}
			for _, e := range results[0].Entries {
				column = e.Column + "\x00"
				if !yield(kcv.Cell{Key: key, Entry: e}, nil) {
					return
				}
			}
			if len(results[0].Entries) < page {
				key, column = key+"\x00", ""
			}
		}
		rows.Scan(ctx, p.store, key, p.end)(yield)
	}
}
