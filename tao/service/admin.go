package service

import (
	"context"
	"io"
	"iter"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/quota"
)

// maxWatchers is for one tenant in one process.
const maxWatchers = 100

// Graph returns the graph of the tenant that ctx names.
func (s *Service) Graph(ctx context.Context) (*graph.Graph, error) {
	e, err := s.admit(ctx, quota.Cost{Inspects: true})
	if err != nil {
		return nil, err
	}
	return e.graph, nil
}

// KCV returns the tenant's namespace in its first database.
func (s *Service) KCV(ctx context.Context) (*kcv.DB, error) {
	e, err := s.admit(ctx, quota.Cost{Inspects: true})
	if err != nil {
		return nil, err
	}
	return e.home.db, nil
}

// Reader may read through the cache, but shows every write that has returned.
func (s *Service) Reader(ctx context.Context) (graph.Reader, error) {
	e, err := s.admit(ctx, quota.Cost{Inspects: true})
	if err != nil {
		return graph.Reader{}, err
	}
	if !e.cached {
		return graph.NewReader(e.unexpired(metered{Source: stored{e}, meter: e.meter}), e.types.View()), nil
	}
	err = e.eachTailer(func(p *part) error { return p.tailer.Freshen(ctx) })
	return graph.NewReader(e.unexpired(metered{Source: e.cache, meter: e.meter}), e.types.View()), err
}

func streamOf[T any](
	ctx context.Context, s *Service, c quota.Cost, open func(context.Context, *engine) iter.Seq2[T, error],
) iter.Seq2[T, error] {
	e, err := s.admit(ctx, c)
	if err != nil {
		return func(yield func(T, error) bool) { yield(*new(T), err) }
	}
	return func(yield func(T, error) bool) {
		ctx, end := e.begin(ctx)
		defer end()
		open(ctx, e)(yield)
	}
}

func onGraph[T any](ctx context.Context, s *Service, c quota.Cost, fn func(*graph.Graph, context.Context) (T, error)) (T, error) {
	e, err := s.admit(ctx, c)
	if err != nil {
		return *new(T), err
	}
	ctx, end := e.begin(ctx)
	defer end()
	return fn(e.graph, ctx)
}

// Usage implements [tao.Admin]. It answers a tenant that is past its quotas too, which is when it matters.
func (s *Service) Usage(ctx context.Context) (tenant.Usage, error) {
	e, err := s.admit(ctx, quota.Cost{Inspects: true})
	if err == nil {
		err = e.size.refresh(ctx)
	}
	if err != nil {
		return tenant.Usage{}, err
	}
	u, c := e.meter.Usage(), e.figures()
	u.Tenant, u.CacheBytes, u.Hits, u.Misses = s.registry.Info(e.name), int64(c.CacheBytes), int64(c.Hits), int64(c.Misses)
	return u, nil
}

// SchemaApply implements [tao.Admin].
func (s *Service) SchemaApply(ctx context.Context, schema graph.Schema) (changes []string, err error) {
	return onGraph(ctx, s, oneWrite, func(g *graph.Graph, ctx context.Context) ([]string, error) { return g.ApplySchema(ctx, schema) })
}

// SchemaGet implements [tao.Admin].
func (s *Service) SchemaGet(ctx context.Context) (graph.Schema, error) {
	return onGraph(ctx, s, inspection, (*graph.Graph).Schema)
}

// Stats implements [tao.Admin].
func (s *Service) Stats(ctx context.Context) (graph.Stats, error) {
	return onGraph(ctx, s, inspection, (*graph.Graph).Stats)
}

// Check implements [tao.Admin].
func (s *Service) Check(ctx context.Context) (graph.Report, error) {
	return onGraph(ctx, s, inspection, (*graph.Graph).Check)
}

// ExportEdges implements [tao.Admin].
func (s *Service) ExportEdges(ctx context.Context, edgeType string) iter.Seq2[tao.Assoc, error] {
	return s.ExportSelectedEdges(ctx, graph.EdgeSelection{Type: edgeType})
}

// ExportSelectedEdges implements [tao.Admin].
func (s *Service) ExportSelectedEdges(ctx context.Context, which graph.EdgeSelection) iter.Seq2[tao.Assoc, error] {
	return streamOf(ctx, s, inspection, func(ctx context.Context, e *engine) iter.Seq2[tao.Assoc, error] {
		return e.graph.SelectedEdges(ctx, which)
	})
}

// ExportGraph implements [tao.Admin].
func (s *Service) ExportGraph(ctx context.Context) iter.Seq2[graph.Element, error] {
	return streamOf(ctx, s, inspection, func(ctx context.Context, e *engine) iter.Seq2[graph.Element, error] {
		return e.graph.Elements(ctx)
	})
}

