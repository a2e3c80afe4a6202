package service

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

// A store is upgraded in these steps, which any number of processes may take, and take again:
//
//  1. The Meta table is fenced, which also records that an upgrade is under way.
//  2. Each tenant is opened, whatever its state. That fences its databases, and starts its job.
//  3. Once every job has ended, the Meta table records that.

const (
	// fenceTimeout is how long a start waits for step 2, since some tenant's database may be away.
	fenceTimeout = 10 * time.Second
	upgradePause = 10 * time.Second // after a failure
	// maxFencing is how many tenants are fenced at once.
	maxFencing = 8
)

// upgrader is the upgrade that a Service carries on in the background.
type upgrader struct {
	cancel context.CancelFunc // nil if there is none
	work   sync.WaitGroup
}

func (u *upgrader) stop() {
	if u.cancel != nil {
		u.cancel()
	}
	u.work.Wait()
}

// ResumeUpgrade takes step 2, and the rest in the background until s is closed. It is called at most once, before s is used.
func (s *Service) ResumeUpgrade(ctx context.Context) {
	log := s.options.Logger
	log.Info("upgrading the store's format, which shuts older releases out")
	brief, cancel := context.WithTimeout(ctx, fenceTimeout)
	defer cancel()
	_ = s.fenceTenants(brief) // Upgrade tries again, and says what is wrong

	background, stop := context.WithCancel(context.Background())
	s.upgrader.cancel = stop
	s.upgrader.work.Go(func() {
		for {
			err := s.Upgrade(background, func(string, graph.Job) {})
			if err == nil {
				log.Info("the store is upgraded")
				return
			}
			if background.Err() == nil {
				log.Warn("the upgrade is held up, and will be tried again", "error", err)
			}
			if !backoff.Sleep(background, upgradePause) {
				return
			}
		}
	})
}

// Upgrade returns once every tenant is in the current format. Meanwhile it reports the job that it is waiting for.
// A tenant that cannot be upgraded holds up no other.
func (s *Service) Upgrade(ctx context.Context, report func(tenantName string, j graph.Job)) error {
	if s.registry.Replica() {
		return fault.Unavailable.Errorf("the store is a replica, which its primary upgrades: run taograph upgrade there")
	}
	if err := cmp.Or(s.registry.Refresh(ctx), s.registry.Fence(ctx)); err != nil {
		return err
	}
	_ = s.fenceTenants(ctx) // so that no tenant waits for another's job. The next pass meets the same errors
	err := s.eachGraph(ctx, 1, func(name string, g *graph.Graph) error {
		return g.Upgrade(ctx, func(j graph.Job) { report(name, j) })
	})
	if err != nil {
		return err
	}
	return s.registry.EndUpgrade(ctx)
}

func (s *Service) fenceTenants(ctx context.Context) error {
	return s.eachGraph(ctx, maxFencing, func(_ string, g *graph.Graph) error { return g.Fence(ctx) })
}

// eachGraph runs fn on every tenant that is not being deleted, so many at once, and returns the first error.
func (s *Service) eachGraph(ctx context.Context, atOnce int, fn func(name string, g *graph.Graph) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, info := range s.registry.Known() {
		group.Go(func() error {
			e, err := s.engine(ctx, info.Name)
			if err == nil {
				err = fn(info.Name, e.graph)
			}
			deleted := !s.registry.Knows(info.Name) || s.registry.Info(info.Name).State == tenant.Deleting
			if err == nil || deleted {
				return nil
			}
			return fmt.Errorf("the tenant %s: %w", info.Name, fault.Reveal(err))
		})
	}
	return group.Wait()
}
