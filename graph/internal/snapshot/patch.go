package snapshot

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// patched is a snapshot whose scans of the edge store, and reads of its single columns, show some changes.
type patched struct {
	*kcv.Snapshot
	cells []patchCell // in order
}

type patchCell struct {
	kcv.Cell
	deleted bool
}

func compareCells(a, b kcv.Cell) int {
	return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Column, b.Column))
}

func patch(s *kcv.Snapshot, changes []kcv.Change) patched {
	p := patched{Snapshot: s}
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

func (p patched) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	results, err := p.Snapshot.Read(ctx, queries...)
	for i := range results {
		q := queries[i]
		at, found := slices.BinarySearchFunc(p.cells, kcv.Cell{Key: q.Key, Entry: kcv.Entry{Column: q.Start}},
			func(c patchCell, wanted kcv.Cell) int { return compareCells(c.Cell, wanted) })
		switch {
		case !found || q.Store != layout.EdgeStore || !q.Single():
		case q.Start == "":
			results[i].Header = kcv.Header{Version: p.cells[at].Version, Data: p.cells[at].Value}
		case p.cells[at].deleted:
			results[i].Entries = nil
		default:
			results[i].Entries = []kcv.Entry{p.cells[at].Entry}
		}
	}
	return results, err
}

func (p patched) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		rest := slices.DeleteFunc(slices.Clone(p.cells), func(c patchCell) bool {
			return store != layout.EdgeStore || c.Key < start || (end != "" && c.Key >= end)
		})
		for stored, err := range p.Snapshot.Scan(ctx, store, start, end) {
			replaced := false
			for ; err == nil && len(rest) > 0 && compareCells(rest[0].Cell, stored) <= 0; rest = rest[1:] {
				replaced = compareCells(rest[0].Cell, stored) == 0
				if !rest[0].deleted && !yield(rest[0].Cell, nil) {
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
