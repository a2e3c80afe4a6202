package api

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

// author gives ann three notes, each with a reply and a follower, and has bob mute her.
func author(ctx context.Context, t *testing.T, s store, databases string) {
	schema := fmt.Sprintf("edges: {wrote: {inverse: written_by, owns: true, databases: %s}, muted: {private: true}}", databases)
	must(s.SchemaApply(ctx, must(graph.ParseSchema(strings.NewReader(schema)))(t)))(t)
	calls := []tao.Call{tao.ObjectAdd{ID: "ann", Type: "user"}, tao.AssocAdd{From: "bob", Type: "muted", To: "ann"}}
	for i := range 3 {
		note, reply := fmt.Sprint("note", i), fmt.Sprint("reply", i)
		calls = append(calls, tao.ObjectAdd{ID: note, Type: "note"}, tao.ObjectAdd{ID: reply, Type: "note"}, follow("fan", reply),
			tao.AssocAdd{From: "ann", Type: "wrote", To: note}, tao.AssocAdd{From: note, Type: "wrote", To: reply})
	}
	for _, call := range calls {
		must(s.Do(ctx, call))(t)
	}
}

// wantReplies reads through the cache, without a token.
func wantReplies(ctx context.Context, t *testing.T, s tao.API, n int64) {
	t.Helper()
	var found int64
	for i := range 3 {
		if _, err := s.ObjectGet(ctx, tao.ObjectGet{ID: fmt.Sprint("reply", i)}); err == nil {
			found++
		} else {
			wantError(t, err, tao.ErrNotFound)
		}
	}
	equal(t, [2]int64{found, count(ctx, t, s, "fan", "follows")}, [2]int64{n, n})
}

func hiddenAmong(t *testing.T, elements iter.Seq2[graph.Element, error]) (hidden int) {
	for e, err := range elements {
		if must(e, err)(t).Hidden {
			hidden++
		}
	}
	return hidden
}

func banAndErase(ctx context.Context, t *testing.T, s store, databases string) {
	for _, erase := range []tao.Call{tao.ObjectDelete{ID: "ann"}, tao.ObjectPurge{ID: "ann"}} {
		author(ctx, t, s, databases)
		wantReplies(ctx, t, s, 3)
		equal(t, must(s.ObjectHide(ctx, tao.ObjectHide{ID: "ann"}))(t).Job, "")
		wantReplies(ctx, t, s, 0)
		equal(t, hiddenAmong(t, s.ObjectExport(ctx, "ann")), 16)
		equal(t, hiddenAmong(t, s.ObjectExportWithPrivate(ctx, "ann")), 17)
		wantError(t, failure(s.ObjectUnhide(ctx, tao.ObjectUnhide{ID: "reply0"})), tao.ErrConflict, `its owner "ann"`)
		equal(t, must(s.ObjectUnhide(ctx, tao.ObjectUnhide{ID: "ann"}))(t).Job, "")
		wantReplies(ctx, t, s, 3)
		equal(t, must(s.ObjectDelete(ctx, tao.ObjectDelete{ID: "note0"}))(t).Job, "")
		wantReplies(ctx, t, s, 2)
		equal(t, count(ctx, t, s, "ann", "wrote"), 2)
		equal(t, must(s.Do(ctx, erase))(t).Job, "")
		wantReplies(ctx, t, s, 0)
		equal(t, must(s.Stats(ctx))(t).Vertices["note"], 0)
	}
}

func TestABanAndAnErasureTakeWhatAUserOwns(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) { banAndErase(t.Context(), t, s, "[0]") })
	t.Run("spread", func(t *testing.T) {
		t.Parallel()
		s := open(t, testdb.MySQL(t), taograph.Options{})
		banAndErase(spreadInOne(t, s), t, s, "[0, 1, 2]")
	})
}

func regionSeesACascade(t *testing.T, r *testdb.Replication, database string) {
	_, further, _ := twoRegions(t, r, database)
	prepare(t.Context(), t, further)
	author(t.Context(), t, further, "[0]")
	r.CatchUp(t, r.Nodes[1])
	reader := further.dial(t, "")
	wantReplies(t.Context(), t, reader, 3)
	defer stall(t, r, r.Nodes[1])()
	must(further.ObjectHide(t.Context(), tao.ObjectHide{ID: "ann"}))(t)
	wantReplies(t.Context(), t, reader, 0)
}

func TestABackupKeepsWhatAHideTook(t *testing.T) {
	t.Parallel()
	ctx, original, restored := t.Context(), open(t, folder(t), taograph.Options{}), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, original)
	author(ctx, t, original, "[0]")
	for _, id := range []string{"note0", "ann"} {
		must(original.ObjectHide(ctx, tao.ObjectHide{ID: id}))(t)
	}
	var file bytes.Buffer
	must(original.Backup(ctx, &file))(t)
	must(restored.Restore(ctx, &file, graph.RestoreOptions{}))(t)
	prepare(ctx, t, restored)
	wantReplies(ctx, t, restored, 0)
	must(restored.ObjectUnhide(ctx, tao.ObjectUnhide{ID: "ann"}))(t)
	wantReplies(ctx, t, restored, 2)
}

func TestACascadeLeavesAnEntityOfTheCatalogueAlone(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	guid := must(db.Catalog().Upsert(ctx, table("orders")))(t).GUIDs[0]
	for _, call := range []tao.Call{tao.ObjectDelete{ID: "ann"}, tao.ObjectPurge{ID: "ann"}, tao.ObjectHide{ID: "ann"}} {
		author(ctx, t, db, "[0]")
		must(db.AssocAdd(ctx, tao.AssocAdd{From: "ann", Type: "wrote", To: guid}))(t)
		for e, err := range db.ObjectExport(ctx, "ann") {
			equal(t, must(e, err)(t).Vertex != nil && e.Vertex.ID == guid, false)
		}
		must(db.Do(ctx, call))(t)
		wantReplies(ctx, t, db, 0)
		must(db.ObjectGet(ctx, tao.ObjectGet{ID: guid}))(t)
	}
}
