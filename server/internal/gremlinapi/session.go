package gremlinapi

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao"
)

const (
	maxSocketSessions, maxTenantSessions = 16, 1024
	// maxAbandoned is how many sessions are remembered that lost writes with their sockets.
	maxAbandoned = 1024
)

var (
	errIdle = fault.Conflict.Errorf("the session's transaction was idle for too long, and has been rolled back: " +
		"end it with g.tx().rollback(), and run it again")
	errAbandoned = fault.Conflict.Errorf("the first part of the transaction was lost with another socket, " +
		"and so the rest has been rolled back: run it again")
)

// sessionID tells a session from those of other keys and tenants.
type sessionID struct {
	key, tenant, name string
}

// sessionRegistry is what a server knows of the sessions of all its sockets. A driver may open a new socket and go on with
// its session, unaware that its earlier writes are gone. The server may not have seen the old socket close yet.
type sessionRegistry struct {
	mu        sync.Mutex
	counts    map[string]int // by tenant
	newest    map[sessionID]*session
	abandoned []sessionID
}

// add counts a new session, and marks it if it goes on from one that has writes.
func (r *sessionRegistry) add(s *session) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts[s.id.tenant] >= maxTenantSessions {
		return fault.Overloaded.Errorf("the tenant has the limit of %d sessions open: close some", maxTenantSessions)
	}
	if r.counts == nil {
		r.counts, r.newest = map[string]int{}, map[sessionID]*session{}
	}
	at, before := slices.Index(r.abandoned, s.id), r.newest[s.id]
	if at >= 0 {
		r.abandoned = slices.Delete(r.abandoned, at, at+1)
	}
	if at >= 0 || before != nil && before.socket != s.socket && before.wrote.Load() {
		s.lost = errAbandoned
		s.wrote.Store(true)
	}
	r.counts[s.id.tenant]++
	r.newest[s.id] = s
	return nil
}

func (r *sessionRegistry) remove(s *session, abandoned bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[s.id.tenant]--
	if r.counts[s.id.tenant] == 0 {
		delete(r.counts, s.id.tenant)
	}
	if r.newest[s.id] != s {
		return
	}
	delete(r.newest, s.id)
	if abandoned && s.wrote.Load() {
		r.abandoned = append(r.abandoned[max(0, len(r.abandoned)+1-maxAbandoned):], s.id)
	}
}

// session is a series of transactions on one socket.
type session struct {
	socket *socket
	id     sessionID
	// last is closed once the last request so far has been answered. It is the socket's reader's.
	last chan struct{}

	mu   sync.Mutex // between a request and the timer
	tx   *dispatch.GremlinSession
	idle *time.Timer
	// begun is whether a transaction is under way, and wrote whether it may have written.
	begun bool
	wrote atomic.Bool
	// lost, unless nil, is why the transaction cannot commit.
	lost error
}

// turn is a request's place in its session. The zero turn is that of a request without one.
type turn struct {
	session    *session
	after, own chan struct{}
}

func (t turn) wait() {
	if t.after != nil {
		<-t.after
	}
}

func (t turn) pass() {
	if t.own != nil {
		close(t.own)
	}
}

// takeTurn puts a request after the others of its session, which it opens if need be.
func (s *socket) takeTurn(ctx context.Context, r *request) (turn, error) {
	in := s.sessions[r.session]
	if r.session == "" || in == nil && r.op == opClose {
		return turn{}, nil
	}
	key, err := dispatch.Key(ctx)
	if err != nil {
		return turn{}, err
	}
	switch id := (sessionID{key.ID, r.tenant, r.session}); {
	case in == nil && len(s.sessions) >= maxSocketSessions:
		return turn{}, fault.Overloaded.Errorf("the socket has the limit of %d sessions open: close some", maxSocketSessions)
	case in == nil:
		if err := dispatch.May(ctx, Call.Role, r.tenant); err != nil { // or a key could use up another tenant's sessions
			return turn{}, err
		}
		in = &session{socket: s, id: id}
		if err := s.registry.add(in); err != nil {
			return turn{}, err
		}
		s.sessions[r.session] = in
		s.descriptor.Begin()
	case in.id.key != id.key:
		return turn{}, fault.Forbidden.Errorf("the session was opened before the socket had its key: open another")
	case in.id.tenant != id.tenant && r.op != opClose:
		return turn{}, fault.Invalid.Errorf("the session is on the tenant %s: open another for %s",
			fault.Quote(in.id.tenant), fault.Quote(id.tenant))
	}
	t := turn{session: in, after: in.last, own: make(chan struct{})}
	in.last = t.own
	if r.op == opClose {
		delete(s.sessions, r.session)
	}
	return t, nil
}

