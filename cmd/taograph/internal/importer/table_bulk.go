package importer

import (
	"context"
	"errors"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/oldtable"
)

var errNoBulk = errors.New("the table is to be copied in batches")

// copyWhole tries a bulk load of a copy that starts at the first row. If done is false, nothing has been stored.
// A row that cannot be read ends the copy as it would one in batches: with those above it stored, and the checkpoint there.
func (t *Table) copyWhole(ctx context.Context, from oldtable.Querier) (s Summary, done bool, _ error) {
	// A copy at a set rate gains nothing, and other imports of the same tables may have newer rows of an edge.
	if t.o.Rate > 0 || t.state.Table != "" || len(t.siblings) > 0 {
		return s, false, nil
	}
	b := &bulk{name: t.o.Type, edgeType: t.edgeType, asOf: t.state.Began, sorter: sorter{maxBytes: sortBytes}}
	b.replaces = func(earlier, later graph.Half) bool { return byTimeAndProps(later, earlier) > 0 }
	defer b.close()
	reached := t.state
	var unsorted error
	unread := t.scan(ctx, from, "", nil, func(table *oldtable.Table, rows []oldtable.Row) error {
		before := b.rows
		for i := 0; i < len(rows) && unsorted == nil; i++ {
			if r := rows[i]; r.Live() {
				unsorted = b.add(graph.Half{ID: r.From, Other: r.To, Time: r.Time, Props: string(r.Props)})
			}
		}
		if unsorted != nil || (before <= chunkRows && b.rows > chunkRows && !t.mayLoad(ctx, b.name, b.asOf)) {
			return errNoBulk
		}
		s.Rows += int64(len(rows))
		reached.Table, reached.Key = table.String(), rows[len(rows)-1].Key()
		t.Progress(s.Rows)
		return nil
	})
	if unsorted != nil {
		return Summary{}, false, t.giveUpBulk(ctx, unsorted)
	}
	if errors.Is(unread, errNoBulk) || b.rows <= chunkRows {
		return Summary{}, false, nil
	}
	if stored, err := t.loadBulk(ctx, b); !stored {
		return Summary{}, false, err
	}
	s.Created = t.created
	t.state = reached
	if unread != nil {
		_ = t.save(ctx, true) // without it, the next run starts at the first row
	}
	return s, true, unread
}
