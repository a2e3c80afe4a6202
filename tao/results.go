package tao

import "github.com/taograph/taograph/graph"

// Written is the reply to a write.
type Written struct {
	Token Token `json:"token,omitzero"`
	// Created is set by AssocAdd if the association did not exist, and now does.
	Created bool `json:"created,omitzero"`
	// Deleted is set by AssocDelete, ObjectDelete and ObjectPurge if it did exist, and now does not.
	Deleted bool `json:"deleted,omitzero"`
	// ID is set by ObjectAdd.
	ID string `json:"id,omitzero"`
	// Key is set by AssocAdd, in a type with parallel edges.
	Key string `json:"key,omitzero"`
	// Job, if not empty, is still at the rest of an ObjectDelete, Hide, Unhide or Purge, or of an AssocDeleteRange.
	Job string `json:"job,omitzero"`
	// Values is set by ObjectUpdate and AssocUpdate: each field of their Increment, as this write left it.
	Values Props `json:"values,omitzero"`
}

// Page is part of a list.
type Page struct {
	Assocs []Assoc `json:"assocs"`
	// NextCursor leads to the next page, and is empty on the last. Whatever is written
	// meanwhile, it never repeats or skips an association that stayed in place.
	NextCursor string `json:"next_cursor"`
	// Count is the answer to a set operation that asked for one.
	Count int64 `json:"-"`
}

// Result is the reply to any call, with the fields set that the call's own method returns.
type Result struct {
	// Err is the failure of one call in a batch.
	Err error `json:"-"`
	Written
	Page
	Count  int64  `json:"count,omitzero"`
	Object Object `json:"object,omitzero"`
	// Objects is the page of an ObjectFind, with its cursor in NextCursor.
	Objects   []Object         `json:"objects,omitzero"`
	Traversed *graph.Traversed `json:"traversed,omitzero"`
	Ranked    *graph.Ranked    `json:"ranked,omitzero"`
	Path      []string         `json:"path,omitzero"`
	// Results are those of a Gremlin.
	Results []JSON `json:"results,omitzero"`
}

// BatchResult is the reply to a Batch.
type BatchResult struct {
	Results []Result `json:"results"` // one for each call
	Token   Token    `json:"token"`   // covers all the writes that succeeded
}
