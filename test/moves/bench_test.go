package moves

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testdb"
)

// BenchmarkMove moves a tenant back and forth between two databases of a fully durable server, beside a
// writer and a strong reader in another DB.
func BenchmarkMove(b *testing.B) {
	const edges, perBatch = 100_000, 5000
	ctx := b.Context()
	server, err := localdb.Start(ctx, localdb.MySQL)
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, server.Stop()) })
	var urls [2]string
	for i := range urls {
		db, err := localdb.CreateDatabase(ctx, server.URL)
		require.NoError(b, err)
		urls[i] = testdb.WithPasswordFile(b, db.URL)
	}
	mover, user := open(b, urls[0]), open(b, urls[0])
	require.NoError(b, failure(user.SchemaApply(ctx, schema)))
	for i := 0; i < edges; {
		var batch tao.Batch
		for ; len(batch.Calls) < perBatch; i++ {
			batch.Calls = append(batch.Calls, tao.AssocAdd{From: fmt.Sprint("user:", i/100), Type: "follows", To: fmt.Sprint("user:", i*7919%20_000)})
		}
		require.NoError(b, failure(user.Batch(ctx, batch)))
	}
	for turn := 1; b.Loop(); turn++ {
		var stop atomic.Bool
		var calling sync.WaitGroup
		repeat := func(what string, call func(n int) error) {
			var slowest time.Duration
			n := 0
			for ; !stop.Load(); n++ {
				began := time.Now()
				assert.NoError(b, call(n))
				slowest = max(slowest, time.Since(began))
				time.Sleep(2 * time.Millisecond)
			}
			b.Logf("%d %s, the slowest in %v", n, what, slowest.Round(time.Millisecond))
		}
		calling.Go(func() {
			repeat("writes", func(n int) error {
				return failure(user.AssocAdd(ctx, tao.AssocAdd{From: fmt.Sprint("user:", n%1000), Type: "follows", To: fmt.Sprint("new:", turn, ":", n)}))
			})
		})
		calling.Go(func() {
			repeat("strong reads", func(n int) error { return failure(followed(ctx, user, fmt.Sprint("user:", n%1000), strong)) })
		})
		timeMove(b, mover, tenant.Move{Name: tenant.Default, Database: urls[turn%2], Shards: 1 + 3*(turn%2)})
		stop.Store(true)
		calling.Wait()
	}
}

func timeMove(b *testing.B, db *taograph.DB, m tenant.Move) {
	began := time.Now()
	info, err := db.TenantMove(b.Context(), m)
	require.NoError(b, err)
	var switched time.Duration
	for ; info.Move.Running(); info = db.Service().Registry().Info(m.Name) {
		if switched == 0 && info.Move.State == tenant.MoveDropping {
			switched = time.Since(began)
		}
		time.Sleep(10 * time.Millisecond)
	}
	require.Equal(b, tenant.MoveDone, info.Move.State, info.Move.Reason)
	b.Logf("to %d shards: %.1f MB copied, verified and switched in %v, with a freeze of %d ms", m.Shards, float64(info.Move.CopiedBytes)/1e6, switched.Round(time.Millisecond), info.Move.PausedMillis)
}
