package gremlin

import (
	"context"
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/terminal"
	"github.com/taograph/taograph/internal/fault"
)

// maxArgumentBytes bounds all the results in a request that become arguments.
const maxArgumentBytes = 16 << 20

var errLargeArgument = fault.TooLarge.Errorf("the results that are used as arguments are past the limit of %d MiB: "+
	"use an anonymous traversal, or aggregate() and where()", maxArgumentBytes>>20)

func isTerminated(b *gtype.Bytecode) bool {
	return len(b.Steps) > 0 && gtype.IsTerminal(b.Steps[len(b.Steps)-1].Name)
}

// argument runs a traversal that is an argument and ends in a terminal method, as in from(g.V(1).next()), and returns its value.
func (e evaluation) argument(ctx context.Context, b *gtype.Bytecode) (gtype.Value, error) {
	last := len(b.Steps) - 1
	end := &plan.Node{Instruction: b.Steps[last]}
	isNext := end.Name == "next" && len(end.Args) == 0
	if isNext { // whose own step would take a list apart
		b = &gtype.Bytecode{Source: b.Source, Steps: slices.Clone(b.Steps)}
		b.Steps[last].Name = "tryNext"
	}
	e.References, e.Form = true, Detached
	values := gtype.List{}
	err := e.traverse(ctx, b, func(batch []gtype.Traverser) error {
		for _, t := range batch {
			size := gtype.ItemBytes + gtype.Size(t.Value)
			if t.Bulk > int64((maxArgumentBytes-e.used.argumentBytes)/size) {
				return errLargeArgument
			}
			e.used.argumentBytes += size * int(t.Bulk)
			for range t.Bulk {
				values = append(values, t.Value)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case isNext && len(values) == 0:
		return nil, terminal.NoResult(end)
	case isNext, end.Name == "hasNext":
		return values[0], nil
	case end.Name == "toSet":
		return gtype.NewSet(values...), nil
	case end.Name == "next", end.Name == "toList", end.Name == "toBulkSet":
		return values, nil
	}
	return nil, end.Errorf("it gives no value that can be an argument: use next() or toList()")
}
