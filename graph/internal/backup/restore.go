package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/taograph/taograph/graph/backupfile"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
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
	for _, stage := range []func(context.Context) error{x.beginFurther, x.wipe, x.load, x.finish} {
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
	g       *Graph
	file    *backupfile.File
	info    backupfile.Info
	stores  []string
	schema  *types.Set // the backup's
	targets []*target  // by number
}

// target is one database under a restore.
type target struct {
	*part
	state types.Stored // what stands in the schema's place meanwhile
	began uint64       // the number of its first record

	changes      []kcv.Change // of the next commit
	cells, bytes int
	wiped        uint64 // the highest version of an edge that has been wiped
}

// bookkeeping reports whether the row is one that a restore writes by itself, or leaves as it is.
func bookkeeping(row kcv.Row) bool {
	return row == types.Row || row == types.RestoreRow || row == purgesRow
}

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
	stored, err := types.Parse(schema)
	if err != nil || stored.Restoring || stored.Copied != 0 {
		return fault.Invalid.Errorf("the backup's schema is damaged, or needs a newer release")
	}
	parts, err := x.g.allParts(ctx)
	if err != nil {
		return err
	}
	for _, p := range parts {
		x.targets = append(x.targets, &target{part: p})
	}
	for i, t := range stored.Edges { // one that names a database which this tenant lacks goes in the first
		if slices.ContainsFunc(t.Databases, func(n int) bool { return n < 0 || n >= len(parts) }) {
			stored.Edges[i].Databases = nil
		}
	}
	if schema, err = stored.Encode(); err == nil {
		x.schema, err = types.Decode(schema)
	}
	return err
}

func (x *restore) begin(ctx context.Context, replace bool) error {
	var hasRows bool
	if !replace {
		var err error
		if hasRows, err = x.g.hasRows(ctx); err != nil {
			return err
		}
	}
	return x.targets[0].begin(ctx, func(old types.Stored) error {
		if !replace && !old.Restoring && (hasRows || old.LastID > 0 || old.Marks > 0) {
			return errHasData
		}
		return nil
	})
}

// beginFurther takes the other databases, for as long as the first is this restore's.
func (x *restore) beginFurther(ctx context.Context) (err error) {
	for i := 1; i < len(x.targets) && err == nil; i++ {
		err = x.targets[i].begin(ctx, func(types.Stored) error {
			results, err := x.g.db.Read(ctx, kcv.Query{Row: types.Row, Slice: kcv.Column("")})
			if own, _ := x.targets[0].state.Encode(); err == nil && results[0].Header.Data != own {
				return kcv.ErrEpoch
			}
			return err
		})
	}
	return err
}

// begin takes the schema away, which turns back every write in flight.
func (t *target) begin(ctx context.Context, allowed func(old types.Stored) error) error {
	at, err := t.db.Write(ctx, []kcv.Row{types.Row, types.RestoreRow}, func(l *kcv.Locked) (kcv.Batch, error) {
		h, err := l.Header(types.Row)
		if err != nil {
			return kcv.Batch{}, err
		}
		old, err := types.Parse(h.Data)
		if err == nil {
			err = allowed(old)
		}
		if err != nil {
			return kcv.Batch{}, err
		}
		t.state = types.Stored{Format: old.Format, Epoch: old.Epoch + 1, Floor: old.Floor, Restoring: true}
		return moveTo(t.state, kcv.Change{Mutation: kcv.Mutation{Row: types.RestoreRow}, Header: kcv.Header{Data: t.state.Stamp()}, Note: h.Data})
	})
	t.began = at.Seq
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
	for _, t := range x.targets {
		stores, err := t.openStores(ctx)
		for i := 0; i < len(stores) && err == nil; i++ {
			err = t.wipeStore(ctx, stores[i])
		}
		if err != nil {
			return err
		}
	}
	// The backup may put a list in another database than it was in, and both halves of an edge must agree.
	var floor uint64
	for _, t := range x.targets {
		floor = max(floor, t.state.Floor)
	}
	for _, t := range x.targets {
		t.state.Floor = floor
	}
	return nil
}

