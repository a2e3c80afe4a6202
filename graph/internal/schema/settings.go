package schema

import (
	"slices"
	"time"

	"github.com/taograph/taograph/graph/types"
)

// Settings are those of a type that a later declaration may change. What is nil stays as it is stored.
type Settings struct {
	TTL           *int64 // microseconds
	Tombstones    *int64 // microseconds
	KeepNewest    *int
	Owns, Private *bool
	Rankings      []types.Ranking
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
	x.rankings(have, want.Rankings)
	return x.keepNewest(have, want.KeepNewest, existed)
}

// rankings makes a type's rankings those that are wanted. Each that it has already keeps its number.
func (x *Extension) rankings(have *types.Edge, wanted []types.Ranking) {
	if wanted == nil {
		return
	}
	var next []types.Ranking
	for _, want := range wanted {
		same := func(r types.Ranking) bool { return r.Incoming == want.Incoming && r.Window == want.Window }
		if i := slices.IndexFunc(have.Rankings, same); i >= 0 {
			want = have.Rankings[i]
		} else {
			want.ID = x.nextID()
		}
		next = append(next, want)
	}
	if !slices.Equal(next, have.Rankings) {
		have.Rankings = next
		x.report("changed the rankings of %s", have.Name)
	}
}
