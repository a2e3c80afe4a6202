// Package filter has the steps that keep or drop traversers, or parts of a collection.
package filter

import "github.com/taograph/taograph/gremlin/internal/plan"

var by = []string{"by"}

// Steps has this package's rows of the table.
var Steps = []plan.Def{
	{Name: "identity", Traits: plan.Keeps, Build: identity},
	{Name: "filter", Min: 1, Max: 1, Traits: plan.Keeps, Build: filter},
	{Name: "and", Max: plan.Many, Traits: plan.Keeps, Build: connective},
	{Name: "or", Max: plan.Many, Traits: plan.Keeps, Build: connective},
	{Name: "not", Min: 1, Max: 1, Traits: plan.Keeps, Build: not},
	{Name: "is", Min: 1, Max: 1, Traits: plan.Keeps, Build: is},
	{Name: "all", Min: 1, Max: 1, Traits: plan.Keeps, Build: quantifier},
	{Name: "any", Min: 1, Max: 1, Traits: plan.Keeps, Build: quantifier},
	{Name: "none", Max: 1, Build: none},
	{Name: "discard", Build: discard},
	{Name: "fail", Max: 1, Build: fail},
	{Name: "coin", Min: 1, Max: 1, Build: coin},
	{Name: "sample", Min: 1, Max: 2, Modulators: by, Traits: plan.Barrier, Build: sample},
	{Name: "dedup", Max: plan.Many, Modulators: by, Traits: plan.Barrier, Build: dedup},
	{Name: "limit", Min: 1, Max: 2, Traits: plan.Barrier, Build: rangeStep},
	{Name: "range", Min: 2, Max: 3, Traits: plan.Barrier, Build: rangeStep},
	{Name: "skip", Min: 1, Max: 2, Traits: plan.Barrier, Build: rangeStep},
	{Name: "tail", Max: 2, Traits: plan.Barrier, Build: tail},
	{Name: "timeLimit", Min: 1, Max: 1, Traits: plan.Barrier, Build: timeLimit},
	{Name: "barrier", Max: 1, Traits: plan.Barrier, Build: barrier},
}
