package graph

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/types"
	"github.com/taograph/taograph/kcv"
)

// A step is one commit. It ends at the first of these bounds.
const (
	stepOps   = 1000
	stepCells = 20_000
	stepBytes = 4 << 20
)

var errJobMoved = fault.Conflict.Errorf("another process took that step of the job")

// phase is a pass over some rows. It reads without locks, so each Op that it gives must look again.
type phase struct {
	store      string
	start, end string
	visit      func(kcv.Cell) ([]Op, error)
}

// step does the next part of a job, and stores its progress in the same commit.
func (g *Graph) step(ctx context.Context, j job) error {
	set, err := g.types.Reload(ctx)
	if err != nil {
		return err
	}
	next := j
	next.Runner, next.Reason = g.runner.id, ""
	ops, ended, err := g.advance(ctx, &next, j.phases(set))
	if err == nil {
		err = g.commitStep(ctx, j, append(ops, internal(func(d *draft) (Effect, error) {
			if d.types.Restored != set.Restored { // the pass may have read half of the data
				return Effect{}, errJobMoved
			}
			if d.saveJob(next); ended {
				next.finish(d)
			}
			return Effect{}, nil
		}))...)
	}
	code := fault.CodeOf(err)
	if err == nil || errors.Is(err, errJobMoved) || ctx.Err() != nil || j.Reason == err.Error() {
		return err
	}
	// Data that an index cannot hold fails its build. Anything else may pass, so it is only noted.
	hopeless := j.Kind == buildIndex && (code == fault.Conflict || code == fault.Invalid || code == fault.TooLarge)
	noted := g.commitStep(ctx, j, internal(func(d *draft) (Effect, error) {
		if stuck := j; hopeless {
			d.dropIndex(j.Index, j.Target, JobFailed, err.Error())
		} else {
			stuck.Reason = err.Error()
			d.saveJob(stuck)
		}
		return Effect{}, nil
	}))
	if hopeless {
		return noted
	}
	return err
}

// commitStep commits only if the job is still as it was read.
func (g *Graph) commitStep(ctx context.Context, j job, ops ...Op) error {
	return g.submit(ctx, &transaction{ops: ops, guard: func(d *draft) error {
		if d.runningJob(j.ID).stored != j.stored {
			return errJobMoved
		}
		return nil
	}})[0].Err
}

// advance gathers the Ops of one step, and moves the job's cursor past them.
func (g *Graph) advance(ctx context.Context, j *job, phases []phase) (ops []Op, ended bool, err error) {
	defer func() { j.Changed += int64(len(ops)) }()
	cells, bytes := 0, 0
	for ; j.Phase < len(phases); j.Phase, j.Key, j.Column = j.Phase+1, nil, nil {
		p := phases[j.Phase]
		for c, err := range g.cells(ctx, p, max(p.start, string(j.Key)), string(j.Column)) {
			if err != nil {
				return nil, false, err
			}
			if len(ops) >= stepOps || cells >= stepCells || bytes >= stepBytes {
				j.Key, j.Column = []byte(c.Key), []byte(c.Column)
				return ops, false, nil
			}
			more, err := p.visit(c)
			if err != nil {
				return nil, false, err
			}
			ops, cells, bytes = append(ops, more...), cells+1, bytes+len(c.Value)
			j.Scanned++
		}
	}
	return ops, true, nil
}

// cells is a scan that can start in the middle of a row, which may have millions of columns.
func (g *Graph) cells(ctx context.Context, p phase, key, column string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		const page = 256
		for column != "" {
			results, err := g.db.Read(ctx, kcv.Query{Row: kcv.Row{Store: p.store, Key: key}, Slice: kcv.Slice{Start: column, Limit: page}})
			if err != nil {
				yield(kcv.Cell{}, err)
				return
			}
			for _, e := range results[0].Entries {
				if column = e.Column + "\x00"; !yield(kcv.Cell{Key: key, Entry: e}, nil) {
					return
				}
			}
			if len(results[0].Entries) < page {
				key, column = key+"\x00", ""
			}
		}
		g.db.Scan(ctx, p.store, key, p.end)(yield)
	}
}

