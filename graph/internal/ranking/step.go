package ranking

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/internal/ranking/tree"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

const (
	// worthCommit is the work, in lists to be measured, that a call would rather store than leave to the next.
	worthCommit = 256
	// optionalCommit is how long a call that has its answer waits for that.
	optionalCommit = time.Second
	// maxClockLead is how far a ranking follows another process's clock ahead of this one's. Past that it is built again.
	maxClockLead = time.Hour
)

var (
	errMoved = fault.Unavailable.Errorf("another process has changed the ranking meanwhile: try again")
	errGone  = types.Lacks(fault.Unavailable.Errorf("a database does not have the ranking yet, or has it no longer: try again"))
)

// goal is what a step is for, beside following the log and building.
type goal struct {
	// now, unless 0, is the time to go by, if the ranking has not been measured at a later one.
	now int64
	// top is the question of a call, and except has the ids that it leaves out.
	top    *Query
	except map[string]bool
	// upkeep searches as a call would, so that replicas too find the tree corrected.
	upkeep bool
	// forget has ids to remove.
	forget []string
	// start, unless zero, is a position from before the type existed.
	start kcv.Position
}

// outcome is what a step found.
type outcome struct {
	head   kcv.Position // of its snapshot
	cursor kcv.Position // as it is stored
	now    int64
	set    *types.Set
	// behind is set if it did not reach the end of the log, and building if it did not reach that of the lists.
	behind, building bool
	// full is set if it left corrections or removals for another step.
	full bool
	top  []tree.Entry
}

func (o outcome) ready() bool { return !o.behind && !o.building }

// step is one ranking in one snapshot of a database.
type step struct {
	outcome
	partition *partition.Partition
	snapshot  *kcv.Snapshot
	ranking   declared

	stored string // the state
	state  state
	tree   *tree.Tree
	lists  lists
	held   memory.Holding

	// spared is the work that a commit would save the next step, in lists to be measured.
	spared int
	// passed is set if the cursor has passed a record that names an id.
	passed bool
}

// open starts a step, which must be closed.
func (r *Ranker) open(
	ctx context.Context, sh share, now int64, take func(*kcv.DB, context.Context) (*kcv.Snapshot, error),
) (_ *step, err error) {
	s := &step{}
	if s.partition, err = r.parts.At(ctx, sh.database); err != nil {
		return nil, err
	}
	if s.snapshot, err = take(s.partition.DB, ctx); err != nil {
		return nil, err
	}
	if now == 0 {
		now = r.parts.Clock.Now().UnixMicro()
	}
	if s.head, err = s.snapshot.Head(ctx); err == nil {
		s.set, s.stored, err = r.readState(ctx, s.snapshot, sh)
	}
	if err == nil {
		var ok bool
		s.ranking, ok = find(s.set, sh.ID)
		if !ok || s.ranking.restored != sh.restored {
			err = errGone
		}
	}
	if err != nil {
		_ = s.snapshot.Close() // it holds no writes
		return nil, err
	}
	s.state = decodeState(s.stored)
	s.cursor = s.state.cursor()
	s.now = now
	if s.fits() {
		s.now = max(now, s.state.Now)
	}
	times := s.ranking.times(s.now)
	s.tree = tree.New(times, nodesIn(s.snapshot, sh.ID))
	s.lists = lists{rows: s.snapshot, code: s.ranking.basis().List, times: times, changed: map[string]change{}}
	return s, nil
}

func (s *step) close(ctx context.Context) {
	_ = s.snapshot.Close() // it holds no writes
	s.tree.Close(ctx)
	s.held.Release(ctx)
}

// fits reports whether the stored tree bounds what is to be counted.
func (s *step) fits() bool {
	return s.state.basis == s.ranking.basis() && s.state.Now <= s.now+maxClockLead.Microseconds()
}

