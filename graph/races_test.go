package graph

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/kcv"
)

func TestRacingInsertsOfAUniqueValueAdmitOne(t *testing.T) {
	a, b := twoProcesses(t)
	const email = `{"email":"e"}`
	for round := range 2 { // the value's row is absent, and then empty
		first, second := race(a, b, []Op{addUser(fmt.Sprint("a", round), email)}, []Op{addUser(fmt.Sprint("b", round), email)})
		oneConflicts(t, first, second)
		owners := a.found(Find{Type: "user", Where: email})
		prints(t, []any{len(owners), a.check().Vertices}, "[1 1]")
		a.do(DeleteVertex{ID: owners[0]})
	}
	var admitted atomic.Int64
	var callers sync.WaitGroup
	for w := range 8 {
		callers.Go(func() {
			for i := range 10 {
				if err := []process{a, b}[w%2].try(addUser("", Props(fmt.Sprintf(`{"email":%d}`, i)))).Err; err == nil {
					admitted.Add(1)
				} else if !errors.Is(err, kcv.ErrConflict) {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	prints(t, []any{admitted.Load(), a.check().Vertices}, "[10 10]")
}

func TestAWriteWithoutLocksIsDecidedAgainIfOvertaken(t *testing.T) {
	a, b := twoProcesses(t)
	a.do(addUser("ann", `{"email":"old"}`))
	var rivals error
	overtake := sync.OnceFunc(func() { rivals = b.try(addUser("bob", `{"email":"new"}`)).Err }) // which a lock would hold up
	own := a.try(UpdateVertex{ID: "ann", Props: `{"email":"new"}`}, internal(func(d *engine.Draft) (Effect, error) {
		if d.Complete() {
			overtake()
		}
		return Effect{}, nil
	}))
	ok(t, rivals)
	refused(t, own.Err, kcv.ErrConflict, "by_email")
}

func TestAddRacingADeleteLeavesNoGhost(t *testing.T) {
	for name, add := range map[string]Op{
		"labelled":   putEdgeOf("ann", "likes", "n"),
		"unlabelled": follow("new", "ann"),
		"first":      putEdgeOf("new", "blocks", "ann"),
		"update":     UpdateVertex{ID: "ann", Props: `{"email":"new","team":"red"}`},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := twoProcesses(t)
			a.do(AddVertex{ID: "n", Type: "note"})
			for _, fans := range []int{3, engine.EdgesInOneCommit + 1} {
				for _, addFirst := range []bool{true, false} {
					a.do(append(fansOf("ann", fans), addUser("ann", `{"email":"old","age":3}`))...)
					var added, deleted error
					if remove := []Op{DeleteVertex{ID: "ann"}}; addFirst {
						added, deleted = race(a, b, []Op{add}, remove)
					} else {
						deleted, added = race(a, b, remove, []Op{add})
					}
					ok(t, deleted)
					if !errors.Is(added, ErrNotFound) && !errors.Is(added, kcv.ErrConflict) {
						ok(t, added)
					}
					b.finishJobs()
					// An edge that needs no vertex may come after a delete that is over.
					left := slices.DeleteFunc(a.held("ann"), func(e Element) bool {
						return added == nil && fans <= engine.EdgesInOneCommit && e.Edge != nil && e.Edge.From == "new"
					})
					prints(t, []any{left, a.found(Find{Type: "user", OrderBy: "age"}), a.check().Vertices}, "[[] [] 1]")
					a.do(DeleteVertex{ID: "ann"})
				}
			}
		})
	}
}

func TestFollowUnlessBlockedAgainstBlockAndUnfollow(t *testing.T) {
	a, b := twoProcesses(t)
	for i := range 4 { // in both orders, on absent rows and on stored ones
		star := fmt.Sprint("star", i)
		if i >= 2 {
			a.do(follow("other", star), putEdgeOf(star, "blocks", "other"))
		}
		following := []Op{RequireEdge{From: star, Type: "blocks", To: "fan", Absent: true}, follow("fan", star)}
		blocking := []Op{putEdgeOf(star, "blocks", "fan"), DeleteEdge{From: "fan", Type: "follows", To: star}}
		var followed, blocked error
		if i%2 == 0 {
			followed, blocked = race(a, b, following, blocking)
		} else {
			blocked, followed = race(a, b, blocking, following)
		}
		ok(t, blocked)
		if followed != nil {
			refused(t, followed, kcv.ErrConflict, "requirement")
		}
		prints(t, a.count("fan", "follows"), "0")
	}
}

func TestMultiplicityHoldsUnderRaces(t *testing.T) {
	a, b := twoProcesses(t)
	for range 2 {
		first, second := race(a, b, []Op{putEdgeOf("ann", "owns", "n")}, []Op{putEdgeOf("n", "owned_by", "bob")})
		oneConflicts(t, first, second)
		prints(t, a.count("n", "owned_by"), "1")
		a.do(DeleteVertex{ID: "n"})
	}
}

// The model is one list, as a bit for each of four neighbours.
func TestConcurrentHistoryIsLinearizable(t *testing.T) {
	a, b := twoProcesses(t)
	type call struct {
		kind string
		peer int
	}
	bit := func(b bool) int { return map[bool]int{true: 1}[b] }
	model := porcupine.Model{
		Init: func() any { return 0 },
		Step: func(state, input, output any) (bool, any) {
			list, c := state.(int), input.(call)
			mask := 1 << c.peer
			switch has := bit(list&mask != 0); c.kind {
			case "add":
				return output == 1-has, list | mask
			case "delete":
				return output == has, list &^ mask
			case "toggle":
				return output == list, list ^ mask
			case "clear":
				return true, 0
			}
			return output == list, list
		},
	}
	run := func(p process, c call) (result int, err error) {
		to := fmt.Sprint(c.peer)
		ops := map[string]Op{"add": follow("hub", to), "delete": DeleteEdge{From: to, Type: "followed_by", To: "hub"}, "clear": DeleteVertex{ID: "hub"}}
		if op := ops[c.kind]; op != nil {
			o := p.Write(t.Context(), op)
			return bit(o.Err == nil && (o.Effects[0].Created || o.Effects[0].Deleted)), o.Err
		}
		err = p.Update(t.Context(), func(tx *Tx) error {
			result = 0
			for peer := range 4 { // from the other ends, so that it takes four reads
				n, err := tx.Count(t.Context(), List{From: fmt.Sprint(peer), Type: "followed_by"})
				result |= int(n) << peer
				if err != nil {
					return err
				}
			}
			if c.kind == "read" {
				return nil
			}
			return tx.Write([]Op{ops["add"], ops["delete"]}[result>>c.peer&1])
		}).Err
		return result, err
	}
	var clock atomic.Int64
	histories := make([][]porcupine.Operation, 6)
	var callers sync.WaitGroup
	for w := range histories {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(w)))
			for range 40 {
				c := call{[]string{"add", "add", "add", "delete", "toggle", "read", "read", "clear"}[random.IntN(8)], random.IntN(4)}
				began := clock.Add(1)
				result, err := run([]process{a, b}[w%2], c)
				if err != nil {
					t.Error(err)
					return
				}
				histories[w] = append(histories[w], porcupine.Operation{ClientId: w, Input: c, Call: began, Output: result, Return: clock.Add(1)})
			}
		})
	}
	callers.Wait()
	if history := slices.Concat(histories...); !porcupine.CheckOperations(model, history) {
		t.Fatalf("no order explains %+v", history)
	}
}

