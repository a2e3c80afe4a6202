package list_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
)

// follows is the number of the one edge type.
const follows = 1

func open(t *testing.T) (*graph.Graph, *kcv.DB) {
	b, err := pebble.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, b.Close()) })
	db, err := kcv.Open(t.Context(), b, "test", kcv.Options{})
	require.NoError(t, err)
	g, err := graph.Open(t.Context(), db)
	require.NoError(t, err)
	t.Cleanup(g.Close)
	_, err = g.ApplySchema(t.Context(), graph.Schema{Edges: map[string]graph.EdgeType{"follows": {}}})
	require.NoError(t, err)
	return g, db
}

func follow(from, to string) graph.Op {
	return graph.PutEdge{From: from, Type: "follows", To: to, Time: time.UnixMicro(7)}
}

func report(t *testing.T, g *graph.Graph) graph.Report {
	r, err := g.Check(t.Context())
	require.NoError(t, err)
	return r
}

func TestListSpillsAndComesBack(t *testing.T) {
	g, db := open(t)
	columns := func() int {
		results, err := db.Read(t.Context(), kcv.Query{Row: layout.Row("a", layout.Out(follows))})
		require.NoError(t, err)
		return len(results[0].Entries)
	}
	for n := 1; n <= list.MaxInlineEdges+1; n++ {
		require.NoError(t, g.Write(t.Context(), follow("a", fmt.Sprint(n))).Err)
		if want := n / (list.MaxInlineEdges + 1) * 2 * n; columns() != want {
			t.Fatalf("a list of %d has %d columns, want %d", n, columns(), want)
		}
	}
	require.Equal(t, graph.Report{Edges: list.MaxInlineEdges + 1}, report(t, g))
	for n := 1; n <= list.MaxInlineEdges+1; n++ {
		require.NoError(t, g.Write(t.Context(), graph.DeleteEdge{From: "a", Type: "follows", To: fmt.Sprint(n)}).Err)
	}
	require.NoError(t, g.Write(t.Context(), follow("a", "again")).Err)
	if columns() != 0 {
		t.Fatalf("a list that was emptied still has %d columns", columns())
	}
	require.Equal(t, graph.Report{Edges: 1}, report(t, g))
}

func TestCheckFindsEachKindOfDamage(t *testing.T) {
	long, short := layout.Row("star", layout.In(follows)), layout.Row("fan3", layout.Out(follows))
	place := list.Place{Time: 7, Peer: "fan3"}
	spilled := list.SpilledHeader(20)
	edge := list.Edge{Place: list.Place{Time: 7, Peer: "star"}, Version: 1, Props: `{"a":1}`}
	for _, c := range []struct {
		says     string
		mutation kcv.Mutation
		header   string
	}{
		{`list of follows to "star" has the count 21 and 20 edges`, kcv.Mutation{Row: long}, list.SpilledHeader(21)},
		{"by time as by neighbour", kcv.Mutation{Row: long, Delete: []string{list.PeerEntry(place).Column}}, spilled},
		{"by time as by neighbour", kcv.Mutation{Row: long, Put: []kcv.Entry{list.PeerEntry(list.Place{Time: 8, Peer: "fan3"})}}, spilled},
		{`edge from "fan3" to "star" is missing`, kcv.Mutation{Row: long, Delete: []string{list.TimeEntry(list.Edge{Place: place}).Column}}, spilled},
		{`edge from "fan3" to "star" is missing`, kcv.Mutation{Row: short}, ""},
		{`edge from "fan3" to "star" is missing or different`, kcv.Mutation{Row: short}, list.InlineHeader(edge)},
		{`list of follows from "fan3" is damaged`, kcv.Mutation{Row: short}, "\x00\x05junk"},
		{`list of follows to "star" is damaged`, kcv.Mutation{Row: long, Put: []kcv.Entry{{Column: "\x09"}}}, spilled},
		{`vertex "v" is damaged`, kcv.Mutation{Row: layout.Row("v", layout.VertexRow)}, layout.Vertex{Label: 99}.Encode()},
	} {
		g, db := open(t)
		var ops []graph.Op
		for i := range 20 {
			ops = append(ops, follow(fmt.Sprint("fan", i), "star"))
		}
		require.NoError(t, g.Write(t.Context(), ops...).Err)
		require.Equal(t, graph.Report{Edges: 20}, report(t, g))
		_, err := db.Write(t.Context(), nil, func(*kcv.Locked) (kcv.Batch, error) {
			return kcv.Batch{Changes: []kcv.Change{{Mutation: c.mutation, Header: kcv.Header{Data: c.header}}}}, nil
		})
		require.NoError(t, err)
		if got := strings.Join(report(t, g).Problems, "; "); !strings.Contains(got, c.says) {
			t.Errorf("check said %q, want %q", got, c.says)
		}
	}
}

func TestCheckReportsPropertiesThatAFilterCannotRead(t *testing.T) {
	g, db := open(t)
	_, err := g.ApplySchema(t.Context(), graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Filters: []string{"a"}}}})
	require.NoError(t, err)
	for i := range 20 {
		require.NoError(t, g.Write(t.Context(), follow(fmt.Sprint("fan", i), "star")).Err)
	}
	const props = `{"a":"x"}`
	for n := 1; n < len(props); n++ {
		cut := list.TimeEntry(list.Edge{Place: list.Place{Time: 7, Peer: "fan3"}, Version: 1, Props: props[:n]})
		damage := kcv.Mutation{Row: layout.Row("star", layout.In(follows)), Put: []kcv.Entry{cut}}
		_, err = db.Write(t.Context(), nil, func(*kcv.Locked) (kcv.Batch, error) {
			return kcv.Batch{Changes: []kcv.Change{{Mutation: damage, Header: kcv.Header{Data: list.SpilledHeader(20)}}}}, nil
		})
		require.NoError(t, err)
		require.Contains(t, report(t, g).Problems, `the list of follows to "star" is damaged`, props[:n])
	}
}
