// Package reduce has the steps that gather traversers, to count, sum, sort or group them.
package reduce

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{}
