// Package source has the steps that a traversal starts with, and those that move along edges.
package source

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{
	{Name: "V", Max: plan.Many, Traits: plan.Starts, Build: vertices},
	{Name: "E", Max: plan.Many, Traits: plan.Starts, Build: edges},
	{Name: "inject", Max: plan.Many, Traits: plan.Starts, Build: inject},

	{Name: "out", Max: plan.Many, Build: hop},
	{Name: "in", Max: plan.Many, Build: hop},
	{Name: "both", Max: plan.Many, Build: hop},
	{Name: "to", Min: 1, Max: plan.Many, Build: hop},
	{Name: "outE", Max: plan.Many, Build: hop},
	{Name: "inE", Max: plan.Many, Build: hop},
	{Name: "bothE", Max: plan.Many, Build: hop},
	{Name: "toE", Min: 1, Max: plan.Many, Build: hop},

	{Name: "outV", Build: ends},
	{Name: "inV", Build: ends},
	{Name: "bothV", Build: ends},
	{Name: "toV", Min: 1, Max: 1, Build: ends},
	{Name: "otherV", Build: otherEnd},
}
