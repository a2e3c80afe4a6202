package gremlin

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

// rig is a graph in two databases, with a clock that the test moves. It has no cache, so every read shows.
type rig struct {
	*graph.Graph
	t     *testing.T
	dbs   rigDatabases
	clock *clockwork.FakeClock
	// whole, unless nil, stands in for the databases, and has a cache and the real clock.
	whole *store
}

type rigDatabases [2]*kcv.DB

func (rigDatabases) Count(context.Context) (int, error)               { return 2, nil }
func (d rigDatabases) Open(_ context.Context, n int) (*kcv.DB, error) { return d[n], nil }
func (rigDatabases) Replica() bool                                    { return false }

var rigStart = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func newRig(t *testing.T, schema string) *rig {
	b, err := pebble.Open(t.TempDir())
	require.NoError(t, err)
	return rigOn(t, b, schema)
}

// onBothBackends runs a test on Pebble and on MySQL.
func onBothBackends(t *testing.T, schema string, test func(*testing.T, *rig)) {
	t.Run("pebble", func(t *testing.T) { test(t, newRig(t, schema)) })
	t.Run("mysql", func(t *testing.T) {
		b, err := mysql.Open(t.Context(), testdb.MySQL(t))
		require.NoError(t, err)
		test(t, rigOn(t, b, schema))
	})
}

func rigOn(t *testing.T, b kcv.Backend, schema string) *rig {
	t.Cleanup(func() { require.NoError(t, b.Close()) })
	r := &rig{t: t, clock: clockwork.NewFakeClockAt(rigStart)}
	for n := range r.dbs {
		var err error
		r.dbs[n], err = kcv.Open(t.Context(), b, fmt.Sprint("test$", n), kcv.Options{})
		require.NoError(t, err)
	}
	r.Graph = r.anotherProcess()
	r.declare(schema)
	return r
}

func newCachedRig(t *testing.T, schema string) *rig {
	r := &rig{t: t, clock: clockwork.NewFakeClock(), whole: openStore(t, testdb.MySQL(t))}
	r.Graph = r.store().Graph
	r.declare(schema)
	return r
}

func (r *rig) anotherProcess() *graph.Graph {
	g, err := graph.OpenAcross(r.t.Context(), r.dbs, slog.New(slog.DiscardHandler), r.clock)
	require.NoError(r.t, err)
	r.t.Cleanup(g.Close)
	return g
}

func (r *rig) declare(schema string) {
	s, err := graph.ParseSchema(strings.NewReader(schema))
	require.NoError(r.t, err)
	_, err = r.ApplySchema(r.t.Context(), s)
	require.NoError(r.t, err)
}

func (r *rig) write(ops ...graph.Op) {
	r.t.Helper()
	for some := range slices.Chunk(ops, 1000) {
		require.NoError(r.t, r.Write(r.t.Context(), some...).Err)
	}
}

// writeEach gives each operation a transaction of its own, as those in different databases need.
func (r *rig) writeEach(ops ...graph.Op) {
	transactions := make([]graph.Transaction, len(ops))
	for i, op := range ops {
		transactions[i].Ops = []graph.Op{op}
	}
	for _, outcome := range r.WriteEach(r.t.Context(), transactions) {
		require.NoError(r.t, outcome.Err)
	}
}

// atOneMoment calls fn until no commit has come meanwhile, as those of the job that deletes an expired object's edges may.
func (r *rig) atOneMoment(fn func()) {
	head := func() kcv.Token {
		outcome := r.Begin().Commit(r.t.Context())
		require.NoError(r.t, outcome.Err)
		require.False(r.t, outcome.Token.IsZero())
		return outcome.Token
	}
	for before, after := (kcv.Token{}), head(); before != after; before, after = after, head() {
		fn()
	}
}

func (r *rig) check() {
	report, err := r.Check(r.t.Context())
	require.NoError(r.t, err)
	require.Empty(r.t, report.Problems)
}

// store reads by the schema as it is now, and a newer one if that lacks something.
func (r *rig) store() gremlin.Store {
	if r.whole != nil {
		on, err := r.whole.open(tenant.Default)
		require.NoError(r.t, err)
		return on
	}
	current, err := types.NewCurrent(r.t.Context(), r.dbs[0])
	require.NoError(r.t, err)
	return gremlin.Store{Graph: r.Graph, Reader: graph.NewReader(rigSource{r, current}, current.View()), MayWrite: true, MayDeclare: true}
}

type rigSource struct {
	*rig
	schema *types.Current
}

func (s rigSource) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	return s.Scanner().Stored(s.schema.Get()).Read(ctx, queries, answers)
}

func request(t *testing.T, query string, version gtype.Version) gremlin.Request {
	script, err := gremlin.Parse(query, nil, version)
	require.NoError(t, err, query)
	return gremlin.Request{Script: script, Version: version}
}

// showing returns a sink that writes each result as the scripts do.
func showing(shown *[]string) gremlin.Sink {
	return func(batch []gtype.Traverser) error {
		for _, t := range batch {
			*shown = append(*shown, slices.Repeat([]string{asItIs.show(t.Value)}, int(t.Bulk))...)
		}
		return nil
	}
}

// measure also returns how many bytes the query read from storage.
func (r *rig) measure(on gremlin.Store, query string, version gtype.Version) (shown []string, bytes int, err error) {
	lease := memory.NewBudget(memory.DefaultLimit).Lease("test")
	_, err = gremlin.Run(memory.With(r.t.Context(), lease), on, request(r.t, query, version), showing(&shown))
	return shown, lease.CollectRead(), err
}

// ask returns a query's results in one line, without quotes.
func (r *rig) ask(query string) string {
	r.t.Helper()
	shown, _, err := r.measure(r.store(), query, gtype.V38)
	require.NoError(r.t, err, query)
	return strings.ReplaceAll(strings.Join(shown, " "), "'", "")
}

func (r *rig) fails(query, want string) {
	r.t.Helper()
	_, _, err := r.measure(r.store(), query, gtype.V38)
	require.ErrorContains(r.t, err, want, query)
}

func opsFor(n int, op func(i int) graph.Op) []graph.Op {
	ops := make([]graph.Op, n)
	for i := range ops {
		ops[i] = op(i)
	}
	return ops
}

func propsOf(format string, args ...any) graph.Props {
	return graph.Props(fmt.Sprintf(format, args...))
}
