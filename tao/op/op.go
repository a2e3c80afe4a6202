// Package op is the flat form that every call takes between the typed API and whatever
// runs it: the embedded service, or a client's stream to a server. Reads stay packed in
// it, so that a server passes them from its cache to the network with one copy.
package op

import (
	"context"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// Kind names a call. The numbers travel on the stream, so new ones go at the end.
type Kind uint8

// The calls.
const (
	AssocGet Kind = iota
	AssocRange
	AssocTimeRange
	AssocCount
	ObjectGet
	AssocAdd
	AssocDelete
	AssocChangeType
	ObjectAdd
	ObjectUpdate
	ObjectDelete
	AssocUpdate
	ObjectHide
	ObjectUnhide
	ObjectPurge
	AssocIntersect
	AssocUnion
	AssocDifference
	AssocFeed
	ObjectFind
	Traverse
	ShortestPath
	Kinds // the number of kinds
)

var kinds = [Kinds]struct {
	name   string
	writes bool
	body   bool
}{
	AssocGet:        {name: "assoc_get"},
	AssocRange:      {name: "assoc_range"},
	AssocTimeRange:  {name: "assoc_time_range"},
	AssocCount:      {name: "assoc_count"},
	ObjectGet:       {name: "object_get"},
	AssocAdd:        {name: "assoc_add", writes: true},
	AssocDelete:     {name: "assoc_delete", writes: true},
	AssocChangeType: {name: "assoc_change_type", writes: true},
	ObjectAdd:       {name: "object_add", writes: true},
	ObjectUpdate:    {name: "object_update", writes: true},
	ObjectDelete:    {name: "object_delete", writes: true},
	AssocUpdate:     {name: "assoc_update", writes: true},
	ObjectHide:      {name: "object_hide", writes: true},
	ObjectUnhide:    {name: "object_unhide", writes: true},
	ObjectPurge:     {name: "object_purge", writes: true},
	AssocIntersect:  {name: "assoc_intersect", body: true},
	AssocUnion:      {name: "assoc_union", body: true},
	AssocDifference: {name: "assoc_difference", body: true},
	AssocFeed:       {name: "assoc_feed", body: true},
	ObjectFind:      {name: "object_find", body: true},
	Traverse:        {name: "traverse", body: true},
	ShortestPath:    {name: "shortest_path", body: true},
}

// String returns the call's name in routes, batches and metrics.
func (k Kind) String() string { return kinds[k].name }

// Writes reports whether the call may change data.
func (k Kind) Writes() bool { return kinds[k].writes }

// HasBody reports whether the call reads many rows, beside which its encoding costs little. Such a
// call and its reply travel as JSON, in their Body.
func (k Kind) HasBody() bool { return kinds[k].body }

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

// Call has the fields of every call. Each kind uses a few.
type Call struct {
	Kind                      Kind
	IfAbsent, IfNewer, Oldest bool
	Replace                   bool
	ID                        string // of an object, or an association's from
	Type, To, NewType         string
	Props                     string
	Peers                     []string
	Time, High, Low, AsOf     Time
	Limit, Offset             int
	After                     layout.Place // from a cursor
	AfterKey                  string       // likewise
	Key, RequestID            string
	Where, OrderBy            string
	Body                      string
}

// Size is about the bytes that c takes in a request.
func (c *Call) Size() int {
	n := len(c.ID) + len(c.Type) + len(c.To) + len(c.NewType) + len(c.Props) + len(c.After.Peer) +
		len(c.AfterKey) + len(c.Key) + len(c.RequestID) + len(c.Where) + len(c.OrderBy) + len(c.Body)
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
	// Require is the JSON of an atomic batch's requirements.
	Require string
	// RequestID is for an atomic batch. In another, each call has its own.
	RequestID string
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
	size := len(r.Require) + len(r.RequestID)
	for i := range r.Calls {
		size += r.Calls[i].Size()
	}
	if size > valid.MaxRequest {
		return valid.ErrRequestTooLarge
	}
	if len(r.After) > valid.MaxTokens {
		return fault.TooLarge.Errorf("after holds %d tokens, past the limit of %d for a request", len(r.After), valid.MaxTokens)
	}
	return valid.Batch(len(r.Calls))
}

// Result has the fields of every reply.
type Result struct {
	Err                    error
	Created, Deleted, More bool
	Count                  uint64
	Edges                  layout.Edges // in list order, even when read oldest first
	ID, Type, Props        string       // of an object
	Version                uint64
	Token                  kcv.Token
	Key, Job               string
	Body                   string
}

// Size is about the bytes that r takes in a reply.
func (r *Result) Size() int { return len(r.Edges) + len(r.Props) + len(r.Body) }

// Runner runs requests.
type Runner interface {
	// Run fills in one result for each call. If it returns an error, that stands for all of
	// them. It keeps neither argument.
	Run(ctx context.Context, r *Request, results []Result) error
}
