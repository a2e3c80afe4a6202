package filter

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// wholeArguments returns those after the Scope, of which there must be so many.
func wholeArguments(n *plan.Node, count int) (numbers []int64, err error) {
	args := n.Unscoped()
	if len(args) != count {
		return nil, n.Errorf("it takes an optional Scope and then %s, and was given %d", []string{"1 number", "2 numbers"}[count-1], len(args))
	}
	numbers = make([]int64, count)
	for i := 0; i < count && err == nil; i++ {
		numbers[i], err = n.Whole(args[i])
	}
	return numbers, err
}

// Bounds returns those of a limit, a range or a skip, as traverse.Range takes them.
func Bounds(n *plan.Node) (low, high int64, _ error) {
	count := 1
	if n.Name == "range" {
		count = 2
	}
	numbers, err := wholeArguments(n, count)
	if err != nil {
		return 0, 0, err
	}
	low, high = numbers[0], numbers[count-1]
	switch n.Name {
	case "limit":
		low = 0
	case "skip":
		high = -1
	}
	if high == -1 {
		high = traverse.NoEnd
	}
	if low > high {
		return 0, 0, n.Errorf("the range from %d to %d ends before it starts: use -1 for no end", low, high)
	}
	return max(low, 0), max(high, 0), nil
}

func rangeStep(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	low, high, err := Bounds(n)
	if err != nil {
		return nil, err
	}
	if n.IsLocal() {
		return slice(c, high-low == 1, func(int64) (int64, int64) { return low, high }), nil
	}
	return traverse.Range(low, high, countsAcrossRounds(c)), nil
}

// countsAcrossRounds reports whether a range keeps its count from one round of a repeat to the next.
func countsAcrossRounds(c *plan.Compiler) bool {
	for _, parent := range slices.Backward(c.Parents) {
		if parent.Name == "repeat" {
			return c.Version == gtype.V37 && !c.UnrollsIn37(parent)
		}
	}
	return false
}

// slice keeps a part of each collection or map, and any other value as it is. If the part can only be a single value,
// 3.7 gives that in place of a collection.
func slice(c *plan.Compiler, single bool, bounds func(size int64) (low, high int64)) traverse.Step {
	return traverse.Map(func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		items, ok := plan.Items(t.Value)
		if !ok {
			return t.Value, true, nil
		}
		size := int64(len(items))
		low, high := bounds(size)
		items = slices.Clone(items[min(low, size):min(high, size)]) // or a small part would keep the whole in memory
		if single && c.Version == gtype.V37 && !isMap(t.Value) {
			if len(items) == 0 {
				return nil, false, nil
			}
			return items[0], true, nil
		}
		part, err := c.Made(sameKind(t.Value, items))
		return part, true, err
	})
}

func isMap(v gtype.Value) bool {
	switch v.(type) {
	case *gtype.Map, *gtype.Tree:
		return true
	}
	return false
}

// sameKind returns a map, a set or a list, as v is, of some of v's items.
func sameKind(v gtype.Value, items gtype.List) gtype.Value {
	switch v.(type) {
	case *gtype.Map, *gtype.Tree:
		m := new(gtype.Map)
		for _, item := range items {
			entry := item.(gtype.Entry)
			m.Put(entry.Key, entry.Value)
		}
		return m
	case *gtype.Set, *gtype.BulkSet:
		return gtype.NewSet(items...)
	}
	if items == nil {
		return gtype.List{}
	}
	return items
}

func tail(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	count := int64(1)
	if len(n.Unscoped()) > 0 {
		numbers, err := wholeArguments(n, 1)
		if err != nil {
			return nil, err
		}
		count = max(numbers[0], 0)
	}
	if n.IsLocal() {
		return slice(c, count == 1, func(size int64) (int64, int64) { return max(size-count, 0), size }), nil
	}
	return func(s *traverse.Scope, in traverse.Stream) traverse.Stream {
		return traverse.Defer(func(int) (traverse.Stream, error) {
			last, err := lastOf(s, in, count)
			return s.Of(last...), err
		})
	}, nil
}

// lastOf returns the end of a stream, and holds no more than that.
func lastOf(s *traverse.Scope, in traverse.Stream, count int64) (last []traverse.Traverser, _ error) {
	room := count
	err := traverse.Drain(in, func(batch []traverse.Traverser) error {
		for _, t := range batch {
			if t.Bulk = min(t.Bulk, count); t.Bulk == 0 {
				continue
			}
			for room -= t.Bulk; room < 0; {
				dropped := min(-room, last[0].Bulk)
				room += dropped
				if last[0].Bulk -= dropped; last[0].Bulk == 0 {
					s.Release(heldBytes(s, last[0]))
					last[0] = traverse.Traverser{}
					last = last[1:]
				}
			}
			last = append(last, t)
			if err := s.Keep(t); err != nil {
				return err
			}
		}
		return nil
	})
	return last, err
}

// heldBytes is what Keep counts for a traverser.
func heldBytes(s *traverse.Scope, t traverse.Traverser) int {
	return traverse.TraverserBytes + s.Size(t.Value) + s.Size(t.Sack)
}
