// Package lookup is the read side of the graph: the questions that can be asked of one
// row, and their answers from storage. The cache answers the same questions.
package lookup

import (
	"context"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
)

// Kind is what a Query asks for.
type Kind uint8

// The kinds of Query.
const (
	Vertex Kind = iota // the vertex, in Answer.Vertex
	Count              // the number of edges between Window's times, in Answer.Count
	Range              // the edges in Window, in list order
	Get                // the edges to Peers between Window's times, in the order asked
)

// FirstPage is how many edges to ask for at first, of a list that may be long: what a cache holds of it.
const FirstPage = 1000

// ScanBytes is a MaxBytes for the pages of a list that is read through.
const ScanBytes = 1 << 20

// Query is a question about one row.
type Query struct {
	Kind Kind
	ID   string
	List layout.List
	list.Window
	Peers []string
	Multi bool // whether the list may hold parallel edges
	// Borrows lets a cache answer without a copy. The answer then keeps more than itself in memory, so it must soon be dropped.
	Borrows bool
	// Counted has a Range give what a Count would. Without it, its Answer.Count may heed no bound on time.
	Counted bool

	Where []list.Filter // makes a Count or a Range one of the edges that have these values
	Order list.Filter   // unless zero, sorts a Range by a field, and then as usual
	// AfterKey goes with After in a Range that has an Order.
	AfterKey string

	// Detail bounds the bytes of a Range or a Get. Whoever needs no properties sets Brief.
	list.Detail
}

// Answer answers a Query.
type Answer struct {
	Version uint64 // of the row
	Count   uint64
	Edges   list.Edges
	More    bool // whether a Range goes on past its page; see also TooMany
	Untyped bool // set if it is known that Edges.Plain would change nothing
	Vertex  layout.Vertex
}

// Source answers queries: storage does, and so does a cache in front of it.
type Source interface {
	// Read puts the answer to each query at its index in answers. Different rows may
	// be seen at different moments.
	Read(ctx context.Context, queries []Query, answers []Answer) error
}

// Cache is a Source that may have its answers in memory.
type Cache interface {
	Source
	// Holds reports whether it can answer all the queries without a read. That is a guess: it may change at once.
	Holds(queries []Query) bool
}

// Cached reports whether a source is a Cache that holds some queries.
func Cached(from Source, queries []Query) bool {
	c, ok := from.(Cache)
	return ok && c.Holds(queries)
}
