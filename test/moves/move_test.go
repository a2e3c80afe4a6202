package moves

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

func TestMoveUnderLoad(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"to another database": func(t *testing.T) {
			w := newWorld(t, testdb.MySQL, 1)
			w.cutOffInEveryPhase(tenant.Move{Name: "acme", Database: w.other}, 50)
			require.Equal(t, []string{"", "acme$1"}, []string{w.namespaces(w.main), w.namespaces(w.other)})
		},
		"to more shards": func(t *testing.T) {
			w := newWorld(t, testdb.MySQL, 2)
			w.cutOffInEveryPhase(tenant.Move{Name: "acme", Shards: 3}, 900) // whose cells fill more than one chunk
			require.Equal(t, "acme$1", w.namespaces(w.main))
			require.NotEqual(t, "0", w.query(w.main, "SELECT COUNT(*) FROM `acme$1_edgestore_2`"))
		},
		"to fewer shards on MariaDB": func(t *testing.T) {
			w := newWorld(t, testdb.MariaDB, 2)
			w.cutOffInEveryPhase(tenant.Move{Name: "acme", Database: w.other, Shards: 1}, 50)
			require.Equal(t, []string{"", "acme$1"}, []string{w.namespaces(w.main), w.namespaces(w.other)})
		},
	})
}

// cutOffInEveryPhase makes a move under a load in which no call may fail.
func (w *world) cutOffInEveryPhase(m tenant.Move, fans int) {
	a, b := open(w.T, w.main), open(w.T, w.main)
	require.NoError(w, failure(a.SchemaApply(w.ctx, schema)))
	var seed tao.Batch
	for i := range fans {
		seed.Calls = append(seed.Calls, tao.AssocAdd{From: fmt.Sprint("fan:", i), Type: "follows", To: "star"}, tao.AssocAdd{From: "star", Type: "follows", To: fmt.Sprint("fan:", i)})
	}
	seeded, err := a.Batch(w.ctx, seed)
	require.NoError(w, err)
	page := tao.AssocRange{From: "star", Type: "followed_by", Limit: fans - 20}
	first, err := a.AssocRange(w.ctx, page)
	require.NoError(w, err)
	watched := w.watch(b, seeded.Token)
	l := startLoad(w.ctx, w.T, a, b, false)

	for _, sql := range []string{
		"/* capturing */",
		"CREATE TABLE IF NOT EXISTS `acme$1_graphindex",
		"INSERT INTO `acme$1_edgestore",
		"SUM(LENGTH(",                                   // replaying
		"SELECT g_key, g_column, g_value FROM `acme$1_", // verifying
		"/* frozen */",
		"/* sealed */",
		"DROP TABLE",
	} {
		w.cutOff(m, sql)
		l.advance()
	}
	for range 2 { // one look to see the record, and one to see that it stood still
		require.True(w, w.status().Running())
		w.operator.ResumeMoves(w.ctx, 0)
	}
	require.Empty(w, w.awaitEnd(tenant.MoveDone).Reason)
	l.finish()

	page.Cursor, page.After = first.NextCursor, []tao.Token{seeded.Token}
	rest, err := open(w.T, w.main).AssocRange(w.ctx, page)
	require.NoError(w, err)
	require.Len(w, rest.Assocs, fans-page.Limit)

	var writes int64
	for i := range l.workers {
		writes += l.workers[i].rounds.Load()
	}
	eventually(w.T, "the watch to catch up", func() bool { return watched.Load() >= writes })
	require.Equal(w, writes, watched.Load())
}

// watch counts changes.
func (w *world) watch(db *taograph.DB, after tao.Token) *atomic.Int64 {
	ctx, cancel := context.WithCancel(w.ctx)
	var changes atomic.Int64
	var watching sync.WaitGroup
	watching.Go(func() {
		for commit, err := range db.Watch(ctx, after) {
			if ctx.Err() != nil || !assert.NoError(w, err) {
				return
			}
			changes.Add(int64(len(commit.Changes)))
		}
	})
	w.Cleanup(func() { cancel(); watching.Wait() })
	return &changes
}
