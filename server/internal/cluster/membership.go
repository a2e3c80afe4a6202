package cluster

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"github.com/taograph/taograph/internal/rpc/route"
)

// secret is what the nodes of a store share, through its Meta table.
type secret string

func (s secret) sign(purpose, text string) string {
	mac := hmac.New(sha256.New, []byte(s))
	mac.Write([]byte(purpose + "\x00" + text))
	return hex.EncodeToString(mac.Sum(nil))
}

// lease is a node's entry in Redis. It is signed, so whoever can write to Redis can slow the cluster
// down, but not join it.
type lease struct {
	route.Member
	Beat    uint64    `json:"beat"`
	Started time.Time `json:"started"`
}

// membership is the nodes that hold a lease: those whose entry in one Redis hash keeps changing.
//
// Each node decides that by its own clock, and only over the time in which Redis answered it. So no two
// clocks have to agree, and a Redis that is down or emptied takes nobody's lease.
type membership struct {
	redis  redis.UniversalClient
	secret secret
	key    string
	length time.Duration
	log    *slog.Logger

	seen     map[string]*observedLease // by ID
	lastBeat time.Time
}

type observedLease struct {
	lease
	silent time.Duration
}

// beat renews own, and returns the live leases, by address.
func (r *membership) beat(ctx context.Context, own lease) ([]lease, error) {
	text, _ := json.Marshal(own) // its text is validated
	var all *redis.MapStringStringCmd
	_, err := r.redis.Pipelined(ctx, func(p redis.Pipeliner) error {
		p.HSet(ctx, r.key, own.ID, r.secret.sign("lease", string(text))+" "+string(text))
		p.Expire(ctx, r.key, time.Hour) // so that a cluster that is gone leaves nothing
		all = p.HGetAll(ctx, r.key)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// An outage, or a pause of this process, counts as one beat at most.
	passed := min(time.Since(r.lastBeat), route.Beat(r.length)*3/2)
	r.lastBeat = time.Now()
	if expired := r.observe(all.Val(), passed); len(expired) > 0 {
		r.redis.HDel(ctx, r.key, expired...) // or the next beat will
	}
	return r.live(), nil
}

// observe returns the entries that have expired.
func (r *membership) observe(entries map[string]string, passed time.Duration) (expired []string) {
	for _, s := range r.seen {
		s.silent += passed
	}
	for id, entry := range entries {
		var l lease
		mac, text, _ := strings.Cut(entry, " ")
		if !hmac.Equal([]byte(mac), []byte(r.secret.sign("lease", text))) || json.Unmarshal([]byte(text), &l) != nil || l.ID != id {
			r.log.Warn("an entry in Redis is not from a node of this store, and is removed")
			expired = append(expired, id)
		} else if s := r.seen[id]; s == nil || l.Beat > s.Beat {
			r.seen[id] = &observedLease{lease: l}
		}
	}
	for id, s := range r.seen {
		_, listed := entries[id]
		if s.silent >= r.length && listed {
			expired = append(expired, id)
		} else if s.silent >= r.length || (s.Draining && !listed) { // which has left
			delete(r.seen, id)
		}
	}
	return expired
}

// live keeps, of the leases for one address, that of the node which started last.
func (r *membership) live() []lease {
	var leases []lease
	for s := range maps.Values(r.seen) {
		if s.silent < r.length {
			leases = append(leases, s.lease)
		}
	}
	slices.SortFunc(leases, func(a, b lease) int { return cmp.Or(cmp.Compare(a.Addr, b.Addr), b.Started.Compare(a.Started)) })
	return slices.CompactFunc(leases, func(a, b lease) bool { return a.Addr == b.Addr })
}
