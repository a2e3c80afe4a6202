package list_test

import (
	"fmt"
	"slices"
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

func columns(t *testing.T, db *kcv.DB, row kcv.Row) kcv.Result {
	results, err := db.Read(t.Context(), kcv.Query{Row: row})
	require.NoError(t, err)
	return results[0]
}

func TestAListGrowsIntoBlocksAndComesBack(t *testing.T) {
	g, db := open(t)
	row := layout.Row("a", layout.Out(follows))
	const most = 5 * (list.MaxInlineEdges + 1)
	want := map[int]int{list.MaxInlineEdges: 0, list.MaxInlineEdges + 1: 1, 55: 1, most: 4}
	for n := 1; n <= most; n++ {
		require.NoError(t, g.Write(t.Context(), graph.PutEdge{From: "a", Type: "follows", To: fmt.Sprint(n), Time: time.UnixMicro(int64(n))}).Err)
		if count, checked := want[n]; checked {
			require.Len(t, columns(t, db, row).Entries, count, "with %d edges", n)
		}
	}
	require.Equal(t, graph.Report{Edges: most}, report(t, g))
	for n := 1; n <= most; n++ {
		require.NoError(t, g.Write(t.Context(), graph.DeleteEdge{From: "a", Type: "follows", To: fmt.Sprint(n)}).Err)
	}
	require.NoError(t, g.Write(t.Context(), follow("a", "again")).Err)
	require.Empty(t, columns(t, db, row).Entries)
	require.Equal(t, graph.Report{Edges: 1}, report(t, g))
}

func TestCheckFindsEachKindOfDamage(t *testing.T) {
	g, db := open(t)
	_, err := g.ApplySchema(t.Context(), graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Filters: []string{"a"}}}})
	require.NoError(t, err)
	var ops []graph.Op
	for i := range 300 {
		ops = append(ops, graph.PutEdge{From: fmt.Sprint("fan", i), Type: "follows", To: "star", Time: time.UnixMicro(7), Props: `{"a":"x"}`})
	}
	large := graph.PutEdge{From: "large", Type: "follows", To: "star", Props: graph.Props(`{"a":1,"b":"` + strings.Repeat("b", 3000) + `"}`)}
	require.NoError(t, g.Write(t.Context(), append(ops, large)...).Err)
	long, short := layout.Row("star", layout.In(follows)), layout.Row("fan3", layout.Out(follows))
	sound := columns(t, db, long)

	expect := func(says string, m kcv.Mutation, header string) {
		t.Helper()
		write := func(m kcv.Mutation, header string) {
			_, err := db.Write(t.Context(), nil, func(*kcv.Locked) (kcv.Batch, error) {
				return kcv.Batch{Changes: []kcv.Change{{Mutation: m, Header: kcv.Header{Data: header}}}}, nil
			})
			require.NoError(t, err)
		}
		before := columns(t, db, m.Row)
		write(m, header)
		require.Contains(t, strings.Join(report(t, g).Problems, "; "), says)
		undo := kcv.Mutation{Row: m.Row, Put: before.Entries}
		for _, e := range m.Put {
			undo.Delete = append(undo.Delete, e.Column)
		}
		write(undo, before.Header.Data)
	}
	first := func(prefix string) kcv.Entry {
		return sound.Entries[slices.IndexFunc(sound.Entries, func(e kcv.Entry) bool { return strings.HasPrefix(e.Column, prefix) })]
	}
	lose := func(says, prefix string) {
		t.Helper()
		expect(says, kcv.Mutation{Row: long, Delete: []string{first(prefix).Column}}, sound.Header.Data)
	}
	put := func(says, column, value string) {
		t.Helper()
		expect(says, kcv.Mutation{Row: long, Put: []kcv.Entry{{Column: column, Value: value}}}, sound.Header.Data)
	}
	const damaged = `list of follows to "star" is damaged`
	block, peers := first(list.ByTime+"\x00"), first(list.ByPeer+"\x00")

	expect(`list of follows to "star" has the count 302 and 301 edges`, kcv.Mutation{Row: long}, list.WithCount(sound.Header.Data, 1))
	lose(`to "star" is missing`, block.Column)
	lose("by time as by neighbour", peers.Column)
	lose("do not fit together", list.ByTime)
	lose("do not fit together", list.ByPeer)
	lose("one of its filters", list.ByValue+"\x02\x00")
	lose("large properties", list.LargeProps)
	put("large properties", first(list.LargeProps).Column, strings.ReplaceAll(string(large.Props), "bb", "cc"))
	put("by time as by neighbour", peers.Column, list.MapValues(peers.Value, func(string) string { return "\x10" }))
	put(damaged, block.Column, block.Value[:len(block.Value)-1])
	put(damaged, block.Column+"x", block.Value)
	put(damaged, "\x0a", "")
	for n := 1; n < len(`{"a":"x"}`); n++ { // properties that a filter cannot read
		put(damaged, block.Column, list.MapValues(block.Value, func(value string) string { return value[:len(value)-n] }))
	}
	expect(`edge from "fan3" to "star" is missing`, kcv.Mutation{Row: short}, "")
	other := list.Edge{Place: list.Place{Time: 7, Peer: "star"}, Version: 1, Props: `{"a":1}`}
	expect(`edge from "fan3" to "star" is missing or different`, kcv.Mutation{Row: short}, list.InlineHeader(other))
	expect(`list of follows from "fan3" is damaged`, kcv.Mutation{Row: short}, "\x00\x05junk")
	expect(`vertex "v" is damaged`, kcv.Mutation{Row: layout.Row("v", layout.VertexRow)}, layout.Vertex{Label: 99}.Encode())
	require.Equal(t, graph.Report{Edges: 301}, report(t, g))
}

