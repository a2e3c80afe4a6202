package graph

import (
	"fmt"
	"testing"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/kcv"
)

func (p process) versionOf(from, edgeType, to string) uint64 {
	p.t.Helper()
	edges, err := p.Begin().Between(p.t.Context(), from, edgeType, to)
	ok(p.t, err)
	return edges[0].Version
}

// churn changes an edge many times in one commit, which leaves it far ahead of its row.
func churn(from, edgeType, to string) []Op {
	return numbered(50, func(i int) Op {
		return PutEdge{From: from, Type: edgeType, To: to, Props: Props(fmt.Sprintf(`{"n":%d}`, i))}
	})
}

func TestAnEdgeThatComesBackRepeatsNoVersion(t *testing.T) {
	a, b := twoProcesses(t)
	for name, commits := range map[string]func(from, to string) []Op{
		"delete": func(from, to string) []Op { return []Op{DeleteEdge{From: from, Type: "blocks", To: to}} },
		"retype": func(from, to string) []Op {
			return []Op{RetypeEdge{From: from, Type: "blocks", To: to, NewType: "follows"}}
		},
		"delete from":  func(from, _ string) []Op { return []Op{DeleteVertex{from}} },
		"delete to":    func(_, to string) []Op { return []Op{DeleteVertex{to}} },
		"purge from":   func(from, _ string) []Op { return []Op{PurgeVertex{from}} },
		"purge to":     func(_, to string) []Op { return []Op{PurgeVertex{to}} },
		"purge hidden": func(from, _ string) []Op { return []Op{HideVertex{from}, PurgeVertex{from}} },
		"delete while hidden": func(from, to string) []Op {
			return []Op{HideVertex{to}, DeleteEdge{From: from, Type: "blocks", To: to}, UnhideVertex{to}}
		},
	} {
		from, to := name+" a", name+" b"
		a.do(churn(from, "blocks", to)...)
		had := a.versionOf(from, "blocks", to)
		for _, op := range commits(from, to) {
			a.do(op)
			a.finishJobs()
		}
		b.do(putEdgeOf(from, "blocks", to))
		if has := b.versionOf(from, "blocks", to); has <= had {
			t.Errorf("%s: the version went from %d to %d", name, had, has)
		}
	}
}

func TestRequireTellsAnEdgeFromOneThatReplacedItInOneCommit(t *testing.T) {
	a, _ := twoProcesses(t)
	a.do(putEdgeOf("b", "friend", "a"))
	had := a.versionOf("a", "friend", "b")
	a.do(DeleteEdge{From: "a", Type: "friend", To: "b"}, putEdgeOf("a", "friend", "b"))
	refused(t, a.try(RequireEdge{From: "b", Type: "friend", To: "a", Version: had}).Err, kcv.ErrConflict)
}

// The last release left the row of a parked edge at a lower version than the edge.
func TestDeleteOfAParkedEdgeThatIsAheadOfItsRow(t *testing.T) {
	a, _ := twoProcesses(t)
	a.do(putEdgeOf("a", "blocks", "b"), HideVertex{"b"})
	a.finishJobs()
	a.do(internal(func(d *engine.Draft) (Effect, error) {
		side, err := d.Schema.Side("blocks")
		d.Edge(engine.NewEdgeID("a", side, "b", "").Park()).Set(list.Edge{Version: 50})
		return Effect{}, err
	}))
	a.do(DeleteVertex{"b"})
	a.do(putEdgeOf("a", "blocks", "b"))
	prints(t, a.versionOf("a", "blocks", "b"), "51")
}

func TestTxReadsTheVersionsThatItCommits(t *testing.T) {
	a, _ := twoProcesses(t)
	a.do(churn("a", "blocks", "b")...)
	tx, read := a.Begin(), map[string]uint64{}
	for _, to := range []string{"c", "d", "b", "e"} {
		ok(t, tx.Write(DeleteEdge{From: "a", Type: "blocks", To: to}, putEdgeOf("a", "blocks", to)))
		edges, err := tx.Between(t.Context(), "a", "blocks", to)
		ok(t, err)
		read[to] = edges[0].Version
	}
	ok(t, tx.Commit(t.Context()).Err)
	for to, version := range read {
		prints(t, a.versionOf("a", "blocks", to), fmt.Sprint(version))
	}
}

func TestRestoreRepeatsNoVersionOfAnEdge(t *testing.T) {
	a, _ := twoProcesses(t)
	a.do(fansOf("star", 20)...) // so that some cells are columns, and a filter's
	file := backupFile(t, a.Graph)
	a.do(append(churn("fan0", "follows", "star"), churn("new", "follows", "star")...)...)
	had := max(a.versionOf("fan0", "follows", "star"), a.versionOf("new", "follows", "star"))

	_, err := a.Restore(t.Context(), file, RestoreOptions{Replace: true})
	ok(t, err)
	a.do(follow("new", "star"))
	for _, from := range []string{"fan0", "new"} {
		if has := a.versionOf("star", "followed_by", from); has <= had {
			t.Errorf("%s: the version went from %d to %d", from, had, has)
		}
	}
}
