package op

import (
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin"
)

// Kind is the part of a row in the table of calls (internal/calls) that runners go by.
type Kind struct {
	// Name is the call's in routes, batches and metrics.
	Name string
	// Number names it on the stream.
	Number uint8
	Effect Effect
	Scope  Scope

	// One of these three is its handler: Lookup for OneRow, Query for another read and for AnyRows, and Write for a write.
	Lookup lookup.Kind
	Query  func(context.Context, Env, *Call) (*Body, error)
	Write  func(*Call) (graph.Op, error)
}

// Writes reports whether the call may change data.
func (k *Kind) Writes() bool { return k.Effect != Reads }

// IsQuery reports whether the call reads many rows, which it may write too. It and its reply then travel in their Body.
func (k *Kind) IsQuery() bool { return k.Query != nil }

// Effect is what a call may do to stored data. It decides which quotas apply.
type Effect uint8

// The effects.
const (
	Reads Effect = iota + 1
	// Changes is a write that a tenant past its quota of stored bytes may still make.
	Changes
	// Grows is a write that may add data.
	Grows
)

// Scope says which ids a call touches. It decides which node of a cluster answers, which
// reads must wait for a write, and whether a write joins the queue of an edge.
type Scope uint8

// The scopes of reads, and then those of writes.
const (
	// OneRow reads the object or one list of Call.ID.
	OneRow Scope = iota + 1
	// ManyRows reads any ids, through the cache.
	ManyRows
	// Uncached reads any ids, always from the database.
	Uncached

	// OneObject writes the object of Call.ID, or of the id that it generates.
	OneObject
	// OneEdge writes an existing edge from Call.ID to Call.To.
	OneEdge
	// NewEdge is OneEdge for a call that may add the edge.
	NewEdge
	// Neighbours writes the object of Call.ID, the objects that it owns, and the lists of any id that has an edge with those.
	Neighbours
	// Marks is Neighbours for a call that hides, unhides or purges the id. The graph refuses that for reserved ids.
	Marks
	// AnyRows is a query that reads and writes any ids, in a transaction of its own.
	AnyRows
)

// Env is what a query reads.
type Env struct {
	// Source is the cache, or for a Strong read the database.
	Source lookup.Source
	Strong bool
	Schema *types.View
	Graph  *graph.Graph
	// Gremlin runs a request, which may write only for AnyRows. That has no other field.
	Gremlin func(context.Context, gremlin.Request, gremlin.Sink) error
}

// Reader returns a reader of the graph through Source.
func (e Env) Reader() graph.Reader { return graph.NewReader(e.Source, e.Schema) }
