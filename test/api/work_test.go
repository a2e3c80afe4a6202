package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

func TestWorkIsPaidForInProportion(t *testing.T) {
	const edges, size = 600, 400 // which is about 60 reads
	for name, location := range map[string]func(testing.TB) string{"pebble": folder, "mysql": testdb.MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, db := t.Context(), open(t, location(t), taograph.Options{})
			prepare(ctx, t, db)
			must(db.SchemaApply(ctx, must(graph.ParseSchema(strings.NewReader("edges: {task: {filters: [a, b]}}")))(t)))(t)
			var batch tao.Batch
			var ids []string
			props := tao.Props(`{"a":1,"b":2,"text":"` + strings.Repeat("x", size) + `"}`)
			for i := range edges {
				ids = append(ids, fmt.Sprint(i))
				batch.Calls = append(batch.Calls, tao.AssocAdd{From: "a", Type: "task", To: ids[i], Props: props})
			}
			batch.Calls = append(batch.Calls, tao.ObjectAdd{ID: "z", Type: "note", Props: tao.Props(`{"a":"` + strings.Repeat("x", 41_000) + `"}`)})
			start := must(db.AssocDelete(ctx, tao.AssocDelete{From: "a", Type: "task", To: "none"}))(t).Token
			must(db.Batch(ctx, batch))(t)
			assert.EqualValues(t, 1+1+1+edges+11, must(db.Usage(ctx))(t).Writes, "two schemas, a delete, the edges, and an object of 41 kB")

			paid := func(work func()) int64 {
				before := must(db.Usage(ctx))(t).Reads
				work()
				return must(db.Usage(ctx))(t).Reads - before
			}
			fill := paid(func() { must(db.AssocCount(ctx, tao.AssocCount{From: "a", Type: "task"}))(t) })
			assert.InDelta(t, 70, fill, 20, "a miss pays for filling the cache")
			both := tao.Props(`{"a":1,"b":2}`)
			hop := graph.Hop{Out: []string{"task"}}
			for _, c := range []struct {
				call        tao.Call
				least, most int64
			}{
				{tao.AssocCount{From: "a", Type: "task"}, 1, 1},
				{tao.AssocRange{From: "a", Type: "task", Offset: edges - 1, Limit: 1, Consistency: tao.Consistency{Strong: true}}, 1, 15},
				{tao.Traverse{Traversal: graph.Traversal{Start: []string{"a"}, Steps: []graph.Step{{Hop: hop}}}}, 55, 90},
				{tao.Traverse{Traversal: graph.Traversal{Start: []string{"a"}, Steps: []graph.Step{{Hop: hop}, {Limit: 5}}}}, 2, 2},
				{tao.ShortestPath{Route: graph.Route{From: "a", To: "7", Hop: hop}}, 2, 2},
				{tao.AssocRange{From: "a", Type: "task", Limit: 5}, 1, 1},
				{tao.AssocRange{From: "a", Type: "task", Limit: edges}, 55, 90},
				{tao.AssocRange{From: "a", Type: "task", Limit: edges, Consistency: tao.Consistency{Strong: true}}, 55, 90},
				{tao.AssocCount{From: "a", Type: "task", Where: both}, 55, 100},
				{tao.AssocRange{From: "a", Type: "task", Where: both, Offset: edges - 1, Limit: 1}, 55, 100},
				{tao.AssocGet{From: "nobody", Type: "task", To: ids}, 10, 10},
				{tao.ObjectGet{ID: "z"}, 11, 11},
				{tao.ObjectFind{Find: graph.Find{Type: "note", Where: `{"a":1}`, Scan: true}}, 10, 15},
			} {
				cold := paid(func() { must(db.Do(ctx, c.call))(t) })
				got := paid(func() { must(db.Do(ctx, c.call))(t) })
				assert.True(t, got >= c.least && got <= c.most && cold >= got && cold <= 3*c.most,
					"%.80v counted as %d reads, and then as %d", fmt.Sprintf("%T%v", c.call, c.call), cold, got)
			}
			before := must(db.Usage(ctx))(t).Reads
			for commit, err := range db.Watch(ctx, start) {
				require.NoError(t, err)
				if slices.ContainsFunc(commit.Changes, func(c graph.Change) bool { return c.Vertex != nil }) {
					assert.Greater(t, must(db.Usage(ctx))(t).Reads-before, int64(55), "a watch pays as it goes")
					break
				}
			}
			assert.Greater(t, paid(func() { must(db.Stats(ctx))(t) }), int64(55))
			assert.Greater(t, paid(func() {
				for _, err := range db.ExportEdges(ctx, "task") {
					assert.NoError(t, err)
				}
			}), int64(55))
			assert.Greater(t, paid(func() {
				for _, err := range db.ObjectExport(ctx, "a") {
					assert.NoError(t, err)
				}
			}), int64(55))
			assert.Greater(t, paid(func() { must(db.ObjectPurge(ctx, tao.ObjectPurge{ID: "a"}))(t) }), int64(55))
			// The tailer may still be reading the purge's commits.
			assert.Eventually(t, func() bool { return db.Service().Memory().Used() == 0 }, time.Minute, time.Millisecond)
		})
	}
}

func TestSetsAndFeedsReadOnlyTheLargePropertiesThatTheyReturn(t *testing.T) {
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{CacheBytes: tao.NoCache})
	prepare(ctx, t, db)
	props := func(from string, i int) tao.Props {
		return tao.Props(fmt.Sprintf(`{"of":"%s %d","a":"%s"}`, from, i, strings.Repeat("x", 8000)))
	}
	var batch tao.Batch
	for _, from := range []string{"a", "b"} {
		batch.Calls = append(batch.Calls, tao.AssocAdd{From: "me", Type: "follows", To: from})
		for i := range 100 {
			batch.Calls = append(batch.Calls, tao.AssocAdd{From: from, Type: "viewed", To: fmt.Sprint(i), Time: at(i), Props: props(from, i)})
		}
	}
	must(db.Batch(ctx, batch))(t)
	lists := []tao.List{{From: "a", Type: "viewed"}, {From: "b", Type: "viewed"}}
	for _, c := range []struct {
		call   tao.Call
		second tao.Props
	}{
		{tao.AssocIntersect{Lists: lists, Limit: 2}, props("a", 98)},
		{tao.AssocUnion{Lists: lists, Limit: 2}, props("a", 98)},
		{tao.AssocFeed{From: "me", Via: "follows", Type: "viewed", Limit: 2}, props("b", 99)},
	} {
		before := must(db.Usage(ctx))(t).Reads
		page := must(db.Do(ctx, c.call))(t).Assocs
		assert.Less(t, must(db.Usage(ctx))(t).Reads-before, int64(30), "%T", c.call)
		equal(t, len(page), 2)
		equal(t, page[0].Props, props("a", 99))
		equal(t, page[1].Props, c.second)
	}
}
