// Package backoff paces loops that retry or poll.
package backoff

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

const (
	firstPause = time.Millisecond
	maxPause   = 200 * time.Millisecond
)

// Loop is the state of one bounded retry loop.
type Loop struct {
	length   time.Duration
	deadline time.Time
	pause    time.Duration
}

// Until returns a Loop that gives up after d.
func Until(d time.Duration) Loop {
	return Loop{length: d, deadline: time.Now().Add(d), pause: firstPause}
}

// Wait sleeps a random, growing time, so that rivals fall out of step. It reports
// false if the loop's time or ctx has run out.
func (l *Loop) Wait(ctx context.Context) bool {
	if ctx.Err() != nil || time.Now().After(l.deadline) {
		return false
	}
	pause := rand.N(l.pause)
	l.pause = min(2*l.pause, maxPause)
	return Sleep(ctx, pause)
}

// busyPause is about how long a server that is overloaded asks its callers to stay away.
const busyPause = time.Second

// After is Wait for a call that failed with err. A server that says it is overloaded is within reach,
// so the loop's time starts again, and work that is held to a quota goes on at the quota's pace.
func (l *Loop) After(ctx context.Context, err error) bool {
	if fault.CodeOf(err) != fault.Overloaded || l.length <= 0 {
		return l.Wait(ctx)
	}
	slept := Sleep(ctx, rand.N(busyPause))
	*l = Until(l.length)
	return slept
}

// Explain says how a loop of this length goes on after err.
func Explain(length time.Duration, err error) string {
	if fault.CodeOf(err) == fault.Overloaded {
		return fmt.Sprintf("slowing down: %v", err)
	}
	return fmt.Sprintf("retrying for up to %v: %v", length, err)
}

// Sleep waits for pause, and reports false if ctx ends first.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
