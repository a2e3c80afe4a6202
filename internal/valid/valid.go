// Package valid holds the limits on what callers send, and the checks for them.
package valid

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taograph/taograph/internal/fault"
)

// The limits that docs/api.md states.
const (
	MaxID          = 1024
	MaxEdgeProps   = 64 << 10
	MaxVertexProps = 1 << 20
	MaxDepth       = 64
	MaxPage        = 6000
	MaxBatch       = 10000
	MaxRequest     = 64 << 20
	MaxTokens      = 2 * MaxBatch
	// MaxReply holds the largest page of the largest edges.
	MaxReply = 512 << 20
)

// ID checks the id in the named field.
func ID(field, id string) error {
	switch {
	case id == "":
		return fault.Invalid.Errorf("%s is missing: an id is 1 to %d bytes", field, MaxID)
	case len(id) > MaxID:
		return fault.Invalid.Errorf("%s is %d bytes long, past the limit of %d for an id", field, len(id), MaxID)
	case strings.IndexByte(id, 0) >= 0:
		return fault.Invalid.Errorf("%s holds a NUL, which an id cannot", field)
	case !utf8.ValidString(id):
		return fault.Invalid.Errorf("%s is not UTF-8, which an id must be", field)
	}
	return nil
}

// Time checks that the time in the named field can be written in RFC 3339.
func Time(field string, t time.Time) error {
	if year := t.UTC().Year(); year < 1 || year > 9999 {
		return fault.Invalid.Errorf("%s is in the year %d, outside the limit of 1 to 9999", field, year)
	}
	return nil
}

// Batch checks the number of calls in a batch.
func Batch(calls int) error {
	if calls > MaxBatch {
		return fault.TooLarge.Errorf("a batch of %d calls is past the limit of %d: split it", calls, MaxBatch)
	}
	return nil
}

// ErrRequestTooLarge is the error for a request past MaxRequest.
var ErrRequestTooLarge = fault.TooLarge.Errorf("the request is past the limit of %d MiB: split it", MaxRequest>>20)
