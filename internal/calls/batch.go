package calls

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// The traits of a batch are the least that it can have. Each of its calls is then held to its own.
var batch = unary("batch", "Run up to 10,000 calls in order", tenant.Read, op.Reads, ByScope, Brief, runBatch)

// BatchRequest is the body of a batch.
type BatchRequest struct {
	Calls     []Member          `json:"calls"`
	Atomic    bool              `json:"atomic,omitzero"`
	Require   []tao.Requirement `json:"require,omitempty"`
	RequestID string            `json:"request_id,omitzero"`
	tao.Consistency
}

// BatchReply is the reply to a BatchRequest.
type BatchReply struct {
	Results []Outcome `json:"results"`
	Token   tao.Token `json:"token"`
}

// Member is one call of a batch. In JSON it is {NAME: REQUEST}.
type Member struct {
	Row     *Call
	Request tao.Call
}

// Outcome is the reply to a Member, or its failure. In JSON it is that of the call on its own.
type Outcome struct {
	Row   *Call
	Reply any
	Err   error
}

// Failure is the JSON of an error.
type Failure struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
	// Requirement is the index of the one that failed a batch.
	Requirement *int64 `json:"requirement,omitzero"`
	// RetryAfterSeconds stands for the header Retry-After, in the result of one call of a batch.
	RetryAfterSeconds int64 `json:"retry_after_seconds,omitzero"`
}

func runBatch(s Store, ctx context.Context, b BatchRequest) (BatchReply, error) { return b.Run(ctx, s) }

// Run runs the batch.
func (b BatchRequest) Run(ctx context.Context, s tao.API) (BatchReply, error) {
	requests := make([]tao.Call, len(b.Calls))
	for i, m := range b.Calls {
		requests[i] = m.Request
	}
	done, err := s.Batch(ctx, tao.Batch{
		Calls: requests, Atomic: b.Atomic, Require: b.Require, RequestID: b.RequestID, Consistency: b.Consistency,
	})
	outcomes := make([]Outcome, len(done.Results))
	for i, result := range done.Results {
		row := b.Calls[i].Row
		outcomes[i] = Outcome{row, row.reply(requests[i], result), result.Err}
	}
	return BatchReply{outcomes, done.Token}, err
}

// MarshalJSONTo implements json.MarshalerTo.
func (o Outcome) MarshalJSONTo(e *jsontext.Encoder) error { return json.MarshalEncode(e, o.chosen()) }

func (o Outcome) chosen() any {
	if o.Err == nil {
		return o.Reply
	}
	_, wait := fault.RefusalOf(o.Err)
	return Failure{Code: fault.CodeOf(o.Err), Message: o.Err.Error(), RetryAfterSeconds: int64(wait.Seconds())}
}

var errOneCall = fault.Invalid.Errorf(`it must name exactly one call, as in {"assoc_count": {...}}`)

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (m *Member) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	open, err := d.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != '{' || d.PeekKind() == '}' {
		return errOneCall
	}
	name, err := d.ReadToken()
	if err != nil {
		return err
	}
	m.Row = Named(name.String())
	if m.Row == nil || m.Row.Kind == nil {
		return fault.Invalid.Errorf("a batch can hold only %s", Names(func(c *Call) bool { return c.Kind != nil }))
	}
	m.Request = m.Row.NewRequest().(tao.Call)
	if err := json.UnmarshalDecode(d, m.Request); err != nil {
		return err
	}
	end, err := d.ReadToken()
	if err == nil && end.Kind() != '}' {
		return fault.Invalid.Errorf("an item of calls holds one call: give this one an item of its own")
	}
	return err
}
