// Package txn keeps the state of an optimistic transaction: the version of each row that it has read, and
// its writes. The committer checks those versions under its locks, so the transaction holds none.
//
// Its writes are worked out early only if a read follows that they may bear on, so blind writes never conflict.
package txn

import (
	"context"
	"sync"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

var errDone = fault.Invalid.Errorf("the transaction has already been committed or rolled back")

// Txn is a transaction. It is safe for concurrent use.
type Txn struct {
	parts *partition.Set

	mu   sync.Mutex
	done bool
	// stored is the schema from the first read on, and schema is that with the types that the transaction declares.
	stored, schema *types.Set
	// anywhere lets it read other databases than the one that it writes.
	anywhere bool
	site     *engine.Site         // of the first row that it was pinned by, if there is one
	part     *partition.Partition // that site's, or else the first

	reads   readSet
	writes  engine.Transaction
	overlay overlay
	scanned scanned

	// hold, unless nil, has been told of held bytes.
	hold func(ctx context.Context, bytes int) error
	held int
}

// Begin starts a transaction.
func Begin(parts *partition.Set) *Txn { return &Txn{parts: parts, part: parts.First} }

// ForQuery is graph.Tx.ForQuery.
func (tx *Txn) ForQuery(hold func(ctx context.Context, bytes int) error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.anywhere = true
	tx.hold = hold
	tx.writes.Unnumbered = true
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

// NewID returns an id whose rows the transaction takes for absent without a read.
func (tx *Txn) NewID() string {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	id := engine.NewID()
	tx.reads.addNew(id)
	return id
}

// Now returns the time that the transaction's writes go by, which is fixed from the first call on.
func (tx *Txn) Now() int64 {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.now()
}

func (tx *Txn) now() int64 {
	if tx.writes.Now == 0 {
		tx.writes.Now = tx.parts.Clock.Now().UnixMicro()
	}
	return tx.writes.Now
}

// Schema returns the schema that the transaction goes by.
func (tx *Txn) Schema(ctx context.Context) (*types.View, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.start(ctx); err != nil {
		return nil, err
	}
	return tx.schema.Fixed(), nil
}

// start comes before anything that needs the schema.
func (tx *Txn) start(ctx context.Context) (err error) {
	if tx.done {
		return errDone
	}
	if tx.schema == nil {
		tx.stored, err = tx.parts.First.Schema.Reload(ctx)
		tx.schema = tx.stored
	}
	return err
}

// maxDeclared bounds the types that one transaction declares, each of which takes a copy of the schema.
const maxDeclared = 1000

// Declare has add put a new type, with a number, in a copy of the schema. The commit stores that with the writes.
func (tx *Txn) Declare(ctx context.Context, add func(s *types.Stored, number uint32)) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.start(ctx); err != nil {
		return err
	}
	if tx.schema.LastID-tx.stored.LastID == maxDeclared {
		return fault.TooLarge.Errorf("the transaction declares more than the limit of %d types", maxDeclared)
	}
	next := tx.schema.Clone()
	next.LastID++
	add(&next, next.LastID)
	set, err := types.NewSet(next)
	if err == nil {
		tx.schema = set
	}
	return err
}

// Read implements layout.Reader. It sees the transaction's writes.
func (tx *Txn) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.noteWrites(ctx); err != nil {
		return nil, err
	}
	for _, q := range queries {
		if err := tx.admit(ctx, q.Row); err != nil {
			return nil, err
		}
	}
	results, err := tx.view(everyRow).Read(ctx, queries...)
	if err != nil {
		return nil, err
	}
	return results, tx.takeMemory(ctx)
}

// admit makes ready to read a row.
func (tx *Txn) admit(ctx context.Context, row kcv.Row) error {
	if tx.overlay.pending.touches(row) {
		if err := tx.catchUpFor(ctx, isList(row)); err != nil {
			return err
		}
	}
	if err := tx.overlay.checkFinished(); err != nil && isList(row) {
		return err
	}
	s := engine.SiteOf(tx.schema, row)
	switch {
	case !tx.anywhere:
		return tx.pin(ctx, s)
	case tx.site != nil && tx.site.Spread() && s.Spread() && s.Database() != tx.part.Number && tx.overlay.types[s.EdgeType().ID]:
		return fault.Invalid.Errorf("the transaction has written %s, and cannot read those in another database until it has committed", tx.site)
	}
	return nil
}

func (tx *Txn) catchUpFor(ctx context.Context, lists bool) error {
	if lists {
		return tx.catchUp(ctx)
	}
	return tx.catchUpVertices(ctx)
}

// pin keeps the transaction to one database.
func (tx *Txn) pin(ctx context.Context, s engine.Site) error {
	switch {
	case s.Spread() && !tx.anywhere:
		return fault.Invalid.Errorf(
			"a transaction cannot read %s, since no one commit could cover them: use an atomic write with requirements", s)
	case tx.site != nil:
		return tx.site.CheckTogether(s)
	}
	p, err := tx.parts.Current(ctx, tx.stored, s.Database())
	if err != nil {
		return err
	}
	tx.site = new(s)
	tx.part = p
	return nil
}

// takeMemory reports how much more the transaction holds.
func (tx *Txn) takeMemory(ctx context.Context) error {
	more := tx.reads.size() + tx.overlay.bytes - tx.held
	tx.held += more
	if tx.hold == nil {
		return nil
	}
	return tx.hold(ctx, more)
}

// Check works out the writes so far, and returns the error of the first that fails.
func (tx *Txn) Check(ctx context.Context) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.noteWrites(ctx); err != nil {
		return err
	}
	if err := tx.catchUpFor(ctx, tx.overlay.pending.needsLists); err != nil {
		return err
	}
	return tx.takeMemory(ctx)
}

// Savepoint returns a function that takes back the writes and the declarations from now on. The reads stay.
func (tx *Txn) Savepoint() (undo func()) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	writes, schema, site, part := tx.writes, tx.schema, tx.site, tx.part
	return func() {
		tx.mu.Lock()
		defer tx.mu.Unlock()
		if len(tx.writes.Ops) > len(writes.Ops) {
			tx.overlay = overlay{}
			tx.writes = writes
		}
		if tx.anywhere && tx.scanned.ends == nil { // and so it was pinned by its writes alone
			tx.site, tx.part = site, part
		}
		tx.schema = schema
		if schema == nil {
			tx.schema = tx.stored
		}
	}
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
