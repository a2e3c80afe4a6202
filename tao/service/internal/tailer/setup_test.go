package tailer

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

const (
	interval     = 50 * time.Millisecond
	maxStaleness = time.Minute
	logID        = 7
)

// fakeLog is the log of a database, which can be trimmed and can lose commits.
type fakeLog struct {
	mu      sync.Mutex
	records []kcv.RawRecord // by number
	first   uint64          // the oldest that has not been trimmed
	commits uint64
}

func (l *fakeLog) head() kcv.Position {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.records[len(l.records)-1]
	return kcv.Position{Log: logID, Seq: r.Seq, Commit: r.Commit}
}

// change runs fn under the log's lock.
func (l *fakeLog) change(fn func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fn()
}

// failOver loses the commits after a number.
func (l *fakeLog) failOver(kept uint64) { l.change(func() { l.records = l.records[:kept+1] }) }

func (l *fakeLog) trim(first uint64) { l.change(func() { l.first = first }) }

// conn is one process's driver of a fakeLog. Its faults are those of reads, so that a commit can come
// just before an outage.
type conn struct {
	kcv.Driver
	*fakeLog
	heads                      atomic.Int64 // counts queries
	down, frozen, slowToReplay atomic.Bool
}

var errDown = fault.Unavailable.Errorf("the database is down")

func (c *conn) OpenStore(context.Context, string) error { return nil }

func (c *conn) Write(_ context.Context, rows []kcv.Row, compute kcv.Compute) (kcv.Receipt, error) {
	plan, err := compute(make([]string, len(rows)), nil)
	previous := c.head()
	c.change(func() {
		c.commits++
		c.records = append(c.records, kcv.RawRecord{Seq: previous.Seq + 1, Commit: c.commits, Body: plan.Record})
	})
	return kcv.Receipt{Position: c.head(), Previous: previous}, err
}

func (c *conn) Head(ctx context.Context) (kcv.Position, error) {
	c.heads.Add(1)
	if c.down.Load() {
		return kcv.Position{}, errDown
	}
	if c.frozen.Load() {
		<-ctx.Done()
	}
	return c.head(), ctx.Err()
}

func (c *conn) from(seq uint64, limit int) []kcv.RawRecord {
	c.mu.Lock()
	defer c.mu.Unlock()
	rest := c.records[min(max(seq, c.first), uint64(len(c.records))):]
	return slices.Clone(rest[:min(limit, len(rest))])
}

func (c *conn) Locate(_ context.Context, seq uint64) (kcv.RawRecord, bool, error) {
	if found := c.from(seq, 1); len(found) > 0 {
		return found[0], true, nil
	}
	return kcv.RawRecord{}, false, nil
}

func (c *conn) Records(ctx context.Context, seq uint64, limit int) ([]kcv.RawRecord, error) {
	if c.slowToReplay.Load() {
		<-ctx.Done()
	}
	return c.from(seq, limit), ctx.Err()
}

func (c *conn) Lost(_ context.Context, p kcv.Position) (lost bool, _ error) {
	c.change(func() { lost = c.records[p.Seq].Commit != p.Commit })
	return lost, nil
}

// fakeCache is a Sink that holds values by key, and lists what it is told.
type fakeCache struct {
	mu     sync.Mutex
	events []string
	values map[string]string
}

func (c *fakeCache) Apply(changes []kcv.Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := changes[0].Key
	c.events = append(c.events, key)
	if _, cached := c.values[key]; cached {
		c.values[key] = changes[0].Header.Data
	}
}

func (c *fakeCache) Evict(changes []kcv.Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events = append(c.events, "evict:"+changes[0].Key)
	delete(c.values, changes[0].Key)
}

func (c *fakeCache) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events = append(c.events, "flush")
	clear(c.values)
}

// told returns the events since its last call: the key of each commit applied, "evict:KEY" and "flush".
func (c *fakeCache) told() string {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	events := c.events
	c.events = nil
	return strings.Join(events, " ")
}

// world is a log, the processes that follow it, and their clock.
type world struct {
	*testing.T
	ctx   context.Context
	clock *clockwork.FakeClock
	pace  *Pace
	log   *fakeLog
	other *kcv.DB // of a process that only writes
}

// run runs a test in a bubble, in which it can wait until every goroutine is blocked.
func run(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, ctx: t.Context(), clock: clockwork.NewFakeClock(), pace: &Pace{Interval: interval}}
		w.log = &fakeLog{records: make([]kcv.RawRecord, 1)}
		w.other = w.open(&conn{fakeLog: w.log})
		test(w)
	})
}

func (w *world) open(c *conn) *kcv.DB {
	db := kcv.NewDB(c)
	require.NoError(w, db.OpenStore(w.ctx, "s"))
	return db
}

// pass moves the clock on in steps, after each of which all that was due has happened.
func (w *world) pass(d time.Duration) {
	for synctest.Wait(); d > 0; d -= interval {
		w.clock.Advance(min(d, interval))
		synctest.Wait()
	}
}

func (w *world) put(db *kcv.DB, key, value string) kcv.Position {
	row := kcv.Row{Store: "s", Key: key}
	at, err := db.Write(w.ctx, []kcv.Row{row}, func(*kcv.Locked) (kcv.Batch, error) {
		return kcv.Batch{Changes: []kcv.Change{{Mutation: kcv.Mutation{Row: row}, Header: kcv.Header{Data: value}}}}, nil
	})
	require.NoError(w, err)
	return at
}

// commit makes a commit for each key in another process, and returns the last.
func (w *world) commit(keys ...string) (last kcv.Position) {
	for _, key := range keys {
		last = w.put(w.other, key, "")
	}
	return last
}

// node is a process with a cache.
type node struct {
	*Tailer
	*conn
	*fakeCache
	leader atomic.Pointer[Upstream]
}

// idle starts a node that has had no reader yet.
func (w *world) idle(o Options) *node {
	n := &node{conn: &conn{fakeLog: w.log}, fakeCache: &fakeCache{values: map[string]string{}}}
	n.leader.Store(new(Upstream))
	o.Pace = w.pace
	o.Clock = w.clock
	o.MaxStaleness = maxStaleness
	o.Logger = slog.New(slog.DiscardHandler)
	o.Upstream = func() Upstream { return *n.leader.Load() }
	var err error
	n.Tailer, err = Start(w.ctx, w.open(n.conn), n.fakeCache, o)
	require.NoError(w, err)
	w.Cleanup(n.Close)
	return n
}

// start starts a node that has just had a reader.
func (w *world) start(o Options) *node {
	n := w.idle(o)
	require.NoError(w, n.Await(w.ctx))
	return n
}

// follow starts a node that pulls from a leader, and has just had a reader.
func (w *world) follow(leader *node) *node {
	n := w.idle(Options{})
	n.pullFrom(func(ctx context.Context, pull []byte) ([]byte, error) {
		reply, err := leader.Serve(ctx, string(pull))
		return reply, cmp.Or(ctx.Err(), err)
	})
	require.NoError(w, n.Await(w.ctx))
	synctest.Wait()
	return n
}

func (n *node) pullFrom(u Upstream) { n.leader.Store(&u) }

// queries returns how often n has asked for the log's head since the last call.
func (n *node) queries() int {
	synctest.Wait()
	return int(n.heads.Swap(0))
}

// begin starts a call, and returns once it has ended or is blocked. Its error arrives on the channel.
func begin(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	synctest.Wait()
	return done
}
