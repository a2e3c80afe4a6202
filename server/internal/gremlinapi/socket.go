package gremlinapi

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/google/uuid"

	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/fdlimit"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

const (
	// maxRunning requests of a socket run at once. It is read until maxInFlight are unanswered, and then the client waits.
	maxRunning, maxInFlight = 32, 256
	// probeInterval is how often a socket that is not being read is pinged, to learn if its client has gone.
	probeInterval = 500 * time.Millisecond
	// closeTimeout is how long a client has to answer the closing of its socket.
	closeTimeout = time.Second
	// slowestBytes is the rate a second that a large message is allowed, beside Timeouts.Stall.
	slowestBytes = 256 << 10
)

var errStopping = fault.Unavailable.Errorf("the server is stopping: send the request again")

// socket is one client's WebSocket. One goroutine reads it, and starts another for each request.
type socket struct {
	*Handler
	conn       *websocket.Conn
	descriptor *fdlimit.Conn
	driver     driver
	urlTenant  string
	// open ends with the socket, and closes it.
	open   context.Context
	cancel context.CancelFunc

	// These are the reader's alone. caller is open, with the key.
	caller   context.Context
	login    login
	sessions map[string]*session

	requests          group
	inFlight, running chan struct{}
	writing           sync.Mutex
}

// ServeSocket upgrades a request, whose context has its caller, and serves the socket until that closes. urlTenant may be empty.
func (h *Handler) ServeSocket(w http.ResponseWriter, r *http.Request, urlTenant string) error {
	hasKey := r.Header.Get("Authorization") != ""
	if _, err := dispatch.Key(r.Context()); err != nil && hasKey {
		return err
	}
	if !h.sockets.enter() {
		return errStopping
	}
	defer h.sockets.leave()
	// Compression stays off: it would take about a megabyte for each socket, and let a small message stand for a huge one.
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil //nolint:nilerr // Accept has answered
	}
	conn.SetReadLimit(-1) // so that a message past our own limit gets an answer
	s := &socket{
		Handler: h, conn: conn, driver: driverOfSocket(r.UserAgent()), urlTenant: urlTenant, sessions: map[string]*session{},
		inFlight: make(chan struct{}, maxInFlight), running: make(chan struct{}, maxRunning),
	}
	s.open, s.cancel = context.WithCancel(context.WithoutCancel(r.Context()))
	s.caller, s.login = s.open, login{hasKey: hasKey, address: r.RemoteAddr}

	// As with any idle connection, it may be closed to make room for a new one.
	addr, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	s.descriptor = fdlimit.ConnAt(addr)
	s.descriptor.End()
	defer s.descriptor.Begin()
	s.serve()
	return nil
}

func (s *socket) serve() {
	defer context.AfterFunc(s.alive, s.cancel)()
	defer context.AfterFunc(s.stopping, func() {
		s.requests.closeAndWait()
		s.close(websocket.StatusGoingAway, "the server is stopping")
	})()
	defer func() {
		s.cancel()
		_ = s.conn.CloseNow() // fails only if it is closed already
		s.requests.closeAndWait()
		s.login.end()
		for _, session := range s.sessions {
			session.abandon()
		}
	}()
	_ = s.checkKey() // which starts the clock for a client without one
	for {
		kind, body, err := s.conn.Reader(s.open)
		if err != nil {
			return
		}
		s.receive(&incoming{replyTo: replyTo{kind: kind}, rest: body})
	}
}

func (s *socket) close(status websocket.StatusCode, reason string) {
	defer time.AfterFunc(closeTimeout, s.cancel).Stop()
	_ = s.conn.Close(status, reason) // either way, it is closed
}

func (s *socket) receive(in *incoming) {
	if err := s.checkKey(); errors.Is(err, fault.Unauthenticated) && !s.login.hasKey {
		s.receiveAnonymous(in)
	} else if err != nil {
		s.refuseUnread(in, s.dispatcher.Metrics.Failed(err))
	} else {
		s.start(in)
	}
}

