package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// chunk is the rows of one batch.
type chunk struct {
	edges []edgefile.Edge
	bytes int
	end   error // what follows the last chunk: io.EOF, or a bad row
}

func (c *chunk) add(e edgefile.Edge) {
	c.edges = append(c.edges, e)
	c.bytes += len(e.From) + len(e.To) + len(e.Key) + len(e.Props)
}

func (c *chunk) full() bool { return len(c.edges) >= chunkRows || c.bytes >= chunkBytes }

// loader is one import under way.
//
// Every call that it makes can be repeated without effect. A row with a time is added if it
// is newer. A row without one is added if it is absent; if the edge was there, the row is
// set aside, and only the last row of each pair overwrites, at the end. Overwriting at once
// would take an edge through all of its rows again, and through as many versions, on each run.
type loader struct {
	sender
	name               string
	edgeType           graph.EdgeType
	began              time.Time
	rows               int64
	read               chunkLog             // for a bulk load that has to be given up
	repeats            spool[edgefile.Edge] // the last row of each edge that was there
	copies             spool[int]           // how many rows have had each content
	sawTimes, sawProps bool
}

func (l *loader) load(ctx context.Context, chunks <-chan chunk) error {
	next, err := l.loadWhole(ctx, func() (chunk, error) {
		select {
		case c := <-chunks:
			return c, nil
		case <-ctx.Done():
			return chunk{}, ctx.Err()
		}
	})
	if err != nil {
		return err
	}
	var c chunk
	for c.end == nil {
		if c, err = next(); err != nil {
			return err
		}
		switch err := l.store(ctx, c.edges); {
		case refused(err): // a bad row like any other: those above it are completed
			c.end = err
		case err != nil:
			return err
		}
		l.Progress(l.rows)
	}
	if err := l.overwrite(ctx); err != nil || errors.Is(c.end, io.EOF) {
		return err
	}
	return c.end
}

func (l *loader) store(ctx context.Context, edges []edgefile.Edge) error {
	for i := range edges {
		if err := l.giveKey(&edges[i]); err != nil {
			return err
		}
	}
	stored, err := l.add(ctx, edges, true)
	for i, result := range stored {
		e := edges[i]
		l.sawTimes, l.sawProps = l.sawTimes || !e.Time.IsZero(), l.sawProps || e.Props != ""
		if !result.Created && l.sawProps && !l.sawTimes {
			if err := l.repeats.put(join(l.pair(e), e.Key), e); err != nil {
				return err
			}
		}
		l.rows++
	}
	return err
}

// pair is the same for all rows that join the same two ids.
func (l *loader) pair(e edgefile.Edge) string {
	if l.edgeType.Symmetric {
		return join(min(e.From, e.To), max(e.From, e.To))
	}
	return join(e.From, e.To)
}

// giveKey makes a row without a key an edge of its own, if the type has parallel edges.
func (l *loader) giveKey(e *edgefile.Edge) error {
	if l.edgeType.Multiplicity != multi || e.Key != "" {
		return nil
	}
	key := contentKey(e.Time, e.Props)
	content := join(l.pair(*e), key)
	earlier, err := l.copies.get(content)
	if err != nil {
		return err
	}
	e.Key = copyKey(key, earlier)
	return l.copies.put(content, earlier+1)
}

func (l *loader) overwrite(ctx context.Context) error {
	if l.sawTimes {
		return nil // a row whose time is empty must not undo one that has a time
	}
	var c chunk
	flush := func() error {
		_, err := l.add(ctx, c.edges, false)
		c = chunk{}
		return err
	}
	err := l.repeats.each(func(e edgefile.Edge) error {
		c.add(e)
		if c.full() {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// add returns the results of the rows before the first that failed.
func (l *loader) add(ctx context.Context, edges []edgefile.Edge, ifAbsent bool) ([]tao.Result, error) {
	calls := make([]tao.Call, len(edges))
	for i, e := range edges {
		timed := !e.Time.IsZero()
		calls[i] = &tao.AssocAdd{
			From: e.From, Type: l.name, To: e.To, Key: e.Key, Time: e.Time, Props: tao.Props(e.Props),
			IfNewer: timed, IfAbsent: !timed && ifAbsent,
		}
	}
	stored, err := l.send(ctx, calls)
	if err != nil {
		err = fmt.Errorf("line %d: %w", edges[len(stored)].Line, err)
	}
	return stored, err
}
