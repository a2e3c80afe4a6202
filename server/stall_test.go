package server

import (
	"context"
	"io"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/tenant"
)

// stall starts calls whose client then neither reads nor sends. It returns a channel that has each one's
// name as it begins, and again as it ends.
func stall(t *testing.T, limit time.Duration, names ...string) (*running, tenant.Key, <-chan string) {
	events := make(chan string, 2*len(names))
	s := start(t, func(s *Server) {
		s.stallTimeout = limit
		s.dispatcher.Store = observed{s.dispatcher.Store, events}
	})
	_, err := s.db.Batch(t.Context(), bulk(20)) // more than the window and the server's buffer
	require.NoError(t, err)
	key := s.key(tenant.KeySpec{Role: tenant.Admin})
	conn, err := grpc.NewClient(s.GRPCAddr(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithStaticStreamWindowSize(64<<10))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	ctx, rpc := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+key.Secret), pb.NewTaographClient(conn)
	for _, name := range names {
		switch name {
		case "export_graph":
			_, err = rpc.ExportGraph(ctx, &pb.ExportGraphRequest{})
		case "backup":
			_, err = rpc.Backup(ctx, &pb.BackupRequest{})
		case "restore":
			var upload pb.Taograph_RestoreClient
			if upload, err = rpc.Restore(ctx); err == nil {
				err = upload.Send(&pb.RestoreRequest{})
			}
		}
		require.NoError(t, err)
	}
	return s, key, events
}

// observed sends the name of a call that can stall as it begins, and again as it ends.
type observed struct {
	calls.Store
	events chan<- string
}

func (o observed) begin(name string) (end func()) {
	o.events <- name
	return func() { o.events <- name }
}

func (o observed) ExportGraph(ctx context.Context) iter.Seq2[graph.Element, error] {
	return func(yield func(graph.Element, error) bool) {
		defer o.begin("export_graph")()
		o.Store.ExportGraph(ctx)(yield)
	}
}

func (o observed) Backup(ctx context.Context, w io.Writer) (graph.BackupInfo, error) {
	defer o.begin("backup")()
	return o.Store.Backup(ctx, w)
}

func (o observed) Restore(ctx context.Context, r io.Reader, options graph.RestoreOptions) (graph.BackupInfo, error) {
	defer o.begin("restore")()
	return o.Store.Restore(ctx, r, options)
}

func take(t *testing.T, events <-chan string, n int) (names []string) {
	for range n {
		select {
		case name := <-events:
			names = append(names, name)
		case <-time.After(time.Minute):
			t.Fatalf("nothing more after %q", names)
		}
	}
	return names
}

var stallable = strings.Fields("export_graph backup restore")

func TestARevocationEndsStalledStreams(t *testing.T) {
	t.Parallel()
	s, key, events := stall(t, time.Hour, stallable...)
	require.ElementsMatch(t, stallable, take(t, events, 3))
	require.NoError(t, errorOf(s.db.KeyRevoke(t.Context(), key.ID)))
	assert.ElementsMatch(t, stallable, take(t, events, 3))
}

func TestAStreamMayNotStallForEver(t *testing.T) {
	t.Parallel()
	_, _, events := stall(t, 50*time.Millisecond, stallable...)
	assert.ElementsMatch(t, append(stallable, stallable...), take(t, events, 6))
}
