package txn

import (
	"cmp"
	"context"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// overlay is what a transaction's writes have changed, as far as they have been worked out. The zero value has none.
type overlay struct {
	// noted counts the Ops that have been pinned, and shown those of them that have been worked out. pending is for the rest.
	noted, shown int
	pending      footprint
	// verticesShown counts the Ops whose changes to vertices have been worked out, which may be more than shown.
	verticesShown int
	// types has the spread edge types of the noted Ops.
	types map[uint32]bool

	rows    map[kcv.Row]*writtenRow
	retired map[kcv.Row]uint64 // see engine.Group
	bytes   int
	// generation counts the times that it has been frozen.
	generation int
	// marked is set once the Ops change a mark, which later Ops see only in the same run.
	marked bool
	// unfinished is an id whose edges were to go at once, and are left to a job.
	unfinished string
}

// checkFinished refuses a read of edges that might show some which are to be gone.
func (o *overlay) checkFinished() error {
	if o.unfinished == "" {
		return nil
	}
	return fault.TooLarge.Errorf("%s has too many edges for one commit, or some in another database, so a job will delete them: "+
		"commit before any further edge is read", fault.Quote(o.unfinished))
}

// noteWrites pins the transaction by its new Ops, and notes what they may change.
func (tx *Txn) noteWrites(ctx context.Context) error {
	if err := tx.start(ctx); err != nil {
		return err
	}
	return tx.pinWrites(ctx)
}

func (tx *Txn) pinWrites(ctx context.Context) error {
	o := &tx.overlay
	for ; o.noted < len(tx.writes.Ops); o.noted++ {
		op := tx.writes.Ops[o.noted : o.noted+1]
		for s, err := range engine.Sites(tx.schema, op) {
			if err == nil {
				err = tx.pin(ctx, s)
			}
			if err != nil {
				return err
			}
			if s.Spread() {
				put(&o.types, s.EdgeType().ID, true)
			}
			o.pending.add(tx.schema, s, op[0].Traits())
		}
	}
	return nil
}

func put[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}

// catchUp brings the overlay up to the last write, which must have been noted.
func (tx *Txn) catchUp(ctx context.Context) error {
	o, all := &tx.overlay, &tx.writes
	if o.shown == len(all.Ops) {
		return nil
	}
	if o.marked {
		*o = overlay{noted: o.noted, types: o.types, pending: footprint{everything: true}}
	}
	t := tx.tentative(o.shown, func(at int, traits engine.Traits) bool { return at >= o.verticesShown || traits.Vertex == "" })
	if o.shown == 0 {
		t.Reads = all.Reads
		o.retired = map[kcv.Row]uint64{}
	}
	group := tx.part.Engine.NewGroup(tx.schema, t)
	group.Retired = o.retired
	batch, err := group.Solve(ctx, tx.view(notIndex))
	if err = cmp.Or(err, t.Err); err != nil {
		return err
	}
	for _, c := range batch.Changes {
		o.apply(c)
	}
	for i, effect := range t.Effects {
		if id := t.Ops[i].Traits().AtOnce; effect.Job != "" && id != "" {
			o.unfinished = id
		}
	}
	o.shown, o.verticesShown = len(all.Ops), len(all.Ops)
	o.pending, o.marked = footprint{}, batch.NextEpoch
	all.Reads = append(all.Reads, o.shown)
	return nil
}

// catchUpVertices is catchUp for the vertices and their indexes alone. It reads no list, so the transaction does not
// conflict with others that add edges to the same ones. It checks new parallel edges too, since no list can refuse those.
func (tx *Txn) catchUpVertices(ctx context.Context) error {
	o := &tx.overlay
	if o.pending.everything || o.marked {
		return tx.catchUp(ctx)
	}
	if o.verticesShown == len(tx.writes.Ops) {
		return nil
	}
	t := tx.tentative(o.verticesShown, func(_ int, traits engine.Traits) bool { return traits.Vertex != "" || traits.NewKey })
	batch, err := tx.part.Engine.NewGroup(tx.schema, t).Solve(ctx, withoutLists{tx.view(notIndex)})
	if err = cmp.Or(err, t.Err); err != nil {
		return err
	}
	for _, c := range batch.Changes {
		if c.Store != layout.SystemRows && !isList(c.Row) {
			o.apply(c)
		}
	}
	o.verticesShown, o.pending.vertices = len(tx.writes.Ops), nil
	return nil
}

// notIndex picks the rows on which a commit depends, of those that its writes were worked out from. An entry of an index
// follows from its vertex's row alone, and the commit checks again that a unique value is free.
func notIndex(row kcv.Row) bool { return row.Store != layout.IndexStore }

// tentative returns a transaction of those Ops from an index on that are wanted.
func (tx *Txn) tentative(from int, wanted func(at int, traits engine.Traits) bool) *engine.Transaction {
	all := &tx.writes
	ops := slices.Clone(all.Ops[from:])
	for i, op := range ops {
		if !wanted(from+i, op.Traits()) {
			ops[i] = engine.Func(func(*engine.Draft) (engine.Effect, error) { return engine.Effect{}, nil })
		}
	}
	return &engine.Transaction{
		Ops: ops, Earlier: from, Catalog: all.Catalog, Purges: all.Purges, Unnumbered: all.Unnumbered, Tentative: true,
		Now: tx.now(), // so that the commit stores the times that were read
	}
}

// withoutLists finds every list empty.
type withoutLists struct{ layout.Reader }

func (r withoutLists) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	found, err := r.Reader.Read(ctx, slices.DeleteFunc(slices.Clone(queries), func(q kcv.Query) bool { return isList(q.Row) })...)
	results := make([]kcv.Result, len(queries))
	for i := 0; i < len(queries) && err == nil; i++ {
		if !isList(queries[i].Row) {
			results[i], found = found[0], found[1:]
		}
	}
	return results, err
}
