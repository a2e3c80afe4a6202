package plan

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

// largeValue is the size from which a value is counted as soon as it is made. Smaller ones are bounded by the size of a batch.
const largeValue = 4 << 10

// counting has a step hold the values that it and its children make, until it goes on to another batch. By then each is
// garbage, or is counted by a step that keeps it. The step must never be pulled by one of several children that share their reads.
func (c *Compiler) counting(step traverse.Step) traverse.Step {
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		made := s.Inner()
		out := step(s, func(want int) ([]traverse.Traverser, error) {
			made.Close()
			return in(want)
		})
		return func(want int) ([]traverse.Traverser, error) {
			made.Close()
			outer := c.made
			c.made = made
			batch, err := out(want)
			c.made = outer
			return batch, err
		}
	}
}

// Made is called by every step that makes a string or a collection of its input. It holds that to the limits on a value,
// and counts a large one while it is on its way.
func (c *Compiler) Made(v gtype.Value) (gtype.Value, error) { return c.count(v, false) }

// MadeWhole is Made for a collection whose values are new too.
func (c *Compiler) MadeWhole(v gtype.Value) (gtype.Value, error) { return c.count(v, true) }

func (c *Compiler) count(v gtype.Value, whole bool) (gtype.Value, error) {
	size, err := gtype.Measure(v)
	if err != nil || size < largeValue {
		return v, err
	}
	if err := c.Fits(size); err != nil {
		return nil, err
	}
	if !whole {
		size = uncounted(v)
	}
	return v, c.made.Hold(size)
}

// uncounted returns the size of a value without its large parts, which were counted when they were made.
func uncounted(v gtype.Value) int {
	parts, _ := gtype.Elements(v)
	if m, ok := v.(*gtype.Map); ok {
		parts = append(m.Keys(), m.Values()...)
	}
	size := gtype.OwnSize(v)
	for _, part := range parts {
		if n := gtype.Size(part); n < largeValue {
			size += n
		}
	}
	return size
}

// Fits refuses a value that could not be written out, each shared part as often as it occurs, in the memory of one call.
func (c *Compiler) Fits(bytes int) error {
	if bytes > gtype.MaxBytes {
		return gtype.ErrTooLarge
	}
	if bytes < largeValue {
		return nil
	}
	if most := memory.From(c.Context()).Max(); bytes > most {
		return fault.TooLarge.Errorf("a value is past the limit of %d MiB of memory for one call: add limit(), or raise --memory", most>>20)
	}
	return nil
}

// Room is called before a value of so many bytes is allocated, if that may be far larger than what it is made of.
func (c *Compiler) Room(bytes int64) error {
	if bytes < 0 || bytes > gtype.MaxBytes {
		return gtype.ErrTooLarge
	}
	defer c.made.Release(int(bytes))
	return c.made.Hold(int(bytes))
}
