package route

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/tao/op"
)

// Link is the way to one cache node. It pings the node itself, so a node that is dead, frozen or cut
// off from here is passed over whatever Redis says, and whether or not Redis is there.
type Link struct {
	member Member // but for Draining, Adrift and Zone, which change
	seed   uint64
	conn   *link.Conn // nil for this process
	router *Router

	// These are guarded by router.mu.
	zone    string
	failure error

	up, adrift atomic.Bool
	session    atomic.Pointer[session]
	stop       context.CancelFunc
	pinging    sync.WaitGroup
	confirmed  sync.Map // of *atomic.Uint64, by *writes
}

// session is a stream to the node. It ends when the node falls silent, which fails the calls that wait for it.
type session struct {
	ctx    context.Context
	end    context.CancelFunc
	stream *stream.Client
}

// Member describes the node.
func (l *Link) Member() Member { return l.member }

// Up reports whether the node answered its last ping.
func (l *Link) Up() bool { return l.up.Load() }

// Failure says why the node is not up.
func (l *Link) Failure() error {
	l.router.mu.Lock()
	defer l.router.mu.Unlock()
	return cmp.Or(l.failure, fault.Unavailable.Errorf("it has not answered yet"))
}

// Local reports whether the node is this process.
func (l *Link) Local() bool { return l.conn == nil }

// renew starts a session, and ends the one before.
func (l *Link) renew() {
	s := &session{stream: stream.NewClient(l.conn.OpenStream)}
	s.ctx, s.end = context.WithCancel(context.Background())
	context.AfterFunc(s.ctx, s.stream.Close)
	if old := l.session.Swap(s); old != nil {
		old.end()
	}
}

// Beat is the time between a node's heartbeats. It is capped, so that a long lease does not delay changes of membership.
func Beat(lease time.Duration) time.Duration { return min(lease/8, 250*time.Millisecond) }

func (l *Link) ping(ctx context.Context, lease time.Duration) {
	for ctx.Err() == nil {
		pingCtx, cancel := context.WithTimeout(ctx, lease*3/4)
		start := time.Now()
		_, err := l.conn.Ask(pingCtx, peer.Ping, nil)
		cancel()
		// A ping that is very late says that this process was frozen, and nothing of the other.
		if time.Since(start) > lease*5/4 {
			continue
		}
		// Only silence ends a session. A node that refuses the ping may be finishing its last calls.
		l.set(err)
		if errors.Is(err, context.DeadlineExceeded) {
			l.renew()
		}
		select {
		case <-time.After(Beat(lease)):
		case <-ctx.Done():
		}
	}
}

// set returns once the routes have the link's state, even if another caller was first to change it.
func (l *Link) set(failure error) {
	l.router.mu.Lock()
	defer l.router.mu.Unlock()
	l.failure = failure
	if l.up.Swap(failure == nil) != (failure == nil) {
		l.router.changed(l, failure)
	}
}

func (l *Link) close() {
	if l.conn != nil {
		l.stop()
		l.pinging.Wait()
		l.session.Load().end()
		l.conn.Close()
	}
}

// run runs a request on the node.
func (l *Link) run(ctx context.Context, req *op.Request, results []op.Result) error {
	if l.Local() {
		return l.router.Local.Run(ctx, req, results)
	}
	return l.session.Load().stream.Run(ctx, req, results)
}

// While runs fn with a context that also ends if the node falls silent.
func (l *Link) While(ctx context.Context, fn func(context.Context) error) error {
	bound, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.session.Load().ctx, cancel)()
	err := fn(bound)
	if err != nil && bound.Err() != nil && ctx.Err() == nil && !errors.Is(err, fault.OutcomeUnknown) {
		return fault.Unavailable.Errorf("the node %s stopped answering: try again", l.member.Addr)
	}
	return err
}

// Ask implements peer.Node.
func (l *Link) Ask(ctx context.Context, kind peer.Kind, body []byte) (reply []byte, err error) {
	err = l.While(ctx, func(ctx context.Context) (err error) {
		reply, err = l.conn.Ask(ctx, kind, body)
		return err
	})
	return reply, err
}
