// Package catalogfile loads OpenLineage events, Atlas's files and dbt's artifacts into a
// catalogue through its API, so that it works the same on an open store and on a server.
package catalogfile

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
)

// A batch is sent once it holds about this much.
const (
	batchItems = 1000
	batchBytes = 4 << 20
)

// Target is the catalogue to import into, and who hears how it goes.
type Target struct {
	catalog.API
	// RetryFor is how long one call is retried while the catalogue is out of reach.
	RetryFor time.Duration
	// Notify is told of what is refused or left out, and of each wait for the catalogue.
	Notify func(message string)
	// Progress is called after each batch, with the number of events or entities sent so far.
	Progress func(sent int64)
}

// call makes a call that is safe to repeat.
func call[In, Out any](ctx context.Context, t Target, method func(context.Context, In) (Out, error), in In) (Out, error) {
	retry := backoff.Until(t.RetryFor)
	for first := true; ; first = false {
		out, err := method(ctx, in)
		switch fault.CodeOf(err) {
		case fault.Overloaded, fault.Unavailable, fault.OutcomeUnknown:
			if first && ctx.Err() == nil {
				t.Notify(backoff.Explain(t.RetryFor, err))
			}
			if !retry.After(ctx, err) {
				return out, cmp.Or(ctx.Err(), err)
			}
		default:
			return out, err
		}
	}
}

// refused reports whether an error is the fault of what was sent.
func refused(err error) bool {
	switch fault.CodeOf(err) {
	case fault.Invalid, fault.NotFound, fault.Conflict, fault.TooLarge:
		return true
	}
	return false
}

// Changes counts what an import did to entities.
type Changes struct {
	Created int64 `json:"created"`
	Updated int64 `json:"updated"`
	Deleted int64 `json:"deleted"`
}

func (c *Changes) add(m catalog.Mutations) {
	c.Created += int64(len(m.Created))
	c.Updated += int64(len(m.Updated))
	c.Deleted += int64(len(m.Deleted))
}

func (c Changes) String() string {
	if c == (Changes{}) {
		return "no entity changed"
	}
	return fmt.Sprintf("%d created, %d updated, %d deleted", c.Created, c.Updated, c.Deleted)
}

// qualifiedName returns the one among some attributes, or "".
func qualifiedName(attributes catalog.Props) string {
	var a struct {
		Name string `json:"qualifiedName"`
	}
	_ = unmarshal([]byte(attributes.String()), &a) // the catalogue checks attributes
	return a.Name
}
