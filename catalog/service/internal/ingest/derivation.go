package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/valid"
)

// A derivation holds a report from each columnLineage facet that has it, under the facet's digest. The
// timestamps are kept for whole facets, beside the dataset, so that a run which repeats the last one writes no edge.

const (
	// maxReports bounds the facets that one derivation remembers.
	maxReports = 64
	// A dataset remembers the timestamps of so many jobs, and of so many facets of each.
	maxJobs   = 200
	maxFacets = 64
)

// facetReports is what facets have said of one derivation, by their digests.
type facetReports = map[string]store.DerivationReport

func mergeReports(d store.DerivationReport, other store.DerivationReport) store.DerivationReport {
	return store.DerivationReport{
		Job: d.Job, Indirect: d.Indirect && other.Indirect, Transformations: slice.Distinct(d.Transformations, other.Transformations),
	}
}

// columnLineage is the facets that give a dataset its column lineage.
type columnLineage struct {
	Jobs map[string]*jobFacets `json:"jobs,omitempty"` // by a digest of the job's name
	// SweepFrom is set while the columns from this name on may hold reports of facets that have gone.
	SweepFrom *string `json:"sweepFrom,omitzero"`
}

// jobFacets is the timestamps of one job's facets, by their digests.
type jobFacets struct {
	Facets map[string]store.Timestamp `json:"facets"`
	CutOff store.Timestamp            `json:"cutOff,omitzero"`
}

func (j *jobFacets) latest() store.Timestamp {
	return slices.Max(append(slices.Collect(maps.Values(j.Facets)), j.CutOff))
}

func lineageID(guid string) string { return store.NoteID("", guid, "lineage") }

func (in *intake) lineageOf(n *store.Entity) *columnLineage {
	lineage := in.lineageNotes.Get(in.Session, lineageID(n.GUID))
	if lineage.Jobs == nil {
		lineage.Jobs = map[string]*jobFacets{}
	}
	in.lineages.put(n, lineage)
	return lineage
}

// ForgetFacets is for entities that are purged.
func ForgetFacets(s *store.Session, entities []*store.Entity) {
	datasets := slice.Filter(entities, func(n *store.Entity) bool { return len(n.Observed.Aliases) > 0 })
	for _, v := range s.Vertices(slice.Map(datasets, func(n *store.Entity) string { return lineageID(n.GUID) })) {
		if v.Type != "" {
			s.Ops = append(s.Ops, graph.DeleteVertex{ID: v.ID})
		}
	}
}

// reports is what one job has said of one dataset's columns.
type reports struct {
	*jobFacets
	lineage *columnLineage
}

func (c *columnLineage) reports(job string) reports {
	if c.Jobs[job] == nil {
		evictOldest(c.Jobs, maxJobs, (*jobFacets).latest)
		c.Jobs[job] = &jobFacets{Facets: map[string]store.Timestamp{}}
	}
	return reports{c.Jobs[job], c}
}

func (in *intake) reportsOf(n *store.Entity, job string) reports {
	lineage := in.lineageOf(n)
	known := lineage.Jobs[store.Digest(job)] != nil
	r := lineage.reports(store.Digest(job))
	if !known && in.Root.Upgraded != 0 && !n.IsNew() {
		in.upgradeReports(r, n, job)
	}
	return r
}

// evictOldest deletes the oldest entry of a map that is full.
func evictOldest[V any](m map[string]V, limit int, timeOf func(V) store.Timestamp) {
	if len(m) >= limit {
		delete(m, slices.MinFunc(slices.Sorted(maps.Keys(m)), func(a, b string) int { return cmp.Compare(timeOf(m[a]), timeOf(m[b])) }))
	}
}

// add notes a facet, and reports whether that is its latest use and still counts.
func (r reports) add(facet string, at store.Timestamp) bool {
	if at < max(r.CutOff, r.Facets[facet]) {
		return false
	}
	if r.Facets[facet] == "" {
		evictOldest(r.Facets, maxFacets, func(s store.Timestamp) store.Timestamp { return s })
	}
	r.Facets[facet] = at
	return true
}

