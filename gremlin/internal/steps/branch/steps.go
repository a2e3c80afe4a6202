// Package branch has the steps that send traversers through other traversals.
package branch

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{}
