package graph

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/internal/watch"
	"github.com/taograph/taograph/kcv"
)

const (
	secret Props = `{"secret":1}`
	public Props = `{"public":1}`
)

// propsUpTo counts the properties that a watch gives until a write that is made now.
func (p process) propsUpTo(next func() Commit) string {
	p.t.Helper()
	end, all := NewID(), ""
	p.do(addUser(end, ""))
	for !strings.Contains(all, end) {
		c := next()
		for _, change := range c.Changes {
			if e, v := change.Edge, change.Vertex; e != nil {
				all += e.From + string(e.Props)
			} else if v != nil {
				all += v.ID + string(v.Props)
			}
		}
	}
	return fmt.Sprintf("%d secret, %d public", strings.Count(all, string(secret)), strings.Count(all, string(public)))
}

// confide gives the id "me" secrets in every way that there is, and returns a token from before.
func (p process) confide() kcv.Token {
	start := p.do(addUser("first", "")).Token
	p.do(addUser("other", public), PutEdge{From: "other", Type: "follows", To: "first", Props: public})
	p.do(addUser("me", secret))
	for _, edgeType := range []string{"follows", "friend", "viewed", "paid"} {
		p.do(PutEdge{From: "me", Type: edgeType, To: "other", Props: secret}, PutEdge{From: "ann", Type: edgeType, To: "me", Props: secret})
	}
	p.do(DeleteEdge{From: "ann", Type: "follows", To: "me"})
	return start
}

func TestWatchGivesNoPropertiesOfAPurgedID(t *testing.T) {
	a, b := twoProcesses(t)
	start := a.confide()
	prints(t, b.propsUpTo(b.watcher(start)), "10 secret, 2 public")

	a.start(PurgeVertex{"me"})
	prints(t, b.propsUpTo(b.watcher(start)), "0 secret, 2 public") // before the job's first step
	a.finishJobs()
	prints(t, b.propsUpTo(b.watcher(start)), "0 secret, 2 public")

	a.do(addUser("me", public), PutEdge{From: "ann", Type: "follows", To: "me", Props: public})
	prints(t, b.propsUpTo(b.watcher(start)), "0 secret, 4 public")
	ok(t, a.Write(t.Context(), PurgeVertex{"me"}).Err)
	prints(t, b.propsUpTo(b.watcher(start)), "0 secret, 2 public")
}

func TestWatchThatHasReadAheadNoticesAPurge(t *testing.T) {
	a, b := twoProcesses(t)
	next := b.watcher(a.confide())
	nextChanges(next) // and now holds the later commits
	ok(t, a.Write(t.Context(), PurgeVertex{"me"}).Err)
	prints(t, b.propsUpTo(next), "0 secret, 0 public")
}

func TestPurgeOutlastsARestoreAndTheSweepButNotTheLog(t *testing.T) {
	a, b := twoProcesses(t)
	file := backupFile(t, a.Graph)
	start := a.confide()
	ok(t, a.Write(t.Context(), PurgeVertex{"me"}).Err)
	_, err := a.Restore(t.Context(), file, RestoreOptions{Replace: true})
	ok(t, err)
	a.sweepAt(time.Now().Add(100 * jobs.Lifetime))
	prints(t, b.propsUpTo(b.watcher(start)), "0 secret, 2 public")

	ok(t, a.db().Trim(t.Context(), time.Now().Add(time.Hour)))
	a.sweepAt(time.Now())
	prints(t, a.cellsWith(func(_ string, c kcv.Cell) bool { return c.Key == watch.PurgesRow.Key && c.Column != "" }), "[]")
}

func TestRepeatOfARequestBringsNothingPurgedBack(t *testing.T) {
	a, _ := twoProcesses(t)
	add := []Transaction{{RequestID: "r", Ops: []Op{addUser("me", secret)}}}
	ok(t, a.WriteEach(t.Context(), add)[0].Err)
	ok(t, a.Write(t.Context(), PurgeVertex{"me"}).Err)
	prints(t, a.WriteEach(t.Context(), add)[0].Effects, fmt.Sprint([]Effect{{ID: "me"}}))
	prints(t, a.cellsWith(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Value, "secret") }), "[]")
}