func (r reports) cutOff(at store.Timestamp) {
	if at <= r.CutOff {
		return
	}
	first, before := r.CutOff == "", len(r.Facets)
	r.CutOff = at
	maps.DeleteFunc(r.Facets, func(_ string, seen store.Timestamp) bool { return seen < at })
	if first || len(r.Facets) < before {
		r.lineage.SweepFrom = new("")
	}
}

// join takes in the facets of another dataset.
func (c *columnLineage) join(other *columnLineage) {
	for _, job := range slices.Sorted(maps.Keys(other.Jobs)) {
		r, theirs := c.reports(job), other.Jobs[job]
		for _, facet := range slices.Sorted(maps.Keys(theirs.Facets)) {
			r.add(facet, theirs.Facets[facet])
		}
		r.cutOff(theirs.CutOff)
		c.SweepFrom = new("")
	}
}

// withdrawn reports whether a completed run has replaced a facet.
func (c *columnLineage) withdrawn(facet string, report store.DerivationReport) bool {
	j := c.Jobs[store.Digest(report.Job)]
	return j != nil && j.CutOff != "" && j.Facets[facet] == ""
}

// divide parts reports into those of facets that were last used up to some time, and after it.
func (c *columnLineage) divide(reports facetReports, at store.Timestamp) (before, after facetReports) {
	before = facetReports{}
	after = facetReports{}
	for facet, r := range reports {
		if j := c.Jobs[store.Digest(r.Job)]; j != nil && j.Facets[facet].Time() > at {
			after[facet] = r
		} else {
			before[facet] = r
		}
	}
	return before, after
}

func (in *intake) sourcesEnd() *typesys.End {
	return in.Registry.Relations[typesys.DerivationRelation].Ends[1]
}

func (in *intake) observeDerivations(t *table, e *event, p part) {
	if len(p.derivations) == 0 {
		return
	}
	job := ""
	if p.role == store.AsOutput {
		job = e.job()
	}
	sources := map[openlineage.Name]*table{}
	for _, d := range p.derivations { // first, since a source may turn out to be another dataset
		if sources[d.From] == nil {
			sources[d.From] = in.table(in.referred(d.From, e.at))
		}
	}
	if t.Purged || slices.ContainsFunc(slices.Collect(maps.Values(sources)), func(t *table) bool { return t.Purged }) {
		in.observeDerivations(in.table(in.declared(p.dataset.Name, e.namedAt(p.dataset))), e, p)
		return
	}
	var reported ordered[store.LinkKey, store.DerivationReport]
	var columns ordered[*column, bool]
	for _, d := range p.derivations { // even an old event makes the columns that it names
		from, to := in.column(sources[d.From], d.Field), in.column(t, d.Column)
		from.Listed = max(from.Listed, e.at+store.AsInput)
		to.Listed = max(to.Listed, e.at+store.AsInput)
		key := store.KeyAt(to.GUID, in.sourcesEnd(), from.GUID)
		report := store.DerivationReport{Job: job, Indirect: d.Indirect, Transformations: slice.Distinct(d.Transformations)}
		if first, twice := reported.values[key]; twice {
			report = mergeReports(report, first)
		}
		if from != to {
			reported.put(key, report)
		}
		columns.put(to, true)
	}
	facet := store.Digest(job, p.dataset.LineageDigest)
	if !in.reportsOf(t.Entity, job).add(facet, e.at+p.role) {
		return
	}
	// After a rename, the same facet may mean other columns.
	in.withdraw(columns.keys, func(l *store.Link, other string) bool {
		_, still := reported.values[l.LinkKey]
		return other == facet && !still
	})
	for _, key := range reported.keys {
		in.addReports(in.Link(key), facetReports{facet: reported.values[key]})
	}
}

