// Package clock has what the users of an injected clockwork.Clock need beside it: the default, and
// sleeps and timeouts that go by it.
package clock

import (
	"context"
	"errors"
	"time"

	"github.com/jonboulle/clockwork"
)

type system struct{ clockwork.Clock }

// Since reads the monotonic clock alone. Clockwork's reads the wall clock too, which doubles the cost
// of checks that every request makes.
func (system) Since(t time.Time) time.Duration { return time.Since(t) }

// OrReal returns c, or the real clock for nil.
func OrReal(c clockwork.Clock) clockwork.Clock {
	if c == nil {
		return system{clockwork.NewRealClock()}
	}
	return c
}

// Sleep waits for d, and reports false if ctx ends first.
func Sleep(ctx context.Context, c clockwork.Clock, d time.Duration) bool {
	select {
	case <-c.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// WithTimeout is context.WithTimeout by c. Clockwork's own will not do: on a fake clock, its Err blocks
// until the context has ended.
func WithTimeout(ctx context.Context, c clockwork.Clock, d time.Duration) (context.Context, context.CancelFunc) {
	if _, isReal := c.(system); isReal {
		return context.WithTimeout(ctx, d)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := c.AfterFunc(d, func() { cancel(context.DeadlineExceeded) })
	return timed{ctx}, func() {
		timer.Stop()
		cancel(nil)
	}
}

// timed is a context that reports its timer's cancellation as a deadline.
type timed struct{ context.Context }

func (t timed) Err() error {
	err := t.Context.Err()
	if err != nil && errors.Is(context.Cause(t.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}
