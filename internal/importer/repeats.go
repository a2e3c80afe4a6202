package importer

import (
	"encoding/binary"
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/taograph/taograph/internal/edgefile"
)

// repeats keeps the last row of each pair of ids. There may be more than memory holds, so
// they go to a temporary folder, which the first one makes.
type repeats struct {
	symmetric bool
	dir       string
	db        *pebble.DB
}

const separator = "\x00" // no id holds one

func (r *repeats) put(e edgefile.Edge) error {
	if r.db == nil {
		if err := r.open(); err != nil {
			return spoolError(err)
		}
	}
	if r.symmetric && e.To < e.From {
		e.From, e.To = e.To, e.From
	}
	value := append(binary.AppendUvarint(nil, uint64(e.Line)), e.Props...)
	return spoolError(r.db.Set([]byte(e.From+separator+e.To), value, pebble.NoSync))
}

func (r *repeats) open() (err error) {
	if r.dir, err = os.MkdirTemp("", "taograph-import-"); err == nil {
		r.db, err = pebble.Open(r.dir, &pebble.Options{DisableWAL: true, Logger: errorsOnly{pebble.DefaultLogger}})
	}
	return err
}

// chunks yields the rows, and stops after yielding an error.
func (r *repeats) chunks() iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		if r.db == nil {
			return
		}
		rows, err := r.db.NewIter(nil)
		if err != nil {
			yield(chunk{}, spoolError(err))
			return
		}
		defer rows.Close()
		var c chunk
		for rows.First(); rows.Valid(); rows.Next() {
			from, to, _ := strings.Cut(string(rows.Key()), separator)
			line, n := binary.Uvarint(rows.Value())
			if c.add(edgefile.Edge{From: from, To: to, Props: string(rows.Value()[n:]), Line: int(line)}); c.full() {
				if !yield(c, nil) {
					return
				}
				c = chunk{}
			}
		}
		yield(c, spoolError(rows.Error()))
	}
}

// close ignores errors: nothing here is needed any more.
func (r *repeats) close() {
	if r.db != nil {
		_ = r.db.Close()
	}
	_ = os.RemoveAll(r.dir)
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("repeated pairs cannot be kept in a temporary folder: %w; set TMPDIR to a folder with room", err)
}

type errorsOnly struct{ pebble.Logger }

func (errorsOnly) Infof(string, ...any) {}
