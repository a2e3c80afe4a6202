package manual

import (
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// docs/graph.md and graph/example_tx_test.go.

// The schema
func _(db *taograph.DB) {
	g, err := db.Graph(ctx)
	are[*graph.Graph](&g)
	succeeds(err)

	properties := map[string]graph.Property{text: {Type: text, Cardinality: text, Required: flag}}
	are[[]string](reply(g.ApplySchema(ctx, graph.Schema{
		Vertices: map[string]graph.VertexType{text: {
			Properties: properties, Indexes: []graph.Index{{Name: text, On: texts, Unique: flag, Ordered: flag, FoldCase: flag}},
		}},
		Edges: map[string]graph.EdgeType{text: {
			Properties: properties, Inverse: text, Symmetric: flag, OneWay: flag, Multiplicity: text, From: text, To: text,
			Tombstones: graph.Duration(time.Hour), Filters: texts, Databases: []int{},
		}},
	})))
	are[[]tao.Object](&reply(g.Find(ctx, graph.Find{})).Vertices)
	succeeds(g.DropIndex(ctx, text, text))
}

// Transactions
func _(g *graph.Graph) {
	put := graph.PutEdge{From: text, Type: text, To: text}
	written := g.Write(ctx,
		graph.RequireEdge{From: text, Type: text, To: text, Key: text, Absent: flag, Version: uint64(1)},
		graph.RequireVertex{ID: text, Absent: flag, Version: uint64(1)},
		put)
	updated := g.Update(ctx, func(tx *graph.Tx) error {
		are[int64](reply(tx.Count(ctx, graph.List{From: text, Type: text})))
		return tx.Write(put)
	})
	tx := g.Begin()
	committed := tx.Commit(ctx)
	tx.Rollback()
	are[*graph.Tx](&tx)
	are[error](&written.Err, &updated.Err, &committed.Err)
}

// Reading many things at once
func _(db *taograph.DB, g *graph.Graph, tx *graph.Tx) {
	r := reply(db.Reader(ctx))
	are[graph.Reader](r)
	are[[]tao.Object](reply(r.Vertices(ctx, texts...)), reply(tx.Vertices(ctx, texts...)))

	window := graph.Window{List: graph.List{From: text, Type: text}, Offset: number, After: &tao.Assoc{}, Limit: number}
	pages := reply(r.Pages(ctx, window, window))
	alike(pages, reply(tx.Pages(ctx, window)))
	are[[]tao.Assoc](&(*pages)[0].Edges)
	are[int64](&(*pages)[0].Count)

	span := graph.Span{Values: texts, Prefix: text}
	entries := reply(g.Seek(ctx, text, text, span, span))
	alike(entries, reply(tx.Seek(ctx, text, text, span)))
	are[string](&(*entries)[0][0].ID)
}

// Traversals
func _(db *taograph.DB, tx *graph.Tx) {
	t := graph.From(texts...).Out(texts...).In(texts...).Both(texts...).Has(text, props).Dedup().SimplePath().
		Remember(text).Except(text).Repeat(number, graph.From()).Within(number, graph.From()).Then(graph.Step{})
	t = t.High(when).Low(when).ExceptList(text, text)
	t = t.Paths().Count().Rank(number)
	alike(reply(db.Traverse(ctx, tao.Traverse{Traversal: t})), reply(tx.Traverse(ctx, t)))
	are[[]string](reply(tx.ShortestPath(ctx, graph.Route{})))
}

// Watch
func _(db *taograph.DB, g *graph.Graph) {
	alike(item(g.Watch(ctx, saved)), item(db.Watch(ctx, saved)))
	alike(item(g.WatchSelected(ctx, graph.WatchSelection{})), item(g.WatchShared(ctx, graph.WatchSelection{})))
}
