// Package pebble is the embedded back end of kcv: a folder, used by one process
// at a time, that syncs every commit to disk before acknowledging it.
package pebble

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/loglimit"
	"github.com/taograph/taograph/kcv"
)

// Backend is an open folder. It implements kcv.Backend.
type Backend struct {
	db *pebble.DB

	// life is held for reading by every use of db, which panics once closed.
	life   sync.RWMutex
	closed bool

	snapshots sync.Map // the open ones, as keys

	mu      sync.Mutex // guards drivers among those who hold life for reading
	drivers map[string]*driver
}

var errClosed = fault.Unavailable.Errorf("the store is closed")

// Options are for OpenWith.
type Options struct {
	// Logger hears of trouble in the background: slog.Default() if nil.
	Logger *slog.Logger
}

// Open opens the store in dir, and creates it if dir is missing or empty.
func Open(dir string) (*Backend, error) { return OpenWith(dir, Options{}) }

// OpenWith is Open with options.
func OpenWith(dir string, options Options) (*Backend, error) {
	marked, err := checkFormat(dir)
	if err == nil && !marked {
		err = checkFolder(dir)
	}
	if err != nil {
		return nil, err
	}
	o := &pebble.Options{
		// Named, not "newest", so that upgrading the library never changes the files.
		FormatMajorVersion: pebble.FormatColumnarBlocks,
		CacheSize:          32 << 20,
		MemTableSize:       16 << 20,
		Logger:             logger{loglimit.Wrap(options.Logger)},
	}
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	db, err := pebble.Open(dir, o)
	if errors.Is(err, syscall.EAGAIN) {
		return nil, fault.Unavailable.Errorf("the store in %s is in use by another process: stop it or, if it is a server, talk to that server", dir)
	}
	if err == nil && !marked {
		if err = mark(dir); err != nil {
			err = errors.Join(err, db.Close())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", dir, err)
	}
	return &Backend{db: db, drivers: map[string]*driver{}}, nil
}

// Open implements kcv.Backend. The embedded store has no shards.
func (b *Backend) Open(ctx context.Context, namespace string, o kcv.Options) (kcv.Driver, error) {
	var d *driver
	err := b.use(ctx, func() error {
		b.mu.Lock()
		defer b.mu.Unlock()
		if o.Log != 0 {
			if err := (reader{from: b.db, namespace: namespace}).checkLog(o.Log); err != nil {
				return err
			}
		}
		if d = b.drivers[namespace]; d != nil {
			return nil
		}
		d = &driver{reader: reader{b, b.db, namespace, new(bool)}, turn: make(mutex, 1), size: meter{counting: make(mutex, 1)}}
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

// Drop implements kcv.Backend. It has the store to itself for one write, so that no
// commit can land after it. The files shrink as Pebble compacts them.
func (b *Backend) Drop(ctx context.Context, namespace string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	b.life.Lock()
	defer b.life.Unlock()
	if b.closed {
		return errClosed
	}
	stored, err := reader{from: b.db}.get(headKey(namespace))
	if err != nil || stored == "" {
		return err
	}
	if err := checkNotNewer(namespace, uint64(stored[0])); err != nil {
		return err
	}
	prefix := namespacePrefix(namespace)
	if err := b.db.DeleteRange(prefix, past(prefix), pebble.Sync); err != nil {
		return err
	}
	if d := b.drivers[namespace]; d != nil {
		*d.dropped = true
		delete(b.drivers, namespace)
	}
	return nil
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
type logger struct{ log *slog.Logger }

func (logger) Infof(string, ...any) {}

func (l logger) Errorf(format string, args ...any) {
	l.log.Error("embedded store", "error", fmt.Sprintf(format, args...))
}

// Fatalf must not return: Pebble calls it when it cannot tell what is on disk.
func (logger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
