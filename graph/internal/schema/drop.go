package schema

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
)

// DropType returns the Op that takes a type out of the schema, and starts the job that frees its rows. It leaves
// in edgeNames those that an edge type had.
func DropType(name Name, edgeNames *[]string) engine.Op {
	return engine.Func(func(d *engine.Draft) (engine.Effect, error) {
		*edgeNames = nil
		next := d.NextSchema().Clone()
		label, edge, err := name.find(next)
		if err != nil {
			return engine.Effect{}, err
		}
		x := &drop{draft: d, schema: &next}
		if label != nil {
			err = x.label(*label)
		} else {
			*edgeNames = slices.DeleteFunc([]string{edge.Name, edge.Inverse}, func(name string) bool { return name == "" })
			err = x.edge(*edge, name.Type)
		}
		if err != nil {
			return engine.Effect{}, err
		}
		number := max(x.Label, x.Edge)
		x.Job = d.StartJob(engine.Job{Kind: engine.DropTypeJob, Target: name.Type, Type: number, Unlisted: !next.Upgraded()})
		next.Dropped = append(slices.Clip(next.Dropped), x.Dropped)
		d.Renumber(next)
		d.AbandonLoads(droppedReason, func(l types.BulkLoad) bool { return l.Type == number })
		d.Emit(event.Event{Kind: event.TypeDropped, ID: name.Type, Type: number})
		for _, name := range *edgeNames {
			if err := d.MoveImports(name, ""); err != nil {
				return engine.Effect{}, err
			}
		}
		return engine.Effect{Job: x.Job}, nil
	})
}

const droppedReason = "its type was dropped"

// drop takes one type out of a schema, and gathers what its job is to free.
type drop struct {
	draft  *engine.Draft
	schema *types.Stored
	types.Dropped
}

func (x *drop) endJobs(ids ...string) {
	for _, id := range ids {
		x.draft.EndJob(id, engine.JobCancelled, droppedReason)
	}
}

func (x *drop) label(l types.Label) error {
	var users []string
	for _, e := range x.schema.Edges {
		if e.From == l.ID || e.To == l.ID {
			users = append(users, e.Name)
		}
	}
	if len(users) > 0 {
		return fault.Conflict.Errorf("the vertex type %s is the from or the to of %s: first drop those, or declare that end as %s",
			l.Name, strings.Join(users, ", "), Any)
	}
	x.Label = l.ID
	x.Indexes = []uint32{l.ID}
	for _, index := range l.Indexes {
		x.Indexes = append(x.Indexes, index.ID)
		x.endJobs(index.Job)
	}
	x.expiry(l.Expiry)
	x.endJobs(l.Checking.Job)
	x.schema.Labels = slices.DeleteFunc(x.schema.Labels, func(other types.Label) bool { return other.ID == l.ID })
	return nil
}

func (x *drop) edge(e types.Edge, calledBy string) error {
	if calledBy != e.Name {
		return fault.Invalid.Errorf("%s is only the inverse's name of %s, whose edges would go too: drop %s if that is meant",
			calledBy, e.Name, e.Name)
	}
	x.Edge = e.ID
	x.Ranked = len(e.Rankings) > 0
	for _, filter := range e.Filters { // whose columns are in the lists
		x.endJobs(filter.Job)
	}
	x.expiry(e.Expiry)
	x.endJobs(e.Checking.Job, e.Capping)
	x.Databases = slices.DeleteFunc(slices.Clone(e.Databases), func(n int) bool { return n == 0 })
	known := slices.ContainsFunc(x.schema.Vacated, func(databases []int) bool { return slices.Equal(databases, e.Databases) })
	if len(e.Databases) > 0 && !known {
		x.schema.Vacated = append(slices.Clip(x.schema.Vacated), e.Databases)
	}
	x.schema.Edges = slices.DeleteFunc(x.schema.Edges, func(other types.Edge) bool { return other.ID == e.ID })
	return nil
}

func (x *drop) expiry(expiry types.Expiry) {
	if expiry.TimeIndex != 0 {
		x.Indexes = append(x.Indexes, expiry.TimeIndex)
		x.endJobs(expiry.Job)
	}
}
