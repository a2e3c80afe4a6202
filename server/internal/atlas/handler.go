package atlas

import (
	"context"
	"net/http"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tenant"
)

// Host is what the server that mounts a handler does for it.
type Host interface {
	// Run is around every request, before its body is read. The context of r names the tenant and the
	// user. Run may refuse the request, or call serve with that context or another.
	Run(r *http.Request, route Route, serve func(context.Context) error) error
	// Catalog returns the catalogue for the context that Run gave to serve.
	Catalog(context.Context) catalog.API
	// ReadBody returns the body, decompressed and within the limit of a request.
	ReadBody(http.ResponseWriter, *http.Request) ([]byte, error)
	WriteJSON(w http.ResponseWriter, status int, reply any)
}

type handler struct {
	host Host
}

// New returns the handler of the URLs that [Serves] admits. A request's context names the user, and the
// tenant for a path that names none.
func New(host Host) http.Handler { return handler{host} }

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	tenantName, path := split(r.URL)
	if tenantName != "" {
		r = r.WithContext(tenant.With(r.Context(), tenantName))
	}
	route, names := find(r.Method, path)
	var reply any
	err := h.host.Run(r, route, func(ctx context.Context) (err error) {
		if route.serve == nil {
			return notServed(r)
		}
		q := &request{ctx: ctx, catalog: h.host.Catalog(ctx), names: names}
		if q.params, err = parseParams(r.URL.RawQuery); err != nil {
			return err
		}
		if q.body, err = h.host.ReadBody(w, r); err != nil {
			return err
		}
		reply, err = route.serve(q)
		return err
	})
	switch {
	case err != nil:
		code := codeOf(err)
		wire.Advise(w.Header(), err)
		h.host.WriteJSON(w, code.status(), errorReply{code, err.Error()})
	case reply == nil:
		w.WriteHeader(http.StatusNoContent)
	default:
		h.host.WriteJSON(w, http.StatusOK, reply)
	}
}
