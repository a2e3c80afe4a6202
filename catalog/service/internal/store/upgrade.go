package store

import (
	"time"

	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/graph"
)

// In format 1 no classification passed a deleted entity, and none was found by its name. The first call
// that can write goes through the deleted entities to mend both. Timestamps are upgraded as they are read.

// upgradeProgress is the place in the search index from which an upgrade goes on.
type upgradeProgress struct {
	Partition string `json:"shelf,omitzero"`
	After     string `json:"after,omitzero"`
}

// BeginUpgrade starts the upgrade of a catalogue that is still in format 1.
func (s *Session) BeginUpgrade() {
	if s.StoredRoot.Format == 1 {
		s.Root.Upgraded, s.Root.Upgrade = s.Now.UnixMilli(), &upgradeProgress{}
		s.Root.Pending = true
	}
}

// UpgradeNext takes an upgrade through some more deleted entities, and returns them. When none is left, it ends the upgrade.
func (s *Session) UpgradeNext(limit int) []*Entity {
	var partitions []string
	for _, name := range s.Root.Used {
		if s.Registry.Entities[name] != nil {
			partitions = append(partitions, name+DeletedSuffix, name+IncompleteSuffix)
		}
	}
	at := *s.Root.Upgrade
	for _, partition := range slice.Filter(slice.Distinct(partitions), func(partition string) bool { return partition >= at.Partition }) {
		span := graph.Span{Values: []string{partition}, Prefix: NameTerm, Limit: limit}
		if partition == at.Partition {
			span.After = at.After
		}
		// Outside the transaction, which would conflict with every write. What is deleted meanwhile needs no upgrade.
		found, err := s.Graph.Seek(s.ctx, EntityLabel, TermIndex, span)
		if err != nil {
			s.Fail(err)
			return nil
		}
		if entries := found[0]; len(entries) > 0 {
			entities := s.DeletedAmong(slice.Map(entries, func(e graph.Entry) string { return e.ID }))
			s.noteDeleted(entities)
			s.Root.Upgrade = &upgradeProgress{partition, entries[len(entries)-1].Place}
			return entities
		}
	}
	s.Root.Upgrade = nil
	return nil
}

// Upgraded returns a timestamp that format 1 may have stored, and the digest that ended it there. That
// format also took times that were far ahead.
func (s Timestamp) Upgraded(now time.Time) (_ Timestamp, tie string) {
	if at := len(s) - 2*digestBytes; at >= len(timeLayout) {
		s, tie = s[:at], string(s[at:])
	}
	if tie != "" && s > TimestampOf(now.Add(openlineage.MaxAhead)) {
		return BeforeAll, tie
	}
	return s, tie
}

// upgrade brings the timestamps of a stored entity to this format.
func (o *observed) upgrade(now time.Time) {
	var description string
	o.Described, description = o.Described.Upgraded(now)
	if description != "" {
		o.Given = map[string]string{"description": description}
	}
	o.Schema, _ = o.Schema.Upgraded(now)
	o.Inputs, _ = o.Inputs.Upgraded(now)
	o.Outputs, _ = o.Outputs.Upgraded(now)
}
