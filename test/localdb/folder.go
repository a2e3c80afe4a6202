package localdb

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

const folderPattern = "taograph-localdb-*"

// folder is a server's temporary folder. Its owner holds a lock on it, which tells a folder
// in use from one left by a process that panicked or was killed.
type folder struct {
	path string
	lock *os.File
}

func newFolder() (*folder, error) {
	tmp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	removeAbandoned(tmp)
	path, err := os.MkdirTemp(tmp, folderPattern)
	if err != nil {
		return nil, err
	}
	f, err := lockFolder(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return f, nil
}

func lockFolder(path string) (*folder, error) {
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return &folder{path: path, lock: lock}, nil
}

func (f *folder) remove() error {
	defer f.lock.Close()
	return os.RemoveAll(f.path)
}

// removeAbandoned does what it can: a folder that stays only takes up space.
func removeAbandoned(tmp string) {
	// A folder with no log yet may be one that its owner is about to lock.
	logs, _ := filepath.Glob(filepath.Join(tmp, folderPattern, logName))
	for _, log := range logs {
		if f, err := lockFolder(filepath.Dir(log)); err == nil {
			_ = f.remove()
		}
	}
}
