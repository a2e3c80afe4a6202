package grpcapi

import (
	"context"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// StallTimeout bounds a pause in a gRPC export, backup or restore, since the first two hold a snapshot
// open. It is long enough for a person who reads an export in a pager.
const StallTimeout = 10 * time.Minute

// lastMessageTimeout is how long a reader may hold up the end of its call.
const lastMessageTimeout = time.Second

// bounded runs one send or receive of a gRPC stream. Those wait for as long as the peer likes, and only
// the handler's return ends them. So bounded leaves it behind soon after ctx ends or, unless that is zero,
// after limit. After an error the stream must not be used again.
func bounded(ctx context.Context, limit time.Duration, transfer func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- transfer() }()
	var stalled <-chan time.Time
	if limit > 0 {
		stalled = time.After(limit)
	}
	select {
	case err := <-done:
		return err
	case <-stalled:
		return fault.Unavailable.Errorf("the client paused for %v, so the call was ended: run it again", limit)
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(lastMessageTimeout):
	}
	return ctx.Err()
}
