package list_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/kcv"
)

// lists is a layout.Reader of lists by id. It notes how many slices of columns each round asked for.
type lists struct {
	edges  map[string][]list.Edge
	slices []int
	after  func() // runs after each round
}

func (l *lists) Read(_ context.Context, queries ...kcv.Query) (results []kcv.Result, _ error) {
	defer l.after()
	l.slices = append(l.slices, 0)
	for _, q := range queries {
		id, _, _ := layout.SplitKey(q.Key)
		edges := l.edges[id]
		result := kcv.Result{Header: kcv.Header{Data: list.SpilledHeader(len(edges))}}
		if len(edges) <= list.MaxInlineEdges {
			result.Header.Data = list.InlineHeader(edges...)
			edges = nil
		}
		for _, e := range edges {
			for _, entry := range []kcv.Entry{list.TimeEntry(e), list.PeerEntry(e.Place)} {
				if entry.Column >= q.Start && entry.Column < q.End && (q.Limit == 0 || len(result.Entries) < q.Limit) {
					result.Entries = append(result.Entries, entry)
				}
			}
		}
		if q.Slice != kcv.Column("") {
			l.slices[len(l.slices)-1]++
		}
		results = append(results, result)
	}
	return results, nil
}

func TestABatchReadsColumnsOnlyOfLongLists(t *testing.T) {
	var edges []list.Edge
	for i := range 40 {
		edges = append(edges, list.Edge{Place: list.Place{Time: int64(-i), Peer: fmt.Sprint("p", i)}, Version: 1})
	}
	queries := []lookup.Query{
		{Kind: lookup.Range, ID: "short", Window: list.Newest(5)},
		{Kind: lookup.Range, ID: "none", Window: list.Newest(5)},
		{Kind: lookup.Count, ID: "long"},
		{Kind: lookup.Range, ID: "long", Window: list.Newest(5)},
		{Kind: lookup.Get, ID: "long", Window: list.Newest(1), Peers: []string{"p30", "p1"}},
	}
	read := func(l *lists, queries []lookup.Query) []lookup.Answer {
		l.edges = map[string][]list.Edge{"short": edges[:3], "long": edges}
		answers, asked := make([]lookup.Answer, len(queries)), slices.Clone(queries)
		require.NoError(t, lookup.Storage{Reader: l}.Read(t.Context(), asked, answers))
		require.Equal(t, queries, asked)
		return answers
	}
	short := lookup.Answer{Count: 3, Edges: list.Pack(edges[:3])}

	l := &lists{after: func() {}}
	require.Equal(t, []lookup.Answer{
		short, {}, {Count: 40}, {Count: 40, Edges: list.Pack(edges[:5]), More: true}, {Count: 40, Edges: edges[30].Packed() + edges[1].Packed()},
	}, read(l, queries))
	require.Equal(t, []int{0, 3, 2}, l.slices)

	l = &lists{after: func() {}}
	read(l, queries[3:4])
	require.Equal(t, []int{1}, l.slices, "a query alone takes one statement")

	l = &lists{}
	l.after = func() { l.edges["long"] = edges[:3] }
	require.Equal(t, []lookup.Answer{short, {Count: 3, Edges: edges[1].Packed()}}, read(l, queries)[3:], "a list that became short meanwhile")
}
