package formats

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

var newFormat = flag.Int("fixtures.write", 0, "first write testdata/format-`N`, which must not exist")

func TestMain(m *testing.M) {
	flag.Parse()
	if *victimStore != "" {
		serveUntilKilled()
	}
	testdb.Main(m)
}

const (
	folderFile  = "folder.zip"
	folderNotes = "folder.json" // for the backup too, which is of the folder
	dumpFile    = "mysql.sql.gz"
	dumpNotes   = "mysql.json"
	backupFile  = "default.backup"
)

// century keeps the log, tombstones, keys and request ids of a fixture from expiring.
const century = 100 * 365 * 24 * time.Hour

var options = taograph.Options{LogRetention: century}

func TestFixtures(t *testing.T) {
	if *newFormat != 0 {
		writeFixtures(t, fmt.Sprint("testdata/format-", *newFormat))
	}
	formats, err := filepath.Glob("testdata/format-*")
	require.NoError(t, err)
	require.NotEmpty(t, formats)
	for _, dir := range formats {
		t.Run(filepath.Base(dir), func(t *testing.T) { testFormat(t, os.DirFS(dir)) })
	}
}

func testFormat(t *testing.T, files fs.FS) {
	read := func(name string) []byte { return must(fs.ReadFile(files, name)) }
	t.Run("folder", func(t *testing.T) {
		dir, archive := t.TempDir(), read(folderFile)
		require.NoError(t, os.CopyFS(dir, must(zip.NewReader(bytes.NewReader(archive), int64(len(archive))))))
		testStore(t, dir, decode[notes](read(folderNotes)))
	})
	for name, database := range map[string]func(testing.TB) string{"MySQL": testdb.MySQL, "MariaDB": testdb.MariaDB} {
		t.Run("dump on "+name, func(t *testing.T) {
			url := database(t)
			load(t, url, read(dumpFile))
			testStore(t, url, decode[notes](read(dumpNotes)))
		})
	}
	for name, store := range map[string]func(testing.TB) string{"a folder": testing.TB.TempDir, "MySQL": testdb.MySQL} {
		t.Run("backup into "+name, func(t *testing.T) {
			s, n := open(t, store(t)), decode[notes](read(folderNotes))
			must(s.Restore(s.ctx, bytes.NewReader(read(backupFile)), graph.RestoreOptions{}))
			s.askGraph(n)
			s.requireUpgraded()
			s.askGraph(n)
			s.askCatalog()
			_, err := s.AssocCount(s.ctx, tao.AssocCount{From: "ann", Type: "follows", Consistency: after(n.Last)})
			require.ErrorIs(t, err, tao.ErrTokenLost, "a backup has no log")
			s.writeMore(n)
			s.requireSound()
		})
	}
}

func testStore(t *testing.T, store string, n notes) {
	s := open(t, store)
	s.askGraph(n)
	s.requireUpgraded()
	s.askGraph(n)
	s.askCatalog()
	s.askLog(n)
	s.askTenants(n)
	s.writeMore(n)
	s.requireSound()
}

// Without this, the code that writes fixtures would run only when a format changes.
func TestTheDataSetCanStillBeWritten(t *testing.T) {
	dir := t.TempDir()
	n, _ := fill(t, dir)
	testStore(t, dir, n)
}

func TestFixturesAreNotOverwritten(t *testing.T) {
	require.ErrorContains(t, requireNew("testdata/format-1"), "exists")
	require.NoError(t, requireNew("testdata/format-0"))
}

func requireNew(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s exists, and later releases must open it as it is: give -fixtures.write a new number", dir)
	}
	return nil
}

func writeFixtures(t *testing.T, dir string) {
	require.NoError(t, requireNew(dir))
	folder, url := t.TempDir(), testdb.MySQL(t)
	ofFolder, backup := fill(t, folder)
	ofMySQL, _ := fill(t, url)

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	require.NoError(t, errors.Join(w.AddFS(os.DirFS(folder)), w.Close()))
	encode := func(n notes) []byte { return append(must(json.Marshal(n, jsontext.Multiline(true))), '\n') }
	files := map[string][]byte{
		folderFile: archive.Bytes(), folderNotes: encode(ofFolder), dumpFile: dump(t, url), dumpNotes: encode(ofMySQL), backupFile: backup,
	}
	require.NoError(t, os.MkdirAll(dir, 0o755))
	for name, data := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
}
