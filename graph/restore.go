package graph

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/taograph/taograph/internal/backupfile"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/types"
	"github.com/taograph/taograph/kcv"
)

// RestoreOptions say how to restore.
type RestoreOptions struct {
	// Replace discards the data that the graph has. Without it, a graph with data is a conflict.
	Replace bool `json:"replace,omitzero"`
}

// A commit of a restore ends at the first of these bounds.
const (
	restoreCells = 5000
	restoreBytes = 2 << 20
)

var (
	errHasData   = fault.Conflict.Errorf("the tenant has data: restore under another name, or discard the data with --replace")
	errTakenOver = fault.Conflict.Errorf("another restore of the tenant has taken over from this one")
)

// Restore makes the graph what a backup holds. It first copies r to a temporary file, and changes
// nothing unless all of that is good: a damaged, truncated, foreign or newer file is kcv.ErrInvalid.
//
// From then until it ends, calls on the graph fail with kcv.ErrUnavailable in every process. If it is
// interrupted they go on failing until a restore is run again, which then needs no Replace.
func (g *Graph) Restore(ctx context.Context, r io.Reader, o RestoreOptions) (BackupInfo, error) {
	file, err := backupfile.Spool(ctx, r)
	if err != nil {
		return BackupInfo{}, err
	}
	defer file.Close()
	x := &restore{g: g, file: file}
	if err := x.inspect(ctx); err != nil {
		return BackupInfo{}, err
	}
	for _, store := range x.stores {
		if err := g.db.OpenStore(ctx, store); err != nil {
			return BackupInfo{}, err
		}
	}
	if err := x.begin(ctx, o.Replace); err != nil {
		return BackupInfo{}, err
	}
	g.types.Forget()
	for _, stage := range []func(context.Context) error{x.wipe, x.load, x.finish} {
		if err := stage(ctx); errors.Is(err, kcv.ErrEpoch) {
			return BackupInfo{}, errTakenOver
		} else if err != nil {
			return BackupInfo{}, fmt.Errorf("the restore stopped midway, and the tenant is unavailable until it is run again: %w", err)
		}
	}
	g.runner.kick()
	return BackupInfo(x.info), nil
}

// restore is one run of Restore. Each of its commits names the epoch that the last one left, so once
// another restore has begun it can change nothing.
type restore struct {
	g      *Graph
	file   *backupfile.File
	info   backupfile.Info
	stores []string
	schema types.Stored // the backup's
	state  types.Stored // what stands in the schema's place meanwhile

	changes      []kcv.Change // of the next commit
	cells, bytes int
}

// bookkeeping reports whether the row is one that a restore writes by itself.
func bookkeeping(row kcv.Row) bool { return row == types.Row || row == types.RestoreRow }

// inspect reads the whole file, so that nothing in it can stop the restore later.
func (x *restore) inspect(ctx context.Context) (err error) {
	var schema string
	x.info, err = x.file.Each(ctx, func(c backupfile.Cell) error {
		if len(x.stores) == 0 || x.stores[len(x.stores)-1] != c.Store {
			x.stores = append(x.stores, c.Store)
		}
		if c.Row() == types.Row && c.Column == "" {
			schema = c.Value
		}
		return nil
	})
	if err != nil {
		return err
	}
	if x.schema, err = types.Parse(schema); err != nil || x.schema.Restoring {
		return fault.Invalid.Errorf("the backup's schema is damaged, or needs a newer release")
	}
	return nil
}

// begin takes the schema away, which turns back every write in flight.
func (x *restore) begin(ctx context.Context, replace bool) error {
	var hasRows bool
	if !replace {
		var err error
		if hasRows, err = x.g.hasRows(ctx); err != nil {
			return err
		}
	}
	at, err := x.g.db.Write(ctx, []kcv.Row{types.Row, types.RestoreRow}, func(l *kcv.Locked) (kcv.Batch, error) {
		h, err := l.Header(types.Row)
		if err != nil {
			return kcv.Batch{}, err
		}
		old, err := types.Parse(h.Data)
		if err != nil {
			return kcv.Batch{}, err
		}
		if !replace && !old.Restoring && (hasRows || old.LastID > 0 || old.Marks > 0) {
			return kcv.Batch{}, errHasData
		}
		x.state = types.Stored{Format: old.Format, Epoch: old.Epoch + 1, Floor: old.Floor, Restoring: true}
		return moveTo(x.state, kcv.Change{Mutation: kcv.Mutation{Row: types.RestoreRow}, Header: kcv.Header{Data: x.state.Stamp()}, Note: h.Data})
	})
	x.schema.Restored = at.Seq
	return err
}

// moveTo returns the batch that makes changes and begins the epoch of a schema.
func moveTo(s types.Stored, changes ...kcv.Change) (kcv.Batch, error) {
	data, err := s.Encode()
	changes = append(slices.Clip(changes), kcv.Change{Mutation: kcv.Mutation{Row: types.Row}, Header: kcv.Header{Data: data}})
	return kcv.Batch{Changes: changes, Epoch: s.Epoch - 1, NextEpoch: true}, err
}

