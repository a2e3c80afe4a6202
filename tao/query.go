package tao

import (
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/tao/op"
)

// query runs a call with a body.
func (e *engine) query(ctx context.Context, c *op.Call, source lookup.Source, schema *types.View) op.Result {
	switch c.Kind {
	case op.AssocFeed:
		return answer(c, func(call AssocFeed) (bodyReply, error) { return call.run(ctx, source, schema) })
	case op.ObjectFind:
		return answer(c, func(call ObjectFind) (bodyReply, error) {
			found, err := e.graph.Find(ctx, call.Find)
			return bodyReply{Objects: found.Vertices, NextCursor: found.NextCursor}, err
		})
	case op.Traverse:
		return answer(c, func(call Traverse) (bodyReply, error) {
			result, err := graph.NewReader(source, schema).Traverse(ctx, call.Traversal)
			return bodyReply{Traversed: &result}, err
		})
	case op.ShortestPath:
		return answer(c, func(call ShortestPath) (bodyReply, error) {
			path, err := graph.NewReader(source, schema).ShortestPath(ctx, call.Route)
			return bodyReply{Path: path}, err
		})
	}
	return answer(c, func(call AssocIntersect) (bodyReply, error) { return combine(ctx, c.Kind, call, source, schema) })
}

func answer[T any](c *op.Call, run func(T) (bodyReply, error)) (r op.Result) {
	var call T
	var reply bodyReply
	if r.Err = decodeBody(c.Body, &call); r.Err == nil {
		reply, r.Err = run(call)
	}
	if r.Err == nil {
		r.Body, r.Err = encodeBody(reply)
	}
	return r
}
