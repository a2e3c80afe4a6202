package graph

import (
	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/internal/fault"
)

// Op is one step of a transaction: a value of one of this package's types whose names start with
// Put, Add, Update, Delete, Retype, Hide, Unhide, Purge or Require. The type of an edge may be an
// inverse's name.
type Op interface {
	// name is stored in the fingerprints of requests, so it must never change.
	name() string
	// prepare checks what needs no schema and no data. Even with an error, it returns the Op in the form
	// that runs: a twin of its type, so that the engine's methods stay out of this package's API.
	//
	// Those methods say in which database it is written, what else the write path must know, and what it
	// does. So a new Op is its type and its twin, side by side, and does not compile with a method missing.
	prepare() (engine.Op, error)
}

// Effect is what an Op did. It has these fields:
//
//	Created bool    an edge that did not exist
//	Deleted bool    an edge or a vertex that did
//	ID      string  of the vertex that was added
//	Key     string  of the parallel edge that was put
//	Job     string  unless empty, is still at the rest of the work: see Graph.WaitJob
//	Values  string  a JSON object of the fields that were incremented, as they became
//	Trimmed bool    of the last Op: the transaction has deleted further edges, to hold a list to its KeepNewest
type Effect = engine.Effect

// NewID returns an id that is unique and sorts by time: a version 7 UUID.
func NewID() string { return engine.NewID() }

// prepareAll returns some Ops of the graph's own, followed by a caller's in the form that runs.
func prepareAll(own []engine.Op, ops []Op) ([]engine.Op, error) {
	all := make([]engine.Op, len(own)+len(ops))
	at := copy(all, own)
	for _, op := range ops {
		if op == nil {
			return nil, engine.Numbered(all, at, fault.Invalid.Errorf("the operation is nil"))
		}
		var err error
		if all[at], err = op.prepare(); err != nil {
			return nil, engine.Numbered(all, at, err)
		}
		at++
	}
	return all, nil
}
