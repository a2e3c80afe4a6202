package query

import (
	"context"
	"time"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// Gremlin answers the call gremlin.
func Gremlin(ctx context.Context, env op.Env, in tao.Gremlin) (result tao.Result, err error) {
	var parsed memory.Holding
	defer parsed.Release(ctx)
	r := gremlin.Request{Budget: in.Budget, Timeout: time.Duration(in.Timeout), Form: gremlin.JSON}
	if in.Text {
		r.Form = gremlin.Text
	}
	if r.Script, err = gremlin.ParseJSON(ctx, in.Query, in.Bindings, &parsed); err != nil {
		return result, err
	}
	result.Results = []tao.JSON{}
	err = env.Gremlin(ctx, r, func(batch []gtype.Traverser) error {
		for _, t := range batch {
			for range t.Bulk {
				result.Results = append(result.Results, tao.JSON(t.Value.(gtype.String)))
			}
		}
		return nil
	})
	return result, err
}
