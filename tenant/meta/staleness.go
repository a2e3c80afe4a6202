package meta

import (
	"time"

	"github.com/taograph/taograph/internal/fault"
)

// DefaultMaxStaleness is how long a process answers without hearing from its database.
const DefaultMaxStaleness = 2 * time.Minute

// MaxStaleness returns the bound that is in force.
func (r *Registry) MaxStaleness() time.Duration { return r.maxStaleness }

// SetRegionLag tells a registry on a replica how far that is behind its primary.
func (r *Registry) SetRegionLag(lag func() time.Duration) { r.lag.Store(&lag) }

// Stale returns an error once keys may have been revoked, or data changed, for too long unnoticed.
func (r *Registry) Stale() error {
	if r.Age() > r.maxStaleness {
		return fault.Unavailable.Errorf("the server has not heard from its database for over %v, "+
			"so it cannot judge keys or trust its cache: try another", r.maxStaleness)
	}
	if lag := r.lag.Load(); lag != nil && (*lag)() > r.maxStaleness {
		return fault.Unavailable.Errorf(
			"this region may be over %v behind the primary one, so it cannot judge keys or trust its data: try another", r.maxStaleness)
	}
	return nil
}
