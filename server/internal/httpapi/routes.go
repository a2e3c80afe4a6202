// Package httpapi serves the table of calls as HTTP with JSON, and beside it OpenAPI, Atlas's routes, Gremlin's,
// the console, health and metrics.
package httpapi

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"net/url"
	"path"
	"strings"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/fdlimit"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/atlas"
	"github.com/taograph/taograph/server/internal/console"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/server/internal/gremlinapi"
	"github.com/taograph/taograph/tenant"
)

// Options say what an HTTP address serves, and how.
type Options struct {
	TLS *tls.Config
	// Pprof adds Go's profiles.
	Pprof bool
	// GremlinHandler is needed by New.
	GremlinHandler *gremlinapi.Handler
}

type adapter struct {
	*dispatch.Dispatcher
	Options
}

// public is the role of a page that shows nothing of a store, and so needs no key.
const public tenant.Role = "public"

// page is a GET route that is no call. One that serves a tenant's data checks for that tenant itself.
type page struct {
	pattern string
	role    tenant.Role
	serve   http.HandlerFunc
}

// probes are on both HTTP addresses.
func (a *adapter) probes() []page {
	return []page{
		{"/healthz", public, text("ok\n")},
		{"/readyz", public, a.serveReady},
		{"/metrics", tenant.Operator, a.serveMetrics},
	}
}

func (a *adapter) pages() []page {
	files := console.Handler().ServeHTTP
	pages := append(a.probes(),
		page{"/{$}", public, files},
		page{"/console/{file...}", public, files},
		page{"/console/session", tenant.Read, a.serveSession},
		page{"/console/load", tenant.Read, a.serveLoad},
		page{"/openapi.json", public, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, openAPI()) }},
	)
	if a.Pprof {
		// Not pprof.Cmdline: the arguments may hold a database's password.
		pages = append(pages,
			page{"/debug/pprof/{name...}", tenant.Operator, pprof.Index},
			page{"/debug/pprof/profile", tenant.Operator, pprof.Profile},
			page{"/debug/pprof/trace", tenant.Operator, pprof.Trace},
		)
	}
	return pages
}

// routeOf returns the pattern of a call's route.
func routeOf(c *calls.Call) string {
	if c.Placement == calls.Global {
		return "/v1/" + c.Name
	}
	return "/v1/tenants/{tenant}/" + c.Name
}

