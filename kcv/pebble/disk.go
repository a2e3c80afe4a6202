package pebble

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// disk is the store's folder, as the instances of Pebble share it. Only the newest may change it, but an
// older one stays open while it has snapshots.
type disk struct {
	fs        vfs.FS
	dir       string
	onFailure func() // must not block

	mu     sync.Mutex
	locked io.Closer      // or nil
	users  []*divertingFS // oldest first
	// held has the tables that are to be removed once a user, which may still read them, has left.
	held map[*divertingFS][]string
}

// join returns the file system of a new instance. With a failure, it never changes the folder.
func (d *disk) join(f *failure) *divertingFS {
	user := &divertingFS{FS: d.fs, disk: d, memory: vfs.NewMem()}
	user.failure.Store(f)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.users = append(d.users, user)
	return user
}

// leave is for the file system of an instance that has closed.
func (d *disk) leave(user *divertingFS) {
	d.mu.Lock()
	defer d.mu.Unlock()
	unused := d.held[user]
	if user.failed() { // so Pebble could not remove them
		unused = append(unused, user.unlisted...)
	}
	for _, name := range unused {
		_ = d.removeLocked(user, name) // or the next instance that writes will
	}
	delete(d.held, user)
	d.users = slices.DeleteFunc(d.users, func(u *divertingFS) bool { return u == user })
}

func (d *disk) remove(by *divertingFS, name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.removeLocked(by, name)
}

func (d *disk) removeLocked(by *divertingFS, name string) error {
	i := slices.Index(d.users, by)
	if i <= 0 || !isTable(name) {
		return d.fs.Remove(name)
	}
	older := d.users[i-1]
	d.held[older] = append(d.held[older], name)
	return nil
}

func (d *disk) lock(name string) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.locked == nil {
		d.locked, err = d.fs.Lock(name)
	}
	return err
}

func (d *disk) unlock() error {
	if d.locked == nil {
		return nil
	}
	return d.locked.Close()
}

// hasRoom also writes a little, since a quota or a broken disk does not show in the free bytes.
func (d *disk) hasRoom(bytes uint64) bool {
	usage, err := d.fs.GetDiskUsage(d.dir)
	if err == nil && usage.AvailBytes < bytes {
		return false
	}
	probe := d.fs.PathJoin(d.dir, "KCV-PROBE")
	return errors.Join(d.writeFile(probe, make([]byte, 64<<10)), d.fs.Remove(probe)) == nil
}

func (d *disk) writeFile(name string, data []byte) error {
	f, err := d.fs.Create(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}
