package api

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

var mutedByMe = []tao.List{{From: "me", Type: "blocks"}}

func storeAll(t *testing.T, s tao.API, calls ...tao.Call) {
	t.Helper()
	must(s.Batch(t.Context(), tao.Batch{Calls: calls, Atomic: true}))(t)
}

// numbered returns n adds to the ids PREFIX0 and so on, of which the first is the newest.
func numbered(from, typ, prefix string, n int) (calls []tao.Call) {
	for i := range n {
		calls = append(calls, tao.AssocAdd{From: from, Type: typ, To: fmt.Sprint(prefix, i), Time: at(-i)})
	}
	return calls
}

func joinStore(t *testing.T, o taograph.Options) *taograph.DB {
	db := open(t, folder(t), o)
	prepare(t.Context(), t, db)
	prepareJoins(t.Context(), t, db)
	return db
}

func readsPaid(t *testing.T, db *taograph.DB, call tao.Call) int64 {
	before := must(db.Usage(t.Context()))(t).Reads
	must(db.Do(t.Context(), call))(t)
	return must(db.Usage(t.Context()))(t).Reads - before
}

func TestATimelineIsOneCallFromTheCache(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), joinStore(t, taograph.Options{})
	storeAll(t, db, numbered("noisy", "viewed", "spam", 900)...)
	storeAll(t, db, append(numbered("me", "follows", "friend", 50), follow("me", "noisy"), tao.AssocAdd{From: "me", Type: "blocks", To: "noisy"})...)
	for i := range 50 {
		post := fmt.Sprint("post", i)
		storeAll(t, db, tao.AssocAdd{From: fmt.Sprint("friend", i), Type: "viewed", To: post, Time: at(-1000 - i)}, tao.ObjectAdd{ID: post, Type: "note"})
	}
	storeAll(t, db, tao.AssocAdd{From: "me", Type: "reads", To: "post1"})
	must(db.ObjectDelete(ctx, tao.ObjectDelete{ID: "post0"}))(t) // which a one-way edge outlives
	if job := must(db.ObjectHide(ctx, tao.ObjectHide{ID: "post2"}))(t).Job; job != "" {
		must(db.JobWait(ctx, job))(t)
	}
	timeline := tao.AssocFeed{
		From: "me", Via: "follows", Type: "viewed", Limit: 20, ExceptVia: mutedByMe,
		Include: &tao.Include{Object: true, Counts: []string{"read_by"}, Linked: []tao.List{{From: "me", Type: "reads"}}},
	}
	page := must(db.AssocFeed(ctx, timeline))(t)
	require.Len(t, page.Assocs, 20)
	assert.Equal(t, &tao.Included{Counts: map[string]int64{"read_by": 0}, Linked: []bool{false}}, page.Assocs[0].Included)
	equal(t, peers(page.Assocs[:3]), "post0,post1,post3")
	liked := page.Assocs[1]
	assert.Equal(t, "post1 1 [true]", fmt.Sprint(liked.Object.ID, " ", liked.Counts["read_by"], " ", liked.Linked))

	misses := must(db.Usage(ctx))(t).Misses
	assert.InDelta(t, 50+2*20, readsPaid(t, db, timeline), 10, "a read for each source, object and count")
	assert.Equal(t, misses, must(db.Usage(ctx))(t).Misses)
}

func TestCursorsAreTheSameWithAndWithoutAJoin(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), joinStore(t, taograph.Options{})
	storeAll(t, db, append(numbered("a", "reads", "x", 9), follow("me", "a"), tao.AssocAdd{From: "me", Type: "blocks", To: "x3"})...)
	lists := []tao.List{{From: "a", Type: "reads"}, {From: "b", Type: "reads"}}
	for _, call := range []func(except []tao.List, cursor string) tao.Call{
		func(except []tao.List, cursor string) tao.Call {
			return tao.AssocRange{From: "a", Type: "reads", Limit: 3, OrderBy: "n", Except: except, Cursor: cursor}
		},
		func(except []tao.List, cursor string) tao.Call {
			return tao.AssocTimeRange{From: "a", Type: "reads", Limit: 3, Except: except, Cursor: cursor}
		},
		func(except []tao.List, cursor string) tao.Call {
			return tao.AssocUnion{Lists: lists, Limit: 3, Except: except, Cursor: cursor}
		},
		func(except []tao.List, cursor string) tao.Call {
			return tao.AssocFeed{From: "me", Via: "follows", Type: "reads", Limit: 3, Except: except, Cursor: cursor}
		},
	} {
		cursor := must(db.Do(ctx, call(nil, "")))(t).NextCursor
		equal(t, must(db.Do(ctx, call(mutedByMe, "")))(t).NextCursor, cursor)
		equal(t, peers(must(db.Do(ctx, call(mutedByMe, cursor)))(t).Assocs), "x4,x5,x6")
	}
}

func TestAJoinKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), joinStore(t, taograph.Options{})
	storeAll(t, db, slices.Concat(numbered("a", "follows", "x", 900), numbered("me", "blocks", "x", 30))...)
	call := tao.AssocRange{From: "a", Type: "follows", Limit: 3, Except: mutedByMe, Budget: 16}
	for _, want := range []string{"", "x30,x31", "x32,x33,x34"} {
		page := must(db.AssocRange(ctx, call))(t)
		equal(t, peers(page.Assocs), want)
		call.Cursor = page.NextCursor
	}
	call.Cursor, call.Offset = "", 1
	wantError(t, failure(db.AssocRange(ctx, call)), tao.ErrTooLarge, "offset", "budget of 16")

	// A count with except looks only at the shorter side, and so does that of a set operation.
	lists := []tao.List{mutedByMe[0], {From: "a", Type: "follows"}}
	for want, call := range map[int64]func(budget int) tao.Call{
		870: func(n int) tao.Call { return tao.AssocCount{From: "a", Type: "follows", Except: mutedByMe, Budget: n} },
		0:   func(n int) tao.Call { return tao.AssocDifference{Lists: lists, Count: true, Budget: n} },
		30:  func(n int) tao.Call { return tao.AssocIntersect{Lists: lists, Count: true, Budget: n} },
		900: func(n int) tao.Call { return tao.AssocUnion{Lists: lists, Count: true, Budget: n} },
	} {
		equal(t, must(db.Do(ctx, call(30)))(t).Count, want)
		assert.Less(t, readsPaid(t, db, call(30)), int64(10))
		wantError(t, failure(db.Do(ctx, call(29))), tao.ErrTooLarge, "30 associations", "budget of 29")
	}
	equal(t, must(db.AssocUnion(ctx, tao.AssocUnion{Lists: lists, Count: true}))(t).Count, 900)
	unmarked := tao.AssocCount{From: "a", Type: "follows", ToWhere: `{"flagged":{"ne":true}}`}
	assert.Greater(t, readsPaid(t, db, unmarked), int64(900), "a read for each object")
	unmarked.Budget = 899
	wantError(t, failure(db.AssocCount(ctx, unmarked)), tao.ErrTooLarge, "budget of 899")
}

