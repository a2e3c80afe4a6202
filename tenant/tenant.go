// Package tenant keeps the Meta table, which says where each tenant's data lives,
// and carries the tenant of a call in its context.
package tenant

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/lazy"
	"github.com/taograph/taograph/kcv"
)

// The Meta table is the store meta of a namespace that no tenant may have. Each
// tenant is a row, so that its definition can be locked alone.
const (
	metaNamespace = "taograph"
	metaStore     = "meta"
	keyPrefix     = "tenant/"
	format        = 1
)

var validName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,31}$`)

// Spec describes a tenant to create.
type Spec struct {
	// Name is 1 to 32 lower-case letters, digits and hyphens, and starts with a letter.
	Name string `json:"name"`
	// Shards is the number of MySQL tables for each of its stores, 1 by default.
	Shards int `json:"shards,omitzero"`
	// Databases holds the mysql:// URL of a database of its own, if it is to have one.
	Databases []string `json:"databases,omitempty"`
}

// Info describes a tenant that exists.
type Info struct {
	Name      string    `json:"name"`
	Shards    int       `json:"shards"`
	Databases []string  `json:"databases"` // without passwords; empty for the main store
	Created   time.Time `json:"created"`
}

// record is a tenant's row in the Meta table.
type record struct {
	Format    int       `json:"format"`
	Shards    int       `json:"shards"`
	Databases []string  `json:"databases"`
	Created   time.Time `json:"created"`
}

// Dialer opens the database that a URL names.
type Dialer func(ctx context.Context, url string) (kcv.Backend, error)

// Registry is the tenants of one store. It is safe for concurrent use, and several
// processes may share the store.
type Registry struct {
	main      kcv.Backend
	meta      *kcv.DB
	databases *lazy.Map[kcv.Backend]
	tenants   *lazy.Map[*kcv.DB]
}

// Open opens the Meta table in main, and creates it and the default tenant if they
// are missing. dial opens the databases of tenants that have their own.
func Open(ctx context.Context, main kcv.Backend, dial Dialer) (*Registry, error) {
	meta, err := kcv.Open(ctx, main, metaNamespace, kcv.Options{})
	if err != nil {
		return nil, err
	}
	if err := meta.OpenStore(ctx, metaStore); err != nil {
		return nil, err
	}
	r := &Registry{main: main, meta: meta, databases: lazy.NewMap(dial)}
	r.tenants = lazy.NewMap(func(ctx context.Context, name string) (*kcv.DB, error) {
		rec, err := r.load(ctx, name)
		if err != nil {
			return nil, err
		}
		return r.open(ctx, name, rec)
	})
	if _, err := r.Create(ctx, Spec{Name: Default}); err != nil && !errors.Is(err, fault.Conflict) {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close closes the databases that r dialled, but not the main one.
func (r *Registry) Close() error {
	r.tenants.Close()
	var err error
	for _, b := range r.databases.Close() {
		err = errors.Join(err, b.Close())
	}
	return err
}

// DB returns the namespace of the tenant that ctx names, opening it on first use.
func (r *Registry) DB(ctx context.Context) (*kcv.DB, error) { return r.tenants.Get(ctx, From(ctx)) }

// Create adds a tenant. A name that is taken is a conflict.
func (r *Registry) Create(ctx context.Context, s Spec) (Info, error) {
	taken := fault.Conflict.Errorf("the tenant %s exists already", s.Name)
	if len(s.Databases) > 1 {
		return Info{}, fault.Invalid.Errorf("a tenant lives in one database, and %d were given", len(s.Databases))
	}
	if _, err := r.load(ctx, s.Name); !errors.Is(err, fault.NotFound) {
		return Info{}, cmp.Or(err, taken)
	}
	// The namespace comes first, so that a tenant is never listed that cannot open.
	rec := record{Format: format, Shards: cmp.Or(s.Shards, 1), Databases: s.Databases, Created: time.Now().UTC().Truncate(time.Second)}
	db, err := r.open(ctx, s.Name, rec)
	if err != nil {
		return Info{}, err
	}
	head, err := db.Head(ctx)
	if err != nil {
		return Info{}, err
	}
	data, err := json.Marshal(rec)
	if err != nil {
		return Info{}, err
	}
	row := metaRow(s.Name)
	_, err = r.meta.Write(ctx, []kcv.Row{row}, func(l *kcv.Locked) (kcv.Batch, error) {
		if h, err := l.Header(row); err != nil || h.Data != "" {
			return kcv.Batch{}, cmp.Or(err, taken)
		}
		if head.Seq > 0 {
			return kcv.Batch{}, fault.Conflict.Errorf("the database already holds data of a tenant named %s: choose another name or database", s.Name)
		}
		// The note keeps a database's password out of the log.
		change := kcv.Change{Mutation: kcv.Mutation{Row: row}, Header: kcv.Header{Data: string(data)}, Note: "created"}
		return kcv.Batch{Changes: []kcv.Change{change}}, nil
	})
	if err != nil {
		return Info{}, err
	}
	return rec.info(s.Name), nil
}

// List returns every tenant, by name.
func (r *Registry) List(ctx context.Context) ([]Info, error) {
	var infos []Info
	for c, err := range r.meta.Scan(ctx, metaStore, keyPrefix, keyPrefix+"\xff") {
		if err != nil {
			return nil, err
		}
		name := strings.TrimPrefix(c.Key, keyPrefix)
		rec, err := decode(name, c.Value)
		if err != nil {
			return nil, err
		}
		infos = append(infos, rec.info(name))
	}
	return infos, nil
}

func metaRow(name string) kcv.Row { return kcv.Row{Store: metaStore, Key: keyPrefix + name} }

func (r *Registry) load(ctx context.Context, name string) (record, error) {
	if !validName.MatchString(name) {
		return record{}, fault.Invalid.Errorf("the tenant name %s is not 1 to 32 lower-case letters, digits and hyphens, starting with a letter", fault.Quote(name))
	}
	if name == metaNamespace {
		return record{}, fault.Invalid.Errorf("the tenant name %s is reserved: choose another", name)
	}
	results, err := r.meta.Read(ctx, kcv.Query{Row: metaRow(name), Slice: kcv.Column("")})
	if err != nil {
		return record{}, err
	}
	if results[0].Header.Data == "" {
		return record{}, fault.NotFound.Errorf("there is no tenant %s: make it with taograph tenant create", name)
	}
	return decode(name, results[0].Header.Data)
}

func decode(name, data string) (rec record, err error) {
	if json.Unmarshal([]byte(data), &rec) != nil || rec.Format != format {
		return record{}, fault.Corrupt.Errorf("the entry of tenant %s in the Meta table is damaged, or needs a newer release", name)
	}
	return rec, nil
}

func (r *Registry) open(ctx context.Context, name string, rec record) (db *kcv.DB, err error) {
	backend := r.main
	if len(rec.Databases) > 0 {
		if backend, err = r.databases.Get(ctx, rec.Databases[0]); err != nil {
			return nil, err
		}
	}
	return kcv.Open(ctx, backend, name, kcv.Options{Shards: rec.Shards})
}

func (rec record) info(name string) Info {
	databases := slices.Clone(rec.Databases)
	for i, text := range databases {
		databases[i] = "(unreadable)"
		if u, err := url.Parse(text); err == nil {
			databases[i] = u.Redacted()
		}
	}
	return Info{Name: name, Shards: rec.Shards, Databases: databases, Created: rec.Created}
}

// Ping reports whether the database of the Meta table answers.
func (r *Registry) Ping(ctx context.Context) error {
	_, err := r.meta.Head(ctx)
	return err
}
