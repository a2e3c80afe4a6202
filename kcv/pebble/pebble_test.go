package pebble

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/kcvtest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err, want error, text string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want %v saying %q", err, want, text)
	}
}

func open(t *testing.T, dir string) (*Backend, *kcv.DB) {
	t.Helper()
	b, err := Open(dir)
	check(t, err)
	t.Cleanup(func() { check(t, b.Close()) })
	db, err := kcv.Open(t.Context(), b, "n", kcv.Options{})
	check(t, err)
	check(t, db.OpenStore(t.Context(), "s"))
	return b, db
}

func TestConformance(t *testing.T) {
	kcvtest.Run(t, func(t *testing.T) kcv.Backend {
		b, err := Open(t.TempDir())
		check(t, err)
		return b
	})
}

// The test runs itself as the writer, which prints the token of each commit.
func TestKilledWriterLosesNothing(t *testing.T) {
	const variable, commits = "TAOGRAPH_TEST_WRITE_TO", 50
	both := []kcv.Query{{Row: kcv.Row{Store: "s", Key: "a"}}, {Row: kcv.Row{Store: "s", Key: "b"}}}
	if dir := os.Getenv(variable); dir != "" {
		_, db := open(t, dir)
		for i := range 10_000 { // more tokens than a pipe holds, so it cannot finish
			at, err := db.Update(t.Context(), func(tx *kcv.Tx) error {
				put := []kcv.Entry{{Column: fmt.Sprint(i)}}
				return tx.Mutate(kcv.Mutation{Row: both[0].Row, Put: put}, kcv.Mutation{Row: both[1].Row, Put: put})
			})
			check(t, err)
			fmt.Println(at.Token())
		}
		return
	}
	dir := filepath.Join(t.TempDir(), "new", "store")
	writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	writer.Env = append(os.Environ(), variable+"="+dir)
	pipe, err := writer.StdoutPipe()
	check(t, err)
	check(t, writer.Start())
	out, printed := bufio.NewReader(pipe), ""
	for range commits {
		line, err := out.ReadString('\n')
		check(t, err)
		printed += line
	}
	_, err = Open(dir)
	fails(t, err, kcv.ErrUnavailable, "in use by another process")
	check(t, writer.Process.Kill())
	rest, err := io.ReadAll(out)
	check(t, err)
	if writer.Wait() == nil {
		t.Fatal("the writer ended before it was killed")
	}

	_, db := open(t, dir)
	for text := range strings.FieldsSeq(printed + string(rest)) {
		token, err := kcv.ParseToken(text)
		check(t, err)
		for at := range token.Positions() {
			check(t, db.Verify(t.Context(), at))
		}
	}
	head, err := db.Head(t.Context())
	check(t, err)
	results, err := db.Read(t.Context(), both...)
	check(t, err)
	for _, r := range results {
		if r.Header.Version != head.Seq || len(r.Entries) != int(head.Seq) {
			t.Errorf("after %d commits a row has version %d and %d columns", head.Seq, r.Header.Version, len(r.Entries))
		}
	}
}

func TestOpenRefusesWhatIsNoStore(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "notes.txt")
	check(t, os.WriteFile(file, nil, 0o600))
	_, err := Open(dir)
	fails(t, err, kcv.ErrInvalid, "holds other files")
	_, err = Open(file)
	fails(t, err, kcv.ErrInvalid, "cannot hold a store")
	if files, err := os.ReadDir(dir); err != nil || len(files) != 1 {
		t.Errorf("the folder now holds %v (%v)", files, err)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	b, _ := open(t, t.TempDir())
	check(t, b.current.db.Set(headKey("future"), []byte{format + 1}, pebble.NoSync))
	_, err := kcv.Open(t.Context(), b, "future", kcv.Options{})
	fails(t, err, kcv.ErrInvalid, "use a newer release")
	fails(t, kcv.Drop(t.Context(), b, "future"), kcv.ErrInvalid, "use a newer release")
	stored, err := get(b.current.db, headKey("future"))
	check(t, err)
	if stored != string(rune(format+1)) {
		t.Errorf("the head is now %q", stored)
	}
}

// contents describes every file of a folder.
func contents(t *testing.T, dir string) (all string) {
	t.Helper()
	files, err := os.ReadDir(dir)
	check(t, err)
	for _, f := range files {
		info, err := f.Info()
		check(t, err)
		data, err := os.ReadFile(filepath.Join(dir, f.Name()))
		check(t, err)
		all += fmt.Sprintln(f.Name(), info.ModTime(), crc32.ChecksumIEEE(data))
	}
	return all
}

func TestNewerFolderIsLeftUntouched(t *testing.T) {
	dir := t.TempDir()
	marker := filepath.Join(dir, markerName)
	for range 2 { // a new store, then one without a marker
		b, _ := open(t, dir)
		check(t, b.Close())
		text, err := os.ReadFile(marker)
		check(t, err)
		if string(text) != "kcv format 1\n" {
			t.Fatalf("the marker is %q", text)
		}
		check(t, os.Remove(marker))
	}
	for _, c := range []struct {
		text string
		want error
		says string
	}{
		{"kcv format 2\n", kcv.ErrInvalid, "use a newer release"},
		{"kcv format 300\r\nand more\r\n", kcv.ErrInvalid, "use a newer release"},
		{"", kcv.ErrCorrupt, "is damaged"},
	} {
		check(t, os.WriteFile(marker, []byte(c.text), 0o600))
		was := contents(t, dir)
		_, err := Open(dir)
		fails(t, err, c.want, c.says)
		if now := contents(t, dir); now != was {
			t.Errorf("the folder was\n%sand is now\n%s", was, now)
		}
	}
}

func TestSizeIsTheSumOfKeysAndValues(t *testing.T) {
	dir := t.TempDir()
	b, db := open(t, dir)
	wantSize := func(want int) {
		t.Helper()
		got, err := db.Size(t.Context())
		check(t, err)
		if got != int64(want) {
			t.Fatalf("the size is %d, want %d", got, want)
		}
	}
	row := kcv.Row{Store: "s", Key: "k\x00y"}
	const key, header = 3, 3 + 2
	change := func(c kcv.Change) {
		t.Helper()
		c.Row = row
		_, err := db.Write(t.Context(), []kcv.Row{row}, func(*kcv.Locked) (kcv.Batch, error) {
			return kcv.Batch{Changes: []kcv.Change{c}, NextEpoch: c.Erase}, nil
		})
		check(t, err)
	}
	change(kcv.Change{Mutation: kcv.Mutation{Put: []kcv.Entry{{Column: "a", Value: "long value"}, {Column: "b"}}}})
	wantSize(header + (key + 1 + 10) + (key + 1))
	change(kcv.Change{Mutation: kcv.Mutation{Put: []kcv.Entry{{Column: "a", Value: "v"}, {Column: "cc"}}, Delete: []string{"b", "absent"}}})
	wantSize(header + (key + 1 + 1) + (key + 2))

	check(t, b.Close())
	_, db = open(t, dir)
	wantSize(header + (key + 1 + 1) + (key + 2))
	change(kcv.Change{Mutation: kcv.Mutation{Delete: []string{"a", "cc"}}, Erase: true})
	wantSize(0)
}
