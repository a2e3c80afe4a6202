package graph

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
)

// test/formats upgrades what the release itself has written. These tests force what that cannot.

const spreadSchema = `
vertices: {user: {}, note: {}}
edges:
  follows: {inverse: followed_by, tombstones: 1h}
  friend:  {symmetric: true, tombstones: 1h}
  buys:    {inverse: bought_by, tombstones: 1h, databases: [0, 1]}
`

// countedDatabases is two databases that count the cells which are read from them.
type countedDatabases struct {
	dbs     [2]*kcv.DB
	cells   *atomic.Int64
	hook    *writeHook
	replica bool
}

func (countedDatabases) Count(context.Context) (int, error)               { return 2, nil }
func (c countedDatabases) Open(_ context.Context, n int) (*kcv.DB, error) { return c.dbs[n], nil }
func (c countedDatabases) Replica() bool                                  { return c.replica }

type cellCounter struct {
	from  kcv.RawReader
	cells *atomic.Int64
}

func (c cellCounter) Slices(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, error) {
	results, err := c.from.Slices(ctx, queries)
	for _, entries := range results {
		c.cells.Add(int64(len(entries)))
	}
	return results, err
}

func (c cellCounter) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		for cell, err := range c.from.Scan(ctx, store, start, end) {
			c.cells.Add(1)
			if !yield(cell, err) {
				return
			}
		}
	}
}

// A method that is embedded less deeply is the one that counts.
type (
	deepDriver   struct{ kcv.Driver }
	deepSnapshot struct{ kcv.RawSnapshot }

	cellCountingDriver struct {
		cellCounter
		deepDriver
	}
	cellCountingSnapshot struct {
		cellCounter
		deepSnapshot
	}
)

func (d cellCountingDriver) Snapshot(ctx context.Context, brief bool) (kcv.RawSnapshot, error) {
	s, err := d.Driver.Snapshot(ctx, brief)
	return cellCountingSnapshot{cellCounter{s, d.cells}, deepSnapshot{s}}, err
}

// writeHook holds what runs before each write, and may fail it.
type writeHook = atomic.Pointer[func() error]

type hookedDriver struct {
	kcv.Driver
	hook *writeHook
}

func (d hookedDriver) Write(ctx context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	if hook := d.hook.Load(); hook != nil {
		if err := (*hook)(); err != nil {
			return kcv.Receipt{}, err
		}
	}
	return d.Driver.Write(ctx, rows, compute)
}

// spread is a graph in two databases, whose jobs the test steps.
type spread struct {
	process
	databases countedDatabases
}

func newSpread(t *testing.T) spread {
	t.Parallel()
	b, err := pebble.Open(t.TempDir())
	ok(t, err)
	t.Cleanup(func() { ok(t, b.Close()) })
	databases := countedDatabases{cells: new(atomic.Int64), hook: new(writeHook)}
	for n := range databases.dbs {
		d, err := b.Open(t.Context(), fmt.Sprint("test$", n), kcv.Options{})
		ok(t, err)
		databases.dbs[n] = kcv.NewDB(cellCountingDriver{cellCounter{d, databases.cells}, deepDriver{hookedDriver{d, databases.hook}}})
	}
	s := openSpread(t, databases)
	s.declare(spreadSchema)
	return s
}

func openSpread(t *testing.T, databases countedDatabases) spread {
	g, err := OpenAcross(t.Context(), databases, slog.Default(), nil)
	ok(t, err)
	t.Cleanup(g.Close)
	g.runner.Stop()
	return spread{process{Graph: g, t: t}, databases}
}

func (s spread) cellsReadBy(fn func()) int64 {
	before := s.databases.cells.Load()
	fn()
	return s.databases.cells.Load() - before
}

// writeEach gives each Op a transaction of its own.
func (s spread) writeEach(ops ...Op) {
	transactions := make([]Transaction, len(ops))
	for i, op := range ops {
		transactions[i].Ops = []Op{op}
	}
	for _, o := range s.WriteEach(s.t.Context(), transactions) {
		ok(s.t, o.Err)
	}
}

