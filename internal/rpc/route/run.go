package route

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

// maxNodes bounds the nodes on which one call is tried.
const maxNodes = 4

// readerOf returns the node for one read, and the key and the pool of one that may be hot.
func (t *tenantView) readerOf(c *op.Call, strong bool) (*Link, uint64, *pool) {
	if c.Kind.IsQuery() {
		if strong || c.Kind.Scope == op.Uncached { // which go to the database
			return t.logLeader(), 0, nil
		}
		// It gathers its rows from their leaders. A repeat finds them where it left them.
		return best(t.home.links, keyOf(t.key^c.Body.Hash(), c.ID), false), 0, nil
	}
	p := t.pool(c.Type)
	key := keyOf(t.key, c.ID)
	if strong {
		return p.shard(key).leader, 0, nil
	}
	return best(p.shard(key).readers, key, false), key, p
}

// IsLocal reports whether all of a request falls to this process, which can run it as it is.
func (r *Router) IsLocal(req *op.Request) bool {
	if r.self == nil {
		return false
	}
	t := r.view.Load().of(req.Tenant)
	if whole(req) {
		return t.logLeader() == r.self
	}
	for i := range req.Calls {
		if l, _, _ := t.readerOf(&req.Calls[i], req.Strong); l != r.self {
			return false
		}
	}
	return r.self.unseen(req) == nil
}

// whole reports whether a request goes to the leader of the log in one piece. The reads of a batch
// must show the writes before them.
func whole(req *op.Request) bool { return req.Atomic || len(req.Calls) == 0 || req.Writes() }

// Run implements op.Runner.
func (r *Router) Run(ctx context.Context, req *op.Request, results []op.Result) error {
	if err := req.Check(); err != nil {
		return err
	}
	if !whole(req) {
		return r.read(ctx, req, results, maxNodes)
	}
	routed := *req
	routed.Routed = true
	err := r.write(ctx, &routed, results)
	if err == nil {
		r.note(req, results)
	}
	return err
}

// send reports broke if the failure is the link's, which is then passed over until it answers a ping.
func (r *Router) send(ctx context.Context, l *Link, req *op.Request, results []op.Result) (broke bool, err error) {
	var w *write
	if req.Reads() && !req.Atomic { // the leader may be a new one
		w = l.unseen(req)
	}
	run := func(req *op.Request) error { return l.run(ctx, req, results) }
	err = l.confirm(w, req, run(withToken(w, req)), run)
	return r.broke(ctx, l, err), err
}

func (r *Router) broke(ctx context.Context, l *Link, err error) bool {
	if err == nil || l.Local() || !stream.Broke(err) || ctx.Err() != nil {
		return false
	}
	l.set(err)
	return true
}

// write tries the next leader only with what never left, or is safe to repeat.
func (r *Router) write(ctx context.Context, req *op.Request, results []op.Result) error {
	var doubt error
	for left := maxNodes; ; left-- {
		l, err := r.LogLeader(req.Tenant)
		if err != nil {
			return cmp.Or(doubt, err)
		}
		broke, err := r.send(ctx, l, req, results)
		if broke && errors.Is(err, fault.OutcomeUnknown) {
			doubt = err
		}
		if !broke || left == 1 || (doubt != nil && !req.Repeatable()) {
			return stream.KeepUnknown(doubt, req, results, err)
		}
	}
}

// part is the reads of a request that go to one node.
type part struct {
	link    *Link
	request op.Request
	unseen  *write // which it must show
	at      []int  // where each stands in the whole
	results []op.Result
	sent    stream.Sent
}

// split is the working memory of one request.
type split struct {
	router *Router
	left   int // the nodes on which a call may still be tried
	parts  []part
}

var splits = sync.Pool{New: func() any { return new(split) }}

func (s *split) of(l *Link, req *op.Request) *part {
	for i := range s.parts {
		if s.parts[i].link == l {
			return &s.parts[i]
		}
	}
	s.parts = slices.Grow(s.parts, 1)[:len(s.parts)+1]
	p := &s.parts[len(s.parts)-1]
	calls := p.request.Calls[:0]
	p.link, p.request, p.at = l, *req, p.at[:0]
	p.request.Calls, p.request.Routed = calls, true
	return p
}

