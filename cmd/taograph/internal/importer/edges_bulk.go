package importer

import (
	"bufio"
	"context"
	"encoding/gob"
	"io"
	"math"
	"os"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
	"github.com/taograph/taograph/graph"
)

// chunkSource gives the next chunk of a file.
type chunkSource func() (chunk, error)

// loadWhole tries a bulk load of a file that is longer than its first chunk. If that stores every row, rest has only the
// file's end. Otherwise it has the whole file again.
func (l *loader) loadWhole(ctx context.Context, source chunkSource) (rest chunkSource, _ error) {
	c, err := source()
	if err != nil {
		return nil, err
	}
	rest = startWith(c, source)
	if c.end != nil || len(c.edges) < chunkRows || !l.mayLoad(ctx, l.name, time.Time{}) {
		return rest, nil
	}
	b := &bulk{name: l.name, edgeType: l.edgeType, sorter: sorter{maxBytes: sortBytes}}
	b.replaces = func(earlier, later graph.Half) bool { return !b.timed || l.newer(earlier, later) }
	defer b.close()
	for c.end == nil {
		if c, err = rest(); err != nil {
			return nil, err
		}
		if err := l.sort(b, c.edges); err != nil {
			return l.read.replay(startWith(c, rest)), l.giveUpBulk(ctx, err)
		}
		l.Progress(b.rows)
	}
	rest = startWith(chunk{end: c.end}, nil)
	stored, err := l.loadBulk(ctx, b)
	if !stored {
		return l.read.replay(rest), err
	}
	l.rows = b.rows
	return rest, nil
}

// newer is the rule of a file with times. A row without one only adds an edge that is missing, as of now.
func (l *loader) newer(earlier, later graph.Half) bool {
	if earlier.Time.IsZero() {
		earlier.Time = l.began
	}
	return !later.Time.IsZero() && byTimeAndProps(later, earlier) > 0
}

func (l *loader) sort(b *bulk, edges []edgefile.Edge) error {
	for i := range edges {
		e := &edges[i]
		if err := l.giveKey(e); err != nil {
			return err
		}
		if err := b.add(graph.Half{ID: e.From, Other: e.To, Key: e.Key, Time: e.Time, Props: e.Props}); err != nil {
			return err
		}
	}
	return l.read.keep(edges)
}

func startWith(first chunk, then chunkSource) chunkSource {
	given := false
	return func() (chunk, error) {
		if given {
			return then()
		}
		given = true
		return first, nil
	}
}

// chunkLog keeps chunks in a temporary file, since the one that they came from may be a pipe.
type chunkLog struct {
	file    *os.File
	encoder *gob.Encoder
	chunks  int
}

func (l *chunkLog) keep(edges []edgefile.Edge) (err error) {
	if l.file == nil {
		if l.file, err = tempFile(); err != nil {
			return spoolError(err)
		}
		l.encoder = gob.NewEncoder(l.file)
	}
	if err := l.encoder.Encode(edges); err != nil {
		return spoolError(err)
	}
	l.chunks++
	return nil
}

// replay gives the chunks that were kept, and then the others.
func (l *chunkLog) replay(then chunkSource) chunkSource {
	decoder := gob.NewDecoder(bufio.NewReader(io.NewSectionReader(l.file, 0, math.MaxInt64)))
	return func() (c chunk, _ error) {
		if l.chunks == 0 {
			return then()
		}
		l.chunks--
		err := decoder.Decode(&c.edges)
		return c, spoolError(err)
	}
}

func (l *chunkLog) close() {
	if l.file != nil {
		_ = l.file.Close() // nothing in it is needed any more
	}
}
