package watch

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
)

// The watchers of a log share one feed. Nothing is pushed to them, so none can hold up another.
//
//  1. A watcher asks for the record that follows its position. If the feed has it, that is all.
//  2. Otherwise it reads a page of the log, decodes it, and leaves the records in the feed. Watchers at the same
//     position wait for that read. If it finds nothing, they all believe that for a moment.
//  3. A record expires once every watcher has passed it, or after maxAge, or when the feed is full. Its memory is given
//     back when the last watcher has sent it on. Whoever needs it later reads the log again.
//
// So a watcher that has stalled holds one record, and those that are far behind read for themselves.

const (
	minPage, maxPage = 4, 64
	maxAge           = 5 * time.Second
	// A feed keeps up to maxKept bytes for watchers that have yet to ask, and up to a sixteenth of the memory.
	maxKept = 64 << 20
	// About what a record and a change take, beside their text.
	recordBytes, changeBytes = 256, 320
)

// Hub has the feeds of one graph. T is the form in which watchers get a change.
type Hub[T any] struct {
	parts   *partition.Set
	convert func([]Change) []T

	mu    sync.Mutex
	feeds map[*kcv.DB]*feed[T]
}

// NewHub returns a Hub, which holds nothing while nobody watches.
func NewHub[T any](parts *partition.Set, convert func([]Change) []T) *Hub[T] {
	return &Hub[T]{parts: parts, convert: convert, feeds: map[*kcv.DB]*feed[T]{}}
}

// feedOf returns a feed for a watcher that began at a stamp of the schema. One from an earlier stamp may have records
// with the old names of types, and is left to the watchers that it has.
func (h *Hub[T]) feedOf(db *kcv.DB, stamp string) *feed[T] {
	h.mu.Lock()
	defer h.mu.Unlock()
	if f := h.feeds[db]; f != nil && f.stamp == stamp {
		return f
	}
	h.feeds[db] = &feed[T]{
		stamp: stamp, db: db, first: h.parts.First.DB, convert: h.convert, redacting: semaphore.NewWeighted(1),
		records: map[kcv.Position]*record[T]{}, reading: map[kcv.Position]chan struct{}{}, places: map[*tail[T]]uint64{},
	}
	return h.feeds[db]
}

// feed is the records of one log that watchers are at.
type feed[T any] struct {
	stamp     string
	db, first *kcv.DB
	convert   func([]Change) []T
	noticed   atomic.Uint64 // the number of this process's last commit

	redacting *semaphore.Weighted // guards the next two, and a record's changes and redacted
	looked    time.Time
	purges    purgeState

	mu      sync.Mutex
	records map[kcv.Position]*record[T]    // by the position before
	reading map[kcv.Position]chan struct{} // each closed when the read from there ends
	places  map[*tail[T]]uint64            // the number of the last record that each watcher has had
	queue   []*record[T]                   // those that have not expired, in the order of their coming
	kept    int                            // the bytes in queue
	held    int                            // the bytes in records
	newest  uint64                         // the number of the latest record that was read
	sweeper *time.Timer
	// The log ended at end, at endSeen.
	end     kcv.Position
	endSeen time.Time
}

// record is a log record, decoded.
type record[T any] struct {
	previous, at kcv.Position
	time         time.Time
	schema       types.LogSchema // as of it
	databases    int
	load         *replay // that it publishes
	hasProps     bool

	changes  []Change
	redacted purgeState // as of which
	shown    atomic.Pointer[[]T]

	read    time.Time
	size    int
	lease   *memory.Lease
	users   int
	expired bool
}

