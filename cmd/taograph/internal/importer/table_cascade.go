package importer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/importer/internal/binlog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/tao"
)

// The binary log has a parent's delete or update, but not what its foreign keys do to the table. The rows that
// were there are gone, so it is taograph that says which edges the id had.

// checkParents notes where the parents' rows have their ids. The log does not name columns, so once
// one has moved there is no telling how to read the events that are still to come.
func (t *Table) checkParents(cascades *oldtable.Cascades) error {
	now := cascades.Ordinals()
	for _, column := range slices.Sorted(maps.Keys(t.state.Parents)) {
		if at, has := now[column]; !has || at != t.state.Parents[column] {
			return fault.Conflict.Errorf("the column %s has moved, or its foreign key has changed, so following has stopped: %s",
				column, binlog.StartAgain)
		}
	}
	t.state.Parents = now
	return nil
}

func (t *Table) errForeignCascade(cascades *oldtable.Cascades) error {
	return fault.Conflict.Errorf("a foreign key from %s changes the table's rows, and following it could delete another import's edges: "+
		"give the imports prefixes that differ, or join their tables in one --table (%s)", cascades.Parents()[0], t.describeForeign())
}

// needAllEdges makes sure that an edge without a row is nobody's.
func (f *follower) needAllEdges(ctx context.Context) error {
	if err := f.readOthers(ctx); err != nil || len(f.foreign) == 0 {
		return err
	}
	return f.errForeignCascade(f.log.cascades)
}

// cascade looks again at the edges of the ids in a batch.
func (f *follower) cascade(ctx context.Context, b batch) error {
	if err := f.needAllEdges(ctx); err != nil {
		return err
	}
	if b.anywhere {
		if err := f.retry(ctx, func() error { return f.sweep(ctx, b.cascaded) }); err != nil {
			return err
		}
	}
	return f.retry(ctx, func() error {
		edges := map[oldtable.Pair]time.Time{}
		flush := func() error {
			defer clear(edges)
			return f.rewrite(ctx, edges)
		}
		add := func(p oldtable.Pair) error {
			edges[f.edgeOf(p)] = b.cascaded
			if len(edges) < chunkRows {
				return nil
			}
			return flush()
		}
		// The look at the old pairs waits for the parent's commit, so the new ones can be read after it.
		if err := f.eachEdgeAt(ctx, b.left, add); err != nil {
			return err
		}
		if err := flush(); err != nil {
			return err
		}
		for end := range b.reached {
			if err := f.log.cascades.EachPairAt(ctx, end, add); err != nil {
				return err
			}
		}
		return flush()
	})
}

// sweep looks again at all of the type's edges, and writes those that differ. It deals with every delete that the
// log has by now, so a follower that is behind sweeps once, and not for each.
func (f *follower) sweep(ctx context.Context, committed time.Time) error {
	log, err := binlog.Current(ctx, f.source)
	if err != nil {
		return err
	}
	now, err := f.source.Now(ctx)
	if err == nil {
		err = cmp.Or(log.Stopped, f.readCutOver(ctx))
	}
	if err != nil {
		return err
	}
	if log.IsReplica {
		now = now.Add(-log.Lag - time.Second) // which the server cuts to whole seconds
	}
	edges, pace := map[oldtable.Pair]*tao.Assoc{}, newPace(f.o.Rate)
	flush := func() error {
		defer clear(edges)
		found, err := f.look(ctx, slices.Collect(maps.Keys(edges)), true)
		if err != nil {
			return err
		}
		var calls []tao.Call
		for p, e := range edges {
			if difference(found.Rows[p], e) != "" {
				calls = append(calls, f.write(p, oldtable.Newest(found.Rows[p]), f.asOf(later(committed, now))))
			}
		}
		pace.wait(ctx, make([]oldtable.Row, len(edges)))
		f.Changes += int64(len(calls))
		_, err = f.store(ctx, calls)
		return err
	}
	err = f.eachEdge(ctx, func(e tao.Assoc) error {
		edges[pairOf(e)] = &e
		if len(edges) < pace.limit {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err == nil {
		f.swept = log.End
	}
	return err
}

// eachEdgeAt calls fn with each edge that has one of the ids at its end.
func (f *follower) eachEdgeAt(ctx context.Context, ends map[oldtable.End]bool, fn func(oldtable.Pair) error) error {
	unlisted := map[bool][]string{} // by End.To
	for end := range ends {
		if f.log.cascades.Loose(end.To) || end.To && f.oneWay {
			unlisted[end.To] = append(unlisted[end.To], end.ID)
			continue
		}
		err := f.export(ctx, graph.EdgeSelection{ID: end.ID}, func(e tao.Assoc) error {
			if p := pairOf(e); slices.Contains(f.idsAt(p, end.To), end.ID) {
				return fn(p)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(unlisted) == 0 {
		return nil
	}
	return f.searchEdgesAt(ctx, unlisted, fn)
}

// searchEdgesAt reads the whole type, for the ids whose edges no one list has.
func (f *follower) searchEdgesAt(ctx context.Context, parents map[bool][]string, fn func(oldtable.Pair) error) error {
	var some []oldtable.Pair
	flush := func() error {
		for to := range parents {
			ids := map[string]bool{}
			for _, p := range some {
				for _, id := range f.idsAt(p, to) {
					ids[id] = true
				}
			}
			among, err := f.log.cascades.Among(ctx, to, slices.Collect(maps.Keys(ids)), parents[to])
			for i := 0; i < len(some) && err == nil; i++ {
				if slices.ContainsFunc(f.idsAt(some[i], to), func(id string) bool { return among[id] }) {
					err = fn(some[i])
				}
			}
			if err != nil {
				return err
			}
		}
		some = some[:0]
		return nil
	}
	err := f.eachEdge(ctx, func(e tao.Assoc) error {
		some = append(some, pairOf(e))
		if len(some) < chunkRows {
			return nil
		}
		return flush()
	})
	if err != nil || len(some) == 0 {
		return err
	}
	return flush()
}

// idsAt returns what an edge's rows may have in the column from, or to.
func (t *Table) idsAt(p oldtable.Pair, to bool) []string {
	switch {
	case t.symmetric:
		return []string{p.From, p.To}
	case to:
		return []string{p.To}
	}
	return []string{p.From}
}
