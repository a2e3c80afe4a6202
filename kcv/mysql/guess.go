package mysql

import (
	"context"
	"sync/atomic"

	"github.com/taograph/taograph/kcv"
)

// newRowsToGuess is high enough that a wrong guess, which wastes an attempt, is rare.
const newRowsToGuess = 1024

// newRows counts the headers in a row that a writer's cache lacked, and that proved to be absent. Where writes keep making
// rows, as for new ids, the writer takes the next ones for absent without a read. Its INSERT fails if one is not.
type newRows struct{ atomic.Int64 }

func (n *newRows) likely() bool { return n.Load() >= newRowsToGuess }

func (n *newRows) count(queries []kcv.Query, results [][]kcv.Entry) {
	for i, q := range queries {
		switch {
		case q.Slice != kcv.Column(""):
		case len(results[i]) == 0:
			n.Add(1)
		default:
			n.Store(0)
		}
	}
}

// confirmGuesses reads the rows that were taken for absent, but for those which the commit inserts.
func (v *view) confirmGuesses(ctx context.Context, inserted []kcv.Row) {
	if len(v.guessed) == 0 {
		return
	}
	skip := make(map[kcv.Row]bool, len(inserted))
	for _, row := range inserted {
		skip[row] = true
	}
	var queries []kcv.Query
	for row := range v.guessed {
		if !skip[row] {
			queries = append(queries, kcv.Query{Row: row, Slice: kcv.Column("")})
		}
	}
	if len(queries) == 0 {
		return
	}
	results, _ := v.Slices(ctx, queries) // which keeps its error
	for _, entries := range results {
		if len(entries) > 0 {
			v.failed = callerError{kcv.ErrMustLock}
		}
	}
}
