package meta

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/taograph/taograph/internal/dburl"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/lazy"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
)

// maxDatabases is for one tenant. A token has a position for each.
const maxDatabases = 64

var errManyDatabases = fault.Invalid.Errorf("a tenant has at most %d databases", maxDatabases)

// place is where one of a tenant's databases lies: a namespace, with a log of its own.
type place struct {
	URL string `json:"url,omitzero"` // empty for the main database
	// Slot keeps apart a tenant's namespaces, several of which may share a database.
	Slot   int `json:"slot,omitzero"`
	Shards int `json:"shards"`
	// Log is the id of its log, by which its replicas are known.
	Log uint64 `json:"log"`
}

// slots is how many two characters can name.
const slots = 36 * 36

// freeSlot passes over the slots that moves have left, where a process that slept through them might look.
func (rec tenantRecord) freeSlot() int {
	used := rec.Places
	if rec.Move.running() {
		used = append(slices.Clip(used), rec.Move.From, rec.Move.To)
	}
	slot := rec.NextSlot
	for slices.ContainsFunc(used, func(p place) bool { return p.Slot == slot }) {
		slot = (slot + 1) % slots
	}
	return slot
}

func (p place) namespace(tenantName string) string {
	if p.Slot == 0 {
		return tenantName
	}
	return tenantName + "$" + strconv.FormatInt(int64(p.Slot), 36)
}

// shown is the URL without its password.
func (p place) shown() string {
	if p.URL == "" {
		return tenant.MainDatabase
	}
	return dburl.Redacted(p.URL)
}

// checkNoPassword keeps passwords out of the Meta table, and so out of its dumps and replicas.
func checkNoPassword(url string) error {
	if dburl.HasPassword(url) {
		return fault.Invalid.Errorf("the URL of a tenant's database is stored, so it may hold no password: " +
			"put that in a file on every server, and add ?password_file=PATH")
	}
	return nil
}

// warnOfPasswords names those that an earlier release stored.
func (r *Registry) warnOfPasswords() {
	for name, e := range r.view.Load().tenants {
		for number, p := range e.Places {
			if dburl.HasPassword(p.URL) {
				r.log.Warn("the Meta table holds a database's password: "+
					"remove it with taograph tenant move NAME --repoint --number N --database URL?password_file=PATH",
					"tenant", name, "number", number)
			}
		}
		if e.Move != nil && dburl.HasPassword(e.Move.To.URL) && !slices.Contains(e.Places, e.Move.To) {
			r.log.Warn("the record of a move holds a database's password: "+
				"once the move has ended, any repointing or taograph tenant set removes it", "tenant", name)
		}
	}
}

// makePlace creates a further namespace for a tenant. occupied is the error to give if that is to be
// the tenant's, should it have had a commit.
func (r *Registry) makePlace(ctx context.Context, name string, rec tenantRecord, url string, shards int) (p place, occupied, _ error) {
	if r.Replica() {
		return p, nil, fault.Unavailable.Errorf("the store is a replica, and takes no writes: make this call in the primary region")
	}
	if url == "" {
		return p, nil, fault.Invalid.Errorf("a database is missing: give a mysql:// URL, or %s", tenant.MainDatabase)
	}
	p = place{URL: url, Shards: cmp.Or(shards, 1)}
	if url == tenant.MainDatabase {
		p.URL = ""
	}
	if err := checkNoPassword(url); err != nil {
		return p, nil, err
	}
	p.Slot = rec.freeSlot()
	backend, err := r.backend(ctx, p.URL)
	if err != nil {
		return p, nil, err
	}
	db, err := kcv.Open(ctx, backend, p.namespace(name), kcv.Options{Shards: p.Shards})
	if err != nil {
		return p, nil, err
	}
	head, err := db.Head(ctx)
	p.Log = head.Log
	if head.Seq > 0 {
		occupied = fault.Conflict.Errorf("the database already holds data of a tenant named %s: choose another name or database", name)
	}
	return p, occupied, err
}

// Extend gives a tenant one more database.
func (r *Registry) Extend(ctx context.Context, x tenant.Extension) (tenant.Info, error) {
	if _, err := r.OpenTenant(ctx, x.Name); err != nil {
		return tenant.Info{}, err
	}
	was := r.view.Load().tenants[x.Name].tenantRecord
	if len(was.Places) == 0 {
		return tenant.Info{}, noTenant(x.Name)
	} else if len(was.Places) == maxDatabases {
		return tenant.Info{}, errManyDatabases
	}
	p, occupied, err := r.makePlace(ctx, x.Name, was, x.Database, cmp.Or(x.Shards, was.Places[0].Shards))
	if err = cmp.Or(err, occupied); err != nil {
		return tenant.Info{}, err
	}
	return r.change(ctx, x.Name, func(rec *tenantRecord) error {
		if !slices.Equal(rec.Places, was.Places) || rec.NextSlot != was.NextSlot {
			return errPlacesChanged(x.Name)
		}
		rec.Places = append(rec.Places, p)
		return nil
	})
}

func errPlacesChanged(name string) error {
	return fault.Conflict.Errorf("the databases of the tenant %s changed meanwhile: look at them, and try again", name)
}

// Databases is those of one tenant. It implements graph.Databases.
type Databases struct {
	registry *Registry
	name, id string
	open     *lazy.Map[*kcv.DB] // by number
}

func (r *Registry) databasesOf(name, id string) *Databases {
	d := &Databases{registry: r, name: name, id: id}
	d.open = lazy.NewMap(d.load)
	return d
}

// record is empty once the tenant is gone.
func (d *Databases) record() tenantRecord {
	if e := d.registry.view.Load().tenants[d.name]; e.ID == d.id && e.State != tenant.Deleting {
		return e.tenantRecord
	}
	return tenantRecord{}
}

func (d *Databases) places() []place { return d.record().Places }

// Count returns how many there are, by the Meta table as it is now.
func (d *Databases) Count(ctx context.Context) (int, error) {
	err := d.registry.refresh(ctx, 0)
	if err == nil && len(d.places()) == 0 {
		err = beingDeleted(d.name)
	}
	return len(d.places()), err
}

// Open returns the database of that number, and the same DB each time, wherever it moves.
func (d *Databases) Open(ctx context.Context, n int) (*kcv.DB, error) {
	return d.open.Get(ctx, strconv.Itoa(n))
}

func (d *Databases) load(ctx context.Context, number string) (*kcv.DB, error) {
	n, _ := strconv.Atoi(number) // which Open wrote
	if n >= len(d.places()) {
		if _, err := d.Count(ctx); err != nil {
			return nil, err
		}
	}
	if n >= len(d.places()) {
		return nil, fault.Invalid.Errorf("the tenant %s has no database %d", d.name, n)
	}
	m := &movableDriver{Databases: d, number: n, changing: make(chan struct{}, 1)}
	if _, err := m.current(ctx); err != nil {
		return nil, err
	}
	return kcv.NewDB(m), nil
}

// Load is what the tenant asks of its databases' connections.
func (d *Databases) Load() (sum kcv.Load) {
	for _, p := range d.places() {
		backend, _ := d.registry.databases.Peek(p.URL)
		if p.URL == "" {
			backend = d.registry.main
		}
		if pool, ok := backend.(kcv.Pooled); ok {
			l := pool.Load(p.namespace(d.name))
			sum.Queries += l.Queries
			sum.Retries += l.Retries
			sum.Running += l.Running
			sum.Waiting += l.Waiting
		}
	}
	return sum
}
