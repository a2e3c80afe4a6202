// Package element has the steps that read and test the properties of elements.
package element

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{}
