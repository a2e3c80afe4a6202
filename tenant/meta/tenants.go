package meta

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/dburl"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

// Create adds a tenant. A name that is taken is a conflict.
func (r *Registry) Create(ctx context.Context, s tenant.Spec) (tenant.Info, error) {
	taken := fault.Conflict.Errorf("the tenant %s exists already", s.Name)
	if err := cmp.Or(checkName(s.Name), r.refresh(ctx, 0)); err != nil {
		return tenant.Info{}, err
	}
	if e, exists := r.view.Load().tenants[s.Name]; e.State == tenant.Deleting {
		return tenant.Info{}, fault.Conflict.Errorf("%w", beingDeleted(s.Name))
	} else if exists {
		return tenant.Info{}, taken
	}
	// The namespaces come first, so that a tenant is never listed that cannot open.
	rec := tenantRecord{Format: format, ID: rand.Text(), State: tenant.Active, Created: timestamp(r.clock.Now())}
	if len(s.Databases) == 0 {
		s.Databases = []string{tenant.MainDatabase}
	}
	if len(s.Databases) > maxDatabases {
		return tenant.Info{}, errManyDatabases
	}
	for _, url := range s.Databases {
		if err := checkNoPassword(url); err != nil { // before any tables are made
			return tenant.Info{}, err
		}
	}
	var occupied error
	for _, url := range s.Databases {
		p, used, err := r.makePlace(ctx, s.Name, rec, url, s.Shards)
		if err != nil {
			return tenant.Info{}, err
		}
		rec.Places = append(rec.Places, p)
		occupied = cmp.Or(occupied, used)
	}
	key := tenantPrefix + s.Name
	err := r.update(ctx, []string{key}, func(e *edit) error {
		if old, err := get[tenantRecord](e, key); err != nil || old.ID != "" {
			return cmp.Or(err, taken)
		}
		return cmp.Or(occupied, put(e, key, rec))
	})
	if err != nil {
		return tenant.Info{}, err
	}
	return rec.info(s.Name), nil
}

// List returns every tenant, by name.
func (r *Registry) List(ctx context.Context) ([]tenant.Info, error) {
	if err := r.refresh(ctx, 0); err != nil {
		return nil, err
	}
	for _, e := range r.view.Load().tenants {
		if e.err != nil {
			return nil, e.err
		}
	}
	return r.Known(), nil
}

// Known is List without the database.
func (r *Registry) Known() (infos []tenant.Info) {
	v := r.view.Load()
	for _, name := range slices.Sorted(maps.Keys(v.tenants)) {
		infos = append(infos, v.tenants[name].info(name))
	}
	return infos
}

// Info describes a tenant that r knows.
func (r *Registry) Info(name string) tenant.Info { return r.view.Load().tenants[name].info(name) }

// Set changes a tenant's quotas.
func (r *Registry) Set(ctx context.Context, c tenant.Change) (tenant.Info, error) {
	return r.change(ctx, c.Name, func(rec *tenantRecord) error {
		q := &rec.Quotas
		return cmp.Or(
			assign(&q.ReadsPerSecond, c.ReadsPerSecond, "reads_per_second", 1, 1e9),
			assign(&q.WritesPerSecond, c.WritesPerSecond, "writes_per_second", 1, 1e9),
			assign(&q.StoredBytes, c.StoredBytes, "stored_bytes", 1, 1<<60),
			assign(&q.Connections, c.Connections, "connections", 2, maxQueries),
			assign(&q.CacheBytes, c.CacheBytes, "cache_bytes", 1, 1<<60),
		)
	})
}

// assign takes a new value that is zero or within bounds, and leaves the old one for nil.
func assign(old, given *int64, name string, low, high int64) error {
	if given == nil {
		return nil
	}
	if *given != 0 && (*given < low || *given > high) {
		return fault.Invalid.Errorf("%s is %d, and must be from %d to %d, or 0 to unset it", name, *given, low, high)
	}
	*old = *given
	return nil
}

