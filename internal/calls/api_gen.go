// Code generated from the table in internal/calls. DO NOT EDIT.

package calls

import (
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// rowOf returns nil for what is no request type.
func rowOf(call tao.Call) *Call {
	switch call.(type) {
	case tao.AssocAdd, *tao.AssocAdd:
		return byNumber[5]
	case tao.AssocDelete, *tao.AssocDelete:
		return byNumber[6]
	case tao.AssocDeleteRange, *tao.AssocDeleteRange:
		return byNumber[22]
	case tao.AssocChangeType, *tao.AssocChangeType:
		return byNumber[7]
	case tao.AssocGet, *tao.AssocGet:
		return byNumber[0]
	case tao.AssocRange, *tao.AssocRange:
		return byNumber[1]
	case tao.AssocTimeRange, *tao.AssocTimeRange:
		return byNumber[2]
	case tao.AssocCount, *tao.AssocCount:
		return byNumber[3]
	case tao.AssocUpdate, *tao.AssocUpdate:
		return byNumber[11]
	case tao.AssocIntersect, *tao.AssocIntersect:
		return byNumber[15]
	case tao.AssocUnion, *tao.AssocUnion:
		return byNumber[16]
	case tao.AssocDifference, *tao.AssocDifference:
		return byNumber[17]
	case tao.AssocFeed, *tao.AssocFeed:
		return byNumber[18]
	case tao.AssocTop, *tao.AssocTop:
		return byNumber[23]
	case tao.ObjectAdd, *tao.ObjectAdd:
		return byNumber[8]
	case tao.ObjectGet, *tao.ObjectGet:
		return byNumber[4]
	case tao.ObjectUpdate, *tao.ObjectUpdate:
		return byNumber[9]
	case tao.ObjectDelete, *tao.ObjectDelete:
		return byNumber[10]
	case tao.ObjectHide, *tao.ObjectHide:
		return byNumber[12]
	case tao.ObjectUnhide, *tao.ObjectUnhide:
		return byNumber[13]
	case tao.ObjectPurge, *tao.ObjectPurge:
		return byNumber[14]
	case tao.ObjectFind, *tao.ObjectFind:
		return byNumber[19]
	case tao.Traverse, *tao.Traverse:
		return byNumber[20]
	case tao.ShortestPath, *tao.ShortestPath:
		return byNumber[21]
	case tao.Gremlin, *tao.Gremlin:
		return byNumber[27]
	}
	return nil
}

func (a API) AssocAdd(ctx context.Context, call tao.AssocAdd) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) AssocDelete(ctx context.Context, call tao.AssocDelete) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) AssocDeleteRange(ctx context.Context, call tao.AssocDeleteRange) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) AssocChangeType(ctx context.Context, call tao.AssocChangeType) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) AssocGet(ctx context.Context, call tao.AssocGet) ([]tao.Assoc, error) {
	r, err := a.Do(ctx, call)
	return r.Assocs, err
}

func (a API) AssocRange(ctx context.Context, call tao.AssocRange) (tao.Page, error) {
	r, err := a.Do(ctx, call)
	return r.Page, err
}

func (a API) AssocTimeRange(ctx context.Context, call tao.AssocTimeRange) (tao.Page, error) {
	r, err := a.Do(ctx, call)
	return r.Page, err
}

func (a API) AssocCount(ctx context.Context, call tao.AssocCount) (int64, error) {
	r, err := a.Do(ctx, call)
	return r.Count, err
}

func (a API) AssocUpdate(ctx context.Context, call tao.AssocUpdate) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) AssocIntersect(ctx context.Context, call tao.AssocIntersect) (tao.Page, error) {
	r, err := a.Do(ctx, call)
	return r.Page, err
}

func (a API) AssocUnion(ctx context.Context, call tao.AssocUnion) (tao.Page, error) {
	r, err := a.Do(ctx, call)
	return r.Page, err
}

func (a API) AssocDifference(ctx context.Context, call tao.AssocDifference) (tao.Page, error) {
	r, err := a.Do(ctx, call)
	return r.Page, err
}

func (a API) AssocFeed(ctx context.Context, call tao.AssocFeed) (tao.Page, error) {
	r, err := a.Do(ctx, call)
	return r.Page, err
}

func (a API) AssocTop(ctx context.Context, call tao.AssocTop) (graph.Ranked, error) {
	r, err := a.Do(ctx, call)
	return ReplyTo(call, r).(graph.Ranked), err
}

func (a API) ObjectAdd(ctx context.Context, call tao.ObjectAdd) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) ObjectGet(ctx context.Context, call tao.ObjectGet) (tao.Object, error) {
	r, err := a.Do(ctx, call)
	return r.Object, err
}

func (a API) ObjectUpdate(ctx context.Context, call tao.ObjectUpdate) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) ObjectDelete(ctx context.Context, call tao.ObjectDelete) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) ObjectHide(ctx context.Context, call tao.ObjectHide) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) ObjectUnhide(ctx context.Context, call tao.ObjectUnhide) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) ObjectPurge(ctx context.Context, call tao.ObjectPurge) (tao.Written, error) {
	r, err := a.Do(ctx, call)
	return r.Written, err
}

func (a API) ObjectFind(ctx context.Context, call tao.ObjectFind) (graph.Found, error) {
	r, err := a.Do(ctx, call)
	return ReplyTo(call, r).(graph.Found), err
}

func (a API) Traverse(ctx context.Context, call tao.Traverse) (graph.Traversed, error) {
	r, err := a.Do(ctx, call)
	return ReplyTo(call, r).(graph.Traversed), err
}

func (a API) ShortestPath(ctx context.Context, call tao.ShortestPath) ([]string, error) {
	r, err := a.Do(ctx, call)
	return r.Path, err
}

func (a API) Gremlin(ctx context.Context, call tao.Gremlin) (tao.GremlinResult, error) {
	r, err := a.Do(ctx, call)
	return ReplyTo(call, r).(tao.GremlinResult), err
}
