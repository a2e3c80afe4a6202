package ingest

import (
	"slices"

	"github.com/taograph/taograph/catalog/service/internal/edits"
	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph/value"
)

// intake is one attempt at storing some events, or parts of one.
type intake struct {
	*store.Session
	// datasets are those that the events name, and holders has them by name, deleted or not.
	datasets ordered[*store.Entity, bool]
	holders  map[string]*store.Entity
	tables   ordered[*store.Entity, *table]
	lineages ordered[*store.Entity, *columnLineage]
	runs     ordered[string, *run]

	runNotes     store.Notes[run]
	lineageNotes store.Notes[columnLineage]
	// unfinished has the datasets with more changes to columns or column lineage than fits in the commit.
	unfinished []string
}

// ordered is a map that remembers the order of its keys.
type ordered[K comparable, V any] struct {
	keys   []K
	values map[K]V
}

func (o *ordered[K, V]) put(key K, v V) {
	if o.values == nil {
		o.values = map[K]V{}
	}
	if _, has := o.values[key]; !has {
		o.keys = append(o.keys, key)
	}
	o.values[key] = v
}

func newIntake(s *store.Session) *intake {
	return &intake{Session: s, holders: map[string]*store.Entity{}}
}

func (in *intake) prefetch(events []*event) {
	var names, runs []string
	var parts []part
	for _, e := range events {
		if e.Job != nil {
			names = append(names, jobName(e))
		}
		if e.Run != "" {
			runs = append(runs, runID(e))
		}
		for _, d := range slices.Concat(e.Inputs, e.Outputs) {
			names = append(names, datasetName(d.Name))
			names = append(names, slice.Map(d.Symlinks, func(l openlineage.Symlink) string { return datasetName(l.Name) })...)
		}
		parts = append(parts, e.parts...)
	}
	in.loadHolders(names)
	in.runNotes.Load(in.Session, runs...)
	in.prefetchParts(parts)
}

func (in *intake) prefetchParts(parts []part) {
	named := map[openlineage.Name]bool{}
	var names, derived []string
	add := func(name openlineage.Name) {
		if !named[name] {
			named[name] = true
			names = append(names, datasetName(name))
		}
	}
	for _, p := range parts {
		add(p.dataset.Name)
		for _, d := range p.derivations {
			add(d.From)
		}
		if len(p.derivations) > 0 {
			derived = append(derived, datasetName(p.dataset.Name))
		}
	}
	in.loadHolders(names)
	known := func(names []string) []*store.Entity {
		return slice.Filter(slice.Map(names, in.holder), func(n *store.Entity) bool { return n != nil })
	}
	in.Neighbours(known(names), typesys.ToColumns)
	in.lineageNotes.Load(in.Session, slice.Map(known(derived), func(n *store.Entity) string { return lineageID(n.GUID) })...)
}

func (in *intake) loadHolders(names []string) {
	in.LoadNames(names)
	in.LoadNameNotes(names)
}

// holder is LastNamed, with the names that this intake has given to deleted entities.
func (in *intake) holder(name string) *store.Entity {
	if n := in.holders[name]; n != nil && !n.Purged && n.Holds(name) {
		return n
	}
	return in.LastNamed(name)
}

// claimNames lets the rest of the intake find an entity by the names that it has now.
func (in *intake) claimNames(n *store.Entity) {
	in.Claim(n)
	for _, name := range n.ActiveNames() {
		in.holders[name] = n
	}
}

// observeEvent takes all but the columns.
func (in *intake) observeEvent(e *event) {
	r := in.run(e)
	r.add(e)
	if r.completed() {
		in.applyRenames(r)
	}
	for i := range e.Inputs {
		in.observeDataset(e, &e.Inputs[i], store.AsInput)
	}
	for i := range e.Outputs {
		in.observeDataset(e, &e.Outputs[i], store.AsOutput)
	}
	if r.completed() {
		in.applyDrops(r)
	}
	if e.Job != nil {
		in.observeJob(e, r)
	}
}

func (in *intake) observeParts(e *event, parts []part) {
	in.prefetchParts(parts)
	for _, p := range parts {
		t := in.table(in.declared(p.dataset.Name, e.namedAt(p.dataset)))
		in.observeColumns(t, p.columns, e.at+p.role)
		in.observeDerivations(t, e, p)
	}
}

// applyCutOffs takes away the columns and the column lineage that a completed run shows to have gone.
func (in *intake) applyCutOffs(e *event) {
	r := in.run(e)
	r.addFacets(e)
	if !r.completed() {
		return
	}
	for _, m := range r.Outputs.Names {
		if m.Schema != "" {
			t := in.table(in.declared(m.Name, m.Schema))
			t.Observed.Schema = max(t.Observed.Schema, m.Schema.Time()+store.AsOutput)
		}
		if m.Derived != "" {
			in.reportsOf(in.declared(m.Name, m.Derived), e.job()).cutOff(m.Derived.Time() + store.AsOutput)
		}
	}
}

// finish gives the entities the states that follow from their timestamps. It takes away about so many
// derivations and columns.
func (in *intake) finish(limit int) {
	budget := limit
	for _, n := range in.lineages.keys {
		budget = in.sweep(n, budget)
	}
	for _, n := range in.datasets.keys {
		in.deleteOrRestore(n)
	}
	budget = limit
	for _, n := range in.tables.keys {
		budget = in.updateColumns(in.tables.values[n], budget)
	}
	for _, id := range in.runs.keys {
		in.paginate(id, in.runs.values[id])
	}
	in.Ops = slices.Concat(in.Ops, in.runNotes.Ops(), in.lineageNotes.Ops())
}

// set gives attributes of the built-in types their text. An empty one is removed.
func (in *intake) set(n *store.Entity, namesAndTexts ...string) {
	var fields value.Fields
	for pair := range slices.Chunk(namesAndTexts, 2) {
		f := value.Field{Name: pair[0], Text: "null"}
		if pair[1] != "" {
			f.Text = value.Quote(pair[1])
		}
		fields = append(fields, f)
	}
	attributes, err := n.Type.Merge(n.Attributes, fields, false)
	in.Fail(err)
	if err == nil && attributes != n.Attributes {
		in.Edit(n).Attributes = attributes
	}
}

// describe gives an entity an event's description, unless it has a later one or a person's. held is
// the timestamp of the one that it has.
func (in *intake) describe(n *store.Entity, text string, held *store.Timestamp, at store.Timestamp) {
	given := n.Observed.Given["description"]
	if at < *held || (at == *held && (text == "" || store.Digest(text) < given)) {
		return
	}
	*held = at
	if text != "" && store.Digest(text) == given && n.Text("description") != "" {
		return
	}
	if edits.Offer(in.Edit(n), "description", text) {
		in.set(n, "description", text)
	}
}
