package region

import (
	"context"
	"errors"
	"slices"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

func forPrimary(req *op.Request) bool { return req.Strong || req.Atomic || req.Writes() }

// marked returns req with the token of this region's own writes to what it reads, and that token.
func (r *Region) marked(req *op.Request) (*op.Request, *marks, kcv.Token) {
	m := r.marksOf(req.Tenant)
	own := m.of(req)
	if own.IsZero() || r.status.Load().silent() || len(req.After) >= valid.MaxTokens {
		return req, m, kcv.Token{}
	}
	after := *req
	after.After = append(slices.Clip(req.After), own)
	return &after, m, own
}

// Try implements stream.Handler.
func (r *Region) Try(req *op.Request, results []op.Result) (answered bool, err error) {
	if forPrimary(req) {
		return false, nil
	}
	marked, m, own := r.marked(req)
	answered, err = r.service.Try(marked, results)
	if answered && err == nil {
		m.clear(req, own)
	}
	return answered, err
}

// Run implements stream.Handler.
func (r *Region) Run(ctx context.Context, req *op.Request, results []op.Result) error {
	if forPrimary(req) {
		err := r.forward(ctx, req, results)
		if err == nil && req.Writes() {
			r.mark(ctx, req.Tenant, op.TokenOf(results), req.WrittenSlots(results))
		}
		return err
	}
	return r.read(req, results,
		func(req *op.Request) error { return r.service.Run(ctx, req, results) },
		func(req *op.Request) error { return r.forward(ctx, req, results) })
}

// ReadAny is Run for a read of any ids that no op.Request carries. here and there make it after some tokens, in this region
// and in the primary one.
func (r *Region) ReadAny(tenantName string, after []kcv.Token, here, there func([]kcv.Token) error) error {
	return r.read(op.ReadOfAny(tenantName, after), nil,
		func(req *op.Request) error { return here(req.After) },
		func(req *op.Request) error { return there(req.After) })
}

func (r *Region) read(req *op.Request, results []op.Result, here, there func(*op.Request) error) error {
	marked, m, own := r.marked(req)
	err := here(marked)
	if !replicaMayLack(err, results) {
		if err == nil {
			m.clear(req, own)
		}
		return err
	}
	if err = there(marked); errors.Is(err, fault.TokenLost) && !own.IsZero() {
		if err = there(req); err == nil { // so it was the mark that a failover lost
			m.clear(req, own)
		}
	}
	if errors.Is(err, fault.Unavailable) {
		return here(req)
	}
	return err
}

// replicaMayLack reports whether a read may have failed only for what the replicas lack.
func replicaMayLack(err error, results []op.Result) bool {
	if err != nil {
		return errors.Is(err, fault.Unavailable) || errors.Is(err, fault.TokenLost) || errors.Is(err, fault.NotFound)
	}
	return slices.ContainsFunc(results, func(r op.Result) bool { return r.Err != nil && errors.Is(r.Err, fault.Unavailable) })
}
