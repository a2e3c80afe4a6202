package tao

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao/op"
)

// resultJSON writes the fields that are set, even where they are zero.
type resultJSON struct {
	Code       fault.Code `json:"code,omitzero"`
	Message    string     `json:"message,omitzero"`
	Assocs     *[]Assoc   `json:"assocs,omitzero"`
	NextCursor *string    `json:"next_cursor,omitzero"`
	Count      *int64     `json:"count,omitzero"`
	Object     *Object    `json:"object,omitzero"`
	Objects    *[]Object  `json:"objects,omitzero"`
	Path       *[]string  `json:"path,omitzero"`
	ID         *string    `json:"id,omitzero"`
	Token      *Token     `json:"token,omitzero"`
	Created    *bool      `json:"created,omitzero"`
	Deleted    *bool      `json:"deleted,omitzero"`
	Key        string     `json:"key,omitzero"`
	Job        string     `json:"job,omitzero"`
}

// MarshalJSON returns the body of the HTTP reply to the call, or its code and message.
func (r Result) MarshalJSON() ([]byte, error) {
	if r.Err != nil {
		return json.Marshal(resultJSON{Code: fault.CodeOf(r.Err), Message: r.Err.Error()})
	}
	var out resultJSON
	if r.kind.Writes() {
		out.Token, out.Key, out.Job = &r.Token, r.Key, r.Job
	}
	switch r.kind {
	case op.AssocGet:
		out.Assocs = &r.Assocs
	case op.AssocRange, op.AssocTimeRange, op.AssocIntersect, op.AssocUnion, op.AssocDifference, op.AssocFeed:
		out.Assocs, out.NextCursor = &r.Assocs, &r.NextCursor
	case op.AssocCount:
		out.Count = &r.Count
	case op.ObjectGet:
		out.Object = &r.Object
	case op.AssocAdd:
		out.Created = &r.Created
	case op.AssocDelete, op.ObjectDelete, op.ObjectPurge:
		out.Deleted = &r.Deleted
	case op.ObjectAdd:
		out.ID = &r.ID
	case op.ObjectFind:
		out.Objects, out.NextCursor = &r.Objects, &r.NextCursor
	case op.ShortestPath:
		out.Path = &r.Path
	case op.Traverse:
		return json.Marshal(r.Traversed)
	}
	return json.Marshal(out, asGiven)
}

// asGiven keeps the escapes in properties.
var asGiven = jsontext.PreserveRawStrings(true)

// bodyReply is the reply to a call that travels as JSON.
type bodyReply struct {
	Assocs     []Assoc          `json:"assocs,omitempty"`
	NextCursor string           `json:"next_cursor,omitzero"`
	Objects    []Object         `json:"objects,omitempty"`
	Traversed  *graph.Traversed `json:"traversed,omitzero"`
	Path       []string         `json:"path,omitempty"`
}

func encodeBody[T any](v T) (string, error) {
	b, err := json.Marshal(v, asGiven)
	if err != nil {
		return "", fault.Invalid.Errorf("the call holds text that is not UTF-8, a where that is not JSON, or a time out of range: %w", err)
	}
	return enc.Freeze(b), nil
}

func decodeBody[T any](body string, into *T) error {
	if err := json.Unmarshal([]byte(body), into, json.RejectUnknownMembers(true)); err != nil {
		return fault.Invalid.Errorf("the call uses something that this release lacks: %w", err)
	}
	return nil
}
