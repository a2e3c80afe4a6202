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
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/loglimit"
	"github.com/taograph/taograph/kcv"
)

// Backend is an open folder. It implements kcv.Backend.
//
// While its disk is full, reads go on and writes fail with kcv.ErrUnavailable.
type Backend struct {
	disk         *disk
	log          *slog.Logger
	memTableSize uint64
	reopenPause  time.Duration

	// The locks are taken in this order, with a namespace's own after mu.

	mu      sync.Mutex
	drivers map[string]*driver

	// writing is held for reading by every commit, until its outcome is known.
	writing sync.RWMutex

	reopening   sync.Mutex
	reopenAfter time.Time

	// life is held for reading by every use of Pebble, which panics once closed. A change to these
	// fields needs reopening too.
	life    sync.RWMutex
	current *instance
	closed  bool

	snapshots sync.Map // the open ones, as keys
}

var _ kcv.Monitored = (*Backend)(nil)

var errClosed = fault.Unavailable.Errorf("the store is closed")

// Options are for OpenWith.
type Options struct {
	// Logger hears of trouble in the background: slog.Default() if nil.
	Logger *slog.Logger
}

// Open opens the store in dir, and creates it if dir is missing or empty. It makes the folder and its
// files private to their owner.
func Open(dir string) (*Backend, error) { return OpenWith(dir, Options{}) }

// OpenWith is Open with options.
func OpenWith(dir string, options Options) (*Backend, error) {
	return openOn(vfs.Default, dir, 16<<20, loglimit.Wrap(options.Logger))
}

func openOn(fs vfs.FS, dir string, memTableSize uint64, log *slog.Logger) (*Backend, error) {
	marked, err := checkFormat(dir)
	if err == nil && !marked {
		err = checkFolder(dir)
	}
	if err != nil {
		return nil, err
	}
	b := &Backend{log: log, memTableSize: memTableSize, reopenPause: reopenPause, drivers: map[string]*driver{}}
	b.disk = &disk{
		fs:        privateFS{fs, dir, log},
		dir:       dir,
		onFailure: func() { go b.suspendWrites() },
		held:      map[*divertingFS][]string{},
	}
	err = b.start()
	if errors.Is(err, syscall.EAGAIN) {
		return nil, fault.Unavailable.Errorf(
			"the store in %s is in use by another process: stop it or, if it is a server, talk to that server", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", dir, errors.Join(err, b.disk.unlock()))
	}
	if !marked {
		_ = b.disk.mark() // without a marker it is of this format, and the next opening tries again
	}
	return b, nil
}

// start opens the folder for writing or, if its disk fails, for reading only.
func (b *Backend) start() (err error) {
	b.reopening.Lock()
	defer b.reopening.Unlock()
	defer func() { b.closed = err != nil }()
	if b.current, err = b.openInstance(nil); err != nil {
		return err
	}
	f := b.current.fs.finalFailure()
	if f == nil {
		return nil
	}
	b.retire(b.current)
	b.logFailure(f)
	if b.current, err = b.openInstance(f); err != nil { // as for a new store, of which nothing is on disk
		return f.refusal()
	}
	return nil
}

// Open implements kcv.Backend. The embedded store has no shards.
func (b *Backend) Open(ctx context.Context, namespace string, o kcv.Options) (kcv.Driver, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	stored, err := b.storedHead(ctx, namespace)
	var h head
	if err == nil && stored != "" {
		h, err = decodeHead(namespace, stored)
	}
	if err != nil {
		return nil, err
	}
	if o.Log != 0 && h.Log != o.Log {
		return nil, fault.NotFound.Errorf("the store has no namespace %s with the log that is expected", namespace)
	}
	if d := b.drivers[namespace]; d != nil {
		return d, nil
	}
	d := newDriver(b, namespace)
	if stored == "" {
		if err := d.createLog(ctx); err != nil {
			return nil, err
		}
	}
	b.drivers[namespace] = d
	return d, nil
}

// Drop implements kcv.Backend. It has the namespace to itself for one write, so that no
// commit can land after it. The files shrink as Pebble compacts them.
func (b *Backend) Drop(ctx context.Context, namespace string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	stored, err := b.storedHead(ctx, namespace)
	if err != nil || stored == "" {
		return err
	}
	if err := checkNotNewer(namespace, uint64(stored[0])); err != nil {
		return err
	}
	if err := b.Writable(ctx); err != nil {
		return err
	}
	life := new(lifetime)
	if d := b.drivers[namespace]; d != nil {
		life = d.life
	}
	life.mu.Lock()
	defer life.mu.Unlock()
	prefix := namespacePrefix(namespace)
	err = b.commit(ctx, namespace, "", func(batch *pebble.Batch) error { return batch.DeleteRange(prefix, past(prefix), nil) })
	if err == nil || errors.Is(err, fault.OutcomeUnknown) { // after which a new driver finds out
		life.ended = true
		delete(b.drivers, namespace)
	}
	return err
}

// use runs fn while the current instance is sure to stay so. Calls must not nest.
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
	b.writing.Lock()
	defer b.writing.Unlock()
	b.reopening.Lock()
	defer b.reopening.Unlock()
	b.life.Lock()
	defer b.life.Unlock()
	if b.closed {
		return nil
	}
	b.closed = true
	var err error
	for s := range b.snapshots.Range {
		err = errors.Join(err, s.(snapshot).view.release())
	}
	return errors.Join(err, b.current.retire(), b.disk.unlock())
}
