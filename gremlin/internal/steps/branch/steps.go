// Package branch has the steps that send traversers through other traversals.
package branch

import "github.com/taograph/taograph/gremlin/internal/plan"

var option = []string{"option"}

// Steps has this package's rows of the table.
var Steps = []plan.Def{
	{Name: "constant", Min: 1, Max: 1, Build: constant},
	{Name: "unfold", Build: unfold},
	{Name: "index", Modulators: []string{"with"}, Build: index},
	{Name: "map", Min: 1, Max: 1, Build: mapStep},
	{Name: "flatMap", Min: 1, Max: 1, Build: coalesce},
	{Name: "coalesce", Max: plan.Many, Build: coalesce},
	{Name: "local", Min: 1, Max: 1, Build: local},
	{Name: "optional", Min: 1, Max: 1, Build: optional},
	{Name: "union", Max: plan.Many, Traits: plan.Starts, Build: union},
	{Name: "choose", Min: 1, Max: 3, Modulators: option, Build: choose},
	{Name: "branch", Min: 1, Max: 1, Modulators: option, Build: switchStep},
	{Name: "repeat", Min: 1, Max: 2, Build: repeat},
	{Name: "loops", Max: 1, Build: loops},
}