// divide returns nil if there is no node.
func (r *Router) divide(req *op.Request, left int) *split {
	t := r.view.Load().of(req.Tenant)
	if t.home == nil {
		return nil
	}
	s := splits.Get().(*split)
	now := second()
	s.router, s.left, s.parts = r, left, s.parts[:0]
	for i := range req.Calls {
		l, key, spread := t.readerOf(&req.Calls[i], req.Strong)
		if spread != nil {
			if n := r.reads.touch(key, now); n > hotReads {
				l = spread.links[int(n)%len(spread.links)]
			}
		}
		p := s.of(l, req)
		p.request.Calls = append(p.request.Calls, req.Calls[i])
		p.at = append(p.at, i)
	}
	for i := range s.parts {
		p := &s.parts[i]
		p.unseen = p.link.unseen(&p.request)
	}
	return s
}

func (r *Router) read(ctx context.Context, req *op.Request, results []op.Result, left int) error {
	s := r.divide(req, left)
	if s == nil {
		return ErrNoNode
	}
	// All are sent before any is waited for, so the nodes work at once with no goroutine here.
	for i := range s.parts {
		if p := &s.parts[i]; !p.link.Local() {
			p.sent = p.link.session.Load().stream.Send(ctx, withToken(p.unseen, &p.request))
		}
	}
	return s.Finish(ctx, results)
}

// Relays is that of stream.Relay. It takes the reads that a cache may have at hand.
func (*Router) Relays(req *op.Request) bool { return !req.Strong && !whole(req) }

// Pass is that of stream.Relay.
func (r *Router) Pass(ctx context.Context, round *stream.Round, req *op.Request) stream.Passed {
	if len(req.After) > valid.MaxTokens { // the one limit that a small request from a stream can be past
		return nil
	}
	s := r.divide(req, maxNodes)
	if s == nil {
		return nil
	}
	for i := range s.parts {
		if l := s.parts[i].link; l.Local() || !l.session.Load().stream.Free() {
			splits.Put(s)
			return nil
		}
	}
	for i := range s.parts {
		p := &s.parts[i]
		p.sent = round.Send(ctx, p.link.session.Load().stream, withToken(p.unseen, &p.request))
	}
	return s
}

func (s *split) Arrived() bool {
	for i := range s.parts {
		// A part with the router's token may have to be sent again, for which Finish would wait.
		if p := &s.parts[i]; p.unseen != nil || !p.sent.Arrived() {
			return false
		}
	}
	return true
}

// Finish gathers the replies, and is the last use of s.
func (s *split) Finish(ctx context.Context, results []op.Result) error {
	defer splits.Put(s) // uncleared: a collection empties the pool
	var failure error
	for i := range s.parts {
		failure = cmp.Or(failure, s.router.gather(ctx, &s.parts[i], results, s.left))
	}
	if failure != nil {
		return failure
	}
	room := valid.MaxReply
	for i := range results {
		room -= results[i].Size()
		if room < 0 {
			results[i] = op.Result{Err: valid.ErrReplyTooLarge}
		}
	}
	return nil
}

func (r *Router) gather(ctx context.Context, p *part, results []op.Result, left int) (err error) {
	p.results = slices.Grow(p.results[:0], len(p.at))[:len(p.at)]
	if p.link.Local() {
		err = r.Local.Run(ctx, withToken(p.unseen, &p.request), p.results)
	} else {
		err = p.sent.Receive(ctx, p.results)
	}
	err = p.link.confirm(p.unseen, &p.request, err, func(req *op.Request) error { return p.link.run(ctx, req, p.results) })
	if r.broke(ctx, p.link, err) && left > 1 {
		err = r.read(ctx, &p.request, p.results, left-1)
	}
	for j, i := range p.at {
		results[i] = p.results[j]
	}
	return err
}
