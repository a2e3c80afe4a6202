package store

import (
	"maps"
	"slices"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
)

// The events of an entity are the edges of a list beside it. Its creation is not among them, since
// the entity says when and by whom that was, and most are never changed.

// An event fits an edge: its values up to this size, and its names up to half of it.
const maxAuditBytes = 32 << 10

// AuditWindow asks the graph for a page of an entity's audit events, newest first.
func AuditWindow(guid string, offset, limit int) graph.Window {
	return graph.Window{List: graph.List{From: auditPrefix + guid, Type: auditEdge}, Offset: offset, Limit: limit}
}

// auditTerms notes with each entity the glossary terms that it gains and loses.
func (s *Session) auditTerms() {
	for _, l := range s.EditedLinks {
		if l.Relation.Name != typesys.AssignmentRelation || l.Exists == l.Existed {
			continue
		}
		if term, n := s.Entity(l.GUIDs[0]), s.Entity(l.GUIDs[1]); term != nil && n != nil {
			action := "TERM_DELETE"
			if l.Exists {
				action = "TERM_ADD"
			}
			s.Edit(n).events = append(n.events, catalog.AuditEvent{Action: action, Names: []string{term.Text("qualifiedName")}})
		}
	}
}

// auditOps records what has happened to an entity, and moves its version on.
func (s *Session) auditOps(n *Entity) (ops []graph.Op) {
	if n.IsNew() || (n.Was.Incomplete && !n.Incomplete && !n.Purged) {
		return nil
	}
	events := []catalog.AuditEvent{{Action: "ENTITY_PURGE"}}
	if !n.Purged {
		events = append(n.differences(), n.events...)
	}
	for i, e := range events {
		n.Version, n.Updated, n.UpdatedBy = n.Version+1, s.Now.UnixMilli(), s.User
		peer := AuditPeer(n.Version)
		if n.Purged { // out of the way of a later entity with the same guid
			peer = AuditPeer(0)
		}
		e.User, e.Timestamp = s.User, n.Updated
		if len(e.Before)+len(e.After) > maxAuditBytes {
			e.Before, e.After = "", ""
		}
		for len(`{"names":}`)+len(Encode(e.Names)) > maxAuditBytes/2 {
			e.Names = e.Names[:len(e.Names)/2]
		}
		at := s.Now.Add(time.Duration(i) * time.Microsecond)
		ops = append(ops, graph.PutEdge{From: auditPrefix + n.GUID, Type: auditEdge, To: peer, Time: at, Props: Encode(e)})
	}
	return ops
}

// differences returns the events that lead from the stored entity to this one.
func (n *Entity) differences() (events []catalog.AuditEvent) {
	add := func(action string, names []string, before, after catalog.Props) {
		if len(names) > 0 {
			events = append(events, catalog.AuditEvent{Action: action, Names: names, Before: before, After: after})
		}
	}
	was, now := n.Was.audited(), n.audited()
	changed := slice.Filter(slice.Distinct(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(now))), func(name string) bool {
		return was[name] != now[name]
	})
	add("ENTITY_UPDATE", slice.Distinct(changed, n.Relinked), objectOf(changed, was), objectOf(changed, now))
	add("LABEL_ADD", slice.Without(n.Labels, n.Was.Labels), "", "")
	add("LABEL_DELETE", slice.Without(n.Was.Labels, n.Labels), "", "")

	was, now = tagTexts(n.Was.Tags), tagTexts(n.Tags)
	had, has := slices.Sorted(maps.Keys(was)), slices.Sorted(maps.Keys(now))
	added, removed := slice.Without(has, had), slice.Without(had, has)
	changed = slice.Filter(slice.Without(has, added), func(name string) bool { return was[name] != now[name] })
	add("CLASSIFICATION_ADD", added, "", objectOf(added, now))
	add("CLASSIFICATION_UPDATE", changed, objectOf(changed, was), objectOf(changed, now))
	add("CLASSIFICATION_DELETE", removed, objectOf(removed, was), "")
	if n.Deleted && !n.Was.Deleted {
		events = append(events, catalog.AuditEvent{Action: "ENTITY_DELETE"})
	}
	return events
}

// audited returns, as JSON by name, what an ENTITY_UPDATE tells of.
func (r Record) audited() map[string]string {
	values := map[string]string{}
	for _, f := range value.Parse(string(r.Attributes)) {
		values[f.Name] = f.Text
	}
	if len(r.Custom) > 0 {
		values["__customAttributes"] = string(Encode(r.Custom))
	}
	if r.Business != "" {
		values["__businessAttributes"] = string(r.Business)
	}
	return values
}

func tagTexts(tags []catalog.Classification) map[string]string {
	texts := map[string]string{}
	for _, t := range tags {
		texts[t.TypeName] = string(Encode(t))
	}
	return texts
}

func objectOf(names []string, values map[string]string) catalog.Props {
	return Object(slice.Filter(names, func(name string) bool { return values[name] != "" }), func(name string) string {
		return values[name]
	})
}
