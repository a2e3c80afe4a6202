package mysql

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// A chunk is what one transaction copies. A window is what is compared between two rounds of catching up.
const (
	chunkCells, chunkBytes   = 5000, 1 << 20
	windowCells, windowBytes = 50_000, 64 << 20
)

func sizeOf(c kcv.Cell) int { return len(c.Key) + len(c.Column) + len(c.Value) }

func after(store string, c kcv.Cell) cellAt {
	return cellAt{kcv.Row{Store: store, Key: c.Key}, c.Column + "\x00"}
}

// cellsFrom scans a store from a cell on, or from its start if that cell is in an earlier one. Of the
// log's table it takes the records and their parts.
func (d *driver) cellsFrom(ctx context.Context, store string, from cellAt) iter.Seq2[kcv.Cell, error] {
	var start address
	if from.Store == store {
		start = address{key: from.Key, column: from.column}
	}
	if store == logStore {
		start.key = cmp.Or(start.key, "p")
		return d.scan(ctx, []string{d.log}, start, "s", false, d.pooled)
	}
	return d.scan(ctx, d.tablesOf(store), start, "", false, d.pooled)
}

// storesFrom lists the source's stores in order from first on, and gives the copy their tables. One that
// is made later needs no copying, since all its commits are captured.
func (m *mover) storesFrom(ctx context.Context, first string) ([]string, error) {
	stores, err := m.from.Stores(ctx)
	stores = slices.DeleteFunc(append(stores, logStore), func(store string) bool { return store < first })
	slices.Sort(stores)
	for i := 0; i < len(stores) && err == nil; i++ {
		err = m.makeStore(ctx, stores[i])
	}
	return stores, err
}

func (m *mover) makeStore(ctx context.Context, store string) error {
	if m.stores[store] {
		return nil
	}
	for _, table := range m.to.tablesOf(store) {
		if err := ctx.Err(); err != nil {
			return err
		}
		// The server would go on after a hang-up, and make the table behind the back of whoever drops the copy.
		if err := m.to.run(ctx, m.to.reads, func() error { return m.to.createTable(context.WithoutCancel(ctx), table) }); err != nil {
			return err
		}
	}
	m.stores[store] = true
	return nil
}

func (m *mover) copy(ctx context.Context) error {
	if m.progress.phase != kcv.MoveCopying {
		return nil
	}
	stores, err := m.storesFrom(ctx, m.progress.next.Store)
	for i := 0; i < len(stores) && err == nil; i++ {
		err = m.copyStore(ctx, stores[i])
	}
	if err != nil {
		return err
	}
	return m.enter(ctx, kcv.MoveVerifying)
}

func (m *mover) enter(ctx context.Context, p kcv.MovePhase) error {
	next := m.progress
	next.phase = p
	next.next = cellAt{}
	return m.advance(ctx, next, nil)
}

func (m *mover) copyStore(ctx context.Context, store string) error {
	var chunk []kcv.Cell
	size := 0
	flush := func() error {
		if len(chunk) == 0 {
			return nil
		}
		next := m.progress
		next.next = after(store, chunk[len(chunk)-1])
		next.copied += int64(size)
		err := m.advance(ctx, next, func(a *attempt) error { return a.putCells(ctx, store, chunk) })
		chunk, size = chunk[:0], 0
		return err
	}
	for c, err := range m.from.cellsFrom(ctx, store, m.progress.next) {
		if err != nil {
			return err
		}
		chunk = append(chunk, c)
		size += sizeOf(c)
		if len(chunk) == chunkCells || size >= chunkBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

func (a *attempt) putCells(ctx context.Context, store string, cells []kcv.Cell) error {
	for _, g := range a.byTable(len(cells), func(i int) kcv.Row { return kcv.Row{Store: store, Key: cells[i].Key} }) {
		puts := a.inserter(g.table, overwrite)
		for _, i := range g.items {
			puts.add(ctx, cells[i].Key, cells[i].Column, cells[i].Value)
		}
		if err := puts.close(); err != nil {
			return err
		}
	}
	return nil
}

// verify compares every cell of the two sides while writes go on. A difference is innocent only if a
// capture that had not been replayed names that cell.
func (m *mover) verify(ctx context.Context) error {
	if m.progress.phase != kcv.MoveVerifying {
		return nil
	}
	stores, err := m.storesFrom(ctx, m.progress.next.Store)
	if err == nil {
		err = m.catchUp(ctx, nil)
	}
	if err != nil {
		return err
	}
	for len(stores) > 0 {
		w, err := m.compare(ctx, stores[0])
		if err == nil {
			err = m.catchUp(ctx, w.differing)
		}
		if err != nil {
			return err
		}
		for c := range w.differing {
			return fault.Corrupt.Errorf("the copy in %s differs from its source, as in row %s of %s: "+
				"if something else writes to their tables, stop it, and start the move again",
				m.to.name, fault.Quote(c.Key), c.Store)
		}
		next := m.progress
		next.next = w.next
		next.verified += w.bytes
		if err := m.advance(ctx, next, nil); err != nil {
			return err
		}
		if w.last {
			stores = stores[1:]
		}
	}
	return m.enter(ctx, kcv.MoveSwitching)
}

type window struct {
	differing map[cellAt]bool
	bytes     int64
	next      cellAt
	last      bool // of its store
}

func (m *mover) compare(ctx context.Context, store string) (window, error) {
	w := window{differing: map[cellAt]bool{}, next: m.progress.next}
	differs := func(c kcv.Cell) { w.differing[cellAt{kcv.Row{Store: store, Key: c.Key}, c.Column}] = true }
	order := func(a, b kcv.Cell) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Column, b.Column)) }
	pull, stop := iter.Pull2(m.to.cellsFrom(ctx, store, w.next))
	defer stop()
	theirs, failed, more := pull()
	cells := 0
	for c, err := range m.from.cellsFrom(ctx, store, w.next) {
		for ; err == nil && more && failed == nil && order(theirs, c) < 0; theirs, failed, more = pull() {
			differs(theirs)
		}
		if err = cmp.Or(err, failed); err != nil {
			return w, err
		}
		if !more || theirs != c {
			differs(c)
		}
		if more && order(theirs, c) == 0 {
			theirs, failed, more = pull()
		}
		w.next = after(store, c)
		w.bytes += int64(sizeOf(c))
		cells++
		if cells == windowCells || w.bytes >= windowBytes {
			return w, nil
		}
	}
	for ; more && failed == nil; theirs, failed, more = pull() {
		differs(theirs)
	}
	w.last = true
	return w, failed
}
