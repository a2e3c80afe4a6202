package server

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/meta"
)

// metered is the one way to the store. It refuses a caller who lacks the role, counts and times what
// passes, logs slow calls and the failures that are the server's own, and turns a panic into one of them.
type metered struct {
	next    stream.Handler
	place   func(context.Context, task, func(context.Context) error) error
	metrics *metrics
	log     *slog.Logger
	slow    *slowLog
}

// session is the stream.Handler of one caller's stream.
type session struct {
	*metered
	caller *meta.Caller
}

// Times are measured since epoch: that reads one clock, where time.Now reads two.
var epoch = time.Now()

// roleFor goes by every call of a batch.
func roleFor(r *op.Request) tenant.Role {
	if r.Atomic || r.Writes() {
		return writerRole(r)
	}
	return tenant.Read
}

func (s session) Try(r *op.Request, results []op.Result) (answered bool, err error) {
	defer func() {
		if p := recover(); p != nil {
			logPanic(s.log, p)
			answered, err = false, nil // and Run gets its turn
		}
	}()
	start := time.Since(epoch)
	if answered, err = true, may(s.caller, roleFor(r), r.Tenant); err == nil {
		answered, err = s.next.Try(r, results)
	}
	if answered && !s.caller.IsNode() { // whose calls were counted where they came in
		s.record(r, results, err, time.Since(epoch)-start)
	}
	return answered, err
}

func (m *metered) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	start := time.Since(epoch)
	err := may(callerOf(ctx), roleFor(r), r.Tenant)
	if err == nil {
		err = catch(m.log, effect(r.Writes()), func() error { return m.next.Run(ctx, r, results) })
	}
	return m.ran(ctx, r, results, err, start)
}

// ran counts a request that has ended with err, and returns that.
func (m *metered) ran(ctx context.Context, r *op.Request, results []op.Result, err error, start time.Duration) error {
	took := time.Since(epoch) - start
	if !callerOf(ctx).IsNode() {
		m.record(r, results, err, took)
	}
	if took >= m.slow.threshold {
		failure := err
		if err == nil && len(results) == 1 {
			failure = results[0].Err
		}
		m.slow.request(ctx, r, took, failure)
	}
	return err
}

// admin is Run for a call of tao.Admin, tao.Operator or catalog.API.
func (m *metered) admin(ctx context.Context, t task, run func(context.Context) error) error {
	start, name := time.Now(), t.tenant(ctx)
	err := t.allowed(ctx)
	if err == nil {
		err = t.whileAllowed(ctx, func(ctx context.Context) error {
			return catch(m.log, t.effect, func() error { return m.place(ctx, t, run) })
		})
	}
	if callerOf(ctx).IsNode() {
		return err
	}
	of, took := m.metrics.of(name), time.Since(start)
	if err != nil {
		m.failed(of, err, 1)
	}
	if refused(err) {
		return err
	}
	call := of.call(t.name)
	if call.count.ReportCount(1); !unhurried[t.name] {
		of.observe(call, took)
		if took >= m.slow.threshold {
			m.slow.call(ctx, name, t.name, took, err)
		}
	}
	return err
}

// unhurried are the calls whose length is the caller's choice or the tenant's size, and so no latency.
var unhurried = map[string]bool{
	"watch": true, "job_wait": true, "backup": true, "restore": true, "export_edges": true, "export_graph": true, "object_export": true,
	"stats": true, "check": true, "check_caches": true, "catalog_check": true, "tenant_delete": true,
}

// refused reports whether err turned a call away before it ran.
func refused(err error) bool {
	by, _ := fault.RefusalOf(err)
	return by != "" && by != fault.ByQueue
}

func (m *metered) record(r *op.Request, results []op.Result, err error, took time.Duration) {
	of := m.metrics.of(r.Tenant)
	if err == nil {
		m.countFailures(of, results)
	} else if m.failed(of, err, max(len(r.Calls), 1)); refused(err) {
		return
	}
	if len(r.Calls) == 1 {
		call := of.kind(r.Calls[0].Kind)
		call.count.ReportCount(1)
		of.observe(call, took)
		return
	}
	of.observeBatch(len(r.Calls), took)
	var calls [op.Kinds]int64
	for i := range r.Calls {
		calls[r.Calls[i].Kind]++
	}
	for kind, n := range &calls {
		if n > 0 {
			of.kind(op.Kind(kind)).count.ReportCount(n)
		}
	}
}

// countFailures takes the calls that fail with one error together, as the cache's missing
// objects do, or the writes of a commit that failed.
func (m *metered) countFailures(of *tenantMetrics, results []op.Result) {
	var last error
	n := 0
	for i := range results {
		err := results[i].Err
		if err == nil {
			continue
		}
		if n > 0 && !errors.Is(err, last) {
			m.failed(of, last, n)
			n = 0
		}
		last = err
		n++
	}
	if n > 0 {
		m.failed(of, last, n)
	}
}

func (m *metered) failed(of *tenantMetrics, err error, calls int) {
	of.failed(err, calls)
	if code := wire.CodeOf(err); code == fault.Internal || code == fault.Corrupt {
		m.log.Error("a call failed", "tenant", of.name, "code", string(code), "error", err)
	}
}

// contain is for the code around a call, which cannot tell whether the call wrote.
func (s *Server) contain(run func() error) error { return catch(s.log, writes, run) }

// catch returns a panic of run as an error.
func catch(log *slog.Logger, e effect, run func() error) (err error) {
	defer func() {
		p := recover()
		if p == nil {
			return
		}
		logPanic(log, p)
		if err = fault.Internal.Errorf("the server hit a bug, which its log describes"); e == writes {
			err = fault.OutcomeUnknown.Errorf("%w: a write may or may not have happened", err)
		}
	}()
	return run()
}

func logPanic(log *slog.Logger, p any) {
	log.Error("a call panicked", "panic", p, "stack", string(debug.Stack()))
}
