package service_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

// flows is a plain model of lineage and of what follows it.
type flows struct {
	inputs, outputs map[string][]string // by process
	tagged, deleted map[string]bool
	removeOnDelete  map[string]bool
	guids           map[string]string
}

func (m flows) next(from string, down bool) (to []string) {
	in, out := m.inputs, m.outputs
	if !down {
		in, out = out, in
	}
	to = slices.Clone(out[from])
	for p, datasets := range in {
		if slices.Contains(datasets, from) {
			to = append(to, p)
		}
	}
	return slices.DeleteFunc(to, func(name string) bool { return m.deleted[name] })
}

// walk returns the steps within so many half-hops, and the entities at their ends.
func (m flows) walk(start string, down bool, halves int) (steps, reached map[string]bool) {
	steps, reached = map[string]bool{}, map[string]bool{start: true}
	for level := []string{start}; len(level) > 0 && halves != 0; halves-- {
		var next []string
		for _, from := range level {
			for _, to := range m.next(from, down) {
				steps[map[bool]string{true: from + ">" + to, false: to + ">" + from}[down]] = true
				if !reached[to] {
					reached[to], next = true, append(next, to)
				}
			}
		}
		level = next
	}
	return steps, reached
}

func (f *fixture) steps(call catalog.Lineage) (steps []string) {
	f.t.Helper()
	for {
		g, err := f.Lineage(f.ctx, call)
		f.ok(err)
		for _, r := range g.Relations {
			steps = append(steps, g.Entities[r.From].DisplayText+">"+g.Entities[r.To].DisplayText)
		}
		call.Cursor = g.NextCursor
		if !g.Cut {
			slices.Sort(steps)
			return steps
		}
		equal(f.t, "relations of a cut reply", len(g.Relations), call.Budget)
	}
}

const modelDatasets, modelProcesses = 8, 6

func newFlows(f *fixture) flows {
	f.defineTags("PII")
	m := flows{map[string][]string{}, map[string][]string{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]string{}}
	for i := range modelDatasets {
		m.guids[fmt.Sprint("d", i)] = f.upsert(entity("DataSet", fmt.Sprint("d", i))).GUIDs[0]
	}
	return m
}

func someDatasets(r *rand.Rand) (some []string) {
	for _, i := range r.Perm(modelDatasets)[:r.IntN(3)] {
		some = append(some, fmt.Sprint("d", i))
	}
	return some
}

func (m flows) change(f *fixture, r *rand.Rand) {
	d, p := fmt.Sprint("d", r.IntN(modelDatasets)), fmt.Sprint("p", r.IntN(modelProcesses))
	switch action := r.IntN(10); {
	case action < 3 && action > 0 && m.tagged[d]:
		f.ok(f.Classify(f.ctx, catalog.Classify{Refs: []catalog.Ref{{GUID: m.guids[d]}}, Remove: []string{"PII"}}))
		m.tagged[d] = false
	case m.deleted[d]:
		e := entity("DataSet", d)
		e.GUID, e.Status, m.deleted[d] = m.guids[d], catalog.Active, false
		f.upsert(e)
	case action == 0:
		_, err := f.Delete(f.ctx, catalog.Delete{Refs: []catalog.Ref{named(d)}})
		f.ok(err)
		m.deleted[d] = true
	case action < 4:
		m.tagged[d], m.removeOnDelete[d] = r.IntN(4) > 0, r.IntN(2) == 0
		f.tag(named(d), catalog.Classification{
			TypeName: "PII", Propagate: new(m.tagged[d]), RemovePropagationsOnEntityDelete: new(m.removeOnDelete[d]),
		})
	default:
		active := func(names []string) []string {
			return slices.DeleteFunc(names, func(name string) bool { return m.deleted[name] })
		}
		inputs, outputs := active(someDatasets(r)), active(someDatasets(r))
		m.guids[p] = f.upsert(process(p, inputs, outputs)).GUIDs[0]
		// What leads to a deleted dataset stays, for when that comes back.
		keep := func(old []string) []string {
			return slices.DeleteFunc(old, func(name string) bool { return !m.deleted[name] })
		}
		m.inputs[p], m.outputs[p] = append(inputs, keep(m.inputs[p])...), append(outputs, keep(m.outputs[p])...)
	}
}

