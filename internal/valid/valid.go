// Package valid holds the limits on what callers send, and the checks for them.
package valid

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taograph/taograph/internal/fault"
)

// The limits that docs/api.md states.
const (
	MaxID          = 1024
	MaxKey         = 255 // of an edge, and of a request
	MaxFilterValue = 255
	MaxEdgeProps   = 64 << 10
	MaxVertexProps = 1 << 20
	MaxDepth       = 64
	DefaultPage    = 100
	MaxPage        = 6000
	MaxBatch       = 10000
	MaxSteps       = 100 // of a traversal, with those inside its repeats
	MaxRequest     = 64 << 20
	MaxTokens      = 2 * MaxBatch
	// MaxReply holds the largest page of the largest edges.
	MaxReply = 512 << 20
)

// ID checks the id in the named field.
func ID(field, id string) error {
	switch {
	case id != "" && len(id) <= shortID && plainASCII(id):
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

// shortID is the length up to which one loop is faster than the library's two.
const shortID = 16

func plainASCII(s string) bool {
	for i := range len(s) {
		if s[i] == 0 || s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Key checks the edge key or request id in the named field, which may be empty.
func Key(field, key string) error {
	if len(key) > MaxKey || strings.IndexByte(key, 0) >= 0 || !utf8.ValidString(key) {
		return fault.Invalid.Errorf("%s is not within the limit of %d bytes of UTF-8 without NUL", field, MaxKey)
	}
	return nil
}

// Page checks the size asked of a page, and returns the size to use.
func Page(limit int) (int, error) {
	if limit < 0 || limit > MaxPage {
		return 0, fault.Invalid.Errorf("limit is %d, and a page holds from 1 to the limit of %d: go on with next_cursor", limit, MaxPage)
	}
	return cmp.Or(limit, DefaultPage), nil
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

// ErrReplyTooLarge is what the reads of a batch past MaxReply get.
var ErrReplyTooLarge = fault.TooLarge.Errorf("the reply is past the limit of %d MiB: split the batch", MaxReply>>20)

// ErrRequestTooLarge is the error for a request past MaxRequest.
var ErrRequestTooLarge = fault.TooLarge.Errorf("the request is past the limit of %d MiB: split it", MaxRequest>>20)

// RequestID checks a request id as the graph gets it: the caller's, with room for the number of a
// call in a batch.
func RequestID(id string) error {
	id, _, _ = strings.Cut(id, "\x00")
	return Key("request_id", id)
}

// ErrTooManyParallel is the error for a get that finds more than a page of edges.
var ErrTooManyParallel = fault.TooLarge.Errorf("there are more parallel edges than the limit of %d: give a key, or read the list in pages",
	MaxPage)
