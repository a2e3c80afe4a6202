package pebble

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
)

// fillingDisk becomes full at a chosen operation, and stays so until it is emptied.
type fillingDisk struct {
	vfs.FS
	full atomic.Bool

	mu       sync.Mutex
	op, file string // a part of its name
	skip     int
	onFull   func()
}

func (d *fillingDisk) fillAt(op, file string, skip int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.op, d.file, d.skip = op, file, skip
}

func (d *fillingDisk) try(op, name string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	failed := d.full.Load() && op != "sync"
	if op == d.op && strings.Contains(name, d.file) {
		d.skip--
		if d.skip < 0 {
			d.op, failed = "", true
			d.full.Store(true)
			d.onFull()
		}
	}
	if failed {
		return &fs.PathError{Op: op, Path: name, Err: syscall.ENOSPC}
	}
	return nil
}

func (d *fillingDisk) open(op, name string, category vfs.DiskWriteCategory, open func() (vfs.File, error)) (vfs.File, error) {
	name = filepath.Base(name) + " " + string(category)
	if err := d.try(op, name); err != nil {
		return nil, err
	}
	f, err := open()
	return fillingFile{f, d, name}, err
}

func (d *fillingDisk) Create(name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	return d.open("create", name, c, func() (vfs.File, error) { return d.FS.Create(name, c) })
}

func (d *fillingDisk) ReuseForWrite(old, name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	return d.open("create", name, c, func() (vfs.File, error) { return d.FS.ReuseForWrite(old, name, c) })
}

func (d *fillingDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	if d.full.Load() {
		return vfs.DiskUsage{}, nil
	}
	return vfs.DiskUsage{AvailBytes: 1 << 30, TotalBytes: 1 << 30}, nil
}

type fillingFile struct {
	vfs.File
	disk *fillingDisk
	name string
}

func (f fillingFile) Write(b []byte) (int, error) {
	if err := f.disk.try("write", f.name); err != nil {
		n, _ := f.File.Write(b[:len(b)/2])
		return n, err
	}
	return f.File.Write(b)
}

func (f fillingFile) Sync() error     { return f.disk.try("sync", f.name) }
func (f fillingFile) SyncData() error { return f.Sync() }

// ledger writes numbered columns to a store on a fillingDisk, and knows which of them it must hold.
type ledger struct {
	t       *testing.T
	disk    *fillingDisk
	dir     string
	backend *Backend
	db      *kcv.DB

	next           int
	stored, unsure map[string]bool
}

var ledgerRow = kcv.Row{Store: "s", Key: "k"}

func newLedger(t *testing.T) *ledger {
	l := &ledger{t: t, disk: &fillingDisk{FS: vfs.Default, onFull: func() {}}, dir: t.TempDir()}
	l.start()
	t.Cleanup(func() { check(t, l.backend.Close()) })
	return l.in("n")
}

func (l *ledger) start() {
	var err error
	l.backend, err = openOn(l.disk, l.dir, 64<<10, slog.New(slog.DiscardHandler))
	require.NoError(l.t, err)
	l.backend.reopenPause = 0
}

func (l *ledger) open(namespace string) {
	var err error
	l.db, err = kcv.Open(l.t.Context(), l.backend, namespace, kcv.Options{})
	require.NoError(l.t, err)
	require.NoError(l.t, l.db.OpenStore(l.t.Context(), "s"))
}

func (l *ledger) in(namespace string) *ledger {
	other := *l
	other.stored, other.unsure = map[string]bool{}, map[string]bool{}
	other.open(namespace)
	other.t.Cleanup(func() { check(l.t, other.backend.Close()) })
	return &other
}

func (l *ledger) restart() {
	require.NoError(l.t, l.backend.Close())
	l.start()
	l.open("n")
}

func (l *ledger) write() error {
	l.next++
	e := kcv.Entry{Column: fmt.Sprint(l.next), Value: strings.Repeat(rand.Text(), 100)}
	_, err := l.db.Update(l.t.Context(), func(tx *kcv.Tx) error {
		return tx.Mutate(kcv.Mutation{Row: ledgerRow, Put: []kcv.Entry{e}})
	})
	if err == nil {
		l.stored[e.Column] = true
	}
	l.unsure[e.Column] = errors.Is(err, kcv.ErrOutcomeUnknown)
	return err
}

func (l *ledger) writeUntilRefused() (err error) {
	for i := 0; i < 10_000 && err == nil; i++ {
		err = l.write()
	}
	return err
}

func (l *ledger) writeMany(n int) {
	l.t.Helper()
	for range n {
		require.NoError(l.t, l.write())
	}
}

func (l *ledger) verify() {
	l.t.Helper()
	results, err := l.db.Read(l.t.Context(), kcv.Query{Row: ledgerRow})
	require.NoError(l.t, err)
	found := map[string]bool{}
	for _, e := range results[0].Entries {
		if !l.unsure[e.Column] {
			found[e.Column] = true
		}
	}
	require.Equal(l.t, l.stored, found)
	head, err := l.db.Head(l.t.Context())
	require.NoError(l.t, err)
	require.EqualValues(l.t, len(results[0].Entries), head.Seq)
}

