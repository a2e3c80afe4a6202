package graph

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIncrementsThatShareACommitAreLoggedOnce(t *testing.T) {
	p := social(t)
	next := p.watcher(p.do(addUser("a", ""), addUser("b", ""), follow("a", "b")).Token)
	view := func(id string) Op { return UpdateVertex{ID: id, Increment: `{"n":1}`} }
	weigh := UpdateEdge{From: "b", Type: "followed_by", To: "a", Increment: `{"w":1}`}
	var each []Transaction
	for _, op := range []Op{view("a"), weigh, view("b"), UpdateVertex{ID: "a", Props: `{"x":1}`}, view("a"), weigh, view("a")} {
		each = append(each, Transaction{Ops: []Op{op}})
	}
	each = append(each, Transaction{Ops: []Op{view("a"), view("b"), view("missing")}}) // which must replace nothing
	outcomes := p.WriteEach(t.Context(), each)
	prints(t, outcomes[4].Effects[0].Values, `{"n":2}`)
	_, text := nextChanges(next)
	prints(t, text, `object_put b:user {"n":1}; object_put a:user {"n":1,"x":1}; assoc_put a follows b {"w":2}; object_put a:user {"n":3,"x":1}`)
	p.check()
}

func TestATxIncrementsAndRequiresCounts(t *testing.T) {
	a, b := twoProcesses(t)
	ctx := t.Context()
	a.do(addUser("a", `{"n":1}`))
	add := UpdateVertex{ID: "a", Increment: `{"n":1}`}

	blind := a.Begin()
	ok(t, blind.Write(add))
	b.do(add)
	prints(t, blind.Commit(ctx).Effects[0].Values, `{"n":3}`) // it read nothing, and so cannot conflict

	outcome := a.Update(ctx, func(tx *Tx) error {
		ok(t, tx.Write(add, add))
		v, err := tx.Vertex(ctx, "a")
		prints(t, v.Props, `{"n":5}`)
		return err
	})
	prints(t, outcome.Effects[1].Values, `{"n":5}`)

	tx := a.Begin()
	ok(t, tx.Write(RequireCount{From: "a", Type: "follows", Below: 1}, follow("a", "b")))
	_, err := tx.Vertex(ctx, "a")
	ok(t, err)
	ok(t, tx.Write(RequireCount{From: "a", Type: "follows", Below: 1}))
	_, early := tx.Vertex(ctx, "a")
	for _, err := range []error{early, tx.Commit(ctx).Err} {
		unmet, found := errors.AsType[*RequirementError](err)
		require.True(t, found, "%v", err)
		prints(t, unmet.Index, "2")
	}
}

func TestCountRequirementsOnEachOthersListsDoNotBothHold(t *testing.T) {
	a, b := twoProcesses(t)
	capped := func(required, written string) []Op {
		return []Op{RequireCount{From: required, Type: "follows", Below: 1}, follow(written, written+"'s")}
	}
	ours, theirs := race(a, b, capped("x", "y"), capped("y", "x"))
	oneConflicts(t, ours, theirs)
	a.driver.mustLock.Store(true)
	b.driver.mustLock.Store(true)
	ours, theirs = race(a, b, capped("v", "w"), capped("w", "v"))
	oneConflicts(t, ours, theirs)
}
