// Package taograph opens a graph store inside a Go program: on a folder with no set-up, or
// on MySQL. The calls are those of [tao.API], [tao.Admin] and [tao.Operator]; the package
// client offers the same ones on a server.
//
// Start with [Open], declare the types of edges with SchemaApply, and then add and read
// associations. A call goes to the tenant that its context names (tenant.With), or to the default one.
//
// The same data is reached in other ways through [DB.Graph], for transactions, [DB.Catalog], for a
// data catalogue, and [DB.KCV], for stores of a program's own. The package server serves a DB to others.
package taograph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/taograph/taograph/catalog"
	catalogservice "github.com/taograph/taograph/catalog/service"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/loglimit"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service"
	"github.com/taograph/taograph/tenant/meta"
)

// Options tune the cache and the log. The zero value suits most programs.
type Options = tao.Options

// DB is an open store, with the calls of the three interfaces that it embeds. It is safe for concurrent use.
type DB struct {
	tao.API
	tao.Admin
	tao.Operator

	service *service.Service
	catalog catalog.API
	backend kcv.Backend // unless it is the caller's
}

// Open opens a store, and sets it up if it is new. store is a folder, which one process
// can have open at a time, or mysql://user:password@host:port/database, which any number
// can share. [mysql.Open] lists the URL's options.
//
// A store of an older format is upgraded while it is in use, and older releases refuse it from then on: see
// [DB.Upgrade] and Options.NoUpgrade.
func Open(ctx context.Context, store string, o Options) (*DB, error) {
	o.Logger = loglimit.Wrap(o.Logger)
	backend, err := openBackend(ctx, store, o.Logger)
	if err != nil {
		return nil, err
	}
	return own(ctx, backend, o, false)
}

// OpenReplica opens a store through a replica of its main database, and never writes. The databases
// that tenants have of their own are found among o.Replicas. A write, a strong read, and a read whose token
// the replica lacks are tao.ErrUnavailable, unless a server passes them on: see server.Region.
func OpenReplica(ctx context.Context, url string, o Options) (*DB, error) {
	backend, err := dialer(o.Logger, true)(ctx, url)
	if err != nil {
		return nil, err
	}
	return own(ctx, backend, o, true)
}

func own(ctx context.Context, backend kcv.Backend, o Options, replica bool) (*DB, error) {
	db, err := openOn(ctx, backend, o, replica)
	if err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	db.backend = backend
	return db, nil
}

// OpenOn is Open for a back end that the caller has opened, and closes after the DB. Several may share
// one, each with a cache of its own.
func OpenOn(ctx context.Context, backend kcv.Backend, o Options) (*DB, error) {
	return openOn(ctx, backend, o, false)
}

func openOn(ctx context.Context, backend kcv.Backend, o Options, replica bool) (*DB, error) {
	o.Logger = loglimit.Wrap(o.Logger)
	registry, err := meta.Open(ctx, backend, dialer(o.Logger, false), meta.Options{Logger: o.Logger, MaxStaleness: o.MaxStaleness})
	if err != nil {
		return nil, fault.Reveal(err)
	}
	if err := registry.UseReplicas(ctx, meta.Replicas{URLs: o.Replicas, Dial: dialer(o.Logger, true), Only: replica}); err != nil {
		return nil, errors.Join(fmt.Errorf("a replica cannot be used: %w", err), registry.Close())
	}
	s := service.New(registry, o)
	if err := start(ctx, s, o); err != nil {
		s.Close()
		return nil, errors.Join(fault.Reveal(err), registry.Close())
	}
	return &DB{API: calls.NewAPI(s), Admin: s, Operator: s, service: s, catalog: catalogservice.New(s, o.Logger)}, nil
}

// start makes the changes to a store that opening it calls for.
func start(ctx context.Context, s *service.Service, o Options) error {
	registry := s.Registry()
	upgrades := !registry.Replica() && (!o.NoUpgrade || !registry.Shared())
	if registry.Outdated() && !registry.Replica() {
		if !upgrades {
			return fault.Invalid.Errorf("the store is in an older format, and upgrading it shuts out every process of an older release: " +
				"when you are ready for that, run taograph upgrade --store STORE")
		}
		if err := registry.Fence(ctx); err != nil {
			return fmt.Errorf("the store is in an older format, and could not be upgraded: %w", err)
		}
	}
	if o.LogRetention > 0 { // before any tenant is opened, which trims its log
		if err := registry.AskLogRetention(ctx, o.LogRetention); err != nil {
			return err
		}
	}
	if upgrades && registry.Upgrading() {
		s.ResumeUpgrade(ctx)
	}
	return nil
}

func openBackend(ctx context.Context, store string, log *slog.Logger) (kcv.Backend, error) {
	switch {
	case store == "":
		return nil, fault.Invalid.Errorf("no store was named: give a folder or mysql://user:password@host:port/database")
	// A mistyped URL or a driver's DSN must not become a folder named after a password.
	case strings.Contains(store, "://"), strings.HasPrefix(store, "mysql:"),
		strings.Contains(store, ":") && strings.Contains(store, "@"), strings.Contains(store, "@tcp("):
		return dialer(log, false)(ctx, store)
	}
	return pebble.OpenWith(store, pebble.Options{Logger: log})
}

func dialer(log *slog.Logger, replica bool) meta.Dialer {
	return func(ctx context.Context, url string) (kcv.Backend, error) {
		return mysql.OpenWith(ctx, url, mysql.Options{Replica: replica, Logger: log})
	}
}

// Service returns what runs the calls of db. It is for the packages of this module, and changes freely.
func (db *DB) Service() *service.Service { return db.service }

// Catalog returns the data catalogue. Its calls go to the tenant that their context names.
func (db *DB) Catalog() catalog.API { return db.catalog }

// Graph returns the graph of the tenant that ctx names. It stays open until db is closed or the tenant
// is deleted. Calls made on it directly are not held to the tenant's rates and stored bytes.
func (db *DB) Graph(ctx context.Context) (*graph.Graph, error) { return db.service.Graph(ctx) }

// Reader returns a reader of that graph through the cache, for one piece of work. It shows every
// write that any process has committed or, while the database is away, what the cache holds, for up
// to Options.MaxStaleness.
func (db *DB) Reader(ctx context.Context) (graph.Reader, error) { return db.service.Reader(ctx) }

// KCV returns the key-column-value namespace, in its first database, of the tenant that ctx names. A
// program may open stores of its own there. What is said of Graph holds for it too.
func (db *DB) KCV(ctx context.Context) (*kcv.DB, error) { return db.service.KCV(ctx) }

// Upgrade returns once every tenant is in the current format, as all are in a store that this release set up. Open has
// begun the work, which is stored and goes on if ctx ends. report, unless nil, is given each tenant's job as it advances.
func (db *DB) Upgrade(ctx context.Context, report func(tenantName string, j graph.Job)) error {
	if report == nil {
		report = func(string, graph.Job) {}
	}
	return db.service.Upgrade(ctx, report)
}

// Figures describes each tenant that has been used.
func (db *DB) Figures() []tao.Figures { return db.service.Figures() }

// Ping reports whether the main database answers.
func (db *DB) Ping(ctx context.Context) error { return db.service.Registry().Ping(ctx) }

// Close waits for the writes under way and closes the store.
func (db *DB) Close() error {
	db.service.Close()
	err := db.service.Registry().Close()
	if db.backend != nil {
		err = errors.Join(err, db.backend.Close())
	}
	return err
}
