package jobs

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// walk is the state of one step of a cascade's search along the owning edges.
type walk struct {
	pending []engine.EdgeID // whose other ends have not been looked up yet
	ahead   []string        // the ids that the step takes, and has not looked beyond
	taken   map[string]bool
	emptied bool // whether the step leaves the queue empty
}

func (c *cascade) followRoot(ctx context.Context) (done bool, _ error) {
	if c.job.Kind == engine.UnhideJob {
		return true, nil
	}
	n, err := c.follow(ctx, []string{c.job.Target})
	if err == nil {
		err = c.lookAhead(ctx)
	}
	return n == 1, err
}

// followQueue goes round the queue in the order of ids, until that is empty.
func (c *cascade) followQueue(ctx context.Context) (done bool, _ error) {
	if c.unsettled || !c.mark.Root {
		c.emptied = !c.unsettled
		return c.emptied, nil
	}
	fromStart := c.at.Member == ""
	page, err := c.read(ctx, engine.QueueRow, c.Root().Columns(c.at.Member, StepOps))
	if err != nil {
		return false, err
	}
	for entries := range slices.Chunk(page, c.atOnce()) {
		if done, err := c.followQueued(ctx, entries); !done {
			return false, err
		}
	}
	if len(page) < StepOps {
		c.goTo(followQueue)
		c.emptied = fromStart && !c.unsettled
	}
	return c.emptied, c.lookAhead(ctx)
}

// followQueued follows the edges of some members, and takes those that it gets through off the queue.
func (c *cascade) followQueued(ctx context.Context, entries []kcv.Entry) (done bool, _ error) {
	dequeue := func(id, job string) {
		c.ops = append(c.ops, do(func(d *engine.Draft) { d.Dequeue(c.Root(), id, job) }))
	}
	var ids []string
	var last string
	for _, e := range entries {
		if c.full() && last == "" {
			return false, nil
		}
		_, last = engine.SplitColumn(e.Column)
		if e.Value == c.job.ID {
			ids = append(ids, last)
		} else { // which an earlier job left
			dequeue(last, e.Value)
		}
	}
	n, err := c.follow(ctx, ids)
	for _, id := range ids[:n] {
		dequeue(id, c.job.ID)
	}
	c.at.Member = last + "\x00"
	if n < len(ids) {
		c.at.Member = ids[n]
	}
	return n == len(ids) && err == nil, err
}

// follow takes what some ids own, until the step is full. It returns how many of them it got through.
func (c *cascade) follow(ctx context.Context, ids []string) (n int, _ error) {
	all, err := snapshot.ReadOwningLists(ctx, c.rows, c.set, ids)
	for ; err == nil && n < len(all) && !c.full(); n++ {
		var done bool
		done, err = c.followLists(ctx, all[n])
		if !done {
			break
		}
	}
	if err != nil {
		return 0, err
	}
	return n, c.takePending(ctx)
}

// followLists scans even the short lists of an id that has a long one. Another job may be parking its edges, and the
// parked list must be read after the other.
func (c *cascade) followLists(ctx context.Context, lists snapshot.OwningLists) (done bool, err error) {
	visit := func(cell kcv.Cell) ([]engine.Op, error) { return nil, c.found(ctx, cell) }
	done = true
	for i := 0; i < len(lists.Headers) && done && err == nil; i++ {
		if header := lists.Headers[i]; lists.Short {
			err = c.found(ctx, header)
		} else {
			done, err = c.pass(ctx, phase{store: layout.EdgeStore, start: header.Key, end: header.Key + "\x00", visit: visit})
		}
	}
	if done {
		c.at.Progress = engine.Progress{}
	}
	return done, err
}

// found adds the owning edges in a cell. Those that had expired when the job began own nothing.
func (c *cascade) found(ctx context.Context, cell kcv.Cell) error {
	edges, err := snapshot.OwningEdges(c.set, cell, c.job.Created.UnixMicro())
	c.pending = append(c.pending, edges...)
	c.cells += len(edges)
	if err != nil || len(c.pending) < c.atOnce() {
		return err
	}
	return c.takePending(ctx)
}

// takePending adds an Op for each edge that leads to an id which the job has not taken yet.
func (c *cascade) takePending(ctx context.Context) error {
	if c.taken == nil {
		c.taken = map[string]bool{}
	}
	for edges := range slices.Chunk(c.pending, snapshot.IDsAtOnce) {
		members := make([]member, len(edges))
		for i, e := range edges {
			members[i].id = e.To
		}
		if err := c.lookUp(ctx, members); err != nil {
			return err
		}
		for i, e := range edges {
			if e.To == c.job.Target || members[i].TakenBy(c.job.ID) {
				continue
			}
			c.unsettled = true
			c.add(func(d *engine.Draft) error { return c.Follow(d, e) })
			if !c.taken[e.To] {
				c.taken[e.To] = true
				c.ahead = append(c.ahead, e.To)
			}
		}
	}
	c.pending = nil
	return nil
}

// lookAhead fills the step with what its new members own, so that a chain does not take a step for each link. They have no marks
// yet, and may still get edges, so they are queued and followed again all the same.
func (c *cascade) lookAhead(ctx context.Context) error {
	for len(c.ahead) > 0 && !c.full() {
		n := min(len(c.ahead), c.atOnce())
		all, err := snapshot.ReadOwningLists(ctx, c.rows, c.set, c.ahead[:n])
		c.ahead = c.ahead[n:]
		for _, lists := range all {
			for i := 0; i < len(lists.Headers) && err == nil && !c.full(); i++ {
				err = c.found(ctx, lists.Headers[i])
			}
		}
		if err == nil {
			err = c.takePending(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cascade) checkQueue(ctx context.Context) (done bool, _ error) {
	if c.unsettled || c.emptied {
		return !c.unsettled, nil
	}
	queued, err := c.read(ctx, engine.QueueRow, c.Root().Columns("", 1))
	if len(queued) > 0 {
		c.goTo(followQueue)
	}
	return len(queued) == 0, err
}
