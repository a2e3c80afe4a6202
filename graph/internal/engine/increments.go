package engine

import (
	"slices"

	"github.com/taograph/taograph/graph/internal/event"
)

// Merging runs a write. If all that it does is increment, a later such write to the same vertex or edge takes its place in
// the log. So a busy counter costs one event a commit, however many callers it has.
func (d *Draft) Merging(onlyIncrements bool, write func() error) error {
	before := len(d.events)
	err := write()
	if onlyIncrements && len(d.events) == before+1 {
		set(d, &d.increments, append(d.increments, before))
	}
	return err
}

// loggedEvents returns the events but for those that Merging has replaced.
func (d *Draft) loggedEvents() []event.Event {
	if len(d.increments) < 2 {
		return d.events
	}
	type target struct {
		id, peer string
		typ      uint32
	}
	later := map[target]bool{}
	events := slices.Clone(d.events)
	for _, i := range slices.Backward(d.increments) {
		t := target{events[i].ID, events[i].Edge.Peer, events[i].Type}
		if later[t] {
			events[i].Kind = 0
		}
		later[t] = true
	}
	return slices.DeleteFunc(events, func(e event.Event) bool { return e.Kind == 0 })
}
