package graph

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/test/testdb"
)

// describeTx reads all that the transaction tests write.
func describeTx(t *testing.T, tx *Tx) string {
	t.Helper()
	ctx := t.Context()
	v, err := tx.Vertex(ctx, "ann")
	ok(t, err)
	text := fmt.Sprintln(v)
	for _, where := range []Props{"", `{"status":"open"}`} {
		l := List{From: "ann", Type: "follows", Where: where}
		n, err := tx.Count(ctx, l)
		ok(t, err)
		for e, err := range tx.Edges(ctx, l) {
			ok(t, err)
			text += fmt.Sprintln(e)
			n--
		}
		prints(t, n, "0")
	}
	for _, where := range []Props{`{"email":"new"}`, `{"email":"old"}`, `{"team":"red"}`, `{"age":{"gt":30}}`} {
		found, err := tx.Find(ctx, Find{Type: "user", Where: where})
		ok(t, err)
		text += fmt.Sprintln(found)
	}
	walked, err := tx.Traverse(ctx, From("ann").Out("follows").In("follows").Count())
	ok(t, err)
	return text + fmt.Sprintln(walked)
}

func TestTxReadsWhatItsCommitWillStore(t *testing.T) {
	for name, stored := range map[string]int{"in the header": 3, "filling the header": 15, "in blocks": 150} {
		t.Run(name, func(t *testing.T) {
			a, b := twoProcesses(t)
			ctx := t.Context()
			open := func(to string) Op { return PutEdge{From: "ann", Type: "follows", To: to, Props: `{"status":"open"}`} }
			a.do(append(numbered(stored, func(i int) Op { return open(fmt.Sprint(i)) }), addUser("ann", `{"email":"old","age":20}`))...)
			before := describeTx(t, b.Begin())

			tx := a.Begin()
			var inside string
			for _, op := range []Op{
				UpdateVertex{ID: "ann", Props: `{"email":"new","team":"red"}`}, open("x"), open("y"), open("z"), follow("bob", "x"),
				DeleteEdge{From: "ann", Type: "follows", To: "0"}, UpdateVertex{ID: "ann", Props: `{"age":40}`},
				UpdateEdge{From: "ann", Type: "follows", To: "1", Props: `{"status":"shut"}`}, DeleteVertex{ID: "y"},
			} {
				ok(t, tx.Write(op))
				last := inside
				inside = describeTx(t, tx)
				if inside == last {
					t.Fatalf("the transaction does not see its %+v", op)
				}
			}
			n, err := tx.Count(ctx, List{From: "ann", Type: "follows", Where: `{"status":"open"}`})
			ok(t, err)
			prints(t, n, fmt.Sprint(stored))
			prints(t, describeTx(t, b.Begin()), before)
			ok(t, tx.Commit(ctx).Err)
			prints(t, describeTx(t, b.Begin()), inside)
		})
	}
}

func TestTxSeesItsOwnMarks(t *testing.T) {
	a, _ := twoProcesses(t)
	ctx := t.Context()
	a.do(addUser("ann", ""))
	tx := a.Begin()
	ok(t, tx.Write(HideVertex{ID: "ann"}))
	_, err := tx.Vertex(ctx, "ann")
	refused(t, err, ErrNotFound)
	ok(t, tx.Write(UnhideVertex{ID: "ann"}))
	_, err = tx.Vertex(ctx, "ann")
	ok(t, err)
	ok(t, tx.Commit(ctx).Err)

	tx = a.Begin()
	ok(t, tx.Write(HideVertex{ID: "bob"}))
	_, err = tx.Vertex(ctx, "ann")
	ok(t, errors.Join(err, tx.Write(follow("ann", "bob"))))
	_, err = tx.Count(ctx, List{From: "ann", Type: "follows"})
	refused(t, err, kcv.ErrConflict, "hidden")
}

