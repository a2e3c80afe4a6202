package region

import (
	"context"
	"errors"
	"time"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/tao/op"
)

const (
	probePause = 500 * time.Millisecond
	// probeTimeout is the silence after which calls no longer wait for the primary region.
	probeTimeout = 4 * time.Second
	// maxProbeAge is how long a probe's figure counts as the lag, before the silence since is added.
	maxProbeAge = 3 * probePause
)

// session lasts until the primary region next falls silent. Its end fails the calls that wait.
type session struct {
	ctx    context.Context
	end    context.CancelFunc
	stream requestStream
}

// status is what the probes have found.
type status struct {
	answered time.Time     // when the last probe that was answered began
	behind   time.Duration // as of then
	err      error         // of the last probe
}

// silent tells a cut that gives no error from a refused connection, which fails each call by itself.
func (s *status) silent() bool { return errors.Is(s.err, context.DeadlineExceeded) }

func (r *Region) newSession() {
	s := &session{stream: r.primary.NewStream()}
	s.ctx, s.end = context.WithCancel(context.Background())
	context.AfterFunc(s.ctx, s.stream.Close)
	if old := r.session.Swap(s); old != nil {
		old.end()
	}
}

// probe tells the primary region how far this one has read each log, and hears how far behind that is.
func (r *Region) probe(ctx context.Context) {
	bounded, cancel := clock.WithTimeout(ctx, r.Clock, probeTimeout)
	defer cancel()
	began := r.Clock.Now()
	reached, _ := r.service.Answer(ctx, peer.Reached, enc.AppendString(nil, "")) // cannot fail
	reply, err := r.primary.Ask(bounded, peer.Behind, reached)
	if ctx.Err() != nil {
		return
	}
	was := r.status.Load()
	now := &status{answered: was.answered, behind: was.behind, err: err}
	if err == nil {
		age := enc.NewReader(enc.Freeze(reply))
		now = &status{answered: began, behind: time.Duration(age.Uvarint())}
	}
	r.status.Store(now)
	if now.silent() {
		r.newSession()
	}
	if err != nil && was.err == nil {
		r.Logger.Warn("the primary region does not answer, so writes fail and reads may lag", "address", r.Primary, "error", err)
	} else if err == nil && was.err != nil {
		r.Logger.Info("the primary region answers again", "behind_seconds", now.behind.Seconds())
	}
}

// Up reports whether the primary region answered the last probe.
func (r *Region) Up() bool { return r.status.Load().err == nil }

// Lag returns the age of the oldest commit that this server's readers lack or, while it is cut off, may lack.
func (r *Region) Lag() time.Duration {
	s := r.status.Load()
	if silence := r.Clock.Since(s.answered); silence > maxProbeAge || s.err != nil {
		return s.behind + silence
	}
	return s.behind
}

func (r *Region) errCutOff() error {
	const cutOff = "the primary region at %s does not answer, and this one is up to %v behind: try again, or see this server's log"
	return fault.Unavailable.Errorf(cutOff, r.Primary, r.Lag().Round(time.Second))
}

func (r *Region) forward(ctx context.Context, req *op.Request, results []op.Result) error {
	s := r.session.Load()
	if r.status.Load().silent() {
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
	defer context.AfterFunc(r.session.Load().ctx, cancel)()
	if r.status.Load().silent() {
		return r.errCutOff()
	}
	err := fn(bound, r.primary.Client())
	if err != nil && bound.Err() != nil && ctx.Err() == nil && !errors.Is(err, fault.OutcomeUnknown) {
		return r.errCutOff()
	}
	return err
}
