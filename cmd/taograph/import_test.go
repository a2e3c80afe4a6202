package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/cmd/taograph/internal/importer"
)

func TestImportFlags(t *testing.T) {
	const head = "from,to,time,props\n"
	bothWays(t, func(t *testing.T, s shell) {
		for name, c := range map[string]struct{ file, flags, want string }{
			"columns": {"x 1 2 5 1700000000\n", "--columns -,to,from,w,time --from-prefix u: --to-prefix p:", `u:2,p:1,2023-11-14T22:13:20Z,"{""w"":5}"`},
			"header":  {"junk\nwho!whom!time\n#a!NULL!5\n", "--skip 1 --delimiter ! --header yes --comments no --literal-ids --time-unit ms", `"#a","NULL",1970-01-01T00:00:00.005Z,`},
			"dates":   {"from,to,date\na,b,01/02/2024\n", "--date-order dmy --time-zone Asia/Tokyo", "a,b,2024-01-31T15:00:00Z,"},
		} {
			require.Regexp(t, `^read 1 row and created 1 edge in \S+ s \(\d+ rows/s\)\n$`, s.given(c.file).ok("import edges - "+c.flags, "--type", name))
			require.Equal(t, head+c.want+"\n", s.ok("export edges --type", name))
		}
		require.Contains(t, s.fails("export edges"), "one of columns, dates, header")

		s.given("1,2\n").ok("import edges - --type friend --symmetric")
		s.given("1,2\n").ok("import edges - --type saw --one-way")
		require.Contains(t, s.ok("schema show --json"), `"friend":{"symmetric":true},"header":{},"saw":{"one_way":true}`)
	})
}

func TestABadRowAndItsFix(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		const good = "from,to,time\na,b,2024-01-01\na,c,2024-01-02\n"
		file := tempFile(t, "follows.csv", good+"a,d,soon\n")
		message := s.fails("import edges --type e", file)
		require.Contains(t, message, file+": line 4:")
		require.Contains(t, message, "rows stored before that: 2; it is safe to run the import again")
		require.Equal(t, "2\n", s.ok("assoc count a e"))

		summary := decode[importer.Summary](t, s.given(good+"a,d,2024-01-03\n").ok("import edges - --type e --json"))
		require.Equal(t, importer.Summary{Rows: 3, Created: 1}, summary)
	})
}

func TestExportRoundTrips(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.given("edges: {e: {}}").ok("schema apply -")
		require.Contains(t, s.given(s.ok("export edges")).ok("import edges - --type e"), "read 0 rows")
		ids := []string{"=1+1", "'a", "-7", " b ", "c,\"d\"\r\ne", "#f", "NULL", "from", "to", "1.0", "é\u202e"}
		for i, id := range ids {
			s.ok("assoc add --props", `{"n":18446744073709551615,"s":"\u0041\n"}`, "--", id, "e", ids[(i+1)%len(ids)])
		}
		want := s.ok("export edges")
		for _, name := range []string{"edges.csv", "edges.csv.gz"} {
			file, copied := filepath.Join(t.TempDir(), name), onNewFolder(t)
			require.Empty(t, s.ok("export edges", file))
			require.Contains(t, copied.ok("import edges --type e", file), "created 11 edges")
			require.Equal(t, want, copied.ok("export edges"))
			for _, id := range ids {
				require.Equal(t, s.ok("assoc range --", id, "e"), copied.ok("assoc range --", id, "e"))
			}
		}
	})
}

func TestAFailedExportKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	file := tempFile(t, "edges.csv", "good")
	holds := func(want string) {
		t.Helper()
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Equal(t, want, string(text))
		files, err := os.ReadDir(filepath.Dir(file))
		require.NoError(t, err)
		require.Len(t, files, 1)
	}
	s := onNewFolder(t).social()
	require.Contains(t, s.fails("export edges --type nope", file), "unknown edge type")
	holds("good")
	require.EqualError(t, writeFile(file, func(w io.Writer) error {
		_, err := io.WriteString(w, "half")
		return errors.Join(err, errors.New("cut off"))
	}), "cut off")
	holds("good")

	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(file, link))
	s.ok("export edges --type follows", link)
	holds("from,to,time,props\n")
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestAnImportFromASilentPipeCanBeInterrupted(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stdin, feed := io.Pipe()
	defer feed.Close()
	go func() {
		_, _ = io.WriteString(feed, "1,2\n")
		interrupt()
	}()
	var stderr bytes.Buffer
	args := append(strings.Fields("import edges - --type e --store"), t.TempDir())
	require.Equal(t, exitInterrupted, run(ctx, args, stdin, io.Discard, &stderr))
	require.Contains(t, stderr.String(), "interrupted")
}
