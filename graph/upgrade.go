package graph

import (
	"context"
	"errors"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

// Fence shuts older releases out of all the graph's databases now. Without it, each is fenced when it is first used.
func (g *Graph) Fence(ctx context.Context) error {
	if g.parts.Databases.Replica() {
		return fault.Unavailable.Errorf("the store is a replica, which its primary upgrades: run taograph upgrade there")
	}
	_, err := g.parts.Fence(ctx)
	return unlessRestoring(err)
}

// Upgrade fences the graph, and returns once all its rows are in the current format. Meanwhile it calls report
// with the job that converts them, which began when the graph was opened and goes on if ctx ends.
func (g *Graph) Upgrade(ctx context.Context, report func(Job)) error {
	if err := g.Fence(ctx); err != nil {
		return err
	}
	return unlessRestoring(g.runner.AwaitUpgrade(ctx, func(j engine.Job) { report(jobOf(j)) }))
}

// unlessRestoring passes over a graph whose rows are being replaced. The restore starts an upgrade if it needs one.
func unlessRestoring(err error) error {
	if errors.Is(err, types.ErrRestoring) {
		return nil
	}
	return err
}
