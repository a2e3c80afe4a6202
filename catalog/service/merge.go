package service

import (
	"cmp"
	"maps"
	"slices"
)

// merge makes one dataset of two that have turned out to be the same, and returns it. The older keeps its guid.
func (in *intake) merge(keep, drop *Entity) *Entity {
	if keep == drop {
		return keep
	}
	if cmp.Or(compareBools(drop.Incomplete, keep.Incomplete), cmp.Compare(drop.Created, keep.Created)) < 0 {
		keep, drop = drop, keep
	}
	kept, dropped := in.table(keep), in.table(drop)
	in.mergeFacets(keep, drop)
	for _, name := range slices.Sorted(maps.Keys(dropped.columns)) {
		c, twin := dropped.columns[name], kept.columns[name]
		if twin == nil {
			kept.columns[name] = c
			continue
		}
		twin.removed = twin.removed && c.removed
		in.mergeColumn(twin, c)
		in.mergeInto(twin.Entity, c.Entity)
	}
	keep.Incomplete = keep.Incomplete && drop.Incomplete
	in.mergeInto(keep, drop)
	in.setAliases(keep, mergeAliases(keep.Observed.Aliases, drop.Observed.Aliases))
	in.updateSharers(drop.Observed.Aliases, keep)
	return keep
}

// mergeFacets gives a dataset the stamps of another, and its description if that is the later.
func (in *intake) mergeFacets(to, from *Entity) {
	o, other := &to.Observed, from.Observed
	if !byPerson(from, "description") && other.Described != "" {
		in.describe(to, from.text("description"), &o.Described, other.Described)
	}
	o.Schema, o.Unlinked = max(o.Schema, other.Schema), max(o.Unlinked, other.Unlinked)
	o.Alive, o.Dropped = max(o.Alive, other.Alive), max(o.Dropped, other.Dropped)
	in.lineageOf(to).join(in.lineageOf(from))
}

func (in *intake) mergeColumn(to, from *column) {
	to.unlisted = to.unlisted && from.unlisted
	description := from.text("description")
	if byPerson(from.Entity, "description") {
		description = ""
	}
	in.describeColumn(to, from.text("type"), description, from.text("position"), from.columnTimes)
}

// mergeInto moves to an entity the relationships of its double and what people have added to that, and purges it.
func (in *intake) mergeInto(keep, drop *Entity) {
	copyEdits(in.session, keep, drop)
	in.moveBlocks(keep, drop)
	for _, x := range in.neighbours([]*Entity{drop}, anyEnd)[0] {
		old := x.link.linkRecord
		in.disconnect(x.link)
		if x.Entity != keep && x.Entity != drop && (x.end.relation.name != columnsRelation || x.end.owns) {
			in.copyLink(keyAt(keep.guid, x.end, x.guid), old)
		}
	}
	if lineage := in.lineages.values[drop]; lineage != nil {
		*lineage = columnLineage{}
	}
	in.purge([]*Entity{drop})
}

// moveBlocks keeps the classifications of an entity blocked where they are, now that they come from another.
func (in *intake) moveBlocks(to, from *Entity) {
	reached := map[*Entity]bool{from: true}
	for level := []*Entity{from}; len(level) > 0 && len(from.Tags) > 0; {
		var next []*Entity
		for _, x := range slices.Concat(in.neighbours(level, toChildren)...) {
			blocked := Filter(x.link.Blocked, func(t tagName) bool { return t.Source == from.guid })
			if len(blocked) > 0 {
				kept := Filter(x.link.Blocked, func(t tagName) bool { return t.Source != from.guid })
				in.editLink(x.link).Blocked = append(kept, Map(blocked, func(t tagName) tagName { return tagName{t.Type, to.guid} })...)
			}
			if !reached[x.Entity] && slices.ContainsFunc(x.Inherited, func(t inheritedTag) bool { return t.Source == from.guid }) {
				reached[x.Entity], next = true, append(next, x.Entity)
			}
		}
		level = next
	}
}

// copyLink makes a relationship like another, or adds to it what events have said of that.
func (in *intake) copyLink(key linkKey, from linkRecord) {
	l := in.link(key)
	if in.connect(l) {
		l.linkRecord = from
		return
	}
	in.editLink(l).Seen = max(l.Seen, from.Seen)
	if len(from.Reports) > 0 {
		in.addReports(l, from.Reports)
	}
}
