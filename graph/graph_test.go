package graph

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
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

// own lets a test pass an Op of the graph's own among a caller's.
type own struct{ op engine.Op }

func (own) name() string                  { return "own" }
func (o own) prepare() (engine.Op, error) { return o.op, nil }

func internal(f engine.Func) Op { return own{f} }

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
		{Ops: []Op{follow("a", "e"), internal(func(*engine.Draft) (Effect, error) { panic("on purpose") })}},
	})
	for i, want := range []string{"<nil>", `call 2: there is no object "missing"`, "no_poison", "<nil>", "<nil>", "hit a bug"} {
		if got := fmt.Sprint(fault.Reveal(outcomes[i].Err)); !strings.Contains(got, want) {
			t.Errorf("transaction %d gave %s, want %s", i, got, want)
		}
	}
	sound(t, g, 2)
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
		p.do(DeleteVertex{ID: c.id}, internal(func(d *engine.Draft) (Effect, error) {
			passedOver = nil
			for _, e := range d.Schema.Edges {
				if !d.Locks(layout.Row(c.id, layout.Out(e.ID))) {
					passedOver = append(passedOver, e.Name)
				}
			}
			return Effect{}, nil
		}))
		prints(t, passedOver, c.passedOver)
		sound(t, p.Graph, c.left)
	}
}

// unplaced is an Op whose author has left its placement empty.
type unplaced struct{ engine.Func }

func (unplaced) Placement() engine.Placement { return engine.Placement{} }

func TestAnOpWithoutAPlacementGoesToNoDatabase(t *testing.T) {
	g := openEmbedded(t)
	op := unplaced{func(*engine.Draft) (Effect, error) { return Effect{}, nil }}
	refused(t, fault.Reveal(g.Write(t.Context(), follow("a", "b"), own{op}).Err), fault.Internal, "which database")
	sound(t, g, 0)
}

func TestAPurgeGivenByPointerWaitsForWatches(t *testing.T) {
	prints(t, Transaction{Ops: []Op{&PurgeVertex{ID: "a"}}}.prepare().Purges, "true")
}