// bury leaves tombstones to and from an id in each type, some across the databases, and returns how Held lists them.
func (s spread) bury(id string) (held []string) {
	var ops []Op
	add := func(from, edgeType, to string) {
		ops = append(ops, DeleteEdge{From: from, Type: edgeType, To: to})
		held = append(held, fmt.Sprint(from, " ", edgeType, " ", to))
	}
	for _, edgeType := range []string{"follows", "friend", "buys"} {
		add(id, edgeType, id)
		for i := range 4 {
			add(fmt.Sprint("a", i), edgeType, id)
			add(id, edgeType, fmt.Sprint("z", i))
		}
	}
	s.writeEach(ops...)
	return held
}

func (s spread) heldTombstones(id string) (held []string) {
	for _, e := range s.held(id) {
		if e.Deleted {
			held = append(held, fmt.Sprint(e.Edge.From, " ", e.Edge.Type, " ", e.Edge.To))
		}
	}
	return held
}

// eachCell visits the cells of both databases.
func (s spread) eachCell(visit func(db *kcv.DB, store string, c kcv.Cell)) {
	for _, db := range s.databases.dbs {
		for _, store := range []string{layout.EdgeStore, layout.IndexStore, layout.SystemRows} {
			for c, err := range db.Scan(s.t.Context(), store, "", "") {
				ok(s.t, err)
				visit(db, store, c)
			}
		}
	}
}

func (s spread) requireNoTraceOf(id string) {
	s.eachCell(func(_ *kcv.DB, _ string, c kcv.Cell) { require.NotContains(s.t, c.Key+c.Column+c.Value, id) })
	s.check()
}

// deleteColumns deletes those that a function picks, behind the graph's back.
func (s spread) deleteColumns(pick func(store string, c kcv.Cell) bool) {
	picked := map[*kcv.DB][]kcv.Mutation{}
	s.eachCell(func(db *kcv.DB, store string, c kcv.Cell) {
		if c.Column != "" && pick(store, c) {
			picked[db] = append(picked[db], kcv.Mutation{Row: kcv.Row{Store: store, Key: c.Key}, Delete: []string{c.Column}})
		}
	})
	for db, mutations := range picked {
		_, err := db.Update(s.t.Context(), func(tx *kcv.Tx) error { return tx.Mutate(mutations...) })
		ok(s.t, err)
	}
}

// downgrade leaves the databases as format 1 has them, as a failover that lost the upgrade would.
func (s spread) downgrade() {
	set := s.parts.First.Schema.Get()
	s.deleteColumns(func(store string, c kcv.Cell) bool {
		it, isTombstone := snapshot.TombstoneIn(c)
		return store == layout.IndexStore || (isTombstone && it.Second(set.Edge(it.List.Type())))
	})
	for _, db := range s.databases.dbs {
		stored, err := types.Load(s.t.Context(), db)
		ok(s.t, err)
		stored.Format = 1
		stored.Epoch++
		_, err = db.Write(s.t.Context(), []kcv.Row{types.Row}, func(*kcv.Locked) (kcv.Batch, error) { return stored.Batch() })
		ok(s.t, err)
	}
}

func (s spread) storedFormats() (formats []int) {
	for _, db := range s.databases.dbs {
		set, err := types.Load(s.t.Context(), db)
		ok(s.t, err)
		formats = append(formats, set.Format)
	}
	return formats
}

// stepBy takes one step of a job, of about so many Ops.
func (p process) stepBy(id string, maxOps int) {
	j := p.job(id)
	ops, err := p.runner.PlanStep(p.t.Context(), j, maxOps)
	ok(p.t, err)
	ok(p.t, p.runner.CommitStep(p.t.Context(), j, ops...))
}

func (s spread) addCrowd(n int) {
	s.do(numbered(n, func(i int) Op { return AddVertex{ID: fmt.Sprint("note", i), Type: "note"} })...)
	s.do(numbered(n, func(i int) Op { return follow(fmt.Sprint("note", i), fmt.Sprint("other", i)) })...)
}

func TestExportAndPurgeReadOnlyTheirOwnID(t *testing.T) {
	s := newSpread(t)
	s.do(internal(func(d *engine.Draft) (Effect, error) { // as the catalogue declares it
		next := d.NextSchema().Clone()
		next.LastID++
		next.Edges = append(next.Edges, types.Edge{ID: next.LastID, Name: "catalog/audit", OneWay: true})
		d.SetSchema(next)
		return Effect{}, nil
	}))
	s.addCrowd(1000)
	s.do(addUser("forget-me", ""))
	buried := s.bury("forget-me")
	s.check()

	require.Less(t, s.cellsReadBy(func() { require.ElementsMatch(t, buried, s.heldTombstones("forget-me")) }), int64(100))
	require.Less(t, s.cellsReadBy(func() { ok(t, s.Write(t.Context(), PurgeVertex{"forget-me"}).Err) }), int64(300))
	s.requireNoTraceOf("forget-me")
}

