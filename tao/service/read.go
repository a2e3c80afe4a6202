package service

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant/quota"
)

const (
	// The reads of a batch go to the database together up to these bounds, past which
	// they take turns, to bound the memory in use.
	chunkCalls = 256
	chunkEdges = 32768
)

// errNoObject is shared, so that a cached "no" allocates nothing either.
var errNoObject = fault.NotFound.Errorf("there is no object with that id")

// reads is the working memory of a run of reads.
type reads struct {
	queries []lookup.Query
	answers []lookup.Answer
	asked   []int // the call of each query
}

var readPool = sync.Pool{New: func() any { return new(reads) }}

func newReads(n int) *reads {
	r := readPool.Get().(*reads)
	r.queries, r.answers = slices.Grow(r.queries[:0], n)[:n], slices.Grow(r.answers[:0], n)[:n]
	return r
}

func (r *reads) release() {
	clear(r.answers) // which would keep the cache's slabs in memory
	readPool.Put(r)
}

// try is read for when nothing is amiss and all is cached.
func (e *engine) try(calls []op.Call, results []op.Result) bool {
	r := newReads(len(calls))
	defer r.release()
	set := e.types.Get()
	for i := range calls {
		if calls[i].Kind.IsQuery() || ask(set, &calls[i], &r.queries[i]) != nil {
			return false
		}
	}
	if !e.tryUnexpired(set, r.queries, r.answers) {
		return false
	}
	room, further := maxTried, 0
	for i := range calls {
		if reply(set, &r.queries[i], &r.answers[i], &results[i]) != nil {
			return false
		}
		size := results[i].Size()
		room -= size
		further += quota.ForBytes(size)
	}
	answered := room >= 0 && set.Known() == nil && e.types.Get().Restored == set.Restored
	if answered && further > 0 {
		e.meter.Owe(quota.Cost{Reads: further})
	}
	return answered
}

// read answers calls, and takes the size of the answers from room. It starts again if a restore, a load or a change
// of names came to light meanwhile, since the numbers of the types that it asked for may have meant others.
func (e *engine) read(ctx context.Context, calls []op.Call, results []op.Result, strong bool, room *replyRoom) {
	for before := *room; ; *room = before {
		schema := e.types.View()
		if err := schema.Use(ctx, (*types.Set).Known); err != nil {
			for i := range calls {
				results[i] = op.Result{Err: err}
			}
			return
		}
		restored, renumbered := schema.Restored, schema.Renumbered
		e.readUnder(ctx, schema, calls, results, strong, room)
		if now := e.types.Get(); now.Restored == restored && now.Renumbered <= renumbered {
			return
		}
	}
}

func (e *engine) readUnder(ctx context.Context, schema *types.View, calls []op.Call, results []op.Result, strong bool, room *replyRoom) {
	var source lookup.Source = stored{e}
	if !strong && e.cached {
		source = e.cache
	} else if !strong {
		e.uncached.Add(uint64(len(calls)))
	}
	r := newReads(min(len(calls), chunkCalls))
	defer r.release()
	for next := 0; next < len(calls); {
		asked := r.asked[:0]
		for edges := 0; next < len(calls) && len(asked) < chunkCalls && edges < chunkEdges; next++ {
			c, q, result := &calls[next], &r.queries[len(asked)], &results[next]
			*result = (op.Result{})
			switch {
			case room.err != nil:
				result.Err = room.err
			// A filter may have been dropped, and its columns with it.
			case strong && (c.Where != "" || c.OrderBy != "") && schema.Refresh(ctx) != nil:
				result.Err = schema.Refresh(ctx)
			case c.Kind.IsQuery():
				env := op.Env{Source: e.unexpired(metered{Source: source, meter: e.meter}), Strong: strong, Schema: schema, Graph: e.graph}
				env.Gremlin = e.gremlinReader(strong)
				result.Body, result.Err = c.Kind.Query(ctx, env, c)
				room.add(ctx, result)
			default:
				result.Err = schema.Use(ctx, func(set *types.Set) error { return ask(set, c, q) })
				if result.Err == nil {
					asked, edges = append(asked, next), edges+q.Limit+len(q.Peers)
				}
			}
		}
		r.asked = asked
		prepaid := e.unexpired(metered{Source: source, meter: e.meter, prepaid: true})
		failures := lookup.ReadEach(ctx, prepaid, r.queries[:len(asked)], r.answers[:len(asked)])
		for j, i := range asked {
			err := failures.Of(j)
			if len(asked) > 1 && room.err == nil && errors.Is(err, fault.TooLarge) { // which may be so only of them all
				err = prepaid.Read(ctx, r.queries[j:j+1], r.answers[j:j+1])
				if errors.Is(err, fault.Overloaded) { // or each of the others would wait in its turn
					room.err = err
				}
			}
			if err == nil {
				err = schema.Use(ctx, func(set *types.Set) error { return reply(set, &r.queries[j], &r.answers[j], &results[i]) })
			}
			if err != nil {
				results[i] = op.Result{Err: err}
			}
			room.add(ctx, &results[i])
		}
	}
}

