package localdb

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeScript(t *testing.T, path, body string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSearchTellsMariaDBFromMySQL(t *testing.T) {
	dirs := []string{t.TempDir(), t.TempDir(), t.TempDir()}
	writeScript(t, filepath.Join(dirs[0], "mysqld"), "exit 127")
	want := map[Kind]string{
		MariaDB: writeScript(t, filepath.Join(dirs[1], "mysqld"), "echo mysqld Ver 10.11.6-MariaDB"),
		MySQL:   writeScript(t, filepath.Join(dirs[2], "mysqld"), "echo mysqld Ver 8.4.2"),
		Redis:   "",
	}
	for kind, binary := range want {
		if got := search(t.Context(), kind, dirs); got != binary {
			t.Errorf("found %s at %q, want %q", kind, got, binary)
		}
	}
}

func TestMissingBinaryIsInstalledOnce(t *testing.T) {
	root := t.TempDir()
	writeScript(t, filepath.Join(root, "package", "bin", "redis-server"), "echo Redis")
	// A second run would fail, with nothing left to move.
	writeScript(t, filepath.Join(root, installScript), `cd "$(dirname "$0")/.." && [ "$1" = redis ] && mv package .tools`)
	want := filepath.Join(root, ".tools", "bin", "redis-server")
	for range 2 {
		if got, err := findInTools(t.Context(), Redis, root); err != nil || got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestFailedInstallPassesOnItsAdvice(t *testing.T) {
	root := t.TempDir()
	writeScript(t, filepath.Join(root, installScript), "echo Install micromamba >&2; exit 1")
	if _, err := findInTools(t.Context(), MySQL, root); err == nil || !strings.Contains(err.Error(), "Install micromamba") {
		t.Errorf("got %v, want the script's message", err)
	}
}
