// Package scope has the steps that use labels and paths.
package scope

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{}
