// Package backoff paces retry loops.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = time.Millisecond
	longestPause = 200 * time.Millisecond
)

// Loop is the state of one bounded retry loop.
type Loop struct {
	deadline time.Time
	pause    time.Duration
}

// Until returns a Loop that gives up after d.
func Until(d time.Duration) Loop { return Loop{deadline: time.Now().Add(d), pause: firstPause} }

// Wait sleeps a random, growing time, so that rivals fall out of step. It reports
// false if the loop's time or ctx has run out.
func (l *Loop) Wait(ctx context.Context) bool {
	if ctx.Err() != nil || time.Now().After(l.deadline) {
		return false
	}
	pause := rand.N(l.pause)
	l.pause = min(2*l.pause, longestPause)
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
