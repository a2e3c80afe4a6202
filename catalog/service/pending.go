package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/tenant"
)

// Propagation that did not fit in its commit, and an upgrade from format 1, are stored as pending work.
// Any process that comes across it carries on.

// drain does the pending work, a commit at a time, until none is left.
func (c *service) drain(ctx context.Context) error {
	draining := c.state(ctx).draining
	select {
	case draining <- struct{}{}:
		defer func() { <-draining }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		tx, err := c.transact(ctx, func(tx transaction) error {
			tx.propagator.TakePending(c.stepSize)
			return nil
		})
		if err != nil || !tx.Root.Pending {
			return err
		}
	}
}

// drainInBackground drains what another call, or a process that died, has left. It ends with the store at the latest.
func (c *service) drainInBackground(ctx context.Context) {
	state := c.state(ctx)
	if !state.inBackground.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer state.inBackground.Store(false)
		if err := c.drain(context.WithoutCancel(ctx)); err != nil {
			c.log.Warn("classifications are still to propagate, and the next call will try again", "tenant", tenant.From(ctx), "error", err)
		}
	}()
}

// tryUpgrade is for a read, which should not miss classifications. It reports whether it may have written.
func (c *service) tryUpgrade(ctx context.Context, s *store.Session) bool {
	if s.StoredRoot.Format != 1 {
		return false
	}
	const every = 60 // seconds, for a process that cannot write
	tried := &c.state(ctx).upgradeTried
	last := tried.Load()
	if s.Now.Unix() < last+every || !tried.CompareAndSwap(last, s.Now.Unix()) {
		return false
	}
	if err := c.drain(ctx); err != nil {
		c.log.Warn("the catalogue is not upgraded yet, so classifications from deleted entities may be missing",
			"tenant", tenant.From(ctx), "error", err)
	}
	return true
}

var errUpgrading = errors.New("the catalogue is still to be upgraded")

// transactUpgraded finishes an upgrade first, or fn would miss what was deleted before.
func (c *service) transactUpgraded(ctx context.Context, fn func(transaction) error) (transaction, error) {
	guarded := func(tx transaction) error {
		if tx.Root.Upgrade != nil {
			return errUpgrading
		}
		return fn(tx)
	}
	tx, err := c.transact(ctx, guarded)
	if !errors.Is(err, errUpgrading) {
		return tx, err
	}
	failed := c.drain(ctx) // perhaps only at classifications, which need not hold up the write
	tx, err = c.transact(ctx, guarded)
	if errors.Is(err, errUpgrading) {
		err = cmp.Or(failed, err)
	}
	return tx, err
}