// New returns a server of all routes.
func New(d *dispatch.Dispatcher, o Options) *http.Server {
	a := &adapter{d, o}
	mux := http.NewServeMux()
	for _, c := range calls.Table {
		mux.Handle(routeOf(c), a.only(http.MethodPost, a.permit(c, func(w http.ResponseWriter, r *http.Request) { a.serve(c, w, r) })))
	}
	for _, p := range a.pages() {
		if p.role != public {
			p.serve = a.permit(&calls.Call{Role: p.role, Placement: calls.Global}, p.serve)
		}
		mux.Handle(p.pattern, a.only(http.MethodGet, p.serve))
	}
	for _, pattern := range gremlinRoutes {
		mux.HandleFunc(pattern, a.serveGremlin)
	}
	mux.HandleFunc("/v1/tenants/{tenant}/{call}", func(w http.ResponseWriter, r *http.Request) {
		a.refuse(w, noCall(r.PathValue("call")))
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { a.refuse(w, noRoute(r)) })
	return a.httpServer(func(w http.ResponseWriter, r *http.Request) {
		r = r.WithContext(a.Identify(r.Context(), r.Header.Get("Authorization")))
		switch {
		case atlas.Serves(r.URL):
			a.serveAtlas(w, r)
		case path.Clean(r.URL.Path) != r.URL.Path && r.URL.Path != "/debug/pprof/": // which the mux would answer with a redirect
			a.refuse(w, noRoute(r))
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// NewMetrics returns a server of the probes alone, which asks for no key.
func NewMetrics(d *dispatch.Dispatcher, o Options) *http.Server {
	a := &adapter{d, o}
	mux := http.NewServeMux()
	for _, p := range a.probes() {
		mux.Handle(p.pattern, a.only(http.MethodGet, p.serve))
	}
	return a.httpServer(mux.ServeHTTP)
}

func (a *adapter) httpServer(h http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler:           keepOpen(a.guard(h)),
		TLSConfig:         a.TLS.Clone(),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    64 << 10,
		// Mostly failed handshakes, which anybody on the network can cause.
		ErrorLog: slog.NewLogLogger(a.Log.Handler(), slog.LevelDebug),
	}
}

// keepOpen keeps the connection of each request open while that is served. An idle one may be
// closed to make room for a new one.
func keepOpen(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		addr, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
		conn := fdlimit.ConnAt(addr)
		conn.Begin()
		defer conn.End()
		next.ServeHTTP(w, r)
	})
}

// guard keeps web pages out. Any page that a browser on this machine opens can send requests
// to loopback, and can read the replies if it points a name of its own there. It has no key to send,
// so once keys are needed any Host will do.
func (a *adapter) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !wire.Loopback(host) && !a.Registry.Keyed():
			a.refuse(w, fault.Forbidden.Errorf("the Host %s is not this machine: use localhost or 127.0.0.1", fault.Quote(r.Host)))
		case origins.Check(judgedAs(r)) != nil:
			a.refuse(w, fault.Forbidden.Errorf("a page from another origin may not call this server: call it from a program"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// judgedAs returns a request to open a WebSocket as a POST. Browsers let any page open one, though it starts with a GET.
func judgedAs(r *http.Request) *http.Request {
	if isWebSocket(r) {
		r = r.Clone(r.Context())
		r.Method = http.MethodPost
	}
	return r
}

// permit turns a caller away before the body is read. The context that it passes on names the tenant.
func (a *adapter) permit(c *calls.Call, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := tenant.With(r.Context(), r.PathValue("tenant"))
		if err := a.Permit(ctx, c); err != nil {
			writeError(w, err)
			return
		}
		next(w, r.WithContext(ctx))
	}
}

func (a *adapter) only(method string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == method || (r.Method == http.MethodHead && method == http.MethodGet) {
			next(w, r)
			return
		}
		err := a.Metrics.Failed(fault.Invalid.Errorf("this route takes %s, not %s", method, fault.Quote(r.Method)))
		w.Header().Set("Allow", method)
		writeJSON(w, http.StatusMethodNotAllowed, calls.Failure{Code: fault.Invalid, Message: err.Error()})
	}
}

func (a *adapter) serveReady(w http.ResponseWriter, r *http.Request) {
	if err := a.Ready(r.Context()); err != nil {
		writeError(w, fault.Unavailable.New(err.Error()))
		return
	}
	body := "ok\n"
	if status, _ := a.RegionStatus(); status != "" {
		body += status + "\n"
	}
	text(body)(w, r)
}

func (a *adapter) serveMetrics(w http.ResponseWriter, r *http.Request) {
	startReply(w)
	a.Metrics.ServeHTTP(w, r)
}

func noCall(name string) error {
	if strings.HasPrefix(name, "catalog") {
		known := calls.Names(func(c *calls.Call) bool { return c.Form == calls.Catalog })
		return fault.NotFound.Errorf("the catalogue has no call %s: its calls are %s", fault.Quote(name), known)
	}
	known := calls.Names(func(c *calls.Call) bool { return c.Placement != calls.Global && c.Form != calls.Catalog })
	return fault.NotFound.Errorf("a tenant has no call %s: its calls are %s, catalog_*", fault.Quote(name), known)
}

func noRoute(r *http.Request) error {
	return fault.NotFound.Errorf("there is no route %s: a call is POST /v1/tenants/{tenant}/{call}", fault.Quote(r.URL.Path))
}
