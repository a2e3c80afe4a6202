package meta

import (
	"cmp"
	"context"
	"time"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

const (
	maxQueries       = 10_000
	defaultEdgeQueue = 1000
)

// EdgeQueue returns the limit of that name, without the database.
func (r *Registry) EdgeQueue() int {
	return int(cmp.Or(r.view.Load().Limits.EdgeQueue, defaultEdgeQueue))
}

// Limits returns those in force for the main database.
func (r *Registry) Limits(ctx context.Context) (tenant.Limits, error) {
	if err := r.refresh(ctx, 0); err != nil {
		return tenant.Limits{}, err
	}
	return r.inForce(), nil
}

func (r *Registry) inForce() tenant.Limits {
	var l kcv.Limits
	if pool, ok := r.main.(kcv.Pooled); ok {
		l = pool.Limits()
		r.tuning.Lock()
		l.Queries = cmp.Or(int(r.view.Load().Limits.Queries), r.caps[""])
		r.tuning.Unlock()
	}
	retention, _ := r.LogRetention()
	return tenant.Limits{
		Queries: int64(l.Queries), Queue: int64(l.Queue), WaitMillis: l.Wait.Milliseconds(), EdgeQueue: int64(r.EdgeQueue()),
		LogRetentionMillis: retention.Milliseconds(),
	}
}

// SetLimits changes the limits, and returns them as Limits does.
func (r *Registry) SetLimits(ctx context.Context, c tenant.LimitsChange) (tenant.Limits, error) {
	err := r.update(ctx, []string{settingsKey, logKey}, func(e *edit) error {
		s, err := get[settings](e, settingsKey)
		err = cmp.Or(err,
			assign(&s.Limits.Queries, c.Queries, "queries", kcv.MinQueries, maxQueries),
			assign(&s.Limits.Queue, c.Queue, "queue", 1, 1e6),
			assign(&s.Limits.WaitMillis, c.WaitMillis, "wait_ms", 1, 60_000),
			assign(&s.Limits.EdgeQueue, c.EdgeQueue, "edge_queue", 1, 1e6),
			e.setLogRetention(c.LogRetentionMillis),
		)
		if err != nil {
			return err
		}
		s.Format = format
		return put(e, settingsKey, s)
	})
	if err != nil {
		return tenant.Limits{}, err
	}
	return r.inForce(), nil
}

func (r *Registry) tuneAll() {
	r.tune("", r.main)
	for url, b := range r.databases.All() {
		r.tune(url, b)
	}
	for url, b := range r.replicas.Load().backends.All() {
		r.tune(url, b)
	}
}

// tune gives a database the limits, and its tenants their shares. The main one has no URL.
func (r *Registry) tune(url string, b kcv.Backend) {
	pool, ok := b.(kcv.Pooled)
	if !ok {
		return
	}
	r.tuning.Lock()
	defer r.tuning.Unlock()
	v := r.view.Load()
	if r.caps[url] == 0 {
		r.caps[url] = pool.Limits().Queries
	}
	queries := max(kcv.MinQueries, cmp.Or(int(v.Limits.Queries), r.caps[url])/int(max(1, r.nodes.Load())))
	pool.SetLimits(kcv.Limits{Queries: queries, Queue: int(v.Limits.Queue), Wait: time.Duration(v.Limits.WaitMillis) * time.Millisecond})
	for name, e := range v.tenants {
		for _, p := range e.Places {
			if e.State != tenant.Deleting && p.URL == url {
				pool.SetShare(p.namespace(name), int(e.Quotas.Connections))
			}
		}
	}
}
