package server

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

const anyPort = "127.0.0.1:0"

var testSchema = graph.Schema{
	Vertices: map[string]graph.VertexType{"user": {}},
	Edges:    map[string]graph.EdgeType{"follows": {Inverse: "followed_by"}, "blocks": {}},
}

// running is a server on a store of its own, which has testSchema.
type running struct {
	*Server
	db   *taograph.DB
	t    *testing.T
	http *http.Client
	stop func() error
}

func start(t *testing.T, adjust ...func(*Server)) *running {
	t.Helper()
	return startWith(t, taograph.Options{}, adjust...)
}

func startWith(t *testing.T, o taograph.Options, adjust ...func(*Server)) *running {
	t.Helper()
	db, err := taograph.Open(t.Context(), t.TempDir(), o)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.SchemaApply(t.Context(), testSchema)
	require.NoError(t, err)
	s, err := Listen(db, Options{HTTP: anyPort, GRPC: anyPort, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	for _, f := range adjust {
		f(s)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx) }()
	r := &running{Server: s, db: db, t: t, http: &http.Client{Transport: &http.Transport{}}}
	r.stop = sync.OnceValue(func() error { cancel(); return <-served })
	t.Cleanup(func() {
		r.http.CloseIdleConnections()
		require.NoError(t, r.stop())
	})
	return r
}

// intercept calls before ahead of every request that would reach the store.
func intercept(before func(context.Context, *op.Request) error) func(*Server) {
	return func(s *Server) { s.dispatcher.Local = intercepted{s.dispatcher.Local, before} }
}

type intercepted struct {
	stream.Handler
	before func(context.Context, *op.Request) error
}

func (intercepted) Try(*op.Request, []op.Result) (bool, error) { return false, nil }

func (h intercepted) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	if err := h.before(ctx, r); err != nil {
		return err
	}
	return h.Handler.Run(ctx, r, results)
}

var someToken = kcv.Position{Log: 1, Seq: 2, Commit: 3}.Token()

func errorOf[T any](_ T, err error) error { return err }

type reply struct {
	status int
	header http.Header
	body   string
}

// try takes headers as pairs of name and value.
func (r *running) try(method, path string, body io.Reader, headers ...string) (reply, error) {
	req, err := http.NewRequest(method, "http://"+r.HTTPAddr()+path, body)
	if err != nil {
		return reply{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := r.http.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	b, err := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, resp.Header, string(b)}, err
}

func (r *running) do(method, path, body string, headers ...string) reply {
	r.t.Helper()
	got, err := r.try(method, path, strings.NewReader(body), headers...)
	require.NoError(r.t, err)
	return got
}

func (r *running) post(call, body string, headers ...string) reply {
	r.t.Helper()
	return r.do(http.MethodPost, "/v1/tenants/default/"+call, body, headers...)
}

// grpc connects as a client in another language would, with none of this module's settings.
func (r *running) grpc() *grpc.ClientConn {
	conn, err := grpc.NewClient(r.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (r *running) client() *client.Client {
	c, err := client.Dial(r.GRPCAddr(), client.Options{})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = c.Close() })
	return c
}
