package engine

import "github.com/google/uuid"

// Op is one step of a transaction, checked and ready to run.
type Op interface {
	// Placement says in which database it is written.
	Placement() Placement
	// Traits says what else must be known of it before it runs.
	Traits() Traits
	// Run may be called several times, and at first on rows that are not read yet.
	Run(*Draft) (Effect, error)
}

// Traits is what the write path must know of an Op, beside its placement.
type Traits struct {
	// Bytes is the size of its properties, by which groups and queues are bounded.
	Bytes int
	// Uncounted leaves it out when errors number the calls of a transaction.
	Uncounted bool
	// ReachesParked is set if it may change an edge that has a hidden end.
	ReachesParked bool
	// Purges is set if watches must stop giving some properties before the write is answered.
	Purges bool
	// RecordsCutOver is set if it puts an edge of the importer's type, which is declared on first use.
	RecordsCutOver bool
	// ForcedTombstone names the edge type, if the Op leaves a tombstone even in one that declares none.
	ForcedTombstone string
	// GivenID is the ID of its Effect, if the caller chose that.
	GivenID string
	// Vertex is its id if it changes one vertex alone, and Ends has the ends if it changes one edge alone. Neither counts
	// what has expired, or is past a cap.
	Vertex string
	Ends   [2]string
	// NewKey is set if it adds a parallel edge whose key is new, so that nothing in a list can fail it.
	NewKey bool
	// AtOnce is the id whose edges must be gone when the write is answered, even if they take a job.
	AtOnce string
}

// Effect is what an Op did.
type Effect struct {
	Created bool   `json:"created,omitzero"` // an edge that did not exist
	Deleted bool   `json:"deleted,omitzero"` // an edge or a vertex that did
	ID      string `json:"id,omitzero"`      // of the vertex that was added
	Key     string `json:"key,omitzero"`     // of the parallel edge that was put
	Job     string `json:"job,omitzero"`     // that is still at the rest of the work
	Values  string `json:"values,omitzero"`  // a JSON object of the fields that were incremented, as they became
	// Trimmed is set if the transaction has, by then, deleted further edges to hold a list to its cap.
	Trimmed bool `json:"trimmed,omitzero"`
}

// Func is an Op of the graph's own. It is written with the vertices, unless it is given straight to the
// committer of another database.
type Func func(*Draft) (Effect, error)

// Placement implements Op.
func (Func) Placement() Placement { return WithVertices() }

// Traits implements Op.
func (Func) Traits() Traits { return Traits{Uncounted: true} }

// Run implements Op.
func (f Func) Run(d *Draft) (Effect, error) { return f(d) }

// NewID returns an id that is unique and sorts by time: a version 7 UUID.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }
