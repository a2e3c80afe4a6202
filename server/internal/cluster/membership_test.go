package cluster

import (
	"log/slog"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/rpc/route"
)

// member is a node whose time passes only with its beats: each is as late as a beat can count for.
type member struct {
	membership
	own lease
}

// beatsToExpire is how many such beats a lease lasts.
const beatsToExpire = 6

func newMember(t *testing.T, redisURL string, shared secret, addr string) *member {
	redis, err := dialRedis(redisURL, time.Minute)
	require.NoError(t, err)
	t.Cleanup(func() { _ = redis.Close() })
	return &member{
		membership{redis: redis, secret: shared, key: "nodes", length: 2 * time.Second, log: slog.New(slog.DiscardHandler), seen: map[string]*observedLease{}},
		lease{Member: route.Member{Addr: addr, ID: addr + "/" + string(shared)}, Started: time.Now()},
	}
}

func (m *member) sees(t *testing.T) (ids []string) {
	m.own.Beat++
	m.lastBeat = time.Time{}
	leases, err := m.beat(t.Context(), m.own)
	require.NoError(t, err)
	for _, l := range leases {
		ids = append(ids, l.ID)
	}
	return ids
}

func pair(t *testing.T) (redis *miniredis.Miniredis, a, b *member) {
	redis = miniredis.RunT(t)
	a, b = newMember(t, "redis://"+redis.Addr(), "s", "a"), newMember(t, "redis://"+redis.Addr(), "s", "b")
	b.sees(t)
	require.Equal(t, []string{"a/s", "b/s"}, a.sees(t))
	return redis, a, b
}

func TestALeaseExpiresInSilenceAndComesBack(t *testing.T) {
	redis, a, b := pair(t)
	for range beatsToExpire - 1 {
		require.Len(t, a.sees(t), 2)
	}
	assert.Equal(t, []string{"a/s"}, a.sees(t))
	assert.Empty(t, redis.HGet("nodes", "b/s"))
	b.sees(t)
	assert.Len(t, a.sees(t), 2)
}

func TestRedisDownOrEmptiedTakesNoLease(t *testing.T) {
	redis, a, b := pair(t)
	redis.SetError("LOADING")
	for range 10 * beatsToExpire {
		_, err := a.beat(t.Context(), a.own)
		require.Error(t, err)
	}
	redis.SetError("")
	for range 3 * beatsToExpire {
		redis.FlushAll()
		require.Len(t, a.sees(t), 2)
		b.sees(t)
		require.Len(t, a.sees(t), 2)
	}
}

func TestOnlyNodesOfTheStoreGetALease(t *testing.T) {
	redis, a, b := pair(t)
	newMember(t, "redis://"+redis.Addr(), "guessed", "c").sees(t)
	b.sees(t)
	redis.HSet("nodes", "copied", redis.HGet("nodes", "b/s"), "junk", "junk")
	assert.Equal(t, []string{"a/s", "b/s"}, a.sees(t))
	left, err := redis.HKeys("nodes")
	require.NoError(t, err)
	assert.Equal(t, []string{"a/s", "b/s"}, left)
}

func TestARestartedNodeReplacesItsOldLease(t *testing.T) {
	_, a, b := pair(t)
	b.own = lease{Member: route.Member{Addr: "b", ID: "again"}, Started: b.own.Started.Add(time.Second)}
	b.sees(t)
	assert.Equal(t, []string{"a/s", "again"}, a.sees(t))
}

func TestANodeThatHasDrainedIsGoneAtOnce(t *testing.T) {
	redis, a, b := pair(t)
	b.own.Draining = true
	b.sees(t)
	require.Len(t, a.sees(t), 2)
	redis.HDel("nodes", "b/s")
	assert.Equal(t, []string{"a/s"}, a.sees(t))
}
