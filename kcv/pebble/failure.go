package pebble

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// When the disk fails a write, as a full one does:
//
//  1. divertingFS stops changing the folder, and writes are refused.
//  2. The folder is opened again for reading only. What it holds tells each commit that was under way
//     whether it happened.
//  3. The first write or call of Writable that finds room opens it for writing.
//
// Reads use the old instance until the new one is open, and a snapshot until it is closed.

const (
	// minRoom keeps a store from starting to write only to stop again.
	minRoom = 4 << 20
	// reopenPause follows an attempt that failed, since each reads the whole WAL.
	reopenPause = time.Second
)

// failure is why writes are refused.
type failure struct {
	cause error
	// room is the free bytes from which writing is tried again: more than the work that did not fit.
	room uint64
}

// refusal leaves out the file's path, which is for the log.
func (f *failure) refusal() error {
	cause := f.cause
	if errno, ok := errors.AsType[syscall.Errno](cause); ok {
		cause = errno
	}
	if errors.Is(cause, syscall.ENOSPC) || errors.Is(cause, syscall.EDQUOT) {
		return fault.Unavailable.Errorf("the store's disk is full (%w), so writes are refused until %d MiB are free",
			cause, (f.room-1)>>20+1)
	}
	return fault.Unavailable.Errorf("the store's disk cannot be written (%w), so writes are refused until it can", cause)
}

// Writable implements kcv.Monitored. Like a write, it first ends a refusal if the disk has room again.
func (b *Backend) Writable(ctx context.Context) error {
	if err := b.use(ctx, b.refusal); err == nil || ctx.Err() != nil {
		return err
	}
	b.resumeWrites()
	return b.use(ctx, b.refusal)
}

// refusal needs life.
func (b *Backend) refusal() error {
	if f := b.current.fs.failure.Load(); f != nil {
		return f.refusal()
	}
	return nil
}

// suspendWrites opens the folder for reading only, if the disk has failed, and reports whether it is so.
func (b *Backend) suspendWrites() bool {
	b.reopening.Lock()
	defer b.reopening.Unlock()
	if b.closed {
		return false
	}
	f := b.current.fs.finalFailure()
	if f == nil || b.current.readOnly || time.Now().Before(b.reopenAfter) {
		return b.current.readOnly
	}
	b.logFailure(f)
	in := b.reopen(f)
	if in != nil {
		b.replace(in)
	}
	return in != nil
}

func (b *Backend) logFailure(f *failure) {
	b.log.Error("the store's disk cannot be written, so writes are refused", "error", f.cause, "needs_bytes", f.room)
}

func (b *Backend) resumeWrites() {
	b.suspendWrites() // which gives back the room of unfinished tables
	b.writing.Lock()
	defer b.writing.Unlock()
	b.reopening.Lock()
	defer b.reopening.Unlock()
	if b.closed {
		return
	}
	f := b.current.fs.finalFailure()
	if f == nil || time.Now().Before(b.reopenAfter) || !b.disk.hasRoom(f.room) {
		return
	}
	in := b.reopen(nil)
	if in == nil {
		return
	}
	if f := in.fs.finalFailure(); f != nil {
		b.current.fs.failure.Store(f)
		b.retire(in)
		b.reopenAfter = time.Now().Add(b.reopenPause)
		return
	}
	b.replace(in)
	b.log.Info("the store's disk takes writes again")
}

// reopen needs reopening. It returns nil if the folder cannot be opened.
func (b *Backend) reopen(after *failure) *instance {
	in, err := b.openInstance(after)
	if err != nil {
		b.log.Error("the store's folder cannot be opened again", "error", err)
		b.reopenAfter = time.Now().Add(b.reopenPause)
	}
	return in
}

// replace needs reopening.
func (b *Backend) replace(in *instance) {
	b.life.Lock()
	old := b.current
	b.current = in
	b.life.Unlock()
	b.retire(old)
}

func (b *Backend) retire(in *instance) {
	if err := in.retire(); err != nil {
		b.log.Warn("the store's folder was not closed cleanly", "error", err)
	}
}

// outcome judges a commit during which the disk failed, by whether the namespace's head is what the
// commit made it. It needs writing, so that the folder stays as the failure left it.
func (b *Backend) outcome(on *divertingFS, namespace, head string) error {
	f := on.failure.Load()
	unknown := fault.OutcomeUnknown.Errorf("the commit may or may not be on disk: %v", f.refusal())
	if !b.suspendWrites() || on.syncFailed.Load() {
		return unknown
	}
	var stored string
	err := b.use(context.Background(), func() (err error) {
		stored, err = get(b.current.db, headKey(namespace))
		return err
	})
	switch {
	case err != nil:
		return unknown
	case stored != head:
		return f.refusal()
	}
	return nil
}
