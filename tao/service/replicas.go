package service

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

const (
	// replicaTimeout is how long a silent replica can hold up a miss.
	replicaTimeout = time.Second
	// A replica that has stalled is passed over for so long, and one that failed or lacks the database for longer.
	stalledBackoff = time.Second
	failedBackoff  = 5 * time.Second
)

var errReplicaBehind = fault.Unavailable.Errorf("the replica has fallen behind what was already read from it: try again")

// replica is what a part knows of one replica.
type replica struct {
	db        atomic.Pointer[kcv.DB] // nil until it has been found there
	opening   atomic.Bool
	skipUntil atomic.Pointer[time.Time]
	last      atomic.Uint64 // its position at the last read
}

func (r *replica) backOff(pause time.Duration) { r.skipUntil.Store(new(time.Now().Add(pause))) }

// nextReplica never blocks. It returns nil if none is fit.
func (p *part) nextReplica() (*replica, *kcv.DB) {
	first := p.turn.Add(1)
	for i := range uint64(len(p.replicas)) {
		which := int((first + i) % uint64(len(p.replicas)))
		r := &p.replicas[which]
		if until := r.skipUntil.Load(); until != nil && time.Now().Before(*until) {
			continue
		}
		if db := r.db.Load(); db != nil {
			return r, db
		}
		if r.opening.CompareAndSwap(false, true) {
			go p.openReplica(which)
		}
	}
	return nil, nil
}

func (p *part) openReplica(which int) {
	r := &p.replicas[which]
	defer r.opening.Store(false)
	ctx, cancel := context.WithTimeout(p.engine.ctx, failedBackoff)
	defer cancel()
	db, err := p.engine.databases.OpenReplica(ctx, p.number, which)
	if err == nil {
		err = openStores(ctx, db)
	}
	if err != nil {
		r.backOff(failedBackoff)
		return
	}
	r.db.Store(db)
}

// positionReader reads a database, and notes where in the log's history that stood.
type positionReader struct {
	part    *part
	db      *kcv.DB
	minSeq  uint64
	foreign bool // to the history that the tailer follows
}

func (w *positionReader) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	results, at, err := w.db.ReadAt(ctx, queries...)
	if err == nil {
		w.minSeq = min(w.minSeq, at.Seq)
		w.foreign = w.foreign || !w.part.tailer.AcceptFill(at)
	}
	return results, err
}

func (p *part) readAt(ctx context.Context, db *kcv.DB, queries []lookup.Query, answers []lookup.Answer) (*positionReader, error) {
	w := &positionReader{part: p, db: db, minSeq: math.MaxUint64}
	return w, p.storage(w).Read(ctx, queries, answers)
}

// needs returns the least position at which each query may be answered.
func (p *part) needs(queries []lookup.Query) []uint64 {
	needs := make([]uint64, len(queries))
	for i, q := range queries {
		needs[i] = p.tailer.Needs(layout.Row(q.ID, q.List).Key)
	}
	return needs
}

// fill answers the cache's misses: from a replica those whose rows it has caught up on.
func (p *part) fill(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	r, db := p.nextReplica()
	if r == nil || !p.reachSchema(ctx) {
		return p.fillFromOwn(ctx, queries, answers)
	}
	needs := p.needs(queries)
	brief, cancel := context.WithTimeout(ctx, replicaTimeout)
	defer cancel()
	w, err := p.readAt(brief, db, queries, answers)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil || w.foreign {
		if fault.CodeOf(err) != fault.Overloaded && r.db.CompareAndSwap(db, nil) {
			p.engine.log.Debug("a replica is passed over for a while", "forked", w.foreign, "error", err)
			r.backOff(failedBackoff)
		}
		return p.fillFromOwn(ctx, queries, answers)
	}
	rest := &queryGroup{}
	for i, need := range needs {
		if need > w.minSeq {
			rest.add(i, queries[i])
		}
	}
	p.engine.replicaReads.Add(uint64(len(queries) - len(rest.at)))
	stalled := r.last.Swap(w.minSeq) == w.minSeq
	if len(rest.at) == 0 {
		return nil
	}
	if stalled && len(rest.at) == len(queries) {
		r.backOff(stalledBackoff)
	}
	return readGroups(map[*part]*queryGroup{p: rest}, answers, func(_ *part, queries []lookup.Query, answers []lookup.Answer) error {
		return p.fillFromOwn(ctx, queries, answers)
	})
}

// reachSchema reports whether the tailer has had all that came before the schema in hand. A filter that the
// schema calls complete may otherwise be read where it is not.
func (p *part) reachSchema(ctx context.Context) bool {
	epoch := p.engine.types.Get().Epoch
	if p.schemaReached.Load() != epoch {
		brief, cancel := context.WithTimeout(ctx, replicaTimeout)
		defer cancel()
		if p.tailer.CatchUp(brief) != nil {
			return false
		}
		p.schemaReached.Store(epoch)
	}
	return true
}

// fillFromOwn reads the database whose log the tailer follows.
func (p *part) fillFromOwn(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	var needs []uint64
	if p.tailer.Replica { // whose URL may lead to another host than it did
		needs = p.needs(queries)
	}
	w, err := p.readAt(ctx, p.db, queries, answers)
	if err == nil && w.foreign {
		p.tailer.Flush()
	}
	for _, need := range needs {
		if err == nil && need > w.minSeq {
			err = errReplicaBehind
		}
	}
	return err
}
