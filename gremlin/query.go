package gremlin

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/props"
	"github.com/taograph/taograph/internal/memory"
)

// This file reads the query of the call gremlin.

const maxBindings = 8 << 20

// ParseJSON is Parse for bindings that are a JSON object. The script's memory is added to held.
func ParseJSON(ctx context.Context, query string, bindings graph.Props, held *memory.Holding) (gtype.Script, error) {
	text, err := value.Compact("bindings", string(bindings), maxBindings)
	if err != nil {
		return nil, err
	}
	if err := held.Add(ctx, ParseBytes(len(query))+ParseBytes(len(text))); err != nil {
		return nil, err
	}
	values := map[string]gtype.Value{}
	for _, f := range value.Parse(text) {
		values[f.Name] = props.FromJSON(f.Text)
	}
	return Parse(query, values, gtype.V38)
}

// MayWrite reports whether a query seems to have a step that writes. It is for choosing where a query goes, and whether it
// can be sent again, without parsing it. A string that looks like such a step counts as one.
func MayWrite(query string) bool {
	for _, name := range writingSteps {
		for _, rest, found := strings.Cut(query, name); found; _, rest, found = strings.Cut(rest, name) {
			rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
			if strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") {
				return true
			}
		}
	}
	return false
}

// WritingSteps returns the names that MayWrite looks for, in order.
func WritingSteps() []string { return slices.Sorted(slices.Values(writingSteps)) }

var writingSteps = func() (names []string) {
	for name, def := range table {
		if def.Traits.Has(plan.Writes) {
			names = append(names, name)
		}
	}
	return names
}()
