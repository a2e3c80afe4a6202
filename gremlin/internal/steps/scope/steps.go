// Package scope has the steps that use labels and paths.
package scope

import "github.com/taograph/taograph/gremlin/internal/plan"

var (
	by       = []string{"by"}
	byFromTo = []string{"by", "from", "to"}
)

// Steps has this package's rows of the table.
var Steps = []plan.Def{
	{Name: "select", Min: 1, Max: plan.Many, Modulators: by, Build: selectStep},
	{Name: "project", Min: 1, Max: plan.Many, Modulators: by, Build: project},
	{Name: "path", Modulators: byFromTo, Traits: plan.Paths, Build: path},
	{Name: "simplePath", Modulators: byFromTo, Traits: plan.Paths | plan.Keeps, Build: pathFilter},
	{Name: "cyclicPath", Modulators: byFromTo, Traits: plan.Paths | plan.Keeps, Build: pathFilter},
	{Name: "where", Min: 1, Max: 2, Modulators: by, Traits: plan.Keeps, Build: where},
	{Name: "match", Min: 1, Max: plan.Many, Build: match},
}
