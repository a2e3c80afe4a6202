package outbox

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// An edge whose two lists are in different databases is decided and committed in that of its from end. A
// courier reads the outcome from that log and commits the other half, together with its place in the log.
// So each half is written once and in order, by whichever process gets there first.

const (
	// One commit takes up to so many halves, or bytes of them.
	deliveryHalves = 4096
	deliveryBytes  = 4 << 20
	// idleRecords is how far a cursor may trail over records that hold nothing for it.
	idleRecords = 1000
	// clockSlack allows for writers' clocks when a place in the log has to be found by time.
	clockSlack = time.Minute
)

var errCursorMoved = fault.Conflict.Errorf("another process has delivered those halves")

// sent is a half on its way: what an edge has become, which does not exist if it was deleted.
type sent struct {
	id   edgeID
	edge layout.Edge
}

func (sent) name() string { return "sent" }

func (s sent) prepare() (Op, int, error) { return s, 0, nil }

func (s sent) run(d *draft) (Effect, error) {
	d.setEdge(d.edge(d.own(s.id)), s.edge)
	return Effect{}, nil
}

// halvesFor returns what a record has for a database.
func halvesFor(set *types.Set, r kcv.Record, database int) (halves []sent, _ error) {
	events, ok := layout.DecodeEvents(r.Note)
	if !ok {
		return nil, fault.Corrupt.Errorf("log record %d is damaged or of a newer format", r.Position.Seq)
	}
	for _, e := range events {
		if !e.Kind.OfEdge() {
			continue
		}
		t := set.Edge(e.Type)
		if t == nil {
			return nil, types.Lacks(fault.Corrupt.Errorf("log record %d has an edge type that the schema lacks", r.Position.Seq))
		}
		s := sent{edgeAt(t, e.ID, layout.Out(t.ID), e.Edge.Peer), e.Edge}
		if s.id.parked, s.edge.Peer = e.Kind >= layout.ParkedPut, ""; e.Kind == layout.EdgeDeleted || e.Kind == layout.ParkedDeleted {
			s.edge = layout.Edge{}
		}
		if s.id.mirror() == database && s.id.owner() != database {
			halves = append(halves, s)
		}
	}
	return halves, nil
}

// courier serves one route for this process.
type courier struct {
	route    route
	from, to *part
	turn     chan struct{} // holds a value during a delivery, and guards the rest

	known  bool
	stored string // the cursor in the database
	kept   cursor // the same, decoded
	at     cursor // which may have gone on past records that held nothing
	// covered is a position in the log of to that has all up to at.
	covered kcv.Token
	// passed has the commit ids of recent records up to at.
	passed map[uint64]bool
}

func (g *Graph) courier(ctx context.Context, r route) (*courier, error) {
	if c, ok := g.couriers.Load(r); ok {
		return c.(*courier), nil
	}
	from, errFrom := g.partAt(ctx, r.from)
	to, errTo := g.partAt(ctx, r.to)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	from.recent.listen.Do(func() { from.db.Notify(from.recent.add) })
	c, _ := g.couriers.LoadOrStore(r, &courier{route: r, from: from, to: to, turn: make(chan struct{}, 1)})
	return c.(*courier), nil
}

// with runs fn in the turn of a route's courier.
func (g *Graph) with(ctx context.Context, r route, fn func(*courier) error) error {
	c, err := g.courier(ctx, r)
	if err != nil {
		return err
	}
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err = fn(c); err != nil {
		c.known = false
	}
	return err
}

// deliver returns, once a route has carried all up to a commit, a token that covers that at its end.
func (g *Graph) deliver(ctx context.Context, r route, through kcv.Token) (delivered kcv.Token, err error) {
	err = g.with(ctx, r, func(c *courier) error {
		err := c.reach(ctx, cursor{After: through}.position())
		delivered = c.covered
		return err
	})
	return delivered, err
}

// level brings every database up to a schema, and then delivers all that has been committed.
func (g *Graph) level(ctx context.Context, set *types.Set) error {
	for _, n := range set.Further {
		if _, err := g.current(ctx, set, n); err != nil {
			return err
		}
	}
	var delivering errgroup.Group
	delivering.SetLimit(8)
	for _, r := range routesOf(set.Edges) {
		delivering.Go(func() error { return g.with(ctx, r, func(c *courier) error { return c.catchUp(ctx) }) })
	}
	return delivering.Wait()
}

func (c *courier) catchUp(ctx context.Context) error {
	head, err := c.from.db.Head(ctx)
	if err != nil {
		return err
	}
	c.known = false // in case the cursor's database has lost history
	return c.reach(ctx, head)
}

func (c *courier) load(ctx context.Context) error {
	kept, stored, err := readCursor(ctx, c.route, c.from.db, c.to.db)
	if err != nil {
		return err
	}
	if stored != c.stored || c.passed == nil {
		head, err := c.to.db.Head(ctx)
		if err != nil {
			return err
		}
		c.stored, c.kept, c.at, c.covered, c.passed = stored, kept, kept, head.Token(), map[uint64]bool{}
	}
	c.known = true
	return nil
}

