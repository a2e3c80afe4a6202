// Package snapshot reads a whole graph as it is at one moment, while writes go on.
package snapshot

import (
	"context"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/outbox"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// View is the graph at one moment, with the schema that it had then. With several databases, each is at
// a moment of its own, and an edge is in both of its lists as it was in that of its from end.
type View struct {
	kcv.Reader
	Schema *types.Set
	// Now is the time by which things have expired, in a view of all the databases.
	Now       int64
	snapshots map[int]*kcv.Snapshot
}

// Close releases the view.
func (v View) Close() {
	for _, s := range v.snapshots {
		_ = s.Close() // it holds no writes
	}
}

// Token returns the moment of each database. An edge is logged in that of its from end, so the events that follow
// the token are exactly those that the view lacks.
func (v View) Token(ctx context.Context) (token kcv.Token, _ error) {
	for _, s := range v.snapshots {
		head, err := s.Head(ctx)
		if err != nil {
			return kcv.Token{}, err
		}
		token = token.Merge(head.Token())
	}
	return token, nil
}

// OfFirst returns a view of the first database alone, given the method that takes its snapshot.
func OfFirst(ctx context.Context, take func(context.Context) (*kcv.Snapshot, error)) (View, error) {
	first, err := take(ctx)
	if err != nil {
		return View{}, err
	}
	v := View{Reader: first, snapshots: map[int]*kcv.Snapshot{0: first}}
	if v.Schema, err = types.Load(ctx, first); err != nil {
		v.Close()
		return View{}, err
	}
	v.Reader = typedOnly(first, v.Schema)
	return v, nil
}

// Take returns a view of all the databases.
func Take(ctx context.Context, parts *partition.Set, o *outbox.Outbox) (View, error) {
	if !parts.Databases.Replica() {
		// Which leaves only the writes in flight to be reconciled.
		if err := o.Drain(ctx, parts.First.Schema.Get()); err != nil {
			return View{}, err
		}
	}
	for retry := backoff.Until(30 * time.Second); ; {
		// The first comes first, so that no job's progress is ahead of its work in the others.
		v, err := OfFirst(ctx, parts.First.DB.Snapshot)
		v.Now = parts.Clock.Now().UnixMicro()
		if err != nil || len(v.Schema.Further) == 0 {
			return v, err
		}
		steady, err := v.addFurther(ctx, parts, o)
		if err == nil && steady {
			return v, nil
		}
		v.Close()
		if err != nil {
			return View{}, err
		}
		if !retry.Wait(ctx) {
			return View{}, fault.Overloaded.Errorf("the schema kept changing, or ids kept being hidden or deleted: try again")
		}
	}
}

// addFurther adds the further databases, and reports whether the schema and the marks stayed the same meanwhile.
func (v *View) addFurther(ctx context.Context, parts *partition.Set, o *outbox.Outbox) (steady bool, _ error) {
	engines := map[int]*engine.Engine{0: parts.First.Engine}
	for _, n := range v.Schema.Further {
		p, err := parts.At(ctx, n)
		if err != nil {
			return false, err
		}
		s, err := p.DB.Snapshot(ctx)
		if err != nil {
			return false, err
		}
		v.snapshots[n] = s
		engines[n] = p.Engine
	}
	if now, err := parts.First.Schema.Reload(ctx); err != nil || now.Epoch != v.Schema.Epoch {
		return false, err
	}
	halves := map[int][]engine.Op{}
	for _, r := range outbox.Routes(v.Schema.Edges) {
		more, err := o.InFlight(ctx, v.Schema, r, v.snapshots[r.From], v.snapshots[r.To])
		if err != nil {
			return false, err
		}
		halves[r.To] = append(halves[r.To], more...)
	}
	readers := map[int]kcv.Reader{}
	for n, s := range v.snapshots {
		batch, err := engines[n].DryRun(ctx, v.Schema, s, halves[n])
		if err != nil {
			return false, err
		}
		readers[n] = patch(s, batch.Changes)
	}
	v.Reader = typedOnly(partition.Join(v.Schema, readers), v.Schema)
	return true, nil
}
