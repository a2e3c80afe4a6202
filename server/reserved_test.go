package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

func TestAWriteKeyCannotChangeReservedObjects(t *testing.T) {
	s, ctx := startKeyed(t), tenant.With(t.Context(), "acme")
	key := s.key(tenant.KeySpec{Role: tenant.Write, Tenant: "acme"})
	writer, admin := s.clientWith(key.Secret), s.clientWith(s.keys[tenant.Admin])

	entity := catalog.Entity{GUID: "g", TypeName: "DataSet", Attributes: `{"qualifiedName":"q","name":"n"}`}
	_, err := writer.Catalog().Upsert(ctx, catalog.Upsert{Entities: []catalog.Entity{entity}})
	require.NoError(t, err)
	require.NoError(t, writer.Catalog().Label(catalog.As(ctx, "key 0 (boss)"), catalog.Label{Ref: catalog.Ref{GUID: "g"}, Add: []string{"x"}}))

	const state = "import.mysql/follows"
	_, err = admin.SchemaApply(ctx, graph.Schema{Vertices: map[string]graph.VertexType{"import.mysql": {}}})
	require.NoError(t, err)
	importers := []tao.Call{
		tao.ObjectAdd{ID: state, Type: "import.mysql"},
		tao.ObjectUpdate{ID: state, Props: `{"a":{}}`},
		tao.ObjectDelete{ID: state},
	}
	for _, call := range append(importers, tao.ObjectDelete{ID: "catalog/audit/g"}, tao.ObjectPurge{ID: "g"}, tao.ObjectPurge{ID: state}) {
		_, err := writer.Do(ctx, call)
		assert.ErrorIs(t, err, tao.ErrForbidden, "%+v", call)
		_, err = writer.Batch(ctx, tao.Batch{Atomic: true, Calls: []tao.Call{tao.ObjectDelete{ID: "other"}, call}})
		assert.ErrorIs(t, err, tao.ErrForbidden, "%+v in a batch", call)
	}
	assert.Equal(t, 403, s.do("POST", "/v1/tenants/acme/object_delete", `{"id":"`+state+`"}`, bearer(key.Secret)...).status)
	for _, call := range importers {
		_, err := admin.Do(ctx, call)
		assert.NoError(t, err, "%+v", call)
	}

	trail, err := writer.Catalog().Audit(ctx, catalog.Audit{GUID: "g"})
	require.NoError(t, err)
	require.Len(t, trail.Events, 2)
	assert.Equal(t, "key "+key.ID+" as key 0 (boss)", trail.Events[0].User)
	assert.Equal(t, "key "+key.ID, trail.Events[1].User)
}
