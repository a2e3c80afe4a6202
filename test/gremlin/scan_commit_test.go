package gremlin

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

func TestAScanNeverMeetsItsOwnWrites(t *testing.T) {
	const n = 600 // which is several pages of an index
	r := newRig(t, scanSchema)
	r.write(opsFor(n, func(i int) graph.Op {
		return graph.AddVertex{ID: fmt.Sprint("0", i), Type: "user", Props: propsOf(`{"age":%d,"city":"x"}`, i)}
	})...)
	r.write(opsFor(n, func(i int) graph.Op { return link(fmt.Sprint("0", i), "follows", fmt.Sprint("0", (i+1)%n)) })...)
	later := ".property(T.id, select('v').id().concat('z', '%d'))"
	for i, c := range []struct{ query, want string }{
		{"g.V().has('age', gte(0)).property('age', values('age').math('_ + 1000')).limit(5000).count()", "600L"},
		{"g.V().has('city', 'x').as('v').addV('user').property('city', 'x')" + later + ".limit(5000).count()", "600L"},
		{"g.V().hasLabel('user').as('v').addV('user')" + later + ".limit(5000).count()", "1200L"},
		{"g.V().as('v').addV('topic')" + later + ".limit(5000).count()", "2400L"},
		{"g.E().as('e').inV().addE('tagged').to(select('e').outV()).limit(5000).count()", "600L"},
		{"g.addV('session').as('s').addE('saw').to('s').V().hasLabel('session').count()", "1L"},
		{"g.addV('session').V().count()", "4802L"},
		{"g.V('00').addE('friend').to(V('01')).E().count()", "1202L"},
		{"g.E().hasLabel('tagged').drop(); g.E().count()", "602L"},
	} {
		assert.Equal(t, c.want, r.ask(strings.ReplaceAll(c.query, "%d", fmt.Sprint(i))), c.query)
	}
	r.check()
}

func TestATransactionConflictsWithChangesToWhatItScanned(t *testing.T) {
	onBothBackends(t, scanSchema, func(t *testing.T, r *rig) {
		r.write(graph.AddVertex{ID: "ann", Type: "user"}, graph.AddVertex{ID: "bob", Type: "user"}, link("ann", "follows", "bob"))
		other := r.anotherProcess()
		for i, c := range []struct {
			scan      string
			meanwhile graph.Op
			conflicts bool
		}{
			{"g.V().hasLabel('user').count()", graph.AddVertex{ID: "u", Type: "user"}, true},
			{"g.V().hasLabel('user').count()", graph.AddVertex{ID: "t1", Type: "topic"}, false},
			{"g.V().has('user', 'city', 'x').count()", graph.AddVertex{ID: "x", Type: "user", Props: `{"city":"x"}`}, true},
			{"g.V().has('user', 'city', 'x').count()", graph.AddVertex{ID: "y", Type: "user", Props: `{"city":"y"}`}, false},
			{"g.V().count()", graph.AddVertex{ID: "t2", Type: "topic"}, true},
			{"g.V().count()", link("new", "follows", "newer"), true},
			{"g.V().limit(1)", link("zed", "follows", "zoe"), false},
			{"g.V().limit(1)", link("abe", "follows", "zoe"), true},
			{"g.E().count()", link("p", "friend", "q"), true},
			{"g.E().count()", graph.AddVertex{ID: "t3", Type: "topic"}, false},
			{"g.E().hasLabel('saw').count()", link("p", "follows", "q"), false},
			{"g.E().hasLabel('follows').id()", graph.DeleteEdge{From: "p", Type: "follows", To: "q"}, true},
			{"g.addV('user')", graph.AddVertex{ID: "w", Type: "user"}, false},
		} {
			var session gremlin.Session
			run := func(query string) error {
				_, err := session.Run(t.Context(), r.store(), request(t, query, gtype.V38), showing(new([]string)))
				return err
			}
			require.NoError(t, run(fmt.Sprintf("g.tx().begin(); g.addV('session').property(T.id, 's%d'); %s", i, c.scan)))
			require.NoError(t, other.Write(t.Context(), c.meanwhile).Err)
			err := run("g.tx().commit()")
			session.Close()
			if c.conflicts {
				assert.ErrorIs(t, err, kcv.ErrConflict, "%s, and then %+v", c.scan, c.meanwhile)
			} else {
				assert.NoError(t, err, "%s, and then %+v", c.scan, c.meanwhile)
			}
		}
		r.check()
	})
}

