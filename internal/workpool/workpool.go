// Package workpool runs functions on goroutines that it uses again. A new goroutine starts with a small
// stack, and growing that to the depth of a call took a fifth of a server's CPU under writes.
package workpool

import "time"

// idleTimeout is how long a goroutine waits for more work.
const idleTimeout = time.Second

// Pool has as many goroutines as have lately been busy at once.
type Pool struct {
	idle chan func()
	done <-chan struct{}
}

// New returns a Pool whose idle goroutines leave at once when done is closed.
func New(done <-chan struct{}) Pool { return Pool{make(chan func()), done} }

// Go runs fn at once, as the go statement would.
func (p Pool) Go(fn func()) {
	select {
	case p.idle <- fn:
	default:
		go p.work(fn)
	}
}

func (p Pool) work(fn func()) {
	fn()
	expiry := time.NewTicker(idleTimeout)
	defer expiry.Stop()
	for worked := true; ; {
		select {
		case fn := <-p.idle:
			fn()
			worked = true
		case <-expiry.C:
			if !worked {
				return
			}
			worked = false
		case <-p.done:
			return
		}
	}
}
