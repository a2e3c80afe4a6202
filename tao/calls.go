package tao

import (
	"time"

	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

// Call is one of the request types of this package, or a pointer to one. Their JSON is the
// body of the HTTP call. The Type of an association may be an inverse's name.
type Call interface {
	// flatten fills in c, and adds what a read asks of consistency to r.
	flatten(c *op.Call, r *op.Request) error
}

// Consistency says how fresh a read must be. The zero value takes what is cached.
type Consistency struct {
	// After makes the read show the writes that returned these tokens.
	After []Token `json:"after,omitempty"`
	// Strong reads from the database, and so shows every write acknowledged before it.
	Strong bool `json:"strong,omitzero"`
}

func (c Consistency) addTo(r *op.Request) {
	r.After, r.Strong = append(r.After, c.After...), r.Strong || c.Strong
}

func flatTime(field string, t time.Time, into *op.Time) error {
	if t.IsZero() {
		return nil
	}
	*into = op.Time{Micros: t.UnixMicro(), Set: true}
	return valid.Time(field, t)
}

// Batch is up to 10,000 calls in one request. A read in it shows the writes before it.
type Batch struct {
	Calls []Call
	// Atomic commits all the calls or none. They must all be writes.
	Atomic bool
	// Require makes the batch atomic, and fails it with ErrConflict unless each requirement holds
	// just before its first call.
	Require []Requirement
	// RequestID stands for that of each write in the batch that has none.
	RequestID string
	// Consistency is for every read in the batch, as is that of each one of them.
	Consistency
}

// Requirement is that an object (ID) or an association (From, Type, To and any Key) exists.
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
}
