package server

import (
	"slices"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// calls is the one table behind the HTTP routes, the unary gRPC methods and /openapi.json. An
// entry's Go types are its JSON; its two functions take them from and to protobuf.
var calls = slices.Concat(dataCalls, []*call{batchCall}, adminCalls, operatorCalls, catalogCalls)

// routes is calls, with those that stream.
var routes = slices.Concat(calls, streams)

// dataCalls are those that a batch can hold.
var dataCalls = []*call{
	data(op.AssocAdd, "Add an association with its inverse, or overwrite it",
		func(m *pb.AssocAddRequest, f *fields) tao.AssocAdd {
			return tao.AssocAdd{
				From: m.From, Type: m.Type, To: m.To, Time: f.time("time", m.Time), Props: tao.Props(m.Props),
				IfAbsent: m.IfAbsent, IfNewer: m.IfNewer, AsOf: f.time("as_of", m.AsOf), Key: m.Key, RequestID: m.RequestId,
			}
		},
		func(r tao.Result) *pb.AssocAddResponse {
			return &pb.AssocAddResponse{Token: r.Token.String(), Created: r.Created, Key: r.Key}
		}),
	data(op.AssocDelete, "Delete an association with its inverse, if it exists",
		func(m *pb.AssocDeleteRequest, f *fields) tao.AssocDelete {
			return tao.AssocDelete{
				From: m.From, Type: m.Type, To: m.To, Time: f.time("time", m.Time), IfNewer: m.IfNewer, AsOf: f.time("as_of", m.AsOf), Key: m.Key, RequestID: m.RequestId,
			}
		},
		func(r tao.Result) *pb.AssocDeleteResponse {
			return &pb.AssocDeleteResponse{Token: r.Token.String(), Deleted: r.Deleted}
		}),
	data(op.AssocChangeType, "Move an association to another type",
		func(m *pb.AssocChangeTypeRequest, _ *fields) tao.AssocChangeType {
			return tao.AssocChangeType{From: m.From, Type: m.Type, To: m.To, NewType: m.NewType, Key: m.Key, RequestID: m.RequestId}
		},
		func(r tao.Result) *pb.AssocChangeTypeResponse {
			return &pb.AssocChangeTypeResponse{Token: r.Token.String()}
		}),
	data(op.AssocGet, "Get those of the associations to some ids that exist",
		func(m *pb.AssocGetRequest, f *fields) tao.AssocGet {
			return tao.AssocGet{
				From: m.From, Type: m.Type, To: m.To, High: f.time("high", m.High), Low: f.time("low", m.Low),
				Key: m.Key, Consistency: f.consistency(m),
			}
		},
		func(r tao.Result) *pb.AssocGetResponse {
			return &pb.AssocGetResponse{Assocs: wire.Each(r.Assocs, wire.Assoc)}
		}),
	data(op.AssocRange, "Get a page of a list, newest first",
		func(m *pb.AssocRangeRequest, f *fields) tao.AssocRange {
			return tao.AssocRange{
				From: m.From, Type: m.Type, Limit: int(m.Limit), Offset: int(m.Offset), Cursor: m.Cursor,
				OldestFirst: m.OldestFirst, Where: tao.Props(m.Where), OrderBy: m.OrderBy, Descending: m.Descending,
				Consistency: f.consistency(m),
			}
		},
		func(r tao.Result) *pb.AssocRangeResponse {
			return &pb.AssocRangeResponse{Assocs: wire.Each(r.Assocs, wire.Assoc), NextCursor: r.NextCursor}
		}),
	data(op.AssocTimeRange, "Get a page of the part of a list between two times",
		func(m *pb.AssocTimeRangeRequest, f *fields) tao.AssocTimeRange {
			return tao.AssocTimeRange{
				From: m.From, Type: m.Type, High: f.time("high", m.High), Low: f.time("low", m.Low),
				Limit: int(m.Limit), Cursor: m.Cursor, Where: tao.Props(m.Where), Consistency: f.consistency(m),
			}
		},
		func(r tao.Result) *pb.AssocTimeRangeResponse {
			return &pb.AssocTimeRangeResponse{Assocs: wire.Each(r.Assocs, wire.Assoc), NextCursor: r.NextCursor}
		}),
	data(op.AssocCount, "Get the length of a list",
		func(m *pb.AssocCountRequest, f *fields) tao.AssocCount {
			return tao.AssocCount{From: m.From, Type: m.Type, Where: tao.Props(m.Where), Consistency: f.consistency(m)}
		},
		func(r tao.Result) *pb.AssocCountResponse { return &pb.AssocCountResponse{Count: r.Count} }),
	data(op.AssocUpdate, "Merge properties into an association",
		func(m *pb.AssocUpdateRequest, f *fields) tao.AssocUpdate {
			return tao.AssocUpdate{
				From: m.From, Type: m.Type, To: m.To, Props: tao.Props(m.Props), Time: f.time("time", m.Time), Key: m.Key, RequestID: m.RequestId,
			}
		},
		func(r tao.Result) *pb.AssocUpdateResponse { return &pb.AssocUpdateResponse{Token: r.Token.String()} }),
	data(op.AssocIntersect, "Get a page of what is in all of some lists",
		func(m *pb.AssocIntersectRequest, f *fields) tao.AssocIntersect { return f.lists(m) },
		func(r tao.Result) *pb.AssocIntersectResponse {
			return &pb.AssocIntersectResponse{Assocs: wire.Each(r.Assocs, wire.Assoc), NextCursor: r.NextCursor}
		}),
	data(op.AssocUnion, "Get a page of what is in any of some lists",
		func(m *pb.AssocUnionRequest, f *fields) tao.AssocUnion { return tao.AssocUnion(f.lists(m)) },
		func(r tao.Result) *pb.AssocUnionResponse {
			return &pb.AssocUnionResponse{Assocs: wire.Each(r.Assocs, wire.Assoc), NextCursor: r.NextCursor}
		}),
	data(op.AssocDifference, "Get a page of what is in the first of some lists and in no other",
		func(m *pb.AssocDifferenceRequest, f *fields) tao.AssocDifference {
			return tao.AssocDifference(f.lists(m))
		},
		func(r tao.Result) *pb.AssocDifferenceResponse {
			return &pb.AssocDifferenceResponse{Assocs: wire.Each(r.Assocs, wire.Assoc), NextCursor: r.NextCursor}
		}),
	data(op.AssocFeed, "Get a page of the newest associations from all the ids in a list",
		func(m *pb.AssocFeedRequest, f *fields) tao.AssocFeed {
			return tao.AssocFeed{
				From: m.From, Via: m.Via, Type: m.Type, High: f.time("high", m.High), Low: f.time("low", m.Low),
				Where: tao.Props(m.Where), Limit: int(m.Limit), Cursor: m.Cursor, Consistency: f.consistency(m),
			}
		},
		func(r tao.Result) *pb.AssocFeedResponse {
			return &pb.AssocFeedResponse{Assocs: wire.Each(r.Assocs, wire.Assoc), NextCursor: r.NextCursor}
		}),
	data(op.ObjectAdd, "Add an object",
		func(m *pb.ObjectAddRequest, _ *fields) tao.ObjectAdd {
			return tao.ObjectAdd{ID: m.Id, Type: m.Type, Props: tao.Props(m.Props), Replace: m.Replace, RequestID: m.RequestId}
		},
		func(r tao.Result) *pb.ObjectAddResponse {
			return &pb.ObjectAddResponse{Id: r.ID, Token: r.Token.String()}
		}),
	data(op.ObjectGet, "Get an object",
		func(m *pb.ObjectGetRequest, f *fields) tao.ObjectGet {
			return tao.ObjectGet{ID: m.Id, Consistency: f.consistency(m)}
		},
		func(r tao.Result) *pb.ObjectGetResponse {
			return &pb.ObjectGetResponse{Object: wire.Object(r.Object)}
		}),
	data(op.ObjectUpdate, "Merge properties into an object",
		func(m *pb.ObjectUpdateRequest, _ *fields) tao.ObjectUpdate {
			return tao.ObjectUpdate{ID: m.Id, Props: tao.Props(m.Props), RequestID: m.RequestId}
		},
		func(r tao.Result) *pb.ObjectUpdateResponse { return &pb.ObjectUpdateResponse{Token: r.Token.String()} }),
	data(op.ObjectDelete, "Delete an id's object and its associations",
		func(m *pb.ObjectDeleteRequest, _ *fields) tao.ObjectDelete {
			return tao.ObjectDelete{ID: m.Id, RequestID: m.RequestId}
		},
		func(r tao.Result) *pb.ObjectDeleteResponse {
			return &pb.ObjectDeleteResponse{Token: r.Token.String(), Deleted: r.Deleted, Job: r.Job}
		}),
	data(op.ObjectHide, "Take an id out of every list and count",
		func(m *pb.ObjectHideRequest, _ *fields) tao.ObjectHide {
			return tao.ObjectHide{ID: m.Id, RequestID: m.RequestId}
		},
		func(r tao.Result) *pb.ObjectHideResponse {
			return &pb.ObjectHideResponse{Token: r.Token.String(), Job: r.Job}
		}),
	data(op.ObjectUnhide, "Bring a hidden id back",
		func(m *pb.ObjectUnhideRequest, _ *fields) tao.ObjectUnhide {
			return tao.ObjectUnhide{ID: m.Id, RequestID: m.RequestId}
		},
		func(r tao.Result) *pb.ObjectUnhideResponse {
			return &pb.ObjectUnhideResponse{Token: r.Token.String(), Job: r.Job}
		}),
	data(op.ObjectPurge, "Erase an id everywhere",
		func(m *pb.ObjectPurgeRequest, _ *fields) tao.ObjectPurge {
			return tao.ObjectPurge{ID: m.Id, RequestID: m.RequestId}
		},
		func(r tao.Result) *pb.ObjectPurgeResponse {
			return &pb.ObjectPurgeResponse{Token: r.Token.String(), Deleted: r.Deleted, Job: r.Job}
		}),
	data(op.ObjectFind, "Get a page of the objects whose properties match",
		func(m *pb.ObjectFindRequest, f *fields) tao.ObjectFind {
			return tao.ObjectFind{Consistency: f.consistency(m), Find: graph.Find{
				Type: m.Type, Where: tao.Props(m.Where), OrderBy: m.OrderBy, Descending: m.Descending,
				Limit: int(m.Limit), Cursor: m.Cursor, Scan: m.Scan,
			}}
		},
		func(r tao.Result) *pb.ObjectFindResponse {
			return &pb.ObjectFindResponse{Objects: wire.Each(r.Objects, wire.Object), NextCursor: r.NextCursor}
		}),
	data(op.Traverse, "Walk the graph from some ids", traverseFromProto, traverseToProto),
	data(op.ShortestPath, "Get the ids along a path with the fewest associations",
		func(m *pb.ShortestPathRequest, f *fields) tao.ShortestPath {
			return tao.ShortestPath{Consistency: f.consistency(m), Route: graph.Route{
				From: m.From, To: m.To, Hop: hopFromProto(m), MaxDepth: int(m.MaxDepth), Effort: f.effort(m.Budget, m.Timeout),
			}}
		},
		func(r tao.Result) *pb.ShortestPathResponse { return &pb.ShortestPathResponse{Path: r.Path} }),
}
