package kcv

import (
	"context"
	"regexp"
	"slices"
	"sync"

	"github.com/taograph/taograph/internal/fault"
)

// MaxShards is the most tables that a store can be spread over.
const MaxShards = 256

// Options are fixed when a namespace is created. Zero values take what is
// stored, or the defaults for a new one; other values must match what is stored.
type Options struct {
	// Shards is the number of tables for each store, 1 by default. A back end
	// without tables ignores it.
	Shards int
	// Sharder picks a key's shard. The default is a fixed hash of the key.
	Sharder Sharder
	// Log, unless 0, is the [Position.Log] of a namespace that exists. Open then
	// creates nothing, and fails with ErrNotFound if that one is not there.
	Log uint64
}

// Sharder is a shard function. Its name is stored, so that data is never read
// through another function than the one that placed it.
type Sharder struct {
	Name string
	// Shard returns a number in [0, shards), always the same for the same arguments.
	Shard func(key string, shards int) int
}

// A namespace has no underscore and no word of a store's name starts with a
// digit, so namespace_store_shard can be read in only one way.
var (
	namespaceName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,31}(\$[0-9a-z]{1,2})?$`)
	storeName     = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z][a-z0-9]*)*$`)
)

const maxStoreName = 24

// DB is one namespace: its stores and its log. It is safe for concurrent use and
// holds nothing that needs closing; close its Backend.
type DB struct {
	reader
	driver Driver

	stores sync.Map // names of the opened stores

	mu        sync.Mutex
	listeners []*func(Record)
}

// Open opens a namespace of b, and creates it if it is missing. A name is 1 to
// 32 lower-case letters, digits and hyphens, and starts with a letter. A $ and one or
// two letters or digits may follow, to tell apart namespaces of one owner.
func Open(ctx context.Context, b Backend, namespace string, o Options) (*DB, error) {
	if err := checkNamespace(namespace); err != nil {
		return nil, err
	}
	switch {
	case o.Shards < 0 || o.Shards > MaxShards:
		return nil, fault.Invalid.Errorf("%d shards is not between 1 and %d", o.Shards, MaxShards)
	case (o.Sharder.Name == "") != (o.Sharder.Shard == nil):
		return nil, fault.Invalid.Errorf("a shard function needs both its Name and its Shard")
	}
	d, err := b.Open(ctx, namespace, o)
	if err != nil {
		return nil, err
	}
	return NewDB(d), nil
}

// NewDB returns the DB of a driver that is open, such as one that wraps another.
func NewDB(d Driver) *DB {
	db := &DB{driver: d}
	db.reader = reader{raw: d, db: db}
	return db
}

// Drop removes a namespace's stores and log for good. A missing one is no error,
// and a Drop that was cut off can be run again. A DB that had the namespace open
// fails with ErrNotFound from then on.
func Drop(ctx context.Context, b Backend, namespace string) error {
	if err := checkNamespace(namespace); err != nil {
		return err
	}
	return b.Drop(ctx, namespace)
}

func checkNamespace(name string) error {
	if !namespaceName.MatchString(name) {
		return fault.Invalid.Errorf("the name %s is not 1 to 32 lower-case letters, digits and hyphens, starting with a letter",
			fault.Quote(name))
	}
	return nil
}

// OpenStore makes a store usable through db, and creates it if it is missing. A
// name is up to 24 characters: lower-case words, each starting with a letter,
// joined by underscores. The name tx_log is taken by the log.
func (db *DB) OpenStore(ctx context.Context, name string) error {
	if _, ok := db.stores.Load(name); ok {
		return nil
	}
	if name == "tx_log" {
		return fault.Invalid.Errorf("the store tx_log is the log: read it with Log")
	}
	if len(name) > maxStoreName || !storeName.MatchString(name) {
		return fault.Invalid.Errorf("the store name %s is not up to %d characters of lower-case words, each starting with a letter, "+
			"joined by underscores", fault.Quote(name), maxStoreName)
	}
	if err := db.driver.OpenStore(ctx, name); err != nil {
		return err
	}
	db.stores.Store(name, true)
	return nil
}

// Stores returns, in order, the name of every store that has a row, whoever opened
// it. It may name empty ones too. The log is not among them.
func (db *DB) Stores(ctx context.Context) ([]string, error) {
	names, err := db.driver.Stores(ctx)
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "tx_log" || !storeName.MatchString(name) }), err
}

// Size returns about how many bytes the stores take, without the log.
func (db *DB) Size(ctx context.Context) (int64, error) { return db.driver.Size(ctx) }

func (db *DB) checkStore(name string) error {
	if _, ok := db.stores.Load(name); !ok {
		return fault.Invalid.Errorf("the store %s is not open: call OpenStore first", fault.Quote(name))
	}
	return nil
}

func (db *DB) checkRow(row Row) error {
	if err := db.checkStore(row.Store); err != nil {
		return err
	}
	return checkSize("key", row.Key, 1, MaxKey)
}

// Notify calls fn with the record of each commit made through db, before that
// commit returns, until stop is called. Concurrent commits may arrive out of
// order. It saves a reader of the log from reading back its own writes; fn must
// be quick and must not change the record.
func (db *DB) Notify(fn func(Record)) (stop func()) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.listeners = append(slices.Clip(db.listeners), &fn)
	return func() {
		db.mu.Lock()
		defer db.mu.Unlock()
		db.listeners = slices.DeleteFunc(slices.Clone(db.listeners), func(f *func(Record)) bool { return f == &fn })
	}
}

func (db *DB) notify(r Record) {
	db.mu.Lock()
	listeners := db.listeners
	db.mu.Unlock()
	for _, fn := range listeners {
		(*fn)(r)
	}
}
