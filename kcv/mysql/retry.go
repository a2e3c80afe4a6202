package mysql

import (
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/internal/backoff"
)

// reconnects is small so that callers hear soon of a server that is down.
const reconnects = 3

// retry is the one retry loop. A collision is retried for longer than a frozen writer can keep its locks.
func (b *Backend) retry(ctx context.Context, a *account, attempt func() error) error {
	loop := backoff.Until(2*b.writerIdle + 5*time.Second)
	for lost := 0; ; a.retries.Add(1) {
		a.queries.Add(1)
		err := b.hosts.timed(attempt)
		if own, ok := errors.AsType[callerError](err); ok {
			return own.error
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case b.closed.Load():
			return errClosed
		}
		switch classOf(err) {
		case collided:
		case disconnected, readOnly, exhausted:
			b.hosts.recheck(ctx, err)
			lost++
		default:
			return b.translate(err)
		}
		if lost > reconnects || !loop.Wait(ctx) {
			return b.translate(err)
		}
	}
}
