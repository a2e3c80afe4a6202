package meta

import (
	"cmp"
	"context"
	"slices"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

// Outdated reports whether the store is in an older format, and has not been fenced.
func (r *Registry) Outdated() bool { return r.view.Load().tenants[tenant.Default].Format < format }

// Upgrading reports whether the store has been fenced, and may still have tenants in an older format.
func (r *Registry) Upgrading() bool { return r.view.Load().Upgrading }

// Shared reports whether other processes may have the store open.
func (r *Registry) Shared() bool {
	_, pooled := r.main.(kcv.Pooled)
	return pooled
}

// Fence stores every row of an outdated table in this format, in one commit. An older release then opens nothing. One
// that is running can neither read the table nor change it, and leaves its cluster. It can still use the tenants that it
// knows, until their graphs are fenced too.
func (r *Registry) Fence(ctx context.Context) error {
	if !r.Outdated() {
		return nil
	}
	v := r.view.Load()
	var tenants, keys []string
	for name, e := range v.tenants {
		if e.err == nil {
			tenants = append(tenants, tenantPrefix+name)
		}
	}
	for id := range v.keys {
		keys = append(keys, keyPrefix+id)
	}
	return r.update(ctx, slices.Concat(tenants, keys, []string{settingsKey}), func(e *edit) error {
		first, err := get[tenantRecord](e, tenantPrefix+tenant.Default)
		if err != nil || first.Format == format { // by another process
			return err
		}
		s, err := get[settings](e, settingsKey)
		s.Format = format
		s.Upgrading = true
		return cmp.Or(
			err,
			put(e, settingsKey, s),
			rewrite(e, tenants, func(rec *tenantRecord) *int { return &rec.Format }),
			rewrite(e, keys, func(rec *keyRecord) *int { return &rec.Format }),
		)
	})
}

// rewrite stores in this format those of some rows that still exist.
func rewrite[R record](e *edit, keys []string, formatOf func(*R) *int) error {
	for _, key := range keys {
		rec, err := get[R](e, key)
		if stored := formatOf(&rec); err == nil && *stored != 0 {
			*stored = format
			err = put(e, key, rec)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// EndUpgrade records that every tenant is in this format.
func (r *Registry) EndUpgrade(ctx context.Context) error {
	if !r.Upgrading() {
		return nil
	}
	return r.update(ctx, []string{settingsKey}, func(e *edit) error {
		s, err := get[settings](e, settingsKey)
		if err != nil || !s.Upgrading {
			return err
		}
		s.Upgrading = false
		return put(e, settingsKey, s)
	})
}
