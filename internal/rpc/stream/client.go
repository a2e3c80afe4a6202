package stream

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao/op"
)

const (
	// attempts bounds the streams on which one request is tried.
	attempts = 3
	// openTimeout is for a server that accepts a connection and never answers.
	openTimeout = 10 * time.Second
)

var errClosed = fault.Unavailable.Errorf("the client is closed")

// Client runs requests on a stream, which it opens on first use and again when it breaks.
// It implements op.Runner.
type Client struct {
	open    func(context.Context) (ClientConn, error)
	ctx     context.Context // ends with Close
	cancel  context.CancelFunc
	session atomic.Pointer[session]
	opening singleflight.Group
}

// NewClient returns a client of the streams that open gives. A stream must end when the
// context that it was opened with does.
func NewClient(open func(ctx context.Context) (ClientConn, error)) *Client {
	ctx, cancel := context.WithCancel(context.Background())
	return &Client{open: open, ctx: ctx, cancel: cancel}
}

// Close ends the stream. Requests under way fail.
func (c *Client) Close() { c.cancel() }

// Run implements op.Runner. It tries again only what is safe to repeat: reads, writes with a
// request id, and writes that never left.
func (c *Client) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	if err := r.Check(); err != nil {
		return err
	}
	writes := r.Writes()
	var unknown error // set once a write may have happened
	for attempt := 1; ; attempt++ {
		sent := c.send(ctx, awaited, r)
		if sent.session == nil {
			return broken{cmp.Or(unknown, sent.err)}
		}
		body, err := sent.await(ctx)
		if err == nil {
			var d decoder
			return KeepUnknown(unknown, r, results, d.Reply(body, results))
		}
		if _, safe := errors.AsType[notSent](err); writes && !safe {
			unknown = fault.OutcomeUnknown.Errorf("no reply came to a write, which may or may not have happened: %w", err)
			if !r.Repeatable() {
				return broken{unknown}
			}
		}
		if ctx.Err() != nil {
			return cmp.Or(unknown, ctx.Err())
		}
		if attempt == attempts {
			return broken{cmp.Or(unknown, fault.Unavailable.Errorf("the connection to the server keeps breaking: %w", err))}
		}
	}
}

// broken is a failure to reach the server, as against one that the server reported.
type broken struct{ error }

func (b broken) Unwrap() error { return b.error }

// Broke reports whether err is such a failure.
func Broke(err error) bool {
	_, ok := err.(broken) //nolint:errorlint // only this package's own errors count
	return ok
}

// Send is the first half of running a request once. The caller must go on to Receive.
func (c *Client) Send(ctx context.Context, r *op.Request) Sent { return c.send(ctx, prompt, r) }

func (c *Client) send(ctx context.Context, u urgency, r *op.Request) Sent {
	s, err := c.current(ctx)
	if err != nil {
		return Sent{err: err}
	}
	return s.request(ctx, u, r)
}

// Free reports whether the stream is open and has room, so that sending would not block.
func (c *Client) Free() bool {
	s := c.session.Load()
	return s != nil && !s.over.Load() && s.outbox.hasRoom()
}

// Receive waits for the reply to a request that only reads.
func (s Sent) Receive(ctx context.Context, results []op.Result) error {
	if s.session == nil {
		return broken{s.err}
	}
	body, err := s.await(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), error(broken{fault.Unavailable.Errorf("%w", err)}))
	}
	var d decoder
	return d.Reply(body, results)
}

// KeepUnknown keeps a repeated write that could not be run from saying that nothing happened.
func KeepUnknown(unknown error, r *op.Request, results []op.Result, err error) error {
	notRun := func(err error) bool {
		if unknown == nil || err == nil {
			return false
		}
		code := fault.CodeOf(err) // which covers the end of a context
		return code == fault.Unavailable || code == fault.Overloaded
	}
	for i := 0; unknown != nil && i < len(results); i++ {
		if r.Calls[i].Kind.Writes() && notRun(results[i].Err) {
			results[i].Err = unknown
		}
	}
	if notRun(err) {
		return unknown
	}
	return err
}

func (c *Client) current(ctx context.Context) (*session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if c.ctx.Err() != nil {
		return nil, errClosed
	}
	if s := c.session.Load(); s != nil && !s.over.Load() {
		return s, nil
	}
	select {
	case r := <-c.opening.DoChan("", func() (any, error) { return c.reopen() }):
		if r.Err != nil {
			return nil, r.Err
		}
		return r.Val.(*session), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Client) reopen() (*session, error) {
	if s := c.session.Load(); s != nil && !s.over.Load() {
		return s, nil
	}
	ctx, cancel := context.WithCancel(c.ctx)
	timer := time.AfterFunc(openTimeout, cancel)
	s, err := openSession(ctx, cancel, c.open)
	inTime := timer.Stop()
	if err != nil {
		cancel()
		if !inTime {
			return nil, fault.Unavailable.Errorf("the server did not answer within %v", openTimeout)
		}
		if _, coded := errors.AsType[fault.Code](err); !coded {
			return nil, fault.Unavailable.Errorf("the server did not take the stream: %w", err)
		}
		return nil, err
	}
	c.session.Store(s)
	return s, nil
}
