package api

import (
	"cmp"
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
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

// rankLikes declares likes with some more settings.
func rankLikes(ctx context.Context, t *testing.T, s store, settings string) {
	t.Helper()
	const rankings = "rankings: [{list: liked_by}, {list: liked_by, window: 1h}, {list: likes, window: 10m}]"
	must(s.SchemaApply(ctx, must(graph.ParseSchema(strings.NewReader("edges: {likes: {inverse: liked_by, "+rankings+settings+"}}")))(t)))(t)
}

var likeRankings = []tao.AssocTop{
	{Type: "liked_by"}, {Type: "liked_by", Window: graph.Duration(time.Hour)}, {Type: "likes", Window: graph.Duration(10 * time.Minute)},
}

func addLike(from, to string) tao.AssocAdd { return tao.AssocAdd{From: from, Type: "likes", To: to} }

func topOf(ctx context.Context, t *testing.T, s tao.API, call tao.AssocTop) string {
	t.Helper()
	return fmt.Sprint(must(s.AssocTop(ctx, call))(t).Top)
}

// likesModel is the time of each like, by its two ends.
type likesModel struct {
	times  map[[2]string]time.Time
	hidden map[string]bool
	ttl    time.Duration
}

func (m *likesModel) top(call tao.AssocTop, asOf time.Time) []graph.IDCount {
	counts := map[string]int64{}
	for ends, at := range m.times {
		inWindow := call.Window == 0 || at.After(asOf.Add(-time.Duration(call.Window))) && !at.After(asOf)
		expired := m.ttl != 0 && !at.Add(m.ttl).After(asOf)
		if inWindow && !expired && !m.hidden[ends[0]] && !m.hidden[ends[1]] {
			counts[ends[slices.Index([]string{"likes", "liked_by"}, call.Type)]]++
		}
	}
	top := []graph.IDCount{}
	for id, n := range counts {
		top = append(top, graph.IDCount{ID: id, Count: n})
	}
	slices.SortFunc(top, func(a, b graph.IDCount) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.ID, b.ID)) })
	return top[:min(len(top), call.Limit)]
}

// change returns some random writes, which it makes in the model.
func (m *likesModel) change(r *rand.Rand, now time.Time) (calls []tao.Call) {
	anyID := func(prefix string, n int) string {
		return fmt.Sprintf("%s%0100d", prefix, r.IntN(1+r.IntN(1+r.IntN(n))))
	}
	for range r.IntN(120) {
		from, to := anyID("user", 400), anyID("post", 600)
		ends := [2]string{from, to}
		switch {
		case m.hidden[from] || m.hidden[to]:
		case r.IntN(6) == 0:
			delete(m.times, ends)
			calls = append(calls, tao.AssocDelete{From: from, Type: "likes", To: to})
		default: // in whole minutes, so that many lie on the borders of windows
			m.times[ends] = now.Add(time.Duration(r.IntN(100)-80) * time.Minute)
			calls = append(calls, tao.AssocAdd{From: from, Type: "likes", To: to, Time: m.times[ends]})
		}
	}
	id := anyID([]string{"user", "post"}[r.IntN(2)], 20)
	switch n := r.IntN(10); {
	case m.hidden[id]:
		delete(m.hidden, id)
		calls = append(calls, tao.ObjectUnhide{ID: id})
	case n < 2:
		m.hidden[id] = true
		calls = append(calls, tao.ObjectHide{ID: id})
	case n < 4:
		calls = append(calls, []tao.Call{tao.ObjectDelete{ID: id}, tao.ObjectPurge{ID: id}}[n-2])
		for ends := range m.times {
			if ends[0] == id || ends[1] == id {
				delete(m.times, ends)
			}
		}
	}
	return calls
}

// rankingsAgreeWithModel writes through one store, and asks that and another in turn. tick returns the next time.
func rankingsAgreeWithModel(
	ctx context.Context, t *testing.T, writer, other store, ttl time.Duration, rounds int, tick func(*rand.Rand) time.Time,
) {
	r := rand.New(rand.NewPCG(uint64(len(t.Name())), 18))
	m := &likesModel{times: map[[2]string]time.Time{}, hidden: map[string]bool{}, ttl: ttl}
	for round := range rounds {
		now := tick(r)
		written := must(writer.Batch(ctx, tao.Batch{Calls: append(m.change(r, now), tao.ObjectDelete{ID: "none"})}))(t)
		for _, result := range written.Results {
			require.NoError(t, result.Err)
			require.Empty(t, result.Job)
		}
		call := likeRankings[r.IntN(len(likeRankings))]
		call.Limit, call.After = 1<<r.IntN(10), []tao.Token{written.Token}
		got := must([]store{writer, other}[r.IntN(2)].AssocTop(ctx, call))(t)
		require.False(t, got.AsOf.Before(now.Add(-time.Second)))
		require.Equal(t, m.top(call, got.AsOf), append([]graph.IDCount{}, got.Top...), "round %d: %+v", round, call)
	}
}

