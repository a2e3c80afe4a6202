package stream

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/op"
	"github.com/taograph/taograph/kcv"
)

const (
	// attempts bounds the streams on which one request is tried.
	attempts = 3
	// openTimeout is for a server that accepts a connection and never answers.
	openTimeout = 10 * time.Second
)

var errClosed = fault.Unavailable.Errorf("the client is closed")

// Client runs requests on a stream, which it opens on first use and again when it breaks.
// It adds the token of its own writes to its reads. It implements op.Runner.
type Client struct {
	open    func(context.Context) (ClientConn, error)
	ctx     context.Context // ends with Close
	cancel  context.CancelFunc
	session atomic.Pointer[session]
	opening singleflight.Group

	mu     sync.RWMutex
	tokens map[string]kcv.Token // by tenant
}

// NewClient returns a client of the streams that open gives. A stream must end when the
// context that it was opened with does.
func NewClient(open func(ctx context.Context) (ClientConn, error)) *Client {
	ctx, cancel := context.WithCancel(context.Background())
	return &Client{open: open, ctx: ctx, cancel: cancel, tokens: map[string]kcv.Token{}}
}

// Close ends the stream. Requests under way fail.
func (c *Client) Close() { c.cancel() }

// Run implements op.Runner. It tries again only what is safe to repeat: reads, and writes that
// never left.
func (c *Client) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	if err := r.Check(); err != nil {
		return err
	}
	writes := r.Writes()
	var own kcv.Token
	if !writes || r.Reads() {
		c.mu.RLock()
		own = c.tokens[r.Tenant]
		c.mu.RUnlock()
	}
	for attempt := 1; ; attempt++ {
		s, err := c.current(ctx)
		if err != nil {
			return err
		}
		body, err := s.exchange(ctx, func(b []byte) []byte { return op.AppendRequest(b, r, own) })
		if err == nil {
			var d op.Decoder
			err = d.Reply(body, results)
			if writes || err != nil {
				c.remember(r.Tenant, results, err)
			}
			return err
		}
		if _, safe := errors.AsType[notSent](err); writes && !safe {
			return fault.OutcomeUnknown.Errorf("no reply came to a write, which may or may not have happened: %w", err)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if attempt == attempts {
			return fault.Unavailable.Errorf("the connection to the server keeps breaking: %w", err)
		}
	}
}

// remember keeps the tokens of writes. Lost history is reported once: keeping its token would
// fail every later read.
func (c *Client) remember(tenant string, results []op.Result, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(err, fault.TokenLost) {
		delete(c.tokens, tenant)
	}
	own := c.tokens[tenant]
	for i := range results {
		if t := results[i].Token; err == nil && !t.IsZero() && t != own {
			own = own.Merge(t)
			c.tokens[tenant] = own
		}
	}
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
	patience := time.AfterFunc(openTimeout, cancel)
	s, err := openSession(ctx, cancel, c.open)
	if inTime := patience.Stop(); err != nil {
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