// ExportGraphWithTags implements [tao.Admin].
func (s *Service) ExportGraphWithTags(ctx context.Context) iter.Seq2[graph.Element, error] {
	return streamOf(ctx, s, inspection, func(ctx context.Context, e *engine) iter.Seq2[graph.Element, error] {
		return e.graph.TaggedElements(ctx)
	})
}

// ObjectExport implements [tao.Admin].
func (s *Service) ObjectExport(ctx context.Context, id string) iter.Seq2[graph.Element, error] {
	return streamOf(ctx, s, inspection, func(ctx context.Context, e *engine) iter.Seq2[graph.Element, error] {
		return e.graph.Held(ctx, id)
	})
}

// ObjectExportWithPrivate implements [tao.Admin].
func (s *Service) ObjectExportWithPrivate(ctx context.Context, id string) iter.Seq2[graph.Element, error] {
	return streamOf(ctx, s, inspection, func(ctx context.Context, e *engine) iter.Seq2[graph.Element, error] {
		return e.graph.HeldWithPrivate(ctx, id)
	})
}

// Watch implements [tao.Admin].
func (s *Service) Watch(ctx context.Context, after tao.Token) iter.Seq2[graph.Commit, error] {
	return s.WatchSelected(ctx, graph.WatchSelection{After: after})
}

// WatchSelected implements [tao.Admin].
func (s *Service) WatchSelected(ctx context.Context, which graph.WatchSelection) iter.Seq2[graph.Commit, error] {
	return graph.CloneCommits(s.WatchShared(ctx, which))
}

// WatchShared is WatchSelected for a caller that changes nothing in a commit: see [graph.Graph.WatchShared].
func (s *Service) WatchShared(ctx context.Context, which graph.WatchSelection) iter.Seq2[graph.Commit, error] {
	return streamOf(ctx, s, oneRead, func(ctx context.Context, e *engine) iter.Seq2[graph.Commit, error] {
		return func(yield func(graph.Commit, error) bool) {
			defer e.watchers.Add(-1)
			if e.watchers.Add(1) > maxWatchers {
				yield(graph.Commit{}, fault.Overloaded.Refuse(fault.ByQueue, time.Second,
					"the tenant %s has reached the limit of %d watches here: end some", e.name, maxWatchers))
				return
			}
			for c, err := range e.graph.WatchShared(ctx, which) {
				e.payForRead(memory.From(ctx)) // as it goes, since it may go on for days
				if closed := e.meter.Closed(); closed != nil {
					c, err = graph.Commit{}, closed
				}
				if !yield(c, err) || err != nil {
					return
				}
			}
		}
	})
}

// Backup implements [tao.Admin].
func (s *Service) Backup(ctx context.Context, w io.Writer) (graph.BackupInfo, error) {
	return onGraph(ctx, s, inspection, func(g *graph.Graph, ctx context.Context) (graph.BackupInfo, error) { return g.Backup(ctx, w) })
}

// Restore implements [tao.Admin].
func (s *Service) Restore(ctx context.Context, r io.Reader, o graph.RestoreOptions) (graph.BackupInfo, error) {
	e, err := s.admit(ctx, growth)
	if err != nil {
		return graph.BackupInfo{}, err
	}
	ctx, end := e.begin(ctx)
	defer end()
	if err := memory.From(ctx).Take(ctx, restoreBytes); err != nil {
		return graph.BackupInfo{}, err
	}
	// It takes no more, since a refusal halfway would leave the tenant out of service.
	info, err := e.graph.Restore(memory.With(ctx, nil), e.meter.Upload(r), o)
	e.meter.Owe(quota.Cost{Writes: quota.ForBytes(int(info.Bytes))})
	if err == nil && e.catchUp(ctx) != nil {
		e.home.tailer.Flush()
	}
	return info, err
}

// IndexDrop implements [tao.Admin].
func (s *Service) IndexDrop(ctx context.Context, typeName, index string) error {
	e, err := s.admit(ctx, oneWrite)
	if err != nil {
		return err
	}
	return e.graph.DropIndex(ctx, typeName, index)
}

// JobList implements [tao.Admin].
func (s *Service) JobList(ctx context.Context) ([]graph.Job, error) {
	return onGraph(ctx, s, inspection, (*graph.Graph).Jobs)
}

// JobWait implements [tao.Admin].
func (s *Service) JobWait(ctx context.Context, id string) (graph.Job, error) {
	e, err := s.admit(ctx, inspection)
	if err != nil {
		return graph.Job{}, err
	}
	job, err := e.graph.WaitJob(ctx, id)
	if err == nil { // another process may have run it
		err = e.catchUp(ctx)
	}
	return job, err
}

// JobCancel implements [tao.Admin].
func (s *Service) JobCancel(ctx context.Context, id string) (graph.Job, error) {
	return onGraph(ctx, s, oneWrite, func(g *graph.Graph, ctx context.Context) (graph.Job, error) { return g.CancelJob(ctx, id) })
}
