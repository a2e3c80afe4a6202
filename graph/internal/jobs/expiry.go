package jobs

import (
	"context"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/kcv"
)

// Each type with a ttl has one job, which runs whenever something has expired. It needs no cursor: it takes the first
// entries of the type's index of times, and each step moves or removes those that it has dealt with.

const (
	// stepEdges keeps a step short enough for the committer's main lane. stepVertices does so too, as each has many lists.
	stepEdges    = 400
	stepVertices = 50
	// expiryPause lets more expire between two runs, so that a commit takes many.
	expiryPause = time.Second
	// minExpiryPoll is the least time between two looks for what other processes have written.
	minExpiryPoll = 10 * time.Second
)

// scheduleExpiry starts the jobs as they become due, until ctx ends.
func (r *Runner) scheduleExpiry(ctx context.Context) {
	written := make(chan struct{}, 1)
	defer r.parts.First.DB.Notify(func(kcv.Record) {
		select {
		case written <- struct{}{}:
		default:
		}
	})()
	for {
		next, err := r.StartExpiry(ctx)
		if err != nil {
			next = r.parts.Clock.Now().Add(minExpiryPoll)
		}
		if !backoff.Sleep(ctx, expiryPause) {
			return
		}
		due := r.parts.Clock.NewTimer(r.parts.Clock.Until(next))
		select {
		case <-due.Chan():
		case <-written:
		case <-ctx.Done():
		}
		due.Stop()
	}
}

// StartExpiry starts the job of each type of which something has expired, and returns when to look again. It reads
// nothing if no type has a ttl.
func (r *Runner) StartExpiry(ctx context.Context) (next time.Time, _ error) {
	now := r.parts.Clock.Now()
	set := r.parts.First.Schema.Get()
	if !set.Expires() {
		return now.Add(idlePause), nil
	}
	next = now.Add(quietPause)
	var queries []kcv.Query
	for x := range set.Expiries() {
		queries = append(queries, firstEntries(x, "", 1)...)
	}
	results, err := r.parts.Rows(set).Read(ctx, queries...)
	if err != nil {
		return next, err
	}
	due := map[uint32]bool{}
	for x := range set.Expiries() {
		wait := max(time.Duration(x.TTL)*time.Microsecond, minExpiryPoll)
		if len(set.Further) > 0 { // whose commits this does not hear of
			wait = minExpiryPoll
		}
		for _, result := range results[:x.Shards] {
			for _, e := range result.Entries {
				_, _, at, _ := index.SplitExpiry(e.Column)
				wait = min(wait, time.UnixMicro(at+x.TTL).Sub(now))
			}
		}
		results = results[x.Shards:]
		if wait <= 0 {
			due[x.TimeIndex] = true
		}
		if at := now.Add(wait); at.Before(next) {
			next = at
		}
	}
	if len(due) == 0 {
		return next, nil
	}
	defer r.Wake()
	return next, r.router.Submit(ctx, &engine.Transaction{Ops: []engine.Op{do(func(d *engine.Draft) {
		for x, name := range d.Schema.Expiries() {
			if due[x.TimeIndex] && d.RunningJob(x.Job).ID == "" {
				d.RestartExpiry(x, name)
			}
		}
	})}})[0].Err
}

func firstEntries(x *types.Expiry, end string, limit int) (queries []kcv.Query) {
	for shard := range x.Shards {
		queries = append(queries, kcv.Query{Row: index.ExpiryRow(x, shard), Slice: kcv.Slice{End: end, Limit: limit}})
	}
	return queries
}

// expiryOf returns the Expiry with an index, and the edge type if it is of one. It is nil if there is none.
func expiryOf(s types.Stored, number uint32) (*types.Expiry, *types.Edge) {
	for i := range s.Edges {
		if t := &s.Edges[i]; t.TimeIndex == number {
			return &t.Expiry, t
		}
	}
	for x := range s.Expiries() {
		if x.TimeIndex == number {
			return x, nil
		}
	}
	return nil, nil
}

