package httpapi

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/server/internal/gremlinapi"
	"github.com/taograph/taograph/tenant"
)

// gremlinRoutes take a WebSocket or a POST. Gremlin Server takes a POST at any path, and its manual uses /.
var gremlinRoutes = []string{"/gremlin", "/t/{tenant}/gremlin", "POST /{$}"}

func isWebSocket(r *http.Request) bool {
	return strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Upgrade"), ",")), "websocket")
}

func (a *adapter) serveGremlin(w http.ResponseWriter, r *http.Request) {
	if !isWebSocket(r) {
		r.SetPathValue("tenant", gremlinapi.Tenant(r.Context(), r.PathValue("tenant")))
		a.only(http.MethodPost, a.permit(gremlinapi.Call, a.serveGremlinPost))(w, r)
	} else if err := a.GremlinHandler.ServeSocket(w, r, r.PathValue("tenant")); err != nil {
		a.refuse(w, err)
	}
}

var errGremlinQuery = fault.Invalid.Errorf(`Gremlin takes nothing after ? in its URL: send {"gremlin": "..."} as the body`)

func (a *adapter) serveGremlinPost(w http.ResponseWriter, r *http.Request) {
	lease := a.Lease(r.Context(), tenant.From(r.Context()))
	defer lease.Close()
	ctx := memory.With(r.Context(), lease)
	var body []byte
	err := errGremlinQuery
	if r.URL.RawQuery == "" {
		body, err = a.readBody(gremlinapi.Call, w, r.WithContext(ctx))
	}
	if err != nil {
		lease.Close()
		refuseUnread(w, r, a.Unread(ctx, tenant.From(ctx), err))
		return
	}
	err = a.GremlinHandler.Post(ctx, r.Header, body, func(mediaType string, reply []byte) {
		startReply(w)
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
		_, _ = w.Write(reply) // fails only if the client has gone
	})
	if err != nil {
		writeError(w, err)
	}
}
