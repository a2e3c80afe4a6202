package importer

import (
	"context"
	"time"

	"github.com/taograph/taograph/internal/oldtable"
)

type scanned struct {
	table *oldtable.Table
	rows  []oldtable.Row
	err   error // which follows the rows
}

// scan gives fn the rows that follow one, some at a time, while it reads the next.
func (t *Table) scan(
	ctx context.Context, from oldtable.Querier, first string, after []string, fn func(*oldtable.Table, []oldtable.Row) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	chunks := make(chan scanned)
	defer func() {
		for cancel(); ; {
			if _, more := <-chunks; !more {
				return
			}
		}
	}()
	go func() {
		defer close(chunks)
		pace := newPace(t.o.Rate)
		for _, table := range t.source.Tables {
			key := after
			if table.String() != first {
				key = nil
			}
			for more := table.String() >= first; more; {
				c, limit := scanned{table: table}, pace.limit
				read := func() error {
					c.rows, c.err = table.Scan(ctx, from, key, limit)
					return c.err
				}
				if from == t.source.DB {
					_ = t.retry(ctx, read)
				} else {
					_ = read() // a snapshot is lost with its connection
				}
				chunks <- c
				if c.err != nil {
					return
				}
				more = len(c.rows) == limit
				if more {
					key = c.rows[limit-1].Key()
				}
				pace.wait(ctx, c.rows)
			}
		}
	}()
	for c := range chunks {
		if len(c.rows) > 0 {
			if err := fn(c.table, c.rows); err != nil {
				return err
			}
		}
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

// pace holds a scan to a rate, and its chunks to a size.
type pace struct {
	rate, limit int
	due         time.Time
}

func newPace(rate int) *pace {
	p := &pace{rate: rate, limit: 256, due: time.Now()}
	p.wait(context.Background(), nil)
	return p
}

func (p *pace) wait(ctx context.Context, read []oldtable.Row) {
	size := 1
	for _, r := range read {
		size += len(r.From) + len(r.To) + len(r.Props)
	}
	if len(read) > 0 {
		p.limit = max(1, min(chunkRows, len(read)*chunkBytes/size))
	}
	if p.rate == 0 {
		return
	}
	// Time that was lost is not made up for in a burst.
	p.limit, p.due = min(p.limit, 1+p.rate/10), p.due.Add(time.Duration(len(read))*time.Second/time.Duration(p.rate))
	if time.Until(p.due) < 0 {
		p.due = time.Now()
	}
	sleep(ctx, time.Until(p.due))
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
