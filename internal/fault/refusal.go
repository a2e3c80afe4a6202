package fault

import (
	"errors"
	"fmt"
	"time"
)

// Guard is what refused a call, for metrics.
type Guard string

// The guards.
const (
	ByKey        Guard = "key"
	ByRole       Guard = "role"
	BySuspension Guard = "suspended"
	ByReads      Guard = "reads"
	ByWrites     Guard = "writes"
	ByStorage    Guard = "storage"
	ByQueue      Guard = "queue"
	ByEdge       Guard = "edge"
	ByMemory     Guard = "memory"
)

type refusal struct {
	error
	by         Guard
	retryAfter time.Duration
}

func (r *refusal) Unwrap() error { return r.error }

// Refuse is Errorf for a call that a guard turned away. retryAfter is 0 where
// waiting will not help.
func (c Code) Refuse(by Guard, retryAfter time.Duration, format string, args ...any) error {
	return &coded{c, &refusal{fmt.Errorf(format, args...), by, retryAfter}}
}

// Relay remakes an error that has crossed the network, and is a refusal unless by is empty.
func (c Code) Relay(message string, by Guard, retryAfter time.Duration) error {
	if by == "" {
		return c.New(message)
	}
	return c.Refuse(by, retryAfter, "%s", message)
}

// RefusalOf returns what was given to Refuse, or "" if neither err nor anything
// that it wraps is a refusal.
func RefusalOf(err error) (by Guard, retryAfter time.Duration) {
	if e, ok := err.(*coded); ok { //nolint:errorlint // spares the common case an allocation
		err = e.err
	}
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.by, r.retryAfter
	}
	return "", 0
}
