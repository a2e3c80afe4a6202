package migrate_test

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/migrate"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

var seed = flag.Uint64("seed", 1, "seed of the random calls")

func newGraph(t *testing.T) *taograph.DB {
	db, err := taograph.Open(t.Context(), t.TempDir(), taograph.Options{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	_, err = db.SchemaApply(t.Context(), graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Inverse: "followed_by", Tombstones: graph.Duration(time.Hour)}}})
	require.NoError(t, err)
	t.Cleanup(func() {
		report, err := db.Check(context.Background())
		assert.NoError(t, err)
		assert.Empty(t, report.Problems)
		assert.NoError(t, db.Close())
	})
	return db
}

func newProxy(t *testing.T, ddl string, table migrate.Table, g migrate.Assocs, o migrate.Options) (*migrate.Proxy, *sql.DB) {
	table.URL, o.Type, o.Inverse, o.Patience = testdb.MySQL(t), "follows", "followed_by", time.Minute
	raw := testdb.SQL(t, table.URL+"?multiStatements=true")
	_, err := raw.Exec(ddl)
	require.NoError(t, err)
	p, err := migrate.Open(t.Context(), table, g, o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p, raw
}

func plain(assocs []tao.Assoc) (text string) {
	for _, a := range assocs {
		text += fmt.Sprintln(a.From, a.Type, a.To, a.Time, a.Props)
	}
	return text
}

// The model is a graph that gets the same calls.
func TestTheOldTableAnswersAsTaographDoes(t *testing.T) {
	numbers := []string{"u1", "u2", "u9", "u10", "u11", "u100", "u18446744073709551615", "u0"}
	for name, c := range map[string]struct {
		ddl   string
		table migrate.Table
		o     migrate.Options
		ids   []string
	}{
		"integers and DATETIME": {
			"CREATE TABLE f (a BIGINT UNSIGNED, b BIGINT UNSIGNED, t DATETIME, n INT, s VARCHAR(50), PRIMARY KEY (a, b), KEY (b, t))",
			migrate.Table{Name: "f", FromPrefix: "u", ToPrefix: "u", Zone: "Asia/Shanghai"}, migrate.Options{}, numbers,
		},
		"text, epoch times and soft deletes": {
			`CREATE TABLE f (id INT AUTO_INCREMENT PRIMARY KEY, kind ENUM('like', 'follow'), a VARCHAR(20), b VARCHAR(20), t BIGINT, n INT, s TEXT, gone TIMESTAMP NULL, KEY (a, b)) CHARSET utf8mb4;
			INSERT INTO f (kind, a, b, t) VALUES ('like', 'a', 'A', 5)`,
			migrate.Table{Name: "f", Where: "kind = 'follow'", Deleted: "gone", TimeUnit: "ms"}, migrate.Options{Fixed: map[string]string{"kind": "follow"}},
			[]string{"a", "A", "á", "a ", "' OR 1 --", `\`, "\U0001F600", "b"},
		},
		"a family with binary ids and TIMESTAMP": {
			"CREATE TABLE f_0 (a VARBINARY(9), b VARBINARY(9), t TIMESTAMP(3) NULL, n INT, s TEXT, PRIMARY KEY (a, b)); CREATE TABLE f_1 LIKE f_0",
			migrate.Table{Name: "f_*"}, migrate.Options{TableOf: func(from string) string { return fmt.Sprint("f_", len(from)/2%2) }},
			[]string{"00", "0000", "ff", "ff00", "20", "27", "c3", "c328"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, model, second, r := t.Context(), newGraph(t), newGraph(t), rand.New(rand.NewPCG(*seed, 0))
			c.table.Columns, c.o.Phase = "from=a,to=b,time=t,n,s", migrate.WriteBoth
			p, _ := newProxy(t, c.ddl, c.table, second, c.o)
			id, at := func() string { return c.ids[r.IntN(len(c.ids))] }, func() time.Time { return time.Unix(1_700_000_000+r.Int64N(4), 0) }
			for range 150 {
				from, typ, to := id(), []string{"follows", "followed_by"}[r.IntN(2)], id()
				props := []tao.Props{"", `{"n":1}`, `{"n":-2,"s":"é \"'\\ <\n"}`}[r.IntN(3)]
				write := []func(migrate.Assocs) (tao.Written, error){
					call(ctx, migrate.Assocs.AssocDelete, tao.AssocDelete{From: from, Type: typ, To: to}),
					call(ctx, migrate.Assocs.AssocUpdate, tao.AssocUpdate{From: from, Type: typ, To: to, Time: at(), Props: `{"s":null,"n":7}`}),
					call(ctx, migrate.Assocs.AssocAdd, tao.AssocAdd{From: from, Type: typ, To: to, Time: at(), Props: props, IfAbsent: r.IntN(4) == 0}),
				}[min(2, r.IntN(5))]
				want, wantErr := write(model)
				got, err := write(p)
				require.Equal(t, fmt.Sprint(want.Created, want.Deleted, wantErr == nil), fmt.Sprint(got.Created, got.Deleted, err == nil), "%v", err)

				ranged := tao.AssocRange{From: from, Type: typ, Limit: 1 + r.IntN(3), Offset: r.IntN(3) / 2, OldestFirst: r.IntN(2) == 0}
				timed := tao.AssocTimeRange{From: from, Type: typ, Limit: 2, High: at().Add(time.Millisecond / 2), Low: at().Add(-time.Second)}
				get := tao.AssocGet{From: from, Type: typ, To: []string{id(), to, "nobody", id()}, Low: at()}
				answers := func(s migrate.Assocs) (all []string) {
					for page, more := ranged, true; more; more = page.Cursor != "" {
						got, err := s.AssocRange(ctx, page)
						page.Cursor, all = got.NextCursor, append(all, fmt.Sprint(plain(got.Assocs), got.NextCursor, err))
					}
					page, pageErr := s.AssocTimeRange(ctx, timed)
					found, getErr := s.AssocGet(ctx, get)
					n, err := s.AssocCount(ctx, tao.AssocCount{From: from, Type: typ})
					all = append(all, fmt.Sprint(s.AssocCount(ctx, tao.AssocCount{From: from, Type: typ, High: timed.High, Low: timed.Low})))
					return append(all, fmt.Sprint(plain(page.Assocs), page.NextCursor, pageErr), fmt.Sprint(plain(found), getErr), fmt.Sprint(n, err))
				}
				require.Equal(t, answers(model), answers(p), "with -seed %d: %+v", *seed, ranged)
				require.Equal(t, answers(model), answers(second))
			}
			assert.Zero(t, p.Stats())
		})
	}
}

func call[C any](ctx context.Context, method func(migrate.Assocs, context.Context, C) (tao.Written, error), c C) func(migrate.Assocs) (tao.Written, error) {
	return func(s migrate.Assocs) (tao.Written, error) { return method(s, ctx, c) }
}

const simple = "CREATE TABLE f (a INT, b INT, t DATETIME(6), n INT, PRIMARY KEY (a, b))"

var simpleTable = migrate.Table{Name: "f", Columns: "from=a,to=b,time=t,n"}

// faultyGraph is a graph that can be down, or hold an add up.
type faultyGraph struct {
	migrate.Assocs
	down      atomic.Bool
	beforeAdd func()
}

func (f *faultyGraph) AssocAdd(ctx context.Context, c tao.AssocAdd) (tao.Written, error) {
	if f.down.Load() {
		return tao.Written{}, tao.ErrUnavailable
	} else if f.beforeAdd != nil {
		f.beforeAdd()
	}
	return f.Assocs.AssocAdd(ctx, c)
}

func (f *faultyGraph) AssocCount(ctx context.Context, c tao.AssocCount) (int64, error) {
	if f.down.Load() {
		return 0, tao.ErrUnavailable
	}
	return f.Assocs.AssocCount(ctx, c)
}

func count(t *testing.T, s migrate.Assocs, from string) int64 {
	n, err := s.AssocCount(t.Context(), tao.AssocCount{From: from, Type: "follows"})
	require.NoError(t, err)
	return n
}

func add(t *testing.T, s migrate.Assocs, from, to string) {
	_, err := s.AssocAdd(t.Context(), tao.AssocAdd{From: from, Type: "follows", To: to})
	require.NoError(t, err)
}

func TestEachPhaseUsesItsStoresAndCountsWhatGoesWrong(t *testing.T) {
	t.Parallel()
	g := &faultyGraph{Assocs: newGraph(t)}
	p, raw := newProxy(t, simple, simpleTable, g, migrate.Options{})
	add(t, p, "1", "2")
	assert.Equal(t, []int64{1, 0}, []int64{count(t, p, "1"), count(t, g, "1")})
	assert.ErrorIs(t, p.SetPhase(migrate.GraphOnly), tao.ErrConflict)

	require.NoError(t, p.SetPhase(migrate.CompareReads))
	add(t, p, "3", "4")
	assert.Equal(t, []int64{1, 1}, []int64{count(t, p, "1"), count(t, p, "3")})
	require.Eventually(t, func() bool { s := p.Stats(); return s.Agreed == 1 && s.Differences == 1 }, time.Minute, 10*time.Millisecond)
	sample := p.Stats().Samples[0]
	assert.Equal(t, "difference 1 0", fmt.Sprint(sample.Kind, " ", sample.Old, " ", sample.Graph))
	assert.Contains(t, sample.Call, "AssocCount{From:1 ")

	require.NoError(t, p.SetPhase(migrate.ServeGraph))
	assert.Zero(t, count(t, p, "1"))
	g.down.Store(true)
	add(t, p, "1", "5")
	assert.EqualValues(t, 2, count(t, p, "1"))
	assert.Equal(t, []int64{1, 1, 3}, []int64{p.Stats().FailedWrites, p.Stats().FailedReads, int64(len(p.Stats().Samples))})
	g.down.Store(false)

	var last migrate.Phase
	require.NoError(t, last.UnmarshalText([]byte("graph-only")))
	require.NoError(t, p.SetPhase(last))
	_, err := raw.Exec("DROP TABLE f")
	require.NoError(t, err)
	add(t, p, "3", "6")
	assert.EqualValues(t, 2, count(t, p, "3"))
	late := tao.AssocDelete{From: "3", Type: "follows", To: "6", AsOf: time.Now()}
	time.Sleep(time.Millisecond)
	add(t, p, "3", "6") // which changes nothing
	_, err = g.AssocDelete(t.Context(), late)
	require.NoError(t, err)
	assert.EqualValues(t, 2, count(t, p, "3"))
	assert.ErrorContains(t, p.SetPhase(migrate.ServeGraph), "no way back")
	assert.ErrorContains(t, last.UnmarshalText([]byte("both")), "write-both")
}

func TestASecondWriteThatIsOvertakenChangesNothing(t *testing.T) {
	t.Parallel()
	g := &faultyGraph{Assocs: newGraph(t)}
	p, _ := newProxy(t, simple, simpleTable, g, migrate.Options{Phase: migrate.ServeGraph})
	g.beforeAdd = func() {
		w, err := p.AssocDelete(t.Context(), tao.AssocDelete{From: "1", Type: "follows", To: "2"})
		require.True(t, w.Deleted, err)
	}
	add(t, p, "1", "2")
	assert.Zero(t, count(t, p, "1"))
}

func TestWhatTheOldTableCannotHoldIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	table := simpleTable
	table.Where = "n IS NULL OR n > 0"
	p, raw := newProxy(t, simple, table, newGraph(t), migrate.Options{Phase: migrate.WriteBoth})
	for says, c := range map[string]tao.AssocAdd{
		"cannot hold the ids":     {From: "1", Type: "follows", To: "007"},
		"Out of range":            {From: "1", Type: "follows", To: "99999999999"},
		`property "colour"`:       {From: "1", Type: "follows", To: "2", Props: `{"colour":1}`},
		"is int, and cannot hold": {From: "1", Type: "follows", To: "2", Props: `{"n":"1); DROP TABLE f"}`},
		"pass the filter":         {From: "1", Type: "follows", To: "2", Props: `{"n":0}`},
		"not \"likes\"":           {From: "1", Type: "likes", To: "2"},
		"limit":                   {From: strings.Repeat("1", 2000), Type: "follows", To: "2"},
	} {
		_, err := p.AssocAdd(t.Context(), c)
		assert.ErrorContains(t, err, says)
	}
	var rows int
	require.NoError(t, raw.QueryRow("SELECT COUNT(*) FROM f").Scan(&rows))
	assert.Zero(t, rows)
}

func TestAnUpdateLeavesTheOtherColumnsAsTheyAre(t *testing.T) {
	t.Parallel()
	p, raw := newProxy(t, `CREATE TABLE f (a INT, b INT, t TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP, n INT DEFAULT 5, x FLOAT, s TEXT, PRIMARY KEY (a, b));
		INSERT INTO f VALUES (1, 2, NULL, NULL, 16777215, 'old')`, migrate.Table{Name: "f", Columns: "from=a,to=b,time=t,n,x,s"}, nil, migrate.Options{})
	_, err := p.AssocUpdate(t.Context(), tao.AssocUpdate{From: "1", Type: "follows", To: "2", Props: `{"s":"new"}`})
	require.NoError(t, err)
	var row string
	require.NoError(t, raw.QueryRow("SELECT CONCAT_WS(' ', IFNULL(t, 'none'), IFNULL(n, 'none'), CAST(x AS SIGNED), s) FROM f").Scan(&row))
	assert.Equal(t, "none none 16777215 new", row)
}

func TestAListHasEachPairOnceAsItsNewestRow(t *testing.T) {
	t.Parallel()
	r, model := rand.New(rand.NewPCG(*seed, 1)), newGraph(t)
	ddl := "CREATE TABLE f (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b INT, t INT, n INT, KEY (a, b))"
	for range 80 {
		to, seconds, n := r.IntN(15), 1+r.Int64N(20), r.IntN(3)
		ddl += fmt.Sprintf("; INSERT INTO f (a, b, t, n) VALUES (1, %d, %d, %d)", to, seconds, n)
		_, err := model.AssocAdd(t.Context(), tao.AssocAdd{
			From: "1", Type: "follows", To: fmt.Sprint(to), Time: time.Unix(seconds, 0),
			Props: tao.Props(fmt.Sprintf(`{"n":%d}`, n)), IfNewer: true,
		})
		require.NoError(t, err)
	}
	table := simpleTable
	table.TimeUnit = "s"
	p, _ := newProxy(t, ddl, table, nil, migrate.Options{})
	for _, first := range []tao.AssocRange{{Limit: 1}, {Limit: 4, Offset: 1}, {Limit: 3, OldestFirst: true}, {}} {
		first.From, first.Type = "1", "follows"
		pages := func(s migrate.Assocs) (all []string) {
			for c, more := first, true; more; more = c.Cursor != "" {
				page, err := s.AssocRange(t.Context(), c)
				require.NoError(t, err)
				c.Cursor, all = page.NextCursor, append(all, plain(page.Assocs))
			}
			return all
		}
		assert.Equal(t, pages(model), pages(p), "with -seed %d: %+v", *seed, first)
	}
}

func TestAWriteKeepsTheDigitsThatItsColumnsHold(t *testing.T) {
	t.Parallel()
	p, _ := newProxy(t, "CREATE TABLE f (a INT, b INT, t DECIMAL(16, 3), n DECIMAL(30, 5), PRIMARY KEY (a, b))",
		migrate.Table{Name: "f", Columns: simpleTable.Columns, TimeUnit: "s"}, nil, migrate.Options{})
	_, err := p.AssocAdd(t.Context(), tao.AssocAdd{
		From: "1", Type: "follows", To: "2", Time: time.UnixMicro(5_123_999), Props: `{"n":1.2345678901234567890123e20}`,
	})
	require.NoError(t, err)
	got, err := p.AssocGet(t.Context(), tao.AssocGet{From: "1", Type: "follows", To: []string{"2"}})
	require.NoError(t, err)
	assert.Equal(t, `1 follows 2 1970-01-01 00:00:05.123 +0000 UTC {"n":123456789012345678901.23000}`+"\n", plain(got))
}

func TestTheLastStepIsRecordedBeforeAnyWriteThatTheTableLacks(t *testing.T) {
	t.Parallel()
	db := newGraph(t)
	g := &faultyGraph{Assocs: db}
	recorded := func(ctx context.Context) bool {
		n, _ := db.AssocCount(ctx, tao.AssocCount{From: "import.mysql/graph-only/follows", Type: "import.mysql/graph-only"})
		return n == 1
	}
	p, _ := newProxy(t, simple, simpleTable, g, migrate.Options{Phase: migrate.ServeGraph})
	add(t, p, "1", "2")
	restarted, _ := newProxy(t, simple, simpleTable, g, migrate.Options{Phase: migrate.GraphOnly})
	g.down.Store(true) // for adds alone
	assert.ErrorIs(t, p.SetPhase(migrate.GraphOnly), tao.ErrUnavailable)
	assert.Equal(t, migrate.ServeGraph, p.Phase())
	_, err := restarted.AssocDelete(t.Context(), tao.AssocDelete{From: "1", Type: "follows", To: "2"})
	assert.ErrorIs(t, err, tao.ErrUnavailable)
	_, err = restarted.AssocUpdate(t.Context(), tao.AssocUpdate{From: "1", Type: "follows", To: "2", Props: `{"n":1}`})
	assert.ErrorIs(t, err, tao.ErrUnavailable)
	assert.EqualValues(t, 1, count(t, db, "1"))
	assert.False(t, recorded(t.Context()))
	g.down.Store(false)
	require.NoError(t, p.SetPhase(migrate.GraphOnly))
	assert.True(t, recorded(t.Context()))

	_, err = db.TenantCreate(t.Context(), tenant.Spec{Name: "acme"})
	require.NoError(t, err)
	acme := tenant.With(t.Context(), "acme")
	_, err = db.SchemaApply(acme, graph.Schema{Edges: map[string]graph.EdgeType{"follows": {}}})
	require.NoError(t, err)
	_, err = p.AssocAdd(acme, tao.AssocAdd{From: "1", Type: "follows", To: "2"})
	require.NoError(t, err)
	assert.True(t, recorded(acme))
}

func TestSeveralRowsOfAPairCountOnce(t *testing.T) {
	t.Parallel()
	p, _ := newProxy(t, `CREATE TABLE f (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b VARCHAR(9), t DATETIME, KEY (a, b));
		INSERT INTO f (a, b) VALUES (1, 'x'), (1, 'x'), (1, 'X')`, migrate.Table{Name: "f", Columns: "from=a,to=b,time=t"}, nil, migrate.Options{})
	n, err := p.AssocCount(t.Context(), tao.AssocCount{From: "1", Type: "follows"})
	require.NoError(t, err)
	assert.EqualValues(t, 2, n)
}

func TestTheOldTableRefusesAJoin(t *testing.T) {
	t.Parallel()
	p, _ := newProxy(t, simple, simpleTable, newGraph(t), migrate.Options{Phase: migrate.WriteBoth})
	_, err := p.AssocRange(t.Context(), tao.AssocRange{From: "1", Type: "follows", Except: []tao.List{{From: "2", Type: "follows"}}})
	require.ErrorIs(t, err, tao.ErrInvalid)
	require.ErrorContains(t, err, "except")
}
