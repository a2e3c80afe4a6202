package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/server/internal/region"
	"github.com/taograph/taograph/tenant"
)

// Region makes a Server one of a further region, whose store was opened with taograph.OpenReplica.
// docs/regions.md explains it.
type Region struct {
	// Primary is the gRPC address of a server in the primary region, or of several with commas between them.
	Primary string
	// TLS, unless nil, encrypts the way there.
	TLS *tls.Config
}

// lagTrouble is the lag from which the status calls a region's a problem.
const lagTrouble = 10 * time.Second

// joinRegion also makes sure that further regions could join a server of the primary one.
func (s *Server) joinRegion(r *Region) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), joinTimeout)
	defer cancel()
	switch replica := s.core.Registry().Replica(); {
	case r == nil && replica:
		return nil
	case r == nil:
		_, err = s.core.Registry().NodeSecret(ctx)
		if errors.Is(err, fault.Unavailable) { // as on a full disk, from which reads must still be served
			s.log.Warn("no further region can join until a server starts that can write to the store", "error", err)
			return nil
		}
		return err
	case !replica:
		return fault.Invalid.Errorf("a further region never writes to its store: open that with taograph.OpenReplica")
	}
	if s.region, err = region.New(ctx, s.core, r.Primary, r.TLS, s.log); err != nil {
		return err
	}
	s.local = s.region
	s.core.Registry().Trail(s.region.Lag)
	return nil
}

func (s *Server) regionLag() time.Duration {
	if s.region == nil {
		return 0
	}
	return s.region.Lag()
}

// forPrimary reports whether a task is passed on to the primary region. Most are while that answers, since
// they take no token, and must show what was written before them.
func (s *Server) forPrimary(ctx context.Context, t task) bool {
	if s.region == nil || t.global || t.name == "check_caches" || callerOf(ctx).IsNode() {
		return false
	}
	return t.effect == writes || t.name == "watch" || s.region.Up()
}

func (s *Server) onPrimary(ctx context.Context, t task, on func(context.Context, store) error) error {
	err := s.region.OnPrimary(ctx, func(ctx context.Context, primary *client.Client) error { return on(ctx, primary) })
	if err == nil && t.settles() {
		s.region.Settle(ctx, tenant.From(ctx))
	}
	return err
}

// standing says how far behind a further region is, and whether that is a problem.
func (s *Server) standing() (text string, problem bool) {
	lag := s.region.Lag()
	if !s.region.Up() {
		return fmt.Sprintf("cut off from the primary region, and up to %.1f s behind it", lag.Seconds()), true
	}
	return fmt.Sprintf("%.1f s behind the primary region", lag.Seconds()), lag >= lagTrouble
}
