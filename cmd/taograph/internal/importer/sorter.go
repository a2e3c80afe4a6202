package importer

import (
	"bufio"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/taograph/taograph/internal/enc"
)

const (
	// sortBytes is the memory in which an import sorts.
	sortBytes = 32 << 20
	// The first runs are small enough to be sorted in the processor's cache. Later ones grow, so that there are few.
	firstRunBytes = 1 << 20
	// recordBytes is what a record takes there, beside its text.
	recordBytes                = 32
	minRunBuffer, maxRunBuffer = 1 << 10, 64 << 10
)

// A sorter is an external merge sort of byte strings. It writes sorted runs to one file, and merges them all at once.
// A spool could do the same, but rewrites what it holds as it grows.
type sorter struct {
	maxBytes int

	records []string
	bytes   int
	file    *os.File
	runs    []*io.SectionReader
	written int64
}

// tempFile returns a file without a name, so that not even a kill leaves it behind.
func tempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "taograph-import-")
	if err == nil {
		_ = os.Remove(file.Name())
	}
	return file, err
}

func (s *sorter) add(record string) error {
	s.records = append(s.records, record)
	s.bytes += len(record) + recordBytes
	if s.bytes < min(s.maxBytes, firstRunBytes*(1+len(s.runs)/16)) {
		return nil
	}
	return spoolError(s.writeRun())
}

func (s *sorter) writeRun() (err error) {
	if s.file == nil {
		if s.file, err = tempFile(); err != nil {
			return err
		}
	}
	slices.Sort(s.records)
	w := bufio.NewWriterSize(s.file, maxRunBuffer)
	start := s.written
	for _, record := range s.records {
		n, _ := w.Write(enc.AppendString(w.AvailableBuffer(), record)) // Flush has the error
		s.written += int64(n)
	}
	s.runs = append(s.runs, io.NewSectionReader(s.file, start, s.written-start))
	clear(s.records)
	s.records, s.bytes = s.records[:0], 0
	return w.Flush()
}

// each visits the records in order, until visit fails. It can be called once.
func (s *sorter) each(visit func(record string) error) error {
	slices.Sort(s.records)
	all := merge{{inMemory: s.records}}
	for _, section := range s.runs {
		size := min(max(s.maxBytes/len(s.runs), minRunBuffer), maxRunBuffer)
		all = append(all, &sortedRun{onDisk: bufio.NewReaderSize(section, size)})
	}
	// Each run starts at the empty record, which sorts first and is passed over.
	for len(all) > 0 {
		if least := all[0].record; least != "" {
			if err := visit(least); err != nil {
				return err
			}
		}
		switch err := all[0].advance(); {
		case errors.Is(err, io.EOF):
			heap.Pop(&all)
		case err != nil:
			return spoolError(err)
		default:
			heap.Fix(&all, 0)
		}
	}
	return nil
}

func (s *sorter) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
	}
	*s = sorter{}
}

type sortedRun struct {
	record   string
	inMemory []string
	onDisk   *bufio.Reader
}

func (r *sortedRun) advance() error {
	if r.onDisk == nil {
		if len(r.inMemory) == 0 {
			return io.EOF
		}
		r.record, r.inMemory = r.inMemory[0], r.inMemory[1:]
		return nil
	}
	size, err := binary.ReadUvarint(r.onDisk)
	if err != nil {
		return err
	}
	b := make([]byte, size)
	if _, err = io.ReadFull(r.onDisk, b); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	r.record = enc.Freeze(b)
	return err
}

// merge is a heap of runs, by their next records.
type merge []*sortedRun

func (m merge) Len() int           { return len(m) }
func (m merge) Less(i, j int) bool { return m[i].record < m[j].record }
func (m merge) Swap(i, j int)      { m[i], m[j] = m[j], m[i] }
func (m *merge) Push(run any)      { *m = append(*m, run.(*sortedRun)) }

func (m *merge) Pop() any {
	last := (*m)[len(*m)-1]
	*m = (*m)[:len(*m)-1]
	return last
}
