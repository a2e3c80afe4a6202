package service_test

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tenant/quota"
)

// metered records what is asked of a tenant's quotas, and refuses it if it has a refusal.
type metered struct {
	service.Graphs
	refusal error
	costs   []quota.Cost
	opened  bool
}

func (m *metered) Admit(ctx context.Context, cost quota.Cost) (*quota.Meter, error) {
	m.costs = append(m.costs, cost)
	if m.refusal != nil {
		return nil, m.refusal
	}
	return m.Graphs.Admit(ctx, cost)
}

func (m *metered) Graph(ctx context.Context) (*graph.Graph, error) {
	m.opened = true
	return m.Graphs.Graph(ctx)
}

func (m *metered) Reader(ctx context.Context) (graph.Reader, error) {
	m.opened = true
	return m.Graphs.Reader(ctx)
}

// call makes a call of the API by its name. The request is nil if the method takes none.
func (m *metered) call(ctx context.Context, method string, request any) error {
	args := []reflect.Value{reflect.ValueOf(ctx)}
	if request != nil {
		args = append(args, reflect.ValueOf(request))
	}
	results := reflect.ValueOf(service.New(m, slog.Default())).MethodByName(method).Call(args)
	err, _ := results[len(results)-1].Interface().(error)
	return err
}

func TestEveryCallIsHeldToQuotas(t *testing.T) {
	f := embedded(t)
	f.defineTags("PII")
	entities := []catalog.Entity{entity("DataSet", "a"), entity("DataSet", "b"), process("p", []string{"a"}, nil)}
	b := f.upsert(entities...).GUIDs[1]
	input := f.get(named("p")).RelationshipAttributes["inputs"].Items[0].RelationshipGUID
	output := catalog.Relationship{TypeName: "process_dataset_outputs", End1: named("p"), End2: named("b")}
	var tag catalog.ClassificationDef
	tag.Name = "new"

	read, inspection := quota.Cost{Reads: 1}, quota.Cost{Reads: 1, Inspects: true}
	growth, removal := quota.Cost{Writes: 1, Grows: true}, quota.Cost{Writes: 1}
	type sample struct {
		method  string
		cost    quota.Cost
		request any // one that changes something, if the method can
	}
	samples := []sample{
		{"Types", read, nil},
		{"Get", read, catalog.Get{Refs: []catalog.Ref{named("a")}}},
		{"Related", read, catalog.Related{Ref: named("p"), Attribute: "inputs"}},
		{"Audit", read, catalog.Audit{GUID: b}},
		{"GetRelationship", read, catalog.GetRelationship{GUID: input}},
		{"Lineage", read, catalog.Lineage{Ref: named("a")}},
		{"Search", read, catalog.Search{Text: "a"}},
		{"Check", inspection, nil},
		{"DefineTypes", growth, catalog.DefineTypes{TypeDefs: catalog.TypeDefs{Classifications: []catalog.ClassificationDef{tag}}}},
		{"DropTypes", growth, catalog.DropTypes{Names: []string{tag.Name}}},
		{"Upsert", growth, catalog.Upsert{Entities: []catalog.Entity{entity("DataSet", "c")}}},
		{"Label", growth, catalog.Label{Ref: named("a"), Add: []string{"gold"}}},
		{"Classify", growth, catalog.Classify{Refs: []catalog.Ref{named("a")}, Add: []catalog.Classification{{TypeName: "PII"}}}},
		{"Relate", growth, catalog.Relate{Relationships: []catalog.Relationship{output}}},
		{"Unrelate", growth, catalog.Unrelate{GUIDs: []string{input}}},
		{"Ingest", growth, catalog.Ingest{Events: []catalog.Props{copyEvent(1, "x", "y")}}},
		{"Delete", removal, catalog.Delete{Refs: []catalog.Ref{named("b")}}},
		{"Purge", removal, catalog.Purge{GUIDs: []string{b}}},
	}
	for method := range reflect.TypeFor[catalog.API]().Methods() {
		sampled := slices.ContainsFunc(samples, func(s sample) bool { return s.method == method.Name })
		require.True(t, sampled, "%s needs a sample request here", method.Name)
	}

	for _, s := range samples {
		refusing := &metered{Graphs: f.db.Service(), refusal: errors.New("over quota")}
		require.ErrorIs(t, refusing.call(f.ctx, s.method, s.request), refusing.refusal, s.method)
		require.False(t, refusing.opened, "%s reached the graph without being admitted", s.method)

		admitting := &metered{Graphs: f.db.Service()}
		before := f.commits()
		require.NoError(t, admitting.call(f.ctx, s.method, s.request), s.method)
		require.Equal(t, []quota.Cost{s.cost}, admitting.costs, "%s is admitted once", s.method)
		require.Equal(t, f.commits() > before, s.cost.Writes > 0, "whether %s is admitted as a write", s.method)
	}
}
