package graph

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/types"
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
	j.Runner, j.Reason = g.runner.id, ""
	ops, ended, err := g.advance(ctx, &j, j.phases(set))
	return append(ops, internal(func(d *draft) (Effect, error) {
		// The pass may have read half of a restore, or the columns of a filter that is now dropped.
		if !d.types.SameTypes(set.Stored) {
			return Effect{}, errJobMoved
		}
		if d.saveJob(j); ended {
			j.finish(d)
		}
		return Effect{}, nil
	})), err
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
func (g *Graph) advance(ctx context.Context, j *job, phases []phase) (ops []Op, ended bool, err error) {
	defer func() { j.Changed += int64(len(ops)) }()
	cells, bytes := 0, 0
	for ; j.Phase < len(phases); j.Phase, j.Key, j.Column = j.Phase+1, nil, nil {
		p := phases[j.Phase]
		for c, err := range g.cells(ctx, p, max(p.start, string(j.Key)), string(j.Column)) {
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
			ops, cells, bytes = append(ops, more...), cells+1, bytes+len(c.Value)
			j.Scanned++
		}
	}
	return ops, true, nil
}

// cells is a scan that can start in the middle of a row, which may have millions of columns.
func (g *Graph) cells(ctx context.Context, p phase, key, column string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		const page = 256
		for column != "" {
			results, err := g.db.Read(ctx, kcv.Query{Row: kcv.Row{Store: p.store, Key: key}, Slice: kcv.Slice{Start: column, Limit: page}})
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
		g.db.Scan(ctx, p.store, key, p.end)(yield)
	}
}

// sweep removes the tombstones, request ids and records of jobs that had expired at a time. They are
// ignored once expired, so it only frees space, and need not be a stored job.
func (g *Graph) sweep(ctx context.Context, now time.Time) error {
	phases := []phase{
		endedJobs(func(j job) bool { return j.Updated.Add(jobLifetime).Before(now) }),
		{layout.SystemRows, requestPrefix, requestPrefix + "\xff\xff", func(c kcv.Cell) ([]Op, error) {
			var r receipt
			return dropIf(json.Unmarshal([]byte(c.Value), &r) == nil && r.Expires < now.UnixMicro(), layout.SystemRows, c), nil
		}},
	}
	if slices.ContainsFunc(g.types.Get().Edges, func(t types.Edge) bool { return t.Tombstones > 0 }) {
		phases = append(phases, phase{store: layout.EdgeStore, visit: func(c kcv.Cell) ([]Op, error) {
			grave, _ := layout.DecodeGrave(c.Value)
			return dropIf(c.Column != "" && c.Column[0] == layout.Tombstone && grave.Expires < now.UnixMicro(), layout.EdgeStore, c), nil
		}})
	}
	for cursor := new(job); ; {
		ops, ended, err := g.advance(ctx, cursor, phases)
		if err == nil && len(ops) > 0 {
			err = g.Write(ctx, ops...).Err
		}
		if ended || err != nil {
			return err
		}
	}
}
