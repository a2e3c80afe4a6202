// Package filter has the steps that keep or drop traversers, or parts of a collection.
package filter

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{}
