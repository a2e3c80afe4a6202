package graph

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/test/testdb"
)

const ownsSchema = `
vertices: {post: {}}
edges:
  wrote:  {inverse: written_by, owns: true}
  pinned: {one_way: true, owns: true, databases: SPREAD}
  shared: {owns: true, databases: SPREAD}
  lent:   {owns: true, ttl: 1h}
  likes:  {inverse: liked_by, tombstones: 1h, databases: SPREAD}
  viewed: {one_way: true, tombstones: 1h}
  muted:  {inverse: muted_by, private: true, tombstones: 1h}
  friend: {symmetric: true}
`

// owner is a graph with ownsSchema, whose jobs the test steps.
type owner struct {
	process
	clock *clockwork.FakeClock
	dbs   ownerDatabases
}

type ownerDatabases []*kcv.DB

func (d ownerDatabases) Count(context.Context) (int, error)             { return len(d), nil }
func (d ownerDatabases) Open(_ context.Context, n int) (*kcv.DB, error) { return d[n], nil }
func (ownerDatabases) Replica() bool                                    { return false }

func embeddedOwner(t *testing.T, databases int) owner {
	t.Parallel()
	b, err := pebble.Open(t.TempDir())
	ok(t, err)
	return newOwner(t, b, databases)
}

func ownerOnMySQL(t *testing.T, databases int) owner {
	t.Parallel()
	b, err := mysql.Open(t.Context(), testdb.MySQL(t))
	ok(t, err)
	return newOwner(t, b, databases)
}

func newOwner(t *testing.T, b kcv.Backend, databases int) owner {
	t.Cleanup(func() { ok(t, b.Close()) })
	o := owner{process: process{t: t}, clock: clockwork.NewFakeClockAt(time.Now().Truncate(time.Second))}
	for n := range databases {
		db, err := kcv.Open(t.Context(), b, fmt.Sprint("test$", n), kcv.Options{})
		ok(t, err)
		o.dbs = append(o.dbs, db)
	}
	o = o.another()
	o.declare(strings.ReplaceAll(ownsSchema, "SPREAD", "["+"0,1,2"[:2*databases-1]+"]"))
	t.Cleanup(func() { o.check() })
	return o
}

// another opens the same graph again, as a process would that knows nothing of the last.
func (o owner) another() owner {
	g, err := OpenAcross(o.t.Context(), o.dbs, slog.Default(), o.clock)
	ok(o.t, err)
	g.runner.Stop()
	o.t.Cleanup(g.Close)
	o.Graph = g
	return o
}

func (o owner) runningOnIDs() []engine.Job {
	return slices.DeleteFunc(o.running(), func(j engine.Job) bool {
		return !slices.Contains([]string{engine.HideJob, engine.UnhideJob, engine.DeleteJob, engine.PurgeJob}, j.Kind)
	})
}

func (o owner) step(j engine.Job, maxOps int) {
	o.t.Helper()
	ops, err := o.runner.PlanStep(o.t.Context(), j, maxOps)
	ok(o.t, err)
	if err := o.runner.CommitStep(o.t.Context(), j, ops...); !errors.Is(err, jobs.ErrJobMoved) {
		ok(o.t, err)
	}
}

// cancel is CancelJob without the first steps of the job that it starts.
func (o owner) cancel(job string) { o.do(own{jobs.Cancel(job)}) }

// run makes each call, and finishes its job.
func (o owner) run(ops ...Op) {
	o.t.Helper()
	for _, op := range ops {
		o.do(op)
		o.finishJobs()
	}
}

func (o owner) collect(all iter.Seq2[Element, error]) (elements []Element) {
	o.t.Helper()
	for e, err := range all {
		ok(o.t, err)
		elements = append(elements, e)
	}
	return elements
}

func (o owner) elements() []Element { return o.collect(o.Elements(o.t.Context())) }

// inSight returns the ids of the vertices that are.
func (o owner) inSight() (ids []string) {
	for _, e := range o.elements() {
		if e.Vertex != nil {
			ids = append(ids, e.Vertex.ID)
		}
	}
	return ids
}

// posts adds vertices and edges, given as "id" and "from type to".
func (o owner) posts(things ...string) {
	o.t.Helper()
	var ops []Op
	for _, thing := range things {
		if words := strings.Fields(thing); len(words) == 1 {
			ops = append(ops, AddVertex{ID: thing, Type: "post", Props: `{"secret":1}`})
		} else {
			ops = append(ops, PutEdge{From: words[0], Type: words[1], To: words[2], Props: `{"secret":1}`})
		}
	}
	o.doEach(ops)
}

// doEach writes Ops that need not share a database.
func (o owner) doEach(ops []Op) {
	o.t.Helper()
	all := make([]Transaction, len(ops))
	for i, op := range ops {
		all[i].Ops = []Op{op}
	}
	for _, outcome := range o.WriteEach(o.t.Context(), all) {
		ok(o.t, outcome.Err)
	}
}

func (o owner) cellsEverywhere(pick func(store string, c kcv.Cell) bool) (cells []string) {
	o.t.Helper()
	for _, db := range o.dbs {
		for _, store := range partition.Stores {
			ok(o.t, db.OpenStore(o.t.Context(), store))
			for c, err := range db.Scan(o.t.Context(), store, "", "") {
				ok(o.t, err)
				if pick(store, c) {
					cells = append(cells, fmt.Sprintf("%s %q %q %q", store, c.Key, c.Column, c.Value))
				}
			}
		}
	}
	return cells
}

func (o owner) cellsNaming(text string) []string {
	return o.cellsEverywhere(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Key+c.Column+c.Value, text) })
}

func (o owner) marksAndMembers() []string {
	return o.cellsEverywhere(func(store string, c kcv.Cell) bool {
		return store == layout.SystemRows && c.Column != "" && (c.Key == engine.MarksRow.Key || strings.HasPrefix(c.Key, "cascade/"))
	})
}
