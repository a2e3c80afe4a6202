// Package gremlin runs traversals in Gremlin, the language of Apache TinkerPop. docs/gremlin.md describes it for users.
//
// A query is parsed, or arrives from a driver, as bytecode. internal/plan compiles that by the table of steps, and the
// packages under internal/steps build each step on the engine in graph/traverse.
package gremlin

import (
	"context"
	"slices"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/parser"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/inspect"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Parse reads a query, in which each of some bindings is a variable.
func Parse(query string, bindings map[string]gtype.Value, version gtype.Version) (gtype.Script, error) {
	return parser.Parse(query, bindings, version)
}

// ParseBytes returns the most memory that Parse takes for a query of a length. One past the limit is refused unread.
func ParseBytes(length int) int {
	const eachByte = 32
	return eachByte * min(length, parser.MaxBytes)
}

// Request is a query to run. A driver's bytecode is a Script of one statement.
type Request struct {
	Script  gtype.Script
	Version gtype.Version
	// Budget and Timeout are as in graph.Effort. A traversal's own g.with('budget', n) and g.with('evaluationTimeout', ms) come first.
	Budget  int
	Timeout time.Duration
	// References leaves the properties out of the elements in the results.
	References bool
	Form       Form
	// ReplyBytes is how much of the limit on a reply is taken already. Results in the form Detached have no such limit.
	ReplyBytes int
}

// Writes reports whether the request has a step that may change the graph. One that is too large to run has none.
func (r Request) Writes() bool {
	return r.check() == nil && slices.ContainsFunc(r.Script, func(statement gtype.Value) bool {
		return !inspect.Explains(statement) && table.TraitsOf(statement).Has(plan.Writes)
	})
}

// Store is the tenant that a request runs on.
type Store struct {
	Graph *graph.Graph
	// Reader is what a request reads that writes nothing: the cache, as a rule.
	Reader graph.Reader
	// MayWrite and MayDeclare are whether the caller may write, and may add types to the schema.
	MayWrite, MayDeclare bool
	// Quota, unless nil, holds transactions to the tenant's quotas.
	Quota Quota
	// Committed, unless nil, is given the token of each commit before the sink is given any more results.
	Committed func(kcv.Token)
}

func (s Store) committed(token kcv.Token) {
	if s.Committed != nil && !token.IsZero() {
		s.Committed(token)
	}
}

// Quota has a tenant pay for the work of a transaction.
type Quota interface {
	// Metered returns a source whose reads are paid for.
	Metered(lookup.Source) lookup.Source
	// Write is called before each change, of about so many bytes. It refuses one that grows, which is any but a drop,
	// if the tenant has stored too much.
	Write(ctx context.Context, bytes int, grows bool) error
}

// Sink takes a batch of results, whose elements are detached. The traversal waits for it, and ends if it fails.
type Sink func([]gtype.Traverser) error

// Run runs a request. If that writes, it is one transaction, whose results reach the sink only once it has committed.
// The token is zero unless it wrote.
func Run(ctx context.Context, store Store, r Request, sink Sink) (kcv.Token, error) {
	script, err := withoutTx(r.Script)
	if err != nil {
		return kcv.Token{}, err
	}
	if len(script) < len(r.Script) { // so it ends with a commit, which has no results
		r.Script, sink = script, discard
	}
	if r.Writes() {
		return write(ctx, store, r, sink)
	}
	return kcv.Token{}, evaluation{Request: r, store: store}.run(ctx, sink)
}

// withoutTx returns a script without the g.tx().commit() at its end, and the begin() that may go with that. They say what
// happens anyway outside a session. Any other use of g.tx() would not do what it says.
func withoutTx(script gtype.Script) (gtype.Script, error) {
	commands, err := txCommands(script)
	from, to := 0, len(script)
	if to > 0 && commands[to-1] == commit {
		to--
		if commands[0] == begin {
			from++
		}
	}
	for _, command := range commands[from:to] {
		if command != "" {
			return nil, fault.Invalid.Errorf(
				"g.tx().%s() needs a session: without one, each request is one transaction, which is committed at its end", command)
		}
	}
	return script[from:to], err
}

var errMayNotWrite = fault.Forbidden.Refuse(fault.ByRole, 0, "the traversal writes, which needs the role write")

func write(ctx context.Context, store Store, r Request, sink Sink) (kcv.Token, error) {
	if !store.MayWrite {
		return kcv.Token{}, errMayNotWrite
	}
	results := heldResults{ctx: ctx}
	defer results.clear()
	outcome := update(ctx, store.Graph, func(t *transaction) error {
		results.clear()
		return t.run(ctx, store, r, results.add)
	})
	if outcome.Err != nil {
		return outcome.Token, outcome.Err
	}
	store.committed(outcome.Token)
	return outcome.Token, results.send(sink)
}
