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

// followStamp reloads the schema if a stamp is ahead of its Renumbered. The rows that came with the stamp are
// still good, but may not be those of the names that were asked for.
func (c *Current) followStamp(ctx context.Context, renumbered uint64) error {
	for c.Get().Renumbered < renumbered {
		if set, err := c.Reload(ctx); err != nil || set.Renumbered < renumbered {
			return err
		}
	}
	return nil
}

// errBehind is for rows from a replica that may have only some of a load's lists, or from after a failover that lost it.
var errBehind = fault.Unavailable.Errorf("the database does not have the tenant's last bulk load, or change of a type: try again")

// splitStamp returns what a stamp says of restores, and its Renumbered.
func splitStamp(stamp string) (restores string, renumbered uint64) {
	restores, count, found := strings.Cut(stamp, "+")
	if found {
		renumbered, _ = strconv.ParseUint(count, 10, 64) // 0 if it is damaged
	}
	return restores, renumbered
}
