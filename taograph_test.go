package taograph_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/taograph/taograph"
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
