// Package source has the steps that a traversal starts with, and those that move along edges.
package source

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{}
