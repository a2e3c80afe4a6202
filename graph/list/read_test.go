package list_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
)

// numbered returns edges whose times and peers are their numbers.
func numbered(from, to int, padding string) (edges []list.Edge) {
	for i := from; i < to; i++ {
		props := fmt.Sprintf(`{"kind":%d,"pad":"%s"}`, i%3, padding)
		edges = append(edges, list.Edge{Place: list.Place{Time: int64(i), Peer: fmt.Sprint("user:", i)}, Updated: int64(i), Version: 1, Props: props})
	}
	return edges
}

func page(offset, limit int) lookup.Query {
	q := lookup.Query{Kind: lookup.Range, Window: list.Newest(limit)}
	q.Offset = offset
	return q
}

func get(peers ...string) lookup.Query {
	return lookup.Query{Kind: lookup.Get, Window: list.Newest(1), Peers: peers}
}

var kindZero = []list.Filter{{ID: byKind.ID, Field: byKind.Field, Key: byKind.KeyOf(list.Edge{Props: `{"kind":0}`})}}

func times(a lookup.Answer) (times []int64) {
	for e := range a.Edges.All() {
		times = append(times, e.Time)
	}
	return times
}

func TestReadsOfALongListCostLittleMoreThanTheirAnswers(t *testing.T) {
	const n = 30_000
	r := newRow(t, types.Index{ID: byKind.ID, Name: byKind.Field})
	r.write(t, numbered(0, n, ""), 0)
	costs := func(rounds, bytes int) {
		t.Helper()
		require.LessOrEqual(t, r.rounds, rounds)
		require.LessOrEqual(t, r.bytes, bytes)
	}
	require.EqualValues(t, n, r.ask(t, lookup.Query{Kind: lookup.Count, Window: list.Newest(0)}).Count)
	costs(1, 0)
	require.EqualValues(t, n/3, r.ask(t, lookup.Query{Kind: lookup.Count, Window: list.Newest(0), Where: kindZero}).Count)
	costs(4, 10<<10)
	require.EqualValues(t, 20_001, r.ask(t, lookup.Query{Kind: lookup.Count, Window: list.Window{Low: 5000, High: 25_000}}).Count)
	costs(4, 15<<10)
	require.Equal(t, []int64{n - 1, n - 2}, times(r.ask(t, page(0, 2))))
	costs(3, 10<<10)
	require.Equal(t, []int64{999, 998}, times(r.ask(t, page(n-1000, 2))))
	costs(4, 10<<10)
	require.Equal(t, []int64{777}, times(r.ask(t, get("user:777"))))
	costs(4, 15<<10)
	require.Empty(t, r.ask(t, get("user:777x")).Edges)
	costs(3, 15<<10)
}

func TestLargePropertiesAreReadOnlyForThoseWhoWantThem(t *testing.T) {
	const size = 20_000
	r := newRow(t, types.Index{ID: byKind.ID, Name: byKind.Field})
	r.write(t, numbered(0, 300, strings.Repeat("x", size)), 0)
	for _, c := range []struct {
		query        lookup.Query
		detail       list.Detail
		edges, whole int
	}{
		{lookup.Query{Kind: lookup.Count, Window: list.Newest(0), Where: kindZero}, list.Detail{}, 0, 0},
		{page(0, 300), list.Detail{Brief: true}, 300, 0},
		{get("user:1", "user:2"), list.Detail{Brief: true}, 2, 0},
		{page(0, 300), list.Detail{Brief: true, Full: 2}, 300, 2},
		{page(0, 300), list.Detail{MaxBytes: 3 * size}, 3, 3},
		{page(100, 1), list.Detail{}, 1, 1},
		{get("user:1"), list.Detail{}, 1, 1},
	} {
		c.query.Detail = c.detail
		edges := slices.Collect(r.ask(t, c.query).Edges.All())
		require.Len(t, edges, c.edges)
		require.Len(t, slices.DeleteFunc(edges, list.Edge.HasStub), c.whole)
		require.Equal(t, c.whole, r.bytes/size, "%+v", c.query)
	}
}

func TestAListThatChangesBetweenAnyTwoRoundsIsStillRead(t *testing.T) {
	for _, padding := range []string{"", strings.Repeat("x", 600)} {
		r := newRow(t, types.Index{ID: byKind.ID, Name: byKind.Field})
		n := 4200
		r.write(t, numbered(0, n, padding), 0)
		lengths := map[uint64]int64{}
		r.afterRound = func() {
			lengths[r.header.Version] = int64(n)
			r.write(t, numbered(n, n+150, padding), 0)
			n += 150
		}
		for _, offset := range []int{0, 2000} {
			a := r.ask(t, page(offset, 100))
			require.Equal(t, lengths[a.Version]-1-int64(offset), times(a)[0])
			require.LessOrEqual(t, r.rounds, 10)
		}
		require.Equal(t, []int64{77}, times(r.ask(t, get("user:77"))))
		require.LessOrEqual(t, r.rounds, 10)
	}
}

func TestADeepOffsetOfAListInFormat1IsSkippedInSteps(t *testing.T) {
	r := newRow(t)
	r.startInFormat1(numbered(0, 9000, ""), nil)
	r.write(t, numbered(9000, 9100, ""), 500)
	require.Equal(t, []int64{99, 98}, times(r.ask(t, page(9000, 2))))
	oldest := page(9000, 2)
	oldest.Oldest = true
	require.Equal(t, []int64{9001, 9000}, times(r.ask(t, oldest)))
}

func TestABatchOfShortListsTakesOneRound(t *testing.T) {
	r := newRow(t)
	r.write(t, numbered(0, list.MaxInlineEdges, ""), 0)
	answers := make([]lookup.Answer, 3)
	require.NoError(t, lookup.Storage{Reader: r}.Read(t.Context(), []lookup.Query{page(1, 1), get("user:3"), {Kind: lookup.Count, Window: list.Newest(0)}}, answers))
	require.Equal(t, []int64{14, 3, 16}, []int64{times(answers[0])[0], times(answers[1])[0], int64(answers[2].Count)})
	require.Equal(t, 1, r.rounds)
}
