// Package txn keeps the state of an optimistic transaction: the version of each row that it has read, and
// its writes. The committer checks those versions under its locks, so the transaction holds none.
//
// Its writes are worked out early only if a read follows them, so blind writes never conflict.
package txn

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// ErrStaleRead marks the conflicts that running again can cure.
var ErrStaleRead = fault.Conflict.Errorf("another transaction changed what this one read")

var errDone = fault.Invalid.Errorf("the transaction has already been committed or rolled back")

// Txn is a transaction. It is safe for concurrent use.
type Txn struct {
	parts *partition.Set

	mu     sync.Mutex
	done   bool
	schema *types.Set           // from the first read on
	site   *engine.Site         // of the first row that it read, if it has read any
	part   *partition.Partition // that site's, or else the first
	writes engine.Transaction
	// shown counts the Ops whose effects are in the overlay.
	shown int
	// marked is set once those Ops change a mark, which later Ops see only in the same run.
	marked  bool
	overlay overlay
	scanned scanned
}

// overlay is the database with a transaction's writes on top. It notes the version of each row read.
type overlay struct {
	cells    *kcv.Tx // never committed
	headers  map[kcv.Row]kcv.Header
	versions map[kcv.Row]uint64
	retired  map[kcv.Row]uint64 // see engine.Group
}

// Begin starts a transaction.
func Begin(parts *partition.Set) *Txn {
	return &Txn{parts: parts, part: parts.First, overlay: overlay{
		headers:  map[kcv.Row]kcv.Header{},
		versions: map[kcv.Row]uint64{},
		retired:  map[kcv.Row]uint64{},
	}}
}

// Write adds Ops to the transaction.
func (tx *Txn) Write(ops []engine.Op) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		return errDone
	}
	tx.writes.Add(ops)
	return nil
}

// ActForCatalog lets the transaction change the catalogue. With purges, what it deletes is purged.
func (tx *Txn) ActForCatalog(purges bool) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.writes.Catalog = true
	tx.writes.Purges = tx.writes.Purges || purges
}

// Schema returns the schema that the transaction goes by.
func (tx *Txn) Schema(ctx context.Context) (*types.View, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.catchUp(ctx); err != nil {
		return nil, err
	}
	return tx.schema.Fixed(), nil
}

// Read implements layout.Reader. It sees the transaction's writes.
func (tx *Txn) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.catchUp(ctx); err != nil {
		return nil, err
	}
	for _, q := range queries {
		if err := tx.pin(ctx, engine.SiteOf(tx.schema, q.Row)); err != nil {
			return nil, err
		}
	}
	if len(queries) == 0 {
		return nil, nil
	}
	return tx.overlay.Read(ctx, queries...)
}

// pin keeps the transaction's reads to one database.
func (tx *Txn) pin(ctx context.Context, s engine.Site) error {
	switch {
	case s.Spread():
		return fault.Invalid.Errorf(
			"a transaction cannot read %s, since no one commit could cover them: use an atomic write with requirements", s)
	case tx.site != nil:
		return tx.site.CheckTogether(s)
	}
	p, err := tx.parts.Current(ctx, tx.schema, s.Database())
	if err != nil {
		return err
	}
	tx.site = new(s)
	tx.part = p
	tx.overlay.cells = p.DB.Begin()
	tx.writes.Pinned = true
	tx.writes.Database = p.Number
	return nil
}

