// Package op is the flat form that every call takes between the typed API and whatever
// runs it: the embedded service, or a client's stream to a server. Reads stay packed in
// it, so that a server passes them from its cache to the network with one copy.
package op

import (
	"context"
	"time"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

// Time is microseconds since 1970, or no time.
type Time struct {
	Micros int64
	Set    bool
}

// Or returns t, or otherwise if there is none.
func (t Time) Or(otherwise int64) int64 {
	if t.Set {
		return t.Micros
	}
	return otherwise
}

// Get returns t in UTC, or the zero time if there is none.
func (t Time) Get() time.Time {
	if !t.Set {
		return time.Time{}
	}
	return time.UnixMicro(t.Micros).UTC()
}

// Put sets t from the named field of a request, unless that is zero.
func (t *Time) Put(field string, value time.Time) error {
	if value.IsZero() {
		return nil
	}
	*t = Time{Micros: value.UnixMicro(), Set: true}
	return valid.Time(field, value)
}

// Call is one call. Each kind uses a few of the fields, and puts what does not fit them in Body.
type Call struct {
	Kind                      *Kind
	IfAbsent, IfNewer, Oldest bool
	Replace                   bool
	ID                        string // of an object, or an association's from
	Type, To, NewType         string
	Props, Increment          string
	Peers                     []string
	Time, High, Low, AsOf     Time
	Limit, Offset             int
	After                     list.Place // from a cursor
	AfterKey                  string     // likewise
	Key, RequestID            string
	Where, OrderBy            string
	Body                      *Body
}

// Size is about the bytes that c takes in a request.
func (c *Call) Size() int {
	n := len(c.ID) + len(c.Type) + len(c.To) + len(c.NewType) + len(c.Props) + len(c.Increment) + len(c.After.Peer) +
		len(c.AfterKey) + len(c.Key) + len(c.RequestID) + len(c.Where) + len(c.OrderBy) + c.Body.Size()
	for _, peer := range c.Peers {
		n += len(peer) + 1
	}
	return n
}

// Request is one call or a batch.
type Request struct {
	Tenant string
	Calls  []Call
	After  []kcv.Token
	// Own is a client's token of its own writes. It arrives among After.
	Own    kcv.Token
	Strong bool
	Atomic bool
	// Routed asks a cache node to answer it, wherever its shards are.
	Routed bool
	// Merged says that each call came as a request of its own. It is only ever tried, and never sent or run.
	Merged bool
	// Require holds an atomic batch's []tao.Requirement.
	Require *Body
	// RequestID is for an atomic batch. In another, each call has its own.
	RequestID string
	// Role, unless empty, is the most that a query may do. The server that has the caller's key sets it, for those behind it.
	Role tenant.Role
	// Timeout, unless zero, is how long its sender was going to wait for the reply. Only a stream uses it:
	// a Runner goes by its context.
	Timeout time.Duration
}

// Writes reports whether any call may change data.
func (r *Request) Writes() bool {
	for i := range r.Calls {
		if r.Calls[i].Kind.Writes() {
			return true
		}
	}
	return false
}

// Repeatable reports whether running r twice does what running it once does.
func (r *Request) Repeatable() bool {
	for i := range r.Calls {
		if r.Calls[i].Kind.Writes() && r.Calls[i].RequestID == "" {
			return r.RequestID != ""
		}
	}
	return true
}

// Reads reports whether any call only reads.
func (r *Request) Reads() bool {
	for i := range r.Calls {
		if !r.Calls[i].Kind.Writes() {
			return true
		}
	}
	return false
}

// Check holds a request to the limits on it as a whole.
func (r *Request) Check() error {
	size := r.Require.Size() + len(r.RequestID)
	for i := range r.Calls {
		size += r.Calls[i].Size()
	}
	if size > valid.MaxRequest {
		return valid.ErrRequestTooLarge
	}
	if err := CheckTokens(r.After); err != nil {
		return err
	}
	return valid.Batch(len(r.Calls))
}

// CheckTokens holds the tokens that a request is to read after to their limit.
func CheckTokens(after []kcv.Token) error {
	if len(after) > valid.MaxTokens {
		return fault.TooLarge.Errorf("after holds %d tokens, past the limit of %d for a request", len(after), valid.MaxTokens)
	}
	return nil
}

// Result has the fields of every reply.
type Result struct {
	Err                    error
	Created, Deleted, More bool
	Trimmed                bool // whether a write has deleted edges to other ids than its own
	Count                  uint64
	Edges                  list.Edges // in list order, even when read oldest first
	ID, Type, Props        string     // of an object. For a write, Props has the sums of its increments
	Version                uint64
	Token                  kcv.Token
	Key, Job               string
	Body                   *Body // holds the tao.Result of a query
}

// Size is about the bytes that r takes in a reply.
func (r *Result) Size() int { return len(r.Edges) + len(r.Props) + r.Body.Size() }

// Runner runs requests.
type Runner interface {
	// Run fills in one result for each call. If it returns an error, that stands for all of
	// them. It keeps neither argument.
	Run(ctx context.Context, r *Request, results []Result) error
}
