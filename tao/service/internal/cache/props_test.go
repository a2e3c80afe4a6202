package cache

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
)

type countingReader struct {
	*kcv.DB
	bytes atomic.Int64
}

func (r *countingReader) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	results, err := r.DB.Read(ctx, queries...)
	for _, result := range results {
		r.bytes.Add(1)
		for _, e := range result.Entries {
			r.bytes.Add(int64(len(e.Value)))
		}
	}
	return results, err
}

func TestLargePropertiesAreReadAndHeldOnlyAsFarAsPagesAsk(t *testing.T) {
	const size, edges = 30_000, 150
	ctx := t.Context()
	backend, err := pebble.Open(t.TempDir())
	require.NoError(t, err)
	defer backend.Close()
	db, err := kcv.Open(ctx, backend, "test", kcv.Options{})
	require.NoError(t, err)
	g, err := graph.Open(ctx, db)
	require.NoError(t, err)
	defer g.Close()
	_, err = g.ApplySchema(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"follows": {OneWay: true, Filters: []string{"n"}}}})
	require.NoError(t, err)
	put := func(i int) graph.Op {
		props := fmt.Sprintf(`{"n":%d,"text":"%s"}`, -i, strings.Repeat("x", size))
		return graph.PutEdge{From: "a", Type: "follows", To: fmt.Sprint(i), Time: time.UnixMicro(int64(i + 1)), Props: graph.Props(props)}
	}
	var ops []graph.Op
	for i := range edges {
		ops = append(ops, put(i))
	}
	require.NoError(t, g.Write(ctx, ops...).Err)

	rows := &countingReader{DB: db}
	c := New(lookup.Storage{Reader: rows}, NewBudget(16<<20), 100)
	defer c.Close()
	db.Notify(func(r kcv.Record) { c.Apply(r.Changes) })
	// reads checks how many edges' properties a query reads, and whether asking again reads anything.
	reads := func(q lookup.Query, want int, held bool) {
		t.Helper()
		q.ID, q.List = "a", follows
		stored, err := lookup.One(ctx, lookup.Storage{Reader: db}, q)
		require.NoError(t, err)
		for again := range 2 {
			rows.bytes.Store(0)
			a, err := lookup.One(ctx, c, q)
			require.NoError(t, err)
			if q.Brief {
				a.Edges = a.Edges.Stubbed(list.MaxBlockProps)
			}
			require.True(t, a.Edges == stored.Edges && (q.Kind == lookup.Get || a.Count == stored.Count))
			if again == 0 {
				require.EqualValues(t, want, rows.bytes.Load()/size)
			} else {
				require.Equal(t, held, rows.bytes.Load() == 0)
			}
		}
	}
	brief := func(q lookup.Query) lookup.Query {
		q.Brief = true
		return q
	}
	page := func(n int) lookup.Query { return lookup.Query{Kind: lookup.Range, Window: list.Newest(n)} }
	byN := page(2)
	byN.Order, byN.Oldest = list.Filter{ID: 2, Field: "n"}, true

	reads(lookup.Query{Kind: lookup.Count, Window: list.Newest(0)}, 0, true)
	reads(brief(page(100)), 0, true)
	reads(page(1), 1, true)
	reads(page(3), 3, true)
	reads(page(20), 20, false)
	reads(byN, 2, true)
	for _, peer := range []string{"100", "7"} { // within the cached start of the list, and past it
		reads(brief(get(peer)), 0, true)
		reads(get(peer), 1, true)
	}
	require.NoError(t, g.Write(ctx, put(edges)).Err)
	reads(brief(page(100)), 0, true)
	reads(page(1), 1, true)

	var keys []string
	for key := range c.Keys() {
		keys = append(keys, key)
	}
	compared, wrong, err := c.Verify(ctx, Reference{
		Storage: lookup.Storage{Reader: db},
		CatchUp: func(context.Context) error { return nil },
		Field:   func(layout.List, uint32) (string, bool) { return "n", true },
	}, keys)
	require.NoError(t, err)
	require.Empty(t, wrong)
	require.Equal(t, 3, compared)
}
