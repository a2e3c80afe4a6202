package txn

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Tx is a serializable transaction. It reads from the database, sees its own writes, and at commit
// fails with kcv.ErrConflict if a vertex, a list or an index value that it read has changed, or
// the schema. What it reads may be inconsistent until Commit has succeeded, so a read-only Tx must
// commit too.
//
// It holds no connection or lock, so it can stay open for any time. It is safe for concurrent use.
//
// It works in one of a tenant's databases, and cannot read a type that is spread over several.
type Tx struct {
	Reader
	g *Graph

	mu   sync.Mutex
	done bool
	set  *types.Set // from the first read on
	all  transaction
	site *site // of the first row that it read, if it has read any
	// shown counts the Ops whose effects are in the overlay. They are worked out only when a read
	// needs them, so that writes with no read after them depend on nothing.
	shown int
	// marked is set once those Ops change a mark, which later Ops see only in the same run.
	marked  bool
	overlay overlay
}

// overlay is the database with a transaction's writes on top. It notes the version of each row read.
type overlay struct {
	cells    *kcv.Tx // never committed
	headers  map[kcv.Row]kcv.Header
	versions map[kcv.Row]uint64
	used     map[kcv.Row]uint64 // see facts
}

var (
	errTxDone = fault.Invalid.Errorf("the transaction has already been committed or rolled back")
	// errStaleRead marks the conflicts that running again can cure.
	errStaleRead = fault.Conflict.Errorf("another transaction changed what this one read")
)

// Begin starts a transaction.
func (g *Graph) Begin() *Tx {
	tx := &Tx{g: g, overlay: overlay{nil, map[kcv.Row]kcv.Header{}, map[kcv.Row]uint64{}, map[kcv.Row]uint64{}}}
	tx.Reader = Reader{lookup.Storage{Reader: txRows{tx}}, tx.view}
	return tx
}

// Update runs fn in a transaction and commits it. While what fn read keeps changing, it runs fn
// again, for up to 30 seconds. An error from fn rolls back, and is returned only if what fn read
// was consistent.
func (g *Graph) Update(ctx context.Context, fn func(*Tx) error) Outcome {
	for retry := backoff.Until(30 * time.Second); ; {
		if o := g.attempt(ctx, fn); !errors.Is(o.Err, errStaleRead) || !retry.Wait(ctx) {
			return o
		}
	}
}

func (g *Graph) attempt(ctx context.Context, fn func(*Tx) error) Outcome {
	tx := g.Begin()
	if err := fn(tx); err != nil {
		tx.Rollback()
		return Outcome{Err: cmp.Or(tx.validate(ctx), err)}
	}
	return tx.Commit(ctx)
}

// Write adds ops to the transaction: all of them or, if one is malformed, none. An error that
// depends on the data, such as an id that is taken, comes from the next read or from Commit.
func (tx *Tx) Write(ops ...Op) error {
	t := newTransaction(Transaction{Ops: ops})
	if t.Err != nil {
		return t.Err
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		return errTxDone
	}
	tx.all.ops, tx.all.bytes = append(tx.all.ops, t.ops...), tx.all.bytes+t.bytes
	tx.all.purges = tx.all.purges || t.purges
	return nil
}

// Find is [Graph.Find] within the transaction, where it cannot scan.
func (tx *Tx) Find(ctx context.Context, f Find) (Found, error) {
	v, err := tx.view(ctx)
	if err != nil {
		return Found{}, err
	}
	return f.run(ctx, v.Set, txRows{tx}, nil)
}

func (tx *Tx) view(ctx context.Context) (*types.View, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.catchUp(ctx); err != nil {
		return nil, err
	}
	return tx.set.Fixed(), nil
}

// txRows keeps Read out of Tx's exported methods.
type txRows struct{ tx *Tx }

func (r txRows) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	r.tx.mu.Lock()
	defer r.tx.mu.Unlock()
	if err := r.tx.catchUp(ctx); err != nil {
		return nil, err
	}
	for _, q := range queries {
		if err := r.tx.stay(ctx, siteOfRow(r.tx.set, q.Row)); err != nil {
			return nil, err
		}
	}
	if len(queries) == 0 {
		return nil, nil
	}
	return r.tx.overlay.Read(ctx, queries...)
}

// stay keeps the transaction's reads to one database.
func (tx *Tx) stay(ctx context.Context, s site) (err error) {
	switch {
	case len(s.databases()) > 1:
		return fault.Invalid.Errorf("a transaction cannot read %s, since no one commit could cover them: use an atomic write with requirements", s)
	case tx.site != nil:
		return tx.site.admit(s)
	}
	if tx.all.on, err = tx.g.current(ctx, tx.set, s.database()); err == nil {
		tx.site, tx.overlay.cells = &s, tx.all.on.db.Begin()
	}
	return err
}