func everyOrder(n int) (orders [][]int) {
	if n == 0 {
		return [][]int{nil}
	}
	for _, shorter := range everyOrder(n - 1) {
		for at := range n {
			orders = append(orders, slices.Insert(slices.Clone(shorter), at, n-1))
		}
	}
	return orders
}

func TestEveryOrderOfTimedEventsEndsTheSame(t *testing.T) {
	a, b := twoProcesses(t)
	type event struct {
		at    int64
		props Props // none for a delete
	}
	for set, c := range []struct {
		events []event
		want   string
	}{
		{[]event{{1, `{"v":1}`}, {2, ""}, {3, `{"v":2}`}, {3, `{"v":3}`}, {2, `{"v":4}`}}, `[3 {"v":3}]`},
		{[]event{{1, ""}, {2, `{"v":1}`}, {3, ""}, {3, `{"v":2}`}, {2, ""}}, "[]"},
	} {
		orders := everyOrder(len(c.events))
		for turn := range 2 * len(c.events) { // each event comes twice
			[]process{a, b}[turn%2].do(numbered(len(orders), func(i int) Op {
				e, from := c.events[orders[i][turn%len(c.events)]], fmt.Sprint(set, "-", i)
				if e.props == "" {
					return DeleteEdge{From: "hub", Type: "followed_by", To: from, Time: time.Unix(e.at, 0), IfNewer: true}
				}
				return PutEdge{From: from, Type: "follows", To: "hub", Time: time.Unix(e.at, 0), Props: e.props, IfNewer: true}
			})...)
			if turn%len(c.events) != len(c.events)-1 {
				continue
			}
			for i := range orders {
				edges, err := a.Begin().Between(t.Context(), fmt.Sprint(set, "-", i), "follows", "hub")
				ok(t, err)
				var got []any
				for _, e := range edges {
					got = append(got, e.Time.Unix(), e.Props)
				}
				prints(t, got, c.want)
			}
		}
	}
}

