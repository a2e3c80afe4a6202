package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

func TestIncrements(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		extend(t, s, `{vertices: {post: {properties: {views: {type: int}}, indexes: [{name: by_views, on: [views], unique: true}]}},
			edges: {rated: {inverse: rated_by, filters: [stars]}}}`)
		must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: "p", Type: "post", Props: `{"title":"x","big":9007199254740992}`}))(t)
		must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: "q", Type: "post", Props: `{"views":10}`}))(t)
		once := tao.ObjectUpdate{ID: "p", Props: `{"title":"y"}`, Increment: `{"views":2,"big":1,"cash":0.1}`, RequestID: "r"}
		const first = `{"views":2,"big":9007199254740993,"cash":0.1}`
		equal(t, must(s.ObjectUpdate(ctx, once))(t).Values, first)
		equal(t, must(s.ObjectUpdate(ctx, tao.ObjectUpdate{ID: "p", Increment: `{"cash":0.2}`}))(t).Values, `{"cash":0.3}`)
		equal(t, must(s.ObjectUpdate(ctx, once))(t).Values, first)
		once.Increment = `{"views":3}`
		wantError(t, failure(s.ObjectUpdate(ctx, once)), tao.ErrConflict, "another write")

		add := func(id string, amounts tao.Props) tao.Call { return tao.ObjectUpdate{ID: id, Increment: amounts} }
		wantError(t, failure(s.Do(ctx, add("p", `{"cash":1,"title":1}`))), tao.ErrInvalid, "title", "not a number")
		wantError(t, failure(s.Do(ctx, add("p", `{"big":9223372036854775807}`))), tao.ErrInvalid, "big", "overflow")
		wantError(t, failure(s.Do(ctx, add("p", `{"views":0.5}`))), tao.ErrInvalid, "a single int")
		wantError(t, failure(s.Do(ctx, add("p", `{"views":8}`))), tao.ErrConflict, "unique")
		wantError(t, failure(s.Do(ctx, add("nobody", `{"views":1}`))), tao.ErrNotFound)
		calls := []tao.Call{add("p", `{"views":1}`), add("p", `{"title":1}`), add("p", `{"views":1}`)}
		wantError(t, failure(s.Batch(ctx, tao.Batch{Calls: calls, Atomic: true})), tao.ErrInvalid, "call 2")
		results := must(s.Batch(ctx, tao.Batch{Calls: calls}))(t).Results
		equal(t, results[0].Values+results[2].Values, `{"views":3}{"views":4}`)
		found := must(s.ObjectFind(ctx, tao.ObjectFind{Find: graph.Find{Type: "post", Where: `{"views":4}`}}))(t)
		equal(t, found.Vertices[0].Props, `{"title":"y","big":9007199254740993,"views":4,"cash":0.3}`)

		star := tao.AssocUpdate{From: "p", Type: "rated_by", To: "a", Increment: `{"stars":2}`}
		wantError(t, failure(s.AssocUpdate(ctx, star)), tao.ErrNotFound)
		must(s.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "rated", To: "p", Time: at(1)}))(t)
		for range 2 {
			results = must(s.Batch(ctx, tao.Batch{Calls: []tao.Call{star, star}, Atomic: true, RequestID: "stars"}))(t).Results
			equal(t, results[0].Values+results[1].Values, `{"stars":2}{"stars":4}`)
		}
		page := must(s.AssocRange(ctx, tao.AssocRange{From: "a", Type: "rated", Where: `{"stars":4}`}))(t)
		equal(t, page.Assocs[0].Time, at(1))
	})
}

// inTurns makes so many calls at once, through each of some stores in turn.
func inTurns(n int, stores []store, call func(i int, s store)) {
	var callers sync.WaitGroup
	for i := range n {
		callers.Go(func() { call(i, stores[i%len(stores)]) })
	}
	callers.Wait()
}

// countersAndCapsHold races increments, and adds under a cap, through stores that share one tenant.
func countersAndCapsHold(ctx context.Context, t *testing.T, stores ...store) {
	const callers, each = 24, 5
	s, fresh := stores[0], tao.Consistency{Strong: true}
	from, to := apart("blocks", 1, 2)
	must(s.ObjectAdd(ctx, tao.ObjectAdd{ID: "hot", Type: "note"}))(t)
	must(s.AssocAdd(ctx, tao.AssocAdd{From: from, Type: "blocks", To: to}))(t)
	for _, call := range []tao.Call{
		tao.ObjectUpdate{ID: "hot", Increment: `{"n":1}`},
		tao.AssocUpdate{From: from, Type: "blocks", To: to, Increment: `{"n":1}`},
	} {
		got, want := make([]tao.Props, callers*each), make([]tao.Props, callers*each)
		inTurns(callers, stores, func(i int, s store) {
			for j := i * each; j < (i+1)*each; j++ {
				result, err := s.Do(ctx, call)
				assert.NoError(t, err)
				got[j], want[j] = result.Values, tao.Props(fmt.Sprintf(`{"n":%d}`, j+1))
			}
		})
		require.ElementsMatch(t, want, got)
	}
	equal(t, must(s.ObjectGet(ctx, tao.ObjectGet{ID: "hot", Consistency: fresh}))(t).Props, `{"n":120}`)
	equal(t, must(s.AssocRange(ctx, tao.AssocRange{From: to, Type: "blocked_by", Consistency: fresh}))(t).Assocs[0].Props, `{"n":120}`)

	inTurns(callers, stores, func(_ int, s store) {
		written, err := s.ObjectUpdate(ctx, tao.ObjectUpdate{ID: "hot", Increment: `{"n":1}`, RequestID: "once"})
		assert.NoError(t, err)
		assert.EqualValues(t, `{"n":121}`, written.Values)
	})

	failures := make([]error, 40)
	inTurns(len(failures), stores, func(i int, s store) {
		_, failures[i] = s.Batch(ctx, tao.Batch{Calls: []tao.Call{follow("fan", fmt.Sprint(i))}, Require: []tao.Requirement{
			{From: "fan", Type: "blocks", To: fmt.Sprint(i), Absent: true},
			{From: "fan", Type: "follows", CountBelow: new(10)},
		}})
	})
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	require.Len(t, failures, 30)
	for _, err := range failures {
		wantUnmet(t, err, 1)
	}
	equal(t, must(s.AssocCount(ctx, tao.AssocCount{From: "fan", Type: "follows", Consistency: fresh}))(t), 10)
}

