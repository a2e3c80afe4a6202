package ingest

import (
	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
)

func (in *intake) observeJob(e *event, r *run) {
	job := in.holder(jobName(e))
	if job == nil {
		job = in.Create(in.Registry.Entities["Process"], "")
	} else if job.Deleted {
		in.Restore(job, typesys.OwningEnd)
	}
	in.set(job, "qualifiedName", e.job(), "name", e.Job.Name.Name)
	in.Edit(job).Incomplete = false
	in.Claim(job)
	if text := e.Job.Description; text != nil {
		in.describe(job, *text, &job.Observed.Described, e.at)
	}
	in.followSide(job, typesys.InputsRelation, r, r.Inputs, e, e.Inputs)
	in.followSide(job, typesys.OutputsRelation, r, r.Outputs, e, e.Outputs)
}

// followSide brings a job's inputs, or its outputs, in line with an event and its run.
func (in *intake) followSide(job *store.Entity, relation string, r *run, named side, e *event, datasets []openlineage.Dataset) {
	near := in.Registry.Relations[relation].Ends[0]
	if r.completed() {
		in.replaceLineage(job, near, named)
	}
	mentions := slice.Map(datasets, func(d openlineage.Dataset) mention { return mention{Name: d.Name, At: e.namedAt(&d)} })
	in.addLineage(job, near, mentions, e.at)
	if r.Running != "" { // a stream uses its datasets for as long as it runs, even if it names them only once
		in.addLineage(job, near, named.Names, r.Running)
	}
}

// lineageCutOff returns when a run that has completed last named any of a job's inputs, or outputs.
func lineageCutOff(n *store.Entity, r *typesys.Relation) *store.Timestamp {
	if r.Name == typesys.InputsRelation {
		return &n.Observed.Inputs
	}
	return &n.Observed.Outputs
}

// replaceLineage gives a job the datasets of a completed run, and those that have been named since.
func (in *intake) replaceLineage(job *store.Entity, near *typesys.End, named side) {
	cutOff, at := lineageCutOff(job, near.Relation), named.last()
	if at < *cutOff || len(named.Names) == 0 {
		return
	}
	wanted := map[*store.Link]bool{}
	for _, l := range in.linkJob(job, near, named.Names) {
		wanted[l] = true
	}
	for _, l := range in.LinksAt(job.GUID, near) {
		if !wanted[l] && max(l.Seen, *cutOff) < at {
			in.Disconnect(l)
			job.Relinked = append(job.Relinked, near.Name)
		}
	}
	*cutOff = at
}

// addLineage adds datasets that were in use at some time, unless a later run has completed without them.
func (in *intake) addLineage(job *store.Entity, near *typesys.End, named []mention, at store.Timestamp) {
	cutOff := *lineageCutOff(job, near.Relation)
	if at < cutOff || len(named) == 0 {
		return
	}
	for _, l := range in.linkJob(job, near, named) {
		if at > max(l.Seen, cutOff) {
			in.EditLink(l).Seen = at
		}
	}
}

func (in *intake) linkJob(job *store.Entity, near *typesys.End, named []mention) []*store.Link {
	in.loadHolders(slice.Map(named, func(m mention) string { return datasetName(m.Name) }))
	in.LoadLists([]store.ListKey{store.ListAt(job.GUID, near)})
	for _, m := range named { // first, since one may turn out to be another
		in.declared(m.Name, m.At)
	}
	return slice.Map(named, func(m mention) *store.Link {
		l := in.Link(store.KeyAt(job.GUID, near, in.declared(m.Name, m.At).GUID))
		if in.Connect(l) {
			job.Relinked = append(job.Relinked, near.Name)
		}
		return l
	})
}
