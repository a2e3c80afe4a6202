package graph

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
)

// watcher returns a function that waits for the next commit or mark.
func (p process) watcher(after kcv.Token) func() Commit {
	next, stop := iter.Pull2(p.Watch(p.t.Context(), after))
	p.t.Cleanup(stop)
	return func() Commit {
		p.t.Helper()
		c, err, _ := next()
		ok(p.t, err)
		return c
	}
}

func nextChanges(next func() Commit) (c Commit, text string) {
	for len(c.Changes) == 0 {
		c = next()
	}
	var lines []string
	for _, change := range c.Changes {
		if e, v := change.Edge, change.Vertex; e != nil {
			lines = append(lines, fmt.Sprintf("%s %s %s %s %s", change.Kind, e.From, e.Type, e.To, e.Props))
		} else {
			lines = append(lines, fmt.Sprintf("%s %s:%s %s", change.Kind, v.ID, v.Type, v.Props))
		}
	}
	return c, strings.Join(lines, "; ")
}

func TestWatchGivesEveryChangeInOrderFromAnyToken(t *testing.T) {
	a, b := twoProcesses(t)
	a.do(follow("before", "the watch"))
	live := b.watcher(kcv.Token{})
	tokens := []kcv.Token{live().Token}

	a.do(follow("a", "b"), UpdateEdge{From: "b", Type: "followed_by", To: "a", Props: `{"n":1}`}, DeleteEdge{From: "a", Type: "follows", To: "b"}, follow("a", "b"))
	a.do(follow("a", "b")) // changes nothing
	a.WriteEach(t.Context(), []Transaction{{Ops: []Op{follow("a", "undone"), UpdateVertex{ID: "missing"}}}, {Ops: []Op{addUser("a", `{"age":1}`)}}})
	a.declare(`{vertices: {page: {}}, edges: {near: {symmetric: true}}}`)
	a.do(putEdgeOf("z", "near", "y"), AddVertex{ID: "p", Type: "page"})
	for _, op := range []Op{HideVertex{"a"}, UnhideVertex{"a"}, DeleteVertex{"a"}, PurgeVertex{"y"}} {
		ok(t, a.Write(t.Context(), op).Err)
	}
	want := []string{
		`assoc_put a follows b {}; assoc_put a follows b {"n":1}; assoc_delete a follows b {"n":1}; assoc_put a follows b {}`,
		`object_put a:user {"age":1}`,
		"assoc_put y near z {}; object_put p:page {}",
		"object_hide a: {}", "assoc_delete a follows b {}", "object_unhide a: {}", "assoc_put a follows b {}",
		"assoc_delete a follows b {}; object_delete a:user {}",
		"assoc_delete y near z {}; object_purge y: {}",
	}
	for _, changes := range want {
		c, got := nextChanges(live)
		prints(t, got, changes)
		tokens = append(tokens, c.Token)
	}
	for i := range want {
		resumed := a.watcher(tokens[i])
		for _, changes := range want[i:] {
			_, got := nextChanges(resumed)
			prints(t, got, changes)
		}
	}
}

func TestWatchFollowsTwoWritersWithoutAGap(t *testing.T) {
	a, b := twoProcesses(t)
	next, failures := a.watcher(a.do(follow("x", "y")).Token), make(chan error, 100)
	for _, p := range []process{a, b} {
		go func() {
			for range 50 {
				failures <- p.try(PutEdge{From: "a", Type: "follows", To: "b", Props: Props(`{"id":"` + NewID() + `"}`)}).Err
			}
		}()
	}
	for version := 1; version <= 100; version++ {
		ok(t, <-failures)
		c, _ := nextChanges(next)
		prints(t, c.Changes[0].Edge.Version, fmt.Sprint(version))
	}
}

func TestIdleWatchGivesMarksThatMoveOn(t *testing.T) {
	a, b := twoProcesses(t)
	next := b.watcher(kcv.Token{})
	next()
	want := slices.Collect(a.do(own{a.parse(`vertices: {page: {}}`).extension()}).Token.Positions())
	for c := next(); !slices.Equal(slices.Collect(c.Token.Positions()), want); c = next() {
		prints(t, c.Changes, "[]")
	}
}

func TestWatchEnds(t *testing.T) {
	a, b := twoProcesses(t)
	last := func(ctx context.Context, after kcv.Token, each func()) (err error) {
		for _, err = range b.Watch(ctx, after) {
			each()
		}
		return err
	}
	writeAndTrim := func() {
		a.do(addUser("", ""))
		a.do(addUser("", ""))
		ok(t, a.db().Trim(t.Context(), time.Now().Add(time.Hour)))
	}
	old := a.do(follow("a", "b")).Token
	refused(t, last(t.Context(), old, writeAndTrim), kcv.ErrHistoryLost, "--log-retention") // under the watch
	refused(t, last(t.Context(), old, func() {}), kcv.ErrHistoryLost, "--log-retention")
	refused(t, last(t.Context(), kcv.Position{Log: 1, Seq: 1, Commit: 1}.Token(), func() {}), kcv.ErrHistoryLost, "another log")

	ctx, cancel := context.WithCancel(t.Context())
	refused(t, last(ctx, kcv.Token{}, cancel), context.Canceled)
}

func TestAStalledWatcherHoldsLittleAndHoldsUpNobody(t *testing.T) {
	const commits, size = 40, 200_000
	p := social(t)
	budget := memory.NewBudget(memory.MinLimit)
	watch := func() func() Commit {
		next, stop := iter.Pull2(p.Watch(memory.With(t.Context(), budget.Lease("t")), kcv.Token{}))
		t.Cleanup(stop)
		return func() Commit {
			c, err, _ := next()
			ok(t, err)
			return c
		}
	}
	t.Cleanup(func() { prints(t, budget.Used(), "0") })
	stalled, live := watch(), watch()
	stalled()
	live()
	props := Props(`{"a":"` + strings.Repeat("x", size) + `"}`)
	for i := range commits {
		p.do(addUser(fmt.Sprint(i), props))
		c, _ := nextChanges(live)
		prints(t, c.Changes[0].Vertex.ID, fmt.Sprint(i))
		if i == 0 {
			nextChanges(stalled)
		}
		if used := budget.Used(); used > memory.MinLimit/16+3*size {
			t.Fatalf("after %d commits, the watchers hold %d bytes", i+1, used)
		}
	}
	for i := 1; i < commits; i++ {
		c, _ := nextChanges(stalled)
		prints(t, c.Changes[0].Vertex.ID, fmt.Sprint(i))
	}
}

func TestAWatchPicksLoadsByTheirTypes(t *testing.T) {
	a, b := twoProcesses(t)
	start := a.do(follow("a", "b")).Token
	for _, name := range []string{"blocks", "owns"} {
		out, in := withTwins(outOf("a", "x", ""))
		ok(t, a.publish(a.stage(name, out, in)))
	}
	a.do(follow("last", "x"))
	first := func(types ...string) (text string) {
		next, stop := iter.Pull2(b.WatchSelected(t.Context(), WatchSelection{After: start, Types: types}))
		defer stop()
		_, text = nextChanges(func() Commit {
			c, err, _ := next()
			ok(t, err)
			return c
		})
		return text
	}
	prints(t, first("owned_by"), "assoc_put a owns x {}")
	prints(t, first("follows"), "assoc_put last follows x {}")
	a.startDrop("blocks")
	prints(t, first(), "assoc_put a owns x {}")
}
