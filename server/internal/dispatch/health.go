package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/route"
)

const (
	pingTimeout = 2 * time.Second
	// troublingLag is the lag from which the status calls a region's a problem.
	troublingLag = 10 * time.Second
)

// Ready says why the server should be sent no calls, or returns nil.
func (d *Dispatcher) Ready(ctx context.Context) error {
	if d.Draining.Load() {
		return ErrStopping
	}
	if d.Node != nil && !d.Node.Ready() {
		return route.ErrNoNode
	}
	// Anybody may ask, so those who ask together share one query.
	_, err, _ := d.pings.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pingTimeout)
		defer cancel()
		return nil, d.Recover(true, func() error { return d.Registry.Ready(ctx) })
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.Unavailable.Errorf("the database does not answer")
	}
	return err
}

func (d *Dispatcher) regionLag() time.Duration {
	if d.Region == nil {
		return 0
	}
	return d.Region.Lag()
}

// RegionStatus says how far behind a further region is, and whether that is a problem. It says nothing
// in the primary region.
func (d *Dispatcher) RegionStatus() (text string, problem bool) {
	if d.Region == nil {
		return "", false
	}
	lag := d.Region.Lag()
	if !d.Region.Up() {
		return fmt.Sprintf("cut off from the primary region, and up to %.1f s behind it", lag.Seconds()), true
	}
	return fmt.Sprintf("%.1f s behind the primary region", lag.Seconds()), lag >= troublingLag
}
