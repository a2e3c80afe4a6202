package calls_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

func TestEveryRowHasEveryTrait(t *testing.T) {
	for _, c := range calls.Table {
		assert.Same(t, c, calls.Named(c.Name), "the name %s is taken twice", c.Name)
		row := reflect.ValueOf(*c)
		for _, trait := range strings.Fields("Name Summary Role Effect Placement Duration Form Request Reply") {
			assert.False(t, row.FieldByName(trait).IsZero(), "%s has no %s", c.Name, trait)
		}
		assert.Equal(t, !c.Streams() && c.Kind == nil, c.Run != nil, c.Name)
		assert.Equal(t, c.Form == calls.Export || c.Form == calls.Watch, c.Items != nil, c.Name)
		assert.False(t, c.Writes() && c.Role == tenant.Read, "%s lets a reader write", c.Name)
		assert.Equal(t, c.Kind != nil || c.Name == "batch", c.Placement == calls.ByScope, c.Name)
	}
	for _, c := range calls.Data {
		k := c.Kind
		assert.Same(t, k, calls.Numbered(k.Number), "the number of %s is taken twice", c.Name)
		assert.Equal(t, k.Writes(), k.Write != nil, c.Name)
		_, hasProps := c.Request.FieldByName("Props")
		assert.False(t, hasProps && k.Effect != op.Grows, "%s stores properties, and escapes the quota of stored bytes", c.Name)
		assert.Equal(t, k.Writes(), slices.Contains([]op.Scope{op.OneObject, op.OneEdge, op.NewEdge, op.Neighbours, op.Marks}, k.Scope), c.Name)
		assert.Equal(t, k.IsQuery(), k.Scope == op.ManyRows || k.Scope == op.Uncached, c.Name)
	}
}

func TestTheNumbersAreThoseThatReleasedClientsSend(t *testing.T) {
	released := strings.Fields(`assoc_get assoc_range assoc_time_range assoc_count object_get assoc_add assoc_delete assoc_change_type
		object_add object_update object_delete assoc_update object_hide object_unhide object_purge assoc_intersect assoc_union
		assoc_difference assoc_feed object_find traverse shortest_path`)
	for number, name := range released {
		assert.Equal(t, name, calls.Numbered(uint8(number)).Name)
	}
}

func TestEveryMethodHasARow(t *testing.T) {
	titles := []string{"Do", "Catalog", "ExportSelectedEdges", "WatchSelected"} // the last two are export_edges and watch
	titles = append(titles, "ObjectExportWithPrivate")                          // which is object_export
	titles = append(titles, "ExportGraphWithTags")                              // which is export_graph
	for _, c := range calls.Table {
		titles = append(titles, c.Title())
	}
	for m := range reflect.TypeFor[calls.Store]().Methods() {
		assert.Contains(t, titles, m.Name)
	}
	for m := range reflect.TypeFor[catalog.API]().Methods() {
		assert.Contains(t, titles, "Catalog"+m.Name)
	}
}

// recorder keeps the last request, and fails it.
type recorder struct{ last op.Request }

var errRecorded = errors.New("recorded")

func (r *recorder) Run(_ context.Context, request *op.Request, _ []op.Result) error {
	r.last = *request
	r.last.Calls, r.last.After = slices.Clone(request.Calls), append([]kcv.Token(nil), request.After...)
	return errRecorded
}

func flatten(t *testing.T, call any) (op.Request, error) {
	var r recorder
	_, err := calls.NewAPI(&r).Do(t.Context(), call.(tao.Call))
	if errors.Is(err, errRecorded) {
		err = nil
	}
	return r.last, err
}

// withField returns a request in which one field is set.
func withField(c *calls.Call, f calls.Field) any {
	request := c.NewRequest()
	switch v := reflect.ValueOf(request).Elem().FieldByIndex(f.Index); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1, 0)))
	case v.Kind() == reflect.String:
		v.SetString(`{"a":1}`)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case v.CanFloat():
		v.SetFloat(1)
	case v.CanUint():
		v.SetUint(1)
	default:
		v.SetInt(1)
	}
	return request
}

func TestEveryFieldOfARequestReachesItsHandler(t *testing.T) {
	for _, c := range calls.Data {
		empty, err := flatten(t, c.NewRequest())
		require.NoError(t, err)
		for _, f := range calls.Fields(c.Request) {
			flat, err := flatten(t, withField(c, f))
			if f.JSON == "cursor" && !c.Kind.IsQuery() {
				assert.ErrorContains(t, err, "the cursor", c.Name)
				continue
			}
			require.NoError(t, err)
			assert.NotEqual(t, empty, flat, "%s drops %s", c.Name, f.JSON)
			if c.Writes() && f.JSON != "request_id" {
				before, _ := c.Kind.Write(&empty.Calls[0])
				after, err := c.Kind.Write(&flat.Calls[0])
				require.NoError(t, err)
				assert.NotEqual(t, before, after, "the handler of %s drops %s", c.Name, f.JSON)
			}
		}
	}
}

// Routers, regions and the queues of edges see only these fields of a call, and not its Body.
func TestACallNamesTheIDsOfItsScope(t *testing.T) {
	for _, c := range calls.Data {
		var named []string
		for _, f := range calls.Fields(c.Request) {
			flat, err := flatten(t, withField(c, f))
			if err != nil {
				continue
			}
			call := flat.Calls[0]
			assert.False(t, f.JSON == "key" && c.Writes() && call.Key == "", "%s does not name its key", c.Name)
			for part, value := range map[string]string{"id": call.ID, "type": call.Type, "to": call.To, "request_id": call.RequestID} {
				if value != "" {
					named = append(named, part)
				}
			}
		}
		edge, object := strings.Fields("id type to request_id"), strings.Fields("id request_id")
		needs := map[op.Scope][]string{
			op.OneRow: {"id"}, op.OneEdge: edge, op.NewEdge: edge, op.OneObject: object, op.Neighbours: object, op.Marks: object,
		}
		assert.Subset(t, named, needs[c.Kind.Scope], c.Name)
		assert.False(t, c.Kind.Scope == op.OneObject && slices.Contains(named, "to"), "%s writes an edge", c.Name)
	}
}

