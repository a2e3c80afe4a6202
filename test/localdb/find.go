package localdb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const installScript = "scripts/install-tools.sh"

// Root returns the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, installScript)); err == nil {
			return dir, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the working directory is outside the taograph checkout; run this from inside it")
		}
		dir = parent
	}
}

// OnPath reports whether the machine has a server of this kind on PATH or in /usr/sbin.
func OnPath(ctx context.Context, kind Kind) bool {
	return search(ctx, kind, systemDirs()) != ""
}

func systemDirs() []string {
	return append(filepath.SplitList(os.Getenv("PATH")), "/usr/sbin")
}

// find returns the machine's own binary, or else the one in .tools, installed if need be.
func find(ctx context.Context, kind Kind) (string, error) {
	if binary := search(ctx, kind, systemDirs()); binary != "" {
		return binary, nil
	}
	root, err := Root()
	if err != nil {
		return "", fmt.Errorf("it is not on PATH, and %w", err)
	}
	return findInTools(ctx, kind, root)
}

func findInTools(ctx context.Context, kind Kind, root string) (string, error) {
	dirs := []string{filepath.Join(root, ".tools", "bin")}
	if binary := search(ctx, kind, dirs); binary != "" {
		return binary, nil
	}
	if err := install(ctx, root, string(kind)); err != nil {
		return "", err
	}
	if binary := search(ctx, kind, dirs); binary != "" {
		return binary, nil
	}
	return "", fmt.Errorf("no copy on PATH or in %s runs; delete .tools to have it installed again", dirs[0])
}

// Format1 returns the program of the last release that wrote format 1, which is built if need be.
func Format1(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	return filepath.Join(root, ".tools", "bin", "taograph-format-1"), install(ctx, root, "format-1")
}

func install(ctx context.Context, root, tool string) error {
	// The script takes a lock, so any number of processes may get here at once.
	script := exec.CommandContext(ctx, filepath.Join(root, installScript), tool)
	script.WaitDelay = time.Second
	if out, err := script.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", installScript, tool, err, bytes.TrimSpace(out))
	}
	return nil
}

// search returns the first binary of this kind in dirs that runs, or "".
func search(ctx context.Context, kind Kind, dirs []string) string {
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue
		}
		for _, name := range binaryNames[kind] {
			binary := filepath.Join(dir, name)
			version, err := exec.CommandContext(ctx, binary, "--version").Output()
			// MariaDB also installs itself as mysqld.
			if err == nil && bytes.Contains(version, []byte("MariaDB")) == (kind == MariaDB) {
				return binary
			}
		}
	}
	return ""
}

var binaryNames = map[Kind][]string{
	MySQL:   {"mysqld"},
	MariaDB: {"mariadbd", "mysqld"},
	Redis:   {"redis-server"},
}

// findMariaDBInstaller returns the script that makes a data folder for this mariadbd.
func findMariaDBInstaller(mariadbd string) (string, error) {
	for _, rel := range []string{".", "../bin", "../scripts"} {
		for _, name := range []string{"mariadb-install-db", "mysql_install_db"} {
			if path, err := exec.LookPath(filepath.Join(filepath.Dir(mariadbd), rel, name)); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s has no mariadb-install-db beside it; install the whole MariaDB server package", mariadbd)
}
