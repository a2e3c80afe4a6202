package server

import (
	"log/slog"
	"net/http"
	"net/http/pprof"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/atlas"
	"github.com/taograph/taograph/server/internal/console"
	"github.com/taograph/taograph/tenant"
)

// public is the role of a page that shows nothing of a store, and so needs no key.
const public tenant.Role = "public"

// page is a GET route that is no call. One that serves a tenant's data checks for that tenant itself.
type page struct {
	pattern string
	role    tenant.Role
	serve   http.HandlerFunc
}

// probes are on both HTTP addresses. That of Options.Metrics asks for no key.
func (s *Server) probes() []page {
	return []page{
		{"/healthz", public, text("ok\n")},
		{"/readyz", public, s.serveReady},
		{"/metrics", tenant.Operator, s.metrics.ServeHTTP},
	}
}

func (s *Server) pages() []page {
	files := console.Handler().ServeHTTP
	pages := append(s.probes(),
		page{"/{$}", public, files},
		page{"/console/{file...}", public, files},
		page{"/console/session", tenant.Read, s.serveSession},
		page{"/console/load", tenant.Read, s.serveLoad},
		page{"/openapi.json", public, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, openAPI()) }},
	)
	if s.pprof {
		// Not pprof.Cmdline: the arguments may hold a database's password.
		pages = append(pages,
			page{"/debug/pprof/{name...}", tenant.Operator, pprof.Index},
			page{"/debug/pprof/profile", tenant.Operator, pprof.Profile},
			page{"/debug/pprof/trace", tenant.Operator, pprof.Trace},
		)
	}
	return pages
}

func (s *Server) newHTTP() *http.Server {
	mux := http.NewServeMux()
	for _, c := range routes {
		serve := s.serveCall(c)
		if c.streamHTTP != nil {
			serve = func(w http.ResponseWriter, r *http.Request) { c.streamHTTP(s, w, r) }
		}
		mux.Handle(c.path(), s.only(http.MethodPost, s.permit(c.task, serve)))
	}
	for _, p := range s.pages() {
		if p.role != public {
			p.serve = s.permit(task{role: p.role, global: true}, p.serve)
		}
		mux.Handle(p.pattern, s.only(http.MethodGet, p.serve))
	}
	mux.HandleFunc("/v1/tenants/{tenant}/{call}", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, noCall(r.PathValue("call")))
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.refuse(w, noRoute(r)) })
	return s.httpServer(func(w http.ResponseWriter, r *http.Request) {
		switch r = r.WithContext(s.identify(r.Context(), r.Header.Get("Authorization"))); {
		case atlas.Serves(r.URL):
			s.serveAtlas(w, r)
		case path.Clean(r.URL.Path) != r.URL.Path && r.URL.Path != "/debug/pprof/": // which the mux would answer with a redirect
			s.refuse(w, noRoute(r))
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *Server) newMetricsHTTP() *http.Server {
	mux := http.NewServeMux()
	for _, p := range s.probes() {
		mux.Handle(p.pattern, s.only(http.MethodGet, p.serve))
	}
	return s.httpServer(mux.ServeHTTP)
}

func (s *Server) httpServer(h http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler:           keepOpen(s.guard(h)),
		TLSConfig:         s.tls.Clone(),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    64 << 10,
		// Mostly failed handshakes, which anybody on the network can cause.
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
}

// guard keeps web pages out. Any page that a browser on this machine opens can send requests
// to loopback, and can read the replies if it points a name of its own there. It has no key to send,
// so once keys are needed any Host will do.
func (s *Server) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !wire.Loopback(host) && !s.core.Registry().Keyed():
			s.refuse(w, fault.Forbidden.Errorf("the Host %s is not this machine: use localhost or 127.0.0.1", fault.Quote(r.Host)))
		case origins.Check(r) != nil:
			s.refuse(w, fault.Forbidden.Errorf("a page from another origin may not call this server: call it from a program"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// permit turns a caller away before the body is read. The context that it passes on names the tenant.
func (s *Server) permit(t task, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := tenant.With(r.Context(), r.PathValue("tenant"))
		if err := s.check(ctx, t); err != nil {
			writeError(w, err)
			return
		}
		next(w, r.WithContext(ctx))
	}
}

func (s *Server) only(method string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == method || (r.Method == http.MethodHead && method == http.MethodGet) {
			next(w, r)
			return
		}
		err := s.metrics.failed(fault.Invalid.Errorf("this route takes %s, not %s", method, fault.Quote(r.Method)))
		w.Header().Set("Allow", method)
		writeJSON(w, http.StatusMethodNotAllowed, errorReply{fault.Invalid, err.Error()})
	}
}

func noCall(name string) error {
	if strings.HasPrefix(name, "catalog") {
		return fault.NotFound.Errorf("the catalogue has no call %s: its calls are %s", fault.Quote(name), names(catalogCalls))
	}
	known := slices.DeleteFunc(slices.Clone(routes), func(c *call) bool { return c.global || slices.Contains(catalogCalls, c) })
	return fault.NotFound.Errorf("a tenant has no call %s: its calls are %s, catalog_*", fault.Quote(name), names(known))
}

func noRoute(r *http.Request) error {
	return fault.NotFound.Errorf("there is no route %s: a call is POST /v1/tenants/{tenant}/{call}", fault.Quote(r.URL.Path))
}
