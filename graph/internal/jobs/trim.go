package jobs

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/enc"
)

// planCap plans a step of the job that holds every list of a type to its keep_newest. It stays at a list until that fits.
func (r *Runner) planCap(ctx context.Context, j engine.Job, set *types.Set, maxOps int) (p plan, _ error) {
	t := set.Edge(j.Type)
	if t == nil {
		return plan{ended: true}, nil
	}
	budget := min(maxOps, stepEdges)
	p.changed = []int{0}
	bytes := 0
	for c, err := range r.parts.Rows(set).Scan(ctx, layout.EdgeStore, string(j.Key), "") {
		if err != nil {
			return p, err
		}
		if t.KeepNewest == 0 {
			break
		}
		p.Key = []byte(c.Key + "\x00") // only headers matter
		id, code, _ := layout.SplitKey(c.Key)
		if c.Column == "" && code == layout.Out(t.ID) {
			h, err := list.DecodeHeader(c.Key, c.Value)
			if err != nil {
				return p, err
			}
			excess := int(h.Count()) - t.KeepNewest
			if n := min(excess, budget); n > 0 {
				p.ops = append(p.ops, place(t, id, do(func(d *engine.Draft) { d.TrimList(id, code, n) })))
				p.changed[0] += n
				budget -= n
				if n < excess {
					p.Key = []byte(c.Key)
				}
			}
		}
		p.scanned++
		bytes += len(c.Value)
		if budget == 0 || p.scanned >= stepCells || bytes >= stepBytes {
			return p, nil
		}
	}
	p.ended = true
	p.then = func(d *engine.Draft) {
		next := d.NextSchema().Clone()
		if i := slices.IndexFunc(next.Edges, func(e types.Edge) bool { return e.Capping == j.ID }); i >= 0 {
			next.Edges[i].Capping = ""
			d.SetSchema(next)
		}
	}
	return p, nil
}

// planDeleteRange plans a step of the job that deletes the edges of a list between two times. It goes through the list,
// the parked one and the list again, so that it meets an edge which is hidden or unhidden meanwhile.
func (r *Runner) planDeleteRange(ctx context.Context, j engine.Job, set *types.Set, maxOps int) (p plan, _ error) {
	t := set.Edge(j.Type)
	if t == nil {
		return plan{ended: true}, nil
	}
	code := types.Side{Edge: t, Reversed: j.Range.Incoming}.List()
	lists := []layout.List{code, code.Park(), code}
	covers := func(e list.Edge) bool {
		return e.Exists() && e.Updated <= j.Range.Updated && e.Time >= j.Range.Low && e.Time <= j.Range.High
	}
	for p.Progress = j.Progress; p.Phase < len(lists) && len(p.ops) == 0 && p.scanned < stepCells; {
		q := lookup.Query{Kind: lookup.Range, ID: j.Target, List: lists[p.Phase], Detail: list.Detail{Brief: true}}
		q.Window = list.Window{High: j.Range.High, Low: j.Range.Low, Limit: min(maxOps, stepEdges)}
		if len(p.Key) > 0 {
			q.After = list.ReadPlace(new(enc.NewReader(string(p.Key))))
		}
		a, err := lookup.One(ctx, lookup.Storage{Reader: r.parts.Rows(set)}, q)
		if err != nil {
			return p, err
		}
		for e := range a.Edges.All() {
			p.Key = e.Place.Append(nil)
			p.scanned++
			if !covers(e) {
				continue
			}
			id := engine.EdgeAt(t, j.Target, code, e.Peer)
			id.Parked = q.List.Parked()
			p.ops = append(p.ops, place(t, id.From, do(func(d *engine.Draft) {
				if e := d.Edge(d.Rebind(id)); covers(e.Get()) {
					e.Delete()
				}
			})))
		}
		if !a.More {
			p.Progress = engine.Progress{Phase: p.Phase + 1}
		}
	}
	p.changed = []int{len(p.ops)}
	p.ended = p.Phase == len(lists)
	return p, nil
}

// forgetRangeDelete gives the Op by which a purge, which has emptied the lists of an id, ends a job that deletes a range of
// one. Left to end by itself, that would keep the id in its record.
func forgetRangeDelete(j engine.Job, maybePurged bool) []engine.Op {
	if j.Kind != engine.DeleteRangeJob || !maybePurged {
		return nil
	}
	return []engine.Op{do(func(d *engine.Draft) {
		if d.Mark(j.Target).Kind != engine.Purging {
			return
		}
		if running := d.RunningJob(j.ID); running.ID == "" {
			d.Row(engine.JobsRow).Delete(engine.EndedPrefix + j.ID)
		} else {
			running.State, running.Target, running.Reason = engine.JobDone, "", ""
			d.SaveJob(running)
		}
	})}
}
