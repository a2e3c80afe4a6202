package tao

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/lookup"
	"github.com/taograph/taograph/internal/op"
	"github.com/taograph/taograph/internal/types"
	"github.com/taograph/taograph/internal/valid"
)

const (
	defaultLimit = 100
	// The reads of a batch go to the database together up to these bounds, past which
	// they take turns, to bound the memory in use.
	chunkCalls = 256
	chunkEdges = 32768
)

var (
	// errOldSchema is a type that this process's copy of the schema lacks.
	errOldSchema     = errors.New("the schema may be out of date")
	errReplyTooLarge = fault.TooLarge.Errorf("the reply is past the limit of %d MiB: split the batch", valid.MaxReply>>20)
	// errNoObject is shared, so that a cached "no" allocates nothing either.
	errNoObject = fault.NotFound.Errorf("there is no object with that id")
)

// reads is the working memory of a run of reads.
type reads struct {
	queries []lookup.Query
	answers []lookup.Answer
}

var readPool = sync.Pool{New: func() any { return new(reads) }}

func newReads(n int) *reads {
	r := readPool.Get().(*reads)
	r.queries = append(r.queries[:0], make([]lookup.Query, n)...)
	r.answers = append(r.answers[:0], make([]lookup.Answer, n)...)
	return r
}

func (r *reads) release() {
	clear(r.queries)
	clear(r.answers)
	readPool.Put(r)
}

// try is read for when nothing is amiss and all is cached.
func (e *engine) try(calls []op.Call, results []op.Result) bool {
	r := newReads(len(calls))
	defer r.release()
	set := e.types.Get()
	for i := range calls {
		if ask(set, &calls[i], &r.queries[i]) != nil {
			return false
		}
	}
	if !e.cache.Try(r.queries, r.answers) {
		return false
	}
	room := valid.MaxReply
	for i := range calls {
		if !reply(set, &calls[i], &r.answers[i], &results[i]) {
			return false
		}
		room -= results[i].Size()
	}
	return room >= 0
}

// read answers calls, and takes the size of the answers from room.
func (e *engine) read(ctx context.Context, calls []op.Call, results []op.Result, strong bool, room *int) {
	source := e.storage
	if !strong && e.cached {
		source = e.cache
	} else if !strong {
		e.uncached.Add(uint64(len(calls)))
	}
	schema := schemaView{current: e.types, Set: e.types.Get()}
	r := newReads(min(len(calls), chunkCalls))
	defer r.release()
	for next := 0; next < len(calls); {
		var asked []int
		for edges := 0; next < len(calls) && len(asked) < chunkCalls && edges < chunkEdges; next++ {
			c, q := &calls[next], &r.queries[len(asked)]
			if results[next] = (op.Result{Err: schema.ask(ctx, c, q)}); results[next].Err == nil {
				asked, edges = append(asked, next), edges+q.Limit+len(q.Peers)
			}
		}
		err := errReplyTooLarge
		if *room >= 0 {
			err = source.Read(ctx, r.queries[:len(asked)], r.answers[:len(asked)])
		}
		for j, i := range asked {
			if results[i].Err = err; err == nil {
				schema.reply(ctx, &calls[i], &r.answers[j], &results[i])
			}
			if *room -= results[i].Size(); *room < 0 {
				results[i] = op.Result{Err: errReplyTooLarge}
			}
		}
	}
}

// schemaView is the schema for one request, reloaded if it lacks a type.
type schemaView struct {
	*types.Set
	current  *types.Current
	reloaded bool
	err      error
}

func (v *schemaView) reload(ctx context.Context) error {
	set, err := v.current.Reload(ctx)
	if v.reloaded, v.err = true, err; err == nil {
		v.Set = set
	}
	return err
}

func (v *schemaView) ask(ctx context.Context, c *op.Call, q *lookup.Query) error {
	err := ask(v.Set, c, q)
	if errors.Is(err, errOldSchema) && !v.reloaded && v.reload(ctx) == nil {
		err = ask(v.Set, c, q)
	}
	if errors.Is(err, errOldSchema) {
		return cmp.Or(v.err, v.UnknownSide(c.Type))
	}
	return err
}

func (v *schemaView) reply(ctx context.Context, c *op.Call, a *lookup.Answer, r *op.Result) {
	if !reply(v.Set, c, a, r) && (v.reload(ctx) != nil || !reply(v.Set, c, a, r)) {
		*r = op.Result{Err: cmp.Or(v.err, layout.Damaged(c.ID))}
	}
}

// ask validates a read and puts it as a query.
func ask(set *types.Set, c *op.Call, q *lookup.Query) error {
	if c.Kind == op.ObjectGet {
		*q = lookup.Query{Kind: lookup.Vertex, ID: c.ID}
		return valid.ID("id", c.ID)
	}
	if err := valid.ID("from", c.ID); err != nil {
		return err
	}
	side, ok := set.Side(c.Type)
	if !ok {
		return errOldSchema
	}
	*q = lookup.Query{Kind: lookup.Count, ID: c.ID, List: side.List()}
	q.High, q.Low = c.High.Or(lookup.NoHigh), c.Low.Or(lookup.NoLow)
	switch {
	case c.Kind == op.AssocCount:
	case c.Kind == op.AssocGet:
		if len(c.Peers) > valid.MaxPage {
			return fault.Invalid.Errorf("to holds %d ids, past the limit of %d: split the call", len(c.Peers), valid.MaxPage)
		}
		for _, peer := range c.Peers {
			if err := valid.ID("an id in to", peer); err != nil {
				return err
			}
		}
		q.Kind, q.Peers = lookup.Get, c.Peers
	case c.Limit < 0 || c.Limit > valid.MaxPage:
		return fault.Invalid.Errorf("limit is %d, and a page holds from 1 to the limit of %d: go on with next_cursor", c.Limit, valid.MaxPage)
	case c.Offset < 0:
		return fault.Invalid.Errorf("offset cannot be negative")
	default:
		q.Kind, q.After, q.Oldest = lookup.Range, c.After, c.Oldest
		q.Limit, q.Offset = cmp.Or(c.Limit, defaultLimit), min(c.Offset, math.MaxInt/2)
	}
	return nil
}

// reply puts an answer as a result. It reports false for an object of a type that set lacks.
func reply(set *types.Set, c *op.Call, a *lookup.Answer, r *op.Result) (ok bool) {
	switch {
	case c.Kind == op.AssocCount:
		*r = op.Result{Count: a.Count}
	case c.Kind != op.ObjectGet:
		*r = op.Result{Edges: a.Edges, More: a.More}
	case a.Vertex.Label == 0:
		*r = op.Result{Err: errNoObject}
	default:
		*r = op.Result{Props: a.Vertex.Props, Version: a.Version}
		r.Type, ok = set.LabelName(a.Vertex.Label)
		return ok
	}
	return true
}
