package strategy

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/steps/mutate"
	"github.com/taograph/taograph/internal/fault"
)

// rule returns the error of an instruction that a strategy forbids.
type rule func(gtype.Instruction) error

func readOnly(c *plan.Compiler) (rule, error) {
	conf := configOf(c, "ReadOnlyStrategy")
	if conf == nil {
		return nil, nil
	}
	if c.Table.TraitsOf(&gtype.Bytecode{Source: c.Traversal.Source}).Has(plan.Writes) {
		conf.fail("forbids the step that writes in a setting of g")
	}
	return func(in gtype.Instruction) error {
		if def := c.Table[in.Name]; def != nil && def.Traits.Has(plan.Writes) {
			return fault.Invalid.Errorf("the step writes, which ReadOnlyStrategy forbids")
		}
		return nil
	}, conf.err
}

// throws reports whether a strategy that can also merely warn is to refuse. A warning would go to no log of the caller's.
func throws(conf *config) bool { return conf.flag("throwException") }

func edgeLabels(c *plan.Compiler) (rule, error) {
	conf := configOf(c, "EdgeLabelVerificationStrategy", "throwException", "logWarning")
	if conf == nil {
		return nil, nil
	}
	if !throws(conf) {
		return nil, conf.err
	}
	return func(in gtype.Instruction) error {
		name, unlabelled := strings.TrimSuffix(in.Name, "E"), len(in.Args) == 0
		if name == "to" && len(in.Args) == 1 {
			_, unlabelled = in.Args[0].(gtype.Enum)
		}
		if unlabelled && slices.Contains([]string{"out", "in", "both", "to"}, name) {
			return fault.Invalid.Errorf("the step names no edge label, which EdgeLabelVerificationStrategy forbids")
		}
		return nil
	}, conf.err
}

func reservedKeys(c *plan.Compiler) (rule, error) {
	conf := configOf(c, "ReservedKeysVerificationStrategy", "throwException", "logWarning", "keys")
	if conf == nil {
		return nil, nil
	}
	if !throws(conf) {
		return nil, conf.err
	}
	reserved := gtype.NewSet(conf.list("keys", gtype.String("id"), gtype.String("label"))...)
	return func(in gtype.Instruction) error {
		if in.Name != "property" {
			return nil
		}
		assignments, err := mutate.Assignments(in)
		for _, a := range assignments {
			if key, ok := a.Key.(gtype.String); ok && reserved.Has(key) {
				return fault.Invalid.Errorf("ReservedKeysVerificationStrategy forbids the key %s", fault.Quote(string(key)))
			}
		}
		return err
	}, conf.err
}
