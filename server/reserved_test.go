package server

import (
	"errors"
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
	// No role may hide it, so that fails alone, and does not ask for another key.
	done, err := writer.Batch(ctx, tao.Batch{Calls: []tao.Call{tao.ObjectDelete{ID: "other"}, tao.ObjectHide{ID: state}}})
	require.NoError(t, err)
	assert.NoError(t, done.Results[0].Err)
	assert.ErrorContains(t, done.Results[1].Err, "reserved")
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

func TestAWriteKeyMayRecordACutOverButNotTakeItBack(t *testing.T) {
	s, ctx := startKeyed(t), tenant.With(t.Context(), "acme")
	writer, admin := s.clientWith(s.keys[tenant.Write]), s.clientWith(s.keys[tenant.Admin])
	const from, typ, to = "import.mysql/graph-only/follows", "import.mysql/graph-only", "import.mysql/graph-only/follows/all"
	_, err := writer.AssocAdd(ctx, tao.AssocAdd{From: from, Type: typ, To: to, IfAbsent: true})
	require.NoError(t, err)
	for _, call := range []tao.Call{
		tao.AssocUpdate{From: from, Type: typ, To: to, Props: `{"to_prefix":"x"}`},
		tao.AssocDelete{From: from, Type: typ, To: to},
		tao.AssocDeleteRange{From: "anybody", Type: typ},
		tao.AssocChangeType{From: from, Type: typ, To: to, NewType: "follows"},
		tao.ObjectDelete{ID: from},
		tao.ObjectDelete{ID: to},
		tao.ObjectHide{ID: to},
	} {
		_, err := writer.Do(ctx, call)
		assert.ErrorIs(t, err, tao.ErrForbidden, "%+v", call)
	}
	deleted, err := admin.AssocDelete(ctx, tao.AssocDelete{From: from, Type: typ, To: to})
	require.NoError(t, err)
	assert.True(t, deleted.Deleted)
}

func TestOnlyAnAdminMayExportThePrivateEdgesOfOthers(t *testing.T) {
	s, ctx := startKeyed(t), tenant.With(t.Context(), "acme")
	_, err := s.db.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"muted": {Private: new(true)}}})
	require.NoError(t, err)
	_, err = s.db.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "muted", To: "b"})
	require.NoError(t, err)
	for role, status := range map[tenant.Role]int{tenant.Read: 403, tenant.Write: 403, tenant.Admin: 200} {
		assert.Empty(t, collect(t, s.clientWith(s.keys[role]).ObjectExport(ctx, "b")))
		assert.Equal(t, status, s.do("POST", "/v1/tenants/acme/object_export", `{"id":"b","private":true}`, bearer(s.keys[role])...).status)
		answers := 0
		for _, err := range s.clientWith(s.keys[role]).ObjectExportWithPrivate(ctx, "b") {
			answers++
			assert.Equal(t, status == 403, errors.Is(err, tao.ErrForbidden))
		}
		assert.Equal(t, 1, answers)
	}
}

func TestOnlyAnAdminMayExportTheHiddenEdgesOfAType(t *testing.T) {
	s, ctx := startKeyed(t), tenant.With(t.Context(), "acme")
	for _, call := range []tao.Call{
		tao.AssocAdd{From: "a", Type: "follows", To: "b"}, tao.AssocAdd{From: "c", Type: "follows", To: "b"}, tao.ObjectHide{ID: "a"},
	} {
		_, err := s.db.Do(ctx, call)
		require.NoError(t, err)
	}
	export := func(role tenant.Role, which graph.EdgeSelection) (froms []string, _ error) {
		for e, err := range s.clientWith(s.keys[role]).ExportSelectedEdges(ctx, which) {
			if err != nil {
				return nil, err
			}
			froms = append(froms, e.From)
		}
		return froms, nil
	}
	for body, c := range map[string]struct {
		which graph.EdgeSelection
		want  []string
	}{
		`{"type":"follows","hidden":true}`:          {graph.EdgeSelection{Type: "follows", Hidden: true}, []string{"a"}},
		`{"type":"follows","id":"b"}`:               {graph.EdgeSelection{Type: "follows", ID: "b"}, []string{"a", "c"}},
		`{"type":"follows","id":"b","hidden":true}`: {graph.EdgeSelection{Type: "follows", ID: "b", Hidden: true}, []string{"a"}},
	} {
		for _, role := range []tenant.Role{tenant.Read, tenant.Write} {
			_, err := export(role, c.which)
			assert.ErrorIs(t, err, tao.ErrForbidden, body)
			assert.Equal(t, 403, s.do("POST", "/v1/tenants/acme/export_edges", body, bearer(s.keys[role])...).status, body)
		}
		got, err := export(tenant.Admin, c.which)
		require.NoError(t, err)
		assert.ElementsMatch(t, c.want, got, body)
	}
	got, err := export(tenant.Read, graph.EdgeSelection{Type: "follows"})
	require.NoError(t, err)
	assert.Equal(t, []string{"c"}, got)
	_, err = export(tenant.Read, graph.EdgeSelection{Type: "follows\x00"})
	assert.ErrorIs(t, err, tao.ErrInvalid)
}