func realTime(*rand.Rand) time.Time { return time.Now().Truncate(time.Microsecond) }

func TestRankingsAgreeWithModelAsTimePasses(t *testing.T) {
	for _, c := range []struct {
		name, settings string
		ttl            time.Duration
		location       func(testing.TB) string
	}{
		{"embedded", "", 0, folder},
		{"embedded, with a ttl", ", ttl: 45m", 45 * time.Minute, folder},
		{"two processes", "", 0, testdb.MySQL},
		{"spread, with a ttl", ", ttl: 90m, databases: [0, 1, 2]", 90 * time.Minute, testdb.MariaDB},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			clock := clockwork.NewFakeClockAt(time.Now().Truncate(time.Minute))
			location, ctx := c.location(t), tenant.With(t.Context(), "ranked")
			db := open(t, location, taograph.Options{Clock: clock})
			must(db.TenantCreate(ctx, tenant.Spec{Name: "ranked", Databases: slices.Repeat([]string{tenant.MainDatabase}, 3)}))(t)
			other := db
			if strings.HasPrefix(location, "mysql://") {
				other = open(t, location, taograph.Options{Clock: clock})
			}
			prepare(ctx, t, db)
			rankLikes(ctx, t, db, c.settings)
			rankingsAgreeWithModel(ctx, t, db, other, c.ttl, 30, func(r *rand.Rand) time.Time {
				clock.Advance(time.Duration(r.IntN(6)) * time.Minute)
				return clock.Now()
			})
		})
	}
}

func TestRankingsAgreeWithModelEverywhere(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		rankLikes(t.Context(), t, s, "")
		rankingsAgreeWithModel(t.Context(), t, s, s, 0, 8, realTime)
	})
}

func regionRanksFromItsReplica(t *testing.T, r *testdb.Replication, database string) {
	ctx := t.Context()
	primary, further, between := twoRegions(t, r, database)
	prepare(ctx, t, primary)
	rankLikes(ctx, t, further, "")
	rankingsAgreeWithModel(ctx, t, further, further, 0, 10, realTime)

	var calls []tao.Call
	for i := range 500 {
		calls = append(calls, addLike(fmt.Sprint(i), "hit"))
	}
	must(primary.Batch(ctx, tao.Batch{Calls: calls}))(t)
	r.CatchUp(t, r.Nodes[1])
	equal(t, between.Cut(), nil)
	equal(t, topOf(ctx, t, further.dial(t, ""), tao.AssocTop{Type: "liked_by", Limit: 1}), "[{hit 500}]")
}

func TestEachCallerSeesItsOwnLikeWhileOthersWriteAndAsk(t *testing.T) {
	t.Parallel()
	ctx, location := t.Context(), testdb.MySQL(t)
	processes := []store{open(t, location, taograph.Options{}), open(t, location, taograph.Options{})}
	prepare(ctx, t, processes[0])
	rankLikes(ctx, t, processes[0], "")
	var callers errgroup.Group
	for i := range 8 {
		callers.Go(func() error {
			for round := range 5 {
				var calls []tao.Call
				for j := range 100 {
					calls = append(calls, addLike(fmt.Sprint(round, "/", j), fmt.Sprint("post", i)), addLike("fan", fmt.Sprint(i, "/", round, "/", j)))
				}
				if _, err := processes[i%2].Batch(ctx, tao.Batch{Calls: calls, Atomic: true}); err != nil {
					return err
				}
				ranked, err := processes[i/2%2].AssocTop(ctx, likeRankings[round%2])
				if err != nil {
					return err
				}
				assert.Contains(t, ranked.Top, graph.IDCount{ID: fmt.Sprint("post", i), Count: int64(100 * (round + 1))})
			}
			return nil
		})
	}
	require.NoError(t, callers.Wait())
}

