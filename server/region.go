package server

import (
	"context"
	"crypto/tls"
	"errors"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/server/internal/region"
)

// Region makes a Server one of a further region, whose store was opened with taograph.OpenReplica.
// docs/regions.md explains it.
type Region struct {
	// Primary is the gRPC address of a server in the primary region, or of several with commas between them.
	Primary string
	// TLS, unless nil, encrypts the way there.
	TLS *tls.Config
}

// joinRegion also makes sure that further regions could join a server of the primary one.
func (s *Server) joinRegion(r *Region) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), joinTimeout)
	defer cancel()
	switch replica := s.dispatcher.Registry.Replica(); {
	case r == nil && replica:
		return nil
	case r == nil:
		_, err = s.dispatcher.Registry.NodeSecret(ctx)
		if errors.Is(err, fault.Unavailable) { // as on a full disk, from which reads must still be served
			s.dispatcher.Log.Warn("no further region can join until a server starts that can write to the store", "error", err)
			return nil
		}
		return err
	case !replica:
		return fault.Invalid.Errorf("a further region never writes to its store: open that with taograph.OpenReplica")
	}
	if s.dispatcher.Region, err = region.New(ctx, s.dispatcher.Service, region.Options{Primary: r.Primary, TLS: r.TLS, Logger: s.dispatcher.Log}); err != nil {
		return err
	}
	s.dispatcher.Local = s.dispatcher.Region
	s.dispatcher.Registry.SetRegionLag(s.dispatcher.Region.Lag)
	return nil
}
