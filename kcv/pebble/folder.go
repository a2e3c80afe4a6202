package pebble

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/taograph/taograph/internal/fault"
)

// The marker says what format a folder has, without Pebble, which writes to any folder
// that it opens. A store that lacks one is of format 1.
const (
	markerName = "KCV-FORMAT"
	markerText = "kcv format %d\n"
)

// checkFormat refuses a folder of a newer format, and reports whether dir has a marker.
func checkFormat(dir string) (marked bool, err error) {
	path := filepath.Join(dir, markerName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, fault.Invalid.Errorf("%s cannot hold a store: %w", dir, err)
	}
	var stored uint64
	if _, err := fmt.Sscanf(string(text), markerText, &stored); err != nil {
		return false, fault.Corrupt.Errorf(
			"%s is damaged: it should be the line \"kcv format N\", as the release that last used the store wrote it", path)
	}
	return true, checkNotNewer("the store in "+dir, stored)
}

func checkNotNewer(what string, stored uint64) error {
	if stored > format {
		return fault.Invalid.Errorf("%s has format %d, and this release reads up to %d: use a newer release", what, stored, format)
	}
	return nil
}

// mark writes the marker whole or not at all.
func (d *disk) mark() error {
	marker := d.fs.PathJoin(d.dir, markerName)
	if err := d.writeFile(marker+".new", fmt.Appendf(nil, markerText, format)); err != nil {
		return err
	}
	return d.fs.Rename(marker+".new", marker)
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
		if !foreign(f.Name()) {
			return fault.Invalid.Errorf("the folder %s holds other files and no store: name an empty or new folder", dir)
		}
	}
	return nil
}

// foreign reports whether a file is one that a store may have beside its own.
func foreign(name string) bool { return name[0] == '.' || name == "lost+found" }
