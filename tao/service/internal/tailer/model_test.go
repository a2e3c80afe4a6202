package tailer

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
)

// model is the commits that the database has.
type model []write

type write struct {
	at         kcv.Position
	key, value string
}

func (m model) value(key string) string {
	for _, w := range slices.Backward(m) {
		if w.key == key {
			return w.value
		}
	}
	return ""
}

func (m model) has(p kcv.Position) bool {
	return slices.ContainsFunc(m, func(w write) bool { return w.at == p })
}

// A leader and a follower go through commits, fills, trims, failovers and outages. Whatever came before,
// a cache that has caught up holds only what the database does, and accepts just the tokens that it has.
func TestCachesAgreeWithAModel(t *testing.T) {
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			run(t, func(w *world) { agreeWithModel(w, rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

func agreeWithModel(w *world, random *rand.Rand) {
	leader := w.start(Options{})
	nodes := []*node{leader, w.follow(leader)}
	var m model
	var tokens []kcv.Position // of every commit, lost or not
	trimmed := 0
	for step := range 200 {
		w.pass(time.Millisecond)
		n := nodes[random.IntN(len(nodes))]
		key := string(rune('a' + random.IntN(4)))
		switch action := random.IntN(20); {
		case action < 6:
			value := fmt.Sprint(step)
			own := action < 3
			db := w.other
			if own {
				db = n.db
			}
			at := w.put(db, key, value)
			m = append(m, write{at, key, value})
			tokens = append(tokens, at)
			if own {
				n.Wrote(at)
				if got, cached := n.cached()[key]; cached {
					require.Equal(w, value, got, "step %d: an own write is not read back", step)
				}
			}
		case action < 11:
			if n.AcceptFill(w.log.head()) {
				n.fill(key, m.value(key))
			}
		case action == 11:
			m = m[:max(trimmed, len(m)-1-random.IntN(3))]
			w.log.failOver(uint64(len(m)))
		case action == 12:
			trimmed = max(trimmed, len(m)-random.IntN(3))
			w.log.trim(uint64(trimmed))
		case action == 13:
			n.down.Store(!n.down.Load())
		case action == 14:
			w.pass(time.Duration(random.IntN(1500)) * time.Millisecond)
		default:
			leader.down.Store(false) // or its follower may trust it, for up to maxRelayedLag
			n.down.Store(false)
			require.NoError(w, n.CatchUp(w.ctx))
			require.Equal(w, w.log.head(), n.Applied(), "step %d", step)
			for key, value := range n.cached() {
				require.Equal(w, m.value(key), value, "step %d: key %s", step, key)
			}
			if len(tokens) > 0 {
				token := tokens[len(tokens)-1-random.IntN(min(8, len(tokens)))]
				done := begin(func() error { return n.Await(w.ctx, token) })
				w.pass(relayTimeout)
				if m.has(token) {
					require.NoError(w, <-done, "step %d", step)
				} else {
					require.ErrorIs(w, <-done, kcv.ErrHistoryLost, "step %d", step)
				}
			}
		}
	}
}

func (c *fakeCache) fill(key, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values[key] = value
}

func (c *fakeCache) cached() map[string]string {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.values)
}
