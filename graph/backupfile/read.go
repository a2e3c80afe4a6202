package backupfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

var (
	errForeign   = fault.Invalid.Errorf("the file is not a taograph backup: name one that taograph backup wrote")
	errTruncated = fault.Invalid.Errorf("the backup is truncated, or its end is damaged: use another copy")
	errDamaged   = fault.Invalid.Errorf("the backup is damaged: use another copy")
)

// File is a backup whose checksum holds, kept in a temporary file until Close.
type File struct {
	spool *os.File
	size  int64
}

// Spool reads a backup to its end. A damaged, truncated, foreign or newer one is kcv.ErrInvalid.
func Spool(ctx context.Context, r io.Reader) (*File, error) {
	r = interruptible{ctx, r}
	start, err := io.ReadAll(io.LimitReader(r, int64(headSize)))
	if err = cmp.Or(err, checkHead(start)); err != nil {
		return nil, err
	}
	f := &File{}
	if f.spool, err = os.CreateTemp("", "taograph-restore-"); err != nil {
		return nil, fmt.Errorf("keep the backup in a temporary file, whose folder TMPDIR names: %w", err)
	}
	_ = os.Remove(f.spool.Name()) // where an open file can be removed, a kill then leaves nothing
	if f.size, err = io.Copy(f.spool, io.MultiReader(bytes.NewReader(start), r)); err == nil {
		err = f.checkSum(ctx)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close removes the temporary file.
func (f *File) Close() {
	_ = f.spool.Close() // nothing in it is needed any more
	_ = os.Remove(f.spool.Name())
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(b []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(b)
}

func checkHead(b []byte) error {
	switch {
	case len(b) == 0 || !strings.HasPrefix(magic, string(b[:min(len(b), len(magic))])):
		return errForeign
	case len(b) < headSize:
		return errTruncated
	}
	switch v := binary.BigEndian.Uint32(b[len(magic):]); {
	case v == 0 || !bytes.Equal(b, head(v)):
		return errDamaged
	case v > version:
		return fault.Invalid.Errorf("the backup is of format %d, and this release reads up to %d: use a newer release", v, version)
	}
	return nil
}

func (f *File) checkSum(ctx context.Context) error {
	if f.size < int64(headSize+tailSize) {
		return errTruncated
	}
	tail := make([]byte, tailSize)
	tailAt := f.size - int64(tailSize)
	if _, err := f.spool.ReadAt(tail, tailAt); err != nil {
		return err
	}
	want, whole := bytes.CutPrefix(tail, []byte(endMark))
	if !whole {
		return errTruncated
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, interruptible{ctx, io.NewSectionReader(f.spool, 0, tailAt)}); err != nil {
		return err
	}
	if !bytes.Equal(sum.Sum(nil), want) {
		return errDamaged
	}
	return nil
}

// Each calls fn with every cell, in order. It fails at a cell that is out of order or past kcv's
// limits, so a file is known to be good only after one whole pass.
func (f *File) Each(ctx context.Context, fn func(Cell) error) (Info, error) {
	body := io.NewSectionReader(f.spool, int64(headSize), f.size-int64(headSize+tailSize))
	zip, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return Info{}, err
	}
	defer zip.Close()
	d := decoder{body: bufio.NewReader(interruptible{ctx, zip})}
	micros, err := binary.ReadVarint(d.body)
	info := Info{Time: time.UnixMicro(micros).UTC(), Bytes: f.size}
	d.bad = err != nil
	for d.next() {
		if d.cell.Column == "" {
			info.Rows++
		}
		if err := fn(d.cell); err != nil {
			return Info{}, err
		}
	}
	if d.bad {
		return Info{}, cmp.Or(ctx.Err(), errDamaged)
	}
	return info, nil
}

type decoder struct {
	body *bufio.Reader
	cell Cell
	bad  bool
}

// next reads up to the next cell, and reports whether there is a good one.
func (d *decoder) next() bool {
	for c := &d.cell; !d.bad; {
		switch kind, err := d.body.ReadByte(); {
		case err != nil:
			d.bad = !errors.Is(err, io.EOF)
			return false
		case kind == storeRecord:
			*c = Cell{Store: d.after(c.Store, kcv.MaxKey)}
		case kind == rowRecord && c.Store != "":
			c.Key, c.Column = d.after(c.Key, kcv.MaxKey), ""
			c.Version, c.Value = d.number(math.MaxInt64), d.text(kcv.MaxValue)
			d.bad = d.bad || c.Version == 0
			return !d.bad
		case kind == columnRecord && c.Key != "":
			c.Column, c.Value = d.after(c.Column, kcv.MaxColumn), d.text(kcv.MaxValue)
			return !d.bad
		default:
			d.bad = true
		}
	}
	return false
}

func (d *decoder) number(limit uint64) uint64 {
	n, err := binary.ReadUvarint(d.body)
	d.bad = d.bad || err != nil || n > limit
	if d.bad {
		return 0
	}
	return n
}

func (d *decoder) text(limit uint64) string {
	b := make([]byte, d.number(limit))
	_, err := io.ReadFull(d.body, b)
	d.bad = d.bad || err != nil
	return enc.Freeze(b)
}

// after reads a name, which must sort after the last one.
func (d *decoder) after(last string, limit uint64) string {
	s := d.text(limit)
	d.bad = d.bad || s <= last
	return s
}