func (l *ledger) verifyRefusing() {
	l.t.Helper()
	fails(l.t, l.write(), kcv.ErrUnavailable, "disk is full")
	fails(l.t, l.backend.Writable(l.t.Context()), kcv.ErrUnavailable, "disk is full")
	fails(l.t, kcv.Drop(l.t.Context(), l.backend, "n"), kcv.ErrUnavailable, "disk is full")
	l.verify()
}

func (l *ledger) verifyRecovery() {
	l.t.Helper()
	l.disk.full.Store(false)
	require.NoError(l.t, l.backend.Writable(l.t.Context()))
	l.writeMany(20)
	l.verify()
	l.restart()
	l.verify()
}

func TestAFullDiskRefusesWritesUntilItHasRoom(t *testing.T) {
	for _, file := range []string{".log", "memtable-flush", "compaction", "MANIFEST"} {
		for _, op := range []string{"create", "write", "sync"} {
			if file == "MANIFEST" && op == "create" { // which only an opening does
				continue
			}
			t.Run(op+" "+file, func(t *testing.T) {
				l := newLedger(t)
				l.disk.fillAt(op, file, 2)
				if err := l.writeUntilRefused(); op == "sync" && file != "memtable-flush" && errors.Is(err, kcv.ErrOutcomeUnknown) {
					fails(t, err, kcv.ErrOutcomeUnknown, "disk is full")
				} else {
					fails(t, err, kcv.ErrUnavailable, "disk is full")
				}
				l.verifyRefusing()
				l.restart()
				l.verifyRefusing()
				l.verifyRecovery()
			})
		}
	}
}

func TestTheDiskFillsAgainAtEachStepOfAnOpening(t *testing.T) {
	for _, op := range []string{"create", "write", "sync"} {
		l := newLedger(t)
		for step := 0; ; step++ {
			l.writeMany(2)
			l.disk.full.Store(true)
			l.verifyRefusing()
			l.disk.full.Store(false)
			l.disk.fillAt(op, "", step)
			if l.backend.Writable(t.Context()) == nil {
				break
			}
			l.verify()
			l.disk.full.Store(false)
		}
		l.disk.fillAt("", "", 0)
		l.verifyRecovery()
	}
}

func TestCommitsUnderWayLearnWhetherTheyWereStored(t *testing.T) {
	first := newLedger(t)
	all := []*ledger{first, first.in("a"), first.in("b"), first.in("c")}
	for round := range 5 {
		first.disk.fillAt("write", "", 10+round)
		var writing sync.WaitGroup
		for _, l := range all {
			writing.Go(func() { assert.ErrorIs(t, l.writeUntilRefused(), kcv.ErrUnavailable) })
		}
		writing.Wait()
		for _, l := range all {
			l.verify()
		}
		first.disk.full.Store(false)
	}
}

func TestNobodyReadsAWriteThatIsThenRefused(t *testing.T) {
	l := newLedger(t)
	l.writeMany(1)
	in := l.backend.current
	l.disk.onFull = func() {
		// The WAL's writer waits here until Pebble shows the batch.
		for h := (head{}); h.Seq < 2; {
			h, _ = readHead(in.db, "n")
		}
		at, err := l.db.Head(t.Context())
		assert.NoError(t, err)
		assert.EqualValues(t, 1, at.Seq)
		s, err := l.db.Snapshot(t.Context())
		assert.NoError(t, err)
		results, err := s.Read(t.Context(), kcv.Query{Row: ledgerRow})
		assert.NoError(t, errors.Join(err, s.Close()))
		assert.Len(t, results[0].Entries, 1)
	}
	l.disk.fillAt("write", ".log", 0)
	l.verifyRefusing()
}

func TestASnapshotOutlastsAFullDisk(t *testing.T) {
	l := newLedger(t)
	l.writeMany(60)
	l.restart() // so that no table is open yet
	s, err := l.db.Snapshot(t.Context())
	require.NoError(t, err)
	l.disk.full.Store(true)
	l.verifyRefusing()
	l.disk.full.Store(false)
	l.writeMany(60)
	require.NoError(t, l.backend.current.db.Compact(t.Context(), []byte("a"), []byte("z"), false))

	results, err := s.Read(t.Context(), kcv.Query{Row: ledgerRow})
	require.NoError(t, err)
	assert.Len(t, results[0].Entries, 60)
	require.NoError(t, s.Close())
	assert.Empty(t, l.backend.disk.held)
	l.verify()
}

func TestANewStoreOnAFullDiskSaysSo(t *testing.T) {
	disk, dir := &fillingDisk{FS: vfs.Default}, t.TempDir()
	disk.full.Store(true)
	_, err := openOn(disk, dir, 64<<10, slog.New(slog.DiscardHandler))
	fails(t, err, kcv.ErrUnavailable, "disk is full")
	open(t, dir)
}
