package manual

import (
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// docs/expiry.md.
func _(api tao.API, g *graph.Graph) {
	ttl := new(graph.Duration(time.Hour))
	use(graph.VertexType{TTL: ttl}, graph.EdgeType{TTL: ttl, KeepNewest: &number})
	use(taograph.Options{Clock: clockwork.NewFakeClock()})

	deleted := reply(api.AssocDeleteRange(ctx, tao.AssocDeleteRange{From: text, Type: text, High: when, Low: when, RequestID: text}))
	are[string](&deleted.Job)
	are[int64](reply(api.AssocCount(ctx, tao.AssocCount{From: text, Type: text, High: when, Low: when})))
	use(g.Write(ctx, graph.DeleteEdges{From: text, Type: text, High: when, Low: when}))
}
