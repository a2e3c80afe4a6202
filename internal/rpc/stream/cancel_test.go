package stream

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao/op"
)

// stuck hands out the context of each request, and works until that ends.
type stuck chan context.Context

func (stuck) Try(r *op.Request, _ []op.Result) (bool, error) { return r.Tenant == "cached", nil }

func (s stuck) Run(ctx context.Context, _ *op.Request, _ []op.Result) error {
	s <- ctx
	<-ctx.Done()
	return ctx.Err()
}

func clientOf(t *testing.T, h Handler) *Client {
	c := NewClient(func(ctx context.Context) (ClientConn, error) {
		up, down := make(chan []byte), make(chan []byte)
		go func() { _ = Serve(ctx, end{ctx, up, down, func() {}}, h, unwatched{}, nil) }()
		return end{ctx, down, up, func() {}}, nil
	})
	t.Cleanup(c.Close)
	require.NoError(t, c.Run(t.Context(), &op.Request{Tenant: "cached"}, nil))
	return c
}

// forwarder is a relay that takes part in no round.
type forwarder struct{ *Client }

func (forwarder) Try(*op.Request, []op.Result) (bool, error) { return false, nil }

func startCall(ctx context.Context, c *Client, kind *op.Kind) chan error {
	done := make(chan error, 1)
	go func() { done <- c.Run(ctx, &op.Request{Calls: []op.Call{{Kind: kind}}}, make([]op.Result, 1)) }()
	return done
}

func eachPath(t *testing.T, test func(*testing.T, *Client, stuck)) {
	for name, path := range map[string]func(*testing.T, *Client) *Client{
		"straight":  func(_ *testing.T, c *Client) *Client { return c },
		"forwarded": func(t *testing.T, c *Client) *Client { return clientOf(t, forwarder{c}) },
		"relayed":   func(t *testing.T, c *Client) *Client { return clientOf(t, relay{c}) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := make(stuck)
				test(t, path(t, clientOf(t, server)), server)
			})
		})
	}
}

func TestACancellationEndsTheServersWork(t *testing.T) {
	eachPath(t, func(t *testing.T, c *Client, server stuck) {
		startCall(t.Context(), c, calls.Named("assoc_count").Kind)
		other := <-server
		for kind, want := range map[*op.Kind]fault.Code{calls.Named("assoc_count").Kind: fault.Unavailable, calls.Named("assoc_add").Kind: fault.OutcomeUnknown} {
			ctx, cancel := context.WithCancel(t.Context())
			done := startCall(ctx, c, kind)
			work := <-server
			cancel()
			<-work.Done()
			err := <-done
			assert.ErrorIs(t, err, context.Canceled)
			assert.Equal(t, want, fault.CodeOf(err))
		}
		assert.NoError(t, other.Err())
	})
}

func TestADeadlineReachesTheServersWork(t *testing.T) {
	eachPath(t, func(t *testing.T, c *Client, server stuck) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		done := startCall(ctx, c, calls.Named("assoc_add").Kind)
		got, _ := (<-server).Deadline()
		want, _ := ctx.Deadline()
		assert.Equal(t, want, got)
		err := <-done
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, fault.OutcomeUnknown, fault.CodeOf(err))
	})
}

// late has a deadline that the server notices before the client does.
type late struct {
	context.Context
	deadline time.Time
}

func (l late) Deadline() (time.Time, bool) { return l.deadline, true }

func TestAWriteThatTimesOutOnTheServerIsNotSafeToRetry(t *testing.T) {
	eachPath(t, func(t *testing.T, c *Client, server stuck) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		done := startCall(late{ctx, time.Now().Add(time.Second)}, c, calls.Named("assoc_add").Kind)
		work := <-server
		<-work.Done()
		assert.Equal(t, fault.OutcomeUnknown, fault.CodeOf(<-done))
	})
}

func TestARequestIsCancelledWhileItWaitsForItsRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := make(stuck, 1)
		far := clientOf(t, server)
		s := clientOf(t, relay{far}).session.Load()
		sent := s.request(t.Context(), held, &op.Request{Calls: []op.Call{{Kind: calls.Named("assoc_count").Kind}}})
		s.outbox.addNow(sent.id) // in the same frame
		<-(<-server).Done()
	})
}

func TestAServerThatTakesNoTimeoutIsSentNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		up, down := make(chan []byte), make(chan []byte, 1)
		down <- []byte{format}
		c := NewClient(func(ctx context.Context) (ClientConn, error) { return end{ctx, down, up, func() {}}, nil })
		defer c.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		r := &op.Request{Calls: []op.Call{{Kind: calls.Named("assoc_count").Kind}}}
		c.Send(ctx, r)
		assert.Equal(t, appendItem(nil, 1, func(b []byte) []byte { return appendRequest(b, r) }), <-up)
	})
}

func TestARepeatThatRunsOutOfTimeStaysInDoubt(t *testing.T) {
	unknown := fault.OutcomeUnknown.New("no reply came")
	assert.Equal(t, unknown, KeepUnknown(unknown, &op.Request{}, nil, broken{context.DeadlineExceeded}))
}
