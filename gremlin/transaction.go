package gremlin

import (
	"context"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/types"
)

// writer implements plan.Writer.
type writer struct {
	store Store
	tx    *graph.Tx
}

func (w writer) Write(ctx context.Context, op graph.Op, bytes int) error {
	if w.store.Quota != nil {
		if err := w.store.Quota.Write(ctx, bytes, bytes > 0); err != nil {
			return err
		}
	}
	return w.tx.Write(op)
}

func (w writer) Label(ctx context.Context, name string) (*types.Label, error) {
	view, err := w.tx.Traversable().Schema(ctx)
	if err != nil {
		return nil, err
	}
	label, err := view.Label(name)
	return label, w.declare(ctx, err, graph.Schema{Vertices: map[string]graph.VertexType{name: {}}})
}

func (w writer) Side(ctx context.Context, name string) (types.Side, error) {
	view, err := w.tx.Traversable().Schema(ctx)
	if err != nil {
		return types.Side{}, err
	}
	side, err := view.Side(name)
	return side, w.declare(ctx, err, graph.Schema{Edges: map[string]graph.EdgeType{name: {Multiplicity: "multi"}}})
}

// declare leaves the transaction with an old schema, and so it is run again.
func (w writer) declare(ctx context.Context, unknown error, s graph.Schema) error {
	if unknown != nil && w.store.MayDeclare {
		if _, err := w.store.Graph.ApplySchema(ctx, s); err != nil {
			return err
		}
	}
	return unknown
}

func (writer) NewID() string { return graph.NewID() }

func (writer) Now() int64 { return time.Now().UnixMicro() }
