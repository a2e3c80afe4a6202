package graph

import (
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/test/testdb"
)

// withoutTombstones returns a graph in which nothing else calls for a pass over all of it.
func withoutTombstones(t *testing.T) process {
	t.Parallel()
	p := startProcess(t, testdb.MySQL(t))
	p.runner.Stop()
	p.declare("edges: {blocks: {inverse: blocked_by}}")
	t.Cleanup(func() { p.check() })
	return p
}

func blocksAt(seconds int64) Op {
	return PutEdge{From: "a", Type: "blocks", To: "forget-me", Time: time.Unix(seconds, 0), IfNewer: true}
}

func unblocksAt(seconds int64) Op {
	return DeleteEdge{From: "forget-me", Type: "blocked_by", To: "a", Time: time.Unix(seconds, 0), IfNewer: true}
}

func TestIfNewerDeleteIsRememberedForAWeekInAnyType(t *testing.T) {
	p := withoutTombstones(t)
	p.do(putEdgeOf("x", "blocks", "y"), DeleteEdge{From: "x", Type: "blocks", To: "y"})
	prints(t, p.tombstones(), "0")

	p.do(blocksAt(1), unblocksAt(5))
	p.sweepAt(time.Now().Add(6 * 24 * time.Hour))
	prints(t, p.do(blocksAt(1), blocksAt(5)).Effects[0].Created, "false")
	prints(t, p.count("a", "blocks"), "0")
	prints(t, p.do(blocksAt(6)).Effects[0].Created, "true")

	p.do(unblocksAt(7))
	p.sweepAt(time.Now().Add(8 * 24 * time.Hour))
	prints(t, p.tombstones(), "0")
}

func TestExportAndPurgeFindATombstoneThatNoTypeDeclares(t *testing.T) {
	p := withoutTombstones(t)
	empty := backupFile(t, p.Graph)
	p.do(unblocksAt(5))
	_, err := p.Restore(t.Context(), empty, RestoreOptions{Replace: true})
	ok(t, err)
	ok(t, p.Update(t.Context(), func(tx *Tx) error { return tx.Write(unblocksAt(5)) }).Err)

	prints(t, len(p.held("forget-me")), "1")
	ok(t, p.Write(t.Context(), PurgeVertex{"forget-me"}).Err)
	prints(t, p.cellsWith(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Key+c.Column+c.Value, "forget-me") }), "[]")
}

func TestARefusedDeleteLeavesNoSignOfTombstones(t *testing.T) {
	p := withoutTombstones(t)
	refused(t, p.Write(t.Context(), DeleteEdge{From: "a", Type: "mistyped", To: "b", Time: time.Unix(1, 0), IfNewer: true}).Err, kcv.ErrInvalid, "mistyped")
	some, err := engine.MayHaveTombstones(t.Context(), p.parts.First.Schema.Get(), p.db())
	ok(t, err)
	prints(t, some, "false")
}
