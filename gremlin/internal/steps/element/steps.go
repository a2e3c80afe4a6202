// Package element has the steps that read or test an element's id, label and properties.
package element

import "github.com/taograph/taograph/gremlin/internal/plan"

// Steps has this package's rows of the table.
var Steps = []plan.Def{
	{Name: "has", Min: 1, Max: 3, Traits: plan.Keeps, Build: has},
	{Name: "hasId", Min: 1, Max: plan.Many, Traits: plan.Keeps, Build: has},
	{Name: "hasKey", Min: 1, Max: plan.Many, Traits: plan.Keeps, Build: has},
	{Name: "hasLabel", Min: 1, Max: plan.Many, Traits: plan.Keeps, Build: has},
	{Name: "hasNot", Min: 1, Max: 1, Traits: plan.Keeps, Build: has},
	{Name: "hasValue", Min: 1, Max: plan.Many, Traits: plan.Keeps, Build: has},

	{Name: "element", Build: owner},
	{Name: "id", Build: id},
	{Name: "key", Build: key},
	{Name: "label", Build: label},
	{Name: "value", Build: value},

	{Name: "properties", Max: plan.Many, Build: properties},
	{Name: "values", Max: plan.Many, Build: values},

	{Name: "elementMap", Max: plan.Many, Build: elementMap},
	{Name: "propertyMap", Max: plan.Many, Modulators: []string{"by", "with"}, Build: valueMap},
	{Name: "valueMap", Max: plan.Many, Modulators: []string{"by", "with"}, Build: valueMap},
}
