package graph

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// In the schema of a test, the vertex type has the number 1 and follows the number 2.
const follows = 2

func openOn(t *testing.T, b kcv.Backend, err error) *Graph {
	t.Helper()
	ok(t, err)
	t.Cleanup(func() { ok(t, b.Close()) })
	db, err := kcv.Open(t.Context(), b, "test", kcv.Options{})
	ok(t, err)
	g, err := Open(t.Context(), db)
	ok(t, err)
	t.Cleanup(g.Close)
	_, err = g.ApplySchema(t.Context(), Schema{Vertices: map[string]VertexType{"user": {}}, Edges: map[string]EdgeType{"follows": {}}})
	ok(t, err)
	return g
}

func openEmbedded(t *testing.T) *Graph {
	b, err := pebble.Open(t.TempDir())
	return openOn(t, b, err)
}

func follow(from, to string) Op {
	return PutEdge{From: from, Type: "follows", To: to, Time: time.UnixMicro(7)}
}

func sound(t *testing.T, g *Graph, edges int64) {
	t.Helper()
	if r, err := g.Check(t.Context()); err != nil || len(r.Problems) > 0 || r.Edges != edges {
		t.Fatalf("check gave %+v, %v; want %d edges and no problem", r, err, edges)
	}
}

func TestOneBadTransactionDoesNotFailItsGroup(t *testing.T) {
	url := testdb.MySQL(t)
	b, err := mysql.Open(t.Context(), url)
	g := openOn(t, b, err)
	_, err = testdb.SQL(t, url).ExecContext(t.Context(), "ALTER TABLE test_edgestore ADD CONSTRAINT no_poison CHECK (g_key NOT LIKE 'poison%')")
	ok(t, err)

	outcomes := g.WriteEach(t.Context(), []Transaction{
		{Ops: []Op{follow("a", "b")}},
		{Ops: []Op{follow("a", "c"), UpdateVertex{ID: "missing"}}},
		{Ops: []Op{AddVertex{ID: "v", Type: "user"}, follow("poison", "b")}}, // refused by the database, not by us
		{Ops: []Op{AddVertex{ID: "v", Type: "user"}}},                        // would conflict, had the last one been kept
		{Ops: []Op{follow("a", "d")}},
		{Ops: []Op{follow("a", "e"), internal(func(*draft) (Effect, error) { panic("on purpose") })}},
	})
	for i, want := range []string{"<nil>", `call 2: there is no object "missing"`, "no_poison", "<nil>", "<nil>", "hit a bug"} {
		if got := fmt.Sprint(fault.Reveal(outcomes[i].Err)); !strings.Contains(got, want) {
			t.Errorf("transaction %d gave %s, want %s", i, got, want)
		}
	}
	sound(t, g, 2)
}

func TestListSpillsAndComesBack(t *testing.T) {
	g := openEmbedded(t)
	columns := func() int {
		results, err := g.db.Read(t.Context(), kcv.Query{Row: layout.Row("a", layout.Out(follows))})
		ok(t, err)
		return len(results[0].Entries)
	}
	for n := 1; n <= layout.MaxInlineEdges+1; n++ {
		ok(t, g.Write(t.Context(), follow("a", fmt.Sprint(n))).Err)
		if want := n / (layout.MaxInlineEdges + 1) * 2 * n; columns() != want {
			t.Fatalf("a list of %d has %d columns, want %d", n, columns(), want)
		}
	}
	sound(t, g, layout.MaxInlineEdges+1)
	for n := 1; n <= layout.MaxInlineEdges+1; n++ {
		ok(t, g.Write(t.Context(), DeleteEdge{From: "a", Type: "follows", To: fmt.Sprint(n)}).Err)
	}
	ok(t, g.Write(t.Context(), follow("a", "again")).Err)
	if columns() != 0 {
		t.Fatalf("a list that was emptied still has %d columns", columns())
	}
	sound(t, g, 1)
}