// step takes one.
func (r *Ranker) step(ctx context.Context, sh share, g goal) (outcome, error) {
	// It reads the log meanwhile, which has connections of its own.
	s, err := r.open(ctx, sh, g.now, (*kcv.DB).BriefSnapshot)
	if err != nil {
		return outcome{}, err
	}
	defer s.close(ctx)
	replica := r.parts.Databases.Replica()
	if replica && (s.state.Building || !s.fits()) {
		return outcome{building: true}, nil
	}
	mustCommit, err := s.advance(ctx, g.start)
	if err == nil {
		err = s.reach(ctx, g)
	}
	_ = s.snapshot.Close() // whose connection the commit may need
	switch {
	case err != nil, replica:
	case g.top != nil && s.ready():
		if mustCommit || s.spared >= worthCommit {
			ctx, cancel := context.WithTimeout(ctx, optionalCommit)
			defer cancel()
			_ = s.commit(ctx) // the answer stands without it
		}
	case mustCommit || len(g.forget) > 0 || s.passed || s.spared >= worthCommit || s.tree.Changed():
		err = s.commit(ctx)
	}
	return s.outcome, err
}

// advance follows the log, and builds. It reports whether it did what no later step should have to repeat.
func (s *step) advance(ctx context.Context, start kcv.Position) (mustCommit bool, err error) {
	mustCommit = s.state.Building
	if s.stored == "" && start != (kcv.Position{}) {
		s.state = state{basis: s.ranking.basis(), After: start.Token()}
		mustCommit = true
	}
	if s.fits() {
		err = s.follow(ctx, stepBytes)
	}
	if !s.fits() || errors.Is(err, errLogLost) {
		// The scan will replace every entry that is too low, and one that is too high does no harm.
		s.state = state{basis: s.ranking.basis(), After: s.head.Token(), Building: true}
		s.building = true
		return true, nil
	}
	if err == nil {
		err = s.enterChanged(ctx)
	}
	if err == nil && s.state.Building {
		err = s.scan(ctx)
	}
	s.building = s.state.Building
	return mustCommit || s.behind, err
}

func (s *step) reach(ctx context.Context, g goal) error {
	q := tree.Search{Limit: valid.DefaultPage, Measure: s.lists.measure, Except: g.except, Sweep: g.upkeep}
	switch {
	case len(g.forget) > 0:
		err := s.tree.Remove(ctx, g.forget...)
		s.full = s.tree.Full()
		return err
	case !s.ready() || g.top == nil && !g.upkeep:
		return nil
	case g.top != nil:
		if named, err := g.top.find(s.set); err != nil || named.ID != s.ranking.ID {
			return errGone
		}
		q.Limit = g.top.Limit
	}
	found, err := s.tree.Search(ctx, q)
	s.top = found.Top
	s.spared += found.Spared
	s.full = s.tree.Full()
	return err
}

// commit stores the changes, provided that the ranking is still as it was read.
func (s *step) commit(ctx context.Context) error {
	next := s.state
	next.Nonce = rand.Uint64()
	if next.Span != 0 {
		next.Now = s.now
	}
	var nodes []kcv.Entry
	for name, value := range s.tree.Changes() {
		nodes = append(nodes, kcv.Entry{Column: nodePrefix + name, Value: value})
	}
	column, encoded := stateColumn(s.ranking.ID), next.encode()
	err := submit(ctx, s.partition, func(d *engine.Draft) error {
		states := d.Row(statesRow)
		stored, _ := states.Get(column)
		if now, ok := find(d.Schema, s.ranking.ID); !ok || now.basis() != next.basis || stored != s.stored && d.Complete() {
			return errMoved
		}
		states.Put(column, encoded)
		row := d.Row(treeRow(column))
		for _, e := range nodes {
			if e.Value == "" {
				row.Delete(e.Column)
			} else {
				row.Put(e.Column, e.Value)
			}
		}
		return nil
	})
	if err == nil {
		s.cursor = next.cursor()
	}
	return err
}

func submit(ctx context.Context, p *partition.Partition, write func(*engine.Draft) error) error {
	op := engine.Func(func(d *engine.Draft) (engine.Effect, error) { return engine.Effect{}, write(d) })
	return p.Committer.Submit(ctx, &engine.Transaction{Ops: []engine.Op{op}})[0].Err
}
