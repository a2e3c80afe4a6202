package list

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// lists is a layout.Reader of lists by id. It notes how many slices of columns each round asked for.
type lists struct {
	edges  map[string][]layout.Edge
	slices []int
	after  func() // runs after each round
}

func (l *lists) Read(_ context.Context, queries ...kcv.Query) (results []kcv.Result, _ error) {
	defer l.after()
	l.slices = append(l.slices, 0)
	for _, q := range queries {
		id, _, _ := layout.SplitKey(q.Key)
		edges := l.edges[id]
		h := layout.Header{Count: uint64(len(edges)), Spilled: len(edges) > layout.MaxInlineEdges}
		var result kcv.Result
		if !h.Spilled {
			h.Inline, edges = layout.Pack(edges), nil
		}
		for _, e := range edges {
			for _, entry := range []kcv.Entry{layout.TimeEntry(e), layout.PeerEntry(e.Place)} {
				if entry.Column >= q.Start && entry.Column < q.End && (q.Limit == 0 || len(result.Entries) < q.Limit) {
					result.Entries = append(result.Entries, entry)
				}
			}
		}
		if result.Header.Data = h.Encode(); q.Slice != kcv.Column("") {
			l.slices[len(l.slices)-1]++
		}
		results = append(results, result)
	}
	return results, nil
}

func TestABatchReadsColumnsOnlyOfLongLists(t *testing.T) {
	var edges []layout.Edge
	for i := range 40 {
		edges = append(edges, layout.Edge{Place: layout.Place{Time: int64(-i), Peer: fmt.Sprint("p", i)}, Version: 1})
	}
	queries := []Query{
		{Kind: Range, ID: "short", Window: Newest(5)},
		{Kind: Range, ID: "none", Window: Newest(5)},
		{Kind: Count, ID: "long"},
		{Kind: Range, ID: "long", Window: Newest(5)},
		{Kind: Get, ID: "long", Window: Newest(1), Peers: []string{"p30", "p1"}},
	}
	read := func(l *lists, queries []Query) []Answer {
		l.edges = map[string][]layout.Edge{"short": edges[:3], "long": edges}
		answers, asked := make([]Answer, len(queries)), slices.Clone(queries)
		require.NoError(t, Storage{l}.Read(t.Context(), asked, answers))
		require.Equal(t, queries, asked)
		return answers
	}
	short := Answer{Count: 3, Edges: layout.Pack(edges[:3])}

	l := &lists{after: func() {}}
	require.Equal(t, []Answer{
		short, {}, {Count: 40}, {Count: 40, Edges: layout.Pack(edges[:5]), More: true}, {Count: 40, Edges: edges[30].Packed() + edges[1].Packed()},
	}, read(l, queries))
	require.Equal(t, []int{0, 3, 2}, l.slices)

	l = &lists{after: func() {}}
	read(l, queries[3:4])
	require.Equal(t, []int{1}, l.slices, "a query alone takes one statement")

	l = &lists{}
	l.after = func() { l.edges["long"] = edges[:3] }
	require.Equal(t, []Answer{short, {Count: 3, Edges: edges[1].Packed()}}, read(l, queries)[3:], "a list that became short meanwhile")
}