func TestTxEnds(t *testing.T) {
	a, _ := twoProcesses(t)
	ctx := t.Context()
	rolledBack, committed, failed := a.Begin(), a.Begin(), a.Begin()
	ok(t, rolledBack.Write(follow("a", "never")))
	rolledBack.Rollback()

	refused(t, committed.Write(follow("a", "dropped"), follow("", "b")), kcv.ErrInvalid)
	ok(t, committed.Write(follow("a", "b")))
	prints(t, len(committed.Commit(ctx).Effects), "1")
	committed.Rollback()

	ok(t, failed.Write(follow("a", "c"), UpdateVertex{ID: "missing"}))
	refused(t, failed.Commit(ctx).Err, ErrNotFound)

	for _, tx := range []*Tx{rolledBack, committed, failed} {
		_, read := tx.Vertex(ctx, "a")
		_, find := tx.Find(ctx, Find{Type: "user"})
		for _, err := range []error{read, find, tx.Write(follow("a", "late")), tx.Commit(ctx).Err} {
			refused(t, err, kcv.ErrInvalid, "already")
		}
	}
	prints(t, a.count("a", "follows"), "1")
}

func TestManyGoroutinesShareATx(t *testing.T) {
	a, _ := twoProcesses(t)
	tx := a.Begin()
	var callers sync.WaitGroup
	for w := range 8 {
		callers.Go(func() {
			for i := range 5 {
				to := fmt.Sprint(w, "-", i)
				written := tx.Write(follow("a", to))
				if edges, err := tx.Between(t.Context(), "a", "follows", to); written != nil || err != nil || len(edges) != 1 {
					t.Errorf("got %v, %v, %v", edges, written, err)
				}
			}
		})
	}
	callers.Wait()
	ok(t, tx.Commit(t.Context()).Err)
	prints(t, a.count("a", "follows"), "40")
}

func coinsOf(t *testing.T, tx *Tx, id string) (int, error) {
	var account struct {
		Coins int `json:"coins"`
	}
	v, err := tx.Vertex(t.Context(), id)
	return account.Coins, errors.Join(err, v.Props.Unmarshal(&account))
}

func setCoins(id string, n int) Op {
	return AddVertex{ID: id, Type: "note", Props: Props(fmt.Sprintf(`{"coins":%d}`, n)), Replace: true}
}

func TestUpdateLosesNothingUnderContention(t *testing.T) {
	a, b := twoProcesses(t)
	a.do(setCoins("x", 30), setCoins("y", 0))
	empty, results := errors.New("no coins left"), make(chan error, 36)
	for w := range 6 {
		go func() {
			for range 6 {
				results <- []process{a, b}[w%2].Update(t.Context(), func(tx *Tx) error {
					x, errX := coinsOf(t, tx, "x")
					y, errY := coinsOf(t, tx, "y")
					switch {
					case errX != nil || errY != nil || x+y != 30:
						return errors.Join(errX, errY, fmt.Errorf("saw %d and %d", x, y))
					case x == 0:
						return empty
					}
					return tx.Write(setCoins("x", x-1), setCoins("y", y+1))
				}).Err
			}
		}()
	}
	outcomes := map[string]int{}
	for range 36 {
		outcomes[fmt.Sprint(<-results)]++
	}
	prints(t, outcomes, "map[<nil>:30 no coins left:6]")
}

// writesOf ends a transaction, and returns what its commit would submit.
func (p process) writesOf(tx *Tx) *engine.Transaction {
	p.t.Helper()
	t, err := tx.state.Prepare(p.t.Context())
	ok(p.t, err)
	return t
}

