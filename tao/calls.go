package tao

import (
	"cmp"
	"time"

	"github.com/taograph/taograph/internal/op"
	"github.com/taograph/taograph/internal/valid"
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
}

func (a AssocAdd) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.AssocAdd, ID: a.From, Type: a.Type, To: a.To, Props: string(a.Props), IfAbsent: a.IfAbsent, IfNewer: a.IfNewer}
	return flatTime("time", a.Time, &c.Time)
}

// AssocDelete deletes an association, with its inverse, if it exists.
type AssocDelete struct {
	From string `json:"from"`
	Type string `json:"type"`
	To   string `json:"to"`
	// Time is when the delete happened, now if zero. A type with tombstones remembers it.
	Time time.Time `json:"time,omitzero"`
	// IfNewer leaves alone an association that is later than Time.
	IfNewer bool `json:"if_newer,omitzero"`
}

func (a AssocDelete) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.AssocDelete, ID: a.From, Type: a.Type, To: a.To, IfNewer: a.IfNewer}
	return flatTime("time", a.Time, &c.Time)
}

// AssocChangeType moves an association to another type with its time and properties, over
// any of that type between the same ends. A missing one is ErrNotFound.
type AssocChangeType struct {
	From    string `json:"from"`
	Type    string `json:"type"`
	To      string `json:"to"`
	NewType string `json:"new_type"`
}

func (a AssocChangeType) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.AssocChangeType, ID: a.From, Type: a.Type, To: a.To, NewType: a.NewType}
	return nil
}

// AssocGet returns those of the associations to up to 6,000 ids that exist, in the order asked.
type AssocGet struct {
	From string   `json:"from"`
	Type string   `json:"type"`
	To   []string `json:"to"`
	// High and Low, unless zero, are inclusive bounds on time.
	High time.Time `json:"high,omitzero"`
	Low  time.Time `json:"low,omitzero"`
	Consistency
}

func (a AssocGet) flatten(c *op.Call, r *op.Request) error {
	*c = op.Call{Kind: op.AssocGet, ID: a.From, Type: a.Type, Peers: a.To}
	a.addTo(r)
	return cmp.Or(flatTime("high", a.High, &c.High), flatTime("low", a.Low, &c.Low))
}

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
	Consistency
}

func (a AssocRange) flatten(c *op.Call, r *op.Request) error {
	*c = op.Call{Kind: op.AssocRange, ID: a.From, Type: a.Type, Limit: a.Limit, Offset: a.Offset, Oldest: a.OldestFirst}
	a.addTo(r)
	return readCursor(a.Cursor, c)
}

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
	Consistency
}

func (a AssocTimeRange) flatten(c *op.Call, r *op.Request) error {
	*c = op.Call{Kind: op.AssocTimeRange, ID: a.From, Type: a.Type, Limit: a.Limit}
	a.addTo(r)
	return cmp.Or(flatTime("high", a.High, &c.High), flatTime("low", a.Low, &c.Low), readCursor(a.Cursor, c))
}

// AssocCount returns the length of a list, at the same cost for any length.
type AssocCount struct {
	From string `json:"from"`
	Type string `json:"type"`
	Consistency
}

func (a AssocCount) flatten(c *op.Call, r *op.Request) error {
	*c = op.Call{Kind: op.AssocCount, ID: a.From, Type: a.Type}
	a.addTo(r)
	return nil
}

// ObjectAdd adds an object. An id that has one already is ErrConflict.
type ObjectAdd struct {
	// ID, if empty, is generated. Generated ids sort by time.
	ID    string `json:"id,omitzero"`
	Type  string `json:"type"`
	Props Props  `json:"props,omitzero"`
}

func (o ObjectAdd) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.ObjectAdd, ID: o.ID, Type: o.Type, Props: string(o.Props)}
	return nil
}

// ObjectGet returns an object. A missing one is ErrNotFound.
type ObjectGet struct {
	ID string `json:"id"`
	Consistency
}

func (o ObjectGet) flatten(c *op.Call, r *op.Request) error {
	*c = op.Call{Kind: op.ObjectGet, ID: o.ID}
	o.addTo(r)
	return nil
}

// ObjectUpdate sets each field of Props in an object, or removes it where the value is
// null. A missing object is ErrNotFound.
type ObjectUpdate struct {
	ID    string `json:"id"`
	Props Props  `json:"props"`
}

func (o ObjectUpdate) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.ObjectUpdate, ID: o.ID, Props: string(o.Props)}
	return nil
}

// ObjectDelete deletes an object, if it exists. Its associations stay.
type ObjectDelete struct {
	ID string `json:"id"`
}

func (o ObjectDelete) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.ObjectDelete, ID: o.ID}
	return nil
}

// Batch is up to 10,000 calls in one request. A read in it shows the writes before it.
type Batch struct {
	Calls []Call
	// Atomic commits all the calls or none. They must all be writes.
	Atomic bool
	// Consistency is for every read in the batch, as is that of each one of them.
	Consistency
}
