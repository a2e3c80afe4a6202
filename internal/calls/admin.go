package calls

import (
	"context"
	"iter"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// adminCalls are those of tao.Admin.
var adminCalls = []*Call{
	unary("schema_apply", "Add what a schema declares to the stored one", tenant.Admin, op.Changes, OnLeader, Brief,
		func(s Store, ctx context.Context, schema graph.Schema) (SchemaChanges, error) {
			changes, err := s.SchemaApply(ctx, schema)
			return SchemaChanges{changes}, err
		}),
	unary("schema_get", "Get the stored schema", tenant.Read, op.Reads, OnLeader, Brief, noRequest(Store.SchemaGet)),
	unary("stats", "Count objects and associations by type", tenant.Read, op.Reads, OnLeader, Long, noRequest(Store.Stats)),
	unary("check", "Report where counts, inverses and lists disagree", tenant.Admin, op.Reads, OnLeader, Long, noRequest(Store.Check)),
	unary("check_caches", "Report where the caches disagree with the database", tenant.Admin, op.Reads, OnLocalLeader, Long,
		noRequest(Store.CheckCaches)),
	unary("index_drop", "Remove an index or a filter", tenant.Admin, op.Changes, OnLeader, Brief,
		noReply(func(s Store, ctx context.Context, x IndexName) error { return s.IndexDrop(ctx, x.TypeName, x.Index) })),
	unary("type_drop", "Remove a type with all its data", tenant.Admin, op.Changes, OnLeader, Brief, Store.TypeDrop),
	unary("type_rename", "Give a type or an inverse another name", tenant.Admin, op.Changes, OnLeader, Brief, Store.TypeRename),
	unary("job_list", "List the running jobs, and those that ended in the last week", tenant.Read, op.Reads, OnLeader, Brief,
		func(s Store, ctx context.Context, _ struct{}) (JobList, error) {
			jobs, err := s.JobList(ctx)
			return JobList{jobs}, err
		}),
	unary("job_wait", "Get a job once it has ended", tenant.Read, op.Reads, OnLeader, Waiting, onJob(Store.JobWait)),
	unary("job_cancel", "Stop a job, and start one that undoes its work", tenant.Admin, op.Changes, OnLeader, Brief,
		onJob(Store.JobCancel)),
	unary("load_begin", "Start a bulk load of a type that has no associations", tenant.Write, op.Grows, OnLeader, Long, Store.LoadBegin),
	unary("load_part", "Store the next sorted lists of a bulk load, out of sight", tenant.Write, op.Grows, OnLeader, Brief, Store.LoadPart),
	unary("load_end", "Show all of a bulk load at once, or abandon it", tenant.Write, op.Changes, OnLeader, Brief, Store.LoadEnd),
	unary("usage", "Get what the tenant uses, with its quotas", tenant.Read, op.Reads, OnLeader, Brief, noRequest(Store.Usage)),

	{
		Name: "watch", Summary: "Follow every commit, a line for each",
		Role: tenant.Read, Effect: op.Reads, Placement: OnAnyNode, Duration: Waiting, Form: Watch,
		Request: reflect.TypeFor[WatchRequest](), Reply: reflect.TypeFor[graph.Commit](), Items: items(watch),
	},
	adminIf(func(o ExportedID) bool { return o.Private },
		export("object_export", "Get all that is stored about an id and what it owns", tenant.Read, "elements", objectExport)),
	export("export_graph", "Get every object, and then every association", tenant.Read, "elements", exportGraph),
	adminIf(func(which graph.EdgeSelection) bool { return which.Hidden || which.ID != "" }, // which list what is out of sight
		export("export_edges", "Get every association of a type", tenant.Read, "assocs", Store.ExportSelectedEdges)),
	{
		Name: "backup", Summary: "Get a backup file of the tenant",
		Role: tenant.Admin, Effect: op.Reads, Placement: OnLeader, Duration: Long, Form: Backup,
		Request: reflect.TypeFor[struct{}](), Reply: reflect.TypeFor[File](),
	},
	{
		Name: "restore", Summary: "Make the tenant what a backup file holds",
		Role: tenant.Admin, Effect: op.Grows, Placement: OnLeader, Duration: Long, Form: Restore,
		Request: reflect.TypeFor[File](), Reply: reflect.TypeFor[graph.BackupInfo](),
	},
}

// A method that takes no request type has its arguments in one of these. One that returns no
// reply type has its result in the only field of another.
type (
	// ByID names an object, a job or a key.
	ByID struct {
		ID string `json:"id"`
	}
	// ExportedID names the id of an export.
	ExportedID struct {
		ID string `json:"id"`
		// Private adds the edges of private types that others have to it.
		Private bool `json:"private,omitzero"`
	}
	// GraphExport says what an export of the whole graph has.
	GraphExport struct {
		// Tags adds the types that Gremlin gave the properties.
		Tags bool `json:"tags,omitzero"`
	}
	// IndexName names an index or a filter.
	IndexName struct {
		TypeName string `json:"type"`
		Index    string `json:"index"`
	}
	// WatchRequest is a graph.WatchSelection that may have several tokens.
	WatchRequest struct {
		After Tokens    `json:"after,omitempty"`
		Since time.Time `json:"since,omitzero"`
		Types []string  `json:"types,omitempty"`
	}
	// SchemaChanges has a line for each change.
	SchemaChanges struct {
		Changes []string `json:"changes"`
	}
	// JobReply is one job.
	JobReply struct {
		Job graph.Job `json:"job"`
	}
	// JobList is several.
	JobList struct {
		Jobs []graph.Job `json:"jobs"`
	}
)

// File stands in the table for a request or a reply that is a backup file.
type File []byte

// Tokens is a list of tokens. In JSON, one token may stand for it.
type Tokens []tao.Token

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *Tokens) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '"' {
		*t = make(Tokens, 1)
		return json.UnmarshalDecode(d, &(*t)[0])
	}
	return json.UnmarshalDecode(d, (*[]tao.Token)(t))
}

func watch(s Store, ctx context.Context, w WatchRequest) iter.Seq2[graph.Commit, error] {
	var after tao.Token
	for _, token := range w.After {
		after = after.Merge(token)
	}
	return s.WatchSelected(ctx, graph.WatchSelection{After: after, Since: w.Since, Types: w.Types})
}

func exportGraph(s Store, ctx context.Context, o GraphExport) iter.Seq2[graph.Element, error] {
	if o.Tags {
		return s.ExportGraphWithTags(ctx)
	}
	return s.ExportGraph(ctx)
}

func objectExport(s Store, ctx context.Context, o ExportedID) iter.Seq2[graph.Element, error] {
	if o.Private {
		return s.ObjectExportWithPrivate(ctx, o.ID)
	}
	return s.ObjectExport(ctx, o.ID)
}

func onJob(method func(Store, context.Context, string) (graph.Job, error)) func(Store, context.Context, ByID) (JobReply, error) {
	return func(s Store, ctx context.Context, j ByID) (JobReply, error) {
		job, err := method(s, ctx, j.ID)
		return JobReply{job}, err
	}
}
