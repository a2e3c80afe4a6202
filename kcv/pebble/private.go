package pebble

import (
	"cmp"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// privateFS keeps a store's folder and files to their owner. Where the file system or another's folder
// does not allow that, the store works all the same.
type privateFS struct {
	vfs.FS
	dir string
	log *slog.Logger
}

func (p privateFS) MkdirAll(dir string, _ fs.FileMode) error { return p.FS.MkdirAll(dir, 0o700) }

func (p privateFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	f, err := p.FS.Create(name, category)
	if err == nil {
		_ = os.Chmod(name, 0o600) // Lock has reported a file system without modes
		_ = giveToOwner(p.dir, name)
	}
	return f, err
}

// Lock also restricts what the folder holds already.
func (p privateFS) Lock(name string) (io.Closer, error) {
	lock, err := p.FS.Lock(name)
	if err != nil {
		return nil, err
	}
	_ = giveToOwner(p.dir, name)
	if err := p.restrictAll(); err != nil {
		p.log.Warn("the store's folder cannot be made private to its owner", "error", err)
	}
	return lock, nil
}

func (p privateFS) restrictAll() error {
	files, err := os.ReadDir(p.dir)
	for _, f := range files {
		if f.Type().IsRegular() && !foreign(f.Name()) {
			err = cmp.Or(err, restrict(filepath.Join(p.dir, f.Name())))
		}
	}
	return cmp.Or(restrict(p.dir), err)
}

func restrict(name string) error {
	const others = 0o077
	info, err := os.Stat(name)
	if err != nil || info.Mode()&others == 0 {
		return err
	}
	return os.Chmod(name, info.Mode()&^others)
}
