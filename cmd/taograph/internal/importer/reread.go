package importer

import (
	"bytes"
	"io"
	"os"
)

// maxCopyInMemory is more than it takes to work out a layout, so that a pipe that is read only once needs no disk.
const maxCopyInMemory = 4 << 20

// A rereader lets a file be read a second time. Of one that cannot seek it keeps a copy.
type rereader struct {
	source  io.Reader
	seeker  io.Seeker // nil if the source cannot seek
	start   int64
	copying bool
	top     bytes.Buffer
	rest    *os.File // what did not fit in top
}

func newRereader(source io.Reader) *rereader {
	if seeker, ok := source.(io.Seeker); ok {
		if start, err := seeker.Seek(0, io.SeekCurrent); err == nil {
			return &rereader{source: source, seeker: seeker, start: start}
		}
	}
	return &rereader{source: source, copying: true}
}

func (r *rereader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.copying {
		if err := r.keep(p[:n]); err != nil {
			return 0, spoolError(err)
		}
	}
	return n, err
}

func (r *rereader) keep(p []byte) (err error) {
	if r.top.Len() < maxCopyInMemory {
		r.top.Write(p)
		return nil
	}
	if r.rest == nil {
		if r.rest, err = tempFile(); err != nil {
			return err
		}
	}
	_, err = r.rest.Write(p)
	return err
}

func (r *rereader) stopCopying() { r.copying, r.top = false, bytes.Buffer{} }

// again returns the file from its start, once it has been read to its end.
func (r *rereader) again() (io.Reader, error) {
	switch {
	case r.seeker != nil:
		_, err := r.seeker.Seek(r.start, io.SeekStart)
		return r.source, err
	case r.rest == nil:
		return &r.top, nil
	}
	_, err := r.rest.Seek(0, io.SeekStart)
	return io.MultiReader(&r.top, r.rest), spoolError(err)
}

func (r *rereader) close() {
	if r.rest != nil {
		_ = r.rest.Close()
	}
}