func TestBothCopiesOfATombstoneGoTogether(t *testing.T) {
	s := newSpread(t)
	s.bury("m")
	s.writeEach(numbered(4, func(i int) Op { return putEdgeOf("m", "bought_by", fmt.Sprint("a", i)) })...)
	require.Len(t, s.heldTombstones("m"), 27-4)
	s.check()
	s.sweepAt(time.Now().Add(2 * time.Hour))
	s.eachCell(func(_ *kcv.DB, store string, c kcv.Cell) {
		_, _, isTombstone := list.Cell(c).Tombstone()
		require.False(t, isTombstone && store == layout.EdgeStore, "%q", c.Key)
	})
}

func TestAWatchGivesNoTombstoneThatCrossesDatabases(t *testing.T) {
	s := newSpread(t)
	next := s.watcher(kcv.Token{})
	next()
	s.bury("m")
	for i := range 4 { // so that the log of each database has one, after its tombstones
		s.do(putEdgeOf(fmt.Sprint("a", i), "buys", "m"))
		_, changes := nextChanges(next)
		require.Contains(t, changes, fmt.Sprint("assoc_put a", i, " buys m"))
		require.NotContains(t, changes, ";")
	}
}

func TestASnapshotHasTheTombstonesThatAreInFlight(t *testing.T) {
	s := newSpread(t)
	set := s.parts.First.Schema.Get()
	for i := range 8 { // past the router, which would deliver them
		write := Transaction{Ops: []Op{DeleteEdge{From: fmt.Sprint("a", i), Type: "buys", To: "m"}}}.prepare()
		n, err := write.Locate(set)
		ok(t, err)
		p, err := s.parts.Current(t.Context(), set, n)
		ok(t, err)
		ok(t, p.Committer.Submit(t.Context(), write)[0].Err)
	}
	s.databases.replica = true // which delivers nothing
	replica := openSpread(t, s.databases)
	require.Len(t, replica.heldTombstones("m"), 8)
	replica.check()
}

func TestAScanReadsOnlyItsType(t *testing.T) {
	s := newSpread(t)
	s.addCrowd(1000)
	s.do(addUser("b", ""), addUser("a b", ""), addUser("a", ""), addUser("gone", ""), addUser("hidden", ""))
	s.do(DeleteVertex{"gone"}, HideVertex{"hidden"})
	require.Less(t, s.cellsReadBy(func() { prints(t, s.found(Find{Type: "user", Scan: true}), "[a a b b]") }), int64(20))
	require.Less(t, s.cellsReadBy(func() { require.Len(t, s.found(Find{Type: "note", Scan: true, Limit: 3}), 3) }), int64(20))
	s.check()
}

func TestTransactionsThatAddObjectsOfOneTypeDoNotConflict(t *testing.T) {
	s := newSpread(t)
	tx := s.Begin()
	ok(t, tx.Write(addUser("a", "")))
	_, err := tx.Vertex(t.Context(), "a")
	ok(t, err)
	s.do(addUser("b", ""))
	ok(t, tx.Commit(t.Context()).Err)
	prints(t, s.found(Find{Type: "user", Scan: true}), "[a b]")
}

func TestCheckFindsAMissingCopyAndAnUnlistedObject(t *testing.T) {
	s := newSpread(t)
	s.do(addUser("ann", ""), DeleteEdge{From: "ann", Type: "follows", To: "bob"})
	label, err := s.parts.First.Schema.Get().Label("user")
	ok(t, err)
	s.deleteColumns(func(_ string, c kcv.Cell) bool {
		return c.Key == index.TypeRow(label.ID).Key || strings.HasPrefix(c.Key, "bob")
	})
	report, err := s.Check(t.Context())
	ok(t, err)
	require.Equal(t, []string{
		`the index of the type user disagrees with the vertex "ann"`,
		`the tombstone of the follows edge from "ann" to "bob" is missing or different at one of its ends`,
	}, report.Problems)
}

