package jobs

import (
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// phasesOf returns the passes of a job. Their numbers are stored, so one that is not needed stays in
// its place, over no rows.
func phasesOf(j engine.Job, set *types.Set, elsewhere snapshot.Elsewhere) []phase {
	switch {
	case j.Kind == engine.UpgradeJob:
		return []phase{upgradePhase(set)}
	case j.Kind == engine.LoadJob:
		return unloadPhases(j)
	case j.Kind == engine.BuildIndexJob:
		build := func(it snapshot.Item, t *types.Edge) engine.Op { return buildOp(j, it, t) }
		return []phase{{store: layout.EdgeStore, visit: onItems(set, build)}}
	case j.Kind == engine.CleanIndexJob && set.Edge(j.Type) != nil:
		return []phase{deleting(layout.EdgeStore, "", "", func(c kcv.Cell) bool { return list.Cell(c).Filter() == j.Index })}
	case j.Kind == engine.CleanIndexJob:
		start, end := index.Keys(j.Index)
		return []phase{
			deleting(layout.IndexStore, start, end, func(c kcv.Cell) bool { return c.Column != "" }),
			{store: layout.IndexStore, start: start, end: end, visit: eraseIndexRow},
		}
	}
	return phasesOnID(j, set, elsewhere, noMembers)
}

// phasesOnID returns the passes of a job on an id. All but the first also cover the members of its cascade.
func phasesOnID(j engine.Job, set *types.Set, elsewhere snapshot.Elsewhere, maybeMember func(id string) bool) []phase {
	phases := []phase{ownRows(j, set, j.Target, engine.MemberStateOf(j.Kind)), otherRows(j, set, elsewhere, maybeMember)}
	if j.Kind != engine.PurgeJob {
		return phases
	}
	return append(phases, onJobs(func(c kcv.Cell, old engine.Job) []engine.Op {
		if old.State == engine.JobRunning {
			return forgetRangeDelete(old, old.Target == j.Target || maybeMember(old.Target))
		}
		if (old.Index == 0 && old.Target == j.Target) || strings.Contains(old.Reason, fault.Quote(j.Target)) {
			return deleteIf(true, engine.JobsRow.Store, c)
		}
		return forgetMembers(c, old, maybeMember)
	}))
}

// ownRows is the pass of a job over the rows of its id, or of a member.
func ownRows(j engine.Job, set *types.Set, id string, state engine.MemberState) phase {
	onEdges := onItems(set, func(it snapshot.Item, t *types.Edge) engine.Op {
		if t == nil || (state == engine.Held && it.List.Parked()) || (state == engine.Released && !it.List.Parked()) {
			return nil
		}
		return applyMarks(j, it, t)
	})
	start, end := layout.KeysOf(id)
	return phase{store: layout.EdgeStore, start: start, end: end, visit: func(c kcv.Cell) ([]engine.Op, error) {
		if it, ok := snapshot.TombstoneIn(c); ok && j.Kind == engine.PurgeJob {
			return onTombstone(set, it, purgeTombstone), nil
		}
		if j.Kind == engine.PurgeJob && isLeftover(set, c) {
			return deleteIf(true, layout.EdgeStore, c), nil
		}
		return onEdges(c)
	}}
}

// otherRows is its pass over the whole graph, for what leads to those ids and is not stored with them.
func otherRows(j engine.Job, set *types.Set, elsewhere snapshot.Elsewhere, maybeMember func(id string) bool) phase {
	purge := j.Kind == engine.PurgeJob
	wanted := func(it snapshot.Item) bool { return it.OtherID() == j.Target || maybeMember(it.OtherID()) }
	onEdges := onItems(set, func(it snapshot.Item, t *types.Edge) engine.Op {
		if !elsewhere.Has(it, t) || !wanted(it) {
			return nil
		}
		return applyMarks(j, it, t)
	})
	p := phase{store: layout.EdgeStore, visit: func(c kcv.Cell) ([]engine.Op, error) {
		if it, ok := snapshot.TombstoneIn(c); ok && purge && wanted(it) {
			return onTombstone(set, it, purgeTombstone), nil
		}
		return onEdges(c)
	}}
	if !elsewhere.Any() || (!purge && j.Kind != engine.HideJob) {
		p.end = "\x00"
	}
	return p
}

// onTombstone gives the Op that runs fn on the edge of a tombstone, in the database of its from end.
func onTombstone(set *types.Set, it snapshot.Item, fn func(*engine.Draft, *engine.Edge)) []engine.Op {
	t := set.Edge(it.List.Type())
	if t == nil { // which a check reports
		return nil
	}
	id := engine.EdgeAt(t, it.ID, it.List, it.Edge.Peer)
	return []engine.Op{place(t, id.From, do(func(d *engine.Draft) { fn(d, d.Edge(d.Rebind(id))) }))}
}

// purgeTombstone looks at the marks again, since it may run after the purge has ended.
func purgeTombstone(d *engine.Draft, e *engine.Edge) {
	if d.EdgeMark(e.EdgeID) == engine.Purging {
		e.SetTombstone(list.Tombstone{})
	}
}

// onItems gives an Op, or none, for each vertex and edge in a cell. The type of a vertex is nil.
func onItems(set *types.Set, op func(snapshot.Item, *types.Edge) engine.Op) func(kcv.Cell) ([]engine.Op, error) {
	return func(c kcv.Cell) (ops []engine.Op, err error) {
		_, err = snapshot.EachItem(c, func(it snapshot.Item) bool {
			if o := op(it, set.Edge(it.List.Type())); o != nil {
				ops = append(ops, o)
			}
			return true
		})
		return ops, err
	}
}

func applyMarks(j engine.Job, it snapshot.Item, t *types.Edge) engine.Op {
	id := engine.EdgeAt(t, it.ID, it.List, it.Edge.Peer)
	return place(t, id.From, do(func(d *engine.Draft) { d.ApplyMarks(d.Rebind(id), j.ID) }))
}

// buildOp enters a vertex in the job's index, or an edge in its filter.
func buildOp(j engine.Job, it snapshot.Item, t *types.Edge) engine.Op {
	isBuilt := func(x types.Index) bool { return x.ID == j.Index }
	if it.Vertex.Label == j.Type {
		return engine.Func(func(d *engine.Draft) (engine.Effect, error) {
			return engine.Effect{}, buildVertex(d, it.ID, isBuilt)
		})
	}
	if t == nil || t.ID != j.Type {
		return nil
	}
	id := engine.EdgeAt(t, it.ID, it.List, it.Edge.Peer)
	if (it.List.Incoming() || id.From != it.ID) && id.Owner() == t.Database(it.ID) { // which goes with its first half
		return nil
	}
	id.Parked = it.List.Parked() // entered only when it comes back, but then it must fit
	return engine.Func(func(d *engine.Draft) (engine.Effect, error) {
		e := d.Edge(d.Rebind(id))
		e.Rewrite()
		if e.Expired() { // so no reader will miss it
			return engine.Effect{}, nil
		}
		filter := slices.DeleteFunc(slices.Clone(e.Type.Filters), func(x types.Index) bool { return !isBuilt(x) })
		return engine.Effect{}, e.CheckFilters(filter, e.Get().Props)
	})
}

func buildVertex(d *engine.Draft, id string, isBuilt func(types.Index) bool) error {
	d.ExpireVertex(id) // which must not fail the build
	v := d.Vertex(id)
	label, err := d.Schema.LabelOf(v)
	if err != nil { // it has been deleted
		return nil
	}
	if i := slices.IndexFunc(label.Indexes, isBuilt); i >= 0 {
		err = d.Reindex(label.Indexes[i], id, v, v)
	}
	if d.Vertex(id).Label == 0 { // it has gone with an expired owner that had its value
		return nil
	}
	return err
}

// isLeftover reports whether a cell would stay when all of its list's edges are deleted.
func isLeftover(set *types.Set, c kcv.Cell) bool {
	_, code, _ := layout.SplitKey(c.Key)
	t := set.Edge(code.Type())
	if filter := list.Cell(c).Filter(); filter != 0 && t != nil {
		return !slices.ContainsFunc(t.Filters, func(f types.Index) bool { return f.ID == filter })
	}
	return false
}

// deleteIf gives an Op that deletes a column, unless it has changed meanwhile.
func deleteIf(wanted bool, store string, c kcv.Cell) []engine.Op {
	if !wanted {
		return nil
	}
	return []engine.Op{do(func(d *engine.Draft) { d.DeleteCell(store, c) })}
}

// deleting is a pass that deletes the columns that a function picks.
func deleting(store, start, end string, pick func(kcv.Cell) bool) phase {
	visit := func(c kcv.Cell) ([]engine.Op, error) { return deleteIf(pick(c), store, c), nil }
	return phase{store: store, start: start, end: end, visit: visit}
}

// eraseIndexRow removes a row of a dropped index, whose header is most of its size. The index's
// number is never used again, so the floor of versions need not rise.
func eraseIndexRow(c kcv.Cell) ([]engine.Op, error) {
	if c.Column != "" {
		return nil, nil
	}
	return []engine.Op{do(func(d *engine.Draft) {
		r := d.Row(kcv.Row{Store: layout.IndexStore, Key: c.Key})
		r.SetData("")
		r.Erase()
		d.MoveEpoch()
	})}, nil
}

// endedJobs is a pass that deletes the records of the ended jobs that a function picks.
func endedJobs(pick func(engine.Job) bool) phase {
	return onJobs(func(c kcv.Cell, j engine.Job) []engine.Op {
		return deleteIf(j.State != engine.JobRunning && pick(j), engine.JobsRow.Store, c)
	})
}

// onJobs is a pass over the records of the running jobs, and then of the ended ones.
func onJobs(visit func(kcv.Cell, engine.Job) []engine.Op) phase {
	row := engine.JobsRow
	return phase{store: row.Store, start: row.Key, end: row.Key + "\x00", visit: func(c kcv.Cell) ([]engine.Op, error) {
		if c.Column == "" {
			return nil, nil
		}
		j, err := engine.DecodeJob(c.Value)
		return visit(c, j), err
	}}
}

// lastOps returns what a job does in the further databases, once its passes have ended there.
func lastOps(j engine.Job, set *types.Set) (ops []engine.Op) {
	if j.Kind != engine.PurgeJob {
		return nil
	}
	return eraseInFurther(set, j.Target, everyType)
}

func everyType(*types.Edge) bool { return true }

// eraseInFurther gives the Ops that erase an id's lists, of the types that are wanted, in the further databases.
func eraseInFurther(set *types.Set, id string, wanted func(*types.Edge) bool) (ops []engine.Op) {
	for _, n := range set.Further {
		ops = append(ops, placed{database: n, last: true, Op: do(func(d *engine.Draft) { d.EraseRowsOf(id, wanted) })})
	}
	return ops
}

// finish ends a job, in the commit of its last step.
func finish(d *engine.Draft, j engine.Job) {
	if j.Kind == engine.LoadJob {
		finishUnload(d, j)
		return
	}
	id := j.Target
	j.State = engine.JobDone
	if j.Kind == engine.PurgeJob {
		j.Target = ""
	}
	d.SaveJob(j)
	switch j.Kind {
	case engine.BuildIndexJob:
		next := d.NextSchema().Clone()
		for indexes := range next.IndexLists() {
			if i := slices.IndexFunc(*indexes, func(x types.Index) bool { return x.ID == j.Index }); i >= 0 {
				(*indexes)[i].Job = ""
			}
		}
		d.SetSchema(next)
	case engine.UpgradeJob:
		next := d.NextSchema()
		next.Upgrade = ""
		d.SetSchema(next)
	case engine.PurgeJob:
		d.EraseRowsOf(id, everyType)
		d.Emit(event.Event{Kind: event.VertexPurged, ID: id})
		d.ClearMark(id)
	case engine.DeleteJob, engine.UnhideJob:
		d.ClearMark(id)
	}
}
