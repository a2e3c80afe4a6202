package mysql_test

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"testing"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/test/testdb"
)

// Each of these calls needs more than one connection, or holds one for long.
func TestLongCallsFinishUnderTheLeastLimits(t *testing.T) {
	ctx, b := t.Context(), connect(t, testdb.MySQL(t)+"?connections=6")
	open := func(namespace string) *graph.Graph {
		b.SetShare(namespace, 2)
		g, err := graph.Open(ctx, openNamespace(t, b, namespace, kcv.Options{}).DB)
		check(t, err)
		t.Cleanup(g.Close)
		return g
	}
	g, restored := open("source"), open("restored")
	_, err := g.ApplySchema(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"e": {}, "seen": {}}})
	check(t, err)
	put := func(edgeType string) error {
		return g.WriteEach(ctx, []graph.Transaction{{Ops: []graph.Op{graph.PutEdge{From: "a", Type: edgeType, To: "b"}}}})[0].Err
	}
	check(t, put("e"))
	var file bytes.Buffer
	_, err = g.Backup(ctx, &file)
	check(t, err)

	var wg sync.WaitGroup
	run := func(call func() error) {
		wg.Go(func() {
			if err := call(); err != nil {
				t.Error(err)
			}
		})
	}
	run(func() error { _, err := restored.Restore(ctx, &file, graph.RestoreOptions{}); return err })
	for range 2 {
		run(func() error { _, err := g.Backup(ctx, io.Discard); return err })
		run(func() error { _, err := g.Check(ctx); return err })
		run(func() (failed error) {
			for _, err := range g.Edges(ctx, "e") {
				failed = errors.Join(failed, err, put("seen"))
			}
			return failed
		})
	}
	wg.Wait()
	report, err := restored.Check(ctx)
	check(t, err)
	equal(t, "edges restored", report.Edges, 1)
}

func TestFindDoesNotWaitForLongSnapshots(t *testing.T) {
	p := start(t, testdb.MySQL(t)+"?connections=6")
	g, err := graph.Open(t.Context(), p.DB)
	check(t, err)
	defer g.Close()
	user := graph.VertexType{Indexes: []graph.Index{{Name: "by_name", On: []string{"name"}}}}
	_, err = g.ApplySchema(t.Context(), graph.Schema{Vertices: map[string]graph.VertexType{"user": user}})
	check(t, err)
	snapshotOf(t, p) // the only one that there is room for
	_, err = g.Find(t.Context(), graph.Find{Type: "user", Where: `{"name":"ada"}`})
	check(t, err)
}
