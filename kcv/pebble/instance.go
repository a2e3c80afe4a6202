package pebble

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"

	"github.com/taograph/taograph/internal/fdlimit"
)

// instance is one opening of Pebble. A Backend replaces it when the disk fails, and when that is over.
type instance struct {
	db       *pebble.DB
	fs       *divertingFS
	readOnly bool
	refs     atomic.Int64 // the Backend's, and one for each view

	// Pebble shows a batch before it is on disk. So while a namespace commits, its readers use a view
	// from before, and never see a write that is then refused.
	mu     sync.RWMutex
	before map[string]*view
}

// blockCacheBytes is what the cache has left for blocks. Pebble takes two memtables out of it: the one that is being filled, and
// one that is being flushed or is kept for reuse.
const blockCacheBytes = 32 << 20

// openInstance opens the folder for writing or, after a failure, for reading only.
func (b *Backend) openInstance(after *failure) (*instance, error) {
	in := &instance{fs: b.disk.join(after), readOnly: after != nil, before: map[string]*view{}}
	o := &pebble.Options{
		// Named, not "newest", so that upgrading the library never changes the files.
		FormatMajorVersion: pebble.FormatColumnarBlocks,
		CacheSize:          blockCacheBytes + 2*int64(b.memTableSize),
		MemTableSize:       b.memTableSize,
		MaxOpenFiles:       min(1000, fdlimit.Reserved()/2),
		FS:                 in.fs,
		ReadOnly:           in.readOnly,
		Logger:             logger{b.log},
	}
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	var err error
	if in.db, err = pebble.Open(b.disk.dir, o); err != nil {
		b.disk.leave(in.fs)
		return nil, err
	}
	in.refs.Store(1)
	return in, nil
}

func (in *instance) release() error {
	if in.refs.Add(-1) > 0 {
		return nil
	}
	defer in.fs.disk.leave(in.fs)
	return in.db.Close()
}

// retire is the Backend's release. No call may be using the instance, but through a snapshot.
func (in *instance) retire() (err error) {
	for _, v := range in.before {
		err = errors.Join(err, v.release())
	}
	return errors.Join(err, in.release())
}

// view is a snapshot of Pebble that several may share. It keeps its instance open.
type view struct {
	*pebble.Snapshot
	of   *instance
	refs atomic.Int64
}

// view returns one of what a namespace has committed, which the caller must release.
func (in *instance) view(namespace string) *view {
	in.mu.RLock()
	defer in.mu.RUnlock()
	v := in.before[namespace]
	if v == nil {
		v = &view{Snapshot: in.db.NewSnapshot(), of: in}
		in.refs.Add(1)
	}
	v.refs.Add(1)
	return v
}

func (v *view) release() error {
	if v.refs.Add(-1) > 0 {
		return nil
	}
	return errors.Join(v.Close(), v.of.release())
}

// committed runs fn, which must be brief, on what a namespace has committed. An iterator may outlast it.
func (in *instance) committed(namespace string, fn func(pebble.Reader) error) error {
	in.mu.RLock()
	defer in.mu.RUnlock()
	if v := in.before[namespace]; v != nil {
		return fn(v.Snapshot)
	}
	return fn(in.db)
}

// commit reports whether the batch is sure to be on disk. If not, it stays hidden for good. A namespace
// commits one batch at a time.
func (in *instance) commit(namespace string, batch *pebble.Batch) (stored bool, err error) {
	v := in.view(namespace)
	in.mu.Lock()
	in.before[namespace] = v
	in.mu.Unlock()

	err = batch.Commit(pebble.Sync)
	if err == nil && in.fs.failed() {
		return false, nil
	}
	in.mu.Lock()
	delete(in.before, namespace)
	in.mu.Unlock()
	return err == nil, errors.Join(err, v.release())
}

// logger drops Pebble's routine messages, which would clutter a command's output.
type logger struct{ log *slog.Logger }

func (logger) Infof(string, ...any) {}

func (l logger) Errorf(format string, args ...any) {
	l.log.Error("embedded store", "error", fmt.Sprintf(format, args...))
}

// Fatalf must not return: Pebble calls it when it cannot tell what is on disk.
func (logger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
