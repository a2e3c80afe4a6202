package schema

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

// revise makes the changes to an edge type that every stored edge fits, and refuses any other.
func (x *Extension) revise(have *types.Edge, want types.Edge, stated EdgeType) error {
	next := *have
	if stated.StatesMultiplicity {
		next.Multiplicity = want.Multiplicity
	}
	if stated.FromName != "" {
		next.From = want.From
	}
	if stated.ToName != "" {
		next.To = want.To
	}
	if have.Name != want.Name {
		return fault.Conflict.Errorf("%s is the inverse of %s: declare its settings on %s, or give a new type another name",
			want.Name, have.Name, have.Name)
	}
	if have.Symmetric != want.Symmetric || have.OneWay != want.OneWay ||
		!relaxes(have.Multiplicity, next.Multiplicity) ||
		(stated.StatesDatabases && !slices.Equal(have.Databases, want.Databases)) ||
		have.From != cmp.Or(next.From, have.From) || have.To != cmp.Or(next.To, have.To) {
		return fault.Conflict.Errorf("the schema has %s, which cannot become %s: declare a type with another name, or drop this one",
			x.describe(*have), x.describe(want))
	}
	if have.Inverse != "" && have.Inverse != cmp.Or(want.Inverse, have.Inverse) {
		return fault.Conflict.Errorf("the schema has %s, which cannot become %s: change that name with taograph schema rename-type",
			x.describe(*have), x.describe(want))
	}
	if next.Multiplicity != have.Multiplicity {
		x.report("relaxed the multiplicity of %s to %s", have.Name, cmp.Or(next.Multiplicity, "simple"))
	}
	if next.From != have.From {
		x.report("let %s edges leave any id", have.Name)
	}
	if next.To != have.To {
		x.report("let %s edges reach any id", have.Name)
	}
	if have.Inverse == "" && want.Inverse != "" {
		next.Inverse = want.Inverse
		x.report("named the inverse of %s %s", have.Name, want.Inverse)
	}
	*have = next
	x.tombstones(have, stated.Settings.Tombstones)
	return nil
}

// relaxes reports whether edges that keep to one multiplicity are stored as another needs, and keep to that too.
func relaxes(from, to string) bool {
	return from == to || (from != "multi" && to == "") || (from == "one_to_one" && to != "multi")
}

func (x *Extension) tombstones(have *types.Edge, want *int64) {
	if want == nil || *want == have.Tombstones {
		return
	}
	have.Tombstones = *want
	if *want != 0 {
		x.report("set the tombstones of %s to %v", have.Name, duration(*want))
		return
	}
	_, _ = engine.NoteTombstones(x.draft) // which cannot fail. Those that are stored must still be swept and purged
	x.report("removed tombstones from %s", have.Name)
}
