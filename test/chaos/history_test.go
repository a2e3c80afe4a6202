package chaos

import (
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph/tao"
)

// verb is what a call does. A register is an object or an edge whose one value is overwritten. A list
// gains and loses edges. Every value and every edge is written once, so a read names the writes that it saw.
type verb string

const (
	set    verb = "set"
	add    verb = "add"
	remove verb = "remove"
	get    verb = "get"
	list   verb = "list"
	count  verb = "count"
)

func (v verb) writes() bool { return v == set || v == add || v == remove }

// event is a call, as its caller saw it.
type event struct {
	caller     string
	verb       verb
	key        string
	start, end time.Duration
	err        error
	// shortDeadline is for a call whose deadline was meant to pass.
	shortDeadline bool

	// value is what was written or removed, or what get returned.
	value string
	edges []string
	count int
	// repeated is for an add that found its edge there, or a remove that did not.
	repeated bool
	// retriable is for a write with a request id. Its token may be later than its commit.
	retriable bool

	// seq is the place in the log of a write's token, or of the latest token that a read carried.
	seq    uint64
	strong bool
	// handed is for a read with the token of another client's write.
	handed bool
}

func (e *event) unknown() bool { return errors.Is(e.err, tao.ErrOutcomeUnknown) }

// refused reports whether a write must have left nothing.
func (e *event) refused() bool { return e.err != nil && !e.unknown() }

func (e *event) String() string {
	return fmt.Sprintf("{%s: %s %s %q, from %v to %v, seq %d, strong %t, error %v}", e.caller, e.verb, e.key, e.value, e.start, e.end, e.seq, e.strong, e.err)
}

// tally counts the calls of a history.
type tally struct{ acknowledged, refused, unknown, reads, handed, strong, failedReads int }

func (t *tally) add(history []*event) {
	for _, e := range history {
		switch {
		case e.unknown():
			t.unknown++
		case e.verb.writes() && e.err != nil:
			t.refused++
		case e.verb.writes():
			t.acknowledged++
		case e.err != nil:
			t.failedReads++
		case e.strong:
			t.strong++
		case e.handed:
			t.handed++
		default:
			t.reads++
		}
	}
}

func (t tally) String() string {
	return fmt.Sprintf("writes: %d acknowledged, %d refused, %d unknown; reads: %d cached, %d with another's token, %d strong, %d failed",
		t.acknowledged, t.refused, t.unknown, t.reads, t.handed, t.strong, t.failedReads)
}
