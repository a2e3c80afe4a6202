package calls

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// NewAPI returns the typed calls on top of a runner: the service in this process, or a stream to a server.
func NewAPI(runner op.Runner) API { return API{runner} }

// API is the one implementation of tao.API. Its other methods are generated, and all call Do.
type API struct{ runner op.Runner }

// flat is the working memory of one request.
type flat struct {
	op.Request
	results []op.Result
}

var flats = sync.Pool{New: func() any { return new(flat) }}

func newFlat(ctx context.Context) *flat {
	f := flats.Get().(*flat)
	f.Tenant = tenant.From(ctx)
	return f
}

func (f *flat) add(call tao.Call) error {
	if call == nil {
		return fault.Invalid.Errorf("the call is nil")
	}
	row := rowOf(call)
	if row == nil {
		return fault.Invalid.Errorf("the call is a %T, which is none of the request types of the package tao", call)
	}
	f.Calls = append(f.Calls, op.Call{})
	c := &f.Calls[len(f.Calls)-1]
	err := row.flatten(call, c, &f.Request)
	if err == nil && c.RequestID != "" {
		err = valid.Key("request_id", c.RequestID)
	}
	if err != nil {
		f.Calls = f.Calls[:len(f.Calls)-1]
	}
	return err
}

func (f *flat) require(requirements []tao.Requirement) (err error) {
	err = valid.Batch(len(requirements))
	if err == nil && len(requirements) > 0 {
		f.Require, err = op.NewBody(requirements)
	}
	return err
}

func (f *flat) run(ctx context.Context, runner op.Runner) error {
	f.results = append(f.results, make([]op.Result, len(f.Calls))...)
	return runner.Run(ctx, &f.Request, f.results)
}

func (f *flat) release() {
	clear(f.Calls)
	clear(f.results)
	*f = flat{Request: op.Request{Calls: f.Calls[:0], After: f.After[:0]}, results: f.results[:0]}
	flats.Put(f)
}

// Do implements tao.API.
func (a API) Do(ctx context.Context, call tao.Call) (r tao.Result, err error) {
	f := newFlat(ctx)
	defer f.release()
	if err := f.add(call); err != nil {
		return tao.Result{}, err
	}
	if err := f.run(ctx, a.runner); err != nil {
		return tao.Result{}, err
	}
	f.results[0].Unpack(&f.Calls[0], &r)
	if r.Err != nil {
		return tao.Result{}, r.Err
	}
	return r, nil
}

// Batch implements tao.API.
func (a API) Batch(ctx context.Context, b tao.Batch) (tao.BatchResult, error) {
	if err := valid.Batch(len(b.Calls)); err != nil {
		return tao.BatchResult{}, err
	}
	f := newFlat(ctx)
	defer f.release()
	f.Atomic = b.Atomic || len(b.Require) > 0
	if f.Atomic {
		f.RequestID = b.RequestID
	}
	if err := cmp.Or(valid.Key("request_id", b.RequestID), f.require(b.Require)); err != nil {
		return tao.BatchResult{}, err
	}
	addConsistency(&f.Request, b.Consistency)
	out := tao.BatchResult{Results: make([]tao.Result, len(b.Calls))}
	for i, call := range b.Calls {
		err := f.add(call)
		if err != nil && f.Atomic {
			return tao.BatchResult{}, fmt.Errorf("call %d: %w", i+1, err)
		}
		out.Results[i].Err = err
		if err == nil && b.RequestID != "" && !f.Atomic {
			c := &f.Calls[len(f.Calls)-1]
			c.RequestID = cmp.Or(c.RequestID, b.RequestID+"\x00"+strconv.Itoa(i))
		}
	}
	if err := f.run(ctx, a.runner); err != nil {
		return tao.BatchResult{}, err
	}
	sent := 0
	for i := range out.Results {
		if r := &out.Results[i]; r.Err == nil {
			f.results[sent].Unpack(&f.Calls[sent], r)
			sent++
			if !r.Token.IsZero() && r.Token != out.Token {
				out.Token = out.Token.Merge(r.Token)
			}
		}
	}
	return out, nil
}
