package manual

import (
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// docs/social-app.md and examples/social.
func _(api tao.API) {
	are[string](new(graph.NewID()))
	page := reply(api.AssocRange(ctx, tao.AssocRange{Include: &tao.Include{Object: flag, Counts: texts, Linked: []tao.List{}}}))
	are[map[string]int64](&page.Assocs[0].Counts)
	are[[]bool](&page.Assocs[0].Linked)
	are[*tao.Object](&page.Assocs[0].Object)
}
