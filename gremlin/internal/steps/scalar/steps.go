// Package scalar has the steps on strings, numbers, dates and lists.
package scalar

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{}