func (m flows) compare(f *fixture, r *rand.Rand) {
	var want, got []string
	var all []catalog.Ref
	nameOf := map[string]string{}
	for name, guid := range m.guids {
		all, nameOf[guid] = append(all, catalog.Ref{GUID: guid}), name
		way := m
		if !m.removeOnDelete[name] {
			way.deleted = nil
		}
		_, reached := way.walk(name, true, -1)
		for to := range reached {
			if m.tagged[name] && !way.deleted[name] && to != name {
				want = append(want, name+" reaches "+to)
			}
		}
	}
	read, err := f.Get(f.ctx, catalog.Get{Refs: all, Headers: true})
	f.ok(err)
	for _, h := range read.Headers {
		for _, c := range h.Classifications {
			if c.EntityGUID != h.GUID {
				got = append(got, nameOf[c.EntityGUID]+" reaches "+h.DisplayText)
			}
		}
	}
	equal(f.t, "propagated", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))

	start, depth := fmt.Sprint("d", r.IntN(modelDatasets)), r.IntN(3)
	direction := []catalog.Direction{catalog.Upstream, catalog.Downstream, catalog.Both}[r.IntN(3)]
	steps := map[string]bool{}
	for _, down := range []bool{false, true} {
		if direction == catalog.Both || down == (direction == catalog.Downstream) {
			some, _ := m.walk(start, down, map[bool]int{true: -1, false: 2 * depth}[depth == 0])
			maps.Copy(steps, some)
		}
	}
	if !m.deleted[start] {
		call := catalog.Lineage{Ref: named(start), Direction: direction, Depth: depth, Budget: 1 + r.IntN(8)}
		equal(f.t, fmt.Sprintf("%+v", call), f.steps(call), slices.Sorted(maps.Keys(steps)))
	}
}

func TestLineageAndPropagationAgreeWithAModel(t *testing.T) {
	t.Parallel()
	for seed, stepSize := range []int{1, 3, 2000} {
		t.Run(fmt.Sprint("in steps of ", stepSize), func(t *testing.T) {
			f, r := embedded(t), rand.New(rand.NewPCG(7, uint64(seed)))
			f.API = service.NewInSteps(f.db.Service(), stepSize)
			m := newFlows(f)
			for range 120 {
				m.change(f, r)
				m.compare(f, r)
			}
		})
	}
}

