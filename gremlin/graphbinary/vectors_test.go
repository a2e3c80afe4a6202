package graphbinary_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/taograph/taograph/gremlin/graphbinary"
	"github.com/taograph/taograph/test/testdb"
)

func TestVectorsEncodeAgainByteForByte(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testdb.PublicData(t, "tinkerpop/vectors/graphbinary"), "*-v1.gbin"))
	if err != nil || len(paths) < 60 {
		t.Fatalf("found %d vectors: %v", len(paths), err)
	}
	for _, path := range paths {
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		v, err := graphbinary.Decode(t.Context(), want)
		if err != nil {
			t.Errorf("%s: %v", filepath.Base(path), err)
			continue
		}
		if got, err := graphbinary.Append(nil, v); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %x, %v, want %x", filepath.Base(path), got, err, want)
		}
		for n := range want {
			if _, err := graphbinary.Decode(t.Context(), want[:n]); err == nil {
				t.Errorf("%s: its first %d bytes decode", filepath.Base(path), n)
			}
		}
	}
}