// hasRows reports whether any row holds anything.
func (g *Graph) hasRows(ctx context.Context) (bool, error) {
	stores, err := g.openStores(ctx)
	if err != nil {
		return false, err
	}
	for _, store := range stores {
		for c, err := range g.db.Scan(ctx, store, "", "") {
			if err != nil || ((c.Column != "" || c.Value != "") && !bookkeeping(kcv.Row{Store: store, Key: c.Key})) {
				return true, err
			}
		}
	}
	return false, nil
}

func (x *restore) wipe(ctx context.Context) error {
	stores, err := x.g.openStores(ctx)
	for i := 0; i < len(stores) && err == nil; i++ {
		err = x.wipeStore(ctx, stores[i])
	}
	return err
}

// wipeStore erases the graph's rows, keys and all, since the floor keeps their versions from
// repeating. A program's own stores know no floor, so their rows keep an empty header.
func (x *restore) wipeStore(ctx context.Context, store string) error {
	endRow := func() { x.changes[len(x.changes)-1].Erase = slices.Contains(graphStores, store) }
	for c, err := range x.g.db.Scan(ctx, store, "", "") {
		if err != nil && !errors.Is(err, kcv.ErrCorrupt) { // columns without a header must go too
			return err
		}
		row := kcv.Row{Store: store, Key: c.Key}
		if bookkeeping(row) {
			continue
		}
		if len(x.changes) > 0 && x.changes[len(x.changes)-1].Row != row {
			endRow()
		}
		change, err := x.change(ctx, row, len(c.Column))
		if err != nil {
			return err
		}
		if c.Column != "" {
			change.Delete = append(change.Delete, c.Column)
		}
	}
	if len(x.changes) > 0 {
		endRow()
	}
	return x.flush(ctx)
}

func (x *restore) load(ctx context.Context) error {
	var header kcv.Header
	_, err := x.file.Each(ctx, func(c backupfile.Cell) error {
		if bookkeeping(c.Row()) {
			return nil
		}
		change, err := x.change(ctx, c.Row(), len(c.Column)+len(c.Value))
		if err != nil {
			return err
		}
		if c.Column != "" {
			change.Put = append(change.Put, c.Entry)
		} else if header = (kcv.Header{Version: c.Version, Data: c.Value}); slices.Contains(graphStores, c.Store) {
			header.Version = max(c.Version, x.state.Floor+1)
		}
		change.Header = header
		return nil
	})
	if err != nil {
		return err
	}
	return x.flush(ctx)
}

// change makes room for one more cell, and returns the change of its row.
func (x *restore) change(ctx context.Context, row kcv.Row, size int) (*kcv.Change, error) {
	if x.cells >= restoreCells || x.bytes >= restoreBytes {
		if err := x.flush(ctx); err != nil {
			return nil, err
		}
	}
	if len(x.changes) == 0 || x.changes[len(x.changes)-1].Row != row {
		x.changes = append(x.changes, kcv.Change{Mutation: kcv.Mutation{Row: row}, Note: unlogged})
	}
	x.cells, x.bytes = x.cells+1, x.bytes+len(row.Key)+size
	return &x.changes[len(x.changes)-1], nil
}

// flush commits the changes. If they erase rows it raises the floor with them, where a restore that
// follows an interrupted one finds it.
func (x *restore) flush(ctx context.Context) error {
	if len(x.changes) == 0 {
		return nil
	}
	rows := []kcv.Row{types.Row}
	for _, c := range x.changes {
		rows = append(rows, c.Row)
	}
	var next types.Stored
	_, err := x.g.db.Write(ctx, rows, func(l *kcv.Locked) (kcv.Batch, error) {
		next = x.state
		for _, c := range x.changes {
			if c.Erase {
				h, _ := l.Header(c.Row) // which is locked
				next.Epoch, next.Floor = x.state.Epoch+1, max(next.Floor, h.Version)
			}
		}
		if next.Epoch == x.state.Epoch {
			return kcv.Batch{Changes: x.changes, Epoch: next.Epoch}, nil
		}
		return moveTo(next, x.changes...)
	})
	x.state, x.changes, x.cells, x.bytes = next, nil, 0, 0
	return err
}

// finish gives the graph the backup's schema.
func (x *restore) finish(ctx context.Context) error {
	x.schema.Epoch, x.schema.Floor = x.state.Epoch+1, max(x.schema.Floor, x.state.Floor)
	batch, err := moveTo(x.schema, kcv.Change{Mutation: kcv.Mutation{Row: types.RestoreRow}, Header: kcv.Header{Data: x.schema.Stamp()}})
	if err != nil {
		return err
	}
	batch.Note = string(layout.Event{Kind: layout.Restored}.Append(nil))
	_, err = x.g.db.Write(ctx, []kcv.Row{types.Row, types.RestoreRow}, func(*kcv.Locked) (kcv.Batch, error) { return batch, nil })
	return err
}