// start reads a request, and runs it in a goroutine.
func (s *socket) start(in *incoming) {
	if !s.awaitRoom() {
		return
	}
	own := Tenant(s.caller, s.urlTenant)
	lease := s.dispatcher.Lease(s.caller, own)
	ctx := memory.With(tenant.With(s.caller, own), lease)
	s.descriptor.Begin()
	end := func() {
		lease.Close()
		s.descriptor.End()
		<-s.inFlight
	}
	r, err := s.readRequest(ctx, in)
	if err == nil && !s.requests.enter() {
		err = errStopping
	}
	if err != nil {
		end()
		s.refuseUnread(in, s.dispatcher.Unread(ctx, own, err))
		return
	}
	to := in.replyTo
	turn, err := s.takeTurn(ctx, r)
	s.workers.Go(func() {
		defer s.requests.leave()
		defer end()
		if err != nil {
			s.refuse(to, s.dispatcher.Unread(ctx, r.tenant, err))
			return
		}
		turn.wait()
		defer turn.pass()
		s.answer(ctx, to, r, turn.session)
	})
}

// awaitRoom waits until the socket may have another request, and reports false if it has closed.
func (s *socket) awaitRoom() bool {
	select {
	case s.inFlight <- struct{}{}:
		return true
	default:
	}
	probes := time.NewTicker(probeInterval)
	defer probes.Stop()
	for {
		select {
		case s.inFlight <- struct{}{}:
			return true
		case <-s.open.Done():
			return false
		case <-probes.C:
			go s.probe()
		}
	}
}

// probe closes the socket if it cannot be written to. Nobody is reading, so there is no pong to wait for.
func (s *socket) probe() {
	ctx, cancel := context.WithTimeout(s.open, s.timeouts.Stall)
	defer cancel()
	if _, broken := errors.AsType[*net.OpError](s.conn.Ping(ctx)); broken {
		s.cancel()
	}
}

type replyBuffers struct{ batch, frame []byte }

var replyPool = sync.Pool{New: func() any { return new(replyBuffers) }}

func (s *socket) answer(ctx context.Context, to replyTo, r *request, in *session) {
	out := &results{request: r, writer: to.format.writer(r.driver)}
	b := replyPool.Get().(*replyBuffers)
	frame := b.frame
	out.batch.Bytes = b.batch[:0]
	defer func() {
		if cap(frame)+cap(out.batch.Bytes) <= 4*batchBytes {
			b.frame, b.batch = frame, out.batch.Bytes
			replyPool.Put(b)
		}
	}()
	send := func(response message.Response, batch *message.Batch) (err error) {
		response.ID = to.id
		if frame, err = out.writer.AppendResponse(frame[:0], response, batch); err != nil {
			return err
		}
		return s.write(to.kind, frame)
	}
	out.send = func(batch *message.Batch) error { return send(message.Response{Status: message.Partial}, batch) }

	s.running <- struct{}{}
	defer func() { <-s.running }()
	var token tao.Token
	err := ctx.Err()
	if r.op == opClose {
		in.close()
	} else if err == nil {
		var release func()
		out.ctx, release, err = s.prepare(ctx, r)
		defer release()
		if err == nil && in != nil {
			token, err = in.run(out.ctx, out)
		} else if err == nil {
			token, err = s.dispatcher.Gremlin(out.ctx, r.Request, nil, out.add)
		}
	}
	last, batch := outcome(token, err), &out.batch
	if err != nil {
		batch = nil
	} else if batch.Count == 0 {
		last.Status, batch = message.NoContent, nil
	}
	_ = send(last, batch) // fails only if the client has gone
}

// replyTo is how to answer a request: in a message of its own kind and format.
type replyTo struct {
	id     uuid.NullUUID
	kind   websocket.MessageType
	format format
}

func (s *socket) refuse(to replyTo, err error) { s.respond(to, outcome(tao.Token{}, err)) }

// respond sends a response without results.
func (s *socket) respond(to replyTo, r message.Response) {
	r.ID = to.id
	if frame, err := to.format.writer(s.driver).AppendResponse(nil, r, nil); err == nil {
		_ = s.write(to.kind, frame) // fails only if the client has gone
	}
}

var errGone = fault.Unavailable.Errorf("the client has gone")

// write waits for the client to take a message, and so holds the traversal back. It closes the socket of one that stalls.
func (s *socket) write(kind websocket.MessageType, frame []byte) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	defer time.AfterFunc(s.timeouts.Stall+time.Duration(len(frame)/slowestBytes)*time.Second, s.cancel).Stop()
	if s.conn.Write(s.open, kind, frame) != nil {
		s.cancel()
		return errGone
	}
	return nil
}