func TestRequestTakesEffectOnce(t *testing.T) {
	a, b := twoProcesses(t)
	ctx := t.Context()
	pay := func(id string, zone *time.Location) Transaction {
		return Transaction{RequestID: id, Ops: []Op{PutEdge{From: "a", Type: "paid", To: "b", Time: time.Unix(5, 0).In(zone)}, addUser("", "")}}
	}
	var rivals Outcome
	own, err := a.overtaken(pay("raced", time.UTC).prepare(), func() error {
		rivals = b.WriteEach(ctx, []Transaction{pay("raced", time.UTC)})[0]
		return rivals.Err
	})
	ok(t, errors.Join(own.Err, err))
	prints(t, own.Effects[:2], fmt.Sprint(rivals.Effects[:2]))

	twice := a.WriteEach(ctx, []Transaction{pay("again", time.UTC), pay("again", time.UTC)})
	a.do(DeleteEdge{From: "a", Type: "paid", To: "b", Key: twice[0].Effects[0].Key})
	elsewhere := b.WriteEach(ctx, []Transaction{pay("again", time.FixedZone("east", 3600))})
	for _, o := range append(twice, elsewhere...) {
		ok(t, o.Err)
		prints(t, o.Effects, fmt.Sprint(twice[0].Effects))
	}
	prints(t, a.check(), "{2 1 []}")

	update := []Transaction{{RequestID: "again", Ops: []Op{UpdateVertex{ID: "late"}}}}
	refused(t, b.WriteEach(ctx, update)[0].Err, kcv.ErrConflict, "another write")
	update[0].RequestID = "failed at first"
	refused(t, a.WriteEach(ctx, update)[0].Err, ErrNotFound)
	a.do(addUser("late", ""))
	ok(t, b.WriteEach(ctx, update)[0].Err)
}

func TestTheSameSchemaAppliedAtOnceIsAddedOnce(t *testing.T) {
	a, b := twoProcesses(t)
	schema := a.parse(placesSchema + "edges:\n  near: {from: place, to: place}\n")
	ours := schema.extension()
	var theirs []string
	o, err := a.overtaken(&engine.Transaction{Ops: []engine.Op{ours}}, func() (err error) {
		theirs, err = b.ApplySchema(t.Context(), schema)
		return err
	})
	ok(t, errors.Join(o.Err, err))
	prints(t, len(ours.Changes)+len(theirs), "5") // the type, its three indexes and the edge type

	// Both have the same numbers for the new types.
	a.do(addPlace("bg", "be", ""))
	b.do(addPlace("gn", "be", ""), putEdgeOf("gn", "near", "bg"))
	prints(t, a.found(Find{Type: "place", Where: `{"land":"be"}`}), "[bg gn]")
	prints(t, a.count("gn", "near"), "1")
}
