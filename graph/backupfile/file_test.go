package backupfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/taograph/taograph/kcv"
)

func cell(store, key string, version uint64, column, value string) Cell {
	return Cell{store, kcv.Cell{Key: key, Version: version, Entry: kcv.Entry{Column: column, Value: value}}}
}

var sample = []Cell{cell("a", "k", 3, "", "data"), cell("a", "k", 3, "\x00", ""), cell("a", "k", 3, "\xff", "v"), cell("b", "\x00", 1, "", "")}

func write(t *testing.T, cells ...Cell) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := NewWriter(&file, time.UnixMicro(7), kcv.Position{Log: 1, Seq: 2, Commit: 3}.Token())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cells {
		err = errors.Join(err, w.Add(c))
	}
	if _, closed := w.Close(); err != nil || closed != nil {
		t.Fatal(err, closed)
	}
	return file.Bytes()
}

func read(t *testing.T, file []byte) (cells []Cell, info Info, err error) {
	f, err := Spool(t.Context(), bytes.NewReader(file))
	if err != nil {
		return nil, info, err
	}
	defer f.Close()
	info, err = f.Each(t.Context(), func(c Cell) error { cells = append(cells, c); return nil })
	return cells, info, err
}

// seal gives any bytes the head and the checksum of a good file.
func seal(body []byte) []byte {
	file := append(head(version), body...)
	sum := sha256.Sum256(file)
	return slices.Concat(file, []byte(endMark), sum[:])
}

func TestRoundTrip(t *testing.T) {
	largest := cell("c", strings.Repeat("k", kcv.MaxKey), 1, "", strings.Repeat("v", kcv.MaxValue))
	want := append(slices.Clone(sample), largest)
	file := write(t, want...)
	got, info, err := read(t, file)
	if err != nil || !slices.Equal(got, want) || info != (Info{time.UnixMicro(7).UTC(), 3, int64(len(file))}) {
		t.Fatalf("got %d cells, %+v, %v", len(got), info, err)
	}
}

func TestTheStartOfAFileHasItsToken(t *testing.T) {
	file, want := write(t, sample...), kcv.Position{Log: 1, Seq: 2, Commit: 3}.Token()
	end := headSize + tokenFrameStart + len(want.String())
	for n := range len(file) {
		if got := TokenOf(file[:n]); (got == want) != (n >= end) || got.IsZero() != (n < end) {
			t.Fatalf("the first %d bytes gave %q", n, got)
		}
	}
}

// Backups outlive releases, so the first format is spelled out here rather than written by Writer.
func TestReadsFormatOne(t *testing.T) {
	zip, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	file := zip.EncodeAll([]byte("\x0es\x01ar\x01k\x03\x04datac\x01\x00\x00c\x01\xff\x01vs\x01br\x01\x00\x01\x00"), head(1))
	sum := sha256.Sum256(file)
	if got, _, err := read(t, slices.Concat(file, []byte("\nthe end"), sum[:])); err != nil || !slices.Equal(got, sample) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestBadFilesAreRefusedByName(t *testing.T) {
	good := write(t, sample...)
	flip := func(i int) []byte { b := slices.Clone(good); b[i] ^= 2; return b }
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"empty":           {nil, "not a taograph backup"},
		"foreign":         {[]byte("from,to\na,b\n"), "not a taograph backup"},
		"newer":           {append(head(version+1), good[headSize:]...), "newer release"},
		"cut in the head": {good[:5], "is truncated"},
		"cut at the end":  {good[:len(good)-1], "is truncated"},
		"bad version":     {flip(len(magic) + 3), "backup is damaged"},
		"bad body":        {flip(headSize + 9), "backup is damaged"},
		"not compressed":  {seal([]byte("plain")), "backup is damaged"},
		"a row twice":     {write(t, sample[0], sample[0]), "backup is damaged"},
		"no header":       {write(t, sample[1]), "backup is damaged"},
		"version 0":       {write(t, cell("a", "k", 0, "", "")), "backup is damaged"},
		"long key":        {write(t, cell("a", strings.Repeat("k", kcv.MaxKey+1), 1, "", "")), "backup is damaged"},
	} {
		if _, _, err := read(t, c.file); !errors.Is(err, kcv.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

// FuzzRead tries its input as a file, as a compressed body and as records, since few inputs would
// get past the checksum by themselves.
func FuzzRead(f *testing.F) {
	zip, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		f.Fatal(err)
	}
	records := []byte("\x0es\x01ar\x01k\x03\x04datac\x01c\x01v")
	f.Add(records)
	f.Add(zip.EncodeAll(records, nil))
	f.Add(seal(zip.EncodeAll(records, nil)))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, file := range [][]byte{input, seal(input), seal(zip.EncodeAll(input, nil))} {
			cells, _, err := read(t, file)
			if errors.Is(err, kcv.ErrInvalid) {
				continue
			}
			if again, _, againErr := read(t, write(t, cells...)); err != nil || againErr != nil || !slices.Equal(again, cells) {
				t.Fatalf("read %v, %v, which came back as %v, %v", cells, err, again, againErr)
			}
		}
	})
}
