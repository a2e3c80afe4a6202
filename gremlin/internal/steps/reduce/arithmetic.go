package reduce

import (
	"cmp"
	"math"

	"github.com/shopspring/decimal"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// total is the state of sum, mean, min and max. Each passes over nulls, gives null if it met nothing else, and has no
// result if it met nothing.
type total struct {
	*totalling
	value gtype.Value
	count int64 // of the values that are not null
	met   bool
}

type totalling struct {
	node    *plan.Node
	combine plan.Operator
	sums    bool
}

func arithmetic(c *plan.Compiler, n *plan.Node) (_ *Reduction, err error) {
	how := &totalling{node: n, combine: gtype.Add.Apply, sums: n.Name == "sum" || n.Name == "mean"}
	if !how.sums {
		if how.combine, err = c.Operator(gtype.Enum{Type: "Operator", Name: n.Name}); err != nil {
			return nil, err
		}
	}
	return NewReduction(n.Name, func() *total { return &total{totalling: how} }, (*total).add), onlyScope(n)
}

func (t *total) add(s *traverse.Scope, batch []traverse.Traverser) error {
	for i := range batch {
		if err := cmp.Or(t.take(batch[i].Value, batch[i].Bulk), s.Check()); err != nil {
			return plan.At(t.node.Instruction, err)
		}
	}
	return nil
}

func (t *total) take(v gtype.Value, bulk int64) (err error) {
	t.met = true
	if v == nil {
		return nil
	}
	if t.sums {
		if !gtype.IsNumber(v) {
			return t.node.Needs("numbers", v)
		}
		if t.node.Name == "mean" && !isBig(v) { // in which no sum overflows
			v = gtype.Double(gtype.Float64(v))
		}
		if t.count, err = traverse.AddBulk(t.count, bulk); err != nil {
			return err
		}
		if v, err = times(v, bulk); err != nil {
			return err
		}
	}
	if t.value != nil {
		v, err = t.combine(t.value, v)
	}
	t.value = v
	return err
}

func isBig(v gtype.Value) bool {
	switch v.(type) {
	case gtype.BigInt, gtype.BigDecimal:
		return true
	}
	return false
}

// times multiplies a number by a bulk, which widens its type no more than adding it so often would.
func times(v gtype.Value, bulk int64) (gtype.Value, error) {
	switch {
	case bulk == 1:
		return v, nil
	case bulk <= math.MaxInt8:
		return gtype.Multiply.Apply(v, gtype.Byte(bulk))
	case bulk <= math.MaxInt16:
		return gtype.Multiply.Apply(v, gtype.Short(bulk))
	}
	return gtype.Multiply.Apply(v, gtype.Whole(bulk))
}

func (t *total) Seed(_ *traverse.Scope, v gtype.Value) error { return t.take(v, 1) }

func (t *total) Result(*traverse.Scope) (gtype.Value, bool, error) {
	if t.value == nil || t.node.Name != "mean" {
		return t.value, t.met, nil
	}
	var divisor gtype.Value = gtype.Double(t.count)
	if isBig(t.value) {
		divisor = gtype.BigDecimal{Decimal: decimal.NewFromInt(t.count)}
	}
	mean, err := gtype.Divide.Apply(t.value, divisor)
	return mean, true, err
}