func TestRankingsFollowTheClockAndTheTTL(t *testing.T) {
	t.Parallel()
	ctx, location, start := t.Context(), testdb.MySQL(t), time.Now().Truncate(time.Second).UTC()
	clock := clockwork.NewFakeClockAt(start)
	db := open(t, location, taograph.Options{Clock: clock})
	prepare(ctx, t, db)
	rankLikes(ctx, t, db, "")
	must(db.AssocAdd(ctx, addLike("ann", "old")))(t)
	clock.Advance(time.Hour - time.Microsecond)
	equal(t, topOf(ctx, t, db, likeRankings[1]), "[{old 1}]")
	clock.Advance(time.Microsecond)
	must(db.AssocAdd(ctx, addLike("ann", "new")))(t)
	equal(t, topOf(ctx, t, db, likeRankings[1]), "[{new 1}]")

	g := must(db.Graph(ctx))(t)
	require.NoError(t, g.TrimLog(ctx, time.Time{})) // which stores the rankings as of now
	behind := open(t, location, taograph.Options{Clock: clockwork.NewFakeClockAt(clock.Now().Add(-time.Minute))})
	ranked := must(behind.AssocTop(ctx, likeRankings[1]))(t)
	assert.Equal(t, graph.Ranked{Top: []graph.IDCount{{ID: "new", Count: 1}}, AsOf: start.Add(time.Hour)}, ranked)

	rankLikes(ctx, t, db, ", ttl: 30m")
	equal(t, topOf(ctx, t, db, likeRankings[0]), "[{new 1}]")
	rankLikes(ctx, t, db, ", ttl: 0s")
	clock.Advance(2 * time.Hour)
	equal(t, topOf(ctx, t, db, tao.AssocTop{Type: "liked_by", Limit: 1}), "[{new 1}]")
}

func TestRankingsHeedCapsAndObjectsThatHaveExpired(t *testing.T) {
	t.Parallel()
	ctx, clock := t.Context(), clockwork.NewFakeClock()
	db := open(t, folder(t), taograph.Options{Clock: clock})
	prepare(ctx, t, db)
	rankLikes(ctx, t, db, ", keep_newest: 2")
	must(db.SchemaApply(ctx, must(graph.ParseSchema(strings.NewReader("vertices: {story: {ttl: 10m}}")))(t)))(t)
	must(db.ObjectAdd(ctx, tao.ObjectAdd{ID: "story", Type: "story"}))(t)
	for _, like := range [][2]string{{"ann", "a"}, {"bob", "story"}, {"ann", "story"}, {"ann", "b"}} {
		clock.Advance(time.Minute)
		must(db.AssocAdd(ctx, addLike(like[0], like[1])))(t)
	}
	equal(t, topOf(ctx, t, db, likeRankings[0]), "[{story 2} {b 1}]")
	clock.Advance(6 * time.Minute)
	equal(t, topOf(ctx, t, db, tao.AssocTop{Type: "liked_by", Limit: 1}), "[{b 1}]")
}

func TestRankingsMoveWithTheirTenant(t *testing.T) {
	t.Parallel()
	destination, db := testdb.MariaDB(t), open(t, testdb.MySQL(t), taograph.Options{})
	ctx := tenant.With(t.Context(), "moving")
	must(db.TenantCreate(ctx, tenant.Spec{Name: "moving"}))(t)
	prepare(ctx, t, db)
	rankLikes(ctx, t, db, "")
	must(db.TenantMove(ctx, tenant.Move{Name: "moving", Database: testdb.WithPasswordFile(t, destination)}))(t)
	likes := 0
	eventually(t, "the move ends", func() bool {
		done := must(db.TenantList(ctx))(t)[1].Move.State == tenant.MoveDone
		likes++
		must(db.AssocAdd(ctx, addLike(fmt.Sprint(likes), "post")))(t)
		equal(t, topOf(ctx, t, db, likeRankings[likes%2]), fmt.Sprintf("[{post %d}]", likes))
		return done
	})
}

func TestTheTenantPaysForItsRankings(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	rankLikes(ctx, t, db, "")
	reads := func() int64 { return must(db.Usage(ctx))(t).Reads }
	var calls []tao.Call
	for i := range 5000 {
		calls = append(calls, addLike(fmt.Sprint("user", i), fmt.Sprint("post", i)))
	}
	must(db.Batch(ctx, tao.Batch{Calls: calls}))(t)
	eventually(t, "the upkeep is paid for", func() bool { return reads() > 100 })
	before := reads()
	assert.Len(t, must(db.AssocTop(ctx, tao.AssocTop{Type: "liked_by", Limit: 5000}))(t).Top, 5000)
	assert.Greater(t, reads()-before, int64(100))
}

func TestATopThatIsNotDeclaredIsRefused(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), remote(t, open(t, folder(t), taograph.Options{}))
	prepare(ctx, t, s)
	rankLikes(ctx, t, s, "")
	for want, call := range map[string]tao.AssocTop{
		"unknown edge type":                             {Type: "loves"},
		"add {list: followed_by} to the rankings":       {Type: "followed_by"},
		"no ranking over all time, only over 10m0s":     {Type: "likes"},
		"over 2h0m0s, only over all time and 1h0m0s":    {Type: "liked_by", Window: graph.Duration(2 * time.Hour)},
		"no ranking over 1ns, only over all time and 1": {Type: "liked_by", Window: 1},
		"limit": {Type: "liked_by", Limit: 6001},
	} {
		wantError(t, failure(s.AssocTop(ctx, call)), tao.ErrInvalid, want)
	}
}
