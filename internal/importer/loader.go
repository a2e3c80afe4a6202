package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/edgefile"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

const (
	chunkRows  = 4096
	chunkBytes = 4 << 20
	// replyTimeout is for a server that hangs. One that is merely slow gives up sooner.
	replyTimeout = 3 * time.Minute
)

// chunk is the rows of one batch.
type chunk struct {
	edges []edgefile.Edge
	bytes int
	end   error // what follows the last chunk: io.EOF, or a bad row
}

func (c *chunk) add(e edgefile.Edge) {
	c.edges = append(c.edges, e)
	c.bytes += len(e.From) + len(e.To) + len(e.Props)
}

func (c *chunk) full() bool { return len(c.edges) >= chunkRows || c.bytes >= chunkBytes }

// loader is one import under way.
//
// Every call that it makes can be repeated without effect. A row with a time is added if it
// is newer. A row without one is added if it is absent; if the edge was there, the row is
// set aside, and only the last row of each pair overwrites, at the end. Overwriting at once
// would take an edge through all of its rows again, and through as many versions, on each run.
type loader struct {
	target Target
	Options
	Summary
	repeats            repeats
	sawTimes, sawProps bool
}

func (l *loader) load(ctx context.Context, chunks <-chan chunk) error {
	var c chunk
	for c.end == nil {
		select {
		case c = <-chunks:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := l.store(ctx, c.edges); err != nil {
			return err
		}
		l.Progress(l.Summary)
	}
	if err := l.overwrite(ctx); err != nil || errors.Is(c.end, io.EOF) {
		return err
	}
	return c.end
}

func (l *loader) store(ctx context.Context, edges []edgefile.Edge) error {
	stored, err := l.send(ctx, edges, true)
	for i, result := range stored {
		e := edges[i]
		l.sawTimes, l.sawProps = l.sawTimes || !e.Time.IsZero(), l.sawProps || e.Props != ""
		if !result.Created && l.sawProps && !l.sawTimes {
			if err := l.repeats.put(e); err != nil {
				return err
			}
		}
		l.Rows++
	}
	return err
}

func (l *loader) overwrite(ctx context.Context) error {
	if l.sawTimes {
		return nil // a row whose time is empty must not undo one that has a time
	}
	for c, err := range l.repeats.chunks() {
		if err == nil {
			_, err = l.send(ctx, c.edges, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send returns the results of the rows before the first that failed. It retries a batch as
// a whole, to keep its order.
func (l *loader) send(ctx context.Context, edges []edgefile.Edge, ifAbsent bool) ([]tao.Result, error) {
	calls := make([]tao.Call, len(edges))
	for i, e := range edges {
		timed := !e.Time.IsZero()
		calls[i] = &tao.AssocAdd{
			From: e.From, Type: l.Type, To: e.To, Time: e.Time, Props: tao.Props(e.Props),
			IfNewer: timed, IfAbsent: !timed && ifAbsent,
		}
	}
	stored, err := l.try(ctx, calls)
	if passing(err) && ctx.Err() == nil {
		l.Notify(fmt.Sprintf("retrying for up to %v: %v", l.Patience, err))
	}
	for retry := backoff.Until(l.Patience); passing(err) && retry.Wait(ctx); {
		stored, err = l.try(ctx, calls)
	}
	if err != nil {
		err = fmt.Errorf("line %d: %w", edges[len(stored)].Line, cmp.Or(ctx.Err(), err))
	}
	return stored, err
}

func (l *loader) try(ctx context.Context, calls []tao.Call) (stored []tao.Result, err error) {
	if len(calls) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	reply, err := l.target.Batch(ctx, tao.Batch{Calls: calls})
	stored = reply.Results
	for i, result := range reply.Results {
		if result.Created {
			l.Created++
		}
		if result.Err != nil && err == nil {
			stored, err = stored[:i], result.Err
		}
	}
	return stored, err
}

func passing(err error) bool {
	code := fault.CodeOf(err)
	return code == fault.Overloaded || code == fault.Unavailable || code == fault.OutcomeUnknown
}