func wantUnmet(t *testing.T, err error, index int) {
	t.Helper()
	wantError(t, err, tao.ErrConflict, "a requirement does not hold")
	unmet, ok := errors.AsType[*tao.RequirementError](err)
	require.True(t, ok, "%v", err)
	equal(t, unmet.Index, index)
}

func TestCountersAndCapsHoldUnderConcurrency(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, s store) { countersAndCapsHold(t.Context(), t, s) })
	t.Run("three processes", func(t *testing.T) {
		t.Parallel()
		url := testdb.MySQL(t)
		db := open(t, url, taograph.Options{})
		prepare(t.Context(), t, db)
		countersAndCapsHold(t.Context(), t, db, open(t, url, deaf), remote(t, open(t, url, deaf)))
	})
	t.Run("spread", func(t *testing.T) {
		t.Parallel()
		url := testdb.MySQL(t)
		db := open(t, url, taograph.Options{})
		ctx := spreadInOne(t, db)
		countersAndCapsHold(ctx, t, db, open(t, url, taograph.Options{}))
		for _, list := range []string{"followed_by", "friend"} {
			capped := tao.Batch{Require: []tao.Requirement{{From: "a", Type: list, CountBelow: new(5)}}}
			capped.Calls = []tao.Call{tao.AssocAdd{From: "a", Type: list, To: "b"}}
			wantError(t, failure(db.Batch(ctx, capped)), tao.ErrInvalid, list, "spread over")
		}
		inOne := []tao.Requirement{{From: "a", Type: "owned_by", CountBelow: new(0)}} // a further database, but only one
		wantUnmet(t, failure(db.Batch(ctx, tao.Batch{Require: inOne})), 0)
	})
}

func countersAndCapsHoldAcrossRegions(t *testing.T, r *testdb.Replication, database string) {
	primary, further, _ := twoRegions(t, r, database)
	prepare(t.Context(), t, primary)
	countersAndCapsHold(t.Context(), t, further, primary)
}

func TestAFullQueueOfAnEdgeLosesNoIncrement(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	must(db.LimitsSet(ctx, tenant.LimitsChange{EdgeQueue: new(int64(2))}))(t)
	must(db.AssocAdd(ctx, follow("a", "b")))(t)
	added := make([]int, 50)
	inTurns(len(added), []store{db}, func(i int, s store) {
		_, err := s.AssocUpdate(ctx, tao.AssocUpdate{From: "a", Type: "follows", To: "b", Increment: `{"n":1}`})
		if !errors.Is(err, tao.ErrOverloaded) && assert.NoError(t, err) {
			added[i] = 1
		}
	})
	added = slices.DeleteFunc(added, func(n int) bool { return n == 0 })
	page := must(db.AssocRange(ctx, tao.AssocRange{From: "a", Type: "follows"}))(t)
	equal(t, string(page.Assocs[0].Props), fmt.Sprintf(`{"n":%d}`, len(added)))
}

func TestAFailedRequirementGivesItsIndex(t *testing.T) {
	t.Parallel()
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		must(s.AssocAdd(ctx, follow("a", "b")))(t)
		try := func(all ...tao.Requirement) error {
			return failure(s.Batch(ctx, tao.Batch{Require: all, Calls: []tao.Call{follow("c", "b")}}))
		}
		below := func(n int) tao.Requirement { return tao.Requirement{From: "b", Type: "followed_by", CountBelow: &n} }
		wantUnmet(t, try(tao.Requirement{ID: "a"}, below(1)), 0)
		wantUnmet(t, try(below(2), tao.Requirement{From: "a", Type: "follows", To: "b", Absent: true}), 1)
		wantUnmet(t, try(below(3), below(2), below(1)), 2)
		wantError(t, try(below(-1)), tao.ErrInvalid, "negative")
		wantError(t, try(tao.Requirement{From: "a", Type: "follows", To: "b", CountBelow: new(1)}), tao.ErrInvalid, "from and type alone")
		wantError(t, try(tao.Requirement{From: "a", Type: "nope", CountBelow: new(1)}), tao.ErrInvalid, "nope")
		equal(t, try(below(2)), nil)
		wantUnmet(t, try(below(2)), 0)
	})
}
