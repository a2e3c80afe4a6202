// Package message has the requests and responses of Gremlin Server's protocol, which graphbinary and graphson encode.
package message

import (
	"github.com/google/uuid"

	"github.com/taograph/taograph/gremlin/gtype"
)

// MaxDepth bounds the nesting of a message. It leaves room for what wraps a value of gtype.MaxDepth.
const MaxDepth = 2 * gtype.MaxDepth

// Request is what a driver sends.
type Request struct {
	// ID is set even if the rest could not be read, so that the driver learns why.
	ID            uuid.NullUUID
	Op, Processor string
	Args          *gtype.Map
}

// Arg returns an argument, or nil.
func (r Request) Arg(name string) gtype.Value {
	if r.Args == nil {
		return nil
	}
	v, _ := r.Args.Get(gtype.String(name))
	return v
}

// Status is the code of a response.
type Status int32

// The statuses. After Partial and Authenticate, more responses follow.
const (
	Success            Status = 200
	NoContent          Status = 204
	Partial            Status = 206
	Unauthorized       Status = 401
	Forbidden          Status = 403
	Authenticate       Status = 407
	TooManyRequests    Status = 429
	MalformedRequest   Status = 498
	InvalidArguments   Status = 499
	ServerError        Status = 500
	FailStep           Status = 595
	TemporaryError     Status = 596
	EvaluationError    Status = 597
	Timeout            Status = 598
	SerializationError Status = 599
)

// Response is one of the answers to a request.
type Response struct {
	ID      uuid.NullUUID
	Status  Status
	Message string
	// Attributes and Meta may be nil.
	Attributes, Meta *gtype.Map
	// Data is a List of results, or nil.
	Data gtype.Value
}

// Batch is results that have been encoded one by one, to be a response's Data.
type Batch struct {
	Bytes []byte
	Count int
}

// Substitute gives a value that a driver can read in place of one that it cannot, and otherwise nil. An encoder does not
// ask it about the types that all drivers read.
type Substitute func(gtype.Value) gtype.Value
