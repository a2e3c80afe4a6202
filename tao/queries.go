package tao

import (
	"time"

	"github.com/taograph/taograph/graph"
)

// The calls in this file read many rows.

// List names the associations of one type from one id.
type List struct {
	From string `json:"from"`
	Type string `json:"type"`
}

// Include says what to add to each association of a page. All of it is about the id at To.
type Include struct {
	// Object asks for the id's object.
	Object bool `json:"object,omitzero"`
	// Counts asks for the lengths of the id's lists of up to 16 types.
	Counts []string `json:"counts,omitempty"`
	// Linked asks whether each of up to 16 lists holds the id.
	Linked []List `json:"linked,omitempty"`
}

// Included is the answer to an Include, for one association.
type Included = graph.Included

// AssocIntersect returns a page of the first list's associations whose To is in all the other lists
// too: mutual follows, say. It reads only the shortest list, in whose order they come. Of parallel
// associations it returns the one with the least key.
type AssocIntersect struct {
	// Lists holds from 2 to 16 lists.
	Lists []List `json:"lists"`
	// Limit is 100 if zero, and at most 6,000.
	Limit int `json:"limit,omitzero"`
	// Cursor is the NextCursor of the page before.
	Cursor string `json:"cursor,omitzero"`
	// Except, ToWhere, Include and Budget are as in AssocRange.
	Except  []List   `json:"except,omitempty"`
	ToWhere Props    `json:"to_where,omitzero"`
	Include *Include `json:"include,omitzero"`
	Budget  int      `json:"budget,omitzero"`
	// Count asks for the number of associations on all the pages, in the Page's Count, in place of a page.
	// Budget is then as in AssocCount.
	Count bool `json:"count,omitzero"`
	Consistency
}

func (AssocIntersect) isCall() {}

// AssocUnion is like [AssocIntersect] for each To that is in any of the lists. They come one list
// after another, without those that an earlier list holds.
type AssocUnion AssocIntersect

func (AssocUnion) isCall() {}

// AssocDifference is like [AssocIntersect] for each To that is in the first list and in no other,
// in the first list's order.
type AssocDifference AssocIntersect

func (AssocDifference) isCall() {}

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
	// ExceptVia drops from the list Via the ids that any of up to 16 lists holds: muted authors, say.
	ExceptVia []List `json:"except_via,omitempty"`
	// Except, ToWhere, Include and Budget are as in AssocRange.
	Except  []List   `json:"except,omitempty"`
	ToWhere Props    `json:"to_where,omitzero"`
	Include *Include `json:"include,omitzero"`
	Budget  int      `json:"budget,omitzero"`
	Consistency
}

func (AssocFeed) isCall() {}

// AssocTop returns the ids with the longest lists, in a ranking that the schema declares. It always reads from the
// database, and so shows every write acknowledged before it.
type AssocTop struct {
	// Type and Window are the list and the window of the ranking.
	Type   string         `json:"type"`
	Window graph.Duration `json:"window,omitzero"`
	// Limit is 100 if zero, and at most 6,000.
	Limit int `json:"limit,omitzero"`
	Consistency
}

func (AssocTop) isCall() {}

// ObjectFind finds objects by their properties. It always reads from the database, so it needs no
// Consistency, but takes one like every read.
type ObjectFind struct {
	graph.Find
	Consistency
}

func (ObjectFind) isCall() {}

// Traverse walks the graph. It sees each list at one moment, but not all of them at the same one.
type Traverse struct {
	graph.Traversal
	Consistency
}

func (Traverse) isCall() {}

// ShortestPath returns the ids along a path with the fewest edges, or none if there is no path.
type ShortestPath struct {
	graph.Route
	Consistency
}

func (ShortestPath) isCall() {}
