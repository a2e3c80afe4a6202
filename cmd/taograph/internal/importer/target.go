// Package importer loads files and MySQL tables into a graph through its public API, so that it works the
// same on an open store and on a server.
package importer

import (
	"cmp"
	"context"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

const (
	chunkRows  = 4096
	chunkBytes = 4 << 20
	// replyTimeout is for a server that hangs. One that is merely slow gives up sooner.
	replyTimeout = 3 * time.Minute

	multi = "multi" // the multiplicity of a type with parallel edges
)

// Target is the graph to import into.
type Target interface {
	Batch(context.Context, tao.Batch) (tao.BatchResult, error)
	SchemaGet(context.Context) (graph.Schema, error)
	SchemaApply(context.Context, graph.Schema) (changes []string, err error)
	LoadBegin(context.Context, graph.LoadBegin) (graph.Load, error)
	LoadPart(context.Context, graph.LoadPart) (graph.Loaded, error)
	LoadEnd(context.Context, graph.LoadEnd) (graph.Loaded, error)
}

// RunOptions says how long an import waits, and who hears of its progress.
type RunOptions struct {
	// RetryFor is how long one batch is retried while the target is out of reach.
	RetryFor time.Duration
	// Notify is told of each change to the schema, and of each wait for the target.
	Notify func(message string)
	// Progress is called after each batch, with the number of rows or elements stored so far, or sorted for a bulk load.
	Progress func(stored int64)
	// Storing, unless nil, is called after each part of a bulk load, with about how many of its rows have been sent.
	Storing func(sent, rows int64)
}

func (m RunOptions) apply(ctx context.Context, target Target, schema graph.Schema) error {
	changes, err := target.SchemaApply(ctx, schema)
	for _, change := range changes {
		m.Notify(change)
	}
	return err
}

// typeNamed finds an edge type by its name, or by that of its inverse, which then trade places.
func typeNamed(schema graph.Schema, name string) (graph.EdgeType, bool) {
	for own, t := range schema.Edges {
		if t.Inverse != "" && t.Inverse == name {
			t.Inverse = own
			return t, true
		}
	}
	t, ok := schema.Edges[name]
	return t, ok
}

// sender sends batches of calls that are safe to repeat.
type sender struct {
	target Target
	RunOptions
	created int64 // edges
}

// send returns the results of the calls before the first that failed; later ones may have taken
// effect too. It retries a batch as a whole, to keep its order.
func (s *sender) send(ctx context.Context, calls []tao.Call) (stored []tao.Result, _ error) {
	err := s.call(ctx, func(ctx context.Context) (err error) {
		stored, err = s.try(ctx, calls)
		return err
	})
	return stored, err
}

// call is retry for a call that has to answer within replyTimeout.
func (s *sender) call(ctx context.Context, fn func(context.Context) error) error {
	return s.retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, replyTimeout)
		defer cancel()
		return fn(ctx)
	})
}

// retry repeats fn while what it calls is out of reach.
func (s *sender) retry(ctx context.Context, fn func() error) error {
	err := fn()
	if transient(err) && ctx.Err() == nil {
		s.Notify(backoff.Explain(s.RetryFor, err))
	}
	for retry := backoff.Until(s.RetryFor); transient(err) && retry.After(ctx, err); {
		err = fn()
	}
	if err != nil {
		err = cmp.Or(ctx.Err(), err)
	}
	return err
}

func (s *sender) try(ctx context.Context, calls []tao.Call) (stored []tao.Result, err error) {
	if len(calls) == 0 {
		return nil, nil
	}
	reply, err := s.target.Batch(ctx, tao.Batch{Calls: calls})
	stored = reply.Results
	for i, result := range reply.Results {
		if result.Created {
			s.created++
		}
		if result.Err != nil && err == nil {
			stored, err = stored[:i], result.Err
		}
	}
	return stored, err
}

func transient(err error) bool {
	code := fault.CodeOf(err)
	return code == fault.Overloaded || code == fault.Unavailable || code == fault.OutcomeUnknown
}

// refused reports whether a call broke a rule of the graph: it names a hidden id, say.
func refused(err error) bool {
	code := fault.CodeOf(err)
	return code == fault.Invalid || code == fault.NotFound || code == fault.Conflict
}