// next returns the record that follows l, which must be released, or nil if there is none to be had now.
func (f *feed[T]) next(ctx context.Context, l *tail[T]) (*record[T], error) {
	maxBytes := memory.From(ctx).Max()
	for {
		f.mu.Lock()
		f.places[l] = l.at.Seq
		r := f.records[l.at]
		busy := f.reading[l.at]
		atEnd := l.at == f.end && f.noticed.Load() <= l.at.Seq && time.Since(f.endSeen) < pollInterval/2
		// Those who are behind leave most of the memory to the tenant's calls, and to those who keep up.
		crowded := l.at.Seq < f.newest && f.held > maxBytes/4
		switch {
		case r != nil:
			r.users++
			f.mu.Unlock()
			return r, nil
		case busy != nil:
			f.mu.Unlock()
		case atEnd || crowded:
			f.mu.Unlock()
			return nil, ctx.Err()
		default:
			f.reading[l.at] = make(chan struct{})
			f.mu.Unlock()
			return f.read(ctx, l, min(maxKept, maxBytes/16))
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// read adds a page to the feed, which then keeps up to room bytes of older ones. It returns the first record.
func (f *feed[T]) read(ctx context.Context, l *tail[T], room int) (*record[T], error) {
	lease := memory.From(ctx).Sibling()
	defer lease.Close()
	start := time.Now()
	page, err := f.decodePage(memory.With(ctx, lease), l)

	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.reading[l.at])
	delete(f.reading, l.at)
	if len(page) == 0 { // otherwise the error is left for the read that starts there
		if err == nil {
			f.end, f.endSeen = l.at, start
		}
		return nil, err
	}
	for f.kept > room {
		f.expireFirst()
	}
	for _, r := range page {
		if f.records[r.previous] == nil {
			f.add(r, lease.Sibling())
		}
	}
	first := f.records[l.at]
	first.users++
	return first, nil
}

func (f *feed[T]) decodePage(ctx context.Context, l *tail[T]) (page []*record[T], _ error) {
	// A watcher whose last page expired before it was through asks for less.
	limit := min(max(2*l.served, minPage), maxPage)
	l.served = 0
	records, err := f.db.Log(ctx, l.at, limit)
	if errors.Is(err, fault.TooLarge) {
		records, err = f.db.Log(ctx, l.at, 1)
	}
	schema := l.schema
	for _, raw := range records {
		raw.Note = strings.Clone(raw.Note) // or it would keep the changes of rows too, which are larger
		changes, err := changesOf(ctx, &schema, raw)
		if err != nil {
			return page, err
		}
		r := &record[T]{
			previous: raw.Previous, at: raw.Position, time: raw.Time.UTC(), schema: schema, databases: databasesOf(raw), load: publishedIn(raw),
			changes: changes, hasProps: slices.ContainsFunc(changes, func(c Change) bool { return c.Edge.Props != "" }),
			size: recordBytes + len(raw.Note) + changeBytes*len(changes),
		}
		r.shown.Store(new(f.convert(changes)))
		page = append(page, r)
	}
	return page, err
}

func (f *feed[T]) add(r *record[T], lease *memory.Lease) {
	r.read, r.lease = time.Now(), lease
	lease.Force(r.size)
	f.records[r.previous] = r
	f.queue = append(f.queue, r)
	f.kept += r.size
	f.held += r.size
	f.newest = max(f.newest, r.at.Seq)
	if f.sweeper == nil {
		f.sweeper = time.AfterFunc(maxAge, f.sweepOld)
	}
}

// pageFrom returns r and the records that follow it in the feed.
func (f *feed[T]) pageFrom(r *record[T]) (page []*record[T]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for ; r != nil && len(page) < maxPage; r = f.records[r.at] {
		page = append(page, r)
	}
	return page
}

// release ends a watcher's use of r.
func (f *feed[T]) release(l *tail[T], r *record[T]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.places[l] = l.at.Seq
	r.users--
	if r.users == 0 {
		f.dropIfUnused(r)
		f.sweep()
	}
}

// leave ends a watcher's use of the feed.
func (f *feed[T]) leave(l *tail[T]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.places, l)
	f.sweep()
}

func (f *feed[T]) sweepOld() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sweep()
	if len(f.queue) > 0 {
		f.sweeper.Reset(maxAge)
	} else {
		f.sweeper = nil
	}
}

func (f *feed[T]) sweep() {
	slowest := uint64(math.MaxUint64)
	for _, seq := range f.places {
		slowest = min(slowest, seq)
	}
	for len(f.queue) > 0 && (f.queue[0].at.Seq <= slowest || time.Since(f.queue[0].read) >= maxAge) {
		f.expireFirst()
	}
}

func (f *feed[T]) expireFirst() {
	r := f.queue[0]
	f.queue[0] = nil
	f.queue = f.queue[1:]
	f.kept -= r.size
	r.expired = true
	f.dropIfUnused(r)
}

func (f *feed[T]) dropIfUnused(r *record[T]) {
	if r.expired && r.users == 0 {
		delete(f.records, r.previous)
		f.held -= r.size
		r.lease.Close()
	}
}

// join has the feed keep records for l, from before its first read.
func (f *feed[T]) join(l *tail[T]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.places[l] = l.at.Seq
}
