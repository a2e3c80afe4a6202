package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/internal/watch"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// A job on an id that may own others goes through these stages, whose numbers are stored. [engine.Cascade] says what it records.
//
// Every member is marked before any edge is moved. So a step that deletes an owning edge, even in another database, can
// lose nothing that it led to.
const (
	followRoot    = iota // takes what the root owns
	followQueue          // takes what each member owns, now that its mark refuses new edges
	releaseOthers        // releases what earlier jobs took, and this one has not
	checkQueue           // goes back if that has queued more
	rootEdges
	memberEdges
	otherEdges // the passes over the whole graph and over the ended jobs
	finishMembers
	awaitOverlaps
)

// cascade gathers one step of such a job.
type cascade struct {
	*step
	engine.Cascade
	runner    *Runner
	job       engine.Job
	set       *types.Set
	rows      kcv.Reader
	elsewhere snapshot.Elsewhere
	began     time.Time
	mark      engine.Mark // of the root
	at        engine.CascadeProgress

	walk
	// unsettled is set once the step changes the members, so that later stages must wait for its commit.
	unsettled bool
	purged    []string // the members whose marks it clears
}

// gatherCascade is step.gather for a job with a cascade. It also returns the members whose purge the step ends.
func (r *Runner) gatherCascade(
	ctx context.Context, s *step, j engine.Job, set *types.Set, elsewhere snapshot.Elsewhere,
) (next *engine.CascadeProgress, purged []string, err error) {
	c := &cascade{
		step: s, Cascade: engine.CascadeOf(j), runner: r, job: j, set: set, rows: r.parts.Rows(set), elsewhere: elsewhere,
		began: time.Now(), at: *j.Cascade,
	}
	c.at.Overlaps = slices.Clone(c.at.Overlaps)
	marks, err := c.read(ctx, engine.MarksRow, kcv.Column(j.Target))
	for _, m := range marks {
		c.mark = engine.DecodeMark(m.Value)
	}
	stages := [...]func(context.Context) (done bool, _ error){
		followRoot: c.followRoot, followQueue: c.followQueue, releaseOthers: c.releaseOthers, checkQueue: c.checkQueue,
		rootEdges: c.rootEdges, memberEdges: c.memberEdges, otherEdges: c.otherEdges,
		finishMembers: c.finishMembers, awaitOverlaps: c.awaitOverlaps,
	}
	for done := true; err == nil && done && c.at.Stage < len(stages); {
		done, err = stages[c.at.Stage](ctx)
		if done {
			c.goTo(c.at.Stage + 1)
		}
	}
	s.ended = c.at.Stage >= len(stages)
	return &c.at, c.purged, err
}

func (c *cascade) goTo(stage int) {
	c.at = engine.CascadeProgress{Stage: stage, Overlaps: c.at.Overlaps}
}

// add adds an Op that may fail.
func (c *cascade) add(fn func(*engine.Draft) error) {
	c.ops = append(c.ops, engine.Func(func(d *engine.Draft) (engine.Effect, error) { return engine.Effect{}, fn(d) }))
}

// pass goes on with a pass over some rows of the member at hand, and reports whether it came to the end.
func (c *cascade) pass(ctx context.Context, p phase) (done bool, _ error) {
	own := c.Progress
	c.Progress = engine.Progress{}
	if key := string(c.at.Key); key >= p.end {
		c.Progress = own
		return true, nil
	} else if key >= p.start {
		c.Progress = c.at.Progress
	}
	err := c.gather(ctx, c.set, c.rows, []phase{p})
	done = c.Phase > 0
	c.at.Progress = engine.Progress{Key: c.Key, Column: c.Column}
	c.Progress = own
	return done, err
}

func (c *cascade) rootEdges(ctx context.Context) (done bool, _ error) {
	err := c.gather(ctx, c.set, c.rows, phasesOnID(c.job, c.set, c.elsewhere, noMembers)[:1])
	return c.Phase > 0, err
}

// scanCells is about what it costs to start a scan, counted in cells.
const scanCells = 20

func (c *cascade) memberEdges(ctx context.Context) (done bool, _ error) {
	return c.eachMember(ctx, func(members []member) (more bool, _ error) {
		for _, m := range members {
			c.at.Member = m.id
			c.cells += scanCells
			if done, err := c.pass(ctx, ownRows(c.job, c.set, m.id, m.State)); !done {
				return false, err
			}
		}
		return true, nil
	})
}

func (c *cascade) otherEdges(ctx context.Context) (done bool, err error) {
	maybeMember := noMembers
	if c.mark.Root && (c.job.Kind == engine.PurgeJob || (c.job.Kind == engine.HideJob && c.elsewhere.Any())) {
		filter, err := c.memberFilter(ctx)
		if err != nil {
			return false, err
		}
		maybeMember = filter.mayHave
	}
	phases := phasesOnID(c.job, c.set, c.elsewhere, maybeMember)
	err = c.gather(ctx, c.set, c.rows, phases)
	if c.Phase < len(phases) {
		return false, err
	}
	c.runner.filters.drop(c.job.ID)
	return true, err
}

func (c *cascade) finishMembers(ctx context.Context) (done bool, _ error) {
	purge := c.job.Kind == engine.PurgeJob
	if purge && c.mark.Root && c.tooSoonToForget(c.set) {
		return false, nil
	}
	if purge && c.mark.Root && c.at.Member == "" { // the last of the marks may be only just committed
		watch.AwaitNotice(ctx, c.began)
	}
	return c.eachMember(ctx, func(members []member) (more bool, err error) {
		members = slices.DeleteFunc(members, func(m member) bool { return m.State == engine.Held })
		if purge {
			err = c.lookUp(ctx, members)
		}
		for i := 0; i < len(members) && err == nil; i++ {
			err = c.finishMember(ctx, members[i])
		}
		return true, err
	})
}

func (c *cascade) finishMember(ctx context.Context, m member) error {
	var found []uint32
	hasLists := func(t *types.Edge) bool { return slices.Contains(found, t.ID) }
	if m.mark.Kind == engine.Purging && m.mark.OwnerJob == c.job.ID {
		start, end := layout.KeysOf(m.id)
		for cell, err := range c.rows.Scan(ctx, layout.EdgeStore, start, end) {
			if err != nil {
				return err
			}
			if _, code, _ := layout.SplitKey(cell.Key); cell.Column == "" {
				found = append(found, code.Type())
				c.cells++
			}
		}
		c.purged = append(c.purged, m.id)
		c.ops = append(c.ops, eraseInFurther(c.set, m.id, hasLists)...)
	}
	c.ops = append(c.ops, do(func(d *engine.Draft) { c.Finish(d, m.id, hasLists) }))
	return nil
}

// awaitOverlaps keeps the job from ending before the others that are erasing its members. Two jobs may wait for each
// other, so the newer one waits only until the older has come to this stage too.
func (c *cascade) awaitOverlaps(ctx context.Context) (done bool, _ error) {
	for len(c.at.Overlaps) > 0 {
		other, err := c.runner.Get(ctx, c.at.Overlaps[0])
		if err != nil && fault.CodeOf(err) != fault.NotFound {
			return false, err
		}
		waiting := other.Cascade != nil && other.Cascade.Stage == awaitOverlaps && other.ID < c.job.ID
		switch {
		case other.State != engine.JobRunning || waiting:
			c.at.Overlaps = c.at.Overlaps[1:]
		case c.job.Cascade.Stage != awaitOverlaps: // which the other must be able to see
			return false, nil
		default:
			return false, c.runner.stepUnlessMoved(ctx, other)
		}
	}
	return true, nil
}
