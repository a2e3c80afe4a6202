// Code generated from the table in internal/calls. DO NOT EDIT.

package tao

import (
	"context"

	"github.com/taograph/taograph/graph"
)

// API is the calls on objects and associations, each of which its request type describes. It is safe for
// concurrent use. Later releases add methods, so a type that wraps or fakes it must embed it.
type API interface {
	AssocAdd(context.Context, AssocAdd) (Written, error)
	AssocDelete(context.Context, AssocDelete) (Written, error)
	AssocDeleteRange(context.Context, AssocDeleteRange) (Written, error)
	AssocChangeType(context.Context, AssocChangeType) (Written, error)
	AssocGet(context.Context, AssocGet) ([]Assoc, error)
	AssocRange(context.Context, AssocRange) (Page, error)
	AssocTimeRange(context.Context, AssocTimeRange) (Page, error)
	AssocCount(context.Context, AssocCount) (int64, error)
	AssocUpdate(context.Context, AssocUpdate) (Written, error)
	AssocIntersect(context.Context, AssocIntersect) (Page, error)
	AssocUnion(context.Context, AssocUnion) (Page, error)
	AssocDifference(context.Context, AssocDifference) (Page, error)
	AssocFeed(context.Context, AssocFeed) (Page, error)
	AssocTop(context.Context, AssocTop) (graph.Ranked, error)
	ObjectAdd(context.Context, ObjectAdd) (Written, error)
	ObjectGet(context.Context, ObjectGet) (Object, error)
	ObjectUpdate(context.Context, ObjectUpdate) (Written, error)
	ObjectDelete(context.Context, ObjectDelete) (Written, error)
	ObjectHide(context.Context, ObjectHide) (Written, error)
	ObjectUnhide(context.Context, ObjectUnhide) (Written, error)
	ObjectPurge(context.Context, ObjectPurge) (Written, error)
	ObjectFind(context.Context, ObjectFind) (graph.Found, error)
	Traverse(context.Context, Traverse) (graph.Traversed, error)
	ShortestPath(context.Context, ShortestPath) ([]string, error)
	Gremlin(context.Context, Gremlin) (GremlinResult, error)

	// Do runs any one call.
	Do(context.Context, Call) (Result, error)
	// Batch runs calls in order. Unless it is atomic, each succeeds or fails alone, and
	// the error is only for a batch that could not be run or answered at all.
	Batch(context.Context, Batch) (BatchResult, error)
}
