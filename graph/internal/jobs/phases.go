package jobs

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// phases returns the passes of a job. Their numbers are stored, so one that is not needed stays in
// its place, over no rows.
func (j job) phases(set *types.Set, anyTombstones bool) []phase {
	everywhere := phase{store: layout.EdgeStore}
	if j.Kind == buildIndex {
		everywhere.visit = onItems(set, j.build)
		return []phase{everywhere}
	}
	if j.Kind == cleanIndex && set.Edge(j.Type) != nil {
		everywhere.visit = func(c kcv.Cell) ([]Op, error) {
			return dropIf(filterOf(c) == j.Index, layout.EdgeStore, c), nil
		}
		return []phase{everywhere}
	}
	if j.Kind == cleanIndex {
		start, end := indexRows(j.Index)
		return []phase{{layout.IndexStore, start, end, func(c kcv.Cell) ([]Op, error) {
			return dropIf(c.Column != "", layout.IndexStore, c), nil
		}}, {layout.IndexStore, start, end, eraseIndexRow}}
	}

	id, purge := j.Target, j.Kind == markJobs[purging]
	own := phase{layout.EdgeStore, id + "\x00", id + "\x01", func(c kcv.Cell) ([]Op, error) {
		if purge && isLeftover(set, c) {
			return dropIf(true, layout.EdgeStore, c), nil
		}
		return onItems(set, func(it item, t *types.Edge) Op {
			if t == nil || (j.Kind == markJobs[hidden] && it.list.Parked()) || (j.Kind == markJobs[unhiding] && !it.list.Parked()) {
				return nil
			}
			return settleOp(it, t)
		})(c)
	}}
	// Nothing is stored with an id of the one-way edges and the tombstones that lead to it. The
	// catalogue's are not the id's to take along.
	oneWay := func(t *types.Edge) bool { return t.OneWay && !set.CatalogEdge(t) }
	everywhere.visit = func(c kcv.Cell) ([]Op, error) {
		if c.Column != "" && c.Column[0] == layout.Tombstone {
			peer, _ := layout.SplitPeer(c.Column[1:])
			return dropIf(purge && peer == id, layout.EdgeStore, c), nil
		}
		return onItems(set, func(it item, t *types.Edge) Op {
			if peer, _ := layout.SplitPeer(it.edge.Peer); t == nil || !oneWay(t) || peer != id || it.list.Parked() {
				return nil
			}
			return settleOp(it, t)
		})(c)
	}
	anyOneWay := slices.ContainsFunc(set.Edges, func(t types.Edge) bool { return oneWay(&t) })
	needed := (anyOneWay && (purge || j.Kind == markJobs[hidden])) || (purge && anyTombstones)
	if !needed {
		everywhere.end = "\x00"
	}
	if !purge {
		return []phase{own, everywhere}
	}
	return []phase{own, everywhere, endedJobs(func(old job) bool {
		return (old.Index == 0 && old.Target == id) || strings.Contains(old.Reason, fault.Quote(id))
	})}
}

// onItems gives an Op, or none, for each vertex and edge in a cell. The type of a vertex is nil.
func onItems(set *types.Set, op func(item, *types.Edge) Op) func(kcv.Cell) ([]Op, error) {
	return func(c kcv.Cell) (ops []Op, err error) {
		_, err = cellItems(c, func(it item) bool {
			if o := op(it, set.Edge(it.list.Type())); o != nil {
				ops = append(ops, o)
			}
			return true
		})
		return ops, err
	}
}

func settleOp(it item, t *types.Edge) Op {
	id := edgeAt(t, it.id, it.list, it.edge.Peer)
	return place(t, id.from, internal(func(d *draft) (Effect, error) {
		d.settle(d.own(id))
		return Effect{}, nil
	}))
}

// own returns id with its type from the draft's copy of the schema. If that lacks the type, the
// copy is old and the commit will be turned back.
func (d *draft) own(id edgeID) edgeID {
	if t := d.types.Edge(id.typ.ID); t != nil {
		id.typ = t
	}
	return id
}

// build enters a vertex in the job's index, or files an edge in its filter.
func (j job) build(it item, t *types.Edge) Op {
	isBuilt := func(x types.Index) bool { return x.ID == j.Index }
	if it.vertex.Label == j.Type {
		return internal(func(d *draft) (Effect, error) {
			_, v := d.vertex(it.id)
			if label, err := d.types.LabelOf(v); err == nil {
				if i := slices.IndexFunc(label.Indexes, isBuilt); i >= 0 {
					return Effect{}, d.reindex(label.Indexes[i], it.id, v, v)
				}
			}
			return Effect{}, nil
		})
	}
	if t == nil || t.ID != j.Type {
		return nil
	}
	id := edgeAt(t, it.id, it.list, it.edge.Peer)
	if (it.list.Incoming() || id.from != it.id) && id.owner() == t.Database(it.id) { // which goes with its first half
		return nil
	}
	id.parked = it.list.Parked() // filed only when it comes back, but then it must fit
	return internal(func(d *draft) (Effect, error) {
		e := d.edge(d.own(id))
		set(d, &e.refresh, true)
		for _, h := range e.halves {
			if h.list.header.Spilled {
				d.touch(h.list.row)
			}
		}
		filter := slices.DeleteFunc(slices.Clone(e.typ.Filters), func(x types.Index) bool { return !isBuilt(x) })
		return Effect{}, checkFilters(e.edgeID, filter, e.now.Props)
	})
}

