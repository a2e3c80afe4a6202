package api

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

var replacing = graph.RestoreOptions{Replace: true}

func backupOf(ctx context.Context, t *testing.T, db *taograph.DB) *bytes.Reader {
	t.Helper()
	var file bytes.Buffer
	equal(t, must(db.Backup(ctx, &file))(t).Bytes, int64(file.Len()))
	return bytes.NewReader(file.Bytes())
}

func checkedEdges(ctx context.Context, t *testing.T, db *taograph.DB) int64 {
	t.Helper()
	report := must(db.Check(ctx))(t)
	equal(t, fmt.Sprint(report.Problems), "[]")
	return report.Edges
}

func onBothBackEnds(t *testing.T, test func(*testing.T, *taograph.DB)) {
	for name, location := range map[string]func(testing.TB) string{"pebble": folder, "mysql": testdb.MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := open(t, location(t), taograph.Options{})
			prepare(t.Context(), t, db)
			test(t, db)
		})
	}
}

func TestBackupMovesBetweenBackEnds(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	source, server, back := open(t, folder(t), taograph.Options{}), open(t, testdb.MySQL(t), taograph.Options{}), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, source)
	must(source.SchemaApply(ctx, graph.Schema{Vertices: map[string]graph.VertexType{"user": {Indexes: []graph.Index{{Name: "by_email", On: []string{"email"}, Unique: true}}}}}))(t)
	once := []graph.Transaction{{RequestID: "first", Ops: []graph.Op{graph.PutEdge{From: "a", Type: "blocks", To: "b"}}}}
	ops := []graph.Op{
		graph.AddVertex{ID: "ada", Type: "user", Props: `{"email":"ada@example.com"}`},
		graph.DeleteEdge{From: "a", Type: "follows", To: "gone", Time: at(9), IfNewer: true},
		graph.PutEdge{From: "banned", Type: "follows", To: "ada"},
	}
	const fans = 3000 // whose list takes more than one commit to restore
	for i := range fans {
		ops = append(ops, graph.PutEdge{From: fmt.Sprint("fan", i), Type: "follows", To: "ada"})
	}
	g := must(source.Graph(ctx))(t)
	equal(t, g.Write(ctx, ops...).Err, nil)
	equal(t, g.WriteEach(ctx, once)[0].Err, nil)
	must(source.ObjectHide(ctx, tao.ObjectHide{ID: "banned"}))(t)
	own, order := must(source.KCV(ctx))(t), kcv.Row{Store: "my_orders", Key: "\x00\xff"}
	equal(t, own.OpenStore(ctx, order.Store), nil)
	must(own.Update(ctx, func(tx *kcv.Tx) error {
		return tx.Mutate(kcv.Mutation{Row: order, Put: []kcv.Entry{{Column: "drink", Value: "tea"}}})
	}))(t)

	moved := tenant.With(ctx, "moved")
	must(server.TenantCreate(ctx, tenant.Spec{Name: "moved", Shards: 3}))(t)
	must(server.Restore(moved, backupOf(ctx, t, source), graph.RestoreOptions{}))(t)
	must(back.Restore(ctx, backupOf(moved, t, server), graph.RestoreOptions{}))(t)

	for db, ctx := range map[*taograph.DB]context.Context{server: moved, back: ctx} {
		equal(t, must(db.ObjectGet(ctx, tao.ObjectGet{ID: "ada"}))(t), tao.Object{ID: "ada", Type: "user", Props: `{"email":"ada@example.com"}`, Version: 1})
		_, err := db.ObjectAdd(ctx, tao.ObjectAdd{ID: "twin", Type: "user", Props: `{"email":"ada@example.com"}`})
		wantError(t, err, tao.ErrConflict, "by_email")
		equal(t, must(db.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "gone", Time: at(1), IfNewer: true}))(t).Created, false)
		equal(t, must(db.Graph(ctx))(t).WriteEach(ctx, once)[0].Effects[0].Created, true) // as it was the first time
		equal(t, count(ctx, t, db, "ada", "followed_by"), fans)
		must(db.ObjectUnhide(ctx, tao.ObjectUnhide{ID: "banned"}))(t)
		equal(t, count(ctx, t, db, "ada", "followed_by"), fans+1)
		equal(t, must(must(db.KCV(ctx))(t).Read(ctx, kcv.Query{Row: order}))(t)[0].Entries[0].Value, "tea")
		equal(t, checkedEdges(ctx, t, db), fans+2)
	}
}

func TestBackupUnderWritesIsOfOneMoment(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, db *taograph.DB) {
		ctx, target := t.Context(), open(t, folder(t), taograph.Options{})
		g := must(db.Graph(ctx))(t)
		var writer sync.WaitGroup
		defer writer.Wait()
		writer.Go(func() {
			for i := range 300 {
				peer := fmt.Sprint("m", i)
				if err := g.Write(ctx, graph.PutEdge{From: "a", Type: "follows", To: peer}, graph.PutEdge{From: "z", Type: "blocks", To: peer}).Err; err != nil {
					t.Error(err)
				}
			}
		})
		for range 8 {
			must(target.Restore(ctx, backupOf(ctx, t, db), replacing))(t)
			n := count(ctx, t, target, "a", "follows")
			equal(t, count(ctx, t, target, "z", "blocks"), n)
			equal(t, checkedEdges(ctx, t, target), 2*n)
		}
	})
}

