package types

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
)

// BulkLoad is a load whose lists are stored, and out of sight: no type has their number yet.
type BulkLoad struct {
	Job    string `json:"job"`
	Number uint32 `json:"number"`
	Type   uint32 `json:"type"` // that is to get the number
	// Abandoned, unless empty, says why that will never happen. The job then removes the lists.
	Abandoned string `json:"abandoned,omitzero"`
}

// LoadOf returns the load of a job, or the zero BulkLoad.
func (s Stored) LoadOf(job string) BulkLoad {
	if i := slices.IndexFunc(s.Loads, func(l BulkLoad) bool { return l.Job == job }); i >= 0 {
		return s.Loads[i]
	}
	return BulkLoad{}
}

// Staged reports whether a key of the edge store is that of a load's list.
func (s Stored) Staged(key string) bool {
	_, code, _ := layout.SplitKey(key)
	return slices.ContainsFunc(s.Loads, func(l BulkLoad) bool { return l.Number == code.Type() })
}

// followLoads reloads the schema if it knows of fewer loads than a stamp does. The rows that came with the stamp are
// still good, but for the lists of a type that has since been given another number.
func (c *Current) followLoads(ctx context.Context, published uint64) error {
	for c.Get().Published < published {
		if set, err := c.Reload(ctx); err != nil || set.Published < published {
			return err
		}
	}
	return nil
}

// errBeforeLoad is for rows from a replica that may have only some of a load's lists, or from after a failover that lost it.
var errBeforeLoad = fault.Unavailable.Errorf("the database does not have the tenant's last bulk load: try again")

// splitStamp returns what a stamp says of restores, and how many loads it counts.
func splitStamp(stamp string) (restores string, published uint64) {
	restores, loads, found := strings.Cut(stamp, "+")
	if found {
		published, _ = strconv.ParseUint(loads, 10, 64) // 0 if it is damaged
	}
	return restores, published
}
