// Package partition opens the databases of a graph, and keeps their copies of the schema current.
package partition

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/graph/internal/commit"
	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/lazy"
	"github.com/taograph/taograph/kcv"
)

// Stores are those that a graph has in each of its databases.
var Stores = []string{layout.EdgeStore, layout.IndexStore, layout.SystemRows}

// Partition is the share of a graph that is in one database. Each has a log, an epoch and a committer of its
// own. All but the first have a copy of the schema, so that their epochs turn back stale writers too.
type Partition struct {
	Number    int
	DB        *kcv.DB
	Schema    *types.Current
	Engine    *engine.Engine
	Committer *commit.Committer

	copying     chan struct{} // holds a value while the schema is copied
	stopNotices func()
}

// Databases is where a Set gets its databases: see graph.Databases.
type Databases interface {
	Count(ctx context.Context) (int, error)
	Open(ctx context.Context, number int) (*kcv.DB, error)
	Replica() bool
}

// Set is the partitions of one graph.
type Set struct {
	// First holds the original of the schema, and all else but the edge types that name other databases.
	First     *Partition
	Databases Databases
	Log       *slog.Logger
	// Clock gives the times that are data: those of edges, and of what expires.
	Clock clockwork.Clock

	further *lazy.Map[*Partition] // by number
	// onCommit is atomic, since another graph on the same databases may commit while this one is being opened.
	onCommit atomic.Pointer[func(*Partition, kcv.Record)]
}

// OnCommit has fn told of each later commit of this process. It must be quick.
func (s *Set) OnCommit(fn func(*Partition, kcv.Record)) { s.onCommit.Store(&fn) }

// Open opens the first partition. It opens each of the others when that is first needed.
func Open(ctx context.Context, databases Databases, log *slog.Logger, clock clockwork.Clock) (_ *Set, err error) {
	s := &Set{Databases: databases, Log: log, Clock: clock}
	if s.First, err = s.open(ctx, 0); err != nil {
		return nil, err
	}
	s.further = lazy.NewMap(func(ctx context.Context, number string) (*Partition, error) {
		n, _ := strconv.Atoi(number) // which At wrote
		return s.open(ctx, n)
	})
	return s, nil
}

func (s *Set) open(ctx context.Context, number int) (*Partition, error) {
	db, err := s.Databases.Open(ctx, number)
	if err != nil {
		return nil, err
	}
	for _, store := range Stores {
		if err := db.OpenStore(ctx, store); err != nil {
			return nil, err
		}
	}
	var upgrade types.Fence
	if !s.Databases.Replica() { // which reads an older format as it is, until its primary is upgraded
		upgrade = fence
	}
	current, err := types.NewFenced(ctx, db, upgrade)
	if err != nil {
		return nil, err
	}
	e := &engine.Engine{Database: number, Graph: s, Log: s.Log, Clock: s.Clock}
	p := &Partition{Number: number, DB: db, Schema: current, Engine: e, copying: make(chan struct{}, 1)}
	p.Committer = commit.Start(db, current, e)
	p.stopNotices = db.Notify(func(r kcv.Record) {
		if fn := s.onCommit.Load(); fn != nil {
			(*fn)(p, r)
		}
	})
	return p, nil
}

// Close waits for the writes under way, and refuses later ones.
func (s *Set) Close() {
	s.First.close()
	for _, p := range s.further.Close() {
		p.close()
	}
}

func (p *Partition) close() {
	p.Committer.Stop()
	p.stopNotices()
}

// At returns the partition with a number.
func (s *Set) At(ctx context.Context, number int) (*Partition, error) {
	if number == 0 {
		return s.First, nil
	}
	return s.further.Get(ctx, strconv.Itoa(number))
}

// All returns every partition, even those that no type is in.
func (s *Set) All(ctx context.Context) ([]*Partition, error) {
	count, err := s.Databases.Count(ctx)
	all := make([]*Partition, count)
	for n := 0; n < count && err == nil; n++ {
		all[n], err = s.At(ctx, n)
	}
	return all, err
}

// CheckPlacement opens the databases of an edge type, so that no schema names one that cannot be used.
func (s *Set) CheckPlacement(ctx context.Context, t types.Edge) error {
	if len(t.Databases) == 0 {
		return nil
	}
	count, err := s.Databases.Count(ctx)
	if err != nil {
		return err
	}
	if last := slices.Max(t.Databases); last >= count {
		return fault.Invalid.Errorf(
			"the edge type %s names the database %d, and the tenant's last is %d: add one with taograph tenant extend",
			t.Name, last, count-1)
	}
	for _, n := range t.Databases {
		if _, err := s.At(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// Current returns a partition whose schema is no older than set.
func (s *Set) Current(ctx context.Context, set *types.Set, number int) (*Partition, error) {
	p, err := s.At(ctx, number)
	if err != nil || number == 0 || p.Schema.Get().Copied == set.Epoch {
		return p, err
	}
	select {
	case p.copying <- struct{}{}:
		defer func() { <-p.copying }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if p.Schema.Get().Copied == max(set.Epoch, s.First.Schema.Get().Epoch) { // by whoever was first
		return p, nil
	}
	return p, s.copySchema(ctx, p)
}

// copySchema reads the original under the copy's lock, so that an older one never replaces a newer.
func (s *Set) copySchema(ctx context.Context, p *Partition) error {
	_, err := p.DB.Write(ctx, []kcv.Row{types.Row, types.RestoreRow}, func(l *kcv.Locked) (kcv.Batch, error) {
		h, _ := l.Header(types.Row) // which is locked
		old, err := types.Decode(h.Data)
		if err != nil {
			return kcv.Batch{}, err
		}
		original, err := s.First.Schema.Reload(ctx)
		if err != nil || (old.Copied == original.Epoch && old.SameTypes(original.Stored)) {
			return kcv.Batch{}, err
		}
		next := original.Stored
		next.Copied = original.Epoch
		next.Epoch = old.Epoch + 1
		next.Floor, next.Began = old.Floor, old.Began
		if next.Renumbered == old.Renumbered {
			return next.Batch()
		}
		stamp := kcv.Change{Mutation: kcv.Mutation{Row: types.RestoreRow}, Header: kcv.Header{Data: next.Stamp()}, Note: layout.Unlogged}
		return next.Batch(stamp)
	})
	if err == nil {
		_, err = p.Schema.Reload(ctx)
	}
	return err
}

// Head returns a token that covers all that has been committed.
func (s *Set) Head(ctx context.Context) (token kcv.Token, _ error) {
	for _, n := range append([]int{0}, s.First.Schema.Get().Further...) {
		p, err := s.At(ctx, n)
		if err != nil {
			return token, err
		}
		head, err := p.DB.Head(ctx)
		if err != nil {
			return token, err
		}
		token = token.Merge(head.Token())
	}
	return token, nil
}