func TestCheckFindsEachKindOfDamage(t *testing.T) {
	long, short := layout.Row("star", layout.In(follows)), layout.Row("fan3", layout.Out(follows))
	place := layout.Place{Time: 7, Peer: "fan3"}
	spilled := layout.Header{Count: 20, Spilled: true}.Encode()
	edge := layout.Edge{Place: layout.Place{Time: 7, Peer: "star"}, Version: 1, Props: `{"a":1}`}
	for _, c := range []struct {
		says     string
		mutation kcv.Mutation
		header   string
	}{
		{`list of follows to "star" has the count 21 and 20 edges`, kcv.Mutation{Row: long}, layout.Header{Count: 21, Spilled: true}.Encode()},
		{"by time as by neighbour", kcv.Mutation{Row: long, Delete: []string{layout.PeerColumn("fan3")}}, spilled},
		{"by time as by neighbour", kcv.Mutation{Row: long, Put: []kcv.Entry{layout.PeerEntry(layout.Place{Time: 8, Peer: "fan3"})}}, spilled},
		{`edge from "fan3" to "star" is missing`, kcv.Mutation{Row: long, Delete: []string{layout.TimeColumn(place)}}, spilled},
		{`edge from "fan3" to "star" is missing`, kcv.Mutation{Row: short}, ""},
		{`edge from "fan3" to "star" is missing or different`, kcv.Mutation{Row: short}, layout.Header{Count: 1, Inline: layout.Edges(edge.Append(nil))}.Encode()},
		{`list of follows from "fan3" is damaged`, kcv.Mutation{Row: short}, "\x00\x05junk"},
		{`list of follows to "star" is damaged`, kcv.Mutation{Row: long, Put: []kcv.Entry{{Column: "\x09"}}}, spilled},
		{`vertex "v" is damaged`, kcv.Mutation{Row: layout.Row("v", layout.VertexRow)}, layout.Vertex{Label: 99}.Encode()},
	} {
		g := openEmbedded(t)
		var ops []Op
		for i := range 20 {
			ops = append(ops, follow(fmt.Sprint("fan", i), "star"))
		}
		ok(t, g.Write(t.Context(), ops...).Err)
		sound(t, g, 20)
		_, err := g.db.Write(t.Context(), nil, func(*kcv.Locked) (kcv.Batch, error) {
			return kcv.Batch{Changes: []kcv.Change{{Mutation: c.mutation, Header: kcv.Header{Data: c.header}}}}, nil
		})
		ok(t, err)
		report, err := g.Check(t.Context())
		ok(t, err)
		if got := strings.Join(report.Problems, "; "); !strings.Contains(got, c.says) {
			t.Errorf("check said %q, want %q", got, c.says)
		}
	}
}

func TestCommitterGroupsWaitersAndKnowsWhatItHasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		groups, disk := make(chan int, 10), make(chan struct{})
		var c committer
		c.start(func(_ context.Context, group []*transaction) {
			groups <- len(group)
			<-disk
		})
		submit := func(ctx context.Context, ops int) chan error {
			result := make(chan error, 1)
			go func() {
				result <- c.submit(ctx, &request{transactions: []*transaction{{}}, ops: ops, done: make(chan struct{})})
			}()
			synctest.Wait()
			return result
		}
		ctx, cancel := context.WithCancel(t.Context())
		started, queued := submit(ctx, 1), submit(ctx, 1)
		for range 9 {
			submit(t.Context(), 1)
		}
		last := submit(t.Context(), queueOps)
		if err := <-submit(t.Context(), 1); !errors.Is(err, kcv.ErrOverloaded) {
			t.Errorf("a write behind a full queue gave %v", err)
		}
		cancel()
		if err := <-started; !errors.Is(err, kcv.ErrOutcomeUnknown) {
			t.Errorf("a write abandoned during its commit gave %v", err)
		}
		if err := <-queued; !errors.Is(err, context.Canceled) || errors.Is(err, kcv.ErrOutcomeUnknown) {
			t.Errorf("a write abandoned in the queue gave %v", err)
		}
		close(disk)
		c.stop()
		if first, second, err := <-groups, <-groups, <-last; first != 1 || second != 10 || err != nil {
			t.Errorf("the groups had %d and %d transactions, want 1 and 10; the last gave %v", first, second, err)
		}
	})
}

func TestDeleteLocksOnlyTheListsThatItsVertexCanHave(t *testing.T) {
	p := social(t)
	p.declare("vertices: {shop: {}}\nedges: {sells: {from: shop, to: note}, runs: {from: user, to: shop}, cites: {to: note}, stocks: {from: shop}}")
	p.do(addUser("ann", ""), AddVertex{ID: "memo", Type: "note"}, AddVertex{ID: "deli", Type: "shop"},
		putEdgeOf("ann", "likes", "memo"), putEdgeOf("ann", "runs", "deli"), putEdgeOf("deli", "sells", "memo"),
		putEdgeOf("ann", "cites", "memo"), putEdgeOf("deli", "stocks", "ann"), putEdgeOf("bare", "cites", "memo"))
	for _, c := range []struct {
		id, passedOver string
		left           int64
	}{{"bare", "[likes runs sells]", 5}, {"ann", "[sells]", 1}, {"memo", "[runs]", 0}} {
		var passedOver []string
		p.do(DeleteVertex{ID: c.id}, internal(func(d *draft) (Effect, error) {
			passedOver = nil
			for _, e := range d.types.Edges {
				if d.rows[layout.Row(c.id, layout.Out(e.ID))] == nil {
					passedOver = append(passedOver, e.Name)
				}
			}
			return Effect{}, nil
		}))
		prints(t, passedOver, c.passedOver)
		sound(t, p.Graph, c.left)
	}
}
