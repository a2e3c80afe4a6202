package walk

import (
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

const timeField = "time"

// timeCheck catches a condition on "time" that was meant for the edges' own times. Properties are free-form, so
// only the edges can tell: it is a mistake if the hop met some, and none had such a property.
type timeCheck struct{ metEdge, metProperty bool }

// newTimeCheck returns nil if there is no such condition, or a type declares the property.
func newTimeCheck(sides []types.Side, where value.Where) *timeCheck {
	needsTime := func(c value.Condition) bool { return c.Field == timeField && !c.Admits(value.Null) }
	declares := func(s types.Side) bool {
		return slices.ContainsFunc(s.Properties, func(p types.Property) bool { return p.Name == timeField }) ||
			slices.ContainsFunc(s.Filters, func(f types.Index) bool { return f.Name == timeField })
	}
	if !slices.ContainsFunc(where, needsTime) || slices.ContainsFunc(sides, declares) {
		return nil
	}
	return new(timeCheck)
}

func (c *timeCheck) meet(e list.Edge) {
	if c != nil && !c.metProperty {
		c.metEdge = true
		c.metProperty = value.Parse(e.Props).Get(timeField) != "null"
	}
}

func (c *timeCheck) err() error {
	if c == nil || !c.metEdge || c.metProperty {
		return nil
	}
	return fault.Invalid.Errorf(`where tests properties, and no association of the hop has one named "time": ` +
		"to bound their times, give the hop high and low. If some do have that property, declare it in the schema")
}
