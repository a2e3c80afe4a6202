package graph

import (
	"context"

	"github.com/taograph/taograph/graph/layout"
)

// IDs returns every id that has a row, in order.
func (g *Graph) IDs(ctx context.Context) (ids []string, _ error) {
	for c, err := range g.parts.Rows(g.parts.First.Schema.Get()).Scan(ctx, layout.EdgeStore, "", "") {
		if err != nil {
			return nil, err
		}
		if id, _, _ := layout.SplitKey(c.Key); len(ids) == 0 || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
