// Package render writes a result for the call gremlin: as plain JSON, or as text for people.
package render

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
)

// heldStep is how much is written before it is held, and the run's time is checked.
const heldStep = 16 << 10

// buffer is one result's text, whose memory a scope holds. After an error it takes nothing more.
type buffer struct {
	scope *traverse.Scope
	text  []byte
	held  int
	err   error
}

func (b *buffer) write(parts ...string) {
	for i := 0; i < len(parts) && b.err == nil; i++ {
		b.grow(len(parts[i]))
		if b.err == nil {
			b.text = append(b.text, parts[i]...)
		}
	}
}

func (b *buffer) grow(n int) {
	size := len(b.text) + n
	switch {
	case size > gtype.MaxBytes:
		b.err = gtype.ErrTooLarge
	case size-b.held >= heldStep:
		b.fail(b.scope.Hold(2 * (size - b.held))) // a slice grows by copying
		b.fail(b.scope.Check())
		b.held = size
	}
}

func (b *buffer) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// each writes some items, with a separator between them.
func each[T any](b *buffer, items []T, separator string, write func(T)) {
	for i := 0; i < len(items) && b.err == nil; i++ {
		if i > 0 {
			b.write(separator)
		}
		write(items[i])
	}
}

// elements is gtype.Elements for a value that may not have been checked.
func (b *buffer) elements(v gtype.Value) (_ gtype.List, ok bool) {
	if _, repeats := v.(*gtype.BulkSet); repeats {
		b.fail(gtype.Check(v))
	}
	if b.err != nil {
		return nil, true
	}
	return gtype.Elements(v)
}
