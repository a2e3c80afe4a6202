package view

import (
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// Audit returns a page of an entity's audit trail.
func Audit(s *store.Session, call catalog.Audit, limit int) (trail catalog.AuditTrail, err error) {
	pages := make([]graph.Page, 2)
	if store.ValidGUID(call.GUID) {
		oldest := store.AuditWindow(call.GUID, 0, 1)
		oldest.Reverse = true
		pages = s.Pages(store.AuditWindow(call.GUID, call.Offset, limit), oldest)
	}
	events := func(edges []graph.Edge, purge bool) []catalog.AuditEvent {
		edges = slice.Filter(edges, func(e graph.Edge) bool { return (e.To == store.AuditPeer(0)) == purge })
		return slice.Map(edges, func(edge graph.Edge) (e catalog.AuditEvent) {
			s.Fail(store.Decode(edge.From, edge.Props, &e))
			return e
		})
	}
	// The trail ends with the entity's creation, and the purge of any that had its guid before.
	last := events(pages[1].Edges, true)
	trail = catalog.AuditTrail{Events: events(pages[0].Edges, false), Total: pages[0].Count - int64(len(last))}
	if n := s.Entity(call.GUID); n != nil {
		last = slices.Insert(last, 0, catalog.AuditEvent{Action: "ENTITY_CREATE", User: creatorOf(n.Record), Timestamp: n.Created})
	}
	for _, e := range last {
		trail.Total++
		if len(trail.Events) < limit && int64(call.Offset) < trail.Total {
			trail.Events = append(trail.Events, e)
		}
	}
	if trail.Total == 0 {
		return trail, reason.NoGUID.Errorf("there is no entity with the guid %s", fault.Quote(call.GUID))
	}
	return trail, nil
}

// creatorOf is the user of an entity's first event. An import can claim any name, so that comes last.
func creatorOf(r store.Record) string {
	if r.ImportedBy == "" {
		return r.CreatedBy
	}
	return r.ImportedBy + " as " + r.CreatedBy
}
