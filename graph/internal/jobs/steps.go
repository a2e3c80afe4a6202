package jobs

import (
	"context"
	"errors"
	"iter"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// A step is one commit. It ends at the first of these bounds.
const (
	stepOps   = 1000
	stepCells = 20_000
	stepBytes = 4 << 20
)

var errJobMoved = fault.Conflict.Errorf("the job or the schema changed during that step")

// phase is a pass over some rows. It reads without locks, so each Op that it gives must look again.
type phase struct {
	store      string
	start, end string
	visit      func(kcv.Cell) ([]Op, error)
}

// step does the next part of a job, and stores its progress in the same commit.
func (g *Graph) step(ctx context.Context, j job) error {
	ops, err := g.planStep(ctx, j)
	if err == nil {
		err = g.commitStep(ctx, j, ops...)
	}
	if errors.Is(err, errTooMuchWork) && j.shrunk < 10 {
		j.shrunk += 2
		return g.step(ctx, j)
	}
	code := fault.CodeOf(err)
	if err == nil || errors.Is(err, errJobMoved) || ctx.Err() != nil || j.Reason == err.Error() {
		return err
	}
	// Data that an index cannot hold fails its build. Anything else may pass, so it is only noted.
	hopeless := j.Kind == buildIndex && (code == fault.Conflict || code == fault.Invalid || code == fault.TooLarge)
	noted := g.commitStep(ctx, j, internal(func(d *draft) (Effect, error) {
		if stuck := j; hopeless {
			d.dropIndex(j.Index, j.Target, JobFailed, err.Error())
		} else {
			stuck.Reason = err.Error()
			d.saveJob(stuck)
		}
		return Effect{}, nil
	}))
	if hopeless {
		return noted
	}
	return err
}

func (g *Graph) planStep(ctx context.Context, j job) ([]Op, error) {
	set, err := g.types.Reload(ctx)
	if err != nil {
		return nil, err
	}
	// Then no write that began before the job can still reach any database.
	if err := g.level(ctx, set); err != nil {
		return nil, err
	}
	j.Runner, j.Reason = g.runner.id, ""
	var anyTombstones bool
	var record []Op
	if j.Kind == markJobs[purging] {
		if anyTombstones, err = mayHaveTombstones(ctx, set, g.db); err != nil {
			return nil, err
		}
		if record, err = g.recordPurges(ctx, j.Target); err != nil {
			return nil, err
		}
	}
	ops, ended, err := j.advance(ctx, set, g.rows(set), j.phases(set, anyTombstones))
	ops = append(ops, record...)
	if ended {
		ops = append(ops, j.lastOps(set)...)
	}
	if err == nil {
		ops, err = g.commitPlaced(ctx, set, ops)
	}
	return append(ops, internal(func(d *draft) (Effect, error) {
		if err := sameTypes(d, set); err != nil {
			return Effect{}, err
		}
		if d.saveJob(j); ended {
			j.finish(d)
		}
		return Effect{}, nil
	})), err
}

// placed is an Op of a job on a type that has databases of its own. It cannot commit with the job's
// cursor, so it commits before, and must do no harm if it runs again or late.
type placed struct {
	Op
	database int
	last     bool // it waits until the others have reached both halves of their edges
}

// place puts an Op in the database of an id's list, unless it has been placed.
func place(t *types.Edge, id string, op Op) Op {
	if _, done := op.(placed); done || t == nil || len(t.Databases) == 0 {
		return op
	}
	return placed{Op: op, database: t.Database(id)}
}

// commitPlaced returns the Ops that are left for the first database.
func (g *Graph) commitPlaced(ctx context.Context, set *types.Set, ops []Op) (rest []Op, _ error) {
	rounds := [2]map[int][]Op{{}, {}}
	for _, op := range ops {
		if p, ok := op.(placed); !ok {
			rest = append(rest, op)
		} else if p.last {
			rounds[1][p.database] = append(rounds[1][p.database], p.Op)
		} else {
			rounds[0][p.database] = append(rounds[0][p.database], p.Op)
		}
	}
	for _, round := range rounds {
		for n, ops := range round {
			p, err := g.current(ctx, set, n)
			if err == nil {
				err = p.enqueue(ctx, &transaction{ops: ops, guard: func(d *draft) error { return sameTypes(d, set) }})[0].Err
			}
			if err != nil {
				return nil, err
			}
		}
		if len(round) > 0 {
			if err := g.level(ctx, set); err != nil {
				return nil, err
			}
		}
	}
	return rest, nil
}

// sameTypes is for a pass that may have read half of a restore, or the columns of a filter that is now dropped.
func sameTypes(d *draft, set *types.Set) error {
	if !d.types.SameTypes(set.Stored) {
		return errJobMoved
	}
	return nil
}

// commitStep commits only if the job is still as it was read.
func (g *Graph) commitStep(ctx context.Context, j job, ops ...Op) error {
	return g.submit(ctx, &transaction{ops: ops, guard: func(d *draft) error {
		if d.runningJob(j.ID).stored != j.stored {
			return errJobMoved
		}
		return nil
	}})[0].Err
}

// advance gathers the Ops of one step, and moves the job's cursor past them.
func (j *job) advance(ctx context.Context, set *types.Set, rows kcv.Reader, phases []phase) (ops []Op, ended bool, err error) {
	defer func() { j.Changed += int64(len(ops)) }()
	cells, bytes := 0, 0
	for ; j.Phase < len(phases); j.Phase, j.Key, j.Column = j.Phase+1, nil, nil {
		p := phases[j.Phase]
		for c, err := range p.cells(ctx, rows, max(p.start, string(j.Key)), string(j.Column)) {
			if err != nil {
				return nil, false, err
			}
			if len(ops) >= max(1, stepOps>>j.shrunk) || cells >= stepCells || bytes >= stepBytes {
				j.Key, j.Column = []byte(c.Key), []byte(c.Column)
				return ops, false, nil
			}
			more, err := p.visit(c)
			if err != nil {
				return nil, false, err
			}
			if id, list, _ := layout.SplitKey(c.Key); p.store == layout.EdgeStore {
				for i := range more {
					more[i] = place(set.Edge(list.Type()), id, more[i])
				}
			}
			ops, cells, bytes = append(ops, more...), cells+1, bytes+len(c.Value)
			j.Scanned++
		}
	}
	return ops, true, nil
}

// cells is a scan that can start in the middle of a row, which may have millions of columns.
func (p phase) cells(ctx context.Context, rows kcv.Reader, key, column string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		const page = 256
		for column != "" {
			results, err := rows.Read(ctx, kcv.Query{Row: kcv.Row{Store: p.store, Key: key}, Slice: kcv.Slice{Start: column, Limit: page}})
			if err != nil {
				yield(kcv.Cell{}, err)
				return
			}
			for _, e := range results[0].Entries {
				if column = e.Column + "\x00"; !yield(kcv.Cell{Key: key, Entry: e}, nil) {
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
