package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/internal/valid"
)

// run is what the events of one run have said. They add up, and the one that completes it often
// names nothing, so what can take something away waits here until then.
type run struct {
	Inputs  side `json:"inputs,omitzero"`
	Outputs side `json:"outputs,omitzero"`
	// Running is when it last said that it was running.
	Running   store.Timestamp `json:"running,omitzero"`
	Completed store.Timestamp `json:"completed,omitzero"`
	// Failed outweighs Completed: Spark may end a run with both.
	Failed bool `json:"failed,omitzero"`
	// Pages counts the further notes that hold the rest of its datasets.
	Pages int `json:"pages,omitzero"`
}

func (r *run) completed() bool { return r.Completed != "" && !r.Failed }

// side is the datasets that a run has named as inputs, or as outputs, in the order of their names.
type side struct {
	Names []mention `json:"names"`
}

// last returns when the run last named any.
func (s side) last() (at store.Timestamp) {
	for _, m := range s.Names {
		at = max(at, m.At.Time())
	}
	return at
}

// mention is a dataset of a run.
type mention struct {
	openlineage.Name
	At store.Timestamp `json:"at,omitzero"`
	// Schema, Derived and Dropped are when the run last gave all its columns, all its column lineage, and a DROP.
	Schema  store.Timestamp `json:"schema,omitzero"`
	Derived store.Timestamp `json:"derived,omitzero"`
	Dropped store.Timestamp `json:"dropped,omitzero"`
	// Previous is the name that a RENAME takes away. Renamed is set once it has, since a run may complete twice.
	Previous *openlineage.Name `json:"previous,omitzero"`
	Renamed  bool              `json:"renamed,omitzero"`
	Symlinks bool              `json:"symlinks,omitzero"` // whether the RENAME came with any
}

func compareNames(a, b openlineage.Name) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
}

func (s *side) mention(name openlineage.Name) *mention {
	at, found := slices.BinarySearchFunc(s.Names, name, func(m mention, name openlineage.Name) int { return compareNames(m.Name, name) })
	if !found {
		s.Names = slices.Insert(s.Names, at, mention{Name: name})
	}
	return &s.Names[at]
}

func jobName(e *event) string { return store.Qualified("Process", e.job()) }

func runID(e *event) string { return store.NoteID(e.job(), e.Run) }

func pageID(runID string, page int) string { return store.NoteID("", runID, strconv.Itoa(page)) }

// run returns the run of an event. A job or a dataset event is a run of its own.
func (in *intake) run(e *event) *run {
	r := &run{}
	if e.Run != "" {
		r = in.storedRun(runID(e))
	}
	switch e.State {
	case openlineage.Running:
		r.Running = max(r.Running, e.at)
	case openlineage.Complete:
		r.Completed = max(r.Completed, e.at)
	case openlineage.Fail, openlineage.Abort:
		r.Failed = true
	}
	return r
}

func (in *intake) storedRun(id string) *run {
	if r := in.runs.values[id]; r != nil {
		return r
	}
	r := in.runNotes.Get(in.Session, id)
	for i := range r.Pages {
		page := in.runNotes.Get(in.Session, pageID(id, i))
		r.Inputs.Names = append(r.Inputs.Names, page.Inputs.Names...)
		r.Outputs.Names = append(r.Outputs.Names, page.Outputs.Names...)
		*page = run{}
	}
	in.runs.put(id, r)
	return r
}

// paginate moves the datasets of a run that do not fit in its note to further ones.
func (in *intake) paginate(id string, r *run) {
	const pageBytes = valid.MaxVertexProps / 2
	inputs, outputs := r.Inputs.Names, r.Outputs.Names
	r.Inputs.Names = nil
	r.Outputs.Names = nil
	r.Pages = 0
	page, size := r, 0
	for i, m := range slices.Concat(inputs, outputs) {
		if size > pageBytes {
			page, size = in.runNotes.Get(in.Session, pageID(id, r.Pages)), 0
			r.Pages++
		}
		size += len(store.Encode(m))
		if i < len(inputs) {
			page.Inputs.Names = append(page.Inputs.Names, m)
		} else {
			page.Outputs.Names = append(page.Outputs.Names, m)
		}
	}
}

// namedAt returns the time at which an event means the name of a dataset.
func (e *event) namedAt(d *openlineage.Dataset) store.Timestamp {
	if d.Previous != nil || d.Lifecycle == openlineage.Create || d.Lifecycle == openlineage.Overwrite {
		return e.at + store.JustAfter
	}
	return e.at
}

func (r *run) add(e *event) {
	for _, d := range e.Inputs {
		m := r.Inputs.mention(d.Name)
		m.At = max(m.At, e.at)
	}
	for _, d := range e.Outputs {
		m := r.Outputs.mention(d.Name)
		m.At = max(m.At, e.namedAt(&d))
		if d.Lifecycle == openlineage.Drop {
			m.Dropped = max(m.Dropped, e.at)
		}
		if d.Previous != nil {
			m.Previous, m.Symlinks = d.Previous, m.Symlinks || len(d.Symlinks) > 0
		}
	}
}

// addFacets is for an event whose columns have been stored.
func (r *run) addFacets(e *event) {
	for _, d := range e.Outputs {
		m := r.Outputs.mention(d.Name)
		if d.AllColumns {
			m.Schema = max(m.Schema, e.namedAt(&d))
		}
		if d.AllDerivations {
			m.Derived = max(m.Derived, e.namedAt(&d))
		}
	}
}

func (in *intake) applyDrops(r *run) {
	for _, m := range r.Outputs.Names {
		if m.Dropped != "" {
			o := &in.Edit(in.declared(m.Name, m.Dropped)).Observed
			o.Dropped = max(o.Dropped, m.Dropped)
		}
	}
}
