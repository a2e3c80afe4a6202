package schema

import (
	"cmp"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

// ttl changes when a type expires, and starts the job if that leaves it work. The type may have data if it existed.
func (x *Extension) ttl(owner string, have *types.Expiry, want *int64, databases int, existed bool) {
	if want == nil || !setting(x, "ttl", owner, new(duration(have.TTL)), new(duration(*want))) {
		return
	}
	now := x.draft.Now
	first := have.TimeIndex == 0
	switch {
	case first:
		*have = types.Expiry{Since: now, TimeIndex: x.nextID(), Shards: max(1, databases), Building: existed, Job: engine.NewID()}
	case !have.Expires(): // and the job has been emptying the index
		have.Building = true
	case have.TTL != 0 && (*want == 0 || *want > have.TTL):
		have.Floor = have.Cutoff(now)
	}
	have.TTL = *want
	switch {
	case !existed:
		return
	case first: // its id is new in each run of this Op, so nothing may be read by it
		x.draft.SaveJob(x.draft.ExpiryJob(have, owner))
	default:
		x.draft.RestartExpiry(have, owner)
	}
	x.retimed = true
	x.Jobs = append(x.Jobs, have.Job)
}

// keepNewest changes a type's cap, and starts a job if lists may be past it.
func (x *Extension) keepNewest(have *types.Edge, want *int, existed bool) error {
	was := have.KeepNewest
	if !setting(x, "keep_newest", have.Name, &have.KeepNewest, want) {
		return nil
	}
	if *want != 0 && have.Symmetric && len(have.Databases) > 1 {
		return fault.Invalid.Errorf("the edge type %s is symmetric, so keep_newest cannot be held to across databases: give it one", have.Name)
	}
	if existed && *want != 0 && *want < cmp.Or(was, *want+1) {
		x.draft.EndJob(have.Capping, engine.JobCancelled, "keep_newest was changed again")
		have.Capping = x.draft.StartJob(engine.Job{Kind: engine.CapJob, Target: have.Name, Type: have.ID})
		x.Jobs = append(x.Jobs, have.Capping)
	}
	return nil
}