// filterOf returns the filter that a cell of a list belongs to, or 0.
func filterOf(c kcv.Cell) uint32 {
	if c.Column == "" || (c.Column[0] != layout.ByValue && c.Column[0] != layout.Counter) {
		return 0
	}
	return layout.View(c.Column[1:]).Filter()
}

// isLeftover reports whether a cell would stay when all of its list's edges are deleted.
func isLeftover(set *types.Set, c kcv.Cell) bool {
	_, list, _ := layout.SplitKey(c.Key)
	t, filter := set.Edge(list.Type()), filterOf(c)
	if filter == 0 || t == nil {
		return c.Column != "" && c.Column[0] == layout.Tombstone
	}
	return !slices.ContainsFunc(t.Filters, func(f types.Index) bool { return f.ID == filter })
}

// dropIf gives an Op that deletes a column, unless it has changed meanwhile.
func dropIf(wanted bool, store string, c kcv.Cell) []Op {
	if !wanted {
		return nil
	}
	return []Op{internal(func(d *draft) (Effect, error) {
		r := d.row(kcv.Row{Store: store, Key: c.Key})
		if id, list, _ := layout.SplitKey(c.Key); store == layout.EdgeStore {
			d.list(id, list) // for its header and its note
		}
		if d.get(r, c.Column).value == c.Value {
			d.drop(r, c.Column)
		}
		return Effect{}, nil
	})}
}

// eraseIndexRow removes a row of a dropped index, whose header is most of its size. The index's
// number is never used again, so the floor of versions need not rise.
func eraseIndexRow(c kcv.Cell) ([]Op, error) {
	if c.Column != "" {
		return nil, nil
	}
	return []Op{internal(func(d *draft) (Effect, error) {
		r := d.row(kcv.Row{Store: layout.IndexStore, Key: c.Key})
		d.touch(r)
		d.setData(r, "")
		if set(d, &r.erase, true); d.next == nil {
			d.setSchema(d.schema()) // erasing needs a new epoch
		}
		return Effect{}, nil
	})}, nil
}

func endedJobs(forget func(job) bool) phase {
	return phase{jobsRow.Store, jobsRow.Key, jobsRow.Key + "\x00", func(c kcv.Cell) ([]Op, error) {
		if !strings.HasPrefix(c.Column, endedPrefix) {
			return nil, nil
		}
		j, err := decodeJob(c.Value)
		return dropIf(forget(j), jobsRow.Store, c), err
	}}
}

// finish ends a job, in the commit of its last step.
func (j job) finish(d *draft) {
	id := j.Target
	if j.State = JobDone; j.Kind == markJobs[purging] {
		j.Target = ""
	}
	d.saveJob(j)
	switch j.Kind {
	case buildIndex:
		schema := d.schema().Clone()
		for indexes := range schema.IndexLists() {
			if i := slices.IndexFunc(*indexes, func(x types.Index) bool { return x.ID == j.Index }); i >= 0 {
				(*indexes)[i].Job = ""
			}
		}
		d.setSchema(schema)
	case markJobs[purging]:
		d.erase(id)
		d.tell(layout.Event{Kind: layout.VertexPurged, ID: id})
		d.remark(id, unmarked)
	case markJobs[deleting], markJobs[unhiding]:
		d.remark(id, unmarked)
	}
}

// lastOps returns what a job does in the further databases, once its passes have ended there.
func (j job) lastOps(set *types.Set) (ops []Op) {
	for _, n := range set.Further {
		if j.Kind == markJobs[purging] {
			ops = append(ops, placed{database: n, last: true, Op: internal(func(d *draft) (Effect, error) {
				d.erase(j.Target)
				return Effect{}, nil
			})})
		}
	}
	return ops
}

// erase removes the emptied rows of an id, whose keys would still hold it.
func (d *draft) erase(id string) {
	rows, schema := []*rowDraft{d.row(layout.Row(id, layout.VertexRow))}, d.schema()
	for _, l := range d.listsOf(id, true, func(*types.Edge) bool { return true }) {
		// Outside the first database the job's guard does not hold, and the id may be in use again.
		if d.facts.database == 0 || len(d.stored(l.row, kcv.Slice{Limit: 1})) == 0 {
			rows = append(rows, l.row)
		}
	}
	for _, r := range rows {
		if r.stored.Version != 0 {
			d.touch(r)
			set(d, &r.erase, true)
			schema.Floor = max(schema.Floor, d.version(r))
		}
	}
	d.setSchema(schema)
}
