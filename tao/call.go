package tao

import (
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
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

// Call is one of the request types of this package, or a pointer to one. Their JSON is the
// body of the HTTP call. The Type of an association may be an inverse's name.
type Call interface {
	isCall()
}

// Consistency says how fresh a read must be. The zero value takes what is cached.
type Consistency struct {
	// After makes the read show the writes that returned these tokens.
	After []Token `json:"after,omitempty"`
	// Strong reads from the database, and so shows every write acknowledged before it.
	Strong bool `json:"strong,omitzero"`
}

// ReadConsistency returns c. Every read embeds a Consistency, and so has this method.
func (c Consistency) ReadConsistency() Consistency { return c }

// Batch is up to 10,000 calls in one request. A read in it shows the writes before it.
type Batch struct {
	Calls []Call
	// Atomic commits all the calls or none. They must all be writes.
	Atomic bool
	// Require makes the batch atomic, and fails it with ErrConflict unless each requirement holds
	// just before its first call. That error is a *RequirementError.
	Require []Requirement
	// RequestID stands for that of each write in the batch that has none.
	RequestID string
	// Consistency is for every read in the batch, as is that of each one of them.
	Consistency
}

// Requirement is that an object (ID) or an association (From, Type, To and any Key) exists, or that a
// list (From and Type) is shorter than CountBelow.
type Requirement struct {
	ID   string `json:"id,omitzero"`
	From string `json:"from,omitzero"`
	Type string `json:"type,omitzero"`
	To   string `json:"to,omitzero"`
	Key  string `json:"key,omitzero"`
	// Absent requires that it does not.
	Absent bool `json:"absent,omitzero"`
	// Version, unless 0, requires that it has this version.
	Version uint64 `json:"version,omitzero"`
	// CountBelow, unless nil, requires that the list has fewer associations than this.
	CountBelow *int `json:"count_below,omitzero"`
}
