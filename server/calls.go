package server

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/op"
	"github.com/taograph/taograph/internal/pb"
	"github.com/taograph/taograph/internal/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// calls is the one table behind the HTTP routes, the unary gRPC methods and /openapi.json. An
// entry's Go types are its JSON; its two functions take them from and to protobuf.
var calls = slices.Concat(dataCalls, []*call{batchCall}, adminCalls)

// dataCalls are those that a batch can hold.
var dataCalls = []*call{
	data(op.AssocAdd, "Add an association with its inverse, or overwrite it",
		func(m *pb.AssocAddRequest, f *fields) tao.AssocAdd {
			return tao.AssocAdd{
				From: m.From, Type: m.Type, To: m.To, Time: f.time("time", m.Time), Props: tao.Props(m.Props),
				IfAbsent: m.IfAbsent, IfNewer: m.IfNewer,
			}
		},
		func(r tao.Result) *pb.AssocAddResponse {
			return &pb.AssocAddResponse{Token: r.Token.String(), Created: r.Created}
		}),
	data(op.AssocDelete, "Delete an association with its inverse, if it exists",
		func(m *pb.AssocDeleteRequest, f *fields) tao.AssocDelete {
			return tao.AssocDelete{From: m.From, Type: m.Type, To: m.To, Time: f.time("time", m.Time), IfNewer: m.IfNewer}
		},
		func(r tao.Result) *pb.AssocDeleteResponse {
			return &pb.AssocDeleteResponse{Token: r.Token.String(), Deleted: r.Deleted}
		}),
	data(op.AssocChangeType, "Move an association to another type",
		func(m *pb.AssocChangeTypeRequest, _ *fields) tao.AssocChangeType {
			return tao.AssocChangeType{From: m.From, Type: m.Type, To: m.To, NewType: m.NewType}
		},
		func(r tao.Result) *pb.AssocChangeTypeResponse {
			return &pb.AssocChangeTypeResponse{Token: r.Token.String()}
		}),
	data(op.AssocGet, "Get those of the associations to some ids that exist",
		func(m *pb.AssocGetRequest, f *fields) tao.AssocGet {
			return tao.AssocGet{
				From: m.From, Type: m.Type, To: m.To, High: f.time("high", m.High), Low: f.time("low", m.Low), Consistency: f.consistency(m),
			}
		},
		func(r tao.Result) *pb.AssocGetResponse {
			return &pb.AssocGetResponse{Assocs: wire.Each(r.Assocs, wire.Assoc)}
		}),
	data(op.AssocRange, "Get a page of a list, newest first",
		func(m *pb.AssocRangeRequest, f *fields) tao.AssocRange {
			return tao.AssocRange{
				From: m.From, Type: m.Type, Limit: int(m.Limit), Offset: int(m.Offset), Cursor: m.Cursor,
				OldestFirst: m.OldestFirst, Consistency: f.consistency(m),
			}
		},
		func(r tao.Result) *pb.AssocRangeResponse {
			return &pb.AssocRangeResponse{Assocs: wire.Each(r.Assocs, wire.Assoc), NextCursor: r.NextCursor}
		}),
	data(op.AssocTimeRange, "Get a page of the part of a list between two times",
		func(m *pb.AssocTimeRangeRequest, f *fields) tao.AssocTimeRange {
			return tao.AssocTimeRange{
				From: m.From, Type: m.Type, High: f.time("high", m.High), Low: f.time("low", m.Low),
				Limit: int(m.Limit), Cursor: m.Cursor, Consistency: f.consistency(m),
			}
		},
		func(r tao.Result) *pb.AssocTimeRangeResponse {
			return &pb.AssocTimeRangeResponse{Assocs: wire.Each(r.Assocs, wire.Assoc), NextCursor: r.NextCursor}
		}),
	data(op.AssocCount, "Get the length of a list",
		func(m *pb.AssocCountRequest, f *fields) tao.AssocCount {
			return tao.AssocCount{From: m.From, Type: m.Type, Consistency: f.consistency(m)}
		},
		func(r tao.Result) *pb.AssocCountResponse { return &pb.AssocCountResponse{Count: r.Count} }),
	data(op.ObjectAdd, "Add an object",
		func(m *pb.ObjectAddRequest, _ *fields) tao.ObjectAdd {
			return tao.ObjectAdd{ID: m.Id, Type: m.Type, Props: tao.Props(m.Props)}
		},
		func(r tao.Result) *pb.ObjectAddResponse {
			return &pb.ObjectAddResponse{Id: r.ID, Token: r.Token.String()}
		}),
	data(op.ObjectGet, "Get an object",
		func(m *pb.ObjectGetRequest, f *fields) tao.ObjectGet {
			return tao.ObjectGet{ID: m.Id, Consistency: f.consistency(m)}
		},
		func(r tao.Result) *pb.ObjectGetResponse {
			o := r.Object
			return &pb.ObjectGetResponse{Object: &pb.Object{Id: o.ID, Type: o.Type, Props: o.Props.String(), Version: o.Version}}
		}),
	data(op.ObjectUpdate, "Merge properties into an object",
		func(m *pb.ObjectUpdateRequest, _ *fields) tao.ObjectUpdate {
			return tao.ObjectUpdate{ID: m.Id, Props: tao.Props(m.Props)}
		},
		func(r tao.Result) *pb.ObjectUpdateResponse { return &pb.ObjectUpdateResponse{Token: r.Token.String()} }),
	data(op.ObjectDelete, "Delete an object, if it exists",
		func(m *pb.ObjectDeleteRequest, _ *fields) tao.ObjectDelete { return tao.ObjectDelete{ID: m.Id} },
		func(r tao.Result) *pb.ObjectDeleteResponse {
			return &pb.ObjectDeleteResponse{Token: r.Token.String(), Deleted: r.Deleted}
		}),
}

