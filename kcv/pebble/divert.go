package pebble

import (
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// divertingFS hides a failing disk from one instance of Pebble, which panics if it cannot write its WAL
// or its manifest, and retries a flush or a compaction without a pause.
//
// From the first failure on, new files go to memory and all other changes are dropped. So:
//
//  1. The folder stays as a crash at that moment would have left it, which Pebble can always open.
//  2. The instance goes on reading, and closes cleanly. What it commits is no longer stored.
//
// Only a table that is being written gets its error, since Pebble reads tables back. It writes that one
// again, in memory.
type divertingFS struct {
	vfs.FS
	disk   *disk
	memory vfs.FS

	failure atomic.Pointer[failure]
	// syncFailed is set once the folder may show writes that a power cut would lose.
	syncFailed atomic.Bool
	// changing is held for reading by each change to the folder.
	changing sync.RWMutex

	mu sync.Mutex
	// unlisted are the tables made since the manifest was last written, which it therefore lacks.
	unlisted      []string
	unlistedBytes uint64
}

func isTable(name string) bool { return strings.HasSuffix(name, ".sst") }

func (d *divertingFS) failed() bool { return d.failure.Load() != nil }

func (d *divertingFS) fail(cause error) {
	d.mu.Lock()
	f := &failure{cause: cause, room: minRoom + d.unlistedBytes}
	d.mu.Unlock()
	if d.failure.CompareAndSwap(nil, f) {
		d.disk.onFailure()
	}
}

// change runs fn unless the disk has failed, and reports whether it did so without an error.
func (d *divertingFS) change(fn func() error) bool {
	d.changing.RLock()
	defer d.changing.RUnlock()
	if d.failed() {
		return false
	}
	err := fn()
	if err != nil {
		d.fail(err)
	}
	return err == nil
}

// finalFailure returns the failure, if any, once the changes that began before it have ended.
func (d *divertingFS) finalFailure() *failure {
	d.changing.Lock()
	defer d.changing.Unlock()
	return d.failure.Load()
}

func (d *divertingFS) create(name string, open func() (vfs.File, error)) (vfs.File, error) {
	var f vfs.File
	created := d.change(func() (err error) {
		f, err = open()
		return err
	})
	if !created {
		return d.memory.Create(d.PathBase(name), vfs.WriteCategoryUnspecified)
	}
	if !isTable(name) {
		return &divertingFile{File: f, fs: d, manifest: strings.HasPrefix(d.PathBase(name), "MANIFEST")}, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unlisted = append(d.unlisted, name)
	return &divertingFile{File: f, fs: d, table: true}, nil
}

func (d *divertingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.create(name, func() (vfs.File, error) { return d.FS.Create(name, category) })
}

func (d *divertingFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.create(name, func() (vfs.File, error) { return d.FS.ReuseForWrite(old, name, category) })
}

func (d *divertingFS) Rename(old, name string) error {
	d.change(func() error { return d.FS.Rename(old, name) })
	return nil
}

func (d *divertingFS) Remove(name string) (err error) {
	ran := d.change(func() error {
		err = d.disk.remove(d, name) // Pebble can live with a file that stays
		return nil
	})
	if !ran {
		_ = d.memory.Remove(d.PathBase(name)) // it may be on disk
	}
	return err
}

// locate returns the file system that has a file, and its name there.
func (d *divertingFS) locate(name string) (vfs.FS, string) {
	if _, err := d.memory.Stat(d.PathBase(name)); err == nil && isTable(name) {
		return d.memory, d.PathBase(name)
	}
	return d.FS, name
}

func (d *divertingFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	fs, name := d.locate(name)
	return fs.Open(name, options...)
}

func (d *divertingFS) Stat(name string) (vfs.FileInfo, error) {
	fs, name := d.locate(name)
	return fs.Stat(name)
}

func (d *divertingFS) OpenDir(name string) (vfs.File, error) {
	f, err := d.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &divertingFile{File: f, fs: d}, nil
}

// Lock leaves the lock with the disk, which outlasts the instance.
func (d *divertingFS) Lock(name string) (io.Closer, error) {
	return io.NopCloser(nil), d.disk.lock(name)
}

// divertingFile is a file on disk that is open for writing.
type divertingFile struct {
	vfs.File
	fs              *divertingFS
	table, manifest bool
}

func (f *divertingFile) Write(b []byte) (int, error) {
	if f.table {
		n, err := f.File.Write(b)
		f.fs.mu.Lock()
		f.fs.unlistedBytes += uint64(n)
		f.fs.mu.Unlock()
		return n, f.check(err)
	}
	f.fs.change(func() error {
		if f.manifest {
			f.fs.mu.Lock()
			f.fs.unlisted, f.fs.unlistedBytes = nil, 0
			f.fs.mu.Unlock()
		}
		_, err := f.File.Write(b)
		return err
	})
	return len(b), nil
}

// check records a failure, and returns what Pebble is to hear of it.
func (f *divertingFile) check(err error) error {
	if err == nil {
		return nil
	}
	if f.table {
		f.fs.fail(err)
		return err
	}
	f.fs.syncFailed.Store(true)
	f.fs.fail(err)
	return nil
}

// Sync goes to the disk even after a failure, so a commit that was written whole is durable.
func (f *divertingFile) Sync() error { return f.check(f.File.Sync()) }

func (f *divertingFile) SyncData() error { return f.check(f.File.SyncData()) }

func (f *divertingFile) SyncTo(length int64) (fullSync bool, err error) {
	fullSync, err = f.File.SyncTo(length)
	return fullSync, f.check(err)
}

func (f *divertingFile) Close() error { return f.check(f.File.Close()) }