func TestPropagationSettlesUnderConcurrentWriters(t *testing.T) {
	processes := twoProcesses(t)
	newFlows(processes[0])
	var writers sync.WaitGroup
	for i := range 4 {
		f, r := processes[i%2], rand.New(rand.NewPCG(8, uint64(i)))
		c := service.NewInSteps(f.db.Service(), 6)
		writers.Go(func() {
			for range 8 {
				_, err := c.Upsert(f.ctx, catalog.Upsert{
					Entities: []catalog.Entity{process(fmt.Sprint("p", r.IntN(modelProcesses)), someDatasets(r), someDatasets(r))},
				})
				tag := catalog.Classification{TypeName: "PII", Propagate: new(r.IntN(2) == 0)}
				if err := errors.Join(err, c.Classify(f.ctx, catalog.Classify{Refs: refs(someDatasets(r)...).Items, Put: []catalog.Classification{tag}})); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	processes[0].awaitPropagation()
}

// awaitPropagation waits until nothing is pending, so that the check covers propagation.
func (f *fixture) awaitPropagation() {
	g, err := f.db.Graph(f.ctx)
	f.ok(err)
	for _, err := range g.Watch(f.ctx, tao.Token{}) {
		f.ok(err)
		f.found(catalog.Search{Limit: 1}) // any call takes up the work
		stats, err := f.db.Stats(f.ctx)
		f.ok(err)
		if stats.Edges["catalog/pending"] == 0 {
			return
		}
	}
}

// dying is a source that fails once it has been asked for the graph so many times.
type dying struct {
	service.Graphs
	left chan struct{}
}

func (d dying) Graph(ctx context.Context) (*graph.Graph, error) {
	select {
	case <-d.left:
		return d.Graphs.Graph(ctx)
	default:
		return nil, fault.Unavailable
	}
}

func TestAnotherProcessFinishesAPropagation(t *testing.T) {
	f := embedded(t)
	f.defineTags("PII")
	entities := []catalog.Entity{entity("DataSet", "d0")}
	for i := range 10 {
		from, to := fmt.Sprint("d", i), fmt.Sprint("d", i+1)
		entities = append(entities, entity("DataSet", to), process("p"+to, []string{from}, []string{to}))
	}
	f.upsert(entities...)
	source := dying{f.db.Service(), make(chan struct{}, 1)}
	source.left <- struct{}{}
	f.ok(service.NewInSteps(source, 4).Classify(f.ctx, catalog.Classify{
		Refs: []catalog.Ref{named("d0")}, Add: []catalog.Classification{{TypeName: "PII"}},
	}))
	stats, err := f.db.Stats(f.ctx)
	f.ok(err)
	equal(t, "pending", stats.Edges["catalog/pending"], 1)
	f.awaitPropagation()
	equal(t, "tagged", len(f.found(catalog.Search{Classification: "PII"})), 21)
}

func TestARelationshipCanStopAClassification(t *testing.T) {
	f := embedded(t)
	f.defineTags("PII", "Gold")
	f.upsert(entity("DataSet", "a"), entity("DataSet", "b"), process("p", []string{"a"}, []string{"b"}))
	f.tag(named("a"), catalog.Classification{TypeName: "PII", Attributes: `{"level":3}`})
	f.tag(named("a"), catalog.Classification{TypeName: "Gold"})
	b := f.get(named("b"))
	equal(t, "the attributes of the source", b.Classifications[1].Attributes, `{"level":3}`)
	f.refused(f.Classify(f.ctx, catalog.Classify{Refs: []catalog.Ref{named("b")}, Remove: []string{"PII"}}),
		reason.Inherited, `DataSet "a"`)
	r := catalog.Relationship{GUID: b.RelationshipAttributes["outputFromProcesses"].Items[0].RelationshipGUID}
	for _, c := range []struct {
		propagate string
		blocked   []catalog.Classification
		want      int
	}{{"", b.Classifications[1:], 1}, {"NONE", []catalog.Classification{}, 0}, {"ONE_TO_TWO", nil, 2}} {
		r.PropagateTags, r.Blocked = c.propagate, c.blocked
		_, err := f.Relate(f.ctx, catalog.Relate{Relationships: []catalog.Relationship{r}, Update: true})
		f.ok(err)
		equal(t, fmt.Sprint(c), len(f.get(named("b")).Classifications), c.want)
	}
}

func TestATermPassesItsClassificationsOn(t *testing.T) {
	f := embedded(t)
	f.defineTags("PII")
	term := entity("AtlasGlossaryTerm", "Email")
	term.RelationshipAttributes = map[string]catalog.Refs{"assignedEntities": refs("t.a")}
	f.upsert(append(table("t", "a", "b"), term)...)
	f.tag(catalog.Ref{TypeName: "AtlasGlossaryTerm", QualifiedName: "Email"}, catalog.Classification{TypeName: "PII"})
	equal(t, "by tag and by term", [][]string{f.found(catalog.Search{Classification: "PII"}), f.found(catalog.Search{Term: "Email"})},
		[][]string{{"t.a"}, {"t.a"}})
	meaning := f.get(named("t.a")).Meanings[0]
	f.ok(f.Unrelate(f.ctx, catalog.Unrelate{GUIDs: []string{meaning.RelationGUID}}))
	equal(t, "once unassigned", f.found(catalog.Search{Classification: "PII"}), nil)
}
