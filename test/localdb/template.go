package localdb

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Making a data folder takes seconds, and copying one does not. So .tools keeps one for each server.

// fixedFlags are those that cannot change once the folder is made.
var fixedFlags = []string{"--innodb-page-size", "--lower-case-table-names"}

func (q sqlServer) copyTemplate(ctx context.Context) error {
	maker := q
	maker.flags = slices.DeleteFunc(slices.Clone(q.flags), func(flag string) bool {
		name, _, _ := strings.Cut(flag, "=")
		return !slices.Contains(fixedFlags, name)
	})
	root, err := Root()
	if err != nil {
		return err
	}
	version, err := exec.CommandContext(ctx, q.binary, "--version").Output()
	if err != nil {
		return err
	}
	sum := sha256.Sum256(fmt.Append(version, maker.flags))
	template := filepath.Join(root, ".tools", "data", fmt.Sprintf("%s-%x", q.kind, sum[:6]))
	if err := maker.makeTemplate(ctx, template); err != nil {
		return err
	}
	return os.CopyFS(q.dataDir(), os.DirFS(filepath.Join(template, "ready")))
}

// makeTemplate does nothing if there is one. Any number of processes may get here at once.
func (q sqlServer) makeTemplate(ctx context.Context, template string) error {
	if err := os.MkdirAll(template, 0o700); err != nil {
		return err
	}
	lock, err := os.Open(template)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	ready := filepath.Join(template, "ready")
	if _, err := os.Stat(ready); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := q.initialise(ctx); err != nil {
		return err
	}
	// That file has the server's UUID, which replicas must not share.
	partial := ready + ".partial"
	if err := errors.Join(os.RemoveAll(filepath.Join(q.dataDir(), "auto.cnf")), os.RemoveAll(partial)); err != nil {
		return err
	}
	if err := os.CopyFS(partial, os.DirFS(q.dataDir())); err != nil {
		return err
	}
	return errors.Join(os.Rename(partial, ready), os.RemoveAll(q.dataDir()))
}
