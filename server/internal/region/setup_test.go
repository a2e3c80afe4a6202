package region

import (
	"context"
	"encoding/binary"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant/meta"
)

// request makes every op.Call of these tests. An association goes from its id to "to".
func request(call, id string) *op.Request {
	kind := calls.Named(call).Kind
	return &op.Request{Tenant: "acme", Calls: []op.Call{{Kind: kind, ID: id, To: "to"}}}
}

func get(id string) *op.Request { return request("object_get", id) }

func update(id string) *op.Request { return request("object_update", id) }

func token(seq uint64) kcv.Token { return kcv.Position{Log: 1, Seq: seq, Commit: seq}.Token() }

// newest returns the number of the latest commit that a request must see.
func newest(req *op.Request) (seq uint64) {
	for _, t := range req.After {
		for p := range t.Positions() {
			seq = max(seq, p.Seq)
		}
	}
	return seq
}

// replica is the Service of a region. It answers with its position, as the version.
type replica struct {
	registry *meta.Registry
	at       uint64
	err      error // for a whole request
	callErr  error // for its first call
	last     op.Request
}

func (s *replica) Registry() *meta.Registry { return s.registry }

func (s *replica) Answer(context.Context, peer.Kind, []byte) ([]byte, error) {
	return []byte("reached"), nil
}

func (s *replica) Try(req *op.Request, results []op.Result) (bool, error) {
	if newest(req) > s.at {
		return false, nil
	}
	return true, s.Run(context.Background(), req, results)
}

func (s *replica) Run(_ context.Context, req *op.Request, results []op.Result) error {
	s.last = *req
	if newest(req) > s.at {
		return fault.Unavailable.Errorf("the replica is behind")
	}
	results[0] = op.Result{ID: "here", Version: s.at, Err: s.callErr}
	return s.err
}

// network is the state of the way to the primary region.
type network int

const (
	up       network = iota
	refusing         // connections fail at once
	silent           // packets are dropped
)

// fakePrimary is a primary region, which numbers its commits.
type fakePrimary struct {
	mu      sync.Mutex
	network network
	at      uint64
	behind  time.Duration
	err     error
	probes  []string
	last    op.Request
	closed  bool
}

// set changes p while probes may be reading it.
func (p *fakePrimary) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *fakePrimary) cross(ctx context.Context) error {
	var n network
	p.set(func() { n = p.network })
	switch n {
	case refusing:
		return fault.Unavailable.Errorf("connection refused")
	case silent:
		<-ctx.Done()
	}
	return ctx.Err()
}

func (p *fakePrimary) Ask(ctx context.Context, kind peer.Kind, body []byte) ([]byte, error) {
	if err := p.cross(ctx); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if kind == peer.Heads {
		return token(p.at).AppendBinary(nil)
	}
	p.probes = append(p.probes, string(body))
	return binary.AppendUvarint(nil, uint64(p.behind)), nil
}

func (p *fakePrimary) Client() *client.Client { return nil }

func (p *fakePrimary) GRPC() grpc.ClientConnInterface { return nil }

func (p *fakePrimary) Close() { p.closed = true }

func (p *fakePrimary) NewStream() requestStream {
	s := &fakeStream{primary: p}
	s.open, s.close = context.WithCancel(context.Background())
	return s
}

type fakeStream struct {
	primary *fakePrimary
	open    context.Context
	close   context.CancelFunc
}

func (s *fakeStream) Close() { s.close() }

func (s *fakeStream) Run(ctx context.Context, req *op.Request, results []op.Result) error {
	p := s.primary
	if err := p.cross(s.open); err != nil {
		if req.Writes() && s.open.Err() != nil {
			err = fault.OutcomeUnknown.Errorf("no reply came")
		}
		// Only a real client makes the errors that stream.Broke knows.
		broken := stream.NewClient(func(context.Context) (stream.ClientConn, error) { return nil, err })
		defer broken.Close()
		return broken.Run(ctx, req, results)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = *req
	if newest(req) > p.at {
		return fault.TokenLost.Errorf("the token is lost")
	}
	results[0] = op.Result{ID: "primary"}
	if req.Writes() {
		p.at++
		results[0].Token = token(p.at)
	}
	results[0].Version = p.at
	return p.err
}

// world is a further region and the primary one.
type world struct {
	*testing.T
	ctx     context.Context
	clock   *clockwork.FakeClock
	replica *replica
	primary *fakePrimary
	region  *Region
}

// run runs a test in a bubble, in which it can wait until every goroutine is blocked.
func run(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, ctx: t.Context(), clock: clockwork.NewFakeClock(), replica: &replica{}, primary: &fakePrimary{}}
		w.region = w.node()
		test(w)
	})
}

// node starts a server of the further region.
func (w *world) node() *Region {
	r := newRegion(w.replica, w.primary, Options{Primary: "east", Logger: slog.New(slog.DiscardHandler), Clock: w.clock})
	r.Start()
	w.Cleanup(r.Close)
	synctest.Wait()
	return r
}

// pass moves the clock on in steps, after each of which all that was due has happened.
func (w *world) pass(d time.Duration) {
	for synctest.Wait(); d > 0; d -= probePause {
		w.clock.Advance(min(d, probePause))
		synctest.Wait()
	}
}

func (w *world) setNetwork(n network) { w.primary.set(func() { w.primary.network = n }) }

func (w *world) err(req *op.Request) error { return w.region.Run(w.ctx, req, make([]op.Result, 1)) }

// where runs a request, and returns who answered it: "here" or "primary".
func (w *world) where(req *op.Request) string {
	w.Helper()
	results := make([]op.Result, 1)
	require.NoError(w, w.region.Run(w.ctx, req, results))
	return results[0].ID
}

// begin starts a call, and returns once it has ended or is blocked. Its error arrives on the channel.
func begin(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	synctest.Wait()
	return done
}
