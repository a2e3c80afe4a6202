// Package effect has the steps that use side effects and sacks.
package effect

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{}
