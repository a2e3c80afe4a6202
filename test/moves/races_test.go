package moves

import (
	"fmt"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

// These force one race each, on the rows of acme's first database.
func TestMoveRaces(t *testing.T) {
	tests := map[string]func(*testing.T){}
	for name, test := range map[string]func(*world, *kcv.DB){
		"every kind of commit is carried over":      everyKindOfCommit,
		"a commit crosses the start and the seal":   commitsCross,
		"reads under way outlive the source":        readsUnderWay,
		"a mover wakes after another has sealed":    moverWakes,
		"a damaged copy is not switched to":         damagedCopy,
		"the source loses a commit that was copied": sourceRewound,
		"a cancel leaves nothing":                   cancelled,
		"a cancel comes too late":                   cancelledLate,
		"a deleted tenant leaves no tables":         deleted,
		"repointing":                                repointed,
	} {
		tests[name] = func(t *testing.T) {
			w := newWorld(t, testdb.MySQL, 1)
			db := w.operator.rows()
			w.put(db, "k", "old")
			test(w, db)
		}
	}
	together(t, tests)
}

func (p *process) rows() *kcv.DB {
	t, err := p.OpenTenant(p.w.ctx, "acme")
	require.NoError(p.w, err)
	db, err := t.Open(p.w.ctx, 0)
	require.NoError(p.w, err)
	require.NoError(p.w, db.OpenStore(p.w.ctx, "s"))
	return db
}

func (w *world) away() tenant.Move { return tenant.Move{Name: "acme", Database: w.other, Shards: 2} }

func set(store, key, value string) kcv.Change {
	return kcv.Change{Mutation: kcv.Mutation{Row: kcv.Row{Store: store, Key: key}, Put: []kcv.Entry{{Column: "c", Value: value}}}, Note: "only a note"}
}

func (w *world) commit(db *kcv.DB, b kcv.Batch) {
	w.Helper()
	require.NoError(w, failure(db.Write(w.ctx, nil, func(*kcv.Locked) (kcv.Batch, error) { return b, nil })))
}

func (w *world) put(db *kcv.DB, key, value string) {
	w.Helper()
	w.commit(db, kcv.Batch{Changes: []kcv.Change{set("s", key, value)}})
}

func (w *world) want(db *kcv.DB, key, value string) {
	w.Helper()
	results, err := db.Read(w.ctx, kcv.Query{Row: kcv.Row{Store: "s", Key: key}})
	require.NoError(w, err)
	require.Equal(w, []kcv.Entry{{Column: "c", Value: value}}, results[0].Entries)
}

func (w *world) cells(scan iter.Seq2[kcv.Cell, error]) (cells []kcv.Cell) {
	for c, err := range scan {
		require.NoError(w, err)
		cells = append(cells, c)
	}
	return cells
}

func (w *world) records(db *kcv.DB, after kcv.Position) (records []kcv.Record) {
	for {
		page, err := db.Log(w.ctx, after, 100)
		require.NoError(w, err)
		if len(page) == 0 {
			return records
		}
		records, after = append(records, page...), page[len(page)-1].Position
	}
}

const beforeFreeze = "/* frozen */"

func everyKindOfCommit(w *world, db *kcv.DB) {
	start, err := db.Head(w.ctx)
	require.NoError(w, err)
	long := kcv.Batch{Changes: []kcv.Change{set("s", "long", strings.Repeat("v", 1<<20))}, Note: strings.Repeat("n", 600<<10)}
	w.commit(db, long)
	wake := w.process().stall(w.away(), beforeFreeze) // so that no verification could make up for the replay

	w.commit(db, long)
	wide := set("s", "wide", "")
	for i := range 300 { // whose capture is in several parts
		wide.Put = append(wide.Put, kcv.Entry{Column: fmt.Sprintf("%01000d", i)})
	}
	require.NoError(w, db.OpenStore(w.ctx, "late"))
	require.NoError(w, db.OpenStore(w.ctx, "unused"))
	erase := kcv.Change{Mutation: kcv.Mutation{Row: kcv.Row{Store: "s", Key: "k"}, Delete: []string{"c"}}, Erase: true}
	w.commit(db, kcv.Batch{Changes: []kcv.Change{wide, erase, set("late", "k", "v")}, NextEpoch: true})
	require.NoError(w, db.Trim(w.ctx, time.Now().Add(time.Hour)))
	contents := func() []any {
		return []any{w.cells(db.Scan(w.ctx, "s", "", "")), w.cells(db.Scan(w.ctx, "late", "", "")), w.cells(db.Scan(w.ctx, "unused", "", "")), w.records(db, start)}
	}
	before := contents()

	wake()
	w.awaitEnd(tenant.MoveDone)
	require.Empty(w, w.namespaces(w.main))
	require.True(w, assert.ObjectsAreEqual(before, contents()), "the cells or the records differ")
	w.commit(db, kcv.Batch{Changes: []kcv.Change{set("s", "k", "new")}, Epoch: 2})
	require.NoError(w, db.Trim(w.ctx, time.Now().Add(time.Hour)))
	require.ErrorIs(w, db.Verify(w.ctx, start), kcv.ErrTrimmed)
}

// A writer has read the state, and it changes before the commit.
func commitsCross(w *world, db *kcv.DB) {
	across := func(key string, change func()) {
		change = sync.OnceFunc(change)
		require.NoError(w, failure(db.Write(w.ctx, []kcv.Row{{Store: "s", Key: key}}, func(*kcv.Locked) (kcv.Batch, error) {
			change()
			return kcv.Batch{Changes: []kcv.Change{set("s", key, "v")}}, nil
		})))
	}
	across("start", func() { w.cutOff(w.away(), beforeVerifying) })
	across("seal", func() {
		w.cutOff(w.away(), "/* sealed */")
		w.awaitSeal()
	})
	fresh := w.process().rows() // which finds the copy though the Meta table still names the source
	require.Empty(w, w.operator.Info("acme").Databases)
	w.want(fresh, "start", "v")
	w.want(fresh, "seal", "v")
}

const beforeVerifying = "SELECT g_key, g_column, g_value FROM `acme$1_"

func (w *world) awaitSeal() {
	eventually(w.T, "the seal", func() bool {
		return w.query(w.main, "SELECT HEX(MID(g_value, 33, 1)) FROM acme_tx_log WHERE g_key = 'h'") == "03"
	})
}

func readsUnderWay(w *world, db *kcv.DB) {
	var many kcv.Batch
	for i := range 100 {
		many.Changes = append(many.Changes, set("s", fmt.Sprint(i), "v"))
	}
	w.commit(db, many)
	all := w.cells(db.Scan(w.ctx, "s", "", ""))
	snapshot, err := db.Snapshot(w.ctx)
	require.NoError(w, err)
	defer snapshot.Close()

	var scanned []kcv.Cell
	for c, err := range db.Scan(w.ctx, "s", "", "") {
		require.NoError(w, err)
		scanned = append(scanned, c)
		if len(scanned) > 1 {
			continue
		}
		require.NoError(w, failure(w.operator.Move(w.ctx, w.away())))
		eventually(w.T, "the drop to wait", func() bool {
			return w.query(w.main, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '%DROP TABLE%' AND state LIKE 'Waiting%'") != "0"
		})
		require.Equal(w, all, w.cells(snapshot.Scan(w.ctx, "s", "", "")))
		require.NoError(w, snapshot.Close())
		w.awaitEnd(tenant.MoveDone)
	}
	require.Equal(w, all, scanned)
}

func moverWakes(w *world, db *kcv.DB) {
	late := w.process()
	var woken atomic.Bool
	ended := late.proxy.Once(func(packet []byte) bool { return woken.Load() && holds("ROLLBACK")(packet) }, testdb.DropReply)
	wake := late.stall(w.away(), "g_key = 'm' AND g_column = '' FOR UPDATE") // with the old value in hand
	w.cutOff(tenant.Move{Name: "acme"}, "/* sealed */")
	w.awaitSeal()
	w.put(db, "k", "new")
	woken.Store(true)
	wake()
	w.await("the first mover to give up", ended)
	w.want(db, "k", "new")
}

func damagedCopy(w *world, db *kcv.DB) {
	for slot, damage := range []string{"UPDATE %s SET g_value = 'bad'", "DELETE FROM %s", "INSERT INTO %s VALUES (NULL, 'z', '', '')"} {
		table := fmt.Sprintf("`acme$%d_s`", slot+1)
		wake := w.process().stall(tenant.Move{Name: "acme", Database: w.other}, "SELECT g_key, g_column, g_value FROM "+table)
		require.NoError(w, failure(testdb.SQL(w, w.other).Exec(fmt.Sprintf(damage, table))))
		wake()
		require.Contains(w, w.awaitEnd(tenant.MoveFailed).Reason, "differs from its source")
	}
	require.Empty(w, w.namespaces(w.other))
	w.want(db, "k", "old")
}

func sourceRewound(w *world, db *kcv.DB) {
	kept := w.query(w.main, "SELECT HEX(LEFT(g_value, 16)) FROM acme_tx_log WHERE g_key = 'h'")
	w.put(db, "lost", "v")
	w.cutOff(w.away(), beforeVerifying)
	require.NoError(w, failure(testdb.SQL(w, w.main+"?multiStatements=true").Exec(
		"DELETE FROM acme_s WHERE g_key = 'lost'; DELETE FROM acme_tx_log WHERE g_key = 'r' ORDER BY g_column DESC LIMIT 1;"+
			"UPDATE acme_tx_log SET g_value = CONCAT(x'"+kept+"', MID(g_value, 17)) WHERE g_key = 'h'")))
	w.put(db, "k", "new") // which takes the lost commit's number
	require.Contains(w, w.move(w.away(), tenant.MoveFailed).Reason, "lost commits")
	w.want(db, "k", "new")
}

func cancelled(w *world, db *kcv.DB) {
	w.cutOff(w.away(), beforeVerifying)
	w.put(db, "k", "captured")
	require.ErrorContains(w, failure(w.operator.Move(w.ctx, tenant.Move{Name: "acme", Shards: 5})), "--cancel")
	w.cutOff(w.away(), beforeFreeze)
	w.move(tenant.Move{Name: "acme", Cancel: true}, tenant.MoveCancelled)
	w.put(db, "k", "new")
	require.Empty(w, w.namespaces(w.other))
	require.Equal(w, "0", w.query(w.main, "SELECT COUNT(*) FROM acme_tx_log WHERE g_key LIKE 'c%'"))
	w.want(db, "k", "new")
}

func cancelledLate(w *world, db *kcv.DB) {
	w.cutOff(w.away(), "/* sealed */")
	w.awaitSeal()
	w.put(db, "k", "new")
	w.move(tenant.Move{Name: "acme", Cancel: true}, tenant.MoveDone)
	w.want(db, "k", "new")
}

// The mover makes a table after the deletion has dropped the others.
func deleted(w *world, _ *kcv.DB) {
	late := w.process()
	dropping := late.proxy.Once(holds("DROP TABLE"), testdb.DropReply)
	wake := late.stall(w.away(), "CREATE TABLE IF NOT EXISTS `acme$1_s_1")
	require.NoError(w, w.operator.Delete(w.ctx, "acme"))
	require.Empty(w, w.namespaces(w.main)+w.namespaces(w.other))
	wake()
	w.await("the mover to tidy up", dropping)
	require.Empty(w, w.namespaces(w.other))
}

func repointed(w *world, db *kcv.DB) {
	url := testdb.WithPasswordFile(w, w.main)
	first, second := testdb.NewProxy(w, url), testdb.NewProxy(w, url) // a primary, and its perfect replica
	repoint := func(url string) error {
		return failure(w.operator.Move(w.ctx, tenant.Move{Name: "acme", Database: url, Repoint: true}))
	}
	require.ErrorContains(w, repoint(w.other), "is no replica")
	require.Empty(w, w.namespaces(w.other))
	require.NoError(w, repoint(first.URL()))
	first.SetDown(true)
	require.ErrorIs(w, failure(db.Head(w.ctx)), kcv.ErrUnavailable)
	require.NoError(w, repoint(second.URL()))
	w.want(db, "k", "old")
}
