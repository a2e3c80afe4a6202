package fault

import (
	"errors"
	"fmt"
)

// RequirementError is the Conflict of a requirement that does not hold.
type RequirementError struct {
	// Index says which, from 0.
	Index   int
	message string
}

// Unmet returns a RequirementError, whose Index the caller's transaction fills in.
func Unmet(format string, args ...any) error {
	return &RequirementError{message: "a requirement does not hold: " + fmt.Sprintf(format, args...)}
}

// RelayUnmet remakes a RequirementError that has crossed the network.
func RelayUnmet(index int, message string) error { return &RequirementError{index, message} }

func (e *RequirementError) Error() string { return e.message }

// Unwrap returns Conflict.
func (e *RequirementError) Unwrap() error { return Conflict }

// RequirementOf returns the index of the requirement that err is about, or nil.
func RequirementOf(err error) *int64 {
	if e, ok := errors.AsType[*RequirementError](err); ok {
		return new(int64(e.Index))
	}
	return nil
}