func TestExportsGiveLargePropertiesAndTheOrderOfAListThatIsHalfConverted(t *testing.T) {
	g, db := open(t)
	_, err := g.ApplySchema(t.Context(), graph.Schema{Edges: map[string]graph.EdgeType{"saw": {OneWay: true}}})
	require.NoError(t, err)
	props := func(i int) string { return fmt.Sprintf(`{"n":%d,"text":"%s"}`, i, strings.Repeat("x", i%4*400)) }
	var old []list.Edge
	var ops []graph.Op
	for i := range 200 {
		if i%3 == 0 {
			ops = append(ops, graph.PutEdge{From: "a", Type: "saw", To: fmt.Sprint(i), Time: time.UnixMicro(int64(1000 - i)), Props: graph.Props(props(i))})
		} else {
			old = append(old, list.Edge{Place: list.Place{Time: int64(1000 - i), Peer: fmt.Sprint(i)}, Version: 1, Props: props(i)})
		}
	}
	change := format1(old, nil)
	change.Row = layout.Row("a", layout.Out(follows+1))
	_, err = db.Write(t.Context(), nil, func(*kcv.Locked) (kcv.Batch, error) { return kcv.Batch{Changes: []kcv.Change{change}}, nil })
	require.NoError(t, err)
	require.NoError(t, g.Write(t.Context(), ops...).Err)

	n := 0
	for e, err := range g.Edges(t.Context(), "saw") {
		require.NoError(t, err)
		require.Equal(t, props(n), string(e.Props))
		n++
	}
	require.Equal(t, 200, n)
	require.Equal(t, graph.Report{Edges: 200}, report(t, g))
}

func TestAListOfFormat1IsCappedAndExpires(t *testing.T) {
	g, db := open(t)
	declare := func(saw graph.EdgeType) {
		_, err := g.ApplySchema(t.Context(), graph.Schema{Edges: map[string]graph.EdgeType{"saw": saw}})
		require.NoError(t, err)
	}
	declare(graph.EdgeType{OneWay: true})
	now := time.Now()
	daysAgo := func(n int) time.Time { return now.Add(-time.Duration(n) * 24 * time.Hour) }
	var old []list.Edge
	for i := range 900 {
		old = append(old, list.Edge{Place: list.Place{Time: daysAgo(i).UnixMicro(), Peer: fmt.Sprint(i)}, Version: 1})
	}
	change := format1(old, nil)
	change.Row = layout.Row("a", layout.Out(follows+1))
	_, err := db.Write(t.Context(), nil, func(*kcv.Locked) (kcv.Batch, error) { return kcv.Batch{Changes: []kcv.Change{change}}, nil })
	require.NoError(t, err)

	declare(graph.EdgeType{OneWay: true, KeepNewest: new(800)})
	require.Equal(t, graph.Report{Edges: 800}, report(t, g))
	require.NoError(t, g.Write(t.Context(), graph.DeleteEdges{From: "a", Type: "saw", Low: daysAgo(9)}).Err)
	declare(graph.EdgeType{OneWay: true, TTL: new(graph.Duration(300 * 24 * time.Hour))})
	require.Equal(t, graph.Report{Edges: 290}, report(t, g))
	require.NoError(t, g.Write(t.Context(), graph.RequireCount{From: "a", Type: "saw", Below: 291}).Err)
	require.ErrorIs(t, g.Write(t.Context(), graph.RequireCount{From: "a", Type: "saw", Below: 290}).Err, kcv.ErrConflict)
}
