package planner

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/filter"
)

// first is an order().by(key) with a limit after it. Of each index or list that is in that order, only the start can pass. Both
// steps stay, and choose among those starts.
type first struct {
	key        string
	descending bool
	n          int64
	// ties is set if a further by() sorts the elements that have the same value. Those that lack one of others are dropped.
	ties   bool
	others []string
}

func (f first) String() string {
	order := "asc"
	if f.descending {
		order = "desc"
	}
	return fmt.Sprintf("first %d by %s %s", f.n, f.key, order)
}

// These give one result for each element.
var oneToOne = []string{"elementMap", "id", "identity", "inV", "label", "otherV", "outV", "project", "valueMap"}

// firstOf reads the nodes that start with such an order().
func (p planner) firstOf(nodes []*plan.Node) (f first, ok bool) {
	if len(nodes) == 0 || nodes[0].Name != "order" || len(nodes[0].Unscoped()) > 0 || nodes[0].IsLocal() {
		return f, false
	}
	if p.Traits.Has(plan.Writes) || p.Source.Strategies["ProductiveByStrategy"] != nil { // which sorts those that lack the key too
		return f, false
	}
	if !f.readBys(nodes[0].Modulated("by")) {
		return f, false
	}
	at := slices.IndexFunc(nodes[1:], func(n *plan.Node) bool {
		return !slices.Contains(oneToOne, n.Name) || p.Traits.Has(plan.SideEffects)
	})
	if at < 0 {
		return f, false
	}
	limit := nodes[1+at]
	if limit.Name != "limit" && limit.Name != "range" || limit.IsLocal() {
		return f, false
	}
	_, high, err := filter.Bounds(limit)
	f.n = high
	return f, err == nil && high != traverse.NoEnd
}

// readBys reports whether the first by() is of a key, and each of the others of a key, the id or the label.
func (f *first) readBys(bys []gtype.Instruction) bool {
	for i, by := range bys {
		args, descending := by.Args, false
		if len(args) == 2 && (plan.Is(args[1], gtype.Asc) || plan.Is(args[1], gtype.Desc)) {
			args, descending = args[:1], plan.Is(args[1], gtype.Desc)
		}
		if len(args) != 1 {
			return false
		}
		switch key := keyOf(args[0]); {
		case i == 0:
			f.key, f.descending = key, descending
		case key != "":
			f.others = append(f.others, key)
		case !plan.Is(args[0], gtype.ID) && !plan.Is(args[0], gtype.Label):
			return false
		}
	}
	f.ties = len(bys) > 1
	return f.key != ""
}

// keyOf returns the key that a by() names, by itself or in values(), or "".
func keyOf(arg gtype.Value) string {
	if b, ok := arg.(*gtype.Bytecode); ok && len(b.Steps) == 1 && b.Steps[0].Name == "values" && len(b.Steps[0].Args) == 1 {
		arg = b.Steps[0].Args[0]
	}
	key, _ := arg.(gtype.String)
	return string(key)
}

// cut ends a stream that is in the order of an index once no later element can be among the first. having gives the elements
// with one key: an index holds minus infinity as a string, after all the numbers.
func (f first) cut(c *plan.Compiler, in traverse.Stream, having func(key string) traverse.Stream) traverse.Stream {
	cut := cutting{first: f}
	var demand traverse.Demand
	start := func(int) ([]traverse.Traverser, error) {
		if cut.ended {
			return nil, nil
		}
		batch, err := in(demand.Next(int(min(max(f.n-cut.count, 1), traverse.Batch))))
		for i := 0; i < len(batch) && err == nil; i++ {
			var values gtype.List
			if values, err = f.valuesOf(c, batch[i].Value); cut.ended || !cut.take(values) {
				return batch[:i], err
			}
		}
		return batch, err
	}
	return traverse.Concat(start, traverse.Defer(func(int) (traverse.Stream, error) {
		if cut.ended && !f.descending && gtype.IsNumber(cut.last) {
			return having(value.TextKey(gtype.Text(gtype.Double(math.Inf(-1))))), nil
		}
		return traverse.Empty, nil
	}))
}

// valuesOf returns none for an element that order() will drop.
func (f first) valuesOf(c *plan.Compiler, element gtype.Value) (gtype.List, error) {
	for _, key := range f.others {
		if fields, err := c.Fields(element, key); len(fields) == 0 || len(fields[0].Values) == 0 {
			return nil, err
		}
	}
	fields, err := c.Fields(element, f.key)
	if len(fields) == 0 {
		return nil, err
	}
	return fields[0].Values, err
}

// cutting is a cut under way.
type cutting struct {
	first
	count int64
	last  gtype.Value
	ended bool
	// unsure is set once it has met values whose order in an index may not be Gremlin's. It then takes all.
	unsure bool
}

// take reports whether the next element is needed, given its values.
func (c *cutting) take(values gtype.List) bool {
	if len(values) == 0 {
		return true
	}
	v := values[0]
	c.unsure = c.unsure || len(values) > 1 || kindOf(v) == otherKind || c.last != nil && kindOf(v) != kindOf(c.last)
	if c.unsure {
		return true
	}
	if c.count >= c.n && !c.mayTie(v) {
		c.ended = true
		return false
	}
	c.count++
	c.last = v
	c.ended = c.count >= c.n && !c.ties && (kindOf(v) != momentKind || c.key == plan.TimeKey)
	return true
}

// mayTie reports whether a value after the last may yet be sorted before it. An index is unsure of moments within a second.
func (c *cutting) mayTie(v gtype.Value) bool {
	if t, ok := gtype.TimeOf(v); ok && c.key != plan.TimeKey {
		last, _ := gtype.TimeOf(c.last)
		return t.Truncate(time.Second).Equal(last.Truncate(time.Second))
	}
	return gtype.Order(v, c.last) == 0
}

// kind is a set of values that an index holds in Gremlin's order.
type kind uint8

const (
	otherKind kind = iota
	boolKind
	numberKind
	floatKind // whose digits are not quite its value
	momentKind
	stringKind
)

// longString is the length from which an index may hold only the start of a string.
const longString = 255

func kindOf(v gtype.Value) kind {
	if t, ok := gtype.TimeOf(v); ok && t.UTC().Year() >= 1 && t.UTC().Year() <= 9999 {
		return momentKind
	}
	if f := gtype.Float64(v); gtype.IsNumber(v) && !math.IsNaN(f) && !math.IsInf(f, 0) {
		if _, isFloat := v.(gtype.Float); isFloat {
			return floatKind
		}
		return numberKind
	}
	switch v := v.(type) {
	case gtype.Bool:
		return boolKind
	case gtype.String:
		if len(v) <= longString {
			return stringKind
		}
	}
	return otherKind
}
