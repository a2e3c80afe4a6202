package schema

import (
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/types"
)

// Any removes a declaration, when it is given as the type of a property or of an edge's end.
const Any = "any"

// properties declares, changes and removes those of a type, with a job to check its data if it may have any.
func (x *Extension) properties(t types.Declared, wanted []types.Property, existed bool) {
	earlier := *t.Properties
	if t.Check.Job != "" {
		earlier = t.Check.Earlier
	}
	earlier = slices.Clone(earlier)
	next := slices.Clone(*t.Properties)
	for _, want := range wanted {
		named := func(p types.Property) bool { return p.Name == want.Name }
		switch i := slices.IndexFunc(next, named); {
		case want.Type == Any && i >= 0:
			next = slices.Delete(next, i, i+1)
			earlier = slices.DeleteFunc(earlier, named)
			x.report("removed the property %s.%s", t.Name, want.Name)
		case want.Type == Any:
		case i < 0:
			next = append(next, want)
			x.report("declared the property %s.%s", t.Name, want.Name)
		case next[i] != want:
			next[i] = want
			x.report("changed the property %s.%s", t.Name, want.Name)
		}
		if i := slices.IndexFunc(earlier, named); i >= 0 && earlier[i].Implies(want) { // which needs no check, and stays
			earlier[i] = want
		}
	}
	if slices.Equal(next, *t.Properties) {
		return
	}
	x.draft.EndJob(t.Check.Job, engine.JobCancelled, "a later change of the properties took over")
	*t.Properties = next
	*t.Check = types.PropertyCheck{}
	if existed && len(types.Unchecked(next, earlier)) > 0 {
		job := engine.Job{Kind: engine.CheckPropertiesJob, Target: t.Name, Type: t.Number, Unlisted: !x.schema.Upgraded()}
		*t.Check = types.PropertyCheck{Job: x.draft.StartJob(job), Earlier: earlier}
		x.Jobs = append(x.Jobs, t.Check.Job)
	}
}
