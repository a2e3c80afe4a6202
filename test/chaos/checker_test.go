package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/taograph/taograph/tao"
)

// checkHistory returns the promises that a history breaks. A lost write shows as a strong read that lacks it,
// so a history should end with a strong read of every key.
func checkHistory(history []*event) (broken []string) {
	byKey := map[string][]*event{}
	for _, e := range history {
		byKey[e.key] = append(byKey[e.key], e)
		if !allowedError(e) {
			broken = append(broken, fmt.Sprintf("no fault excuses the error of %v", e))
		} else if e.repeated {
			broken = append(broken, fmt.Sprintf("a write took effect twice: %v", e))
		}
	}
	for _, events := range byKey {
		w := writesOf(events)
		for _, e := range events {
			if e.err != nil || e.verb.writes() {
				continue
			}
			if err := w.checkRead(e); err != nil {
				broken = append(broken, fmt.Sprintf("%v: the read %v", err, e))
			}
		}
		if !linearizable(events) {
			broken = append(broken, "the strong reads of "+events[0].key+" are not linearizable")
		}
	}
	return broken
}

func allowedError(e *event) bool {
	return e.err == nil || errors.Is(e.err, tao.ErrUnavailable) || errors.Is(e.err, tao.ErrOverloaded) ||
		(e.unknown() && e.verb.writes()) || (e.shortDeadline && errors.Is(e.err, context.DeadlineExceeded))
}

// writes are those of one key, by value.
type writes struct{ made, removed map[string]*event }

func writesOf(events []*event) writes {
	w := writes{map[string]*event{}, map[string]*event{}}
	for _, e := range events {
		if e.verb == remove {
			w.removed[e.value] = e
		} else if e.verb.writes() {
			w.made[e.value] = e
		}
	}
	return w
}

// mustShow and mayShow bound what a read has of a write, which may be nil.
func mustShow(read, write *event) bool {
	return write != nil && write.err == nil && (write.seq <= read.seq || (read.strong && write.end < read.start))
}

func mayShow(read, write *event) bool {
	return write != nil && !write.refused() && write.start <= read.end
}

// precedes reports whether a is sure to have been committed before b.
func precedes(a, b *event) bool {
	return a.err == nil && (a.end < b.start || (a.seq < b.seq && !b.retriable))
}

func (w writes) checkRead(read *event) error {
	switch read.verb {
	case get:
		return w.checkGet(read)
	case list:
		return w.checkList(read)
	}
	least, most := 0, 0
	for value, made := range w.made {
		if mustShow(read, made) && !mayShow(read, w.removed[value]) {
			least++
		}
		if mayShow(read, made) && !mustShow(read, w.removed[value]) {
			most++
		}
	}
	return unless(least <= read.count && read.count <= most, "the count is %d, of a list with %d to %d edges", read.count, least, most)
}

func (w writes) checkGet(read *event) error {
	seen := w.made[read.value]
	if read.value != "" && !mayShow(read, seen) {
		return fmt.Errorf("%q was refused or not yet written (%v)", read.value, seen)
	}
	for _, later := range w.made {
		if mustShow(read, later) && (seen == nil || precedes(seen, later)) {
			return fmt.Errorf("the write %v is missing, and %v is there", later, seen)
		}
	}
	return nil
}

func (w writes) checkList(read *event) error {
	for i, value := range read.edges {
		switch {
		case !mayShow(read, w.made[value]):
			return fmt.Errorf("%q was refused or not yet written (%v)", value, w.made[value])
		case mustShow(read, w.removed[value]):
			return fmt.Errorf("the write %v is missing", w.removed[value])
		case slices.Contains(read.edges[:i], value):
			return fmt.Errorf("%q is there twice", value)
		}
	}
	for value, made := range w.made {
		if mustShow(read, made) && !mayShow(read, w.removed[value]) && !slices.Contains(read.edges, value) {
			return fmt.Errorf("the write %v is missing", made)
		}
	}
	return nil
}

var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		e := input.(*event)
		return e.verb == set || e.value == state, e.value
	},
}

// linearizable checks the writes and the strong reads of a register.
func linearizable(events []*event) bool {
	firstSeen := map[string]*event{}
	for _, e := range events {
		if first := firstSeen[e.value]; e.verb == get && e.err == nil && (first == nil || e.end < first.end) {
			firstSeen[e.value] = e
		}
	}
	var operations []porcupine.Operation
	for _, e := range events {
		end := e.end
		// A write in doubt happened before it was first read. If it never was, it may as well not have.
		if seen := firstSeen[e.value]; e.verb == set && e.unknown() && seen != nil {
			end = max(e.start, seen.end)
		} else if e.err != nil || (e.verb != set && (e.verb != get || !e.strong)) {
			continue
		}
		operations = append(operations, porcupine.Operation{Input: e, Call: int64(e.start), Return: int64(end)})
	}
	return porcupine.CheckOperations(register, operations)
}
