package testdb

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/taograph/taograph/test/localdb"
)

// PublicData returns the path of a file or folder among the public data sets, which are in
// $TAOGRAPH_TEST_DATA, or else in ../shared/data from the module root. If it is absent the
// test is skipped, or fails when CI is set.
func PublicData(t testing.TB, rel string) string {
	t.Helper()
	dir := os.Getenv("TAOGRAPH_TEST_DATA")
	if dir == "" {
		root, err := localdb.Root()
		if err != nil {
			t.Fatal(err)
		}
		dir = filepath.Join(root, "..", "shared", "data")
	}
	path := filepath.Join(dir, rel)
	if _, err := os.Stat(path); err != nil {
		skipOutsideCI(t, fmt.Sprintf("%v; set TAOGRAPH_TEST_DATA to the folder of public data sets", err))
	}
	return path
}
