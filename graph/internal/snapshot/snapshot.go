package snapshot

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// view is the graph at one moment, with the schema that it had then. With several databases, each is at
// a moment of its own, and an edge is in both of its lists as it was in that of its from end.
type view struct {
	kcv.Reader
	types     *types.Set
	snapshots map[int]*kcv.Snapshot
}

func (v view) Close() {
	for _, s := range v.snapshots {
		_ = s.Close() // it holds no writes
	}
}

// viewOf is a view of the first database alone.
func viewOf(ctx context.Context, take func(context.Context) (*kcv.Snapshot, error)) (view, error) {
	snapshot, err := take(ctx)
	if err != nil {
		return view{}, err
	}
	v := view{Reader: snapshot, snapshots: map[int]*kcv.Snapshot{0: snapshot}}
	if v.types, err = types.Load(ctx, snapshot); err != nil {
		v.Close()
		return view{}, err
	}
	return v, nil
}

func (g *Graph) view(ctx context.Context) (view, error) {
	// Which leaves only the writes in flight to be reconciled.
	if set := g.types.Get(); !g.databases.Replica() {
		if err := g.level(ctx, set); err != nil {
			return view{}, err
		}
	}
	for retry := backoff.Until(30 * time.Second); ; {
		// The first comes first, so that no job's cursor is ahead of its work in the others.
		v, err := viewOf(ctx, g.db.Snapshot)
		if err != nil || len(v.types.Further) == 0 {
			return v, err
		}
		steady, err := g.widen(ctx, &v)
		if err == nil && steady {
			return v, nil
		}
		if v.Close(); err != nil {
			return view{}, err
		}
		if !retry.Wait(ctx) {
			return view{}, fault.Overloaded.Errorf("the schema kept changing, or ids kept being hidden or deleted: try again")
		}
	}
}

// widen adds the further databases, and reports whether the schema and the marks stayed the same meanwhile.
func (g *Graph) widen(ctx context.Context, v *view) (steady bool, _ error) {
	for _, n := range v.types.Further {
		p, err := g.partAt(ctx, n)
		if err != nil {
			return false, err
		}
		snapshot, err := p.db.Snapshot(ctx)
		if err != nil {
			return false, err
		}
		v.snapshots[n] = snapshot
	}
	if now, err := g.types.Reload(ctx); err != nil || now.Epoch != v.types.Epoch {
		return false, err
	}
	halves := map[int][]Op{}
	for _, r := range routesOf(v.types.Edges) {
		more, err := g.inFlight(ctx, *v, r)
		if err != nil {
			return false, err
		}
		halves[r.to] = append(halves[r.to], more...)
	}
	readers := map[int]kcv.Reader{}
	for n, snapshot := range v.snapshots {
		batch, err := g.imagine(ctx, *v, n, halves[n])
		if err != nil {
			return false, err
		}
		readers[n] = patch(snapshot, batch.Changes)
	}
	v.Reader = joined{v.types, func(_ context.Context, n int) (kcv.Reader, error) { return readers[n], nil }}
	return true, nil
}

// imagine returns what some Ops would change in one of a view's databases.
func (g *Graph) imagine(ctx context.Context, v view, database int, ops []Op) (kcv.Batch, error) {
	if len(ops) == 0 {
		return kcv.Batch{}, nil
	}
	return g.solve(ctx, v.types, newFacts(database, 0), v.snapshots[database], []*transaction{{ops: ops}})
}

// inFlight returns, as they are at the start of a route, the edges that changed between the snapshot there
// and the cursor in the snapshot at its end. Either may be the later.
func (g *Graph) inFlight(ctx context.Context, v view, r route) (halves []Op, _ error) {
	from, err := g.partAt(ctx, r.from)
	if err != nil {
		return nil, err
	}
	c, _, err := readCursor(ctx, r, from.db, v.snapshots[r.to])
	if err != nil {
		return nil, err
	}
	head, err := v.snapshots[r.from].Head(ctx)
	if err != nil {
		return nil, err
	}
	at, end := c.position(), max(head.Seq, c.position().Seq+uint64(min(c.Done, 1)))
	if head.Seq < at.Seq {
		at = head
	}
	states := map[edgeID]layout.Edge{}
	var reads []Op
	for at.Seq < end {
		records, err := from.db.Log(ctx, at, int(min(end-at.Seq, 256)))
		if err == nil && len(records) == 0 {
			err = fault.Unavailable.Errorf("the database %d is behind the database %d: try again", r.from, r.to)
		}
		for i := 0; i < len(records) && err == nil; i++ {
			var changed []sent
			changed, err = halvesFor(v.types, records[i], r.to)
			for _, h := range changed {
				reads = append(reads, internal(func(d *draft) (Effect, error) {
					states[h.id] = d.edge(h.id).now
					return Effect{}, nil
				}))
			}
			at = records[i].Position
		}
		if err != nil {
			return nil, err
		}
	}
	_, err = g.imagine(ctx, v, r.from, reads)
	for id, edge := range states {
		halves = append(halves, sent{id, edge})
	}
	return halves, err
}

// patched is a snapshot whose scans of the edge store show some changes.
type patched struct {
	*kcv.Snapshot
	cells []patchCell // in order
}

type patchCell struct {
	kcv.Cell
	deleted bool
}

func patch(snapshot *kcv.Snapshot, changes []kcv.Change) patched {
	p := patched{Snapshot: snapshot}
	for _, c := range changes {
		add := func(e kcv.Entry, deleted bool) {
			p.cells = append(p.cells, patchCell{kcv.Cell{Key: c.Key, Version: c.Header.Version, Entry: e}, deleted})
		}
		add(kcv.Entry{Value: c.Header.Data}, false)
		for _, e := range slices.Backward(c.Put) { // the last addition wins, and then a deletion
			add(e, false)
		}
		for _, column := range c.Delete {
			add(kcv.Entry{Column: column}, true)
		}
	}
	slices.SortStableFunc(p.cells, func(a, b patchCell) int { return compareCells(a.Cell, b.Cell) })
	p.cells = slices.CompactFunc(p.cells, func(a, b patchCell) bool { return compareCells(a.Cell, b.Cell) == 0 })
	return p
}

func (p patched) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		rest := slices.DeleteFunc(slices.Clone(p.cells), func(c patchCell) bool {
			return store != layout.EdgeStore || c.Key < start || (end != "" && c.Key >= end)
		})
		for stored, err := range p.Snapshot.Scan(ctx, store, start, end) {
			replaced := false
			for ; err == nil && len(rest) > 0 && compareCells(rest[0].Cell, stored) <= 0; rest = rest[1:] {
				if replaced = compareCells(rest[0].Cell, stored) == 0; !rest[0].deleted && !yield(rest[0].Cell, nil) {
					return
				}
			}
			if !replaced && (!yield(stored, err) || (err != nil && fault.CodeOf(err) != fault.Corrupt)) {
				return
			}
		}
		for _, c := range rest {
			if !c.deleted && !yield(c.Cell, nil) {
				return
			}
		}
	}
}
