package jobs

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// member is an id with its record in a cascade, as a step has read them.
type member struct {
	id string
	engine.Member
	mark engine.Mark // once it has been looked up
}

func (c *cascade) read(ctx context.Context, row kcv.Row, s kcv.Slice) ([]kcv.Entry, error) {
	results, err := c.rows.Read(ctx, kcv.Query{Row: row, Slice: s})
	if err != nil {
		return nil, err
	}
	return results[0].Entries, nil
}

// readMembers returns up to limit members of a root, from an id on.
func (c *cascade) readMembers(ctx context.Context, root engine.Root, from string, limit int) ([]member, error) {
	entries, err := c.read(ctx, engine.MembersRow, root.Columns(from, limit))
	members := make([]member, len(entries))
	for i, e := range entries {
		_, members[i].id = engine.SplitColumn(e.Column)
		members[i].Member = engine.DecodeMember(e.Value)
	}
	return members, err
}

// atOnce is how many ids the step deals with between two looks at whether it is full.
func (c *cascade) atOnce() int { return min(c.maxOps, snapshot.IDsAtOnce) }

// eachMember visits the root's members a few at a time, from where the stage has got to, and reports whether it came to
// the end. A visit that stops early says where it is to go on.
func (c *cascade) eachMember(ctx context.Context, visit func([]member) (more bool, _ error)) (done bool, _ error) {
	for c.mark.Root {
		page, err := c.readMembers(ctx, c.Root(), c.at.Member, layout.BatchRows)
		if err != nil {
			return false, err
		}
		for members := range slices.Chunk(page, c.atOnce()) {
			if c.full() {
				return false, nil
			}
			next := members[len(members)-1].id + "\x00"
			c.cells += len(members)
			if more, err := visit(members); !more || err != nil {
				return false, err
			}
			c.at.Member = next
		}
		if len(page) < layout.BatchRows {
			break
		}
	}
	return true, nil
}

// lookUp reads the marks of a few ids, and their records in this cascade. It counts their vertices towards the step,
// whose commit will hold them.
func (c *cascade) lookUp(ctx context.Context, members []member) error {
	n := len(members)
	queries := make([]kcv.Query, 3*n)
	for i, m := range members {
		queries[i] = kcv.Query{Row: engine.MarksRow, Slice: kcv.Column(m.id)}
		queries[n+i] = kcv.Query{Row: engine.MembersRow, Slice: kcv.Column(c.Root().Column(m.id))}
		queries[2*n+i] = layout.HeaderOf(layout.Row(m.id, layout.VertexRow))
	}
	results, err := c.rows.Read(ctx, queries...)
	if err != nil {
		return err
	}
	for i := range members {
		members[i].mark = engine.DecodeMark(valueOf(results[i]))
		members[i].Member = engine.DecodeMember(valueOf(results[n+i]))
		c.bytes += len(results[2*n+i].Header.Data)
	}
	return nil
}

func valueOf(r kcv.Result) string {
	if len(r.Entries) == 0 {
		return ""
	}
	return r.Entries[0].Value
}

func (c *cascade) releaseOthers(ctx context.Context) (done bool, _ error) {
	if c.at.Member == "" {
		if done, err := c.detach(ctx, member{id: c.job.Target, mark: c.mark}); !done {
			return false, err
		}
	}
	return c.eachMember(ctx, func(members []member) (more bool, _ error) {
		members = slices.DeleteFunc(members, func(m member) bool { return m.Job == c.job.ID && m.State != engine.Erased })
		if err := c.lookUp(ctx, members); err != nil {
			return false, err
		}
		for _, m := range members {
			c.at.Member = m.id
			if m.Job != c.job.ID {
				c.unsettled = true
				c.add(func(d *engine.Draft) error { return c.Release(d, m.id) })
			} else if done, err := c.detach(ctx, m); !done {
				return false, err
			}
		}
		return true, nil
	})
}

// detach removes the records that an id which is being erased has in other cascades, as a member or as their root. It
// reports whether the step takes them all.
func (c *cascade) detach(ctx context.Context, m member) (done bool, err error) {
	if m.mark.Kind < engine.Deleting {
		return true, nil
	}
	if other := m.mark.Worker(); other != c.job.ID {
		if !slices.Contains(c.at.Overlaps, other) {
			c.at.Overlaps = append(c.at.Overlaps, other)
		}
		return true, nil
	}
	done = true
	if m.mark.Holders > 0 {
		done, err = c.drain(ctx, engine.HoldersRow, engine.HolderColumns(m.id, c.maxOps), func(d *engine.Draft, e kcv.Entry) {
			d.DropHold(engine.SplitHolderColumn(e.Column))
		})
	}
	if !done || !m.mark.Root || m.id == c.job.Target {
		return done, err
	}
	root := engine.RootOf(m.id)
	done, err = c.drain(ctx, engine.QueueRow, root.Columns("", c.maxOps), func(d *engine.Draft, e kcv.Entry) {
		_, id := engine.SplitColumn(e.Column)
		d.Dequeue(root, id, e.Value)
	})
	if !done {
		return false, err
	}
	return c.releaseFrom(ctx, m.id)
}

// drain adds an Op that removes each column of a slice, and reports whether no more are left.
func (c *cascade) drain(ctx context.Context, row kcv.Row, s kcv.Slice, remove func(*engine.Draft, kcv.Entry)) (done bool, _ error) {
	if c.full() {
		return false, nil
	}
	entries, err := c.read(ctx, row, s)
	for _, e := range entries {
		c.ops = append(c.ops, do(func(d *engine.Draft) { remove(d, e) }))
	}
	return err == nil && len(entries) < s.Limit, err
}

// releaseFrom releases the members of another root, and reports whether no more are left.
func (c *cascade) releaseFrom(ctx context.Context, owner string) (done bool, _ error) {
	page, err := c.readMembers(ctx, engine.RootOf(owner), "", c.maxOps)
	if err != nil {
		return false, err
	}
	for members := range slices.Chunk(page, c.atOnce()) {
		if err := c.lookUp(ctx, members); err != nil {
			return false, err
		}
		c.unsettled = true
		for _, m := range members {
			c.add(func(d *engine.Draft) error { return c.ReleaseFrom(d, owner, m.id) })
		}
		if c.full() {
			return false, nil
		}
	}
	return len(page) < c.maxOps, nil
}
