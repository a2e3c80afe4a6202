// Package pebble is the embedded back end of kcv: a folder, used by one process
// at a time, that syncs every commit to disk before acknowledging it.
package pebble

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Backend is an open folder. It implements kcv.Backend.
type Backend struct {
	db *pebble.DB

	// life is held for reading by every use of db, which panics once closed.
	life   sync.RWMutex
	closed bool

	snapshots sync.Map // the open ones, as keys

	mu      sync.Mutex
	drivers map[string]*driver
}

var errClosed = fault.Unavailable.Errorf("the store is closed")

// Open opens the store in dir, and creates it if dir is missing or empty.
func Open(dir string) (*Backend, error) {
	if err := checkFolder(dir); err != nil {
		return nil, err
	}
	o := &pebble.Options{
		// Named, not "newest", so that upgrading the library never changes the files.
		FormatMajorVersion: pebble.FormatColumnarBlocks,
		CacheSize:          32 << 20,
		MemTableSize:       16 << 20,
		Logger:             logger{},
	}
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	db, err := pebble.Open(dir, o)
	if errors.Is(err, syscall.EAGAIN) {
		return nil, fault.Unavailable.Errorf("the store in %s is in use by another process: stop it or, if it is a server, talk to that server", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", dir, err)
	}
	return &Backend{db: db, drivers: map[string]*driver{}}, nil
}

// checkFolder keeps a mistyped path from strewing files among somebody's own.
func checkFolder(dir string) error {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fault.Invalid.Errorf("%s cannot hold a store: %w", dir, err)
	}
	if _, err := os.Stat(filepath.Join(dir, "LOCK")); err == nil {
		return nil
	}
	for _, f := range files {
		if name := f.Name(); name[0] != '.' && name != "lost+found" {
			return fault.Invalid.Errorf("the folder %s holds other files and no store: name an empty or new folder", dir)
		}
	}
	return nil
}

// Open implements kcv.Backend. The embedded store has no shards, and ignores o.
func (b *Backend) Open(ctx context.Context, namespace string, _ kcv.Options) (kcv.Driver, error) {
	var d *driver
	err := b.use(ctx, func() error {
		b.mu.Lock()
		defer b.mu.Unlock()
		if d = b.drivers[namespace]; d != nil {
			return nil
		}
		d = &driver{reader: reader{b, b.db, namespace}, turn: make(chan struct{}, 1)}
		if err := d.createLog(); err != nil {
			return err
		}
		b.drivers[namespace] = d
		return nil
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

// use runs fn while the store is sure to stay open. Calls must not nest.
func (b *Backend) use(ctx context.Context, fn func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	b.life.RLock()
	defer b.life.RUnlock()
	if b.closed {
		return errClosed
	}
	return fn()
}

// Close waits for the calls under way and closes the store.
func (b *Backend) Close() error {
	b.life.Lock()
	defer b.life.Unlock()
	if b.closed {
		return nil
	}
	b.closed = true
	var err error
	for s := range b.snapshots.Range {
		err = errors.Join(err, s.(*pebble.Snapshot).Close())
	}
	return errors.Join(err, b.db.Close())
}

// logger drops Pebble's routine news, which would clutter a command's output.
type logger struct{}

func (logger) Infof(string, ...any) {}

func (logger) Errorf(format string, args ...any) {
	slog.Error("embedded store", "error", fmt.Sprintf(format, args...))
}

// Fatalf must not return: Pebble calls it when it cannot tell what is on disk.
func (logger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
