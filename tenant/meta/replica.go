package meta

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/lazy"
	"github.com/taograph/taograph/kcv"
)

// Replicas is the databases that MySQL's replication writes. Nothing says what each is a replica of: one
// serves a tenant's database if it has that namespace, with the same log.
type Replicas struct {
	URLs []string
	Dial Dialer
	// Only says that the main database is a replica too, and that no primary is to be reached.
	Only bool
}

type replicas struct {
	Replicas
	backends *lazy.Map[kcv.Backend]
}

// UseReplicas must come before any tenant is opened. It refuses a URL that can never work, but not a
// replica that is away.
func (r *Registry) UseReplicas(ctx context.Context, use Replicas) error {
	r.replicas.Store(&replicas{use, lazy.NewMap(use.Dial)})
	for i := range use.URLs {
		brief, cancel := clock.WithTimeout(ctx, r.clock, refreshTimeout)
		_, err := r.replica(brief, i)
		cancel()
		if errors.Is(err, fault.Unavailable) || errors.Is(err, context.DeadlineExceeded) {
			r.log.Warn("a replica does not answer, and will be used once it does", "replica", place{URL: use.URLs[i]}.shown(), "error", err)
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *Registry) replica(ctx context.Context, which int) (kcv.Backend, error) {
	all := r.replicas.Load()
	b, err := all.backends.Get(ctx, all.URLs[which])
	if err == nil {
		r.tune(all.URLs[which], b)
	}
	return b, err
}

// Replica reports whether the store can only be read here.
func (r *Registry) Replica() bool { return r.replicas.Load().Only }

// Replica implements graph.Databases.
func (d *Databases) Replica() bool { return d.registry.Replica() }

// Replicas returns how many there are, of any database.
func (d *Databases) Replicas() int { return len(d.registry.replicas.Load().URLs) }

// OpenReplica returns the database of that number as one of the replicas has it.
func (d *Databases) OpenReplica(ctx context.Context, n, which int) (*kcv.DB, error) {
	places := d.places()
	if n >= len(places) {
		return nil, beingDeleted(d.name)
	}
	_, db, err := d.registry.copyIn(ctx, which, d.name, places[n])
	return db, err
}

func (r *Registry) copyIn(ctx context.Context, which int, name string, p place) (kcv.Backend, *kcv.DB, error) {
	b, err := r.replica(ctx, which)
	if err != nil {
		return nil, nil, fault.Unavailable.Conceal(err, "the replica cannot be opened")
	}
	db, err := kcv.Open(ctx, b, p.namespace(name), kcv.Options{Shards: p.Shards, Log: p.Log})
	return b, db, err
}

// nearest returns the database in which this process is to open a place.
func (r *Registry) nearest(ctx context.Context, name string, p place) (kcv.Backend, error) {
	all := r.replicas.Load()
	if !all.Only || p.URL == "" {
		return r.backend(ctx, p.URL)
	}
	for i := range all.URLs {
		if b, _, err := r.copyIn(ctx, i, name, p); err == nil {
			return b, nil
		}
	}
	return nil, fault.Unavailable.Errorf("no replica here answers with the tenant %s's data: name one with --replica", name)
}

// NumberOf returns the number of the database that has a log, or -1.
func (d *Databases) NumberOf(ctx context.Context, log uint64) (int, error) {
	find := func() int { return slices.IndexFunc(d.places(), func(p place) bool { return p.Log == log }) }
	if n := find(); n >= 0 {
		return n, nil
	}
	err := d.registry.refresh(ctx, lookupInterval)
	return find(), err
}

// Position returns how much of the Meta table's log this process has read.
func (r *Registry) Position() kcv.Position { return r.view.Load().at }

// Behind is BehindIn for the Meta table's own log.
func (r *Registry) Behind(ctx context.Context, at kcv.Position) (time.Duration, error) {
	return r.BehindIn(ctx, r.db, at)
}

// BehindIn returns the age of the oldest commit in db that a reader at a position lacks, or zero.
func (r *Registry) BehindIn(ctx context.Context, db *kcv.DB, at kcv.Position) (time.Duration, error) {
	if head, err := db.Head(ctx); err != nil || head.Log != at.Log || head.Seq <= at.Seq {
		return 0, err
	}
	written, err := db.Time(ctx, kcv.Position{Log: at.Log, Seq: at.Seq + 1})
	return max(0, r.clock.Since(written)), err
}

// regionPrefix tells a region's pass from a key.
const regionPrefix = "tgr_"

func regionPass(secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("region"))
	return regionPrefix + hex.EncodeToString(mac.Sum(nil))
}

// RegionPass returns what the servers of a further region show to those of the primary one.
func (r *Registry) RegionPass(ctx context.Context) (string, error) {
	err := r.refresh(ctx, 0)
	if secret := r.view.Load().NodeSecret; secret != "" {
		return regionPass(secret), nil
	}
	return "", cmp.Or(err, fault.Unavailable.Errorf(
		"the replica shows no sign of a server in the primary region: start one there, and let the replica catch up"))
}

// Region returns the caller that a further region is, or nil if what it presented does not look like a pass.
// It has judged its own caller.
func (r *Registry) Region(presented string) (*Caller, error) {
	secret := r.view.Load().NodeSecret
	switch {
	case !strings.HasPrefix(presented, regionPrefix):
		return nil, nil
	case secret == "" || !hmac.Equal([]byte(presented), []byte(regionPass(secret))):
		return nil, fault.Unauthenticated.Refuse(fault.ByKey, 0,
			"the two regions have different stores: check --store and --primary-region")
	case r.Replica():
		return nil, fault.Forbidden.Refuse(fault.ByRole, 0, "the server that --primary-region names is itself in a further region")
	}
	return &Caller{registry: r, region: true}, nil
}

// IsRegion reports whether c is a further region.
func (c *Caller) IsRegion() bool { return c != nil && c.region }
