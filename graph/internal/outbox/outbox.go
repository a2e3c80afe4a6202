// Package outbox writes the second half of each edge whose two lists are in different databases.
//
// Such an edge is decided and committed in the database of its from end, whose log is the outbox. For
// each [Route], a relay reads that log and commits the other halves at the route's end.
//
//  1. Halves commit together with the route's cursor, and only if that is as it was read. So each is
//     written once and in order, by whichever process gets there first.
//  2. A half says what the edge now is, not what happened to it. So if a log loses history, the cursor
//     can go back, and sending some halves again ends in the same state.
//  3. No log is trimmed past a cursor in it.
package outbox

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// Outbox has one process's relays for a graph.
type Outbox struct {
	parts  *partition.Set
	relays sync.Map // by Route
	recent sync.Map // by the number of a database
}

// New returns the Outbox of some partitions.
func New(parts *partition.Set) *Outbox { return &Outbox{parts: parts} }

func (o *Outbox) relay(ctx context.Context, route Route) (*relay, error) {
	if r, ok := o.relays.Load(route); ok {
		return r.(*relay), nil
	}
	from, errFrom := o.parts.At(ctx, route.From)
	to, errTo := o.parts.At(ctx, route.To)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	shared, _ := o.recent.LoadOrStore(route.From, &recent{})
	records := shared.(*recent)
	records.listen.Do(func() { from.DB.Notify(records.add) })
	r, _ := o.relays.LoadOrStore(route, &relay{
		parts: o.parts, route: route, from: from, to: to, recent: records, turn: make(chan struct{}, 1),
	})
	return r.(*relay), nil
}

// with runs fn in the turn of a route's relay.
func (o *Outbox) with(ctx context.Context, route Route, fn func(*relay) error) error {
	r, err := o.relay(ctx, route)
	if err != nil {
		return err
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err = fn(r); err != nil {
		r.loaded = false
	}
	return err
}

// Deliver returns, once a route has carried all up to a commit, a token that covers that at its end.
func (o *Outbox) Deliver(ctx context.Context, route Route, through kcv.Token) (delivered kcv.Token, err error) {
	err = o.with(ctx, route, func(r *relay) error {
		err := r.deliverThrough(ctx, cursor{After: through}.position())
		delivered = r.covered
		return err
	})
	return delivered, err
}

// Drain brings every database up to a schema, and then delivers all that has been committed.
func (o *Outbox) Drain(ctx context.Context, set *types.Set) error {
	for _, n := range set.Further {
		if _, err := o.parts.Current(ctx, set, n); err != nil {
			return err
		}
	}
	var delivering errgroup.Group
	delivering.SetLimit(8)
	for _, route := range Routes(set.Placed()) {
		delivering.Go(func() error { return o.with(ctx, route, func(r *relay) error { return r.catchUp(ctx) }) })
	}
	return delivering.Wait()
}

// recent is the last few records that this process committed in a database, which relays need not read back.
type recent struct {
	listen  sync.Once
	mu      sync.Mutex
	records []kcv.Record
}

func (r *recent) add(record kcv.Record) {
	const maxRecords, maxNote = 16, 256 << 10
	record.Changes = nil
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(record.Note) <= maxNote {
		r.records = append(r.records[max(0, len(r.records)-maxRecords+1):], record)
	}
}

func (r *recent) after(p kcv.Position) (records []kcv.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range r.records {
		if record.Previous == p {
			records = append(records, record)
			p = record.Position
		}
	}
	return records
}