func (c *courier) reach(ctx context.Context, goal kcv.Position) error {
	for {
		if !c.known {
			if err := c.load(ctx); err != nil {
				return err
			}
		}
		at := c.at.position()
		if at == goal || c.passed[goal.Commit] {
			return nil
		}
		var err error
		if at.Seq < goal.Seq {
			err = c.carry(ctx)
		} else if err = c.from.db.Verify(ctx, at); err == nil { // or it may be ahead only in lost history
			return nil
		}
		switch {
		case errors.Is(err, errCursorMoved):
			c.known, err = false, nil
		case errors.Is(err, kcv.ErrHistoryLost), errors.Is(err, kcv.ErrTrimmed):
			err = c.rewind(ctx, err)
		}
		if err != nil {
			return err
		}
	}
}

// rewind goes back to before the place where the log forked. Halves say what an edge is, not what
// happened to it, so sending some again ends in the same state.
func (c *courier) rewind(ctx context.Context, cause error) error {
	before := c.at
	if err := c.load(ctx); err != nil || c.at != before { // another process has gone on
		return err
	}
	c.from.graph.log.Error("the log of a database has lost what was sent from it, so edges may be left with one half: run taograph check",
		"from", c.route.from, "to", c.route.to, "error", cause)
	since := c.at.Time.Add(-clockSlack)
	p, err := c.from.db.Before(ctx, since)
	if err != nil {
		return err
	}
	clear(c.passed)
	set, err := c.from.graph.types.Reload(ctx)
	if err != nil {
		return err
	}
	if err = c.commit(ctx, set, cursor{After: p.Token(), Time: since}, nil); errors.Is(err, errCursorMoved) {
		c.known, err = false, nil
	}
	return err
}

// carry delivers one commit's worth.
func (c *courier) carry(ctx context.Context) (err error) {
	records := c.from.recent.after(c.at.position())
	if len(records) == 0 {
		if records, err = c.from.db.Log(ctx, c.at.position(), 256); err != nil {
			return err
		}
	}
	if len(records) == 0 {
		return fault.Unavailable.Errorf("the database %d has lost the commit in a failover", c.route.from)
	}
	schema := c.from.graph.types.View()
	if err := schema.Use(ctx, (*types.Set).Known); err != nil {
		return err
	}
	next, size := c.at, 0
	var load []Op
	var passed []uint64
	for _, r := range records {
		var halves []sent
		if r.Position.Seq > c.from.types.Get().Since() { // before a restore, the numbers of types had other meanings
			err = schema.Use(ctx, func(set *types.Set) (err error) {
				halves, err = halvesFor(set, r, c.route.to)
				return err
			})
		}
		if err != nil {
			return err
		}
		for ; next.Done < len(halves); next.Done++ {
			// An edge that is being parked must be in one of its lists at every moment.
			h, full := halves[next.Done], len(load) >= deliveryHalves || size >= deliveryBytes
			if full && (next.Done == 0 || halves[next.Done-1].id.park() != h.id) {
				break
			}
			load, size = append(load, h), size+len(h.id.from)+len(h.id.to)+len(h.edge.Props)
		}
		if next.Done < len(halves) {
			break
		}
		next, passed = cursor{After: r.Position.Token(), Time: r.Time.UTC()}, append(passed, r.Position.Commit)
	}
	if len(load) > 0 || next.position().Seq >= c.kept.position().Seq+idleRecords {
		if err := c.commit(ctx, schema.Set, next, load); err != nil {
			return err
		}
	}
	if c.at = next; len(c.passed) > idleRecords {
		clear(c.passed)
	}
	for _, commit := range passed {
		c.passed[commit] = true
	}
	return nil
}

// commit writes halves and the cursor after them, provided that the cursor is still as it was read.
func (c *courier) commit(ctx context.Context, set *types.Set, next cursor, halves []Op) error {
	if _, err := c.to.graph.current(ctx, set, c.route.to); err != nil {
		return err
	}
	was, now := c.stored, next.encode()
	o := c.to.enqueue(ctx, &transaction{ops: halves, guard: func(d *draft) error {
		row := d.row(cursorsRow)
		if d.get(row, c.route.column()).value != was {
			return errCursorMoved
		}
		if d.types.Restored != set.Restored {
			return errMisplaced
		}
		d.put(row, c.route.column(), now)
		return nil
	}})[0]
	if errors.Is(o.Err, errMisplaced) {
		_, _ = c.to.graph.types.Reload(ctx) // for the next try
	}
	if o.Err == nil {
		c.stored, c.kept, c.at, c.covered = now, next, next, o.Token
	}
	return o.Err
}

// recent is the last few records that this process committed, which couriers need not read back.
type recent struct {
	listen  sync.Once
	mu      sync.Mutex
	records []kcv.Record
}

func (r *recent) add(record kcv.Record) {
	const most, largest = 16, 256 << 10
	r.mu.Lock()
	defer r.mu.Unlock()
	if record.Changes = nil; len(record.Note) <= largest {
		r.records = append(r.records[max(0, len(r.records)-most+1):], record)
	}
}

func (r *recent) after(p kcv.Position) (records []kcv.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range r.records {
		if record.Previous == p {
			records, p = append(records, record), record.Position
		}
	}
	return records
}
