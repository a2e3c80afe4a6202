package server

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tenant"
)

func TestEachCatalogMethodReachesItsCall(t *testing.T) {
	s := start(t)
	api, remote := reflect.TypeFor[catalog.API](), reflect.ValueOf(s.client().Catalog())
	catalogCalls := slices.DeleteFunc(slices.Clone(calls.Table), func(c *calls.Call) bool { return c.Form != calls.Catalog })
	require.Len(t, catalogCalls, api.NumMethod())
	for _, c := range catalogCalls {
		method := remote.MethodByName(strings.TrimPrefix(c.Title(), "Catalog"))
		require.True(t, method.IsValid(), c.Name)
		args := []reflect.Value{reflect.ValueOf(t.Context()), reflect.Zero(c.Request)}
		method.Call(args[:method.Type().NumIn()])
		assert.Contains(t, s.do("GET", "/metrics", "").body, `taograph_calls_total{call="`+c.Name+`",tenant="default"} 1`+"\n")
	}
}

func checkCatalog(ctx context.Context, t *testing.T, api catalog.API) {
	t.Helper()
	report, err := api.Check(ctx)
	require.NoError(t, err)
	assert.Empty(t, report.Problems)
}

func TestTheClientKeepsEmptyApartFromAbsent(t *testing.T) {
	s := start(t)
	c := s.client()
	_, err := c.TenantCreate(t.Context(), tenant.Spec{Name: "acme"})
	require.NoError(t, err)
	ctx := catalog.As(tenant.With(t.Context(), "acme"), "ada")
	upsert := func(e catalog.Entity) catalog.Entity {
		e.TypeName, e.Attributes = "DataSet", `{"qualifiedName":"orders@shop","name":"orders"}`
		m, err := c.Catalog().Upsert(ctx, catalog.Upsert{Entities: []catalog.Entity{e}})
		require.NoError(t, err)
		got, err := s.db.Catalog().Get(ctx, catalog.Get{Refs: []catalog.Ref{{GUID: m.GUIDs[0]}}})
		require.NoError(t, err)
		return got.Entities[0]
	}
	first := upsert(catalog.Entity{
		Labels: []string{"gold"}, CustomAttributes: map[string]string{"a": "b"}, BusinessAttributes: `{"cost":{"n":9007199254740993}}`,
	})
	assert.Equal(t, "ada", first.CreatedBy)
	assert.Equal(t, []string{"gold"}, first.Labels)
	assert.EqualValues(t, `{"cost":{"n":9007199254740993}}`, first.BusinessAttributes)
	assert.Equal(t, first, upsert(catalog.Entity{}))
	cleared := upsert(catalog.Entity{Labels: []string{}, CustomAttributes: map[string]string{}, BusinessAttributes: "{}"})
	assert.Empty(t, cleared.Labels)
	assert.Empty(t, cleared.CustomAttributes)
	assert.Equal(t, "{}", cleared.BusinessAttributes.String())

	_, err = c.Catalog().Get(t.Context(), catalog.Get{Refs: []catalog.Ref{{GUID: first.GUID}}})
	assert.ErrorIs(t, err, fault.NotFound, "the default tenant is another")
	_, err = c.Catalog().Upsert(ctx, catalog.Upsert{Entities: []catalog.Entity{{Attributes: "{"}}})
	assert.ErrorIs(t, err, fault.Invalid)
	checkCatalog(ctx, t, c.Catalog())
}

func TestCatalogOverHTTPAndPlainGRPC(t *testing.T) {
	s := start(t)
	const ada = "Basic YWRhOg=="
	created := s.post("catalog_upsert", `{"entities":[{"typeName":"DataSet","attributes":{"qualifiedName":"orders@shop","name":"orders"}}]}`, "Authorization", ada)
	require.Equal(t, http.StatusOK, created.status, created.body)

	const get = `{"refs":[{"typeName":"DataSet","qualifiedName":"orders@shop"}]}`
	rpc := pb.NewTaographClient(s.grpc())
	got, err := rpc.Catalog(t.Context(), &pb.CatalogRequest{Call: "catalog_get", Body: []byte(get)})
	require.NoError(t, err)
	assert.JSONEq(t, s.post("catalog_get", get).body, string(got.Body))
	var entities catalog.Entities
	require.NoError(t, json.Unmarshal(got.Body, &entities))
	assert.Equal(t, "ada", entities.Entities[0].CreatedBy)

	_, err = rpc.Catalog(t.Context(), &pb.CatalogRequest{Call: "stats"})
	assert.ErrorIs(t, wire.FromStatus(err), fault.NotFound)
	assertError(t, s.post("catalog_find", ""), http.StatusNotFound, fault.NotFound, "its calls are catalog_types,")
	assertError(t, s.post("catalog_search", `{"txt":"a"}`), http.StatusBadRequest, fault.Invalid, `"txt" is unknown: the fields here are text,`)
	assertError(t, s.post("catalog_upsert", `{"entities":[{"relationshipAttributes":{"db":{"guid":true}}}]}`), http.StatusBadRequest, fault.Invalid, "relationshipAttributes.db")
	assertError(t, s.post("catalog_upsert", `{"entities":[`+strings.Repeat("{},", 2_000_000)), http.StatusRequestEntityTooLarge, fault.TooLarge, "split the call")
	checkCatalog(t.Context(), t, s.db.Catalog())
}
