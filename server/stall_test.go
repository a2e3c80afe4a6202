package server

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/tenant"
)

// stall starts calls whose client then neither reads nor sends. It returns a channel that has each one's
// name as it begins, and again as it ends.
func stall(t *testing.T, limit time.Duration, names ...string) (*running, tenant.Key, <-chan string) {
	events := make(chan string, 2*len(names))
	s := start(t, func(s *Server) {
		s.stallTimeout = limit
		s.handler.place = func(ctx context.Context, t task, run func(context.Context) error) error {
			events <- t.name
			defer func() { events <- t.name }()
			return s.place(ctx, t, run)
		}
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
