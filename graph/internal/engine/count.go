package engine

import "github.com/taograph/taograph/graph/types"

// Count returns the length that readers will see of a list, as the group has left it so far. The list will be locked.
func (d *Draft) Count(id string, side types.Side) uint64 {
	return d.list(id, side.List()).liveCount()
}
