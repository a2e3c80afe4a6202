package graph

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

const socialSchema = `
vertices:
  user:
    indexes:
      - {name: by_email, on: [email], unique: true}
      - {name: by_team, on: [team]}
      - {name: by_age, on: [age], ordered: true}
  note: {}
edges:
  follows: {inverse: followed_by, filters: [status], tombstones: 1h}
  blocks:  {}
  friend:  {symmetric: true}
  viewed:  {one_way: true}
  paid:    {multiplicity: multi}
  likes:   {from: user, to: note}
  owns:    {inverse: owned_by, multiplicity: one_to_many}
`

// process is a graph that shares nothing but its database with the others.
type process struct {
	*Graph
	t      *testing.T
	url    string
	raw    *sql.DB
	driver *lockingDriver
}

// lockingDriver makes every write take locks while mustLock is set.
type lockingDriver struct {
	kcv.Driver
	kcv.Optimistic
	mustLock atomic.Bool
}

func (d *lockingDriver) WriteUnlocked(ctx context.Context, compute func(kcv.RawView) ([]kcv.Row, kcv.Plan, error)) (kcv.Receipt, error) {
	if d.mustLock.Load() {
		return kcv.Receipt{}, kcv.ErrMustLock
	}
	return d.Optimistic.WriteUnlocked(ctx, compute)
}

func (d *lockingDriver) Lost(ctx context.Context, p kcv.Position) (bool, error) {
	return d.Driver.(kcv.History).Lost(ctx, p)
}

// startProcess leaves the jobs to run in the background.
func startProcess(t *testing.T, url string) process {
	t.Helper()
	b, err := mysql.Open(t.Context(), url)
	ok(t, err)
	t.Cleanup(func() { ok(t, b.Close()) })
	d, err := b.Open(t.Context(), "test", kcv.Options{})
	ok(t, err)
	driver := &lockingDriver{Driver: d, Optimistic: d.(kcv.Optimistic)}
	g, err := Open(t.Context(), kcv.NewDB(driver))
	ok(t, err)
	t.Cleanup(g.Close)
	return process{g, t, url, testdb.SQL(t, url), driver}
}

// twoProcesses leaves the jobs for the test to step, and checks the graph when the test ends.
func twoProcesses(t *testing.T) (a, b process) {
	t.Helper()
	t.Parallel()
	a = startProcess(t, testdb.MySQL(t))
	_, err := a.ApplySchema(t.Context(), a.parse(socialSchema))
	ok(t, err)
	b = startProcess(t, a.url)
	a.runner.Stop()
	b.runner.Stop()
	t.Cleanup(func() { a.check() })
	return a, b
}

func (g *Graph) db() *kcv.DB { return g.parts.First.DB }

func (p process) parse(schema string) Schema {
	p.t.Helper()
	s, err := ParseSchema(strings.NewReader(schema))
	ok(p.t, err)
	return s
}

func (p process) check() Report {
	p.t.Helper()
	r, err := p.Check(context.WithoutCancel(p.t.Context()))
	if err != nil || len(r.Problems) > 0 {
		p.t.Fatalf("check: %q, %v", r.Problems, err)
	}
	return r
}

// try is Write without the first steps of the jobs that it starts.
func (p process) try(ops ...Op) Outcome {
	return Outcome(p.router.Submit(p.t.Context(), Transaction{Ops: ops}.prepare())[0])
}

func (p process) do(ops ...Op) Outcome {
	p.t.Helper()
	o := p.try(ops...)
	ok(p.t, o.Err)
	return o
}

// start returns the job that an Op leaves.
func (p process) start(op Op) string {
	p.t.Helper()
	id := p.do(op).Effects[0].Job
	if id == "" {
		p.t.Fatalf("%+v started no job", op)
	}
	return id
}

func (p process) job(id string) engine.Job {
	p.t.Helper()
	j, err := p.runner.Get(p.t.Context(), id)
	ok(p.t, err)
	return j
}

func (p process) running() []engine.Job {
	p.t.Helper()
	jobs, err := p.runner.Running(p.t.Context())
	ok(p.t, err)
	return jobs
}

func (p process) finishJobs() {
	p.t.Helper()
	for jobs := p.running(); len(jobs) > 0; jobs = p.running() {
		ok(p.t, p.runner.Step(p.t.Context(), jobs[0]))
	}
}

