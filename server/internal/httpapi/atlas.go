package server

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/server/internal/atlas"
	"github.com/taograph/taograph/tenant"
)

func (s *Server) serveAtlas(w http.ResponseWriter, r *http.Request) {
	ctx := tenant.With(r.Context(), cmp.Or(ownTenant(r.Context()), tenant.Default))
	atlas.New(atlasHost{s.handler}).ServeHTTP(w, r.WithContext(ctx))
}

// atlasHost gives Atlas's routes the keys, the metrics and the log of the other calls.
type atlasHost struct{ metered *metered }

func (h atlasHost) Run(r *http.Request, route atlas.Route, serve func(context.Context) error) error {
	return h.metered.admin(r.Context(), task{name: route.Call(), role: tenant.Role(route.Access), effect: route.Access != atlas.Read}, serve)
}

func (atlasHost) Catalog(ctx context.Context) catalog.API { return storeOf(ctx).Catalog() }

func (atlasHost) ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	bare := *r
	bare.URL = &url.URL{} // readBody refuses a query, which these routes have
	return readBody(w, &bare)
}

func (atlasHost) WriteJSON(w http.ResponseWriter, status int, reply any) { writeJSON(w, status, reply) }