// Each adds an edge only if there are too few. No row is common to two of them, so only the log can keep them to the cap.
func TestScansInSeveralProcessesAreSerializable(t *testing.T) {
	onBothBackends(t, scanSchema, func(t *testing.T, r *rig) {
		const writers, rounds = 6, 8
		r.write(opsFor(writers, func(i int) graph.Op { return graph.AddVertex{ID: fmt.Sprint(i), Type: "user"} })...)
		graphs := []*graph.Graph{r.Graph, r.anotherProcess(), r.anotherProcess()}
		for most := 1; most <= rounds; most++ {
			var all sync.WaitGroup
			for i := range writers {
				on := r.store()
				on.Graph = graphs[i%len(graphs)]
				add := request(t, fmt.Sprintf("g.E().count().is(lt(%d)).V('%d').as('v').addE('tagged').to('v')", most, i), gtype.V38)
				all.Go(func() {
					_, err := gremlin.Run(t.Context(), on, add, showing(new([]string)))
					assert.NoError(t, err)
				})
			}
			all.Wait()
			require.Equal(t, fmt.Sprint(most, "L"), r.ask("g.E().count()"))
		}
		r.check()
	})
}

// lateDriver always writes under locks. It runs something once, just before its next commit is sent.
type lateDriver struct {
	kcv.Driver
	before atomic.Pointer[func()]
}

func (d *lateDriver) Write(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	type reader = func(context.Context, []kcv.Query) ([][]kcv.Entry, error)
	return d.Driver.Write(ctx, rows, func(headers []string, read reader) (kcv.Plan, error) {
		plan, err := compute(headers, read)
		if len(plan.Rows) > 0 {
			if before := d.before.Swap(nil); before != nil {
				(*before)()
			}
		}
		return plan, err
	})
}

// withLateDriver returns a rig, and the store of another process that commits through a lateDriver.
func withLateDriver(t *testing.T) (*rig, *lateDriver, gremlin.Store) {
	b, err := mysql.Open(t.Context(), testdb.MySQL(t))
	require.NoError(t, err)
	r := rigOn(t, b, scanSchema)
	r.write(graph.AddVertex{ID: "ann", Type: "user"})
	driver, err := b.Open(t.Context(), "test$0", kcv.Options{})
	require.NoError(t, err)
	late := &lateDriver{Driver: driver}
	r.dbs[0] = kcv.NewDB(late)
	process := r.anotherProcess()
	on := r.store()
	on.Graph = process
	return r, late, on
}

func TestACommitAfterTheLastLookAtTheLogIsNotMissed(t *testing.T) {
	r, late, on := withLateDriver(t)
	addIfNone := func(label string, meanwhile graph.Op) {
		late.before.Store(new(func() { assert.NoError(t, r.Write(t.Context(), meanwhile).Err) }))
		_, _, err := r.measure(on, fmt.Sprintf("g.E().hasLabel('%s').count().is(0).V('ann').addE('%[1]s').to(V('ann'))", label), gtype.V38)
		require.NoError(t, err)
	}
	addIfNone("follows", link("x", "follows", "y"))
	addIfNone("friend", link("x", "follows", "z"))
	assert.Equal(t, "e[ann-friend->ann] e[x-follows->y] e[x-follows->z]", r.ask("g.E()"))
	r.check()
}

func TestAScanCommitsThoughOthersNeverPause(t *testing.T) {
	r, late, on := withLateDriver(t)
	for label, want := range map[string]string{"friend": "1L", "follows": "0L"} {
		attempts := 0
		var interrupt func()
		interrupt = func() {
			var op graph.Op = graph.AddVertex{Type: "topic"}
			if attempts++; attempts == 2 {
				op = link("x", "follows", label)
			}
			assert.NoError(t, r.Write(t.Context(), op).Err)
			if attempts < 10 {
				late.before.Store(&interrupt)
			}
		}
		r.write(graph.DeleteEdge{From: "x", Type: "follows", To: "friend"})
		late.before.Store(&interrupt)
		query := fmt.Sprintf("g.E().hasLabel('%s').count().is(0).V('ann').addE('%[1]s').to(V('ann')).count()", label)
		shown, _, err := r.measure(on, query, gtype.V38)
		require.NoError(t, err)
		assert.Equal(t, []string{want}, shown, label)
		assert.Less(t, attempts, 10, label)
	}
	r.check()
}