// ask validates a read and puts it as a query.
func ask(set *types.Set, c *op.Call, q *lookup.Query) (err error) {
	if c.Kind.Lookup == lookup.Vertex {
		*q = lookup.Query{Kind: lookup.Vertex, ID: c.ID}
		return valid.ID("id", c.ID)
	}
	if err := q.Set(set, lookup.Count, c.ID, c.Type, c.Where, c.OrderBy); err != nil {
		return err
	}
	q.High, q.Low = c.High.Or(list.NoHigh), c.Low.Or(list.NoLow)
	switch {
	case c.Kind.Lookup == lookup.Count:
		return nil
	case c.Kind.Lookup == lookup.Get:
		return askPeers(c, q)
	case c.Offset < 0:
		return fault.Invalid.Errorf("offset cannot be negative")
	}
	q.Kind, q.After, q.AfterKey, q.Oldest, q.Offset = lookup.Range, c.After, c.AfterKey, c.Oldest, min(c.Offset, math.MaxInt/2)
	q.Limit, err = valid.Page(c.Limit)
	return err
}

func askPeers(c *op.Call, q *lookup.Query) error {
	if len(c.Peers) > valid.MaxPage {
		return fault.Invalid.Errorf("to holds %d ids, past the limit of %d: split the call", len(c.Peers), valid.MaxPage)
	}
	for _, peer := range c.Peers {
		if err := valid.ID("an id in to", peer); err != nil {
			return err
		}
	}
	q.Kind, q.Peers = lookup.Get, c.Peers
	if c.Key == "" {
		return nil
	}
	if !q.Multi {
		return fault.Invalid.Errorf("%s edges have no key: only a type with multiplicity multi does", c.Type)
	}
	q.Peers = make([]string, len(c.Peers))
	for i, id := range c.Peers {
		q.Peers[i] = list.JoinPeer(id, c.Key)
	}
	return valid.Key("key", c.Key)
}

// reply puts an answer as a result.
func reply(set *types.Set, q *lookup.Query, a *lookup.Answer, r *op.Result) error {
	switch {
	case q.Kind == lookup.Count:
		*r = op.Result{Count: a.Count}
	case q.Kind != lookup.Vertex:
		*r = (op.Result{Edges: a.Edges, More: a.More})
		if !a.Untyped {
			r.Edges = a.Edges.Plain()
		}
		if q.TooMany(a) {
			return valid.ErrTooManyParallel
		}
	case a.Vertex.Label == 0:
		*r = op.Result{Err: errNoObject}
	default:
		label, err := set.LabelOf(a.Vertex)
		if err != nil {
			return err
		}
		*r = op.Result{Type: label.Name, Props: value.Plain(a.Vertex.Props), Version: a.Version}
	}
	return nil
}
