package graph

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

func openAt(t *testing.T, url string) *Graph {
	b, err := mysql.Open(t.Context(), url)
	return openOn(t, b, err)
}

func separately(ops ...Op) (all []Transaction) {
	for _, op := range ops {
		all = append(all, Transaction{Ops: []Op{op}})
	}
	return all
}

func writeLater(ctx context.Context, g *Graph, all ...Transaction) <-chan []Outcome {
	outcomes := make(chan []Outcome, 1)
	go func() { outcomes <- g.WriteEach(ctx, all) }()
	return outcomes
}

// watchPackets calls fn before the proxy forwards each packet.
func watchPackets(proxy *testdb.Proxy, fn func(packet []byte)) {
	proxy.Once(func(packet []byte) bool {
		fn(packet)
		return false
	}, testdb.DropRequest)
}

func seq(t *testing.T, o Outcome) uint64 {
	t.Helper()
	ok(t, o.Err)
	return slices.Collect(o.Token.Positions())[0].Seq
}

func TestAHeldListStallsOnlyItsOwnWrites(t *testing.T) {
	for name, database := range map[string]func(testing.TB) string{"MySQL": testdb.MySQL, "MariaDB": testdb.MariaDB} {
		t.Run(name, func(t *testing.T) {
			ctx, url := t.Context(), database(t)
			proxy := testdb.NewProxy(t, url)
			g := openAt(t, proxy.URL())
			ok(t, g.Write(ctx, follow("a", "star"), follow("a", "other star")).Err)
			hold := func(id string) (release func() error) {
				tx, err := testdb.SQL(t, url).BeginTx(ctx, nil)
				ok(t, err)
				_, err = tx.ExecContext(ctx, "SELECT 1 FROM test_edgestore WHERE g_key = ? AND g_column = '' FOR UPDATE",
					[]byte(layout.Row(id, layout.In(follows)).Key))
				ok(t, err)
				return tx.Rollback
			}
			releaseStar, releaseOther := hold("star"), hold("other star")
			met := make(chan struct{})
			meet := sync.OnceFunc(func() { close(met) })
			var unbounded atomic.Int64
			watchPackets(proxy, func(packet []byte) {
				if bytes.Contains(packet, []byte("SKIP LOCKED")) {
					meet()
				}
				bounded := func(how string) bool { return bytes.Contains(packet, []byte(how)) }
				if bounded("FOR UPDATE") && !bounded("SKIP") && !bounded("NOWAIT") && !bounded("_TIME(") && !bounded("_time =") {
					unbounded.Add(1)
				}
			})

			batch := writeLater(ctx, g, separately(follow("a", "before"), follow("b", "star"), follow("a", "after"))...)
			<-met
			other := writeLater(ctx, g, separately(follow("b", "other star"))...)
			unrelated := g.Write(ctx, follow("c", "d"), follow("b", "d"))
			ok(t, releaseOther())
			second := (<-other)[0]
			require.Empty(t, batch)
			ok(t, releaseStar())
			outcomes := <-batch

			require.Less(t, seq(t, unrelated), seq(t, second))
			require.Less(t, seq(t, outcomes[0]), seq(t, outcomes[1]))
			require.Less(t, seq(t, second), seq(t, outcomes[1]))
			require.LessOrEqual(t, seq(t, outcomes[1]), seq(t, outcomes[2]), "a request keeps its order")
			require.Zero(t, unbounded.Load(), "statements that could wait long for a lock")
			sound(t, g, 8)
		})
	}
}

func TestALargeTransactionLetsOthersPass(t *testing.T) {
	ctx, url := t.Context(), testdb.MySQL(t)
	g := openAt(t, url)
	var ops []Op
	for i := range 1100 {
		ops = append(ops, follow("a"+strconv.Itoa(i), "b"+strconv.Itoa(i)))
	}
	var small Outcome
	pass := sync.OnceFunc(func() { small = g.Write(ctx, follow("c", "d")) }) // which would never return in the same lane
	large := g.Write(ctx, append(ops, internal(func(*engine.Draft) (Effect, error) {
		pass()
		return Effect{}, nil
	}))...)
	require.Less(t, seq(t, small), seq(t, large))
	sound(t, g, 1101)
}

func TestALargeBatchYieldsAndStopsWithItsCaller(t *testing.T) {
	g := openEmbedded(t)
	tagged := VertexType{Indexes: []Index{{Name: "by_tag", On: []string{"tags"}}}}
	_, err := g.ApplySchema(t.Context(), Schema{Vertices: map[string]VertexType{"tagged": tagged}})
	ok(t, err)
	const objects, tags = 300, 50
	var ops []Op
	for i := range objects {
		var values []string
		for tag := range tags {
			values = append(values, strconv.Itoa(i*tags+tag))
		}
		ops = append(ops, AddVertex{ID: strconv.Itoa(i), Type: "tagged", Props: Props(`{"tags":[` + strings.Join(values, ",") + "]}")})
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var sizes []int
	returned := make(chan struct{})
	stop := g.parts.First.DB.Notify(func(r kcv.Record) {
		sizes = append(sizes, len(r.Changes))
		if len(sizes) == 3 {
			cancel()
			<-returned
		}
	})
	outcomes := g.WriteEach(ctx, separately(ops...))
	close(returned)
	ok(t, g.Write(t.Context(), follow("a", "b")).Err)
	stop()

	require.Len(t, sizes, 4, "three commits of the batch, and the edge's")
	require.Less(t, sizes[0], 1100)
	perCommit := sizes[0] / (tags + 1)
	for i, o := range outcomes {
		err := g.Write(t.Context(), RequireVertex{ID: strconv.Itoa(i)}).Err
		switch {
		case i < 2*perCommit:
			ok(t, o.Err)
			ok(t, err)
		case i < 3*perCommit:
			require.ErrorIs(t, o.Err, kcv.ErrOutcomeUnknown)
		default:
			require.ErrorIs(t, o.Err, context.Canceled)
			require.ErrorIs(t, err, kcv.ErrConflict)
		}
	}
	sound(t, g, 1)
}

func TestDeletesCostLittleAmongManyTypes(t *testing.T) {
	proxy := testdb.NewProxy(t, testdb.MySQL(t))
	ctx, g := t.Context(), openAt(t, proxy.URL())
	schema := Schema{Edges: map[string]EdgeType{}}
	for i := range 500 {
		schema.Edges[fmt.Sprint("t", i)] = EdgeType{}
	}
	_, err := g.ApplySchema(ctx, schema)
	ok(t, err)
	var puts, deletes []Op
	for i := range 20 {
		id := fmt.Sprint("v", i)
		puts = append(puts, PutEdge{From: id, Type: "t7", To: "x"}, PutEdge{From: "y", Type: fmt.Sprint("t", i), To: id})
		deletes = append(deletes, PutEdge{From: id, Type: "t400", To: "z"}, DeleteVertex{ID: id})
	}
	ok(t, g.Write(ctx, append(puts, follow("y", "x"))...).Err)
	var sent atomic.Int64
	watchPackets(proxy, func(packet []byte) { sent.Add(int64(len(packet))) })
	for _, o := range g.WriteEach(ctx, separately(deletes...)) {
		ok(t, o.Err)
	}
	require.Less(t, sent.Load(), int64(20*3000), "bytes of SQL")
	sound(t, g, 1)
}