// catchUp brings the overlay up to the last write.
func (tx *Tx) catchUp(ctx context.Context) (err error) {
	if tx.done {
		return errTxDone
	}
	if tx.set == nil {
		if tx.set, err = tx.g.types.Reload(ctx); err != nil {
			return err
		}
	}
	if tx.shown == len(tx.all.ops) {
		return nil
	}
	if err := tx.stayFor(ctx, tx.all.ops[tx.shown:]); err != nil {
		return err
	}
	if tx.marked {
		tx.shown, tx.overlay.cells = 0, tx.all.on.db.Begin()
		clear(tx.overlay.headers)
		clear(tx.overlay.used)
	}
	tx.all.now = cmp.Or(tx.all.now, time.Now().UnixMicro()) // so that the commit stores the times that were read
	t := &transaction{ops: tx.all.ops[tx.shown:], now: tx.all.now, catalog: tx.all.catalog, purges: tx.all.purges}
	var last *draft
	t.guard = func(d *draft) error {
		last = d
		return nil
	}
	f := newFacts(tx.all.on.number, 0)
	f.used = tx.overlay.used
	batch, err := tx.all.on.solve(ctx, tx.set, f, &tx.overlay, []*transaction{t})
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
		if l := last.rows[c.Row].list; l != nil {
			tx.overlay.used[c.Row] = l.used
		}
	}
	tx.shown, tx.marked = len(tx.all.ops), batch.NextEpoch
	return nil
}

func (tx *Tx) stayFor(ctx context.Context, ops []Op) error {
	for s, err := range sitesOf(tx.set, ops) {
		if err == nil {
			err = tx.stay(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *overlay) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	results, err := o.cells.Read(ctx, queries...)
	if errors.Is(err, kcv.ErrConflict) {
		return nil, errStaleRead
	}
	for i := range results {
		row := queries[i].Row
		if seen, read := o.versions[row]; read && seen != results[i].Header.Version {
			return nil, errStaleRead // cells may be newer than the first read
		}
		o.versions[row] = results[i].Header.Version
		if h, written := o.headers[row]; written {
			results[i].Header = h
		}
	}
	return results, err
}

// Rollback ends the transaction without writing. After Commit it does nothing.
func (tx *Tx) Rollback() { tx.finish() }

// finish reports whether the transaction was still open.
func (tx *Tx) finish() bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	open := !tx.done
	tx.done = true
	return open
}

// Commit validates the transaction and writes it durably. The outcome has an Effect for each Op
// that was written, in order.
func (tx *Tx) Commit(ctx context.Context) Outcome {
	if !tx.finish() {
		return Outcome{Err: errTxDone}
	}
	if len(tx.all.ops) == 0 {
		if err := tx.validate(ctx); err != nil {
			return Outcome{Err: err}
		}
		head, err := cmp.Or(tx.all.on, tx.g.part).db.Head(ctx)
		return Outcome{Token: head.Token(), Err: err}
	}
	if tx.set != nil {
		tx.all.guard = tx.unchanged
	}
	if tx.site != nil {
		// An unknown type is left to the commit, which may have a newer schema.
		if err := tx.stayFor(ctx, tx.all.ops[tx.shown:]); err != nil && !types.Lacking(err) {
			return Outcome{Err: err}
		}
	}
	return tx.g.complete(ctx, &tx.all)[0]
}

// unchanged validates under the commit's locks. A row that an earlier transaction of the same group
// has written has changed as surely as one with a new version.
func (tx *Tx) unchanged(d *draft) (err error) {
	if !d.schema().SameTypes(tx.set.Stored) {
		err = errStaleRead
	}
	for row, version := range tx.overlay.versions {
		if r := d.row(row); r.stored.Version != version || r.dirty {
			err = errStaleRead
		}
	}
	return err
}

// validate checks, without locks, that all that was read is true at one moment.
func (tx *Tx) validate(ctx context.Context) error {
	if tx.set == nil {
		return nil
	}
	queries := []kcv.Query{{Row: types.Row, Slice: kcv.Column("")}}
	rows := slices.Collect(maps.Keys(tx.overlay.versions))
	for _, row := range rows {
		queries = append(queries, kcv.Query{Row: row, Slice: kcv.Column("")})
	}
	results, err := cmp.Or(tx.all.on, tx.g.part).db.Read(ctx, queries...)
	if err != nil {
		return err
	}
	if set, err := types.Decode(results[0].Header.Data); err != nil || !set.SameTypes(tx.set.Stored) {
		return cmp.Or(err, errStaleRead)
	}
	for i, row := range rows {
		if results[i+1].Header.Version != tx.overlay.versions[row] {
			return errStaleRead
		}
	}
	return nil
}
