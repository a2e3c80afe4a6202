package dispatch

import (
	"cmp"
	"context"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant/meta"
	"github.com/taograph/taograph/tenant/quota"
)

// This file is what the adapters need to hold requests and replies to the memory budget.

// Lease returns the memory for a request that names a tenant. The caller closes it once the reply is sent.
func (d *Dispatcher) Lease(ctx context.Context, tenantName string) *memory.Lease {
	return d.Service.Memory().Lease(payer(callerOf(ctx), tenantName))
}

// payer is the tenant of the caller's key, if it has one. It may not have been checked yet against the one named.
func payer(caller *meta.Caller, tenantName string) string {
	if caller != nil {
		if key, err := caller.Key(); err == nil {
			return cmp.Or(key.Tenant, tenantName)
		}
	}
	return tenantName
}

// FromNode reports whether the caller is another node of the cluster.
func FromNode(ctx context.Context) bool { return callerOf(ctx).IsNode() }

// Precheck refuses a request that has not been read whole, if its tenant's quotas would refuse the calls seen so far.
func (d *Dispatcher) Precheck(ctx context.Context, tenantName string, seen []*calls.Call) error {
	var cost quota.Cost
	for _, c := range seen {
		if c.Placement != calls.Global {
			count(&cost, c.Effect)
		}
	}
	return d.Service.Precheck(ctx, payer(callerOf(ctx), tenantName), cost)
}

func count(cost *quota.Cost, effect op.Effect) {
	if effect == op.Reads {
		cost.Reads++
	} else {
		cost.Writes++
	}
	cost.Grows = cost.Grows || effect == op.Grows
}

// Unread counts the error of a request that never became a call, and returns it. A refusal is its tenant's.
func (d *Dispatcher) Unread(ctx context.Context, tenantName string, err error) error {
	if !refused(err) {
		return d.Metrics.Failed(err)
	}
	d.Metrics.Of(payer(callerOf(ctx), tenantName)).Failed(err, 1)
	return err
}

// Lease implements stream.Budgeted.
func (s session) Lease(tenantName string) *memory.Lease {
	return s.Service.Memory().Lease(payer(s.caller, tenantName))
}

// Admit implements stream.Budgeted.
func (s session) Admit(ctx context.Context, lease *memory.Lease, head *op.Request, size int) error {
	var cost quota.Cost
	for i := range head.Calls {
		count(&cost, head.Calls[i].Kind.Effect)
	}
	err := s.Service.Precheck(ctx, payer(s.caller, head.Tenant), cost)
	if s.caller.IsNode() { // whose stream has other tenants' calls too, and which has counted this one
		if err != nil {
			return err
		}
		return lease.TryTake(memory.Request(size))
	}
	if err == nil {
		err = lease.Take(ctx, memory.Request(size))
	}
	if err != nil {
		return s.Unread(ctx, head.Tenant, err)
	}
	return nil
}

// takeFor takes what cost says of each read's result. One for which there is no memory fails, as do those after it.
func takeFor(ctx context.Context, r *op.Request, results []op.Result, cost func(*op.Result) int) {
	var refusal error
	owed := 0
	for i := range results {
		if kind := r.Calls[i].Kind; kind.Writes() {
			if kind.IsQuery() { // whose reply cannot be refused, since it has committed
				memory.From(ctx).Force(cost(&results[i]))
			}
			continue
		}
		owed += cost(&results[i])
		if refusal == nil && owed >= memory.CallBytes {
			refusal, owed = memory.From(ctx).Take(ctx, owed), 0
		}
		if refusal != nil {
			results[i] = op.Result{Err: refusal}
		}
	}
}

// takeForRelayed holds the results that another server gave to this one's budget. before is what the lease had taken
// when the request was passed on: what has been taken since is for results that were made here.
func takeForRelayed(ctx context.Context, r *op.Request, results []op.Result, before int) {
	credit := memory.From(ctx).Taken() - before
	size := 0
	takeFor(ctx, r, results, func(result *op.Result) int {
		cost := memory.Reply(size+result.Size()) - memory.Reply(size)
		size += result.Size()
		covered := min(cost, credit)
		credit -= covered
		return cost - covered
	})
}

// unpacking is the dispatcher as the runner of JSON and protobuf, whose replies have a Go value for each edge.
type unpacking struct{ *Dispatcher }

func (u unpacking) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	const edgeBytes = 320 // a tao.Assoc, and its message
	err := u.Dispatcher.Run(ctx, r, results)
	if err == nil {
		takeFor(ctx, r, results, func(result *op.Result) int {
			n, _ := result.Edges.Len()
			return n * edgeBytes
		})
	}
	return err
}

// SendTimeout returns how long a watcher may take over a commit, or 0 for any time. It holds that commit in memory
// meanwhile, which matters only if it is large.
func SendTimeout(c *graph.Commit) time.Duration {
	const large, changeBytes, bytesPerSecond = 1 << 20, 320, 256 << 10
	size := changeBytes * len(c.Changes)
	for _, change := range c.Changes {
		if e := change.Edge; e != nil {
			size += len(e.From) + len(e.To) + len(e.Key) + len(e.Props)
		} else if v := change.Vertex; v != nil {
			size += len(v.ID) + len(v.Props)
		}
	}
	if size < large {
		return 0
	}
	return time.Minute + time.Duration(size/bytesPerSecond)*time.Second
}
