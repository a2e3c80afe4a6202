package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/taograph/taograph/graph/backupfile"
	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/internal/outbox"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/internal/watch"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// A commit of a restore ends at the first of these bounds.
const (
	CommitCells = 5000
	commitBytes = 2 << 20
)

var errHasData = fault.Conflict.Errorf("the tenant has data: restore under another name, or discard the data with --replace")

// ErrTakenOver is for a restore that has been stopped by a later one.
var ErrTakenOver = fault.Conflict.Errorf("another restore of the tenant has taken over from this one")

// Restore makes the graph what a backup holds, once it has found all of that to be good. Unless replace
// is set, a graph with data is a conflict. It goes through these stages:
//
//  1. begin takes the schema away from each database, the first first. Calls now fail in every process.
//  2. wipe erases what is stored, and raises the floor of versions above all of it.
//  3. load writes the backup's cells, with their versions above that floor.
//  4. finish stores the backup's schema, in the first database last. Calls work again, and a job upgrades an older format.
func Restore(ctx context.Context, parts *partition.Set, o *outbox.Outbox, r io.Reader, replace bool) (backupfile.Info, error) {
	file, err := backupfile.Spool(ctx, r)
	if err != nil {
		return backupfile.Info{}, err
	}
	defer file.Close()
	x := &restore{parts: parts, outbox: o, file: file}
	if err := x.inspect(ctx); err != nil {
		return backupfile.Info{}, err
	}
	for _, store := range x.stores {
		if err := parts.First.DB.OpenStore(ctx, store); err != nil {
			return backupfile.Info{}, err
		}
	}
	if err := x.begin(ctx, replace); err != nil {
		return backupfile.Info{}, err
	}
	parts.First.Schema.Forget()
	for _, stage := range []func(context.Context) error{x.beginFurther, x.wipe, x.load, x.finish} {
		if err := stage(ctx); errors.Is(err, kcv.ErrEpoch) {
			return backupfile.Info{}, ErrTakenOver
		} else if err != nil {
			return backupfile.Info{}, fmt.Errorf("the restore stopped midway, and the tenant is unavailable until it is run again: %w", err)
		}
	}
	return x.info, nil
}

// restore is one run of Restore. Each of its commits names the epoch that the last one left, so once
// another restore has begun it can change nothing.
type restore struct {
	parts   *partition.Set
	outbox  *outbox.Outbox
	file    *backupfile.File
	info    backupfile.Info
	stores  []string
	schema  *types.Set // the backup's
	targets []*target  // by number
}

// target is one database under a restore.
type target struct {
	*partition.Partition
	state types.Stored // what stands in the schema's place meanwhile
	began uint64       // the number of its first record

	changes      []kcv.Change // of the next commit
	cells, bytes int
	wiped        uint64 // the highest version of an edge that has been wiped
}

// bookkeeping reports whether the row is one that a restore writes by itself, or leaves as it is.
func bookkeeping(row kcv.Row) bool {
	return row == types.Row || row == types.RestoreRow || row == watch.PurgesRow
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
	parts, err := x.parts.All(ctx)
	if err != nil {
		return err
	}
	for _, p := range parts {
		x.targets = append(x.targets, &target{Partition: p})
	}
	for i, t := range stored.Edges { // one that names a database which this tenant lacks goes in the first
		if slices.ContainsFunc(t.Databases, func(n int) bool { return n < 0 || n >= len(parts) }) {
			stored.Edges[i].Databases = nil
		}
	}
	stored.Vacated = nil
	for i := range stored.Dropped { // whose rows no backup has
		stored.Dropped[i].Databases = nil
	}
	for i, l := range stored.Loads { // whose lists no backup has
		stored.Loads[i].Abandoned = cmp.Or(l.Abandoned, "the tenant was restored")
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
		if hasRows, err = holdsRows(ctx, x.parts.First.DB); err != nil {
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
			results, err := x.parts.First.DB.Read(ctx, layout.HeaderOf(types.Row))
			own, _ := x.targets[0].state.Encode() // as begin did
			if err == nil && results[0].Header.Data != own {
				return kcv.ErrEpoch
			}
			return err
		})
	}
	return err
}

// stamp returns the change by which readers learn what a schema says of restores.
func stamp(s types.Stored, note string) kcv.Change {
	return kcv.Change{Mutation: kcv.Mutation{Row: types.RestoreRow}, Header: kcv.Header{Data: s.Stamp()}, Note: note}
}

