package gremlin

import (
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// maxValues bounds the values of a request, with a shared one counted as often as it occurs.
const maxValues = 10_000_000

var errTooManyValues = fault.TooLarge.Errorf("the request is past the limit of %d values: send it in parts", maxValues)

// check holds a request to the limits on its size, however it was made. Everything else that walks it is recursive.
func (r Request) check() error {
	if len(r.Script) > gtype.MaxSteps {
		return gtype.ErrTooManySteps
	}
	return new(counter).addAll(gtype.List(r.Script), 1)
}

type counter struct{ steps, values int }

func (c *counter) addAll(values gtype.List, depth int) error {
	c.values += len(values)
	switch {
	case c.values > maxValues:
		return errTooManyValues
	case depth > gtype.MaxDepth && len(values) > 0:
		return gtype.ErrNestedTooDeep
	}
	for _, v := range values {
		if err := c.add(v, depth); err != nil {
			return err
		}
	}
	return nil
}

func (c *counter) add(v gtype.Value, depth int) error {
	var inner gtype.List
	switch v := v.(type) {
	case *gtype.Bytecode:
		if err := c.addInstructions(v.Source, depth); err != nil {
			return err
		}
		return c.addInstructions(v.Steps, depth)
	case gtype.Binding:
		inner = gtype.List{v.Value}
	case gtype.P:
		inner = v.Args
	case gtype.Strategy:
		if v.Config != nil {
			return c.add(v.Config, depth)
		}
	case *gtype.Tree:
		return c.add(&v.Children, depth)
	case *gtype.Graph:
		inner = slices.Concat(v.Vertices, v.Edges)
	case *gtype.Map:
		inner = append(v.Keys(), v.Values()...)
	case gtype.Entry:
		inner = gtype.List{v.Key, v.Value}
	case *gtype.BulkSet:
		inner = v.Items()
	default:
		inner, _ = gtype.Elements(v)
	}
	return c.addAll(inner, depth+1)
}

func (c *counter) addInstructions(instructions []gtype.Instruction, depth int) error {
	c.steps += len(instructions)
	if c.steps > gtype.MaxSteps {
		return gtype.ErrTooManySteps
	}
	for _, in := range instructions {
		if err := c.addAll(in.Args, depth+1); err != nil {
			return err
		}
	}
	return nil
}
