package route

import (
	"bytes"
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

// pipe is one end of a stream in memory.
type pipe struct {
	ctx     context.Context
	in, out chan []byte
}

func (p pipe) Send(frame []byte) error {
	p.out <- bytes.Clone(frame)
	return nil
}

func (p pipe) Recv() ([]byte, error) {
	select {
	case frame := <-p.in:
		return frame, nil
	case <-p.ctx.Done():
		return nil, p.ctx.Err()
	}
}

func (pipe) CloseSend() error { return nil }
func (pipe) Begin()           {}
func (pipe) End()             {}

func connect(h stream.Handler) *stream.Client {
	return stream.NewClient(func(ctx context.Context) (stream.ClientConn, error) {
		up, down := make(chan []byte, 64), make(chan []byte, 64)
		go func() { _ = stream.Serve(ctx, pipe{ctx, up, down}, h, pipe{}, nil) }()
		return pipe{ctx, down, up}, nil
	})
}

// failedOver is a node that has lost every write, and never gets the list of a read.
type failedOver struct{}

func (failedOver) Try(r *op.Request, _ []op.Result) (bool, error) {
	if slices.ContainsFunc(r.After, func(t kcv.Token) bool { return !t.IsZero() }) {
		return true, fault.TokenLost.New("lost")
	}
	return r.Calls[0].ID != "a", nil
}

func (failedOver) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	if r.Writes() {
		results[0].Token = kcv.Position{Log: 1, Seq: 5}.Token()
		return nil
	}
	<-ctx.Done()
	return ctx.Err()
}

type relaying struct{ *Router }

func (relaying) Try(*op.Request, []op.Result) (bool, error) { return false, nil }

func TestAReadThatIsSentAgainHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, member, node := New(Options{ReadYourWrites: true}), Member{ID: "n", Addr: "n", Cluster: MainCluster}, connect(failedOver{})
		defer node.Close()
		l := r.newLink(member)
		l.conn = &link.Conn{}
		l.up.Store(true)
		l.session.Store(&session{stream: node})
		r.plan, r.links[member.ID] = Plan{Members: []Member{member}}, l
		r.rebuild()
		caller := connect(relaying{r})
		defer caller.Close()
		run := func(call op.Call) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return caller.Run(ctx, &op.Request{Tenant: "t", Calls: []op.Call{call}}, make([]op.Result, 1))
		}

		require.NoError(t, run(countC))
		require.NoError(t, run(addAB))
		require.ErrorIs(t, run(countA), context.DeadlineExceeded)
		require.NoError(t, run(countC))
	})
}
