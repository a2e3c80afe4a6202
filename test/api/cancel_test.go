package api

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

const stuckID = "stuck-id"

// stuckBackend hands out the context of each read of stuckID, which lasts until that ends.
type stuckBackend struct {
	kcv.Backend
	reading chan context.Context
}

func (b stuckBackend) Open(ctx context.Context, namespace string, o kcv.Options) (kcv.Driver, error) {
	d, err := b.Backend.Open(ctx, namespace, o)
	return stuckDriver{d, b.reading}, err
}

type stuckDriver struct {
	kcv.Driver
	reading chan context.Context
}

func (d stuckDriver) Slices(ctx context.Context, queries []kcv.Query) ([][]kcv.Entry, error) {
	if slices.ContainsFunc(queries, func(q kcv.Query) bool { return strings.Contains(q.Key, stuckID) }) {
		d.reading <- ctx
		<-ctx.Done()
	}
	return d.Driver.Slices(ctx, queries)
}

func TestACallersContextReachesTheDatabaseThroughARouterAndARegion(t *testing.T) {
	t.Parallel()
	url := testdb.MySQL(t)
	backend := stuckBackend{must(mysql.Open(t.Context(), url))(t), make(chan context.Context)}
	t.Cleanup(func() { equal(t, backend.Close(), nil) })
	c := testcluster.On(t, backend)
	router, _ := c.Serve(1)
	prepare(t.Context(), t, c.Client(router))
	further := serve(t, openReplica(t, url), &server.Region{Primary: router.GRPCAddr()})

	for _, s := range []*client.Client{c.Client(router), c.Dial(router.GRPCAddr(), client.Options{Direct: true}), further.Client} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		done := make(chan error)
		go func() {
			_, err := s.ObjectGet(ctx, tao.ObjectGet{ID: stuckID, Consistency: tao.Consistency{Strong: true}})
			done <- err
		}()
		work := <-backend.reading
		_, timed := work.Deadline()
		equal(t, timed, true)
		cancel()
		<-work.Done()
		wantError(t, <-done, context.Canceled)
	}
}
