package graph

import (
	"cmp"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// RequirementError is the conflict of a RequireVertex, a RequireEdge or a RequireCount that does not hold. Find it
// with errors.AsType[*RequirementError]. It has one field:
//
//	Index int  of that Op among those of its transaction, from 0
type RequirementError = fault.RequirementError

// RequireCount fails its transaction with a conflict unless a list has fewer edges than Below. So it keeps
// a list within a cap, if it comes before each add. Edges with a hidden end are not counted.
//
// In a type that is spread over several databases, it takes only the list of an edge's From end.
type RequireCount struct {
	From, Type string
	Below      int
}

type requireCount RequireCount

func (RequireCount) name() string { return "RequireCount" }

func (op RequireCount) prepare() (engine.Op, error) {
	var negative error
	if op.Below < 0 {
		negative = fault.Invalid.Errorf("count_below cannot be negative")
	}
	return requireCount(op), cmp.Or(valid.ID("from", op.From), negative)
}

func (op requireCount) Placement() engine.Placement { return engine.WithOwnList(op.From, op.Type) }

func (requireCount) Traits() engine.Traits { return engine.Traits{Uncounted: true} }

func (op requireCount) Run(d *engine.Draft) (Effect, error) {
	side, err := d.Schema.Side(op.Type)
	if err != nil {
		return Effect{}, err
	}
	if err := engine.CheckOwnList(side, op.Type); err != nil {
		return Effect{}, err
	}
	if side.Database(op.From) != d.Database {
		return Effect{}, engine.ErrMisplaced
	}
	if n := d.Count(op.From, side); n >= uint64(op.Below) {
		return Effect{}, fault.Unmet("the %s list of %s has a count of %d, which is not below %d",
			op.Type, fault.Quote(op.From), n, op.Below)
	}
	return Effect{}, nil
}

func checkRequirement(absent bool, version uint64) error {
	if absent && version != 0 {
		return fault.Invalid.Errorf("what is required to be absent cannot have a version")
	}
	return nil
}

// checkVersion judges a thing whose version is 0 if it does not exist.
func checkVersion(thing string, has uint64, absent bool, version uint64) error {
	switch {
	case absent && has != 0:
		return fault.Unmet("the %s exists", thing)
	case !absent && has == 0:
		return fault.Unmet("there is no %s", thing)
	case version != 0 && has != version:
		return fault.Unmet("the %s has version %d, not %d", thing, has, version)
	}
	return nil
}