func TestAJoinSeesNothingThatHasExpired(t *testing.T) {
	t.Parallel()
	clock := clockwork.NewFakeClockAt(at(10))
	ctx, db := t.Context(), joinStore(t, taograph.Options{Clock: clock})
	const expiring = "{vertices: {story: {ttl: 1h}}, edges: {snoozed: {inverse: snoozed_by, multiplicity: multi, ttl: 1h}}}"
	must(db.SchemaApply(ctx, must(graph.ParseSchema(strings.NewReader(expiring)))(t)))(t)
	storeAll(t, db, append(numbered("a", "follows", "x", 4),
		tao.ObjectAdd{ID: "x0", Type: "story", Props: `{"flagged":true}`},
		tao.AssocAdd{From: "me", Type: "snoozed", To: "x1"},
		tao.AssocAdd{From: "me", Type: "snoozed", To: "x2", Key: "first"})...)
	snoozed := []tao.List{{From: "me", Type: "snoozed"}}
	page := tao.AssocRange{
		From: "a", Type: "follows", Except: snoozed, ToWhere: `{"flagged":null}`,
		Include: &tao.Include{Object: true, Counts: []string{"snoozed_by"}, Linked: snoozed},
	}
	equal(t, peers(must(db.AssocRange(ctx, page))(t).Assocs), "x3")
	clock.Advance(40 * time.Minute)
	storeAll(t, db, tao.AssocAdd{From: "me", Type: "snoozed", To: "x2", Key: "second"})
	clock.Advance(40 * time.Minute)
	got := must(db.AssocRange(ctx, page))(t).Assocs
	equal(t, peers(got), "x0,x1,x3")
	for _, a := range got {
		assert.Equal(t, &tao.Included{Counts: map[string]int64{"snoozed_by": 0}, Linked: []bool{false}}, a.Included)
	}
	equal(t, must(db.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows", Except: snoozed}))(t), 3)
}

func TestABadJoinIsRefused(t *testing.T) {
	t.Parallel()
	s := remote(t, joinStore(t, taograph.Options{}))
	lists, unknown := slices.Repeat(mutedByMe, 2), []tao.List{{From: "a", Type: "nope"}}
	for words, call := range map[string]tao.Call{
		"except[0]: ":                    tao.AssocRange{From: "a", Type: "reads", Except: unknown},
		"except[0]: from is missing":     tao.AssocCount{From: "a", Type: "reads", Except: []tao.List{{Type: "reads"}}},
		"except holds 17 items":          tao.AssocTimeRange{From: "a", Type: "reads", Except: slices.Repeat(mutedByMe, 17)},
		"except_via[0]: ":                tao.AssocFeed{From: "a", Via: "reads", Type: "reads", ExceptVia: unknown},
		"include.counts[1]: ":            tao.AssocRange{From: "a", Type: "reads", Include: &tao.Include{Counts: []string{"reads", "user"}}},
		"include.linked[0]: ":            tao.AssocUnion{Lists: lists, Include: &tao.Include{Linked: unknown}},
		"to_where: ":                     tao.AssocRange{From: "a", Type: "reads", ToWhere: `{"a":{"near":1}}`},
		"not JSON":                       tao.AssocCount{From: "a", Type: "reads", ToWhere: `{`},
		"budget is -1":                   tao.AssocRange{From: "a", Type: "reads", Budget: -1},
		"limit of 10000000":              tao.AssocIntersect{Lists: lists, Budget: 10_000_001},
		"offset cannot be negative":      tao.AssocRange{From: "a", Type: "reads", Offset: -1, Except: mutedByMe},
		"6000":                           tao.AssocRange{From: "a", Type: "reads", Limit: 6001, Except: mutedByMe},
		"the cursor":                     tao.AssocRange{From: "a", Type: "reads", Cursor: "x", Except: mutedByMe},
		"takes no cursor and no include": tao.AssocDifference{Lists: lists, Count: true, Include: &tao.Include{Object: true}},
		"count is of all the pages":      tao.AssocUnion{Lists: lists, Count: true, Cursor: "x"},
	} {
		wantError(t, failure(s.Do(t.Context(), call)), tao.ErrInvalid, words)
	}
}

// The reader is a client of its own, which has no token. No write names the id whose list it reads.
func TestAJoinShowsEveryWriteThroughTheSameRouter(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, folder(t))
	router, _ := c.Serve(3)
	prepare(t.Context(), t, c.Client(router))
	joinShowsWrites(t.Context(), t, c.Client(router), c.Client(router), func() {})
}

func regionJoinsShowItsOwnWrites(t *testing.T, r *testdb.Replication, database string) {
	_, further, _ := twoRegions(t, r, database)
	prepare(t.Context(), t, further)
	joinShowsWrites(t.Context(), t, further, further.dial(t, ""), func() { stall(t, r, r.Nodes[1]) })
}

func joinShowsWrites(ctx context.Context, t *testing.T, writer, reader tao.API, cached func()) {
	const n = 8
	storeAll(t, writer, numbered("a", "follows", "x", n)...)
	page := tao.AssocRange{From: "a", Type: "follows", Except: mutedByMe, Include: &tao.Include{Object: true, Counts: []string{"blocked_by"}}}
	unmarked := tao.AssocCount{From: "a", Type: "follows", ToWhere: `{"text":null}`}
	require.Len(t, must(reader.AssocRange(ctx, page))(t).Assocs, n)
	equal(t, must(reader.AssocCount(ctx, unmarked))(t), n)
	cached()
	for i := range n {
		id := fmt.Sprint("x", i)
		// A large record takes a follower longer than the reply takes the caller.
		object := tao.ObjectAdd{ID: id, Type: "note", Props: tao.Props(fmt.Sprintf(`{"text":"%060000d"}`, 0))}
		storeAll(t, writer, object, tao.AssocAdd{From: "other", Type: "blocks", To: id})
		if i%2 == 0 {
			equal(t, must(reader.AssocCount(ctx, unmarked))(t), int64(n-i-1))
		}
		got := must(reader.AssocRange(ctx, page))(t).Assocs[i]
		require.NotNil(t, got.Object)
		equal(t, got.Counts["blocked_by"], 1)
	}
}

func TestJoinedPagesNeitherRepeatNorSkipWhileOthersWrite(t *testing.T) {
	t.Parallel()
	const authors, posts = 12, 10
	ctx, db := t.Context(), joinStore(t, taograph.Options{ListEdges: 16})
	calls := numbered("me", "follows", "author", authors)
	for i := range authors {
		calls = append(calls, numbered(fmt.Sprint("author", i), "reads", fmt.Sprint("kept", i, "-"), posts)...)
	}
	storeAll(t, db, calls...)
	var writers errgroup.Group
	writers.Go(func() error {
		r := rand.New(rand.NewPCG(*seed, 1))
		for range 300 {
			author, post := fmt.Sprint("author", r.IntN(2)*r.IntN(authors)), fmt.Sprint("other", r.IntN(20))
			_, err := db.Do(ctx, []tao.Call{
				tao.AssocAdd{From: author, Type: "reads", To: post, Time: at(-r.IntN(posts))},
				tao.AssocDelete{From: author, Type: "reads", To: post},
				tao.AssocAdd{From: "me", Type: "blocks", To: post},
				tao.AssocDelete{From: "me", Type: "blocks", To: post},
				tao.ObjectAdd{ID: post, Type: "note", Props: tao.Props(fmt.Sprintf(`{"flagged":%t}`, r.IntN(2) == 0)), Replace: true},
			}[r.IntN(5)])
			if err != nil {
				return err
			}
		}
		return nil
	})
	done := make(chan error, 1)
	go func() { done <- writers.Wait() }()
	const unflagged = `{"flagged":{"ne":true}}`
	objects := &tao.Include{Object: true}
	lists := []tao.List{{From: "author0", Type: "reads"}, {From: "author1", Type: "reads"}}
	for last := false; !last; {
		last = len(done) > 0
		for want, call := range map[int]func(cursor string) tao.Call{
			posts: func(cursor string) tao.Call {
				return tao.AssocRange{From: "author0", Type: "reads", Limit: 4, Cursor: cursor, Except: mutedByMe, ToWhere: unflagged, Include: objects}
			},
			2 * posts: func(cursor string) tao.Call {
				return tao.AssocUnion{Lists: lists, Limit: 4, Cursor: cursor, Except: mutedByMe, ToWhere: unflagged, Include: objects}
			},
			authors * posts: func(cursor string) tao.Call {
				return tao.AssocFeed{
					From: "me", Via: "follows", Type: "reads", Limit: 4, Cursor: cursor, Except: mutedByMe, ToWhere: unflagged, Include: objects,
				}
			},
		} {
			var kept []string
			for cursor, more := "", true; more; more = cursor != "" {
				page := must(db.Do(ctx, call(cursor)))(t)
				cursor = page.NextCursor
				require.True(t, cursor == "" || len(page.Assocs) == 4, "a page is short")
				for _, a := range page.Assocs {
					require.False(t, a.Object != nil && a.Object.Props == `{"flagged":true}`, "a page shows an object that to_where drops")
					if strings.HasPrefix(a.To, "kept") {
						kept = append(kept, a.To)
					}
				}
			}
			require.Len(t, kept, want)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(kept))), want)
		}
	}
	require.NoError(t, <-done)
}

