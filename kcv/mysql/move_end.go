package mysql

import (
	"context"

	"github.com/taograph/taograph/kcv"
)

// MoveUndo implements kcv.Mover.
func (b *Backend) MoveUndo(ctx context.Context, source kcv.MoveSide) (bool, error) {
	d := b.side(source)
	if err := d.checkWritable(); err != nil {
		return false, err
	}
	want := state{move: source.Move}
	h, err := d.head(ctx)
	for err == nil && h.stage != sealed && h.move <= source.Move && h.state != want {
		h, err = d.swapState(ctx, h.state, want)
	}
	if err != nil || h.stage == sealed {
		return h.move == source.Move, err
	}
	var s statement
	s.sql("DELETE FROM ", d.log, " WHERE g_key > 'c' AND g_key < ").bytes(captureKey(source.Move+1, 0))
	s.sql(" ORDER BY g_key, g_column LIMIT ").int(maxCells)
	for deleted := int64(maxCells); err == nil && deleted == maxCells; {
		err = d.run(ctx, d.reads, func() error {
			result, err := d.reads.db.ExecContext(ctx, s.String())
			if err == nil {
				deleted, err = result.RowsAffected()
			}
			return err
		})
	}
	return false, err
}

// MoveDrop implements kcv.Mover. Unlike Drop, it takes the log first and alone: a snapshot has that
// open, and would lose a deadlock with a statement that held its other tables.
func (b *Backend) MoveDrop(ctx context.Context, side kcv.MoveSide, only kcv.DropCondition) error {
	d := b.side(side)
	droppable := func(h head) bool {
		return h.Log == side.Log && h.move == side.Move &&
			(only == kcv.DropAlways || only == kcv.DropIfSealed && h.stage == sealed || only == kcv.DropIfPartial && h.stage == incoming)
	}
	if err := d.checkWritable(); err != nil {
		return err
	}
	dropped := false
	err := d.run(ctx, d.reads, func() error {
		stored, err := d.storedHead(ctx, d.reads.db)
		if err != nil && number(err) != errNoTable {
			return err
		} else if stored == demoted {
			return errDemoted
		}
		if h, ok := parseHead(stored); stored != "" && (!ok || !droppable(h)) {
			return nil
		}
		if err == nil {
			if err := d.dropTables(ctx, []storeTable{{name: d.namespace + "_" + logStore}}); err != nil {
				return err
			}
		}
		dropped = true
		suffixes, _, err := d.lookalikes(ctx)
		if tables := d.among(suffixes); len(tables) > 0 {
			return d.dropTables(ctx, tables)
		}
		return err
	})
	if dropped {
		d.forget(d.namespace)
	}
	return err
}
