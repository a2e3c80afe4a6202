package client_test

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

const anyPort = "127.0.0.1:0"

var (
	schema = graph.Schema{Edges: map[string]graph.EdgeType{"follows": {}}}
	add    = tao.AssocAdd{From: "a", Type: "follows", To: "b"}
	count  = tao.AssocCount{From: "a", Type: "follows"}
)

// start serves the store in dir until stop is called, or the test ends.
func start(t *testing.T, dir, addr string) (s *server.Server, stop func()) {
	db, err := taograph.Open(t.Context(), dir, taograph.Options{})
	require.NoError(t, err)
	s, err = server.Listen(db, server.Options{HTTP: anyPort, GRPC: addr})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		assert.NoError(t, s.Serve(ctx))
		assert.NoError(t, db.Close())
	})
	stop = func() { cancel(); serving.Wait() }
	t.Cleanup(stop)
	return s, stop
}

func dial(t *testing.T, addr string) *client.Client {
	c, err := client.Dial(addr, client.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

func errorOf[T any](_ T, err error) error { return err }

// everyPath makes a write and a read on the stream, the same by unary calls, and an export.
func everyPath(ctx context.Context, c *client.Client) []error {
	errs := []error{errorOf(c.AssocAdd(ctx, add)), errorOf(c.AssocCount(ctx, count)), errorOf(c.SchemaApply(ctx, schema)), errorOf(c.Stats(ctx)), nil}
	for _, errs[4] = range c.ExportEdges(ctx, "follows") {
	}
	return errs
}

func TestDialRefusesWhatIsNotAnAddress(t *testing.T) {
	for _, addr := range []string{"localhost", "7421", "http://localhost:7421", "localhost:7421/", "mysql://root:secret@localhost/db"} {
		_, err := client.Dial(addr, client.Options{})
		require.ErrorIs(t, err, tao.ErrInvalid, addr)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestClientOutlivesARestart(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s, stop := start(t, dir, anyPort)
	c := dial(t, s.GRPCAddr())
	require.NoError(t, errorOf(c.SchemaApply(ctx, schema)))
	assert.Equal(t, make([]error, 5), everyPath(ctx, c))

	stop()
	// Until the client has seen the connection close, it cannot know that a write was not read.
	require.ErrorIs(t, errorOf(c.AssocCount(ctx, count)), tao.ErrUnavailable)
	for _, err := range everyPath(ctx, c) {
		assert.ErrorIs(t, err, tao.ErrUnavailable)
		assert.NotErrorIs(t, err, tao.ErrOutcomeUnknown)
		assert.ErrorContains(t, err, s.GRPCAddr()+": start one with taograph serve")
	}

	start(t, dir, s.GRPCAddr())
	require.Eventually(t, func() bool {
		n, err := c.AssocCount(ctx, count)
		return err == nil && n == 1
	}, time.Minute, 10*time.Millisecond)
	assert.Equal(t, make([]error, 5), everyPath(ctx, c))
}

func TestTheHTTPAddressIsNamedAsAMistake(t *testing.T) {
	s, _ := start(t, t.TempDir(), anyPort)
	for _, err := range everyPath(t.Context(), dial(t, s.HTTPAddr())) {
		assert.ErrorIs(t, err, tao.ErrUnavailable)
		assert.ErrorContains(t, err, "check that this is its gRPC address")
	}
}

func TestCallsThatCannotBeSent(t *testing.T) {
	s, _ := start(t, t.TempDir(), anyPort)
	c := dial(t, s.GRPCAddr())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range everyPath(ended, c) {
		assert.ErrorIs(t, err, context.Canceled)
		assert.NotErrorIs(t, err, tao.ErrOutcomeUnknown)
	}
	for _, name := range []string{"", "\xff"} {
		for _, err := range everyPath(tenant.With(t.Context(), name), c) {
			assert.ErrorIs(t, err, tao.ErrInvalid)
		}
	}
	require.NoError(t, c.Close())
	for _, err := range everyPath(t.Context(), c) {
		assert.ErrorIs(t, err, tao.ErrUnavailable)
		assert.ErrorContains(t, err, "the client is closed")
	}
}

// dying returns a client of a server that dies as a call reaches it.
func dying(t *testing.T) *client.Client {
	l, err := net.Listen("tcp", anyPort)
	require.NoError(t, err)
	var s *grpc.Server
	s = grpc.NewServer(grpc.UnknownServiceHandler(func(any, grpc.ServerStream) error {
		s.Stop()
		return nil
	}))
	go func() { _ = s.Serve(l) }()
	t.Cleanup(s.Stop)
	return dial(t, l.Addr().String())
}

func TestOnlyAWriteIsLeftInDoubt(t *testing.T) {
	ctx := t.Context()
	for _, err := range []error{errorOf(dying(t).SchemaApply(ctx, schema)), errorOf(dying(t).TenantCreate(ctx, tenant.Spec{Name: "acme"}))} {
		assert.ErrorIs(t, err, tao.ErrOutcomeUnknown)
		assert.NotErrorIs(t, err, tao.ErrUnavailable)
	}
	assert.ErrorIs(t, errorOf(dying(t).Stats(ctx)), tao.ErrUnavailable)
}
