package client

import (
	"cmp"
	"context"
	"maps"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// effect is whether a call may change anything.
type effect bool

const (
	reads  effect = false
	writes effect = true
)

// invoke makes a call that does not go by the stream.
func invoke[Req proto.Message, Resp any](
	ctx context.Context, c *Client, e effect, method func(context.Context, Req, ...grpc.CallOption) (Resp, error), req Req,
	options ...grpc.CallOption,
) (resp Resp, err error) {
	// gRPC would report these as its own failures.
	if b, err := proto.Marshal(req); err != nil {
		return resp, fault.Invalid.Errorf("a name in the request is not UTF-8, which it must be")
	} else if len(b) > valid.MaxRequest {
		return resp, valid.ErrRequestTooLarge
	}
	var reached peer.Peer
	if resp, err = method(ctx, req, append(options, grpc.Peer(&reached))...); err == nil {
		return resp, nil
	}
	if reached.Addr == nil {
		return resp, cmp.Or(ctx.Err(), c.rpc.Unreachable(err))
	}
	return resp, c.failed(ctx, e, err)
}

// failed explains the error of a call that was sent.
func (c *Client) failed(ctx context.Context, e effect, err error) error {
	if answer := wire.FromStatus(err); answer != nil {
		return answer
	}
	if status.Code(err) == codes.Unimplemented {
		return c.rpc.Unreachable(err)
	}
	if e == writes {
		return fault.OutcomeUnknown.Errorf("no reply came to a write, which may or may not have happened: %w", cmp.Or(ctx.Err(), c.rpc.Broken(err)))
	}
	return cmp.Or(ctx.Err(), fault.Unavailable.Errorf("%w", c.rpc.Broken(err)))
}

// Usage implements [tao.Admin].
func (c *Client) Usage(ctx context.Context) (tenant.Usage, error) {
	r, err := invoke(ctx, c, reads, c.rpc.Usage, &pb.UsageRequest{Tenant: tenantOf(ctx)})
	return wire.FromUsage(r), err
}

// SchemaApply implements [tao.Admin].
func (c *Client) SchemaApply(ctx context.Context, s graph.Schema) (changes []string, err error) {
	r, err := invoke(ctx, c, writes, c.rpc.SchemaApply, &pb.SchemaApplyRequest{Tenant: tenantOf(ctx), Schema: wire.Schema(s)})
	return r.GetChanges(), err
}

// SchemaGet implements [tao.Admin].
func (c *Client) SchemaGet(ctx context.Context) (graph.Schema, error) {
	r, err := invoke(ctx, c, reads, c.rpc.SchemaGet, &pb.SchemaGetRequest{Tenant: tenantOf(ctx)})
	if err != nil {
		return graph.Schema{}, err
	}
	return wire.FromSchema(r.Schema), nil
}

// Stats implements [tao.Admin].
func (c *Client) Stats(ctx context.Context) (graph.Stats, error) {
	r, err := invoke(ctx, c, reads, c.rpc.Stats, &pb.StatsRequest{Tenant: tenantOf(ctx)})
	if err != nil {
		return graph.Stats{}, err
	}
	// Protobuf makes an empty map nil.
	s := graph.Stats{Vertices: map[string]int64{}, Edges: map[string]int64{}}
	maps.Copy(s.Vertices, r.Vertices)
	maps.Copy(s.Edges, r.Edges)
	return s, nil
}

// Check implements [tao.Admin].
func (c *Client) Check(ctx context.Context) (graph.Report, error) {
	r, err := invoke(ctx, c, reads, c.rpc.Check, &pb.CheckRequest{Tenant: tenantOf(ctx)})
	return graph.Report{Vertices: r.GetVertices(), Edges: r.GetEdges(), Problems: r.GetProblems()}, err
}

// CheckCaches implements [tao.Admin].
func (c *Client) CheckCaches(ctx context.Context) (tao.CacheReport, error) {
	r, err := invoke(ctx, c, reads, c.rpc.CheckCaches, &pb.CheckCachesRequest{Tenant: tenantOf(ctx)})
	return tao.CacheReport{Caches: r.GetCaches(), Entries: r.GetEntries(), Problems: r.GetProblems()}, err
}

// IndexDrop implements [tao.Admin].
func (c *Client) IndexDrop(ctx context.Context, typeName, index string) error {
	_, err := invoke(ctx, c, writes, c.rpc.IndexDrop, &pb.IndexDropRequest{Tenant: tenantOf(ctx), Type: typeName, Index: index})
	return err
}

// JobList implements [tao.Admin].
func (c *Client) JobList(ctx context.Context) ([]graph.Job, error) {
	r, err := invoke(ctx, c, reads, c.rpc.JobList, &pb.JobListRequest{Tenant: tenantOf(ctx)})
	return wire.Each(r.GetJobs(), wire.FromJob), err
}

// JobWait implements [tao.Admin].
func (c *Client) JobWait(ctx context.Context, id string) (graph.Job, error) {
	r, err := invoke(ctx, c, reads, c.rpc.JobWait, &pb.JobWaitRequest{Tenant: tenantOf(ctx), Id: id})
	return wire.FromJob(r.GetJob()), err
}

// JobCancel implements [tao.Admin].
func (c *Client) JobCancel(ctx context.Context, id string) (graph.Job, error) {
	r, err := invoke(ctx, c, writes, c.rpc.JobCancel, &pb.JobCancelRequest{Tenant: tenantOf(ctx), Id: id})
	return wire.FromJob(r.GetJob()), err
}

// tenantOf keeps an empty name from passing for the default tenant, as it would in a
// request: it is as invalid here as in an embedded store.
func tenantOf(ctx context.Context) string { return cmp.Or(tenant.From(ctx), " ") }
