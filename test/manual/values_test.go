package manual

import (
	"context"
	"iter"
	"time"
)

// Arguments. They are variables, since an untyped constant would fit a field whose type has changed.
var (
	ctx    context.Context
	text   string
	texts  []string
	flag   bool
	number int
	when   time.Time
)

// are compiles only if the variables or fields have exactly the type T.
func are[T any](...*T) {}

// use takes results whose types the manual does not show.
func use(...any) {}

// reply returns the result of a call that can fail, without naming its type.
func reply[T any](result T, _ error) *T { return &result }

// item is reply for a call that streams.
func item[T any](iter.Seq2[T, error]) *T { return new(T) }

// alike compiles only if its arguments have one type.
func alike[T any](...*T) {}

// succeeds takes the result of a call that returns only an error.
func succeeds(error) {}
