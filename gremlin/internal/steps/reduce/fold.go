package reduce

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

func folding(c *plan.Compiler, n *plan.Node) (*Reduction, error) {
	if len(n.Args) == 0 {
		return NewReduction("fold", func() *List { return new(List) }, func(l *List, s *traverse.Scope, batch []traverse.Traverser) error {
			return plan.At(n.Instruction, l.add(s, batch))
		}), nil
	}
	if len(n.Args) != 2 || n.IsLocal() {
		return nil, n.Errorf("it takes no arguments, or a value to start from and an Operator")
	}
	start, err := NewFold(c, n.Args[0], n.Args[1])
	add := func(f *Fold, s *traverse.Scope, batch []traverse.Traverser) error {
		for _, t := range batch {
			if err := f.Apply(s, t.Value, t.Bulk); err != nil {
				return plan.At(n.Instruction, err)
			}
		}
		return nil
	}
	return NewReduction("fold with an operator", func() *Fold { return new(*start) }, add), err
}

// List is the State of fold. It only grows at its end, so its results can share its memory.
type List struct {
	items gtype.List
	bytes int64
}

func (l *List) add(s *traverse.Scope, batch []traverse.Traverser) error {
	for i := range batch {
		if err := l.Append(s, batch[i].Value, batch[i].Bulk); err != nil {
			return err
		}
	}
	return nil
}

// Append adds a value so many times.
func (l *List) Append(s *traverse.Scope, v gtype.Value, bulk int64) error {
	size := gtype.Size(v)
	if l.bytes += min(bulk, gtype.MaxBytes) * int64(gtype.ItemBytes+size); l.bytes > gtype.MaxBytes {
		return gtype.ErrTooLarge
	}
	if err := s.Hold(size + int(bulk)*gtype.ItemBytes); err != nil {
		return err
	}
	l.items = slices.Grow(l.items, int(bulk))
	for range bulk {
		l.items = append(l.items, v)
	}
	return nil
}

// Seed implements State.
func (l *List) Seed(s *traverse.Scope, v gtype.Value) (err error) {
	elements := plan.Unfolded(v)
	for i := 0; i < len(elements) && err == nil; i++ {
		err = l.Append(s, elements[i], 1)
	}
	return err
}

// Result implements State.
func (l *List) Result(*traverse.Scope) (gtype.Value, bool, error) {
	if l.items == nil {
		return gtype.List{}, true, nil
	}
	return slices.Clip(l.items), true, nil
}

// Fold is a value that an Operator combines with others, one after another.
type Fold struct {
	name     string
	operator plan.Operator
	value    gtype.Value
	// added has what addAll is yet to add to value. To add each as it came would copy the whole every time.
	added List
}

// NewFold returns one that starts from a value.
func NewFold(c *plan.Compiler, seed, token gtype.Value) (*Fold, error) {
	operator, err := c.Operator(token)
	named, _ := token.(gtype.Enum)
	return &Fold{name: named.Name, operator: operator, value: seed}, err
}

// Apply combines the value with another, so many times.
func (f *Fold) Apply(s *traverse.Scope, v gtype.Value, bulk int64) (err error) {
	switch f.name {
	case "sum", "sumLong", "minus":
		if v, err = times(v, bulk); err != nil {
			return err
		}
		bulk = 1
	case "addAll":
		return f.addAll(s, v, bulk)
	case "mult", "div":
	default: // a second time changes nothing
		bulk = 1
	}
	for ; bulk > 0 && err == nil; bulk-- {
		if f.value, err = f.operator(f.value, v); err == nil && bulk > 1 {
			err = s.Check()
		}
	}
	return err
}

func (f *Fold) addAll(s *traverse.Scope, v gtype.Value, bulk int64) (err error) {
	if v == nil {
		return nil
	}
	if f.value == nil {
		f.value = v
		bulk--
	}
	parts, several := gtype.Elements(v)
	if !several {
		parts = gtype.List{v}
	}
	switch f.value.(type) {
	case gtype.List, *gtype.BulkSet, *gtype.Path:
	case *gtype.Set:
		bulk = min(bulk, 1)
	default:
		_, intoMap := f.value.(*gtype.Map)
		if _, isMap := v.(*gtype.Map); bulk > 0 && (!isMap || !intoMap) {
			_, err := f.operator(f.value, v) // which says what is wrong
			return err
		}
		bulk = min(bulk, 1)
	}
	if len(parts) == 1 {
		return f.added.Append(s, parts[0], bulk)
	}
	if int64(len(parts))*min(bulk, gtype.MaxBytes) > gtype.MaxBytes/gtype.ItemBytes {
		return gtype.ErrTooLarge
	}
	for ; bulk > 0 && len(parts) > 0 && err == nil; bulk-- {
		err = f.added.Seed(s, parts)
	}
	return err
}

// Seed implements State.
func (f *Fold) Seed(_ *traverse.Scope, v gtype.Value) error {
	f.value = v
	return nil
}

// Result implements State.
func (f *Fold) Result(*traverse.Scope) (_ gtype.Value, found bool, err error) {
	if len(f.added.items) == 0 {
		return f.value, true, nil
	}
	var added gtype.Value = f.added.items
	if _, intoMap := f.value.(*gtype.Map); intoMap {
		merged := new(gtype.Map)
		for _, m := range f.added.items {
			for key, v := range m.(*gtype.Map).All() {
				merged.Put(key, v)
			}
		}
		added = merged
	}
	f.value, err = f.operator(f.value, added)
	f.added = List{}
	return f.value, true, err
}
