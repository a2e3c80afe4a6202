package plan

import (
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
)

// Writer is a run's transaction, as the steps that write see it.
type Writer interface {
	Write(context.Context, Write) error
	// Label and Side return the type of a name, which they declare if there is none and the caller may.
	Label(ctx context.Context, name string) (*types.Label, error)
	Side(ctx context.Context, name string) (types.Side, error)
	// NewID returns an id for a vertex, or a key for an edge.
	NewID() string
	// Now returns the time of a new edge, in microseconds.
	Now() int64
}

// Write is one change of a transaction.
type Write struct {
	Op graph.Op
	// Bytes is the size of its properties, and Drops is set if it only takes something away.
	Bytes int
	Drops bool
}

// Dropped reports whether the run has dropped an element, or an end of an edge.
func (c *Compiler) Dropped(element gtype.Value) bool {
	if len(c.dropped) == 0 {
		return false
	}
	switch e := element.(type) {
	case *gtype.Vertex:
		return c.dropped[c.Key(e)]
	case *gtype.Edge:
		return c.dropped[c.Key(e)] || c.Dropped(&gtype.Vertex{ID: e.From}) || c.Dropped(&gtype.Vertex{ID: e.To})
	}
	return false
}

// SetDropped notes that the run has dropped an element, or has added it again.
func (c *Compiler) SetDropped(element gtype.Value, dropped bool) {
	if c.dropped == nil {
		c.dropped = map[traverse.Key]bool{}
	}
	if dropped {
		c.dropped[c.Key(element)] = true
	} else {
		delete(c.dropped, c.Key(element))
	}
}
