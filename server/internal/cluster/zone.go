package cluster

import (
	"os"
	"regexp"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

// validZone admits every value of a Kubernetes label.
var validZone = regexp.MustCompile(`^[\w.-]{0,63}$`)

// zone returns the node's zone as it is now. A file can be filled after the start, which is how
// a pod learns where it was placed.
func (o *Options) zone() (string, error) {
	zone := o.Self.Zone
	if o.ZoneFile != "" {
		text, err := os.ReadFile(o.ZoneFile)
		if err != nil {
			return "", fault.Invalid.Errorf("read the zone's file: %w", err)
		}
		zone = strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	}
	if !validZone.MatchString(zone) {
		return "", fault.Invalid.Errorf("the zone %s is not up to 63 letters, digits, hyphens, underscores and dots", fault.Quote(zone))
	}
	return zone, nil
}
