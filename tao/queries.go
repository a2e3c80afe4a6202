package tao

import (
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao/op"
)

// The calls in this file read many rows.

func flattenBody[T any](kind op.Kind, call T, consistency Consistency, c *op.Call, r *op.Request) (err error) {
	consistency.addTo(r)
	*c = op.Call{Kind: kind}
	c.Body, err = encodeBody(call)
	return err
}

// List names the associations of one type from one id.
type List struct {
	From string `json:"from"`
	Type string `json:"type"`
}

// AssocIntersect returns a page of the first list's associations whose To is in all the other lists
// too: mutual follows, say. It reads only the shortest list, in whose order they come. Of parallel
// associations it returns the one with the least key.
type AssocIntersect struct {
	// Lists holds from 2 to 16 lists.
	Lists []List `json:"lists"`
	// Limit is 100 if zero, and at most 6,000. A page may be shorter, even empty, and still have a
	// cursor: one call looks at no more than 100,000 associations.
	Limit int `json:"limit,omitzero"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitzero"`
	Consistency
}

func (a AssocIntersect) flatten(c *op.Call, r *op.Request) error {
	return flattenBody(op.AssocIntersect, a, a.Consistency, c, r)
}

// AssocUnion is like [AssocIntersect] for each To that is in any of the lists. They come one list
// after another, without those that an earlier list holds.
type AssocUnion AssocIntersect

func (a AssocUnion) flatten(c *op.Call, r *op.Request) error {
	return flattenBody(op.AssocUnion, a, a.Consistency, c, r)
}

// AssocDifference is like [AssocIntersect] for each To that is in the first list and in no other,
// in the first list's order.
type AssocDifference AssocIntersect

func (a AssocDifference) flatten(c *op.Call, r *op.Request) error {
	return flattenBody(op.AssocDifference, a, a.Consistency, c, r)
}

// AssocFeed returns a page of the newest associations of a Type from all the ids in one list: the
// posts of everyone that From follows, say. Among equal times they come by From, and then by To.
type AssocFeed struct {
	From string `json:"from"`
	// Via is the type of From's list, which may hold up to 100,000 associations.
	Via  string `json:"via"`
	Type string `json:"type"`
	// High and Low, unless zero, are inclusive bounds on time.
	High  time.Time `json:"high,omitzero"`
	Low   time.Time `json:"low,omitzero"`
	Where Props     `json:"where,omitzero"` // as in AssocRange, on Type
	// Limit is 100 if zero, and at most 6,000.
	Limit int `json:"limit,omitzero"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitzero"`
	Consistency
}

func (a AssocFeed) flatten(c *op.Call, r *op.Request) error {
	return flattenBody(op.AssocFeed, a, a.Consistency, c, r)
}

// ObjectFind finds objects by their properties. It always reads from the database, so it needs no
// Consistency, but takes one like every read.
type ObjectFind struct {
	graph.Find
	Consistency
}

func (o ObjectFind) flatten(c *op.Call, r *op.Request) error {
	return flattenBody(op.ObjectFind, o, o.Consistency, c, r)
}

// Traverse walks the graph. It sees each list at one moment, but not all of them at the same one.
type Traverse struct {
	graph.Traversal
	Consistency
}

func (t Traverse) flatten(c *op.Call, r *op.Request) error {
	return flattenBody(op.Traverse, t, t.Consistency, c, r)
}

// ShortestPath returns the ids along a path with the fewest edges, or none if there is no path.
type ShortestPath struct {
	graph.Route
	Consistency
}

func (s ShortestPath) flatten(c *op.Call, r *op.Request) error {
	return flattenBody(op.ShortestPath, s, s.Consistency, c, r)
}
