package tailer

import (
	"sync/atomic"
	"time"
)

// pollsPerSecond bounds what all the tailers of a process ask of the databases together.
const pollsPerSecond = 500

// Pace is how often the tailers that share it look at their logs while they have readers.
type Pace struct {
	// Interval holds unless so many are polling that they would pass pollsPerSecond.
	Interval time.Duration
	polling  atomic.Int64
}

func (p *Pace) interval() time.Duration {
	return max(p.Interval, time.Duration(p.polling.Load())*time.Second/pollsPerSecond)
}

// move notes that a Tailer which was or was not polling now is or is not.
func (p *Pace) move(was, is bool) {
	if is && !was {
		p.polling.Add(1)
	} else if was && !is {
		p.polling.Add(-1)
	}
}
