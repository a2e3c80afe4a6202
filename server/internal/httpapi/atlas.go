package httpapi

import (
	"cmp"
	"context"
	"net/http"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/server/internal/atlas"
	"github.com/taograph/taograph/server/internal/decode"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

func (a *adapter) serveAtlas(w http.ResponseWriter, r *http.Request) {
	ctx := tenant.With(r.Context(), cmp.Or(dispatch.OwnTenant(r.Context()), tenant.Default))
	host := &atlasHost{adapter: a}
	defer func() { host.lease.Close() }()
	atlas.New(host).ServeHTTP(w, r.WithContext(ctx))
}

// atlasHost gives one request of Atlas's the keys, the memory, the metrics and the log of the other calls.
type atlasHost struct {
	*adapter
	// These are set by Run.
	call  *calls.Call
	lease *memory.Lease
}

type catalogKey struct{}

func (h *atlasHost) Run(r *http.Request, route atlas.Route, serve func(context.Context) error) error {
	c := &calls.Call{
		Name: route.Call(), Role: tenant.Role(route.Access),
		Effect: op.Grows, Placement: calls.OnLeader, Duration: calls.Brief,
	}
	if route.Access == atlas.Read {
		c.Effect = op.Reads
	}
	h.call, h.lease = c, h.Lease(r.Context(), tenant.From(r.Context()))
	return h.Serve(memory.With(r.Context(), h.lease), c, nil, func(ctx context.Context, s calls.Store) error {
		return serve(context.WithValue(ctx, catalogKey{}, s.Catalog()))
	})
}

func (*atlasHost) Catalog(ctx context.Context) catalog.API {
	return ctx.Value(catalogKey{}).(catalog.API)
}

func (h *atlasHost) ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	ctx := memory.With(r.Context(), h.lease)
	body, err := h.readBody(h.call, w, r.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	return body, decode.TakeForJSON(ctx, body)
}

func (*atlasHost) WriteJSON(w http.ResponseWriter, status int, reply any) {
	writeJSON(w, status, reply)
}
