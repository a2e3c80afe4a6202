package graph

import (
	"context"
	"iter"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/valid"
)

// What the import of a table needs beyond the public calls.

// cutOverSchema is applied by the first edge that needs it, since an application's key may not change the schema.
var cutOverSchema = Schema{Edges: map[string]EdgeType{valid.CutOverType: {}}}

func recordsCutOver(op Op) bool {
	put, isPut := op.(*putEdge)
	return isPut && put.Type == valid.CutOverType
}

// EdgeSelection names some edges of a type or an inverse. With Type alone, it is all that are in sight.
type EdgeSelection struct {
	Type string `json:"type"`
	// ID, unless empty, takes the edges that leave or reach an id, hidden or not, but for those in sight that reach it one way.
	ID string `json:"id,omitzero"`
	// Hidden takes only the edges that are out of sight.
	Hidden bool `json:"hidden,omitzero"`
}

// SelectedEdges is [Graph.Edges] for a selection. With an ID or Hidden, they come in no set order.
func (g *Graph) SelectedEdges(ctx context.Context, s EdgeSelection) iter.Seq2[Edge, error] {
	if s == (EdgeSelection{Type: s.Type}) {
		return g.Edges(ctx, s.Type)
	}
	return viewed(ctx, g, func(v view, yield func(Edge) bool) error { return v.selectedEdges(ctx, s, yield) })
}

func (v view) selectedEdges(ctx context.Context, s EdgeSelection, yield func(Edge) bool) error {
	side, err := v.types.Side(s.Type)
	if err != nil {
		return err
	}
	ids := []string{s.ID}
	if s.ID == "" {
		ids, err = v.markedIDs(ctx)
	} else {
		err = valid.ID("id", s.ID)
	}
	if err != nil {
		return err
	}
	done := map[string]bool{}
	for _, near := range ids { // a parked edge is stored with both of its ends
		for it, err := range v.items(ctx, near+"\x00", near+"\x01") {
			if err != nil {
				return err
			}
			far, _ := layout.SplitPeer(it.edge.Peer)
			repeated := done[far] || far == near && it.list.Incoming()
			if it.list.Type() != side.ID || repeated || s.Hidden && !it.list.Parked() {
				continue
			}
			if !yield(it.readAs(side, s.Type)) {
				return nil
			}
		}
		done[near] = true
	}
	return nil
}

// readAs gives an edge as Graph.Edges would, whichever of its halves the item is.
func (it item) readAs(side types.Side, name string) Edge {
	e := edgeOf(it.id, name, it.edge)
	if it.list.Incoming() != side.Reversed || side.Symmetric && e.To < e.From {
		e.From, e.To = e.To, e.From
	}
	return e
}

func (v view) markedIDs(ctx context.Context) (ids []string, _ error) {
	for c, err := range v.Scan(ctx, marksRow.Store, marksRow.Key, marksRow.Key+"\x00") {
		if err != nil {
			return nil, err
		}
		if c.Column != "" {
			ids = append(ids, c.Column)
		}
	}
	return ids, nil
}