func TestAnswersStayRightAtEveryStepOfAnUpgrade(t *testing.T) {
	s := newSpread(t)
	s.do(addUser("a0", ""), addUser("m", ""), addUser("z0", ""))
	buried := s.bury("m")
	first, err := s.Find(t.Context(), Find{Type: "user", Scan: true, Limit: 1})
	ok(t, err)
	s.downgrade()
	ask := func(s spread) {
		require.ElementsMatch(t, buried, s.heldTombstones("m"))
		prints(t, s.found(Find{Type: "user", Scan: true, Cursor: first.NextCursor}), "[m z0]")
		s.check()
	}

	replica := openSpread(t, countedDatabases{dbs: s.databases.dbs, cells: s.databases.cells, replica: true})
	ask(replica)
	refused(t, replica.Upgrade(t.Context(), nil), kcv.ErrUnavailable, "replica")
	prints(t, s.storedFormats(), "[1 1]")

	s.do(follow("x", "y")) // under the schema that it had before
	prints(t, s.storedFormats(), "[2 2]")
	id := s.running()[0].ID
	_, err = s.CancelJob(t.Context(), id)
	refused(t, err, kcv.ErrConflict, "cannot be cancelled")
	for len(s.running()) > 0 {
		ask(s)
		ask(replica)
		s.stepBy(id, 4)
	}
	require.True(t, s.parts.First.Schema.Get().Upgraded())
	ask(s)
}

func TestAPurgeLeavesNothingWhereverTheUpgradeOvertakesIt(t *testing.T) {
	for steps := range 8 {
		t.Run(fmt.Sprint(steps), func(t *testing.T) {
			s := newSpread(t)
			s.bury("forget-me")
			s.downgrade()
			ok(t, s.Fence(t.Context()))
			upgrade := s.running()[0].ID
			s.stepBy(upgrade, 3)
			purge := s.start(PurgeVertex{"forget-me"})
			for i := 0; i < steps && len(s.running()) == 2; i++ {
				s.stepBy(purge, 4)
			}
			s.stepBy(upgrade, 1000)
			s.finishJobs()
			s.requireNoTraceOf("forget-me")
		})
	}
}

func TestDamageEndsTheWaitForAnUpgradeAndLeavesTheGraphInUse(t *testing.T) {
	s := newSpread(t)
	s.do(addUser("ann", ""), internal(func(d *engine.Draft) (Effect, error) {
		d.Row(layout.Row("bad", layout.VertexRow)).SetData("\xff")
		return Effect{}, nil
	}))
	s.downgrade()
	g, err := OpenAcross(t.Context(), s.databases, slog.Default(), nil)
	ok(t, err)
	t.Cleanup(g.Close)
	refused(t, g.Upgrade(t.Context(), func(Job) {}), kcv.ErrCorrupt, "bad", "taograph check")
	ok(t, g.Write(t.Context(), follow("ann", "bob")).Err)
}

func TestAFullDiskEndsTheWaitForAnUpgrade(t *testing.T) {
	s := newSpread(t)
	s.do(addUser("ann", ""))
	s.downgrade()
	ok(t, s.Fence(t.Context()))
	stalled := &engine.Transaction{Now: time.Now().Add(-time.Hour).UnixMicro()}
	stalled.Add([]engine.Op{engine.Func(func(d *engine.Draft) (Effect, error) {
		d.SaveJob(d.RunningJob(d.Schema.Upgrade))
		return Effect{}, nil
	})})
	ok(t, s.router.Submit(t.Context(), stalled)[0].Err)

	s.databases.hook.Store(new(func() error { return fault.Unavailable.Errorf("the disk is full") }))
	refused(t, s.Upgrade(t.Context(), func(Job) {}), kcv.ErrUnavailable, "the disk is full")
	s.databases.hook.Store(nil)
	ok(t, s.Upgrade(t.Context(), func(Job) {}))
}

func TestABackupFromTheMiddleOfAnUpgradeGoesOnWithIt(t *testing.T) {
	s := newSpread(t)
	s.do(addUser("a0", ""), addUser("z0", ""))
	buried := s.bury("m")
	s.downgrade()
	ok(t, s.Fence(t.Context()))
	s.stepBy(s.running()[0].ID, 10)

	restored := process{Graph: openEmbedded(t), t: t}
	ok(t, replaceWith(t, restored.Graph, s.Graph))
	ok(t, restored.Upgrade(t.Context(), func(Job) {}))
	require.ElementsMatch(t, buried, spread{process: restored}.heldTombstones("m"))
	prints(t, restored.found(Find{Type: "user", Scan: true}), "[a0 z0]")
	restored.check()
}
