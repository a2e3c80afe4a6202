// Package region makes a server one of a further region. It reads its own replicas, and passes on to the
// primary region what those cannot do.
package region

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tao/service"
)

const (
	probePause = 500 * time.Millisecond
	// probeTimeout is the silence after which calls no longer wait for the primary region.
	probeTimeout = 4 * time.Second
	// overdue is when a probe's figure no longer stands by itself.
	overdue = 3 * probePause
)

// Region is a server's way to the primary region. It implements stream.Handler.
type Region struct {
	// Tell, unless nil, has every cache node of this region answer a peer.Wrote.
	Tell func(ctx context.Context, body []byte)

	addr    string
	service *service.Service
	conn    *link.Conn
	admin   *client.Client
	log     *slog.Logger
	marks   sync.Map // of *marks, by tenant

	spell atomic.Pointer[spell]
	news  atomic.Pointer[news]

	cancel  context.CancelFunc
	probing sync.WaitGroup
}

// spell is the time until the primary region next falls silent. Its end fails the calls that wait.
type spell struct {
	ctx    context.Context
	end    context.CancelFunc
	stream *stream.Client
}

// news is what the probes have found.
type news struct {
	heard   time.Time
	behind  time.Duration // as of heard
	trouble error         // of the last probe
}

// New returns the region of a service that was opened on a replica.
func New(ctx context.Context, service *service.Service, addr string, encryption *tls.Config, log *slog.Logger) (*Region, error) {
	pass, err := service.Registry().RegionPass(ctx)
	if err != nil {
		return nil, err
	}
	r := &Region{addr: addr, service: service, log: log, cancel: func() {}}
	if r.conn, err = link.Dial(addr, pass, encryption); err != nil {
		return nil, fault.Invalid.Errorf("the primary region's address is not host:port: give the --grpc of a server there, or of several with commas between them")
	}
	r.admin, _ = client.Dial(addr, client.Options{Key: pass, TLS: encryption}) // which takes what link.Dial does
	r.news.Store(&news{heard: time.Now()})
	r.renew()
	return r, nil
}

// Start keeps in touch with the primary region until Close.
func (r *Region) Start() {
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	r.probing.Go(func() {
		for ctx.Err() == nil {
			r.probe(ctx)
			backoff.Sleep(ctx, probePause)
		}
	})
}

// Close fails the calls that wait for the primary region.
func (r *Region) Close() {
	r.cancel()
	r.probing.Wait()
	r.spell.Load().end()
	r.conn.Close()
	_ = r.admin.Close() // cannot fail
}

func (r *Region) renew() {
	s := &spell{stream: stream.NewClient(r.conn.OpenStream)}
	s.ctx, s.end = context.WithCancel(context.Background())
	context.AfterFunc(s.ctx, s.stream.Close)
	if old := r.spell.Swap(s); old != nil {
		old.end()
	}
}

func (r *Region) probe(ctx context.Context) {
	patient, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	was, now := r.news.Load(), &news{heard: time.Now()}
	reached, _ := r.service.Answer(ctx, peer.Reached, enc.AppendString(nil, "")) // cannot fail
	reply, err := r.conn.Ask(patient, peer.Behind, reached)
	if ctx.Err() != nil {
		return
	}
	age := enc.NewReader(enc.Freeze(reply))
	if now.behind = time.Duration(age.Uvarint()); err != nil {
		now = &news{was.heard, was.behind, err}
	}
	if r.news.Store(now); now.silent() {
		r.renew()
	}
	if err != nil && was.trouble == nil {
		r.log.Warn("the primary region does not answer, so writes fail and reads may lag", "address", r.addr, "error", err)
	} else if err == nil && was.trouble != nil {
		r.log.Info("the primary region answers again", "behind_seconds", now.behind.Seconds())
	}
}

func (n *news) silent() bool { return errors.Is(n.trouble, context.DeadlineExceeded) }

// Up reports whether the primary region answered the last probe.
func (r *Region) Up() bool { return r.news.Load().trouble == nil }

// Lag returns the age of the oldest commit that this server's readers lack or, while it is cut off, may lack.
func (r *Region) Lag() time.Duration {
	n := r.news.Load()
	if silence := time.Since(n.heard); silence > overdue || n.trouble != nil {
		return n.behind + silence
	}
	return n.behind
}

func (r *Region) errCutOff() error {
	return fault.Unavailable.Errorf("the primary region at %s does not answer, and this one is up to %v behind: try again, or see this server's log", r.addr, r.Lag().Round(time.Second))
}

func (r *Region) forward(ctx context.Context, req *op.Request, results []op.Result) error {
	s := r.spell.Load()
	if r.news.Load().silent() {
		return r.errCutOff()
	}
	passed := *req
	passed.Routed = false // which spoke of this region's nodes
	err := s.stream.Run(ctx, &passed, results)
	if stream.Broke(err) && !errors.Is(err, fault.OutcomeUnknown) && ctx.Err() == nil {
		return r.errCutOff()
	}
	return err
}

// OnPrimary runs fn with a client of the primary region, until that falls silent.
func (r *Region) OnPrimary(ctx context.Context, fn func(context.Context, *client.Client) error) error {
	bound, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.spell.Load().ctx, cancel)()
	if r.news.Load().silent() {
		return r.errCutOff()
	}
	err := fn(bound, r.admin)
	if err != nil && bound.Err() != nil && ctx.Err() == nil && !errors.Is(err, fault.OutcomeUnknown) {
		return r.errCutOff()
	}
	return err
}