func TestRefusedRestoreChangesNothing(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, db *taograph.DB) {
		ctx := t.Context()
		must(db.AssocAdd(ctx, follow("a", "b")))(t)
		var good bytes.Buffer
		must(db.Backup(ctx, &good))(t)
		log := must(db.KCV(ctx))(t)
		before := must(log.Head(ctx))(t)
		for i := range good.Len() {
			flipped := slices.Clone(good.Bytes())
			flipped[i] ^= 1 << (i % 8)
			for _, bad := range [][]byte{flipped, good.Bytes()[:i]} {
				_, err := db.Restore(ctx, bytes.NewReader(bad), replacing)
				wantError(t, err, tao.ErrInvalid, "backup")
			}
		}
		_, err := db.Restore(ctx, &good, graph.RestoreOptions{})
		wantError(t, err, tao.ErrConflict, "--replace")
		equal(t, must(log.Head(ctx))(t), before)
	})
}

func TestReplaceBesideOtherProcesses(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	// Declared in the opposite orders, the two types swap their numbers.
	fill := func(db *taograph.DB, edges map[string]string, order ...string) {
		for _, name := range order {
			must(db.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{name: {}}}))(t)
			must(db.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: name, To: edges[name]}))(t)
		}
	}
	list := func(db *taograph.DB, c tao.Consistency) (string, error) {
		page, err := db.AssocRange(ctx, tao.AssocRange{From: "a", Type: "follows", Consistency: c})
		return peers(page.Assocs), err
	}
	source := open(t, folder(t), taograph.Options{})
	fill(source, map[string]string{"follows": "new-friend", "blocks": "new-foe"}, "blocks", "follows")
	admin, lagging, writer := open(t, url, deaf), open(t, url, deaf), open(t, url, deaf)
	polling := open(t, url, taograph.Options{PollInterval: time.Millisecond})
	start := must(must(admin.KCV(ctx))(t).Head(ctx))(t).Token()
	fill(admin, map[string]string{"follows": "old-friend", "blocks": "old-foe"}, "follows", "blocks")
	for _, db := range []*taograph.DB{admin, lagging, writer, polling} {
		equal(t, must(list(db, tao.Consistency{}))(t), "old-friend")
	}

	var readers sync.WaitGroup
	for _, c := range []tao.Consistency{{}, {Strong: true}} {
		readers.Go(func() {
			for got := ""; got != "new-friend" && ctx.Err() == nil; time.Sleep(time.Millisecond) {
				var err error
				if got, err = list(polling, c); !strings.HasSuffix(got, "-friend") && !strings.Contains(fmt.Sprint(err), "restored") {
					t.Errorf("a read during the restore gave %q, %v", got, err)
					return
				}
			}
		})
	}
	must(admin.Restore(ctx, backupOf(ctx, t, source), replacing))(t)
	readers.Wait()
	equal(t, must(list(admin, tao.Consistency{}))(t), "new-friend")
	equal(t, must(list(lagging, tao.Consistency{}))(t), "old-friend")
	equal(t, must(list(lagging, tao.Consistency{Strong: true}))(t), "new-friend")
	equal(t, must(list(lagging, tao.Consistency{}))(t), "new-friend")
	must(writer.AssocAdd(ctx, follow("a", "later")))(t)
	equal(t, must(list(writer, tao.Consistency{}))(t), "later,new-friend")
	equal(t, checkedEdges(ctx, t, admin), 3)

	var seen []string
	for commit, err := range lagging.Watch(ctx, start) {
		for _, c := range must(commit, err)(t).Changes {
			seen = append(seen, c.Kind)
			if c.Edge != nil {
				seen[len(seen)-1] = c.Edge.Type + " " + c.Edge.To
			}
		}
		if len(seen) >= 4 {
			break
		}
	}
	equal(t, strings.Join(seen, ", "), "follows old-friend, blocks old-foe, restore, follows later")
}

func TestInterruptedRestoreIsUnavailableUntilRunAgain(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	db, other := open(t, url, deaf), open(t, url, deaf)
	prepare(ctx, t, db)
	must(db.ObjectAdd(ctx, tao.ObjectAdd{ID: "a", Type: "user"}))(t)
	must(db.AssocAdd(ctx, follow("a", "b")))(t)
	first, second := backupOf(ctx, t, db), backupOf(ctx, t, db)
	must(db.ObjectUpdate(ctx, tao.ObjectUpdate{ID: "a", Props: `{"late":true}`}))(t)
	equal(t, must(other.ObjectGet(ctx, tao.ObjectGet{ID: "a"}))(t).Version, 2)

	interrupted, cancel := context.WithCancel(ctx)
	defer must(db.KCV(ctx))(t).Notify(func(r kcv.Record) {
		if r.Changes[0].Erase {
			cancel()
		}
	})()
	_, err := db.Restore(interrupted, first, replacing)
	wantError(t, err, context.Canceled, "run again")

	for _, p := range []*taograph.DB{db, other, open(t, url, deaf)} {
		for _, err := range []error{
			errorOf(p.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows"})), errorOf(p.ObjectGet(ctx, tao.ObjectGet{ID: "a"})),
			errorOf(p.AssocAdd(ctx, follow("a", "c"))), errorOf(p.ObjectPurge(ctx, tao.ObjectPurge{ID: "a"})), errorOf(p.JobList(ctx)),
			errorOf(p.Stats(ctx)), errorOf(p.SchemaGet(ctx)), errorOf(p.Backup(ctx, new(bytes.Buffer))),
		} {
			wantError(t, err, tao.ErrUnavailable, "taograph restore again")
		}
	}
	must(other.Restore(ctx, second, graph.RestoreOptions{}))(t)
	equal(t, count(ctx, t, db, "a", "follows"), 1)
	if a := must(db.ObjectGet(ctx, tao.ObjectGet{ID: "a"}))(t); a.Version <= 2 || strings.Contains(string(a.Props), "late") {
		t.Errorf("got %+v, want the backup's properties at a version never seen", a)
	}
}

func errorOf[T any](_ T, err error) error { return err }
