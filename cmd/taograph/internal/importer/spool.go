package importer

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/go-json-experiment/json"
)

// A spool is a sorted map that may hold more than memory does. It lives in a temporary folder,
// which the first put makes.
type spool[T any] struct {
	dir string
	db  *pebble.DB
}

// join makes a key that sorts by its parts, none of which holds a NUL.
func join(parts ...string) string { return strings.Join(parts, "\x00") }

func (s *spool[T]) open() (err error) {
	o := &pebble.Options{DisableWAL: true, Logger: errorsOnly{pebble.DefaultLogger}}
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // most keys that are looked for are missing
	if s.dir, err = os.MkdirTemp("", "taograph-import-"); err == nil {
		s.db, err = pebble.Open(s.dir, o)
	}
	return err
}

func (s *spool[T]) put(key string, v T) error {
	data, err := json.Marshal(v)
	if err == nil && s.db == nil {
		err = s.open()
	}
	if err == nil {
		err = s.db.Set([]byte(key), data, pebble.NoSync)
	}
	return spoolError(err)
}

// get returns the zero value for a missing key.
func (s *spool[T]) get(key string) (v T, err error) {
	if s.db == nil {
		return v, nil
	}
	data, closer, err := s.db.Get([]byte(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return v, nil
	}
	if err == nil {
		defer closer.Close()
		err = json.Unmarshal(data, &v)
	}
	return v, spoolError(err)
}

// each visits the values in the order of their keys, until visit fails.
func (s *spool[T]) each(visit func(T) error) error {
	if s.db == nil {
		return nil
	}
	rows, err := s.db.NewIter(nil)
	if err != nil {
		return spoolError(err)
	}
	defer rows.Close()
	for rows.First(); rows.Valid(); rows.Next() {
		var v T
		if err := json.Unmarshal(rows.Value(), &v); err != nil {
			return spoolError(err)
		}
		if err := visit(v); err != nil {
			return err
		}
	}
	return spoolError(rows.Error())
}

// close ignores errors: nothing here is needed any more.
func (s *spool[T]) close() {
	if s.db != nil {
		_ = s.db.Close()
	}
	_ = os.RemoveAll(s.dir)
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the import cannot use a temporary folder: %w; set TMPDIR to a folder with room", err)
}

type errorsOnly struct{ pebble.Logger }

func (errorsOnly) Infof(string, ...any) {}
