package schema

import (
	"slices"
	"time"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

// Settings are those of a type that a later declaration may change. What is nil stays as it is stored.
type Settings struct {
	TTL           *int64 // microseconds
	Tombstones    *int64 // microseconds
	KeepNewest    *int
	Owns, Private *bool
	Rankings      []Ranking
}

// Ranking names its list, since only the stored type can tell whether that is its inverse.
type Ranking struct {
	List   string
	Window int64 // microseconds
}

func duration(micros int64) time.Duration { return time.Duration(micros) * time.Microsecond }

// setting reports a change of one, and makes it.
func setting[T comparable](x *Extension, name, owner string, have, want *T) (changed bool) {
	if want == nil || *want == *have {
		return false
	}
	*have = *want
	var none T
	if *want == none {
		x.report("removed %s from %s", name, owner)
	} else {
		x.report("set %s of %s to %v", name, owner, *want)
	}
	return true
}

func (x *Extension) edgeSettings(have *types.Edge, want Settings, existed bool) error {
	x.ttl(have.Name, &have.Expiry, want.TTL, len(have.Databases), existed)
	setting(x, "owns", have.Name, &have.Owns, want.Owns)
	setting(x, "private", have.Name, &have.Private, want.Private)
	if err := x.rankings(have, want.Rankings); err != nil {
		return err
	}
	return x.keepNewest(have, want.KeepNewest, existed)
}

// rankings makes a type's rankings those that are wanted. Each that it has already keeps its number.
func (x *Extension) rankings(have *types.Edge, wanted []Ranking) error {
	if wanted == nil {
		return nil
	}
	before := len(x.Changes)
	var next []types.Ranking
	for _, stated := range wanted {
		if stated.List != have.Name && stated.List != have.Inverse {
			return fault.Invalid.Errorf("the edge type %s cannot rank the list %s: that must be its own name, or its inverse",
				have.Name, fault.Quote(stated.List))
		}
		want := types.Ranking{Incoming: stated.List != have.Name, Window: stated.Window}
		same := func(r types.Ranking) bool { return r.Incoming == want.Incoming && r.Window == want.Window }
		if i := slices.IndexFunc(have.Rankings, same); i >= 0 {
			want = have.Rankings[i]
		} else {
			want.ID = x.nextID()
			x.report("added %s", describeRanking(have, want))
		}
		next = append(next, want)
	}
	for _, r := range have.Rankings {
		if !slices.Contains(next, r) {
			x.report("removed %s", describeRanking(have, r))
		}
	}
	if len(x.Changes) == before && !slices.Equal(next, have.Rankings) {
		x.report("reordered the rankings of %s", have.Name)
	}
	have.Rankings = next
	return nil
}

func describeRanking(e *types.Edge, r types.Ranking) string {
	list, window := e.Name, "all time"
	if r.Incoming {
		list = e.Inverse
	}
	if r.Window != 0 {
		window = duration(r.Window).String()
	}
	return "the ranking of " + list + " over " + window
}
