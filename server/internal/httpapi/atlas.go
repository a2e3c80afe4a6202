package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/server/internal/atlas"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

func (a *adapter) serveAtlas(w http.ResponseWriter, r *http.Request) {
	ctx := tenant.With(r.Context(), cmp.Or(dispatch.OwnTenant(r.Context()), tenant.Default))
	atlas.New(atlasHost{a.Dispatcher}).ServeHTTP(w, r.WithContext(ctx))
}

// atlasHost gives Atlas's routes the keys, the metrics and the log of the other calls.
type atlasHost struct{ d *dispatch.Dispatcher }

type catalogKey struct{}

func (h atlasHost) Run(r *http.Request, route atlas.Route, serve func(context.Context) error) error {
	c := &calls.Call{
		Name: route.Call(), Role: tenant.Role(route.Access),
		Effect: op.Grows, Placement: calls.OnLeader, Duration: calls.Brief,
	}
	if route.Access == atlas.Read {
		c.Effect = op.Reads
	}
	return h.d.Serve(r.Context(), c, nil, func(ctx context.Context, s calls.Store) error {
		return serve(context.WithValue(ctx, catalogKey{}, s.Catalog()))
	})
}

func (atlasHost) Catalog(ctx context.Context) catalog.API {
	return ctx.Value(catalogKey{}).(catalog.API)
}

func (atlasHost) ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	bare := *r
	bare.URL = &url.URL{} // readBody refuses a query, which these routes have
	return readBody(w, &bare)
}

func (atlasHost) WriteJSON(w http.ResponseWriter, status int, reply any) { writeJSON(w, status, reply) }
