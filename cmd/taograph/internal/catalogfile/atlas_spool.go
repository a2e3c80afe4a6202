package catalogfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
)

// A record is an entity as one file has it.
type record struct {
	Number int64
	File   int
	Place  string // of its document
	First  bool   // in its document
	Entity catalog.Entity
}

// A spool keeps records in a temporary file, which the first add makes.
type spool struct {
	file *os.File
	out  *bufio.Writer
}

// tempFile returns a file without a name, which leaves nothing behind however the process ends.
func tempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "taograph-import-")
	if err == nil {
		err = os.Remove(file.Name())
	}
	return file, tempError(err)
}

func tempError(err error) error {
	if err != nil {
		err = fmt.Errorf("the import cannot use a temporary file: %w; set TMPDIR to a folder with room", err)
	}
	return err
}

func (s *spool) add(r record) (err error) {
	if s.file == nil {
		if s.file, err = tempFile(); err != nil {
			return err
		}
		s.out = bufio.NewWriter(s.file)
	}
	return tempError(json.MarshalWrite(s.out, r, lenient))
}

// each visits the records in order, with their sizes, until visit fails.
func (s *spool) each(visit func(r record, bytes int) error) error {
	if s.file == nil {
		return nil
	}
	if err := s.out.Flush(); err != nil {
		return tempError(err)
	}
	d := jsontext.NewDecoder(bufio.NewReader(io.NewSectionReader(s.file, 0, math.MaxInt64)), lenient)
	for {
		var r record
		start := d.InputOffset()
		if err := json.UnmarshalDecode(d, &r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return tempError(err)
		}
		if err := visit(r, int(d.InputOffset()-start)); err != nil {
			return err
		}
	}
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}
