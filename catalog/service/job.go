package service

import "github.com/taograph/taograph/catalog/service/internal/openlineage"

func (in *intake) observeJob(e *event, r *run) {
	job := in.holder(jobName(e))
	if job == nil {
		job = in.create(in.Registry.entities["Process"], "")
	} else if job.Deleted {
		in.restore(job, owningEnd)
	}
	in.set(job, "qualifiedName", e.job(), "name", e.Job.Name.Name)
	in.edit(job).Incomplete = false
	in.claim(job)
	if text := e.Job.Description; text != nil {
		in.describe(job, *text, &job.Observed.Described, e.at)
	}
	in.followSide(job, inputsRelation, r, r.Inputs, e, e.Inputs)
	in.followSide(job, outputsRelation, r, r.Outputs, e, e.Outputs)
}

// followSide brings a job's inputs, or its outputs, in line with an event and its run.
func (in *intake) followSide(job *Entity, relation string, r *run, named side, e *event, datasets []openlineage.Dataset) {
	near := in.Registry.relations[relation].ends[0]
	if r.completed() {
		in.replaceLineage(job, near, named)
	}
	in.addLineage(job, near, Map(datasets, func(d openlineage.Dataset) mention { return mention{Name: d.Name, At: e.namedAt(&d)} }), e.at)
	if r.Running != "" { // a stream uses its datasets for as long as it runs, even if it names them only once
		in.addLineage(job, near, named.Names, r.Running)
	}
}

// lineageCutOff returns when a run that has completed last named any of a job's inputs, or outputs.
func lineageCutOff(n *Entity, r *relation) *timestamp {
	if r.name == inputsRelation {
		return &n.Observed.Inputs
	}
	return &n.Observed.Outputs
}

// replaceLineage gives a job the datasets of a completed run, and those that have been named since.
func (in *intake) replaceLineage(job *Entity, near *end, named side) {
	cutOff, at := lineageCutOff(job, near.relation), named.last()
	if at < *cutOff || len(named.Names) == 0 {
		return
	}
	wanted := map[*link]bool{}
	for _, l := range in.linkJob(job, near, named.Names) {
		wanted[l] = true
	}
	for _, l := range in.linksAt(job.guid, near) {
		if !wanted[l] && max(l.Seen, *cutOff) < at {
			in.disconnect(l)
			job.relinked = append(job.relinked, near.name)
		}
	}
	*cutOff = at
}

// addLineage adds datasets that were in use at some time, unless a later run has completed without them.
func (in *intake) addLineage(job *Entity, near *end, named []mention, at timestamp) {
	cutOff := *lineageCutOff(job, near.relation)
	if at < cutOff || len(named) == 0 {
		return
	}
	for _, l := range in.linkJob(job, near, named) {
		if at > max(l.Seen, cutOff) {
			in.editLink(l).Seen = at
		}
	}
}

func (in *intake) linkJob(job *Entity, near *end, named []mention) []*link {
	in.loadHolders(Map(named, func(m mention) string { return datasetName(m.Name) }))
	in.loadLists([]listKey{listAt(job.guid, near)})
	for _, m := range named { // first, since one may turn out to be another
		in.declared(m.Name, m.At)
	}
	return Map(named, func(m mention) *link {
		l := in.link(keyAt(job.guid, near, in.declared(m.Name, m.At).guid))
		if in.connect(l) {
			job.relinked = append(job.relinked, near.name)
		}
		return l
	})
}
