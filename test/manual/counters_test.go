package manual

import (
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// docs/counters.md.

func _(api tao.API, g *graph.Graph) {
	object := reply(api.ObjectUpdate(ctx, tao.ObjectUpdate{ID: text, Increment: props}))
	assoc := reply(api.AssocUpdate(ctx, tao.AssocUpdate{From: text, Type: text, To: text, Increment: props}))
	are[tao.Props](&object.Values, &assoc.Values)
	reply(api.Batch(ctx, tao.Batch{Require: []tao.Requirement{{From: text, Type: text, CountBelow: new(number)}}}))

	written := g.Write(ctx,
		graph.RequireCount{From: text, Type: text, Below: number},
		graph.UpdateVertex{ID: text, Increment: props},
		graph.UpdateEdge{From: text, Type: text, To: text, Increment: props})
	are[graph.Effect](&written.Effects[0])
	are[string](&written.Effects[0].Values)

	var _, _ error = &tao.RequirementError{Index: number}, &graph.RequirementError{Index: number}
}
