// Package region makes a server one of a further region. It reads its own replicas, and passes on to the
// primary region what those cannot do.
//
// run.go decides where a request goes, marks.go lets the region read its own writes, and primary.go
// forwards calls and probes the primary region for its lag.
package region

import (
	"context"
	"crypto/tls"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/jonboulle/clockwork"
	"google.golang.org/grpc"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant/meta"
)

// Service answers calls from this region's cache and replicas.
type Service interface {
	// Try answers a request from the cache, or refuses it, if it can do so at once.
	Try(r *op.Request, results []op.Result) (answered bool, refusal error)
	Run(ctx context.Context, r *op.Request, results []op.Result) error
	Answer(ctx context.Context, kind peer.Kind, body []byte) ([]byte, error)
	Registry() *meta.Registry
}

// primary is the way to the primary region.
type primary interface {
	peer.Node
	NewStream() requestStream
	// Client is for the calls that no stream carries.
	Client() *client.Client
	GRPC() grpc.ClientConnInterface
	Close()
}

// requestStream runs requests in the primary region. Close fails those under way.
type requestStream interface {
	Run(ctx context.Context, r *op.Request, results []op.Result) error
	Close()
}

// connection is the primary over the network.
type connection struct {
	*link.Conn
	client *client.Client
}

func (c connection) NewStream() requestStream { return stream.NewClient(c.OpenStream) }

func (c connection) Client() *client.Client { return c.client }

func (c connection) Close() {
	c.Conn.Close()
	_ = c.client.Close() // cannot fail
}

// Options are for New.
type Options struct {
	// Primary is the gRPC address of a server in the primary region, or of several with commas.
	Primary string
	// TLS, unless nil, encrypts the way there.
	TLS    *tls.Config
	Logger *slog.Logger
	// Clock is the real one if nil.
	Clock clockwork.Clock
}

// Region serves requests in a further region. It implements stream.Handler.
type Region struct {
	Options
	// Broadcast, unless nil, has every cache node of this region answer a peer.Wrote.
	Broadcast func(ctx context.Context, body []byte)

	service Service
	primary primary
	marks   sync.Map // of *marks, by tenant
	session atomic.Pointer[session]
	status  atomic.Pointer[status]

	cancel  context.CancelFunc
	probing sync.WaitGroup
}

// New returns the region of a service that was opened on a replica.
func New(ctx context.Context, service Service, o Options) (*Region, error) {
	pass, err := service.Registry().RegionPass(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := link.Dial(o.Primary, pass, o.TLS)
	if err != nil {
		return nil, fault.Invalid.Errorf("the primary region's address is not host:port: " +
			"give the --grpc of a server there, or of several with commas between them")
	}
	admin, _ := client.Dial(o.Primary, client.Options{Key: pass, TLS: o.TLS}) // which takes what link.Dial does
	return newRegion(service, connection{conn, admin}, o), nil
}

func newRegion(service Service, p primary, o Options) *Region {
	o.Clock = clock.OrReal(o.Clock)
	r := &Region{Options: o, service: service, primary: p, cancel: func() {}}
	r.status.Store(&status{answered: o.Clock.Now()})
	r.newSession()
	return r
}

// GRPC returns the connection to the primary region, for use within OnPrimary.
func (r *Region) GRPC() grpc.ClientConnInterface { return r.primary.GRPC() }

// Start probes the primary region until Close.
func (r *Region) Start() {
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	r.probing.Go(func() {
		for ctx.Err() == nil {
			r.probe(ctx)
			clock.Sleep(ctx, r.Clock, probePause)
		}
	})
}

// Close fails the calls that wait for the primary region.
func (r *Region) Close() {
	r.cancel()
	r.probing.Wait()
	r.session.Load().end()
	r.primary.Close()
}
