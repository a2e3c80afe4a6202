package tao

import (
	"context"
	"iter"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

type (
	// Assoc is an association: an edge, read from its From end.
	Assoc = graph.Edge
	// Object is a vertex.
	Object = graph.Vertex
	// Props is the text of a JSON object.
	Props = graph.Props
	// Token names a write. Whoever holds it can be sure to read that write.
	Token = kcv.Token
)

// API is the calls on objects and associations. It is safe for concurrent use. Later
// releases add methods, so a type that wraps or fakes it should embed it.
type API interface {
	AssocAdd(context.Context, AssocAdd) (Written, error)
	AssocDelete(context.Context, AssocDelete) (Written, error)
	AssocChangeType(context.Context, AssocChangeType) (Written, error)
	AssocGet(context.Context, AssocGet) ([]Assoc, error)
	AssocRange(context.Context, AssocRange) (Page, error)
	AssocTimeRange(context.Context, AssocTimeRange) (Page, error)
	AssocCount(context.Context, AssocCount) (int64, error)

	ObjectAdd(context.Context, ObjectAdd) (Written, error)
	ObjectGet(context.Context, ObjectGet) (Object, error)
	ObjectUpdate(context.Context, ObjectUpdate) (Written, error)
	ObjectDelete(context.Context, ObjectDelete) (Written, error)

	// Do runs any one call.
	Do(context.Context, Call) (Result, error)
	// Batch runs calls in order. Unless it is atomic, each succeeds or fails alone, and
	// the error is only for a batch that could not be run or answered at all.
	Batch(context.Context, Batch) (BatchResult, error)
}

// Admin is the calls on tenants and on a tenant as a whole. What is said of [API] holds
// for it too.
type Admin interface {
	// TenantCreate adds a tenant. A name that is taken is ErrConflict.
	TenantCreate(context.Context, tenant.Spec) (tenant.Info, error)
	// TenantList returns every tenant, by name.
	TenantList(context.Context) ([]tenant.Info, error)
	// SchemaApply is [graph.Graph.ApplySchema].
	SchemaApply(context.Context, graph.Schema) (changes []string, err error)
	// SchemaGet returns the stored schema.
	SchemaGet(context.Context) (graph.Schema, error)
	// Stats is [graph.Graph.Stats].
	Stats(context.Context) (graph.Stats, error)
	// Check is [graph.Graph.Check].
	Check(context.Context) (graph.Report, error)
	// ExportEdges is [graph.Graph.Edges].
	ExportEdges(ctx context.Context, edgeType string) iter.Seq2[Assoc, error]
}
