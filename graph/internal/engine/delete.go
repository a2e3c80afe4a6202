package engine

import (
	"slices"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/valid"
)

// A delete needs no job within these bounds.
const (
	// EdgesInOneCommit counts those of the id, and of all that it owns.
	EdgesInOneCommit   = 256
	EdgesAtOnce        = 50_000
	ownedInOneCommit   = 32
	holdersInOneCommit = 8
	// Each level of ownership takes the group a few more rounds of reads.
	levelsInOneCommit = 3
)

// DeleteVertex deletes the vertex of an id, if it has one, the edges in its lists and all that it owns, or starts
// the job that does.
func (d *Draft) DeleteVertex(id string) (Effect, error) { return d.deleteVertex(id, EdgesInOneCommit) }

// DeleteVertexAtOnce is DeleteVertex with a far higher bound on the edges, while the commit has room for them.
func (d *Draft) DeleteVertexAtOnce(id string) (Effect, error) {
	work, edges := d.work, len(d.edges)
	effect, err := d.deleteVertex(id, max(EdgesInOneCommit, min(EdgesAtOnce, (maxWork/2-d.work)/rowWork)))
	// A row that only loses edges takes less than others. The edges count too, since so many may go in one commit.
	d.work = work + (d.work-work)/2 + (len(d.edges)-edges)*rowWork/2
	return effect, err
}

func (d *Draft) deleteVertex(id string, maxEdges int) (effect Effect, err error) {
	v := d.Vertex(id)
	if m := d.Mark(id); m.Kind >= Deleting {
		return Effect{Job: m.Worker()}, nil
	}
	effect.Deleted = v.Label != 0
	d.Because(event.Delete, func() {
		owned, edges, small := d.smallDelete(id, maxEdges)
		if !small {
			effect.Job = d.startDelete(id)
			return
		}
		for _, e := range edges {
			e.Set(list.Edge{})
		}
		d.unmarkDeleted(id)
		for i := 0; i < len(owned) && err == nil; i++ {
			d.unmarkDeleted(owned[i])
			err = d.SetVertex(owned[i], layout.Vertex{})
		}
	})
	if err != nil {
		return Effect{}, err
	}
	return effect, d.SetVertex(id, layout.Vertex{})
}

// smallDelete returns all that a delete of an id takes with it, unless that is work for a job.
func (d *Draft) smallDelete(id string, maxEdges int) (owned []string, edges []*Edge, small bool) {
	ids := []string{id}
	for level, next := 0, 0; next < len(ids); level++ {
		if level > levelsInOneCommit || len(ids) > 1+ownedInOneCommit || (level > 0 && d.purgesForCatalog(id)) {
			return nil, nil, false
		}
		for _, near := range ids[next:] {
			next++
			if m := d.Mark(near); m.Root || m.Kind >= Deleting || len(d.holders(near)) != m.Holders {
				return nil, nil, false
			}
			more, few := d.edgesToDelete(near, d.Vertex(near).Label, uint64(max(0, maxEdges-len(edges))))
			if !few {
				return nil, nil, false
			}
			edges = append(edges, more...)
			for _, e := range more {
				owns := e.From == near && e.now.Exists() && e.Type.OwnsAt(e.now.Time, d.Now)
				// Past the bound, one more id is enough to end the search, and no further vertex is read.
				if owns && len(ids) <= 1+ownedInOneCommit && !slices.Contains(ids, e.To) && !d.reserved(e.To) {
					ids = append(ids, e.To)
				}
			}
		}
	}
	return ids[1:], edges, true
}

// holders returns some of the roots that hold an id. It has them all unless they are many, or the group has added one.
func (d *Draft) holders(id string) (roots []Root) {
	if d.Mark(id).Holders == 0 {
		return nil
	}
	for _, e := range d.Row(HoldersRow).Stored(HolderColumns(id, holdersInOneCommit)) {
		if root, _ := SplitHolderColumn(e.Column); d.member(root, id).State == Held {
			roots = append(roots, root)
		}
	}
	return roots
}

func (d *Draft) unmarkDeleted(id string) {
	for _, root := range d.holders(id) {
		d.DropHold(root, id)
	}
	d.SetMark(id, Unmarked)
}

func (d *Draft) reserved(id string) bool { return d.Schema.Reserved(id, d.Vertex(id).Label) }

// purgesForCatalog reports whether the delete of an id is the catalogue's purge of an entity.
func (d *Draft) purgesForCatalog(id string) bool {
	return d.transaction.Catalog && d.transaction.Purges && !valid.CatalogID(id)
}

// startDelete marks an id for a job to delete its edges, and returns the job.
func (d *Draft) startDelete(id string) (jobID string) {
	if d.purgesForCatalog(id) { // so that its edges' properties stay out of the log
		return d.SetMark(id, Purging)
	}
	return d.SetMark(id, Deleting)
}