type (
	schemaChanges struct {
		Changes []string `json:"changes"`
	}
	tenantList struct {
		Tenants []tenant.Info `json:"tenants"`
	}
)

var adminCalls = []*call{
	admin("schema_apply", writes, "Add what a schema declares to the stored one",
		func(m *pb.SchemaApplyRequest, _ *fields) graph.Schema { return wire.FromSchema(m.Schema) },
		func(a tao.Admin, ctx context.Context, s graph.Schema) (schemaChanges, error) {
			changes, err := a.SchemaApply(ctx, s)
			return schemaChanges{changes}, err
		},
		func(r schemaChanges) *pb.SchemaApplyResponse { return &pb.SchemaApplyResponse{Changes: r.Changes} }),
	query[*pb.SchemaGetRequest]("schema_get", "Get the stored schema", tao.Admin.SchemaGet,
		func(s graph.Schema) *pb.SchemaGetResponse { return &pb.SchemaGetResponse{Schema: wire.Schema(s)} }),
	query[*pb.StatsRequest]("stats", "Count objects and associations by type", tao.Admin.Stats,
		func(s graph.Stats) *pb.StatsResponse { return &pb.StatsResponse{Vertices: s.Vertices, Edges: s.Edges} }),
	query[*pb.CheckRequest]("check", "Report where counts, inverses and lists disagree", tao.Admin.Check,
		func(r graph.Report) *pb.CheckResponse {
			return &pb.CheckResponse{Vertices: r.Vertices, Edges: r.Edges, Problems: wire.Each(r.Problems, wire.Text)}
		}),
	admin("tenant_create", writes, "Add a tenant",
		func(m *pb.TenantCreateRequest, _ *fields) tenant.Spec {
			return tenant.Spec{Name: m.Name, Shards: int(m.Shards), Databases: m.Databases}
		},
		tao.Admin.TenantCreate,
		func(t tenant.Info) *pb.TenantCreateResponse { return &pb.TenantCreateResponse{Tenant: wire.Tenant(t)} }),
	query[*pb.TenantListRequest]("tenant_list", "List the tenants",
		func(a tao.Admin, ctx context.Context) (tenantList, error) {
			tenants, err := a.TenantList(ctx)
			return tenantList{tenants}, err
		},
		func(r tenantList) *pb.TenantListResponse {
			return &pb.TenantListResponse{Tenants: wire.Each(r.Tenants, wire.Tenant)}
		}),
}
