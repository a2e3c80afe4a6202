package graph

import (
	"github.com/google/uuid"
)

// Op is one step of a transaction: a value of one of this package's types whose names start with
// Put, Add, Update, Delete, Retype, Hide, Unhide, Purge or Require. The type of an edge may be an
// inverse's name.
type Op interface {
	// name is stored in the fingerprints of requests, so it must never change.
	name() string
	// prepare checks what needs no schema and no data, and returns the Op to run with the size of
	// its properties.
	prepare() (Op, int, error)
	// run may be called several times, and at first on rows that are not read yet: see facts.
	run(*draft) (Effect, error)
}

// internal is an Op of the graph's own.
type internal func(*draft) (Effect, error)

func (internal) name() string                    { return "internal" }
func (op internal) prepare() (Op, int, error)    { return op, 0, nil }
func (op internal) run(d *draft) (Effect, error) { return op(d) }

// Effect is what an Op did.
type Effect struct {
	Created bool   `json:"created,omitzero"` // an edge that did not exist
	Deleted bool   `json:"deleted,omitzero"` // an edge or a vertex that did
	ID      string `json:"id,omitzero"`      // of the vertex that was added
	Key     string `json:"key,omitzero"`     // of the parallel edge that was put
	// Job, if not empty, is still at the rest of the work. See [Graph.WaitJob].
	Job string `json:"job,omitzero"`
}

// NewID returns an id that is unique and sorts by time: a version 7 UUID.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }
