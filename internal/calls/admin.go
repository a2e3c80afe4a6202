package server

import (
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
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
)

var adminCalls = []*call{
	admin("schema_apply", tenant.Admin, writes, "Add what a schema declares to the stored one",
		func(m *pb.SchemaApplyRequest, _ *fields) graph.Schema { return wire.FromSchema(m.Schema) },
		func(a tao.Admin, ctx context.Context, s graph.Schema) (schemaChanges, error) {
			changes, err := a.SchemaApply(ctx, s)
			return schemaChanges{changes}, err
		},
		func(r schemaChanges) *pb.SchemaApplyResponse { return &pb.SchemaApplyResponse{Changes: r.Changes} }),
	query[*pb.SchemaGetRequest]("schema_get", tenant.Read, "Get the stored schema", tao.Admin.SchemaGet,
		func(s graph.Schema) *pb.SchemaGetResponse { return &pb.SchemaGetResponse{Schema: wire.Schema(s)} }),
	query[*pb.StatsRequest]("stats", tenant.Read, "Count objects and associations by type", tao.Admin.Stats,
		func(s graph.Stats) *pb.StatsResponse { return &pb.StatsResponse{Vertices: s.Vertices, Edges: s.Edges} }),
	query[*pb.CheckRequest]("check", tenant.Admin, "Report where counts, inverses and lists disagree", tao.Admin.Check,
		func(r graph.Report) *pb.CheckResponse {
			return &pb.CheckResponse{Vertices: r.Vertices, Edges: r.Edges, Problems: wire.Each(r.Problems, wire.Text)}
		}),
	query[*pb.CheckCachesRequest]("check_caches", tenant.Admin, "Report where the caches disagree with the database", tao.Admin.CheckCaches,
		func(r tao.CacheReport) *pb.CheckCachesResponse {
			return &pb.CheckCachesResponse{Caches: r.Caches, Entries: r.Entries, Problems: wire.Each(r.Problems, wire.Text)}
		}),
	admin("index_drop", tenant.Admin, writes, "Remove an index or a filter",
		func(m *pb.IndexDropRequest, _ *fields) indexName { return indexName{m.Type, m.Index} },
		func(a tao.Admin, ctx context.Context, x indexName) (struct{}, error) {
			return struct{}{}, a.IndexDrop(ctx, x.Type, x.Index)
		},
		func(struct{}) *pb.IndexDropResponse { return &pb.IndexDropResponse{} }),
	query[*pb.JobListRequest]("job_list", tenant.Read, "List the running jobs, and those that ended in the last week",
		func(a tao.Admin, ctx context.Context) (jobList, error) {
			jobs, err := a.JobList(ctx)
			return jobList{jobs}, err
		},
		func(r jobList) *pb.JobListResponse { return &pb.JobListResponse{Jobs: wire.Each(r.Jobs, wire.Job)} }),
	define(jobWait, "Get a job once it has ended",
		func(m *pb.JobWaitRequest, _ *fields) byID { return byID{m.Id} },
		waitForJob,
		func(r jobReply) *pb.JobWaitResponse { return &pb.JobWaitResponse{Job: wire.Job(r.Job)} }),
	admin("job_cancel", tenant.Admin, writes, "Stop a job, and start one that undoes its work",
		func(m *pb.JobCancelRequest, _ *fields) byID { return byID{m.Id} },
		func(a tao.Admin, ctx context.Context, j byID) (jobReply, error) {
			job, err := a.JobCancel(ctx, j.ID)
			return jobReply{job}, err
		},
		func(r jobReply) *pb.JobCancelResponse { return &pb.JobCancelResponse{Job: wire.Job(r.Job)} }),
	query[*pb.UsageRequest]("usage", tenant.Read, "Get what the tenant uses, with its quotas", tao.Admin.Usage, wire.Usage),
}

var jobWait = task{name: "job_wait", role: tenant.Read}

func waitForJob(ctx context.Context, s *Server, j byID) (r jobReply, err error) {
	err = s.handler.admin(ctx, jobWait, func(ctx context.Context) error {
		return s.untilStop(ctx, func(ctx context.Context) (err error) {
			r.Job, err = storeOf(ctx).JobWait(ctx, j.ID)
			return err
		})
	})
	return r, err
}
