package taograph_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

func TestMistypedURLMakesNoFolderAndShowsNoPassword(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, store := range []string{"", "postgres://u:secret@127.0.0.1/db", "mysql:/u:secret@127.0.0.1/db", "u:secret@tcp(127.0.0.1:1)/db", "u:secret@127.0.0.1/db"} {
		if _, err := taograph.Open(t.Context(), store, taograph.Options{}); !errors.Is(err, tao.ErrInvalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v", store, err)
		}
	}
	if made, err := os.ReadDir("."); err != nil || len(made) > 0 {
		t.Errorf("the folder holds %v, %v", made, err)
	}
}

func TestClosedStoreRefusesCalls(t *testing.T) {
	db, err := taograph.Open(t.Context(), t.TempDir(), taograph.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.ObjectGet(t.Context(), tao.ObjectGet{ID: "a"}); !errors.Is(err, tao.ErrNotFound) {
		t.Fatal(err)
	}
	if err := errors.Join(db.Close(), db.Close()); err != nil {
		t.Fatal(err)
	}
	for _, call := range []tao.Call{tao.ObjectGet{ID: "a"}, tao.ObjectDelete{ID: "a"}} {
		if _, err := db.Do(t.Context(), call); !errors.Is(err, tao.ErrUnavailable) {
			t.Errorf("%T gave %v", call, err)
		}
	}
}

func TestCachedReplyIsACopyThatKeepsNoCacheInMemory(t *testing.T) {
	ctx := t.Context()
	db, err := taograph.Open(ctx, t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	defer db.Close()
	_, err = db.SchemaApply(ctx, graph.Schema{Vertices: map[string]graph.VertexType{"user": {}}})
	require.NoError(t, err)
	_, err = db.ObjectAdd(ctx, tao.ObjectAdd{ID: "a", Type: "user", Props: `{"name":"Ada"}`})
	require.NoError(t, err)
	seen := map[*byte]bool{}
	for range 3 { // a miss, and then hits
		r, err := db.Do(ctx, tao.ObjectGet{ID: "a"})
		require.NoError(t, err)
		seen[unsafe.StringData(string(r.Object.Props))] = true
	}
	require.Len(t, seen, 3)
}
