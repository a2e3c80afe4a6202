package service

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service/internal/tailer"
	"github.com/taograph/taograph/tenant/quota"
)

// leaderTimeout ends the wait of two nodes that each took the other for a row's leader.
const leaderTimeout = 10 * time.Second

var (
	errPeer         = fault.Invalid.Errorf("a message between nodes is damaged, or from another release")
	errOtherHistory = fault.Unavailable.Errorf("a restore or a failover lies between the two nodes")
)

// Join has s fill its cache from the leaders of a cluster, and hear of commits from them. Nil ends that.
func (s *Service) Join(leaders peer.Leaders) {
	if leaders == nil {
		s.leaders.Store(nil)
	} else {
		s.leaders.Store(&leaders)
	}
}

// upstream returns the way to the leader of the tenant's logs, or nil if that is this process.
func (p *part) upstream() tailer.Upstream {
	leaders := p.engine.leaders.Load()
	if leaders == nil {
		return nil
	}
	leader := (*leaders).OfLog(p.engine.name)
	if leader == nil {
		return nil
	}
	return func(ctx context.Context, pull []byte) ([]byte, error) {
		return leader.Ask(ctx, peer.Pull, append(p.address(), pull...))
	}
}

// address starts a request that is about the part.
func (p *part) address() []byte {
	return binary.AppendUvarint(enc.AppendString(nil, p.engine.name), uint64(p.number))
}

// byLeader answers the queries of each row's leader with read. That of all is nil outside a cluster.
func (e *engine) byLeader(queries []lookup.Query, answers []lookup.Answer, read groupReader[peer.Node]) error {
	leaders, set := e.leaders.Load(), e.types.Get()
	if leaders == nil {
		return read(nil, queries, answers)
	}
	groups := split(queries, func(q *lookup.Query) peer.Node { return (*leaders).OfRow(e.name, typeName(set, q.List), q.ID) })
	return readGroups(groups, answers, read)
}

// misses is the source of an engine's cache: each row's leader, or else the database.
type misses struct{ *engine }

func (m misses) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	if memory.From(ctx) == nil { // a fill, which may serve many calls
		lease := m.memory.Lease(m.name)
		defer lease.Close()
		defer func() { m.meter.Owe(quota.Cost{Reads: furtherReads(lease, len(queries))}) }()
		ctx = memory.With(ctx, lease)
	}
	return m.byPart(ctx, queries, answers, func(p *part, queries []lookup.Query, answers []lookup.Answer) error {
		return m.byLeader(queries, answers, func(leader peer.Node, queries []lookup.Query, answers []lookup.Answer) error {
			if leader != nil {
				// A leader that is overloaded is protecting the database, which must not be got at another way.
				if err := p.fillFromLeader(ctx, leader, queries, answers); err == nil || errors.Is(err, fault.Overloaded) || ctx.Err() != nil {
					return err
				}
			}
			return p.fill(ctx, queries, answers)
		})
	})
}

// fillFromLeader asks for answers that are no older than what this cache has applied. Were they older, the
// changes between would reach neither the answers nor the fills that wait for them.
func (p *part) fillFromLeader(ctx context.Context, leader peer.Node, queries []lookup.Query, answers []lookup.Answer) error {
	ctx, cancel := context.WithTimeout(ctx, leaderTimeout)
	defer cancel()
	b := binary.AppendUvarint(tailer.AppendPosition(p.address(), p.tailer.Applied()), p.engine.types.Get().Restored)
	for i := range queries {
		b = queries[i].Append(b)
	}
	reply, err := leader.Ask(ctx, peer.Fill, b)
	if err != nil {
		return err
	}
	if err := memory.From(ctx).Reserve(ctx, len(reply)); err != nil {
		return err
	}
	r := enc.NewReader(enc.Freeze(reply))
	for i := range answers {
		answers[i] = lookup.ReadAnswer(&r)
	}
	for r.More() {
		if !p.tailer.AcceptFill(tailer.ReadPosition(&r)) {
			return errOtherHistory
		}
	}
	if !r.Done() {
		return errPeer
	}
	return nil
}

// serveFill answers the fillFromLeader of a follower.
func (p *part) serveFill(ctx context.Context, r *enc.Reader) (reply []byte, err error) {
	e, applied, restored := p.engine, tailer.ReadPosition(r), r.Uvarint()
	var queries []lookup.Query
	for r.More() {
		queries = append(queries, lookup.ReadQuery(r))
	}
	if !r.Done() || e.leaders.Load() == nil {
		return nil, errPeer
	}
	if err := p.tailer.Reach(ctx, applied); err != nil {
		return nil, err
	}
	before, flushes, answers := e.types.Get().Restored, p.tailer.Flushes(), make([]lookup.Answer, len(queries))
	err = e.byLeader(queries, answers, func(leader peer.Node, queries []lookup.Query, answers []lookup.Answer) error {
		if leader != nil || !e.cached { // a fill that came from another node is never passed on, or it might go in circles
			return p.fill(ctx, queries, answers)
		}
		return e.cache.Read(ctx, queries, answers)
	})
	basis := p.tailer.Basis()
	if err != nil {
		return nil, err
	} else if before != restored || e.types.Get().Restored != restored || p.tailer.Flushes() != flushes {
		return nil, errOtherHistory
	}
	for i := range answers {
		// A cached edge may be older than the list whose version comes with it. Without a version, the
		// follower applies every later change to it.
		if queries[i].Kind == lookup.Get {
			answers[i].Version = 0
		}
		reply = answers[i].Append(reply)
	}
	for _, at := range basis {
		reply = tailer.AppendPosition(reply, at)
	}
	return reply, nil
}

func (s *Service) answerOnPart(ctx context.Context, kind peer.Kind, name string, r *enc.Reader) ([]byte, error) {
	e, err := s.engine(ctx, name)
	if err != nil {
		return nil, err
	}
	if kind == peer.Heads {
		return e.heads(ctx)
	}
	p, err := e.partAt(ctx, int(min(r.Uvarint(), math.MaxInt32)))
	if err != nil {
		return nil, err
	}
	if kind == peer.Fill {
		lease := e.memory.Lease(e.name)
		defer lease.Close()
		return p.serveFill(memory.With(ctx, lease), r)
	}
	return p.tailer.Serve(ctx, r.Rest())
}

// Answer answers another node.
func (s *Service) Answer(ctx context.Context, kind peer.Kind, body []byte) ([]byte, error) {
	r := enc.NewReader(enc.Freeze(body))
	name := r.Text()
	if !r.OK() {
		return nil, errPeer
	}
	open, isOpen := s.engines.Peek(name)
	switch kind {
	case peer.Fill, peer.Pull, peer.Heads:
		return s.answerOnPart(ctx, kind, name, &r)
	case peer.Reached:
		return s.reached(), nil
	case peer.Behind:
		return s.behind(ctx, &r)
	case peer.CatchUp:
		if name == "" {
			return nil, s.registry.Refresh(ctx)
		}
		if !isOpen {
			return nil, nil
		}
		return nil, open.catchUp(ctx)
	case peer.Figures:
		var sum tao.Figures
		for _, e := range s.engines.All() {
			if name == "" || e == open {
				sum.Add(e.figures())
			}
		}
		return json.Marshal(sum, peer.JSON)
	case peer.Check:
		report, err := tao.CacheReport{Caches: 1}, error(nil)
		if isOpen {
			report, err = open.verify(ctx, -1)
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(report, peer.JSON)
	}
	return nil, errPeer
}