// pinNewWrites is pin for the Ops that are not in the overlay yet.
func (tx *Txn) pinNewWrites(ctx context.Context) error {
	for s, err := range engine.Sites(tx.schema, tx.writes.Ops[tx.shown:]) {
		if err == nil {
			err = tx.pin(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// catchUp brings the overlay up to the last write.
func (tx *Txn) catchUp(ctx context.Context) (err error) {
	if tx.done {
		return errDone
	}
	if tx.schema == nil {
		if tx.schema, err = tx.parts.First.Schema.Reload(ctx); err != nil {
			return err
		}
	}
	all := &tx.writes
	if tx.shown == len(all.Ops) {
		return nil
	}
	if err := tx.pinNewWrites(ctx); err != nil {
		return err
	}
	if tx.marked {
		tx.shown = 0
		tx.overlay.cells = tx.part.DB.Begin()
		clear(tx.overlay.headers)
		clear(tx.overlay.retired)
	}
	all.Now = cmp.Or(all.Now, tx.parts.Clock.Now().UnixMicro()) // so that the commit stores the times that were read
	t := &engine.Transaction{
		Ops: all.Ops[tx.shown:], Earlier: tx.shown, Now: all.Now, Catalog: all.Catalog, Purges: all.Purges, Tentative: true,
	}
	if tx.shown == 0 {
		t.Reads = all.Reads
	}
	group := tx.part.Engine.NewGroup(tx.schema, t)
	group.Retired = tx.overlay.retired
	batch, err := group.Solve(ctx, &tx.overlay)
	if err = cmp.Or(err, t.Err); err != nil {
		return err
	}
	for _, c := range batch.Changes {
		if err := tx.overlay.cells.Mutate(c.Mutation); err != nil {
			return err
		}
		// However many times the transaction changes a row, its commit does so once.
		c.Header.Version = cmp.Or(tx.overlay.headers[c.Row].Version, c.Header.Version)
		tx.overlay.headers[c.Row] = c.Header
	}
	tx.shown = len(all.Ops)
	all.Reads = append(all.Reads, tx.shown)
	tx.marked = batch.NextEpoch
	return nil
}

func (o *overlay) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	results, err := o.cells.Read(ctx, queries...)
	if errors.Is(err, kcv.ErrConflict) {
		return nil, ErrStaleRead
	}
	for i := range results {
		row := queries[i].Row
		if seen, read := o.versions[row]; read && seen != results[i].Header.Version {
			return nil, ErrStaleRead // cells may be newer than the first read
		}
		o.versions[row] = results[i].Header.Version
		if h, written := o.headers[row]; written {
			results[i].Header = h
		}
	}
	return results, err
}

// End refuses further reads and writes. It fails if the transaction has ended already.
func (tx *Txn) End() error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		return errDone
	}
	tx.done = true
	return nil
}

// Prepare ends the transaction, and returns what is to be committed, guarded by what it read. That is nil
// if it wrote nothing, and then CommitReads is all that is left.
func (tx *Txn) Prepare(ctx context.Context) (*engine.Transaction, error) {
	if err := tx.End(); err != nil || len(tx.writes.Ops) == 0 {
		return nil, err
	}
	if tx.schema != nil {
		tx.writes.Guard = tx.unchanged
	}
	if tx.scanned.any() {
		tx.writes.Recheck = tx.recheck
		if _, err := tx.recheck(ctx); err != nil { // which leaves little of the log for the committer to read
			return nil, err
		}
	}
	if tx.site != nil {
		// An unknown type is left to the commit, which may have a newer schema.
		if err := tx.pinNewWrites(ctx); err != nil && !types.Lacking(err) {
			return nil, err
		}
	}
	return &tx.writes, nil
}

// CommitReads validates a transaction that has ended without a write, and returns a token that covers its reads.
func (tx *Txn) CommitReads(ctx context.Context) (kcv.Token, error) {
	if err := tx.Validate(ctx); err != nil {
		return kcv.Token{}, err
	}
	head, err := tx.part.DB.Head(ctx)
	return head.Token(), err
}

// unchanged validates under the commit's locks. A row that an earlier transaction of the same group
// has written has changed as surely as one with a new version.
func (tx *Txn) unchanged(d *engine.Draft) (err error) {
	if !d.NextSchema().SameTypes(tx.schema.Stored) {
		err = ErrStaleRead
	}
	for row, version := range tx.overlay.versions {
		if !d.Row(row).Unchanged(version) {
			err = ErrStaleRead
		}
	}
	if tx.scanned.any() && tx.scanned.includesAny(d.Written) {
		err = ErrStaleRead
	}
	return err
}

// Validate checks, without locks, that all that an ended transaction read is true at one moment.
func (tx *Txn) Validate(ctx context.Context) error {
	if tx.schema == nil {
		return nil
	}
	queries := []kcv.Query{layout.HeaderOf(types.Row)}
	for row := range tx.overlay.versions {
		queries = append(queries, layout.HeaderOf(row))
	}
	results, err := tx.part.DB.Read(ctx, queries...)
	if err != nil {
		return err
	}
	if set, err := types.Decode(results[0].Header.Data); err != nil || !set.SameTypes(tx.schema.Stored) {
		return cmp.Or(err, ErrStaleRead)
	}
	for i := 1; i < len(queries); i++ {
		if results[i].Header.Version != tx.overlay.versions[queries[i].Row] {
			return ErrStaleRead
		}
	}
	if tx.scanned.any() {
		_, err = tx.recheck(ctx)
	}
	return err
}
