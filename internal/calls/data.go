package calls

import (
	"cmp"
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/calls/query"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// Data is the calls of tao.API, which a batch can hold. The first argument of each is its number on the
// stream, which never changes: a new call takes the next that neither a row nor its joins has.
var Data = []*Call{
	writeRow(5, "assoc_add", "Add an association with its inverse, or overwrite it", op.Grows, op.NewEdge, addedAssocOf,
		func(a tao.AssocAdd, c *op.Call) error {
			*c = op.Call{
				ID: a.From, Type: a.Type, To: a.To, Key: a.Key, Props: string(a.Props),
				IfAbsent: a.IfAbsent, IfNewer: a.IfNewer, RequestID: a.RequestID,
			}
			return cmp.Or(c.Time.Put("time", a.Time), c.AsOf.Put("as_of", a.AsOf))
		},
		func(c *op.Call) (graph.Op, error) {
			return graph.PutEdge{
				From: c.ID, Type: c.Type, To: c.To, Key: c.Key, Time: c.Time.Get(), Props: graph.Props(c.Props),
				IfAbsent: c.IfAbsent, IfNewer: c.IfNewer, AsOf: c.AsOf.Get(),
			}, nil
		}),
	writeRow(6, "assoc_delete", "Delete an association with its inverse, if it exists", op.Changes, op.OneEdge, deletedAssocOf,
		func(a tao.AssocDelete, c *op.Call) error {
			*c = op.Call{ID: a.From, Type: a.Type, To: a.To, Key: a.Key, IfNewer: a.IfNewer, RequestID: a.RequestID}
			return cmp.Or(c.Time.Put("time", a.Time), c.AsOf.Put("as_of", a.AsOf))
		},
		func(c *op.Call) (graph.Op, error) {
			return graph.DeleteEdge{
				From: c.ID, Type: c.Type, To: c.To, Key: c.Key, Time: c.Time.Get(), IfNewer: c.IfNewer, AsOf: c.AsOf.Get(),
			}, nil
		}),
	writeRow(22, "assoc_delete_range", "Delete the associations of a list between two times", op.Changes, op.Neighbours, startedJobOf,
		func(a tao.AssocDeleteRange, c *op.Call) error {
			*c = op.Call{ID: a.From, Type: a.Type, RequestID: a.RequestID}
			return cmp.Or(c.High.Put("high", a.High), c.Low.Put("low", a.Low))
		},
		func(c *op.Call) (graph.Op, error) {
			return graph.DeleteEdges{From: c.ID, Type: c.Type, High: c.High.Get(), Low: c.Low.Get()}, nil
		}),
	writeRow(7, "assoc_change_type", "Move an association to another type", op.Changes, op.OneEdge, tokenOf,
		func(a tao.AssocChangeType, c *op.Call) error {
			*c = op.Call{ID: a.From, Type: a.Type, To: a.To, Key: a.Key, NewType: a.NewType, RequestID: a.RequestID}
			return nil
		},
		func(c *op.Call) (graph.Op, error) {
			return graph.RetypeEdge{From: c.ID, Type: c.Type, To: c.To, Key: c.Key, NewType: c.NewType}, nil
		}),
	lookupRow(0, "assoc_get", "Get those of the associations to some ids that exist", lookup.Get, assocsOf,
		func(a tao.AssocGet, c *op.Call) error {
			*c = op.Call{ID: a.From, Type: a.Type, Peers: a.To, Key: a.Key}
			return cmp.Or(c.High.Put("high", a.High), c.Low.Put("low", a.Low))
		}),
	lookupRow(1, "assoc_range", "Get a page of a list, newest first", lookup.Range, pageOf,
		func(a tao.AssocRange, c *op.Call) error {
			*c = op.Call{
				ID: a.From, Type: a.Type, Limit: a.Limit, Offset: a.Offset,
				Oldest: a.OldestFirst || a.Descending, Where: string(a.Where), OrderBy: a.OrderBy,
			}
			join := query.Join{Except: a.Except, ToWhere: a.ToWhere, Include: a.Include, Budget: a.Budget}
			return cmp.Or(c.SetCursor(a.Cursor), join.Put(c))
		}).joins(24, query.Range),
	lookupRow(2, "assoc_time_range", "Get a page of the part of a list between two times", lookup.Range, pageOf,
		func(a tao.AssocTimeRange, c *op.Call) error {
			*c = op.Call{ID: a.From, Type: a.Type, Limit: a.Limit, Where: string(a.Where)}
			join := query.Join{Except: a.Except, ToWhere: a.ToWhere, Include: a.Include, Budget: a.Budget}
			return cmp.Or(c.High.Put("high", a.High), c.Low.Put("low", a.Low), c.SetCursor(a.Cursor), join.Put(c))
		}).joins(25, query.Range),
	lookupRow(3, "assoc_count", "Get the length of a list", lookup.Count, countOf,
		func(a tao.AssocCount, c *op.Call) error {
			*c = op.Call{ID: a.From, Type: a.Type, Where: string(a.Where)}
			join := query.Join{Except: a.Except, ToWhere: a.ToWhere, Budget: a.Budget}
			return cmp.Or(c.High.Put("high", a.High), c.Low.Put("low", a.Low), join.Put(c))
		}).joins(26, query.Count),
	writeRow(11, "assoc_update", "Set or increment properties of an association", op.Grows, op.OneEdge, updatedOf,
		func(a tao.AssocUpdate, c *op.Call) error {
			*c = op.Call{
				ID: a.From, Type: a.Type, To: a.To, Key: a.Key,
				Props: string(a.Props), Increment: string(a.Increment), RequestID: a.RequestID,
			}
			return c.Time.Put("time", a.Time)
		},
		func(c *op.Call) (graph.Op, error) {
			return graph.UpdateEdge{
				From: c.ID, Type: c.Type, To: c.To, Key: c.Key, Time: c.Time.Get(),
				Props: graph.Props(c.Props), Increment: graph.Props(c.Increment),
			}, nil
		}),
	setRow[tao.AssocIntersect](15, query.Intersect, "Get a page, or the count, of what is in all of some lists"),
	setRow[tao.AssocUnion](16, query.Union, "Get a page, or the count, of what is in any of some lists"),
	setRow[tao.AssocDifference](17, query.Difference, "Get a page, or the count, of what is in the first of some lists and in no other"),
	bodyRow(18, "assoc_feed", "Get a page of the newest associations from all the ids in a list", op.ManyRows, pageOf, query.Feed),
	queryRow(23, "assoc_top", "Get the ids with the longest lists, in a ranking that the schema declares", op.Uncached, rankedOf,
		func(ctx context.Context, env op.Env, a tao.AssocTop) (tao.Result, error) {
			ranked, err := env.Graph.Top(ctx, graph.Top{Type: a.Type, Window: a.Window, Limit: a.Limit})
			return tao.Result{Ranked: &ranked}, err
		}),

	writeRow(8, "object_add", "Add an object", op.Grows, op.OneObject, addedObjectOf,
		func(o tao.ObjectAdd, c *op.Call) error {
			*c = op.Call{ID: o.ID, Type: o.Type, Props: string(o.Props), Replace: o.Replace, RequestID: o.RequestID}
			return nil
		},
		func(c *op.Call) (graph.Op, error) {
			return graph.AddVertex{ID: c.ID, Type: c.Type, Props: graph.Props(c.Props), Replace: c.Replace}, nil
		}),
	lookupRow(4, "object_get", "Get an object", lookup.Vertex, objectOf,
		func(o tao.ObjectGet, c *op.Call) error {
			*c = op.Call{ID: o.ID}
			return nil
		}),
	writeRow(9, "object_update", "Set or increment properties of an object", op.Grows, op.OneObject, updatedOf,
		func(o tao.ObjectUpdate, c *op.Call) error {
			*c = op.Call{ID: o.ID, Props: string(o.Props), Increment: string(o.Increment), RequestID: o.RequestID}
			return nil
		},
		func(c *op.Call) (graph.Op, error) {
			return graph.UpdateVertex{ID: c.ID, Props: graph.Props(c.Props), Increment: graph.Props(c.Increment)}, nil
		}),
	writeRow(10, "object_delete", "Delete an id's object and its associations", op.Changes, op.Neighbours, deletedObjectOf,
		flattenID[tao.ObjectDelete],
		func(c *op.Call) (graph.Op, error) { return graph.DeleteVertex{ID: c.ID}, nil }),
	writeRow(12, "object_hide", "Take an id out of every list and count", op.Changes, op.Marks, startedJobOf,
		flattenID[tao.ObjectHide],
		func(c *op.Call) (graph.Op, error) { return graph.HideVertex{ID: c.ID}, nil }),
	writeRow(13, "object_unhide", "Bring a hidden id back", op.Changes, op.Marks, startedJobOf,
		flattenID[tao.ObjectUnhide],
		func(c *op.Call) (graph.Op, error) { return graph.UnhideVertex{ID: c.ID}, nil }),
	writeRow(14, "object_purge", "Erase an id everywhere", op.Changes, op.Marks, deletedObjectOf,
		flattenID[tao.ObjectPurge],
		func(c *op.Call) (graph.Op, error) { return graph.PurgeVertex{ID: c.ID}, nil }),
	queryRow(19, "object_find", "Get a page of the objects whose properties match", op.Uncached, foundOf,
		func(ctx context.Context, env op.Env, o tao.ObjectFind) (tao.Result, error) {
			found, err := env.Graph.Find(ctx, o.Find)
			return tao.Result{Objects: found.Vertices, Page: tao.Page{NextCursor: found.NextCursor}}, err
		}),

	queryRow(20, "traverse", "Walk the graph from some ids", op.ManyRows, traversedOf,
		func(ctx context.Context, env op.Env, t tao.Traverse) (tao.Result, error) {
			traversed, err := env.Reader().Traverse(ctx, t.Traversal)
			return tao.Result{Traversed: &traversed}, err
		}),
	queryRow(21, "shortest_path", "Get the ids along a path with the fewest associations", op.ManyRows, pathOf,
		func(ctx context.Context, env op.Env, s tao.ShortestPath) (tao.Result, error) {
			path, err := env.Reader().ShortestPath(ctx, s.Route)
			return tao.Result{Path: path}, err
		}),
	gremlinRow(27, 28, "Run a query in Gremlin, which needs the role write if it writes"),
}

// flattenID is for a write that names only an id.
func flattenID[In tao.ObjectDelete | tao.ObjectHide | tao.ObjectUnhide | tao.ObjectPurge](in In, c *op.Call) error {
	o := tao.ObjectDelete(in)
	*c = op.Call{ID: o.ID, RequestID: o.RequestID}
	return nil
}
