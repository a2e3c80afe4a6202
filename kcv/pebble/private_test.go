//go:build unix

package pebble

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func eachFile(t *testing.T, dir string, fn func(path string, info fs.FileInfo)) {
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fn(path, info)
		}
		return err
	}))
}

func TestTheFolderIsPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	for range 2 { // a new store, then one that others can read
		b, _ := open(t, dir)
		check(t, b.Close())
		eachFile(t, dir, func(path string, info fs.FileInfo) {
			assert.Zero(t, info.Mode()&0o077, path)
			check(t, os.Chmod(path, info.Mode()|0o044))
		})
	}
}

func TestRootLeavesItsFilesToTheFoldersOwner(t *testing.T) {
	const owner = 1234
	dir := t.TempDir()
	if os.Chown(dir, owner, owner) != nil {
		t.Skip("it takes root")
	}
	b, _ := open(t, dir)
	check(t, b.Close())
	eachFile(t, dir, func(path string, info fs.FileInfo) {
		assert.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid, path)
	})
}
