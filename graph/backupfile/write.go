// Package backupfile writes and reads the file of a backup: the cells of some kcv stores, compressed
// and checksummed. docs/backup.md describes the format for people.
package backupfile

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"hash/crc32"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

const (
	magic   = "taograph backup\n"
	endMark = "\nthe end"
	version = 2 // which differs from 1 only in what its cells hold

	headSize = len(magic) + 4 + 4
	tailSize = len(endMark) + sha256.Size
	// window bounds the memory that a file can ask of its reader.
	window = 4 << 20
)

// The first byte of a record.
const (
	storeRecord  = 's'
	rowRecord    = 'r'
	columnRecord = 'c'
)

// Cell is a row's header or one of its columns, as a scan of Store gives them.
type Cell struct {
	Store string
	kcv.Cell
}

// Row returns the row that c belongs to.
func (c Cell) Row() kcv.Row { return kcv.Row{Store: c.Store, Key: c.Key} }

// Info describes a file.
type Info struct {
	Time  time.Time
	Rows  int64
	Bytes int64
}

// head has a checksum of its own, which tells a newer file from a damaged one in every version.
func head(version uint32) []byte {
	b := binary.BigEndian.AppendUint32([]byte(magic), version)
	return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// summer counts and hashes what passes through it.
type summer struct {
	to    io.Writer
	hash  hash.Hash
	bytes int64
}

func (s *summer) Write(b []byte) (int, error) {
	n, err := s.to.Write(b)
	s.hash.Write(b[:n])
	s.bytes += int64(n)
	return n, err
}

// Writer writes a file. One that is not closed leaves a file that reads as truncated.
type Writer struct {
	out    *summer
	zip    *zstd.Encoder
	body   *bufio.Writer
	info   Info
	store  string
	record []byte
}

// NewWriter starts the file of a backup taken at a time, which has all up to a token.
func NewWriter(to io.Writer, at time.Time, token kcv.Token) (*Writer, error) {
	w := &Writer{out: &summer{to: to, hash: sha256.New()}, info: Info{Time: time.UnixMicro(at.UnixMicro()).UTC()}}
	_, err := w.out.Write(appendToken(head(version), token))
	if err != nil {
		return nil, err
	}
	if w.zip, err = zstd.NewWriter(w.out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window)); err != nil {
		return nil, err
	}
	w.body = bufio.NewWriter(w.zip)
	_, err = w.body.Write(binary.AppendVarint(nil, at.UnixMicro()))
	return w, err
}

// Add appends a cell. Cells must come in the order of store, key and column.
func (w *Writer) Add(c Cell) error {
	b := w.record[:0]
	if c.Store != w.store {
		b = enc.AppendString(append(b, storeRecord), c.Store)
		w.store = c.Store
	}
	if c.Column == "" {
		b = binary.AppendUvarint(enc.AppendString(append(b, rowRecord), c.Key), c.Version)
		w.info.Rows++
	} else {
		b = enc.AppendString(append(b, columnRecord), c.Column)
	}
	w.record = enc.AppendString(b, c.Value)
	_, err := w.body.Write(w.record)
	return err
}

// Close ends the file.
func (w *Writer) Close() (Info, error) {
	if err := w.body.Flush(); err != nil {
		return Info{}, err
	}
	if err := w.zip.Close(); err != nil {
		return Info{}, err
	}
	_, err := w.out.Write(w.out.hash.Sum([]byte(endMark)))
	w.info.Bytes = w.out.bytes
	return w.info, err
}
