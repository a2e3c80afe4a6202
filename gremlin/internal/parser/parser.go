// Package parser turns the text of a query into bytecode.
package parser

import (
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// Parse reads a query, in which each of some bindings is a variable.
func Parse(query string, bindings map[string]gtype.Value, version gtype.Version) (gtype.Script, error) {
	return nil, fault.Internal.Errorf("the parser is not written yet")
}