// nonZero sets v, or each field of a struct.
func nonZero(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[tao.Token]():
		v.Set(reflect.ValueOf(kcv.Position{Log: 1, Seq: 1, Commit: 1}.Token()))
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1, 0)))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			nonZero(v.Field(i))
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		nonZero(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case v.Kind() == reflect.String:
		v.SetString("x")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() != reflect.Interface:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

func TestEveryFieldOfAReplyIsFilled(t *testing.T) {
	var full tao.Result
	nonZero(reflect.ValueOf(&full).Elem())
	for _, c := range calls.Data {
		for f, v := range reflect.ValueOf(calls.ReplyTo(c.NewRequest().(tao.Call), full)).Fields() {
			asked := f.Name != "Count" || v.Kind() != reflect.Pointer // a set operation has a count only on request
			assert.False(t, asked && v.IsZero(), "the reply of %s drops %s", c.Name, f.Name)
		}
	}
}

// On one database, an operation that names the wrong one works by accident.
func TestEveryWriteGoesToTheDatabaseOfItsIDs(t *testing.T) {
	db, err := taograph.Open(t.Context(), t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	defer db.Close()
	_, err = db.TenantCreate(t.Context(), tenant.Spec{Name: "two", Databases: []string{tenant.MainDatabase, tenant.MainDatabase}})
	require.NoError(t, err)
	ctx := tenant.With(t.Context(), "two")
	_, err = db.SchemaApply(ctx, graph.Schema{
		Vertices: map[string]graph.VertexType{"far": {}}, Edges: map[string]graph.EdgeType{"far": {Databases: []int{1}}},
	})
	require.NoError(t, err)
	for _, c := range calls.Data {
		if !c.Writes() {
			continue
		}
		request := c.NewRequest()
		for _, f := range calls.Fields(c.Request) {
			if f.Type.Kind() == reflect.String && !f.Optional {
				reflect.ValueOf(request).Elem().FieldByIndex(f.Index).SetString("far")
			}
		}
		_, err := db.Do(ctx, request.(tao.Call))
		assert.True(t, err == nil || errors.Is(err, tao.ErrNotFound), "%s: %v", c.Name, err)
	}
	report, err := db.Check(ctx)
	require.NoError(t, err)
	assert.Empty(t, report.Problems)
}

func TestARequestStaysAGoValueWithinAProcess(t *testing.T) {
	asked := tao.Traverse{Traversal: graph.From("a").Out("follows")}
	flat, err := flatten(t, asked)
	require.NoError(t, err)
	got, err := op.Decode[tao.Traverse](flat.Calls[0].Body)
	require.NoError(t, err)
	assert.Same(t, &asked.Steps[0], &got.Steps[0])

	result := tao.Result{Traversed: &graph.Traversed{}}
	body, err := flat.Calls[0].Body.Reply(result)
	require.NoError(t, err)
	var unpacked tao.Result
	(&op.Result{Body: body}).Unpack(&flat.Calls[0], &unpacked)
	assert.Same(t, result.Traversed, unpacked.Traversed)
}

type embedded struct{ *taograph.DB }

func (embedded) ClusterStatus(context.Context) (tao.ClusterStatus, error) {
	return tao.ClusterStatus{}, nil
}

// run makes a call with an empty request.
func run(ctx context.Context, s calls.Store, c *calls.Call) (err error) {
	if c.Kind != nil {
		_, err = s.Do(ctx, c.NewRequest().(tao.Call))
		return err
	}
	switch c.Form {
	case calls.Backup:
		_, err = s.Backup(ctx, io.Discard)
	case calls.Restore:
		_, err = s.Restore(ctx, strings.NewReader(""), graph.RestoreOptions{})
	case calls.Export, calls.Watch:
		for _, err = range c.Items(ctx, s, c.NewRequest()) {
			break
		}
	default:
		_, err = c.Run(ctx, s, c.NewRequest())
	}
	return err
}

// The service and the catalogue apply the quotas, to a program that embeds them too. They must agree with the table.
func TestEveryCallIsHeldToTheQuotasOfItsEffect(t *testing.T) {
	ctx := t.Context()
	db, err := taograph.Open(ctx, t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	defer db.Close()
	_, err = db.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"follows": {}}})
	require.NoError(t, err)
	for i := range 100 {
		_, err = db.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: fmt.Sprint(i)})
		require.NoError(t, err)
	}
	_, err = db.TenantSet(ctx, tenant.Change{Name: tenant.Default, StoredBytes: new(int64(1))})
	require.NoError(t, err)
	for _, c := range calls.Table {
		if c.Placement == calls.Global || c.Name == "batch" || c.Name == "usage" { // which is for a tenant past its quotas too
			continue
		}
		before := db.Figures()[0]
		err := run(ctx, embedded{db}, c)
		after := db.Figures()[0]
		assert.Equal(t, c.Effect == op.Grows, errors.Is(err, tao.ErrStorageFull), "%s: %v", c.Name, err)
		assert.Equal(t, c.Effect == op.Changes, after.Writes > before.Writes, "%s: %v", c.Name, err)
		assert.True(t, c.Writes() || after.Reads > before.Reads, "%s is not counted as a read: %v", c.Name, err)
	}
}
