package forward

import (
	"context"
	"encoding/binary"
	"sync/atomic"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// Handler runs the requests of one stream.
type Handler interface {
	Lease(ctx context.Context, tenantName string) *memory.Lease
	Run(context.Context, Request, gremlin.Sink) (tao.Token, error)
	// Holds reports whether the session has state, which the end of the stream would lose.
	Holds() bool
}

var errStopping = fault.Unavailable.Errorf("the server is stopping")

// Serve answers a stream until it ends. Once stopping is closed it starts no request, so an error says that none was left half done.
func Serve(ctx context.Context, conn stream.Conn, h Handler, stopping <-chan struct{}) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	requests := make(chan *answer)
	go func() {
		defer cancel()
		receive(ctx, conn, requests)
	}()
	for {
		select {
		case a := <-requests:
			err := a.run(h)
			a.cancel()
			if conn.Send(end{held: h.Holds(), err: err}.encode()) != nil {
				return nil // the caller has gone
			}
		case <-ctx.Done():
			return nil
		case <-stopping:
			return errStopping
		}
	}
}

func receive(ctx context.Context, conn stream.Conn, requests chan<- *answer) {
	var current *answer
	for {
		frame, err := conn.Recv()
		switch {
		case err != nil || len(frame) == 0:
			return
		case frame[0] == requestFrame:
			current = &answer{conn: conn, request: frame, credited: make(chan struct{}, 1)}
			current.ctx, current.cancel = context.WithCancel(ctx)
			select {
			case requests <- current:
			case <-ctx.Done():
				return
			}
		case frame[0] == cancelFrame && current != nil:
			current.cancel()
		case frame[0] == creditFrame && current != nil:
			used, _ := binary.Uvarint(frame[1:])
			current.credit(used)
		default:
			return
		}
	}
}

// answer is the server's side of one request.
type answer struct {
	ctx     context.Context
	cancel  context.CancelFunc
	conn    stream.Conn
	request []byte

	sent     uint64
	used     atomic.Uint64
	credited chan struct{}
}

func (a *answer) run(h Handler) error {
	name := tenantIn(a.request)
	lease := h.Lease(a.ctx, name)
	defer lease.Close()
	ctx := memory.With(tenant.With(a.ctx, name), lease)
	r, err := decodeRequest(ctx, a.request)
	if err != nil {
		return err
	}
	r.Committed = func(t tao.Token) {
		_ = a.conn.Send(appendToken([]byte{committedFrame}, t)) // if this fails, so does the end
	}
	_, err = h.Run(ctx, r, a.send)
	return err
}

func (a *answer) credit(used uint64) {
	a.used.Store(used)
	select {
	case a.credited <- struct{}{}:
	default:
	}
}

func (a *answer) send(batch []gtype.Traverser) error {
	for a.sent >= a.used.Load()+window {
		select {
		case <-a.credited:
		case <-a.ctx.Done():
			return a.ctx.Err()
		}
	}
	frame, err := encodeResults(batch)
	if err != nil {
		return err
	}
	a.sent += uint64(len(frame))
	if a.conn.Send(frame) != nil {
		return fault.Unavailable.Errorf("the server that passed the request on has gone")
	}
	return nil
}
