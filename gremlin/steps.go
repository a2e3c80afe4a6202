package gremlin

import (
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/planner"
	"github.com/taograph/taograph/gremlin/internal/steps/branch"
	"github.com/taograph/taograph/gremlin/internal/steps/effect"
	"github.com/taograph/taograph/gremlin/internal/steps/element"
	"github.com/taograph/taograph/gremlin/internal/steps/filter"
	"github.com/taograph/taograph/gremlin/internal/steps/inspect"
	"github.com/taograph/taograph/gremlin/internal/steps/mutate"
	"github.com/taograph/taograph/gremlin/internal/steps/reduce"
	"github.com/taograph/taograph/gremlin/internal/steps/scalar"
	"github.com/taograph/taograph/gremlin/internal/steps/scope"
	"github.com/taograph/taograph/gremlin/internal/steps/source"
	"github.com/taograph/taograph/gremlin/internal/steps/terminal"
	"github.com/taograph/taograph/gremlin/internal/strategy"
	"github.com/taograph/taograph/gremlin/internal/subgraph"
)

// table has every step.
var table = plan.NewTable(
	source.Steps, element.Steps, mutate.Steps, filter.Steps, branch.Steps, scope.Steps, reduce.Steps, effect.Steps, scalar.Steps,
	terminal.Steps, inspect.Steps, refused,
)

const noComputer = "it needs a graph computer, and there is none"

var refused = []plan.Def{
	{Name: "call", Refusal: "there are no services to call"},
	{Name: "connectedComponent", Refusal: noComputer},
	{Name: "io", Refusal: "use taograph import graph, and taograph export graph"},
	{Name: "pageRank", Refusal: noComputer},
	{Name: "peerPressure", Refusal: noComputer},
	{Name: "program", Refusal: noComputer},
	{Name: "shortestPath", Refusal: noComputer + ". Use the call shortest_path, or repeat() with until()"},
}

// rewrites has the strategies, and then the planner.
var rewrites = []plan.Rewrite{
	branch.Unroll, // first, so that the strategies see the steps that it writes out
	strategy.Verify, strategy.ElementID, strategy.Partition,
	branch.KeepOrder, filter.LimitEffects, scope.DropLabels,
	effect.Unseen, effect.MergeSacks, reduce.LimitOrder,
	subgraph.Rewrite, planner.Rewrite, inspect.Rewrite,
}