// Each of two transactions finds that nobody has done a thing, and does it in a row of its own.
func TestWriteSkewIsRefused(t *testing.T) {
	find := func(where Props) func(*Tx, string) error {
		return func(tx *Tx, _ string) error {
			_, err := tx.Find(t.Context(), Find{Type: "user", Where: where})
			return err
		}
	}
	for name, c := range map[string]struct {
		read  func(tx *Tx, other string) error
		write func(own string) Op
	}{
		"vertex": {
			func(tx *Tx, other string) error { _, err := tx.Vertex(t.Context(), other); return err },
			func(own string) Op { return setCoins(own, 1) },
		},
		"list": {
			func(tx *Tx, other string) error {
				_, err := tx.Count(t.Context(), List{From: other, Type: "viewed"})
				return err
			},
			func(own string) Op { return putEdgeOf(own, "viewed", "page") },
		},
		"index": {find(`{"team":"red"}`), func(own string) Op { return addUser(own, `{"team":"red"}`) }},
		"range": {find(`{"age":{"gt":5}}`), func(own string) Op { return addUser(own, `{"age":9}`) }},
	} {
		for way, commit := range map[string]func(a process, first, second *Tx) (error, error){
			"in turn": func(a process, first, second *Tx) (error, error) {
				return first.Commit(a.t.Context()).Err, second.Commit(a.t.Context()).Err
			},
			"in one group": func(a process, first, second *Tx) (error, error) {
				outcomes := a.router.Submit(a.t.Context(), a.writesOf(first), a.writesOf(second))
				return outcomes[0].Err, outcomes[1].Err
			},
			"at once": func(a process, first, second *Tx) (error, error) {
				own, err := a.overtaken(a.writesOf(first), func() error { return second.Commit(a.t.Context()).Err })
				return own.Err, err
			},
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				a, b := twoProcesses(t)
				first, second := a.Begin(), b.Begin()
				for _, err := range []error{c.read(first, "y"), c.read(second, "x"), first.Write(c.write("x")), second.Write(c.write("y"))} {
					if !errors.Is(err, ErrNotFound) {
						ok(t, err)
					}
				}
				one, other := commit(a, first, second)
				oneConflicts(t, one, other)
			})
		}
	}
}

func TestHalfOfAnotherTransactionIsNeverReported(t *testing.T) {
	a, b := twoProcesses(t)
	a.do(setCoins("x", 10), setCoins("y", 0))
	runs := 0
	total := func(tx *Tx) int {
		x, errX := coinsOf(t, tx, "x")
		runs++
		if runs <= 2 {
			b.do(setCoins("x", 10-runs), setCoins("y", runs))
		}
		y, errY := coinsOf(t, tx, "y")
		ok(t, errors.Join(errX, errY))
		return x + y
	}
	tx := a.Begin()
	prints(t, total(tx), "11")
	refused(t, tx.Commit(t.Context()).Err, kcv.ErrConflict)

	prints(t, a.Update(t.Context(), func(tx *Tx) error { return fmt.Errorf("the total is %d", total(tx)) }).Err, "the total is 10")
	prints(t, runs, "3")
}

func TestIdleTxOutlivesItsConnections(t *testing.T) {
	a, _ := twoProcesses(t)
	a.do(setCoins("x", 1))
	proxy := testdb.NewProxy(t, a.url)
	tx := startProcess(t, proxy.URL()).Begin()
	x, err := coinsOf(t, tx, "x")
	ok(t, errors.Join(err, tx.Write(setCoins("x", x+1))))
	proxy.SetDown(true)
	proxy.SetDown(false)
	ok(t, tx.Commit(t.Context()).Err)
	x, err = coinsOf(t, a.Begin(), "x")
	prints(t, []any{x, err}, "[2 <nil>]")
}

func TestTxMindsTheSchemaAndTheIDsItUsesButNotOtherMarks(t *testing.T) {
	a, b := twoProcesses(t)
	ctx := t.Context()
	a.do(addUser("ann", ""), addUser("bob", ""))
	commitAfter := func(meanwhile func()) error {
		tx := a.Begin()
		_, err := tx.Vertex(ctx, "ann")
		ok(t, errors.Join(err, tx.Write(follow("ann", "bob"))))
		meanwhile()
		return tx.Commit(ctx).Err
	}
	ok(t, commitAfter(func() { b.do(HideVertex{ID: "stranger"}, PurgeVertex{ID: "other"}) }))
	refused(t, commitAfter(func() { b.do(HideVertex{ID: "bob"}) }), kcv.ErrConflict, "hidden")
	b.do(UnhideVertex{ID: "bob"})
	refused(t, commitAfter(func() { ok(t, b.DropIndex(ctx, "follows", "status")) }), kcv.ErrConflict, "changed what this one read")
}
