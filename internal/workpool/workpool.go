// Package workpool runs functions on goroutines that it uses again. A new goroutine starts with a small
// stack, and growing that to the depth of a call took a fifth of a server's CPU under writes.
package workpool

import "time"

// linger is how long a goroutine waits for more work.
const linger = time.Second

// Crew is as many goroutines as have lately been busy at once.
type Crew struct {
	idle chan func()
	done <-chan struct{}
}

// New returns a Crew whose idle goroutines leave at once when done is closed.
func New(done <-chan struct{}) Crew { return Crew{make(chan func()), done} }

// Go runs fn at once, as the go statement would.
func (c Crew) Go(fn func()) {
	select {
	case c.idle <- fn:
	default:
		go c.work(fn)
	}
}

func (c Crew) work(fn func()) {
	fn()
	bored := time.NewTicker(linger)
	defer bored.Stop()
	for worked := true; ; {
		select {
		case fn := <-c.idle:
			fn()
			worked = true
		case <-bored.C:
			if !worked {
				return
			}
			worked = false
		case <-c.done:
			return
		}
	}
}