// phases returns the passes of a job. Their numbers are stored, so one that is not needed stays in
// its place, over no rows.
func (j job) phases(set *types.Set) []phase {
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
			return dropIf(c.Value != "", layout.IndexStore, c), nil
		}}}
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
	// Nothing is stored with an id of the one-way edges and the tombstones that lead to it.
	everywhere.visit = func(c kcv.Cell) ([]Op, error) {
		if c.Column != "" && c.Column[0] == layout.Tombstone {
			peer, _ := layout.SplitPeer(c.Column[1:])
			return dropIf(purge && peer == id, layout.EdgeStore, c), nil
		}
		return onItems(set, func(it item, t *types.Edge) Op {
			if peer, _ := layout.SplitPeer(it.edge.Peer); t == nil || !t.OneWay || peer != id || it.list.Parked() {
				return nil
			}
			return settleOp(it, t)
		})(c)
	}
	needed := func(t types.Edge) bool {
		return (t.OneWay && (purge || j.Kind == markJobs[hidden])) || (purge && t.Tombstones > 0)
	}
	if !slices.ContainsFunc(set.Edges, needed) {
		everywhere.end = "\x00"
	}
	if !purge {
		return []phase{own, everywhere}
	}
	return []phase{own, everywhere, endedJobs(func(old job) bool { return old.Index == 0 && old.Target == id })}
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
	return internal(func(d *draft) (Effect, error) {
		d.settle(d.own(id))
		return Effect{}, nil
	})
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
	if t == nil || t.ID != j.Type || !it.first(types.Side{Edge: t}) {
		return nil
	}
	return internal(func(d *draft) (Effect, error) {
		e := d.edge(d.own(edgeAt(t, it.id, it.list, it.edge.Peer)))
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

// dropIf gives an Op that deletes a column, or empties a header, unless it has changed meanwhile.
func dropIf(wanted bool, store string, c kcv.Cell) []Op {
	if !wanted {
		return nil
	}
	return []Op{internal(func(d *draft) (Effect, error) {
		r := d.row(kcv.Row{Store: store, Key: c.Key})
		if id, list, _ := layout.SplitKey(c.Key); store == layout.EdgeStore {
			d.list(id, list) // for its header and its note
		}
		if c.Column == "" {
			d.setData(r, "")
		} else if d.get(r, c.Column).value == c.Value {
			d.drop(r, c.Column)
		}
		return Effect{}, nil
	})}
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
		d.remark(id, unmarked)
	case markJobs[deleting], markJobs[unhiding]:
		d.remark(id, unmarked)
	}
}

// erase removes the emptied rows of an id, whose keys would still hold it.
func (d *draft) erase(id string) {
	vertex, _ := d.vertex(id)
	rows, schema := []*rowDraft{vertex}, d.schema()
	for _, l := range d.listsOf(id, true) {
		rows = append(rows, l.row)
	}
	for _, r := range rows {
		if r.stored.Version != 0 {
			d.touch(r)
			set(d, &r.erase, true)
			schema.Floor = max(schema.Floor, d.version(r))
		}
	}
	d.setSchema(schema)
	d.tell(layout.Event{Kind: layout.VertexPurged, ID: id})
}

// sweep removes the tombstones, request ids and records of jobs that had expired at a time. They are
// ignored once expired, so it only frees space, and need not be a stored job.
func (g *Graph) sweep(ctx context.Context, now time.Time) error {
	phases := []phase{
		endedJobs(func(j job) bool { return j.Updated.Add(jobLifetime).Before(now) }),
		{layout.SystemRows, requestPrefix, requestPrefix + "\xff\xff", func(c kcv.Cell) ([]Op, error) {
			var r receipt
			return dropIf(json.Unmarshal([]byte(c.Value), &r) == nil && r.Expires < now.UnixMicro(), layout.SystemRows, c), nil
		}},
	}
	if slices.ContainsFunc(g.types.Get().Edges, func(t types.Edge) bool { return t.Tombstones > 0 }) {
		phases = append(phases, phase{store: layout.EdgeStore, visit: func(c kcv.Cell) ([]Op, error) {
			grave, _ := layout.DecodeGrave(c.Value)
			return dropIf(c.Column != "" && c.Column[0] == layout.Tombstone && grave.Expires < now.UnixMicro(), layout.EdgeStore, c), nil
		}})
	}
	for cursor := new(job); ; {
		ops, ended, err := g.advance(ctx, cursor, phases)
		if err == nil && len(ops) > 0 {
			err = g.Write(ctx, ops...).Err
		}
		if ended || err != nil {
			return err
		}
	}
}
