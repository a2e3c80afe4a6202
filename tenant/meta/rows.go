package meta

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

// Each tenant and each key is a row, so that it can be locked alone. A row whose header has no data is absent.
const (
	namespace    = "taograph"
	store        = "meta"
	settingsKey  = "store"
	logKey       = "log"
	tenantPrefix = "tenant/"
	keyPrefix    = "key/"
	// format is that of the whole store, the tenants' graphs included. The rows of format 1 have the same fields.
	format = 2

	// tableLogRetention is of the table's own log. A process that is further behind reads the whole table.
	tableLogRetention = time.Hour
)

// settings is what holds for the whole store.
type settings struct {
	Format int `json:"format"`
	// Keyed is set with the first key, and for good.
	Keyed      bool          `json:"keyed,omitzero"`
	Limits     tenant.Limits `json:"limits,omitzero"`
	NodeSecret string        `json:"node_secret,omitzero"`
	// Upgrading is set from the fence until every tenant is in this format.
	Upgrading bool `json:"upgrading,omitzero"`
}

type tenantRecord struct {
	Format int `json:"format"`
	// ID tells the tenant from earlier ones of its name.
	ID       string            `json:"id"`
	State    tenant.State      `json:"state"`
	Places   []place           `json:"places"` // of its databases, by their numbers
	Created  time.Time         `json:"created"`
	Quotas   tenant.Quotas     `json:"quotas,omitzero"`
	Routes   map[string]string `json:"routes,omitempty"`
	Move     *moveRecord       `json:"move,omitzero"`
	NextSlot int               `json:"next_slot,omitzero"` // the one after that of the latest move
}

func (r tenantRecord) info(name string) tenant.Info {
	info := tenant.Info{Name: name, State: r.State, Created: r.Created, Quotas: r.Quotas, Routes: maps.Clone(r.Routes)}
	info.Move = r.Move.status()
	for _, p := range slices.Backward(r.Places) {
		info.Shards = p.Shards
		if p.URL != "" || len(r.Places) > 1 {
			info.Databases = slices.Insert(info.Databases, 0, p.shown())
		}
	}
	return info
}

type keyRecord struct {
	Format int `json:"format"`
	tenant.Key
	Hash     digest `json:"sha256"`
	TenantID string `json:"tenant_id,omitzero"`
}

type record interface {
	settings | logSettings | tenantRecord | keyRecord
}

func row(key string) kcv.Row { return kcv.Row{Store: store, Key: key} }

// decode gives the zero record for an absent row. An unknown field may be a rule that this release
// would fail to keep, so it counts as a newer format.
func decode[R record](key, data string) (r R, err error) {
	if data == "" {
		return r, nil
	}
	var version struct {
		Format int `json:"format"`
	}
	if json.Unmarshal([]byte(data), &version) == nil && version.Format > format {
		return r, fault.Invalid.Errorf("the row %s of the Meta table is stored in format %d, and this release reads up to %d: "+
			"use a newer release", key, version.Format, format)
	}
	if version.Format < 1 || json.Unmarshal([]byte(data), &r, json.RejectUnknownMembers(true)) != nil {
		return *new(R), fault.Corrupt.Errorf("the row %s of the Meta table is damaged, or needs a newer release", key)
	}
	return r, nil
}

// edit is one attempt at a change to the Meta table.
type edit struct {
	locked  *kcv.Locked
	changes []kcv.Change
}

func get[R record](e *edit, key string) (R, error) {
	h, err := e.locked.Header(row(key))
	if err != nil {
		return *new(R), err
	}
	return decode[R](key, h.Data)
}

func put[R record](e *edit, key string, r R) error {
	data, err := json.Marshal(r)
	if err != nil {
		return fault.Invalid.Errorf("it cannot be stored: %w", err)
	}
	return e.set(key, string(data))
}

// set logs a note in place of the data, which keeps the nodes' secret out of the log.
func (e *edit) set(key, data string) error {
	e.changes = append(e.changes, kcv.Change{Mutation: kcv.Mutation{Row: row(key)}, Header: kcv.Header{Data: data}, Note: "set"})
	return e.locked.Lock(row(key))
}

// update commits what fn changes, and returns once this process goes by it.
func (r *Registry) update(ctx context.Context, keys []string, fn func(*edit) error) error {
	rows := make([]kcv.Row, len(keys))
	for i, key := range keys {
		rows[i] = row(key)
	}
	_, err := r.db.Write(ctx, rows, func(l *kcv.Locked) (kcv.Batch, error) {
		e := &edit{locked: l}
		err := fn(e)
		return kcv.Batch{Changes: e.changes}, err
	})
	if err == nil {
		_ = r.refresh(ctx, 0)                                     // the change stands, and the next poll brings it
		_ = r.db.Trim(ctx, r.clock.Now().Add(-tableLogRetention)) // the next change tries again
	}
	return err
}

// timestamp is t as the table stores it.
func timestamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
