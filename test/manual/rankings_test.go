package manual

import (
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// The call
func _(api tao.API) {
	ranked := reply(api.AssocTop(ctx, tao.AssocTop{Type: text, Window: graph.Duration(time.Hour), Limit: number, Consistency: fresh}))
	are[time.Time](&ranked.AsOf)
	for _, one := range ranked.Top {
		are[string](&one.ID)
		are[int64](&one.Count)
	}
}