// wipeStore erases the graph's rows, keys and all, since the floor keeps their versions from
// repeating. A program's own stores know no floor, so their rows keep an empty header.
func (t *target) wipeStore(ctx context.Context, store string) error {
	endRow := func() { t.changes[len(t.changes)-1].Erase = slices.Contains(graphStores, store) }
	for c, err := range t.db.Scan(ctx, store, "", "") {
		if err != nil && !errors.Is(err, kcv.ErrCorrupt) { // columns without a header must go too
			return err
		}
		row := kcv.Row{Store: store, Key: c.Key}
		if bookkeeping(row) {
			continue
		}
		if len(t.changes) > 0 && t.changes[len(t.changes)-1].Row != row {
			endRow()
		}
		change, err := t.change(ctx, row, len(c.Column))
		if err != nil {
			return err
		}
		if store == layout.EdgeStore {
			t.wiped = max(t.wiped, highestEdgeVersion(c))
		}
		if c.Column != "" {
			change.Delete = append(change.Delete, c.Column)
		}
	}
	if len(t.changes) > 0 {
		endRow()
	}
	return t.flush(ctx)
}

func (x *restore) load(ctx context.Context) error {
	var header kcv.Header
	_, err := x.file.Each(ctx, func(c backupfile.Cell) error {
		if bookkeeping(c.Row()) {
			return nil
		}
		site := siteOfRow(x.schema, c.Row())
		t := x.targets[site.database()]
		if site.typ != nil && t.state.Floor > 0 && !x.schema.CatalogEdge(site.typ) {
			c.Value = aboveFloor(c.Cell, t.state.Floor)
		}
		change, err := t.change(ctx, c.Row(), len(c.Column)+len(c.Value))
		if err != nil {
			return err
		}
		if c.Column != "" {
			change.Put = append(change.Put, c.Entry)
		} else if header = (kcv.Header{Version: c.Version, Data: c.Value}); slices.Contains(graphStores, c.Store) {
			header.Version = max(c.Version, t.state.Floor+1)
		}
		change.Header = header
		return nil
	})
	for i := 0; i < len(x.targets) && err == nil; i++ {
		err = x.targets[i].flush(ctx)
	}
	return err
}

// change makes room for one more cell, and returns the change of its row.
func (t *target) change(ctx context.Context, row kcv.Row, size int) (*kcv.Change, error) {
	if t.cells >= restoreCells || t.bytes >= restoreBytes {
		if err := t.flush(ctx); err != nil {
			return nil, err
		}
	}
	if len(t.changes) == 0 || t.changes[len(t.changes)-1].Row != row {
		t.changes = append(t.changes, kcv.Change{Mutation: kcv.Mutation{Row: row}, Note: unlogged})
	}
	t.cells, t.bytes = t.cells+1, t.bytes+len(row.Key)+size
	return &t.changes[len(t.changes)-1], nil
}

// flush commits the changes. If they erase rows or edges it raises the floor with them, where a restore that
// follows an interrupted one finds it.
func (t *target) flush(ctx context.Context) error {
	if len(t.changes) == 0 {
		return nil
	}
	rows := []kcv.Row{types.Row}
	for _, c := range t.changes {
		rows = append(rows, c.Row)
	}
	var next types.Stored
	_, err := t.db.Write(ctx, rows, func(l *kcv.Locked) (kcv.Batch, error) {
		next = t.state
		if t.wiped > next.Floor {
			next.Epoch, next.Floor = t.state.Epoch+1, t.wiped
		}
		for _, c := range t.changes {
			if c.Erase {
				h, _ := l.Header(c.Row) // which is locked
				next.Epoch, next.Floor = t.state.Epoch+1, max(next.Floor, h.Version)
			}
		}
		if next.Epoch == t.state.Epoch {
			return kcv.Batch{Changes: t.changes, Epoch: next.Epoch}, nil
		}
		return moveTo(next, t.changes...)
	})
	t.state, t.changes, t.cells, t.bytes = next, nil, 0, 0
	return err
}

// finish gives the graph the backup's schema, in the first database last.
func (x *restore) finish(ctx context.Context) error {
	if err := x.g.startCursors(ctx, routesOf(x.schema.Edges)); err != nil {
		return err
	}
	for _, t := range slices.Backward(x.targets) {
		schema := x.schema.Stored
		schema.Restored, schema.Epoch, schema.Floor = x.targets[0].began, t.state.Epoch+1, max(schema.Floor, t.state.Floor)
		if t.number != 0 {
			schema.Copied, schema.Began = x.targets[0].state.Epoch+1, t.began
		}
		batch, err := moveTo(schema, kcv.Change{Mutation: kcv.Mutation{Row: types.RestoreRow}, Header: kcv.Header{Data: schema.Stamp()}})
		if t.number == 0 {
			batch.Note = string(layout.Event{Kind: layout.Restored}.Append(nil))
		}
		if err == nil {
			_, err = t.db.Write(ctx, []kcv.Row{types.Row, types.RestoreRow}, func(*kcv.Locked) (kcv.Batch, error) { return batch, nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
