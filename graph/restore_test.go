package graph

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/taograph/taograph/graph/internal/backup"
	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

func backupFile(t *testing.T, g *Graph) *bytes.Buffer {
	t.Helper()
	var file bytes.Buffer
	_, err := g.Backup(t.Context(), &file)
	ok(t, err)
	return &file
}

func replaceWith(t *testing.T, g, source *Graph) error {
	_, err := g.Restore(t.Context(), backupFile(t, source), RestoreOptions{Replace: true})
	return err
}

func onEachRestoreTarget(t *testing.T, test func(*testing.T, *Graph)) {
	t.Run("pebble", func(t *testing.T) { t.Parallel(); test(t, openEmbedded(t)) })
	t.Run("mysql", func(t *testing.T) {
		t.Parallel()
		b, err := mysql.Open(t.Context(), testdb.MySQL(t))
		test(t, openOn(t, b, err))
	})
}

func followMany(t *testing.T, g *Graph, from string, n int) {
	t.Helper()
	ops := make([]Op, n)
	for i := range ops {
		ops[i] = follow(from, fmt.Sprint(from, i))
	}
	ok(t, g.Write(t.Context(), ops...).Err)
}

func TestReplaceLeavesNothingOldAndRepeatsNoVersion(t *testing.T) {
	onEachRestoreTarget(t, func(t *testing.T, g *Graph) {
		ctx, source := t.Context(), openEmbedded(t)
		ok(t, source.Write(ctx, follow("a", "b")).Err)
		followMany(t, g, "old", backup.CommitCells/2+100) // a row that takes two commits to wipe
		for _, to := range []string{"old1", "old2", "old3"} {
			ok(t, g.Write(ctx, follow("a", to), follow("z", to)).Err)
		}
		own := kcv.Row{Store: "own", Key: "k"}
		ok(t, g.db().OpenStore(ctx, own.Store))
		_, err := g.db().Update(ctx, func(tx *kcv.Tx) error {
			return tx.Mutate(kcv.Mutation{Row: own, Put: []kcv.Entry{{Column: "old"}}})
		})
		ok(t, err)

		ok(t, replaceWith(t, g, source))
		ok(t, g.Write(ctx, follow("z", "b")).Err)
		for _, store := range []string{layout.EdgeStore, own.Store} {
			for c, err := range g.db().Scan(ctx, store, "", "") {
				ok(t, err)
				if strings.Contains(c.Key+c.Column+c.Value, "old") {
					t.Fatalf("%s still holds %+v", store, c)
				}
			}
		}
		for row, had := range map[kcv.Row]uint64{layout.Row("a", layout.Out(follows)): 3, layout.Row("z", layout.Out(follows)): 3, own: 1} {
			results, err := g.db().Read(ctx, kcv.Query{Row: row})
			ok(t, err)
			if results[0].Header.Version <= had {
				t.Errorf("row %q went from version %d to %d", row.Key, had, results[0].Header.Version)
			}
		}
		sound(t, g, 2)
	})
}

func TestLaterRestoreTakesOver(t *testing.T) {
	onEachRestoreTarget(t, func(t *testing.T, g *Graph) {
		early, late := openEmbedded(t), openEmbedded(t)
		followMany(t, early, "early", backup.CommitCells/2)
		followMany(t, late, "late", 3)
		var started atomic.Bool
		defer g.db().Notify(func(r kcv.Record) {
			if r.Changes[0].Store == layout.EdgeStore && !started.Swap(true) { // part of the early one is in
				ok(t, replaceWith(t, g, late))
			}
		})()
		if err := replaceWith(t, g, early); !errors.Is(err, backup.ErrTakenOver) {
			t.Fatalf("the early restore gave %v", err)
		}
		sound(t, g, 3)
	})
}

func TestRunningJobResumesAfterRestore(t *testing.T) {
	onEachRestoreTarget(t, func(t *testing.T, g *Graph) {
		ctx, source := t.Context(), openEmbedded(t)
		source.runner.Stop()
		followMany(t, source, "star", jobs.StepOps+200)
		ok(t, source.Write(ctx, AddVertex{ID: "star", Type: "user"}, follow("a", "b")).Err)
		started := source.router.Submit(ctx, Transaction{Ops: []Op{DeleteVertex{ID: "star"}}}.prepare())[0]
		ok(t, started.Err)
		j, _, err := source.runner.Run(ctx, started.Effects[0].Job, new(1))
		ok(t, err)
		if j.State != engine.JobRunning || j.Changed == 0 {
			t.Fatalf("the job is not midway: %+v", j)
		}

		ok(t, replaceWith(t, g, source))
		if ended, err := g.WaitJob(ctx, j.ID); err != nil || ended.State != JobDone {
			t.Fatalf("the job ended as %+v, %v", ended, err)
		}
		sound(t, g, 1)
	})
}
