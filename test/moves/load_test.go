package moves

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

var (
	quiet  = slog.New(slog.DiscardHandler)
	strong = tao.Consistency{Strong: true}
	schema = graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Inverse: "followed_by"}}}
)

func open(t testing.TB, url string) *taograph.DB {
	t.Helper()
	db, err := taograph.Open(t.Context(), url, taograph.Options{Logger: quiet})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func failure[T any](_ T, err error) error { return err }

// eventually has a deadline only to turn a hang into a failure.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		require.False(t, t.Failed() || time.Now().After(deadline), "still waiting for %s", what)
	}
}

func followed(ctx context.Context, db *taograph.DB, from string, c tao.Consistency) (ids []string, err error) {
	page, err := db.AssocRange(ctx, tao.AssocRange{From: from, Type: "follows", Limit: 1000, Consistency: c})
	for _, a := range page.Assocs {
		ids = append(ids, a.To)
	}
	slices.Sort(ids)
	return ids, err
}

func requireSound(ctx context.Context, t *testing.T, db *taograph.DB) {
	t.Helper()
	report, err := db.Check(ctx)
	require.NoError(t, err)
	require.Empty(t, report.Problems)
}

// load adds and deletes edges through one process, and reads each write back through the other. Each
// worker has a list to itself, so a set is its exact model.
type load struct {
	t       *testing.T
	ctx     context.Context
	dbs     [2]*taograph.DB
	outages bool // whether calls may fail

	workers  [4]worker
	stopping atomic.Bool
	running  sync.WaitGroup
}

type worker struct {
	id     string
	model  map[string]bool
	tokens []tao.Token
	rounds atomic.Int64
}

func startLoad(ctx context.Context, t *testing.T, a, b *taograph.DB, outages bool) *load {
	l := &load{t: t, ctx: ctx, dbs: [2]*taograph.DB{a, b}, outages: outages}
	require.NoError(t, failure(a.SchemaApply(ctx, schema)))
	for i := range l.workers {
		w := &l.workers[i]
		w.id, w.model = fmt.Sprint("worker:", i), map[string]bool{}
		l.running.Go(func() {
			for random := rand.New(rand.NewPCG(uint64(i), 1)); !l.stopping.Load() && l.round(w, random); w.rounds.Add(1) {
				time.Sleep(25 * time.Millisecond)
			}
		})
	}
	t.Cleanup(l.stop)
	l.advance()
	return l
}

func (l *load) round(w *worker, random *rand.Rand) bool {
	side, to := random.IntN(2), fmt.Sprint("user:", random.IntN(40)) // enough for lists to get blocks and lose them
	var call tao.Call = tao.AssocAdd{From: w.id, Type: "follows", To: to}
	if w.model[to] {
		call = tao.AssocDelete{From: w.id, Type: "follows", To: to}
		delete(w.model, to)
	} else {
		w.model[to] = true
	}
	var result tao.Result
	if !l.try(func() (err error) { result, err = l.dbs[side].Do(l.ctx, call); return err }) {
		return false
	}
	w.tokens = append(w.tokens, result.Token)
	c := []tao.Consistency{strong, {After: []tao.Token{result.Token}}}[random.IntN(2)]
	var got []string
	return l.try(func() (err error) { got, err = followed(l.ctx, l.dbs[1-side], w.id, c); return err }) &&
		assert.Equal(l.t, slices.Sorted(maps.Keys(w.model)), got)
}

// try repeats a call through an outage, which is safe since each write sets a state.
func (l *load) try(call func() error) bool {
	for ; ; time.Sleep(50 * time.Millisecond) {
		err := call()
		if !l.outages || l.ctx.Err() != nil || !errors.Is(err, tao.ErrUnavailable) && !errors.Is(err, tao.ErrOutcomeUnknown) {
			return assert.NoError(l.t, err)
		}
	}
}

// advance returns once every worker has written and read several times more.
func (l *load) advance() {
	l.t.Helper()
	var goals [len(l.workers)]int64
	for i := range goals {
		goals[i] = l.workers[i].rounds.Load() + 3
	}
	for i, goal := range goals {
		eventually(l.t, "the load to go on", func() bool { return l.workers[i].rounds.Load() >= goal })
	}
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.running.Wait()
}

// finish compares both processes with the model, by the oldest token and the newest.
func (l *load) finish() {
	l.t.Helper()
	l.advance()
	l.stop()
	for i := range l.workers {
		w := &l.workers[i]
		for _, db := range l.dbs {
			for _, c := range []tao.Consistency{strong, {After: []tao.Token{w.tokens[0], w.tokens[len(w.tokens)-1]}}} {
				got, err := followed(l.ctx, db, w.id, c)
				require.NoError(l.t, err)
				require.Equal(l.t, slices.Sorted(maps.Keys(w.model)), got, "strong: %v", c.Strong)
			}
			require.NoError(l.t, failure(followed(l.ctx, db, w.id, tao.Consistency{After: w.tokens[:1]}))) // which may lag
		}
	}
	requireSound(l.ctx, l.t, l.dbs[0])
}
