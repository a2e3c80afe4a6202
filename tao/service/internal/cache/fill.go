package cache

import (
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/fault"
)

// fillTimeout bounds a fill, which outlives a caller who gives up.
const fillTimeout = 30 * time.Second

// errFillTimeout stands for that time-out, which callers would take for their own.
var errFillTimeout = fault.Unavailable.Errorf("the database gave no answer in %v: try again", fillTimeout)

// want is an entry that a reader needs.
type want struct {
	key   string
	query lookup.Query
	into  *string // is left empty if a change came during the fill that could not be applied
}

// fill is an entry being read from the database. It is registered before the query is
// sent, so that it collects every change that the query might not see:
//
//	fill:  register ... read version 4 ....................... apply 5, install 5
//	log:                               commit 5, no entry yet: hand it to the fill
type fill struct {
	missed []change
	entry  string
	err    error
	done   chan struct{} // shared by the fills that are read together
}

// fill gets the wanted entries. Those that nobody is reading yet go in one read, and for
// the others it waits.
func (c *Cache) fill(ctx context.Context, wants []want) error {
	if len(wants) == 0 {
		return nil
	}
	done := make(chan struct{})
	var own []want
	var started []*fill
	waits := make([]*fill, len(wants))
	c.mu.Lock()
	for i, w := range wants {
		waits[i] = c.fills[w.key]
		if waits[i] != nil {
			continue
		}
		// Another fill may have ended since the caller looked.
		if entry, ok := c.entries.peek(w.key); ok {
			*w.into = entry
			continue
		}
		waits[i] = &fill{done: done}
		c.fills[w.key] = waits[i]
		own = append(own, w)
		started = append(started, waits[i])
	}
	c.mu.Unlock()

	if len(own) > 0 {
		c.loaders.Go(func() { c.load(done, own, started) })
	}
	for i, f := range waits {
		if f == nil {
			continue
		}
		select {
		case <-f.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if f.err != nil {
			return f.err
		}
		*wants[i].into = f.entry
	}
	return nil
}

func (c *Cache) load(done chan struct{}, wants []want, fills []*fill) {
	defer close(done)
	queries := make([]lookup.Query, len(wants))
	answers := make([]lookup.Answer, len(wants))
	for i, w := range wants {
		queries[i] = w.query
	}
	ctx, cancel := context.WithTimeout(context.Background(), fillTimeout)
	defer cancel()
	failures := lookup.ReadEach(ctx, c.source, queries, answers)

	entries := make([]string, len(wants))
	weight := uint64(0)
	for i, a := range answers {
		entries[i] = c.entryOf(&queries[i], a)
		weight += weigh(wants[i].key, entries[i])
	}
	c.budget.grow(c, weight)

	c.mu.Lock()
	defer c.mu.Unlock()
	for i, f := range fills {
		f.entry = entries[i]
		f.err = failures.Of(i)
		if errors.Is(f.err, context.DeadlineExceeded) {
			f.err = errFillTimeout
		}
		for j := 0; j < len(f.missed) && f.entry != ""; j++ {
			f.entry = c.changed(nil, f.entry, f.missed[j])
		}
		if key := wants[i].key; c.fills[key] == f { // not so after a flush
			delete(c.fills, key)
			if f.err == nil && f.entry != "" {
				c.entries.set(key, f.entry)
			}
		}
	}
}
