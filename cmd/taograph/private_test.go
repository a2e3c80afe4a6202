//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBackupsAndExportsArePrivate(t *testing.T) {
	t.Parallel()
	s := onNewFolder(t).social()
	for _, command := range []string{"backup", "export edges --type follows"} {
		file := filepath.Join(t.TempDir(), "data.csv")
		for range 2 { // a new file, then one that others can read
			s.ok(command, file)
			info, err := os.Stat(file)
			require.NoError(t, err)
			require.EqualValues(t, 0o600, info.Mode().Perm(), command)
			require.NoError(t, os.Chmod(file, 0o644))
		}
	}
}
