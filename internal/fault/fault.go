// Package fault gives every layer one set of error codes, so that errors.Is
// answers the same for an embedded call and for one that crossed the network.
package fault

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Code classifies an error. Its text is the "code" that callers see.
type Code string

// The codes. Each layer exports those it can return as sentinel errors.
const (
	Invalid         Code = "invalid_argument"
	TooLarge        Code = "too_large"
	NotFound        Code = "not_found"
	Conflict        Code = "conflict"
	TokenLost       Code = "token_lost"
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	Overloaded      Code = "overloaded"
	StorageFull     Code = "storage_full"
	Unavailable     Code = "unavailable"
	OutcomeUnknown  Code = "outcome_unknown"
	Corrupt         Code = "corrupt"
	Internal        Code = "internal"
)

func (c Code) Error() string { return string(c) }

// Errorf returns an error with this code. %w wraps as it does in fmt.Errorf.
func (c Code) Errorf(format string, args ...any) error {
	return &coded{c, fmt.Errorf(format, args...)}
}

// New returns an error with this code and message.
func (c Code) New(message string) error { return &coded{c, errors.New(message)} }

type coded struct {
	code Code
	err  error
}

func (e *coded) Error() string { return e.err.Error() }

// Unwrap puts the code first, so that CodeOf finds the outermost one.
func (e *coded) Unwrap() []error { return []error{e.code, e.err} }

// CodeOf returns the code of err. A bare context error is Unavailable: a write
// that may have happened says so itself.
func CodeOf(err error) Code {
	if e, ok := err.(*coded); ok { //nolint:errorlint // spares the common case an allocation
		return e.code
	}
	if code, ok := errors.AsType[Code](err); ok {
		return code
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return Unavailable
	}
	return Internal
}

// QuoteJSON is Quote for a JSON value, which needs no further quotes if it is short and printable.
func QuoteJSON(value string) string {
	unprintable := func(r rune) bool { return !strconv.IsPrint(r) }
	if value == "" || len(value) > mostQuoted || !utf8.ValidString(value) || strings.ContainsFunc(value, unprintable) {
		return Quote(value)
	}
	return value
}

// mostQuoted is how many bytes of a caller's text a message shows.
const mostQuoted = 80

// Quote makes a caller's text fit for a message: escaped, and cut if long.
func Quote(s string) string {
	if len(s) <= mostQuoted {
		return strconv.Quote(s)
	}
	n := mostQuoted
	for n > mostQuoted-utf8.UTFMax && !utf8.RuneStart(s[n]) {
		n--
	}
	return strconv.Quote(s[:n]) + "..."
}
