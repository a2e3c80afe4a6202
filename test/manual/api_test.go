package manual

import (
	"io"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// docs/api.md: each call is a method of the same name, with the fields of its body and of its reply.

func _(db *taograph.DB, c *client.Client) {
	type offered interface {
		tao.API
		tao.Admin
		tao.Operator
		Close() error
	}
	var _, _ offered = db, c
	ctx = tenant.With(ctx, text)
}

var (
	props tao.Props
	saved tao.Token
	fresh = tao.Consistency{After: []tao.Token{saved}, Strong: flag}
	lists = []tao.List{{From: text, Type: text}}
)

func assoc(a *tao.Assoc) {
	are[string](&a.From, &a.Type, &a.To, &a.Key)
	are[time.Time](&a.Time, &a.UpdateTime)
	are[tao.Props](&a.Props)
	are[uint64](&a.Version)
}

func object(o *tao.Object) {
	are[string](&o.ID, &o.Type)
	are[tao.Props](&o.Props)
	are[uint64](&o.Version)
}

// Associations
func _(api tao.API) {
	added := reply(api.AssocAdd(ctx, tao.AssocAdd{
		From: text, Type: text, To: text, Time: when, Props: props, IfAbsent: flag, IfNewer: flag, AsOf: when, Key: text, RequestID: text,
	}))
	updated := reply(api.AssocUpdate(ctx, tao.AssocUpdate{
		From: text, Type: text, To: text, Props: props, Time: when, Key: text, RequestID: text,
	}))
	deleted := reply(api.AssocDelete(ctx, tao.AssocDelete{
		From: text, Type: text, To: text, Time: when, IfNewer: flag, AsOf: when, Key: text, RequestID: text,
	}))
	moved := reply(api.AssocChangeType(ctx, tao.AssocChangeType{
		From: text, Type: text, To: text, NewType: text, Key: text, RequestID: text,
	}))
	are[tao.Token](&added.Token, &updated.Token, &deleted.Token, &moved.Token)
	are[bool](&added.Created, &deleted.Deleted)
	are[string](&added.Key)

	are[[]tao.Assoc](reply(api.AssocGet(ctx, tao.AssocGet{
		From: text, Type: text, To: texts, High: when, Low: when, Key: text, Consistency: fresh,
	})))
	page := reply(api.AssocRange(ctx, tao.AssocRange{
		From: text, Type: text, Limit: number, Offset: number, Cursor: text, OldestFirst: flag,
		Where: props, OrderBy: text, Descending: flag, Consistency: fresh,
	}))
	period := reply(api.AssocTimeRange(ctx, tao.AssocTimeRange{
		From: text, Type: text, High: when, Low: when, Limit: number, Cursor: text, Where: props, Consistency: fresh,
	}))
	are[[]tao.Assoc](&page.Assocs, &period.Assocs)
	are[string](&page.NextCursor, &period.NextCursor)
	are[int64](reply(api.AssocCount(ctx, tao.AssocCount{From: text, Type: text, Where: props, Consistency: fresh})))
}

// Several lists at once
func _(api tao.API) {
	both := reply(api.AssocIntersect(ctx, tao.AssocIntersect{Lists: lists, Limit: number, Cursor: text, Consistency: fresh}))
	either := reply(api.AssocUnion(ctx, tao.AssocUnion{Lists: lists, Limit: number, Cursor: text, Consistency: fresh}))
	only := reply(api.AssocDifference(ctx, tao.AssocDifference{Lists: lists, Limit: number, Cursor: text, Consistency: fresh}))
	feed := reply(api.AssocFeed(ctx, tao.AssocFeed{
		From: text, Via: text, Type: text, High: when, Low: when, Where: props, Limit: number, Cursor: text, Consistency: fresh,
	}))
	are[[]tao.Assoc](&both.Assocs, &either.Assocs, &only.Assocs, &feed.Assocs)
	are[string](&both.NextCursor, &either.NextCursor, &only.NextCursor, &feed.NextCursor)
}

// Objects
func _(api tao.API) {
	added := reply(api.ObjectAdd(ctx, tao.ObjectAdd{ID: text, Type: text, Props: props, Replace: flag, RequestID: text}))
	updated := reply(api.ObjectUpdate(ctx, tao.ObjectUpdate{ID: text, Props: props, RequestID: text}))
	deleted := reply(api.ObjectDelete(ctx, tao.ObjectDelete{ID: text, RequestID: text}))
	hidden := reply(api.ObjectHide(ctx, tao.ObjectHide{ID: text, RequestID: text}))
	shown := reply(api.ObjectUnhide(ctx, tao.ObjectUnhide{ID: text, RequestID: text}))
	purged := reply(api.ObjectPurge(ctx, tao.ObjectPurge{ID: text, RequestID: text}))
	are[tao.Token](&added.Token, &updated.Token, &deleted.Token, &hidden.Token, &shown.Token, &purged.Token)
	are[string](&added.ID, &deleted.Job, &hidden.Job, &shown.Job, &purged.Job)
	are[bool](&deleted.Deleted, &purged.Deleted)

	object(reply(api.ObjectGet(ctx, tao.ObjectGet{ID: text, Consistency: fresh})))
	find := graph.Find{Type: text, Where: props, OrderBy: text, Descending: flag, Limit: number, Cursor: text, Scan: flag}
	found := reply(api.ObjectFind(ctx, tao.ObjectFind{Find: find, Consistency: fresh}))
	are[[]tao.Object](&found.Vertices)
	are[string](&found.NextCursor)
}

// Traversals
func _(api tao.API) {
	hop := graph.Hop{Out: texts, In: texts, Both: texts, Where: props, Newest: number}
	effort := graph.Effort{Budget: number, Timeout: graph.Duration(time.Second)}
	steps := []graph.Step{{
		Hop: hop, Has: &graph.Has{Type: text, Where: props}, Dedup: flag, SimplePath: flag, Remember: text, Except: text, Limit: number,
		Repeat: &graph.Repeat{Steps: []graph.Step{}, Times: number, Emit: flag},
	}}
	traversal := graph.Traversal{Start: texts, Steps: steps, Return: text, Limit: number, Effort: effort}
	end := reply(api.Traverse(ctx, tao.Traverse{Traversal: traversal, Consistency: fresh}))
	are[[]string](&end.IDs)
	are[[][]string](&end.Paths)
	are[string](&end.Ranks[0].ID)
	are[int64](&end.Ranks[0].Paths, &end.Count)
	are[int](&end.Visited)

	route := graph.Route{From: text, To: text, Hop: hop, MaxDepth: number, Effort: effort}
	are[[]string](reply(api.ShortestPath(ctx, tao.ShortestPath{Route: route, Consistency: fresh})))
}

// Gremlin
func _(api tao.API) {
	effort := graph.Effort{Budget: number, Timeout: graph.Duration(time.Second)}
	done := reply(api.Gremlin(ctx, tao.Gremlin{Query: text, Bindings: props, Text: flag, Effort: effort, Consistency: fresh}))
	are[tao.GremlinResult](done)
	are[[]tao.JSON](&done.Results)
	are[tao.Token](&done.Token)
	are[error](new(done.Results[0].Unmarshal(&tao.Object{})))
}

// Batches
func _(api tao.API) {
	calls := []tao.Call{
		tao.AssocAdd{}, tao.AssocUpdate{}, tao.AssocDelete{}, tao.AssocChangeType{},
		tao.AssocGet{}, tao.AssocRange{}, tao.AssocTimeRange{}, tao.AssocCount{},
		tao.AssocIntersect{}, tao.AssocUnion{}, tao.AssocDifference{}, tao.AssocFeed{}, tao.AssocTop{},
		tao.ObjectAdd{}, tao.ObjectGet{}, tao.ObjectUpdate{}, tao.ObjectDelete{},
		tao.ObjectHide{}, tao.ObjectUnhide{}, tao.ObjectPurge{}, tao.ObjectFind{}, tao.Traverse{}, tao.ShortestPath{},
		tao.Gremlin{},
	}
	require := []tao.Requirement{{ID: text, From: text, Type: text, To: text, Key: text, Absent: flag, Version: uint64(1)}}
	batch := reply(api.Batch(ctx, tao.Batch{Calls: calls, Atomic: flag, Require: require, RequestID: text, Consistency: fresh}))
	r := batch.Results[0]
	are[error](&r.Err)
	are[tao.Token](&batch.Token, &r.Token)
	are[bool](&r.Created, &r.Deleted)
	are[string](&r.ID, &r.Key, &r.Job, &r.NextCursor)
	are[[]tao.Assoc](&r.Assocs)
	are[int64](&r.Count)
	are[tao.Object](&r.Object)
	are[[]tao.Object](&r.Objects)
	are[[]string](&r.Traversed.IDs, &r.Path)
}

// Whole graphs
func _(admin tao.Admin) {
	are[[]string](reply(admin.SchemaApply(ctx, graph.Schema{})))
	are[graph.Schema](reply(admin.SchemaGet(ctx)))
	succeeds(admin.IndexDrop(ctx, text, text))
	dropped := reply(admin.TypeDrop(ctx, graph.TypeDrop{Type: text, Kind: text}))
	alike(dropped, reply(admin.TypeRename(ctx, graph.TypeRename{Type: text, NewName: text, Kind: text})))
	are[tao.Token](&dropped.Token)
	are[string](&dropped.Job)
	use(graph.EdgeType{Tombstones: graph.NoTombstones})
	stats := reply(admin.Stats(ctx))
	are[map[string]int64](&stats.Vertices, &stats.Edges)

	stored := reply(admin.Check(ctx))
	cached := reply(admin.CheckCaches(ctx))
	are[int64](&stored.Vertices, &stored.Edges, &cached.Caches, &cached.Entries)
	are[[]string](&stored.Problems, &cached.Problems)

	u := reply(admin.Usage(ctx))
	are[string](&u.Tenant.Name)
	are[int64](&u.StoredBytes, &u.CacheBytes, &u.Reads, &u.Writes, &u.Refused, &u.Hits, &u.Misses)
}

// Tenants
func _(op tao.Operator, quota *int64) {
	t := reply(op.TenantCreate(ctx, tenant.Spec{Name: text, Shards: number, Databases: texts}))
	are[string](&t.Name, &t.Move.Database, &t.Move.Reason)
	are[int](&t.Shards, &t.Move.Number, &t.Move.Shards)
	are[[]string](&t.Databases)
	are[map[string]string](&t.Routes)
	are[time.Time](&t.Created, &t.Move.Started)
	are[int64](&t.Quotas.ReadsPerSecond, &t.Quotas.WritesPerSecond, &t.Quotas.StoredBytes, &t.Quotas.Connections, &t.Quotas.CacheBytes)
	are[int64](&t.Move.CopiedBytes, &t.Move.VerifiedBytes, &t.Move.PausedMillis)
	use(t.State == "active", t.Move.State == "done")

	alike(t,
		&(*reply(op.TenantList(ctx)))[0],
		reply(op.TenantExtend(ctx, tenant.Extension{Name: text, Database: text, Shards: number})),
		reply(op.TenantMove(ctx, tenant.Move{Name: text, Number: number, Database: text, Shards: number, Repoint: flag, Cancel: flag})),
		reply(op.TenantSet(ctx, tenant.Change{
			Name: text, ReadsPerSecond: quota, WritesPerSecond: quota, StoredBytes: quota, Connections: quota, CacheBytes: quota,
		})),
		reply(op.TenantSuspend(ctx, text)),
		reply(op.TenantResume(ctx, text)),
		reply(op.TenantRoute(ctx, tenant.Route{Name: text, Type: text, Cluster: text})))
	succeeds(op.TenantDelete(ctx, text))
}

// Keys, limits and the cluster
func _(op tao.Operator, c *client.Client, limit *int64) {
	k := reply(op.KeyCreate(ctx, tenant.KeySpec{Role: "read", Tenant: text, Name: text, Expires: when}))
	are[string](&k.ID, &k.Tenant, &k.Name, &k.Secret)
	are[time.Time](&k.Created, &k.Expires, &k.Revoked)
	use(k.Role == "read")
	alike(k, &(*reply(op.KeyList(ctx, text)))[0], reply(op.KeyRevoke(ctx, text)))

	l := reply(op.LimitsGet(ctx))
	are[int64](&l.Queries, &l.Queue, &l.WaitMillis, &l.EdgeQueue, &l.LogRetentionMillis)
	alike(l, reply(op.LimitsSet(ctx, tenant.LimitsChange{
		Queries: limit, Queue: limit, WaitMillis: limit, EdgeQueue: limit, LogRetentionMillis: limit,
	})))

	s := reply(c.ClusterStatus(ctx))
	are[string](&s.Self)
	are[int](&s.Shards)
	are[[]string](&s.Problems)
	use(s.Nodes[0], s.Tenants[0])
}

// Bulk loads
func _(admin tao.Admin) {
	load := reply(admin.LoadBegin(ctx, graph.LoadBegin{Type: text, Edges: 1, AsOf: time.Now()}))
	half := graph.Half{ID: text, Incoming: true, Other: text, Key: text, Time: time.Now(), Props: text}
	added := reply(admin.LoadPart(ctx, graph.LoadPart{Job: load.Job, Number: 1, Halves: half.Append(nil)}))
	alike(added, reply(admin.LoadEnd(ctx, graph.LoadEnd{Job: load.Job, Abandon: false})))
	are[int64](&added.Edges)
	are[tao.Token](&added.Token)
}

// Jobs and watch
func _(admin tao.Admin) {
	j := reply(admin.JobWait(ctx, text))
	are[string](&j.ID, &j.Kind, &j.Target, &j.Reason)
	are[int64](&j.Scanned, &j.Changed)
	are[time.Time](&j.Created, &j.Updated)
	use(j.State == "done")
	alike(j, &(*reply(admin.JobList(ctx)))[0], reply(admin.JobCancel(ctx, text)))

	commit := item(admin.Watch(ctx, saved))
	are[tao.Token](&commit.Token)
	are[time.Time](&commit.Time)
	alike(commit, item(admin.WatchSelected(ctx, graph.WatchSelection{After: saved, Since: time.Now(), Types: []string{text}})))
	are[string](&commit.Changes[0].Kind, &commit.Changes[0].Cause, &commit.Changes[0].Type, &commit.Changes[0].NewName)
	assoc(commit.Changes[0].Edge)
	object(commit.Changes[0].Vertex)
}

// Exports and backups
func _(admin tao.Admin, w io.Writer, r io.Reader) {
	assoc(item(admin.ExportEdges(ctx, text)))
	assoc(item(admin.ExportSelectedEdges(ctx, graph.EdgeSelection{Type: text, ID: text, Hidden: flag})))
	item(admin.ObjectExportWithPrivate(ctx, text))
	e := item(admin.ObjectExport(ctx, text))
	assoc(e.Edge)
	object(e.Vertex)
	are[bool](&e.Hidden, &e.Deleted)
	alike(e, item(admin.ExportGraph(ctx)))

	are[tao.Token](&reply(admin.Backup(ctx, w)).Token)
	restored := reply(admin.Restore(ctx, r, graph.RestoreOptions{Replace: flag}))
	are[time.Time](&restored.Time)
	are[int64](&restored.Rows, &restored.Bytes)
}

// Errors
var _ = []error{
	tao.ErrInvalid, tao.ErrUnauthenticated, tao.ErrForbidden, tao.ErrNotFound, tao.ErrConflict, tao.ErrTokenLost, tao.ErrTooLarge,
	tao.ErrOverloaded, tao.ErrStorageFull, tao.ErrUnavailable, tao.ErrOutcomeUnknown, kcv.ErrCorrupt,
}
