package forward

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// cancelTimeout is how long a request that has been cancelled waits to hear whether it committed, and that its session lasts.
const cancelTimeout = 2 * time.Second

// Stream is the caller's end of one. Its caller runs one request at a time.
type Stream struct {
	to    grpc.ClientConnInterface
	ctx   context.Context
	close context.CancelFunc

	sending sync.Mutex
	conn    stream.Conn // nil before the first request
	held    bool
	broke   bool
}

// NewStream returns a stream that opens on first use, and must be closed.
func NewStream(to grpc.ClientConnInterface) *Stream {
	s := &Stream{to: to}
	s.ctx, s.close = context.WithCancel(context.Background())
	return s
}

// Close ends the stream, which rolls back its session.
func (s *Stream) Close() { s.close() }

// Holds is that of the server's Handler, as of the last request.
func (s *Stream) Holds() bool { return s.held }

// Broke reports whether the server was lost, and any session with it. Unless the request failed with
// fault.OutcomeUnknown, it committed nothing.
func (s *Stream) Broke() bool { return s.broke }

// Run runs a request on the server.
func (s *Stream) Run(ctx context.Context, r Request, sink gremlin.Sink) (tao.Token, error) {
	frame, err := encodeRequest(tenant.From(ctx), r)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return tao.Token{}, err
	}
	x := &exchange{Stream: s, request: r, sink: sink}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	defer x.cancel(nil)

	ended := make(chan struct{})
	var watching sync.WaitGroup
	defer watching.Wait() // or its cancel might reach the next request
	defer close(ended)
	s.sending.Lock()
	watching.Go(func() { x.watch(ended) })
	x.sent, err = s.start(frame)
	s.sending.Unlock()
	if err != nil {
		s.broke = true
		return tao.Token{}, cmp.Or(ctx.Err(), fault.Unavailable.Errorf("the server that runs Gremlin cannot be reached: try again"))
	}
	err = x.receive()
	return x.token, err
}

func (s *Stream) start(request []byte) (sent bool, _ error) {
	if s.conn == nil {
		both := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
		messages, err := s.to.NewStream(s.ctx, both, "/"+wire.PeerService+"/"+Method)
		if err != nil {
			return false, err
		}
		s.conn = wire.NewConn(messages)
	}
	return s.conn.Send(request) == nil, nil // if this fails, receiving says why
}

func (s *Stream) send(frame []byte) {
	s.sending.Lock()
	defer s.sending.Unlock()
	if s.conn != nil {
		_ = s.conn.Send(frame) // if this fails, receiving says why
	}
}

// exchange is the caller's side of one request. Its context also ends when the results can no longer be used.
type exchange struct {
	*Stream
	ctx     context.Context
	cancel  context.CancelCauseFunc
	request Request
	sink    gremlin.Sink

	sent           bool
	refused        bool // whether this end has turned results away
	token          tao.Token
	used, credited uint64
}

func (x *exchange) commits() bool {
	if x.request.Session {
		return x.request.Commits()
	}
	return x.request.Writes()
}

// watch passes a cancellation on.
func (x *exchange) watch(ended <-chan struct{}) {
	select {
	case <-ended:
		return
	case <-x.ctx.Done():
	}
	if !x.request.Session && !x.commits() {
		x.Close()
		return
	}
	defer time.AfterFunc(cancelTimeout, x.Close).Stop()
	x.send([]byte{cancelFrame})
	<-ended
}

func (x *exchange) receive() error {
	for {
		frame, err := x.conn.Recv()
		if err != nil {
			return x.broken(err)
		}
		kind := byte(0)
		if len(frame) > 0 {
			kind = frame[0]
		}
		switch kind {
		case committedFrame:
			in := enc.NewReader(enc.Freeze(frame[1:]))
			token := readToken(&in)
			if !in.Done() {
				return x.broken(errDamaged)
			}
			x.token = x.token.Merge(token)
			x.request.Acknowledge(token)
		case resultsFrame:
			x.deliver(frame)
		default:
			e, ok := decodeEnd(frame)
			if !ok || kind != endFrame {
				return x.broken(errDamaged)
			}
			x.held = e.held
			if x.ctx.Err() == nil || errors.Is(e.err, fault.OutcomeUnknown) {
				return e.err
			}
			if e.err == nil && e.held && x.request.Writes() { // a request that fails must leave nothing in its transaction
				x.Close()
				x.broke = true
			}
			return context.Cause(x.ctx)
		}
	}
}

func (x *exchange) deliver(frame []byte) {
	if x.ctx.Err() != nil {
		return
	}
	lease := memory.From(x.ctx).Sibling()
	defer lease.Close()
	lease.Force(len(frame))
	batch, err := decodeResults(memory.With(x.ctx, lease), frame)
	if err == nil {
		err = x.sink(batch)
	}
	if err != nil {
		x.refused = true
		x.cancel(err)
		return
	}
	x.used += uint64(len(frame))
	if x.used-x.credited >= creditStep {
		x.credited = x.used
		x.send(binary.AppendUvarint([]byte{creditFrame}, x.used))
	}
}

// broken explains the end of the stream.
func (x *exchange) broken(err error) error {
	x.Close()
	x.broke = x.request.Session || !x.refused
	if refusal := wire.FromStatus(err); refusal != nil {
		return refusal
	}
	cause := cmp.Or(context.Cause(x.ctx),
		fault.Unavailable.Errorf("the connection to the server that ran the traversal broke: %s", status.Convert(err).Message()))
	if x.sent && x.commits() && x.token.IsZero() {
		return fault.OutcomeUnknown.Errorf("no reply came to a write, which may or may not have happened: %w", cause)
	}
	return cause
}
