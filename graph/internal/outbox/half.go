package outbox

import (
	"context"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// half is the Op that writes the second half of an edge: what the edge has become, which does not exist
// if it was deleted. Or it writes the second copy of the edge's tombstone, likewise.
type half struct {
	subject
	edge      list.Edge
	tombstone list.Tombstone
}

// subject is what a half writes.
type subject struct {
	id          engine.EdgeID
	ofTombstone bool
}

// Placement implements engine.Op. A half goes straight to the committer at the end of its route.
func (h half) Placement() engine.Placement {
	return engine.WithEdge(h.id.From, h.id.Type.Name, h.id.To)
}

// Traits implements engine.Op.
func (h half) Traits() engine.Traits {
	return engine.Traits{Uncounted: true, ReachesParked: h.id.Parked}
}

// Run implements engine.Op.
func (h half) Run(d *engine.Draft) (engine.Effect, error) {
	if d.Schema.Gone(h.id.Type.ID) {
		return engine.Effect{}, nil
	}
	e := d.Edge(d.Rebind(h.id))
	if h.ofTombstone {
		e.SetTombstone(h.tombstone)
	} else {
		e.Set(h.edge)
	}
	return engine.Effect{}, nil
}

// halvesFor returns what a record has for a database.
func halvesFor(set *types.Set, record kcv.Record, database int) (halves []half, _ error) {
	events, err := event.Decode(record)
	if err != nil {
		return nil, err
	}
	for _, e := range events {
		if !e.Kind.OfEdge() || set.Gone(e.Type) {
			continue
		}
		t := set.Edge(e.Type)
		if t == nil {
			return nil, types.Lacks(fault.Corrupt.Errorf("log record %d has an edge type that the schema lacks", record.Position.Seq))
		}
		h := half{subject: subject{engine.EdgeAt(t, e.ID, layout.Out(t.ID), e.Edge.Peer), e.Kind.OfTombstone()}}
		h.id.Parked = e.Kind.Parked()
		switch e.Kind {
		case event.EdgePut, event.ParkedPut:
			h.edge = e.Edge
			h.edge.Peer = ""
		case event.TombstonePut:
			h.tombstone = list.Tombstone{Time: e.Edge.Time, Expires: e.Edge.Updated}
		}
		if h.id.Mirror() == database && h.id.Owner() != database {
			halves = append(halves, h)
		}
	}
	return halves, nil
}

// InFlight returns the Ops that make a snapshot at the end of a route agree with one at its start. They
// are the edges and tombstones that changed between the snapshot at the start and the cursor in the one at the end.
// Either may be the later.
func (o *Outbox) InFlight(ctx context.Context, set *types.Set, route Route, start, end *kcv.Snapshot) ([]engine.Op, error) {
	from, err := o.parts.At(ctx, route.From)
	if err != nil {
		return nil, err
	}
	c, _, err := readCursor(ctx, route, from.DB, end)
	if err != nil {
		return nil, err
	}
	head, err := start.Head(ctx)
	if err != nil {
		return nil, err
	}
	at := c.position()
	last := max(head.Seq, at.Seq+uint64(min(c.Done, 1)))
	if head.Seq < at.Seq {
		at = head
	}
	atStart := map[subject]half{}
	var reads []engine.Op
	for at.Seq < last {
		records, err := from.DB.Log(ctx, at, int(min(last-at.Seq, 256)))
		if err != nil {
			return nil, err
		}
		if len(records) == 0 {
			return nil, fault.Unavailable.Errorf("the database %d is behind the database %d: try again", route.From, route.To)
		}
		for _, record := range records {
			changed, err := halvesFor(set, record, route.To)
			if err != nil {
				return nil, err
			}
			for _, h := range changed {
				reads = append(reads, engine.Func(func(d *engine.Draft) (engine.Effect, error) {
					e := d.Edge(h.id)
					atStart[h.subject] = half{h.subject, e.Get(), e.StoredTombstone()}
					return engine.Effect{}, nil
				}))
			}
			at = record.Position
		}
	}
	if _, err := from.Engine.DryRun(ctx, set, start, reads); err != nil {
		return nil, err
	}
	var halves []engine.Op
	for _, h := range atStart {
		halves = append(halves, h)
	}
	return halves, nil
}
