package server

import (
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/pb"
	"github.com/taograph/taograph/internal/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

type (
	schemaChanges struct {
		Changes []string `json:"changes"`
	}
	indexName struct {
		Type  string `json:"type"`
		Index string `json:"index"`
	}
	byID struct {
		ID string `json:"id"`
	}
	jobReply struct {
		Job graph.Job `json:"job"`
	}
	jobList struct {
		Jobs []graph.Job `json:"jobs"`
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
	admin("index_drop", writes, "Remove an index or a filter",
		func(m *pb.IndexDropRequest, _ *fields) indexName { return indexName{m.Type, m.Index} },
		func(a tao.Admin, ctx context.Context, x indexName) (struct{}, error) {
			return struct{}{}, a.IndexDrop(ctx, x.Type, x.Index)
		},
		func(struct{}) *pb.IndexDropResponse { return &pb.IndexDropResponse{} }),
	query[*pb.JobListRequest]("job_list", "List the running jobs, and those that ended in the last week",
		func(a tao.Admin, ctx context.Context) (jobList, error) {
			jobs, err := a.JobList(ctx)
			return jobList{jobs}, err
		},
		func(r jobList) *pb.JobListResponse { return &pb.JobListResponse{Jobs: wire.Each(r.Jobs, wire.Job)} }),
	define("job_wait", "Get a job once it has ended",
		func(m *pb.JobWaitRequest, _ *fields) byID { return byID{m.Id} },
		waitForJob,
		func(r jobReply) *pb.JobWaitResponse { return &pb.JobWaitResponse{Job: wire.Job(r.Job)} }),
	admin("job_cancel", writes, "Stop a job, and start one that undoes its work",
		func(m *pb.JobCancelRequest, _ *fields) byID { return byID{m.Id} },
		func(a tao.Admin, ctx context.Context, j byID) (jobReply, error) {
			job, err := a.JobCancel(ctx, j.ID)
			return jobReply{job}, err
		},
		func(r jobReply) *pb.JobCancelResponse { return &pb.JobCancelResponse{Job: wire.Job(r.Job)} }),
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

func waitForJob(ctx context.Context, s *Server, j byID) (r jobReply, err error) {
	err = s.handler.admin("job_wait", reads, func() error {
		return s.untilStop(ctx, func(ctx context.Context) (err error) {
			r.Job, err = s.db.JobWait(ctx, j.ID)
			return err
		})
	})
	return r, err
}
