package lookup

import (
	"context"
	"errors"

	"github.com/taograph/taograph/kcv"
)

// Failures has the error of each query of a read. It is nil if none failed.
type Failures []error

// Of returns the error of the query at an index.
func (f Failures) Of(i int) error {
	if f == nil {
		return nil
	}
	return f[i]
}

// ReadEach is Source.Read for the queries of different callers: a damaged row fails only those that
// need it. A read that meets one is halved until it stands alone, so sound reads pay nothing.
func ReadEach(ctx context.Context, from Source, queries []Query, answers []Answer) Failures {
	err := from.Read(ctx, queries, answers)
	if err == nil {
		return nil
	}
	failures := make(Failures, len(queries))
	if len(queries) < 2 || !errors.Is(err, kcv.ErrCorrupt) {
		for i := range failures {
			failures[i] = err
		}
		return failures
	}
	half := len(queries) / 2
	copy(failures, ReadEach(ctx, from, queries[:half], answers[:half]))
	copy(failures[half:], ReadEach(ctx, from, queries[half:], answers[half:]))
	return failures
}
