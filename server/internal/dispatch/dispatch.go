// Package dispatch is the one way from a server's protocols to its store. It refuses a caller who lacks the
// role, runs the call on the node and in the region where it belongs, counts and times it, logs slow calls and
// the failures that are the server's own, and turns a panic into one of those.
package dispatch

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/cluster"
	"github.com/taograph/taograph/server/internal/metrics"
	"github.com/taograph/taograph/server/internal/region"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/meta"
)

// Dispatcher runs the calls that one server receives. Its fields are set before the first.
type Dispatcher struct {
	Service  *service.Service
	Registry *meta.Registry
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	// SlowCall is the time from which a call is logged.
	SlowCall time.Duration

	// Node and Region are nil unless the server is a node of a cluster, or in a further region.
	Node   *cluster.Node
	Region *region.Region
	// Local runs the requests that fall to this server: Service, or Region in front of it.
	Local stream.Handler
	// Store runs the other calls that do.
	Store calls.Store

	// Draining is set once the server is about to stop, and Stopping closed once it does.
	Draining atomic.Bool
	Stopping chan struct{}

	api      calls.API
	pings    singleflight.Group
	metaLock tenantLocks
}

// New returns the dispatcher of a server on its own.
func New(db *taograph.DB, log *slog.Logger, slowCall time.Duration) (_ *Dispatcher, err error) {
	s := db.Service()
	d := &Dispatcher{Service: s, Registry: s.Registry(), Log: log, SlowCall: slowCall, Local: s, Stopping: make(chan struct{})}
	d.api = calls.NewAPI(unpacking{d})
	d.Store = store{API: d.api, Admin: s, Operator: s, catalog: db.Catalog(), d: d}
	d.Metrics, err = metrics.New(metrics.Store{Figures: s.Figures, Knows: d.Registry.Knows, RegionLag: d.regionLag, Memory: s.Memory()})
	return d, err
}

// Call runs a call that has one reply. request is a pointer to its Request.
func (d *Dispatcher) Call(ctx context.Context, c *calls.Call, request any) (reply any, err error) {
	// The calls of tao.API are flattened, and come back as a request to Run.
	if c.Kind != nil {
		call := request.(tao.Call)
		result, err := d.api.Do(ctx, call)
		return calls.ReplyTo(call, result), err
	}
	if c.IsBatch() {
		return c.Run(ctx, d.Store, request)
	}
	key, _ := Key(ctx) // now, since the call may revoke it
	err = d.Serve(ctx, c, request, func(ctx context.Context, s calls.Store) (err error) {
		reply, err = c.Run(ctx, s, request)
		return err
	})
	if err == nil && c.Placement == calls.Global && c.Writes() && key != nil {
		d.Log.Info("changed", "call", c.Name, "subject", subject(request, reply), "key", key.ID)
	}
	return reply, err
}

// subject names what a global call was on. It leaves out the rest, which may hold a secret.
func subject(request, reply any) string {
	if named, ok := request.(*calls.ByName); ok {
		return named.Name
	}
	switch r := reply.(type) {
	case tenant.Info:
		return r.Name
	case tenant.Key:
		return r.ID
	}
	return "limits"
}

// Work is what a call does, on the store where it belongs.
type Work func(context.Context, calls.Store) error

// Serve does the work of a call that is not one of tao.API.
func (d *Dispatcher) Serve(ctx context.Context, c *calls.Call, request any, work Work) error {
	return d.guard(ctx, c, c.RoleFor(request), c.Writes(), func(ctx context.Context) error { return d.place(ctx, c, work) })
}

// guard runs a call for as long as its caller has a role, and counts it.
func (d *Dispatcher) guard(ctx context.Context, c *calls.Call, role tenant.Role, writes bool, run func(context.Context) error) error {
	start := time.Now()
	tenantName := tenantOf(ctx, c)
	err := allowed(ctx, c, role)
	if err == nil {
		err = whileAllowed(ctx, c, role, func(ctx context.Context) error {
			return d.Recover(writes, func() error { return run(ctx) })
		})
	}
	if callerOf(ctx).IsNode() { // whose calls were counted where they came in
		return err
	}
	series, took := d.Metrics.Of(tenantName), time.Since(start)
	if err != nil {
		d.failed(series, err, 1)
	}
	if refused(err) {
		return err
	}
	series.Count(c.Name)
	if c.Duration == calls.Brief {
		series.Observe(c.Name, took)
		if took >= d.SlowCall {
			d.LogSlow(ctx, tenantName, c.Name, took, err)
		}
	}
	return err
}

// refused reports whether err turned a call away before it ran.
func refused(err error) bool {
	by, _ := fault.RefusalOf(err)
	return by != "" && by != fault.ByQueue
}

func (d *Dispatcher) failed(series *metrics.Tenant, err error, count int) {
	series.Failed(err, count)
	if code := wire.CodeOf(err); code == fault.Internal || code == fault.Corrupt {
		d.Log.Error("a call failed", "tenant", series.Name(), "code", string(code), "error", err)
	}
}

// Recover returns a panic of run as an error, which depends on whether run may have written.
func (d *Dispatcher) Recover(writes bool, run func() error) (err error) {
	defer func() {
		p := recover()
		if p == nil {
			return
		}
		d.logPanic(p)
		err = fault.Internal.Errorf("the server hit a bug, which its log describes")
		if writes {
			err = fault.OutcomeUnknown.Errorf("%w: a write may or may not have happened", err)
		}
	}()
	return run()
}

func (d *Dispatcher) logPanic(p any) {
	d.Log.Error("a call panicked", "panic", p, "stack", string(debug.Stack()))
}