func (p process) count(from, edgeType string) int64 {
	p.t.Helper()
	n, err := p.Begin().Count(p.t.Context(), List{From: from, Type: edgeType})
	ok(p.t, err)
	return n
}

func (p process) found(f Find) []string {
	p.t.Helper()
	found, err := p.Find(p.t.Context(), f)
	ok(p.t, err)
	return vertexIDs(found)
}

func vertexIDs(found Found) (ids []string) {
	for _, v := range found.Vertices {
		ids = append(ids, v.ID)
	}
	return ids
}

func (p process) held(id string) (elements []Element) {
	p.t.Helper()
	for e, err := range p.Held(p.t.Context(), id) {
		ok(p.t, err)
		elements = append(elements, e)
	}
	return elements
}

// cellsWith returns the stored cells, headers too, that a function picks.
func (p process) cellsWith(pick func(store string, c kcv.Cell) bool) (cells []string) {
	p.t.Helper()
	for _, store := range []string{layout.EdgeStore, layout.IndexStore, layout.SystemRows} {
		for c, err := range p.db().Scan(p.t.Context(), store, "", "") {
			ok(p.t, err)
			if pick(store, c) {
				cells = append(cells, fmt.Sprintf("%s %q %q %q", store, c.Key, c.Column, c.Value))
			}
		}
	}
	return cells
}

// overtaken commits t under locks, but stops it between its reads and its commit, until rival has either ended
// or come to wait in the database.
func (p process) overtaken(t *engine.Transaction, rival func() error) (own Outcome, rivals error) {
	p.t.Helper()
	p.driver.mustLock.Store(true)
	defer p.driver.mustLock.Store(false)
	decided, resume := make(chan struct{}), make(chan struct{})
	pause, planned := sync.OnceFunc(func() { close(decided); <-resume }), false
	t.Ops = append(t.Ops, engine.Func(func(d *engine.Draft) (Effect, error) {
		if planned && d.Complete() {
			pause()
		}
		planned = true
		return Effect{}, nil
	}))
	var both sync.WaitGroup
	defer both.Wait()
	defer close(resume)
	ended, rivalEnded := make(chan struct{}), make(chan struct{})
	both.Go(func() { own = Outcome(p.router.Submit(p.t.Context(), t)[0]); close(ended) })
	select {
	case <-decided:
	case <-ended:
		p.t.Fatalf("the write ended before its rival began: %v", own.Err)
	}
	both.Go(func() { rivals = rival(); close(rivalEnded) })
	for busy := 0; busy < 20; {
		select {
		case <-rivalEnded:
			return
		case <-time.After(5 * time.Millisecond):
		}
		var waits bool
		const query = "SELECT COUNT(*) > 0 FROM information_schema.processlist WHERE db = DATABASE() AND command <> 'Sleep' AND id <> CONNECTION_ID()"
		ok(p.t, p.raw.QueryRowContext(p.t.Context(), query).Scan(&waits))
		if waits {
			busy++
		} else {
			busy = 0
		}
	}
	return
}

// race has b write theirs while a is about to commit ours.
func race(a, b process, ours, theirs []Op) (ourError, theirError error) {
	a.t.Helper()
	own, theirError := a.overtaken(Transaction{Ops: ours}.prepare(), func() error { return b.try(theirs...).Err })
	return own.Err, theirError
}

func oneConflicts(t *testing.T, first, second error) {
	t.Helper()
	if (first == nil) == (second == nil) || !errors.Is(errors.Join(first, second), kcv.ErrConflict) {
		t.Fatalf("got %v and %v, want one success and one conflict", first, second)
	}
}

func refused(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Fatalf("got the error %v, want one of kind %v that says %q", err, kind, words)
	}
}

// prints compares a value with its text.
func prints(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Fatalf("got %s, want %s", text, want)
	}
}

func addUser(id string, props Props) Op { return AddVertex{ID: id, Type: "user", Props: props} }

func putEdgeOf(from, edgeType, to string) Op { return PutEdge{From: from, Type: edgeType, To: to} }

func numbered(n int, op func(i int) Op) []Op {
	ops := make([]Op, n)
	for i := range ops {
		ops[i] = op(i)
	}
	return ops
}

func fansOf(id string, n int) []Op {
	return numbered(n, func(i int) Op { return follow(fmt.Sprint("fan", i), id) })
}
