// Package strategy has the traversal strategies that check a traversal or add to it, as Rewrites that come before the planner's.
package strategy

import (
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

// known has the strategies that are carried out, here or by the steps that they bear on.
var known = []string{
	"ConnectiveStrategy", "EdgeLabelVerificationStrategy", "ElementIdStrategy", "HaltedTraverserStrategy", "OptionsStrategy",
	"PartitionStrategy", "ProductiveByStrategy", "ReadOnlyStrategy", "ReferenceElementStrategy", "ReservedKeysVerificationStrategy",
	"SeedStrategy", "SubgraphStrategy",
}

// harmless has those that cannot change a result here: they optimise, act only on a graph computer, or forbid what is
// refused anyway.
var harmless = []string{
	"AdjacentToIncidentStrategy", "ByModulatorOptimizationStrategy", "ComputerFinalizationStrategy", "ComputerVerificationStrategy",
	"CountStrategy", "EarlyLimitStrategy", "FilterRankingStrategy", "GValueReductionStrategy", "GraphFilterStrategy",
	"IdentityRemovalStrategy", "IncidentToAdjacentStrategy", "InlineFilterStrategy", "LambdaRestrictionStrategy", "LazyBarrierStrategy",
	"MatchAlgorithmStrategy", "MatchPredicateStrategy", "MessagePassingReductionStrategy", "OrderLimitStrategy", "PathProcessorStrategy",
	"PathRetractionStrategy", "ProfileStrategy", "RepeatUnrollStrategy", "StandardVerificationStrategy",
	"VertexProgramRestrictionStrategy",
}

var refused = map[string]string{
	"EventStrategy":         "its listeners run inside a Java process. Use the call watch",
	"SackStrategy":          "use withSack()",
	"SideEffectStrategy":    "use withSideEffect()",
	"VertexProgramStrategy": "it needs a graph computer, and there is none",
}

// Verify is the Rewrite that refuses the strategies that are not supported, and what the strategies that verify forbid.
func Verify(c *plan.Compiler, nodes []*plan.Node) ([]*plan.Node, error) {
	if len(c.Parents) > 0 || len(c.Source.Strategies) == 0 { // it looks at the whole traversal, once
		return nodes, nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Source.Strategies)) {
		if reason := refused[name]; reason != "" {
			return nil, fault.Invalid.Errorf("%s is not supported: %s", name, reason)
		}
		if !slices.Contains(known, name) && !slices.Contains(harmless, name) {
			return nil, fault.Invalid.Errorf("the strategy %s is not supported", fault.Quote(name))
		}
	}
	for _, verification := range []func(*plan.Compiler) (rule, error){readOnly, edgeLabels, reservedKeys} {
		check, err := verification(c)
		if check != nil {
			plan.Walk(gtype.Anonymous(c.Traversal.Steps...), func(in gtype.Instruction) {
				if err == nil {
					err = plan.At(in, check(in))
				}
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// References reports whether a strategy asks for elements without their properties.
func References(source *plan.Source) bool {
	var factory gtype.Value
	if halted := source.Strategies["HaltedTraverserStrategy"]; halted != nil {
		factory, _ = halted.Get(gtype.String("haltedTraverserFactory"))
	}
	return source.Strategies["ReferenceElementStrategy"] != nil || strings.HasSuffix(gtype.Text(factory), "ReferenceFactory")
}

// config is that of a strategy. Its methods keep the first error.
type config struct {
	name   string
	values *gtype.Map
	err    error
}

// configOf returns nil unless the traversal has the strategy. It refuses a setting other than some.
func configOf(c *plan.Compiler, name string, settings ...string) *config {
	values := c.Source.Strategies[name]
	if values == nil {
		return nil
	}
	conf := &config{name: name, values: values}
	for _, key := range values.Keys() {
		if text := gtype.Text(key); text != "strategy" && !slices.Contains(settings, text) { // which Java's driver adds
			conf.fail("has no setting %s", fault.Quote(text))
		}
	}
	return conf
}

func (c *config) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fault.Invalid.Errorf(c.name+" "+format, args...)
	}
}

func (c *config) value(setting string) gtype.Value {
	v, _ := c.values.Get(gtype.String(setting))
	return v
}

func (c *config) flag(setting string) bool {
	v := c.value(setting)
	flag, ok := v.(gtype.Bool)
	if !ok && v != nil {
		c.fail("needs true or false for %s", setting)
	}
	return bool(flag)
}

// key returns a setting that names a property. It is required, unless there is a default.
func (c *config) key(setting string, otherwise gtype.String) gtype.String {
	v := c.value(setting)
	if v == nil {
		v = otherwise
	}
	key, _ := v.(gtype.String)
	if key == "" {
		c.fail("needs a string for %s", setting)
	}
	return key
}

// list returns a setting that is a collection, or one value.
func (c *config) list(setting string, otherwise ...gtype.Value) gtype.List {
	if v := c.value(setting); v != nil {
		return plan.Unfolded(v)
	}
	return otherwise
}