// withdraw takes some reports off the derivations of some columns, and returns how many it looked at.
func (in *intake) withdraw(columns []*column, gone func(l *store.Link, facet string) bool) (seen int) {
	in.LoadLists(slice.Map(columns, func(c *column) store.ListKey { return store.ListAt(c.GUID, in.sourcesEnd()) }))
	for _, c := range columns {
		for _, l := range in.LinksAt(c.GUID, in.sourcesEnd()) {
			seen++
			rest := maps.Clone(l.Reports)
			maps.DeleteFunc(rest, func(facet string, _ store.DerivationReport) bool { return gone(l, facet) })
			if len(rest) < len(l.Reports) {
				in.setReports(l, rest)
			}
		}
	}
	return seen
}

// sweep withdraws the reports of the facets that have gone, within a budget. It returns what is left of that.
func (in *intake) sweep(n *store.Entity, budget int) int {
	const together = 16
	lineage := in.lineages.values[n]
	if n.Purged || lineage.SweepFrom == nil {
		return budget
	}
	t := in.table(n)
	names := slice.Filter(slices.Sorted(maps.Keys(t.columns)), func(name string) bool { return name >= *lineage.SweepFrom })
	for names := range slices.Chunk(names, together) {
		if budget <= 0 {
			lineage.SweepFrom = &names[0]
			in.unfinished = append(in.unfinished, n.GUID)
			return budget
		}
		columns := slice.Map(names, func(name string) *column { return t.columns[name] })
		budget -= in.withdraw(columns, func(l *store.Link, facet string) bool { return lineage.withdrawn(facet, l.Reports[facet]) })
	}
	lineage.SweepFrom = nil
	return budget
}

// addReports adds to those of a derivation. If they are too many for its edge, older ones make room.
func (in *intake) addReports(l *store.Link, added facetReports) {
	all := maps.Clone(added)
	size := 0
	for _, r := range added {
		size += len(store.Encode(r))
	}
	for _, facet := range slices.Sorted(maps.Keys(l.Reports)) {
		old := l.Reports[facet]
		if r, both := all[facet]; both {
			all[facet] = mergeReports(r, old)
			continue
		}
		size += len(store.Encode(old))
		if len(all) < maxReports && size < valid.MaxEdgeProps/3 {
			all[facet] = old
		}
	}
	in.setReports(l, all)
}

// setReports makes a derivation what some facets say of it, and removes it if none does.
func (in *intake) setReports(l *store.Link, reports facetReports) {
	in.EditLink(l).Exists = len(reports) > 0
	if !l.Exists {
		l.Reports = nil // the rest stays, in case the same commit brings it back
		return
	}
	in.Use(l.Relation.Name)
	all, jobs := store.DerivationReport{Indirect: true}, []string{}
	for _, r := range reports {
		all = mergeReports(all, r)
		if r.Job != "" {
			jobs = append(jobs, r.Job)
		}
	}
	fields := value.Fields{
		{Name: "indirect", Text: strconv.FormatBool(all.Indirect)},
		{Name: "jobs", Text: string(store.Encode(slice.Distinct(jobs)))},
		{Name: "transformations", Text: string(store.Encode(all.Transformations))},
	}
	attributes, err := l.Relation.Merge(l.Attributes, fields, false)
	l.Reports, l.Attributes = reports, attributes
	in.Fail(err)
}

// upgradeReports takes over the timestamp of a job's column lineage, which format 1 kept by the dataset's name.
func (in *intake) upgradeReports(r reports, n *store.Entity, job string) {
	facets := slice.Map(n.Observed.Aliases, func(a store.Alias) string { return store.Digest(job, a.Qualified(), "columns") })
	for i, v := range in.Vertices(slice.Map(facets, func(facet string) string { return store.NotePrefix + facet })) {
		var note struct {
			Derived store.Timestamp `json:"derived"`
		}
		in.Fail(store.Decode(v.ID, v.Props, &note))
		if at, _ := note.Derived.Upgraded(in.Now); at != "" {
			r.add(facets[i], at)
			r.cutOff(at)
		}
	}
}
