package tao

import (
	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/op"
)

// resultJSON writes the fields that are set, even where they are zero.
type resultJSON struct {
	Code       fault.Code `json:"code,omitzero"`
	Message    string     `json:"message,omitzero"`
	Assocs     *[]Assoc   `json:"assocs,omitzero"`
	NextCursor *string    `json:"next_cursor,omitzero"`
	Count      *int64     `json:"count,omitzero"`
	Object     *Object    `json:"object,omitzero"`
	ID         *string    `json:"id,omitzero"`
	Token      *Token     `json:"token,omitzero"`
	Created    *bool      `json:"created,omitzero"`
	Deleted    *bool      `json:"deleted,omitzero"`
}

// MarshalJSON returns the body of the HTTP reply to the call, or its code and message.
func (r Result) MarshalJSON() ([]byte, error) {
	if r.Err != nil {
		return json.Marshal(resultJSON{Code: fault.CodeOf(r.Err), Message: r.Err.Error()})
	}
	var out resultJSON
	if r.kind.Writes() {
		out.Token = &r.Token
	}
	switch r.kind {
	case op.AssocGet:
		out.Assocs = &r.Assocs
	case op.AssocRange, op.AssocTimeRange:
		out.Assocs, out.NextCursor = &r.Assocs, &r.NextCursor
	case op.AssocCount:
		out.Count = &r.Count
	case op.ObjectGet:
		out.Object = &r.Object
	case op.AssocAdd:
		out.Created = &r.Created
	case op.AssocDelete, op.ObjectDelete:
		out.Deleted = &r.Deleted
	case op.ObjectAdd:
		out.ID = &r.ID
	}
	return json.Marshal(out)
}