// endsTransaction reports whether a statement is g.tx().commit() or g.tx().rollback().
func endsTransaction(statement gtype.Value) bool {
	return alone(statement).Commits() || alone(statement).RollsBack()
}

func alone(statement gtype.Value) gremlin.Request {
	return gremlin.Request{Script: gtype.Script{statement}}
}

func (s *session) run(ctx context.Context, out *results) (token tao.Token, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkLost(out.Script, out.managed); err != nil {
		return token, s.socket.dispatcher.Unread(ctx, s.id.tenant, err)
	}
	if out.managed && !s.begun {
		return s.socket.dispatcher.Gremlin(ctx, out.Request, nil, out.add)
	}
	if s.tx == nil {
		s.tx = s.socket.dispatcher.NewGremlinSession()
	}
	token, err = s.runIn(ctx, out.Request, out.add)
	if out.managed && err == nil {
		var committed tao.Token
		commit := &gtype.Bytecode{Source: []gtype.Instruction{gtype.NewInstruction("tx", gtype.String("commit"))}}
		committed, err = s.runIn(ctx, alone(commit), out.add)
		token = token.Merge(committed)
	}
	if out.managed {
		s.rollBack()
	}
	s.startIdling()
	return token, err
}

// checkLost keeps a transaction that has lost a part from committing the rest. One that lost writes by being idle can
// only be ended.
func (s *session) checkLost(script gtype.Script, managed bool) error {
	lost := s.lost
	if lost == nil {
		return nil
	}
	switch first := slices.IndexFunc(script, endsTransaction); {
	case first >= 0 || managed:
		s.rollBack()
		s.lost = nil
		if first < 0 || alone(script[first]).Commits() {
			return lost
		}
	case s.wrote.Load() && errors.Is(lost, errIdle):
		return lost
	}
	return nil
}

func (s *session) runIn(ctx context.Context, r gremlin.Request, sink gremlin.Sink) (tao.Token, error) {
	token, err := s.tx.Run(ctx, r, sink)
	ended := err == nil || len(r.Script) == 1 && errors.Is(err, fault.Conflict)
	for _, statement := range r.Script {
		if !endsTransaction(statement) {
			s.begun = true
			s.wrote.Store(s.wrote.Load() || alone(statement).Writes())
		} else if ended {
			s.begun = false
			s.wrote.Store(false)
		}
	}
	return token, err
}

func (s *session) startIdling() {
	s.stopIdling()
	if !s.begun {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(s.socket.timeouts.Session, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.idle == timer { // or else a request came in time
			s.discard()
			s.lost = errIdle
		}
	})
	s.idle = timer
}

func (s *session) stopIdling() {
	if s.idle != nil {
		s.idle.Stop()
	}
	s.idle = nil
}

func (s *session) rollBack() {
	s.discard()
	s.wrote.Store(false)
}

// discard is rollBack that the client does not know of.
func (s *session) discard() {
	s.stopIdling()
	if s.tx != nil {
		s.tx.Close()
	}
	s.tx, s.begun = nil, false
}

// close ends a session, which may be nil, at its client's word.
func (s *session) close() {
	if s != nil {
		s.end(false)
	}
}

// abandon ends a session whose socket has gone.
func (s *session) abandon() { s.end(true) }

func (s *session) end(abandoned bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discard()
	s.socket.registry.remove(s, abandoned)
	s.socket.descriptor.End()
}