// begin takes the schema away, which turns back every write in flight.
func (t *target) begin(ctx context.Context, allowed func(old types.Stored) error) error {
	at, err := t.DB.Write(ctx, []kcv.Row{types.Row, types.RestoreRow}, func(l *kcv.Locked) (kcv.Batch, error) {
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
		t.state = types.Stored{Format: types.Format, Epoch: old.Epoch + 1, Floor: old.Floor, Restoring: true}
		return t.state.Batch(stamp(t.state, h.Data))
	})
	t.began = at.Seq
	return err
}

// holdsRows reports whether any row holds anything.
func holdsRows(ctx context.Context, db *kcv.DB) (bool, error) {
	stores, err := openStores(ctx, db)
	if err != nil {
		return false, err
	}
	for _, store := range stores {
		for c, err := range db.Scan(ctx, store, "", "") {
			if err != nil || ((c.Column != "" || c.Value != "") && !bookkeeping(kcv.Row{Store: store, Key: c.Key})) {
				return true, err
			}
		}
	}
	return false, nil
}

func (x *restore) wipe(ctx context.Context) error {
	for _, t := range x.targets {
		stores, err := openStores(ctx, t.DB)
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
	endRow := func() { t.changes[len(t.changes)-1].Erase = slices.Contains(partition.Stores, store) }
	for c, err := range t.DB.Scan(ctx, store, "", "") {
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
			_, _ = snapshot.EachItem(c, func(it snapshot.Item) bool { // a damaged cell has served no version
				t.wiped = max(t.wiped, it.Edge.Version)
				return true
			})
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
		site := engine.SiteOf(x.schema, c.Row())
		t := x.targets[site.Database()]
		if edgeType := site.EdgeType(); edgeType != nil && t.state.Floor > 0 && !x.schema.CatalogEdge(edgeType) {
			c.Value = list.Cell(c.Cell).RaiseVersions(t.state.Floor)
		}
		change, err := t.change(ctx, c.Row(), len(c.Column)+len(c.Value))
		if err != nil {
			return err
		}
		if c.Column != "" {
			change.Put = append(change.Put, c.Entry)
		} else {
			header = kcv.Header{Version: c.Version, Data: c.Value}
			if slices.Contains(partition.Stores, c.Store) {
				header.Version = max(c.Version, t.state.Floor+1)
			}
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
	if t.cells >= CommitCells || t.bytes >= commitBytes {
		if err := t.flush(ctx); err != nil {
			return nil, err
		}
	}
	if len(t.changes) == 0 || t.changes[len(t.changes)-1].Row != row {
		t.changes = append(t.changes, kcv.Change{Mutation: kcv.Mutation{Row: row}, Note: layout.Unlogged})
	}
	t.cells++
	t.bytes += len(row.Key) + size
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
	_, err := t.DB.Write(ctx, rows, func(l *kcv.Locked) (kcv.Batch, error) {
		next = t.state
		if t.wiped > next.Floor {
			next.Epoch = t.state.Epoch + 1
			next.Floor = t.wiped
		}
		for _, c := range t.changes {
			if c.Erase {
				h, _ := l.Header(c.Row) // which is locked
				next.Epoch = t.state.Epoch + 1
				next.Floor = max(next.Floor, h.Version)
			}
		}
		if next.Epoch == t.state.Epoch {
			return kcv.Batch{Changes: t.changes, Epoch: next.Epoch}, nil
		}
		return next.Batch(t.changes...)
	})
	t.state = next
	t.changes = nil
	t.cells, t.bytes = 0, 0
	return err
}

// finish gives the graph the backup's schema, in the first database last.
func (x *restore) finish(ctx context.Context) error {
	if err := x.outbox.StartCursors(ctx, x.schema.Edges); err != nil {
		return err
	}
	for _, t := range slices.Backward(x.targets) {
		next := x.schema.Stored
		next.Restored = x.targets[0].began
		next.Epoch = t.state.Epoch + 1
		next.Floor = max(next.Floor, t.state.Floor)
		if t.Number != 0 {
			next.Copied = x.targets[0].state.Epoch + 1
			next.Began = t.began
		}
		batch, err := engine.UpgradeBatch(next, stamp(next, ""))
		if t.Number == 0 {
			batch.Note = string(event.Event{Kind: event.Restored}.Append(nil))
		}
		if err == nil {
			rows := []kcv.Row{types.Row, types.RestoreRow, engine.JobsRow}
			_, err = t.DB.Write(ctx, rows, func(*kcv.Locked) (kcv.Batch, error) { return batch, nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