// SetState suspends a tenant, or makes it active.
func (r *Registry) SetState(ctx context.Context, name string, state tenant.State) (tenant.Info, error) {
	return r.change(ctx, name, func(rec *tenantRecord) error {
		rec.State = state
		return nil
	})
}

func (r *Registry) change(ctx context.Context, name string, fn func(*tenantRecord) error) (info tenant.Info, err error) {
	if err := checkName(name); err != nil {
		return info, err
	}
	err = r.update(ctx, []string{tenantPrefix + name}, func(e *edit) error {
		rec, err := e.existing(name)
		if err == nil {
			err = fn(&rec)
		}
		if err != nil {
			return err
		}
		if rec.Move != nil && !rec.Move.running() { // whose destination is now only shown
			rec.Move.To.URL = dburl.WithoutPassword(rec.Move.To.URL)
		}
		info = rec.info(name)
		return put(e, tenantPrefix+name, rec)
	})
	if err != nil {
		return tenant.Info{}, err
	}
	return info, nil
}

// existing returns a tenant that exists and is not being deleted.
func (e *edit) existing(name string) (tenantRecord, error) {
	rec, err := get[tenantRecord](e, tenantPrefix+name)
	switch {
	case err != nil:
		return rec, err
	case rec.ID == "":
		return rec, noTenant(name)
	case rec.State == tenant.Deleting:
		return rec, beingDeleted(name)
	}
	return rec, nil
}

// Delete removes a tenant with its data and its keys. If it is cut off, running it again finishes it.
func (r *Registry) Delete(ctx context.Context, name string) error {
	if name == tenant.Default {
		return fault.Invalid.Errorf("the tenant %s always exists: suspend it instead", name)
	}
	_, marking := r.SetState(ctx, name, tenant.Deleting)
	if marking != nil && !errors.Is(marking, fault.NotFound) {
		return marking
	}
	if err := r.refresh(ctx, 0); err != nil {
		return unfinished(name, err)
	}
	deleting := r.view.Load().tenants[name]
	if deleting.State != tenant.Deleting {
		return marking
	}
	return unfinished(name, r.remove(ctx, name, deleting.tenantRecord))
}

func unfinished(name string, err error) error {
	if err == nil {
		return nil
	}
	return fault.OutcomeUnknown.Errorf("the deletion of tenant %s may be unfinished, so run it again: %w", name, err)
}

func (r *Registry) remove(ctx context.Context, name string, rec tenantRecord) error {
	backends := make([]kcv.Backend, len(rec.Places))
	shared := false
	for i, p := range rec.Places {
		var err error
		if backends[i], err = r.backend(ctx, p.URL); err != nil {
			return err
		}
		_, pooled := backends[i].(kcv.Pooled)
		shared = shared || pooled
	}
	// Other processes get the time to let go of the tables, before those go and the name is free.
	if shared && !clock.Sleep(ctx, r.clock, 2*pollInterval) {
		return ctx.Err()
	}
	// Another caller may have finished meanwhile, and the tables be a new tenant's.
	if err := r.refresh(ctx, 0); err != nil || r.view.Load().tenants[name].ID != rec.ID {
		return err
	}
	if rec.Move.running() {
		if err := r.dropSpare(ctx, name, rec.Move); err != nil {
			return err
		}
	}
	for i, p := range rec.Places {
		if err := kcv.Drop(ctx, backends[i], p.namespace(name)); err != nil {
			return err
		}
	}
	keys := []string{tenantPrefix + name}
	for id, k := range r.view.Load().keys {
		if k.TenantID == rec.ID {
			keys = append(keys, keyPrefix+id)
		}
	}
	return r.update(ctx, keys, func(e *edit) error {
		if current, err := get[tenantRecord](e, keys[0]); err != nil || current.ID != rec.ID {
			return err
		}
		return e.erase(keys)
	})
}

func (e *edit) erase(keys []string) (err error) {
	for _, key := range keys {
		err = cmp.Or(err, e.set(key, ""))
	}
	return err
}