func TestBulkPageOfLargeObjectsEndsEarly(t *testing.T) {
	const edges = 200
	ctx, db := t.Context(), joinStore(t, taograph.Options{})
	calls := []tao.Call{tao.ObjectAdd{ID: "big", Type: "note", Props: tao.Props(`{"a":"` + strings.Repeat("x", 900<<10) + `"}`)}}
	for range edges {
		calls = append(calls, tao.AssocAdd{From: "a", Type: "pinged", To: "big"})
	}
	storeAll(t, db, calls...)
	call := tao.AssocRange{From: "a", Type: "pinged", Limit: 6000, Include: &tao.Include{Object: true}}
	first := must(db.AssocRange(ctx, call))(t)
	equal(t, len(first.Assocs), 146) // of which the last takes it past 128 MiB
	call.Cursor = first.NextCursor
	second := must(db.AssocRange(ctx, call))(t)
	equal(t, len(second.Assocs), edges-146)
	equal(t, second.NextCursor, "")

	small := joinStore(t, taograph.Options{MemoryBytes: 128 << 20})
	storeAll(t, small, calls...)
	call.Cursor = ""
	wantError(t, failure(small.AssocRange(ctx, call)), tao.ErrTooLarge, "memory")
	equal(t, must(small.AssocCount(ctx, tao.AssocCount{From: "a", Type: "pinged", ToWhere: `{"b":null}`}))(t), edges)
}

func TestBulkCountLeavesOutMoreParallelEdgesThanAGetHolds(t *testing.T) {
	ctx, db := t.Context(), joinStore(t, taograph.Options{})
	calls := append(numbered("a", "pinged", "x", 3), tao.AssocAdd{From: "me", Type: "blocks", To: "noisy"})
	for range 6100 {
		calls = append(calls, tao.AssocAdd{From: "a", Type: "pinged", To: "noisy"})
	}
	storeAll(t, db, calls...)
	equal(t, must(db.AssocCount(ctx, tao.AssocCount{From: "a", Type: "pinged", Except: mutedByMe}))(t), 3)
	equal(t, peers(must(db.AssocRange(ctx, tao.AssocRange{From: "a", Type: "pinged", Limit: 3, Except: mutedByMe}))(t).Assocs), "x0,x1,x2")
}
