package forward

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// pipe is one end of a connection that would hold any number of frames.
type pipe struct {
	ctx     context.Context
	in, out chan []byte
}

func (p pipe) Send(frame []byte) error {
	p.out <- frame
	return nil
}

func (p pipe) Recv() ([]byte, error) {
	select {
	case frame := <-p.in:
		return frame, nil
	case <-p.ctx.Done():
		return nil, io.ErrUnexpectedEOF
	}
}

type handler func(context.Context, Request, gremlin.Sink) (tao.Token, error)

func (handler) Lease(context.Context, string) *memory.Lease { return nil }
func (handler) Holds() bool                                 { return false }

func (h handler) Run(ctx context.Context, r Request, sink gremlin.Sink) (tao.Token, error) {
	return h(ctx, r, sink)
}

// connect returns a stream to a handler. Closing it stands for a broken connection too.
func connect(t *testing.T, h handler) *Stream {
	s := NewStream(nil)
	t.Cleanup(s.Close)
	there, back := make(chan []byte, 1<<16), make(chan []byte, 1<<16)
	s.conn = pipe{s.ctx, back, there}
	go func() { assert.NoError(t, Serve(s.ctx, pipe{s.ctx, there, back}, h, nil)) }()
	return s
}

func request(t *testing.T, text string) (r Request) {
	var err error
	r.Script, err = gremlin.Parse(text, nil, gtype.V38)
	require.NoError(t, err)
	return r
}

var someToken = kcv.Position{Log: 1, Seq: 2, Commit: 3}.Token()

func TestARequestArrivesWhole(t *testing.T) {
	sent := request(t, "g.V(1).\nwhere(out('a'))")
	sent.Session, sent.Routed, sent.References, sent.Strong = true, true, true, true
	sent.Version, sent.Role, sent.Budget, sent.Timeout, sent.After = gtype.V37, tenant.Write, 7, time.Second, []tao.Token{someToken}
	frame, err := encodeRequest("acme", sent)
	require.NoError(t, err)
	got, err := decodeRequest(t.Context(), frame)
	require.NoError(t, err)
	assert.Equal(t, sent, got)
	assert.Equal(t, "acme", tenantIn(frame))
	for n := 1; n < len(frame); n++ {
		_, err := decodeRequest(t.Context(), frame[:n])
		assert.ErrorIs(t, err, fault.Invalid)
	}
}

func TestTheServerWaitsForACallerWhoIsSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const batches, size = 2000, 1 << 10
		sent, taken := 0, 0
		s := connect(t, func(_ context.Context, _ Request, sink gremlin.Sink) (_ tao.Token, err error) {
			for ; sent < batches && err == nil; sent++ {
				err = sink([]gtype.Traverser{{Value: gtype.String(strings.Repeat("x", size)), Bulk: 1}})
			}
			return tao.Token{}, err
		})
		_, err := s.Run(t.Context(), request(t, "g.V()"), func([]gtype.Traverser) error {
			synctest.Wait()
			taken++
			require.LessOrEqual(t, sent-taken, window/size)
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, batches, taken)
	})
}

func TestAWriteThatIsCutShortSaysWhatIsKnownOfIt(t *testing.T) {
	for name, c := range map[string]struct {
		commits, breaks, freezes bool
		want                     error
	}{
		"cancelled":                    {want: context.Canceled},
		"cancelled after its commit":   {commits: true, want: context.Canceled},
		"cancelled on a frozen server": {freezes: true, want: fault.OutcomeUnknown},
		"broken":                       {breaks: true, freezes: true, want: fault.OutcomeUnknown},
		"broken after its commit":      {commits: true, breaks: true, freezes: true, want: fault.Unavailable},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := connect(t, func(ctx context.Context, r Request, _ gremlin.Sink) (tao.Token, error) {
				if c.commits {
					r.Acknowledge(someToken)
				}
				if c.freezes {
					ctx = t.Context()
				}
				<-ctx.Done()
				return tao.Token{}, ctx.Err()
			})
			ctx, cut := context.WithCancel(t.Context())
			defer cut()
			if c.breaks {
				cut = s.Close
			}
			time.AfterFunc(time.Second, cut)
			token, err := s.Run(ctx, request(t, "g.addV()"), nil)
			assert.ErrorIs(t, err, c.want, name)
			assert.Equal(t, fault.CodeOf(c.want), fault.CodeOf(err), name)
			assert.Equal(t, c.commits, token == someToken, name)
			assert.Equal(t, c.freezes, s.Broke(), name)
		})
	}
}