// planExpiry plans a step of a type's job. What is left to do follows from the schema, in this order: index what was
// stored before the ttl, delete what has expired, let go of the floor, and empty the index if the ttl is gone.
func (r *Runner) planExpiry(ctx context.Context, j engine.Job, set *types.Set, maxOps int) (p plan, err error) {
	x, t := expiryOf(set.Stored, j.Index)
	change := func(fn func(*types.Expiry)) func(*engine.Draft) {
		return func(d *engine.Draft) {
			next := d.NextSchema().Clone()
			if x, _ := expiryOf(next, j.Index); x != nil {
				fn(x)
				d.Renumber(next)
			}
		}
	}
	switch {
	case x == nil:
		return plan{ended: true}, nil
	case x.Building && x.Expires():
		s := step{Progress: j.Progress, maxOps: maxOps}
		err = s.gather(ctx, set, r.parts.Rows(set), []phase{{store: layout.EdgeStore, visit: indexTimes(set, x)}})
		p = plan{Progress: s.Progress, ops: s.ops, scanned: s.cells}
		if s.ended {
			p.Progress = engine.Progress{}
			p.then = change(func(x *types.Expiry) { x.Building = false })
		}
		return p, err
	}
	p, err = r.planReclaim(ctx, j, set, x, t, maxOps)
	switch {
	case err != nil || len(p.ops) > 0:
	case x.Floor != 0:
		p.then = change(func(x *types.Expiry) { x.Floor = 0 })
	case x.TTL == 0:
		p.then = change(func(x *types.Expiry) { *x = types.Expiry{} })
		p.ended = true
	default:
		p.ended = true
	}
	return p, err
}

// indexTimes gives the Op that enters the vertex or the list whose header a cell is, if it is of x's type.
func indexTimes(set *types.Set, x *types.Expiry) func(kcv.Cell) ([]engine.Op, error) {
	return func(c kcv.Cell) ([]engine.Op, error) {
		id, code, _ := layout.SplitKey(c.Key)
		if c.Column != "" || c.Value == "" || code.Incoming() {
			return nil, nil
		}
		if t := set.Edge(code.Type()); t != nil && &t.Expiry == x {
			return []engine.Op{do(func(d *engine.Draft) { d.IndexList(id, code) })}, nil
		}
		if code != layout.VertexRow {
			return nil, nil
		}
		v, err := layout.DecodeVertex(c.Key, c.Value)
		label, unknown := set.LabelOf(v)
		if unknown != nil || &label.Expiry != x {
			return nil, err
		}
		return []engine.Op{do(func(d *engine.Draft) {
			if v := d.Vertex(id); v.Label == label.ID {
				d.IndexCreation(label, id, layout.Vertex{}, v)
			}
		})}, nil
	}
}

// planReclaim gives an Op for each row of the index that has entries to deal with. A run ends with what had expired
// when it began, or it might never end.
func (r *Runner) planReclaim(ctx context.Context, j engine.Job, set *types.Set, x *types.Expiry, t *types.Edge, maxOps int) (plan, error) {
	var end string
	if x.Expires() {
		end = index.ExpiryStart(x.Cutoff(min(j.Created.UnixMicro(), r.parts.Clock.Now().UnixMicro())) + 1)
	}
	budget := min(maxOps, stepEdges)
	if t == nil {
		budget = max(1, maxOps*stepVertices/StepOps)
	}
	queries := firstEntries(x, end, budget)
	results, err := r.parts.Rows(set).Read(ctx, queries...)
	p := plan{changed: make([]int, len(results))}
	for shard, result := range results {
		if len(result.Entries) == 0 {
			continue
		}
		p.scanned += len(result.Entries)
		id, _, _, _ := index.SplitExpiry(result.Entries[0].Column)
		p.ops = append(p.ops, place(t, id, do(func(d *engine.Draft) {
			done := &p.changed[shard]
			*done = 0
			for i := 0; i < len(result.Entries) && *done < budget; i++ {
				*done += d.Reclaim(x, index.Entry{Row: queries[shard].Row, Column: result.Entries[i].Column}, budget-*done)
			}
		})))
	}
	return p, err
}
