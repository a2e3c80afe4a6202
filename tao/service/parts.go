package service

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service/internal/tailer"
)

// part is one of a tenant's databases, with the tailer of its log. The cache holds nothing of a database
// whose part is not open.
type part struct {
	engine *engine
	number int
	db     *kcv.DB
	tailer *tailer.Tailer

	replicas []replica
	turn     atomic.Uint64 // picks the replica
	// schemaReached is the epoch of the last schema that the tailer is known to have reached.
	schemaReached atomic.Uint64
}

func (e *engine) openPart(ctx context.Context, number string) (_ *part, err error) {
	p := &part{engine: e, replicas: make([]replica, e.databases.Replicas())}
	p.number, _ = strconv.Atoi(number) // which partAt wrote
	if p.db, err = e.databases.Open(ctx, p.number); err == nil {
		err = openStores(ctx, p.db)
	}
	if err != nil {
		return nil, err
	}
	o := tailer.Options{Pace: e.pace, MaxStaleness: e.maxStaleness, Upstream: p.upstream, Replica: e.databases.Replica(), Logger: e.log}
	o.Lease = func() *memory.Lease { return e.memory.Essential(e.name) }
	o.Replicas = o.Replica || len(p.replicas) > 0
	if p.number > 0 {
		o.Logger = e.log.With("database", p.number)
	}
	if p.tailer, err = tailer.Start(ctx, p.db, p, o); err != nil {
		return nil, err
	}
	p.db.Notify(func(r kcv.Record) {
		e.commits.Add(1)
		e.rowsWritten.Add(uint64(len(r.Changes)))
	})
	for {
		if was := e.opened.Load(); e.opened.CompareAndSwap(was, new(append(slices.Clip(*was), p))) {
			return p, nil
		}
	}
}

// openStores opens those that lookups read.
func openStores(ctx context.Context, db *kcv.DB) error {
	if err := db.OpenStore(ctx, layout.EdgeStore); err != nil {
		return err
	}
	return db.OpenStore(ctx, layout.SystemRows)
}

func (e *engine) partAt(ctx context.Context, number int) (*part, error) {
	if number == 0 && e.home != nil {
		return e.home, nil
	}
	return e.lazyParts.Get(ctx, strconv.Itoa(number))
}

// parts returns those that are open.
func (e *engine) parts() []*part { return *e.opened.Load() }

// partOf returns the part of a log or, if the tenant has no such log, the first, which will say so.
func (e *engine) partOf(ctx context.Context, log uint64) (*part, error) {
	for _, p := range e.parts() {
		if p.tailer.Log() == log {
			return p, nil
		}
	}
	n, err := e.databases.NumberOf(ctx, log)
	if err != nil {
		return nil, err
	}
	return e.partAt(ctx, max(n, 0))
}

// Apply implements tailer.Sink.
func (p *part) Apply(changes []kcv.Change) {
	for _, c := range changes {
		if c.Row == types.Row && p.number == 0 {
			p.engine.types.Follow(c.Header.Data)
		}
		// What follows in this log may go by new names, which the first log's tailer has yet to bring.
		if c.Row == types.RestoreRow && p.number > 0 {
			p.engine.types.Forget()
		}
	}
	p.engine.cache.Apply(changes)
}

// Evict implements tailer.Sink.
func (p *part) Evict(changes []kcv.Change) {
	erased := slices.Clone(changes)
	for i, c := range erased {
		if c.Row == types.Row && p.number == 0 {
			p.engine.types.Forget()
		}
		erased[i].Erase = true // which has the cache read again all that the change touches
	}
	p.engine.cache.Apply(erased)
}

// Flush implements tailer.Sink. After a restore, even the numbers of types may differ.
func (p *part) Flush() {
	if p.number == 0 {
		p.engine.types.Forget()
	}
	p.engine.cache.Flush()
}

// ready reports, without blocking, whether a read after these tokens can use the cache.
func (e *engine) ready(tokens []tao.Token) bool {
	parts, awake := e.parts(), true
	for _, p := range parts {
		awake = p.tailer.Ready() && awake
	}
	for _, t := range tokens {
		for at := range t.Positions() {
			if !slices.ContainsFunc(parts, func(p *part) bool { return p.tailer.Has(at) }) {
				return false
			}
		}
	}
	return awake
}

// await returns once it can. A token that is not from the tenant's history is ErrTokenLost.
func (e *engine) await(ctx context.Context, tokens []tao.Token) error {
	if e.ready(tokens) {
		return nil
	}
	commits := map[*part][]kcv.Position{}
	for _, t := range tokens {
		for at := range t.Positions() {
			p, err := e.partOf(ctx, at.Log)
			if err != nil {
				return err
			}
			commits[p] = append(commits[p], at)
		}
	}
	return e.eachTailer(func(p *part) error { return p.tailer.Await(ctx, commits[p]...) })
}

// eachTailer runs fn on all open parts at once, and returns the first error.
func (e *engine) eachTailer(fn func(*part) error) error {
	parts := e.parts()
	return inParallel(len(parts), func(i int) error { return fn(parts[i]) })
}

func (e *engine) catchUp(ctx context.Context) error {
	return e.eachTailer(func(p *part) error { return p.tailer.CatchUp(ctx) })
}

// wrote makes sure that the cache shows a write made through this process.
func (e *engine) wrote(token tao.Token) {
	for at := range token.Positions() {
		for _, p := range e.parts() {
			if p.tailer.Log() == at.Log {
				p.tailer.Wrote(at)
			}
		}
	}
}

// lag is that of the tailer that is furthest behind, or zero while nobody reads.
func (e *engine) lag() (longest time.Duration) {
	for _, p := range e.parts() {
		longest = max(longest, p.tailer.Lag())
	}
	return longest
}

// storage answers queries from one copy of the part's database.
func (p *part) storage(from layout.Reader) lookup.Storage {
	return lookup.Storage{Reader: types.Checked{Current: p.engine.types, From: from, Further: p.number > 0}}
}

var (
	errNoType  = types.Lacks(errors.New("the schema lacks the type of a list that was asked for"))
	errDropped = fault.Conflict.Errorf("an edge type was dropped during the call")
)

// byPart answers the queries of each database with read.
func (e *engine) byPart(ctx context.Context, queries []lookup.Query, answers []lookup.Answer, read groupReader[*part]) error {
	var groups map[int]*queryGroup
	err := e.types.View().Use(ctx, func(set *types.Set) (err error) {
		groups = split(queries, func(q *lookup.Query) int {
			t := set.Edge(q.List.Type())
			if t == nil && set.Gone(q.List.Type()) {
				err = errDropped
			} else if t == nil && q.List != layout.VertexRow {
				err = errNoType
			}
			return t.Database(q.ID)
		})
		return err
	})
	if errors.Is(err, errNoType) {
		return types.ErrRestored // or a failover has taken it
	} else if err != nil {
		return err
	}
	return readGroups(groups, answers, func(n int, queries []lookup.Query, answers []lookup.Answer) error {
		p, err := e.partAt(ctx, n)
		if err != nil {
			return err
		}
		return read(p, queries, answers)
	})
}

// stored is the source that passes by the cache and the replicas.
type stored struct{ *engine }

func (s stored) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	return s.byPart(ctx, queries, answers, func(p *part, queries []lookup.Query, answers []lookup.Answer) error {
		return p.storage(p.db).Read(ctx, queries, answers)
	})
}
