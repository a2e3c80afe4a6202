package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
)

// input is a file or standard input. A read of it ends with its context, even on a silent pipe.
type input struct {
	name   string
	size   int64 // -1 if it is not known
	read   atomic.Int64
	onRead func(read int64) // may be nil
	ctx    context.Context
	source io.ReadCloser
}

// open opens the named file, or standard input for "-".
func (a *app) open(ctx context.Context, name string) (*input, error) {
	in := &input{name: "standard input", size: -1, ctx: ctx, source: io.NopCloser(a.stdin)}
	if name != "-" {
		info, err := os.Stat(name)
		if err == nil && info.IsDir() {
			err = syscall.EISDIR
		}
		if err == nil {
			in.source, err = os.Open(name)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w; check the path, or give - for standard input", name, pathless(err))
		}
		in.name = name
		if info.Mode().IsRegular() && info.Size() > 0 {
			in.size = info.Size()
			return in, nil
		}
	}
	reader, writer := io.Pipe()
	source := in.source
	in.source = reader
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		defer source.Close()
		_, err := io.Copy(writer, source)
		writer.CloseWithError(err)
	}()
	return in, nil
}

func (in *input) Read(p []byte) (int, error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := in.source.Read(p)
	read := in.read.Add(int64(n))
	if in.onRead != nil {
		in.onRead(read)
	}
	return n, pathless(err)
}

// Seek fails unless the input is a regular file.
func (in *input) Seek(offset int64, whence int) (int64, error) {
	file, ok := in.source.(io.Seeker)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	at, err := file.Seek(offset, whence)
	in.read.Store(at)
	return at, pathless(err)
}

func (in *input) Close() error { return in.source.Close() }

// pathless drops the system call and the path from an error, for a message that has its own.
func pathless(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return pathless(e.Err)
	}
	return err
}

// writeFile gives the named file what fill writes, or on an error leaves it as it was. The file
// holds a tenant's data, so it is private to its owner, whatever it replaces.
func writeFile(name string, fill func(io.Writer) error) error {
	cannot := func(err error) error {
		if err == nil {
			return nil
		}
		return fmt.Errorf("cannot write %s: %w; name another file", name, pathless(err))
	}
	old, err := os.Stat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cannot(err)
	}
	if old != nil && (!old.Mode().IsRegular() || strings.HasPrefix(name, "/dev/fd/") || name == "/dev/stdout") {
		// A pipe or a device is written to, not replaced.
		stream, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return cannot(err)
		}
		return cmp.Or(fill(pipeWriter{stream}), cannot(stream.Close()))
	}
	target := name
	if old != nil {
		if target, err = filepath.EvalSymlinks(name); err != nil {
			return cannot(err)
		}
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(target), ".taograph-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return cannot(err)
	}
	defer os.Remove(draft.Name())
	if err := cmp.Or(fill(draft), cannot(draft.Sync()), cannot(draft.Close())); err != nil {
		return err
	}
	return cannot(os.Rename(draft.Name(), target))
}
