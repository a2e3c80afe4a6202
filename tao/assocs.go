package tao

import (
	"time"
)

// AssocAdd adds an association, with its inverse, or overwrites it.
type AssocAdd struct {
	From string `json:"from"`
	Type string `json:"type"`
	To   string `json:"to"`
	// Time, if zero, is now for a new association, and stays as it is for an existing one.
	Time  time.Time `json:"time,omitzero"`
	Props Props     `json:"props,omitzero"`
	// IfAbsent leaves an existing association alone.
	IfAbsent bool `json:"if_absent,omitzero"`
	// IfNewer does nothing if the existing association or a remembered delete is later than
	// Time, so that events may arrive in any order.
	IfNewer bool `json:"if_newer,omitzero"`
	// AsOf, unless zero, makes the write a copy of what another system had at that time. It becomes the
	// UpdateTime, and does nothing if the association has been changed or deleted since. The type needs tombstones.
	AsOf time.Time `json:"as_of,omitzero"`
	// Key tells parallel edges apart, in a type with multiplicity multi. If empty there, it is generated.
	Key string `json:"key,omitzero"`
	// RequestID, unless empty, makes the write take effect once, however often it is sent in 24 hours.
	RequestID string `json:"request_id,omitzero"`
}

func (AssocAdd) isCall() {}

// AssocDelete deletes an association, with its inverse, if it exists.
type AssocDelete struct {
	From string `json:"from"`
	Type string `json:"type"`
	To   string `json:"to"`
	// Time is when the delete happened, now if zero. A type with tombstones remembers it.
	Time time.Time `json:"time,omitzero"`
	// IfNewer leaves alone an association that is later than Time. Such a delete is always remembered:
	// for a week, if the type has no tombstones.
	IfNewer   bool      `json:"if_newer,omitzero"`
	AsOf      time.Time `json:"as_of,omitzero"`      // as in AssocAdd, in place of Time
	Key       string    `json:"key,omitzero"`        // of a parallel edge
	RequestID string    `json:"request_id,omitzero"` // as in AssocAdd
}

func (AssocDelete) isCall() {}

// AssocDeleteRange deletes the associations of a list between two times, as [graph.DeleteEdges] describes.
type AssocDeleteRange struct {
	From string `json:"from"`
	Type string `json:"type"`
	// High and Low, unless zero, are inclusive bounds on time. Without either, the whole list goes.
	High      time.Time `json:"high,omitzero"`
	Low       time.Time `json:"low,omitzero"`
	RequestID string    `json:"request_id,omitzero"` // as in AssocAdd
}

func (AssocDeleteRange) isCall() {}

// AssocChangeType moves an association to another type with its time and properties, over
// any of that type between the same ends. A missing one is ErrNotFound.
type AssocChangeType struct {
	From      string `json:"from"`
	Type      string `json:"type"`
	To        string `json:"to"`
	NewType   string `json:"new_type"`
	Key       string `json:"key,omitzero"`        // of a parallel edge
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (AssocChangeType) isCall() {}

// AssocGet returns those of the associations to up to 6,000 ids that exist, in the order asked.
type AssocGet struct {
	From string   `json:"from"`
	Type string   `json:"type"`
	To   []string `json:"to"`
	// High and Low, unless zero, are inclusive bounds on time.
	High time.Time `json:"high,omitzero"`
	Low  time.Time `json:"low,omitzero"`
	// Key picks one parallel edge to each id. Without it they all come, in the order of their keys.
	Key string `json:"key,omitzero"`
	Consistency
}

func (AssocGet) isCall() {}

// AssocRange returns a page of a list. A list runs newest first, and by To among equal times.
type AssocRange struct {
	From string `json:"from"`
	Type string `json:"type"`
	// Limit is 100 if zero, and at most 6,000.
	Limit int `json:"limit,omitzero"`
	// Offset skips associations, past the Cursor if there is one. It costs as much as
	// reading them, so page with a cursor.
	Offset int `json:"offset,omitzero"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitzero"`
	// OldestFirst reads the list in exactly the opposite order.
	OldestFirst bool `json:"oldest_first,omitzero"`
	// Where keeps the associations with these values, as {"status": "open"}, in fields that are
	// filters of the type. null stands for a missing field.
	Where Props `json:"where,omitzero"`
	// OrderBy sorts the list by such a field first, those that lack it before the others.
	OrderBy string `json:"order_by,omitzero"`
	// Descending is OldestFirst, by the name that suits an OrderBy.
	Descending bool `json:"descending,omitzero"`
	// Except drops the associations whose To is in any of up to 16 lists.
	Except []List `json:"except,omitempty"`
	// ToWhere keeps those whose To has an object that meets these conditions, which are as in ObjectFind.
	// An id without an object is like one whose object has no fields.
	ToWhere Props `json:"to_where,omitzero"`
	// Include fills in the Included of each association.
	Include *Include `json:"include,omitzero"`
	// Budget is how many associations the call may look at: 100,000 if zero, and at most 10,000,000. A page that
	// reaches it ends early, even empty, with a cursor.
	Budget int `json:"budget,omitzero"`
	Consistency
}

func (AssocRange) isCall() {}

// AssocTimeRange returns a page of the part of a list between two times.
type AssocTimeRange struct {
	From string `json:"from"`
	Type string `json:"type"`
	// High and Low, unless zero, are inclusive bounds on time.
	High time.Time `json:"high,omitzero"`
	Low  time.Time `json:"low,omitzero"`
	// Limit is 100 if zero, and at most 6,000.
	Limit int `json:"limit,omitzero"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitzero"`
	Where  Props  `json:"where,omitzero"` // as in AssocRange
	// Except, ToWhere, Include and Budget are as in AssocRange.
	Except  []List   `json:"except,omitempty"`
	ToWhere Props    `json:"to_where,omitzero"`
	Include *Include `json:"include,omitzero"`
	Budget  int      `json:"budget,omitzero"`
	Consistency
}

func (AssocTimeRange) isCall() {}

// AssocCount returns the length of a list, or of its part between two times. With no Where, or one of one field, it
// costs about the same for any length.
type AssocCount struct {
	From  string `json:"from"`
	Type  string `json:"type"`
	Where Props  `json:"where,omitzero"` // as in AssocRange
	// High and Low, unless zero, are inclusive bounds on time.
	High time.Time `json:"high,omitzero"`
	Low  time.Time `json:"low,omitzero"`
	// Except and ToWhere are as in AssocRange. With either, the count looks at associations.
	Except  []List `json:"except,omitempty"`
	ToWhere Props  `json:"to_where,omitzero"`
	// Budget is how many it may look at: 1,000,000 if zero, and at most 10,000,000. Past it the call is ErrTooLarge.
	Budget int `json:"budget,omitzero"`
	Consistency
}

func (AssocCount) isCall() {}

// AssocUpdate sets each field of Props in an association, or removes it where the value is null. A
// missing association is ErrNotFound.
type AssocUpdate struct {
	From  string `json:"from"`
	Type  string `json:"type"`
	To    string `json:"to"`
	Props Props  `json:"props,omitzero"`
	// Increment is as in ObjectUpdate.
	Increment Props `json:"increment,omitzero"`
	// Time, unless zero, moves the association in its lists.
	Time      time.Time `json:"time,omitzero"`
	Key       string    `json:"key,omitzero"`        // of a parallel edge
	RequestID string    `json:"request_id,omitzero"` // as in AssocAdd
}

func (AssocUpdate) isCall() {}
