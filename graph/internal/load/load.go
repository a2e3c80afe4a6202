// Package load fills an empty edge type with whole lists, so that each is written once.
//
// An edge and its inverse must appear together, and here they are in different commits. So the lists are
// written where nobody looks:
//
//  1. Begin takes a new type number, and enters the load in the schema. From then on, any write to the type
//     abandons the load. Begin then makes sure, by a scan, that the type has no row.
//  2. Part stores some lists under the new number. It commits with the sums of its tally, which also tell whether
//     it has been sent before.
//  3. Publish gives the type that number, in one commit. It first makes sure that every half had its twin.
//
// A load that is abandoned has changed nothing that anyone can see, and its job removes the lists. That is also
// what becomes of one whose caller has died.
package load

import (
	"context"
	"crypto/rand"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/commit"
	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

const (
	// maxLoads bounds those that are under way or being removed.
	maxLoads = 100
	// A scan is counted in cells, and a large cell as several. Any load may scan minScan, and more for each of its
	// edges. Past that, batches are faster.
	minScan     = 20_000
	scanPerEdge = 8
	cellBytes   = 512
)

var (
	errLongScan = fault.Conflict.Errorf("the tenant is too large to search it for edges of the type, for so small a load")
	errEnded    = fault.Conflict.Errorf("the load has ended: see taograph job list")
)

// Loader runs the steps of a graph's loads. It keeps nothing, so each step may come to another process.
type Loader struct {
	Parts *partition.Set
	Jobs  *jobs.Runner
}

// commit has a committer to itself. So no other write waits in a queue behind a part, and none shares a group with a
// change of the type's number.
func (l Loader) commit(ctx context.Context, fn func(*engine.Draft) error) (kcv.Token, error) {
	first := l.Parts.First
	c := commit.Start(first.DB, first.Schema, first.Engine)
	defer c.Stop()
	op := engine.Func(func(d *engine.Draft) (engine.Effect, error) { return engine.Effect{}, fn(d) })
	outcome := c.Submit(ctx, &engine.Transaction{Ops: []engine.Op{op}})[0]
	return outcome.Token, outcome.Err
}

// Begin returns the job of a new load, which takes the place of any other into the type. With no edges it only
// takes a short look for a reason against one.
func (l Loader) Begin(ctx context.Context, typeName string, edges int64, asOf time.Time) (job string, _ error) {
	set, err := l.Parts.First.Schema.Reload(ctx)
	if err != nil {
		return "", err
	}
	side, err := loadable(set, typeName, asOf)
	if err != nil {
		return "", err
	}
	if edges == 0 {
		if err := l.scan(ctx, side.Edge, minScan, nil); !errors.Is(err, errLongScan) {
			return "", err
		}
		return "", nil
	}
	start, err := l.commit(ctx, func(d *engine.Draft) (err error) {
		job, err = begin(d, typeName, asOf)
		return err
	})
	if err != nil {
		return "", err
	}
	if err := l.confirmEmpty(ctx, job, start, minScan+scanPerEdge*min(edges, 1<<50)); err != nil {
		return "", errors.Join(err, l.Abandon(context.WithoutCancel(ctx), job))
	}
	return job, nil
}

func loadable(set *types.Set, typeName string, asOf time.Time) (types.Side, error) {
	side, err := set.Side(typeName)
	switch {
	case err != nil:
	case set.CatalogEdge(side.Edge):
		err = engine.ReservedForCatalog("type", typeName)
	case side.Name == valid.CutOverType:
		err = engine.ReservedForImport("type", typeName)
	case len(side.Databases) > 0:
		err = fault.Conflict.Errorf("%s edges are in %s, and a load writes only to the first", typeName, types.DatabasesText(side.Databases))
	case slices.ContainsFunc(side.Filters, func(f types.Index) bool { return f.Job != "" }):
		err = fault.Conflict.Errorf("a filter of %s is still being built", typeName)
	case side.TimeIndex != 0 || side.KeepNewest != 0:
		err = fault.Conflict.Errorf("%s has a ttl or keep_newest, which a load does not keep up", side.Name)
	case !asOf.IsZero() && side.Tombstones == 0:
		err = fault.Invalid.Errorf("as_of needs deletes to be remembered: give the type %s tombstones", side.Name)
	case len(set.Loads) >= maxLoads:
		err = fault.Conflict.Errorf("the tenant has the limit of %d loads under way or being removed: see taograph job list", maxLoads)
	}
	return side, err
}

func begin(d *engine.Draft, typeName string, asOf time.Time) (job string, _ error) {
	side, err := loadable(d.Schema, typeName, asOf)
	if err != nil {
		return "", err
	}
	d.AbandonLoads("a later load of the type took over", func(l types.BulkLoad) bool { return l.Type == side.ID })
	next := d.NextSchema().Clone()
	next.LastID++
	state := &engine.LoadState{Type: *side.Edge, Reversed: side.Reversed, Updated: d.Now, Secret: rand.Text()}
	if !asOf.IsZero() {
		state.Updated = asOf.UnixMicro()
	}
	job = d.StartJob(engine.Job{Kind: engine.LoadJob, Target: side.Name, Type: next.LastID, Load: state})
	next.Loads = append(next.Loads, types.BulkLoad{Job: job, Number: next.LastID, Type: side.ID})
	d.SetSchema(next)
	return job, nil
}

// confirmEmpty scans for rows of the type, and then lets the load take parts.
func (l Loader) confirmEmpty(ctx context.Context, job string, start kcv.Token, budget int64) error {
	j, err := l.running(ctx, job)
	if err != nil {
		return err
	}
	update := func(change func(*engine.Draft, *engine.LoadState)) error {
		_, err := l.commit(ctx, func(d *engine.Draft) error {
			now := d.RunningJob(job)
			if err := alive(d, j); err != nil || now.Load == nil {
				return err
			}
			change(d, now.Load)
			d.SaveJob(now)
			return nil
		})
		return err
	}
	renewLease := func() error { return update(func(*engine.Draft, *engine.LoadState) {}) }
	if err := l.scan(ctx, &j.Load.Type, budget, renewLease); err != nil {
		return err
	}
	return update(func(d *engine.Draft, state *engine.LoadState) {
		state.Version = d.Schema.Floor + 1
		state.Start = start
	})
}

// scan fails if it meets any row of a type. Even an empty one has versions and tombstones that must be kept.
func (l Loader) scan(ctx context.Context, t *types.Edge, budget int64, renewLease func() error) error {
	renewed := time.Now()
	for c, err := range l.Parts.First.DB.Scan(ctx, layout.EdgeStore, "", "") {
		if err != nil {
			return err
		}
		if _, code, _ := layout.SplitKey(c.Key); code.Type() == t.ID {
			return fault.Conflict.Errorf("the type %s has had edges already", t.Name)
		}
		budget -= int64(1 + len(c.Value)/cellBytes)
		if budget < 0 {
			return errLongScan
		}
		if renewLease != nil && time.Since(renewed) > jobs.LoadLease/4 {
			if err := renewLease(); err != nil {
				return err
			}
			renewed = time.Now()
		}
	}
	return nil
}

func (l Loader) get(ctx context.Context, job string) (engine.Job, error) {
	j, err := l.Jobs.Get(ctx, job)
	if err == nil && j.Kind != engine.LoadJob {
		err = fault.Invalid.Errorf("the job %s is not a load", job)
	}
	return j, err
}

func (l Loader) running(ctx context.Context, job string) (engine.Job, error) {
	j, err := l.get(ctx, job)
	if err == nil && j.State != engine.JobRunning {
		err = ended(j)
	}
	return j, err
}

func ended(j engine.Job) error {
	if j.State == engine.JobDone {
		return errEnded
	}
	return abandoned(j.Reason)
}

func abandoned(reason string) error {
	return fault.Conflict.Errorf("the load was abandoned, since %s", reason)
}

// alive returns nil if the load of a job can still be published.
func alive(d *engine.Draft, j engine.Job) error {
	load := d.Schema.LoadOf(j.ID)
	switch {
	case load.Abandoned != "":
		return abandoned(load.Abandoned)
	case load.Job == "":
		return errEnded
	case !reflect.DeepEqual(d.Schema.Edge(load.Type), &j.Load.Type):
		return abandoned("its type was changed")
	}
	return nil
}

// Publish makes a load's lists those of its type, and returns how many edges they hold. It can be repeated.
func (l Loader) Publish(ctx context.Context, job string) (edges int64, _ kcv.Token, _ error) {
	j, err := l.get(ctx, job)
	switch {
	case err != nil:
		return 0, kcv.Token{}, err
	case j.State == engine.JobDone:
		token, err := l.Parts.Head(ctx)
		return j.Changed, token, err
	case j.State != engine.JobRunning:
		return 0, kcv.Token{}, ended(j)
	}
	defer l.Jobs.Wake() // for abandoned loads, which have waited for this one
	token, err := l.commit(ctx, func(d *engine.Draft) error {
		var balance uint64
		j.Changed = 0
		for part := range int64(engine.PartsAtOnce) {
			tally := d.Tally(j.Type, part)
			j.Changed += tally.Edges
			balance += tally.Balance
		}
		switch err := alive(d, j); {
		case errors.Is(err, errEnded): // perhaps by this very call, sent twice
			return fault.Unavailable.Errorf("the load ended during the call: try again")
		case err != nil:
			return err
		case balance != 0:
			return fault.Invalid.Errorf("some edge of the load is missing or different at one of its ends")
		case j.Changed == 0:
			return fault.Invalid.Errorf("the load has no edges: send some, or abandon it")
		}
		j.State = engine.JobDone
		d.SaveJob(j)
		d.EndLoad(d.Schema.LoadOf(job), true)
		d.Emit(event.Event{Kind: event.Loaded, ID: j.Load.Start.String(), Type: j.Type})
		return nil
	})
	return j.Changed, token, err
}

// Abandon gives a load up, unless it has ended.
func (l Loader) Abandon(ctx context.Context, job string) error {
	if _, err := l.get(ctx, job); err != nil {
		return err
	}
	defer l.Jobs.Wake()
	_, err := l.commit(ctx, func(d *engine.Draft) error {
		d.AbandonLoads("its caller gave it up", func(l types.BulkLoad) bool { return l.Job == job })
		return nil
	})
	return err
}
