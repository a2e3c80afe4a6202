package tao

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// typed is the one implementation of API.
type typed struct{ runner op.Runner }

func (typed) api() {}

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

func (f *flat) add(call Call) error {
	if call == nil {
		return fault.Invalid.Errorf("the call is nil")
	}
	f.Calls = append(f.Calls, op.Call{})
	c := &f.Calls[len(f.Calls)-1]
	err := call.flatten(c, &f.Request)
	if err == nil && c.RequestID != "" {
		err = valid.Key("request_id", c.RequestID)
	}
	if err != nil {
		f.Calls = f.Calls[:len(f.Calls)-1]
	}
	return err
}

func (f *flat) require(requirements []Requirement) (err error) {
	if err = valid.Batch(len(requirements)); err == nil && len(requirements) > 0 {
		f.Require, err = encodeBody(requirements)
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

func (t typed) Do(ctx context.Context, call Call) (r Result, err error) {
	f := newFlat(ctx)
	defer f.release()
	if err := f.add(call); err != nil {
		return Result{}, err
	}
	if err := f.run(ctx, t.runner); err != nil {
		return Result{}, err
	}
	if r.set(&f.Calls[0], &f.results[0]); r.Err != nil {
		return Result{}, r.Err
	}
	return r, nil
}

func (t typed) Batch(ctx context.Context, b Batch) (BatchResult, error) {
	if err := valid.Batch(len(b.Calls)); err != nil {
		return BatchResult{}, err
	}
	f := newFlat(ctx)
	defer f.release()
	if f.Atomic = b.Atomic || len(b.Require) > 0; f.Atomic {
		f.RequestID = b.RequestID
	}
	if err := cmp.Or(valid.Key("request_id", b.RequestID), f.require(b.Require)); err != nil {
		return BatchResult{}, err
	}
	b.addTo(&f.Request)
	out := BatchResult{Results: make([]Result, len(b.Calls))}
	for i, call := range b.Calls {
		if out.Results[i].Err = f.add(call); out.Results[i].Err != nil && f.Atomic {
			return BatchResult{}, fmt.Errorf("call %d: %w", i+1, out.Results[i].Err)
		}
		if out.Results[i].Err == nil && b.RequestID != "" && !f.Atomic {
			c := &f.Calls[len(f.Calls)-1]
			c.RequestID = cmp.Or(c.RequestID, b.RequestID+"\x00"+strconv.Itoa(i))
		}
	}
	if err := f.run(ctx, t.runner); err != nil {
		return BatchResult{}, err
	}
	sent := 0
	for i := range out.Results {
		if r := &out.Results[i]; r.Err == nil {
			r.set(&f.Calls[sent], &f.results[sent])
			sent++
			if !r.Token.IsZero() && r.Token != out.Token {
				out.Token = out.Token.Merge(r.Token)
			}
		}
	}
	return out, nil
}

func written(r Result, err error) (Written, error) { return r.Written, err }

func page(r Result, err error) (Page, error) { return r.Page, err }

func (t typed) AssocAdd(ctx context.Context, c AssocAdd) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) AssocDelete(ctx context.Context, c AssocDelete) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) AssocChangeType(ctx context.Context, c AssocChangeType) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) AssocGet(ctx context.Context, c AssocGet) ([]Assoc, error) {
	r, err := t.Do(ctx, c)
	return r.Assocs, err
}

func (t typed) AssocRange(ctx context.Context, c AssocRange) (Page, error) {
	return page(t.Do(ctx, c))
}

func (t typed) AssocTimeRange(ctx context.Context, c AssocTimeRange) (Page, error) {
	return page(t.Do(ctx, c))
}

func (t typed) AssocCount(ctx context.Context, c AssocCount) (int64, error) {
	r, err := t.Do(ctx, c)
	return r.Count, err
}

func (t typed) ObjectAdd(ctx context.Context, c ObjectAdd) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) ObjectGet(ctx context.Context, c ObjectGet) (Object, error) {
	r, err := t.Do(ctx, c)
	return r.Object, err
}

func (t typed) ObjectUpdate(ctx context.Context, c ObjectUpdate) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) ObjectDelete(ctx context.Context, c ObjectDelete) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) AssocUpdate(ctx context.Context, c AssocUpdate) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) ObjectHide(ctx context.Context, c ObjectHide) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) ObjectUnhide(ctx context.Context, c ObjectUnhide) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) ObjectPurge(ctx context.Context, c ObjectPurge) (Written, error) {
	return written(t.Do(ctx, c))
}

func (t typed) AssocIntersect(ctx context.Context, c AssocIntersect) (Page, error) {
	return page(t.Do(ctx, c))
}

func (t typed) AssocUnion(ctx context.Context, c AssocUnion) (Page, error) {
	return page(t.Do(ctx, c))
}

func (t typed) AssocDifference(ctx context.Context, c AssocDifference) (Page, error) {
	return page(t.Do(ctx, c))
}

func (t typed) AssocFeed(ctx context.Context, c AssocFeed) (Page, error) {
	return page(t.Do(ctx, c))
}

func (t typed) ObjectFind(ctx context.Context, c ObjectFind) (graph.Found, error) {
	r, err := t.Do(ctx, c)
	return graph.Found{Vertices: r.Objects, NextCursor: r.NextCursor}, err
}

func (t typed) Traverse(ctx context.Context, c Traverse) (graph.Traversed, error) {
	r, err := t.Do(ctx, c)
	return *cmp.Or(r.Traversed, &graph.Traversed{}), err
}

func (t typed) ShortestPath(ctx context.Context, c ShortestPath) ([]string, error) {
	r, err := t.Do(ctx, c)
	return r.Path, err
}
