package tao

import (
	"context"
	"io"
	"iter"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tenant"
)

// Admin is the calls on a tenant as a whole. What is said of [API] holds
// for it too.
type Admin interface {
	// Usage returns what the tenant uses, with its quotas.
	Usage(context.Context) (tenant.Usage, error)
	// SchemaApply is [graph.Graph.ApplySchema].
	SchemaApply(context.Context, graph.Schema) (changes []string, err error)
	// SchemaGet returns the stored schema.
	SchemaGet(context.Context) (graph.Schema, error)
	// Stats is [graph.Graph.Stats].
	Stats(context.Context) (graph.Stats, error)
	// Check is [graph.Graph.Check].
	Check(context.Context) (graph.Report, error)
	// CheckCaches compares what is cached of the tenant with the database: in this process, on the
	// server, or on every node of its cluster.
	CheckCaches(context.Context) (CacheReport, error)
	// ExportEdges is [graph.Graph.Edges].
	ExportEdges(ctx context.Context, edgeType string) iter.Seq2[Assoc, error]
	// ExportSelectedEdges is [graph.Graph.SelectedEdges]. With an ID or Hidden, a key needs the role admin.
	ExportSelectedEdges(context.Context, graph.EdgeSelection) iter.Seq2[Assoc, error]
	// ExportGraph is [graph.Graph.Elements].
	ExportGraph(context.Context) iter.Seq2[graph.Element, error]
	// ExportGraphWithTags is [graph.Graph.TaggedElements].
	ExportGraphWithTags(context.Context) iter.Seq2[graph.Element, error]
	// ObjectExport is [graph.Graph.Held].
	ObjectExport(ctx context.Context, id string) iter.Seq2[graph.Element, error]
	// ObjectExportWithPrivate is [graph.Graph.HeldWithPrivate]. A key needs the role admin.
	ObjectExportWithPrivate(ctx context.Context, id string) iter.Seq2[graph.Element, error]
	// Watch is [graph.Graph.Watch].
	Watch(ctx context.Context, after Token) iter.Seq2[graph.Commit, error]
	// WatchSelected is [graph.Graph.WatchSelected].
	WatchSelected(context.Context, graph.WatchSelection) iter.Seq2[graph.Commit, error]
	// Backup is [graph.Graph.Backup].
	Backup(ctx context.Context, w io.Writer) (graph.BackupInfo, error)
	// Restore is [graph.Graph.Restore].
	Restore(ctx context.Context, r io.Reader, o graph.RestoreOptions) (graph.BackupInfo, error)
	// LoadBegin is [graph.Graph.BeginLoad].
	LoadBegin(context.Context, graph.LoadBegin) (graph.Load, error)
	// LoadPart is [graph.Graph.AddToLoad].
	LoadPart(context.Context, graph.LoadPart) (graph.Loaded, error)
	// LoadEnd is [graph.Graph.EndLoad].
	LoadEnd(context.Context, graph.LoadEnd) (graph.Loaded, error)
	// IndexDrop is [graph.Graph.DropIndex].
	IndexDrop(ctx context.Context, typeName, index string) error
	// TypeDrop is [graph.Graph.DropType], and TypeRename is [graph.Graph.RenameType]. The tenant's routes follow.
	TypeDrop(context.Context, graph.TypeDrop) (graph.TypeChanged, error)
	TypeRename(context.Context, graph.TypeRename) (graph.TypeChanged, error)
	// JobList is [graph.Graph.Jobs].
	JobList(context.Context) ([]graph.Job, error)
	// JobWait is [graph.Graph.WaitJob]. Once it has returned, reads show what the job did.
	JobWait(ctx context.Context, id string) (graph.Job, error)
	// JobCancel is [graph.Graph.CancelJob].
	JobCancel(ctx context.Context, id string) (graph.Job, error)
}

// CacheReport is the outcome of comparing caches with the database.
type CacheReport struct {
	// Caches counts the caches that were looked at, and Entries what was compared in them. A row that is
	// written during its comparison is passed over.
	Caches  int64 `json:"caches"`
	Entries int64 `json:"entries"`
	// Problems has up to 100 of each cache's entries that were wrong. They have been dropped.
	Problems []string `json:"problems"`
}
