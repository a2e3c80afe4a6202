package ingest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog/service/internal/edits"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
)

// merge makes one dataset of two that have turned out to be the same, and returns it. The older keeps its guid.
func (in *intake) merge(keep, drop *store.Entity) *store.Entity {
	if keep == drop {
		return keep
	}
	if cmp.Or(slice.CompareBools(drop.Incomplete, keep.Incomplete), cmp.Compare(drop.Created, keep.Created)) < 0 {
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

// mergeFacets gives a dataset the timestamps of another, and its description if that is the later.
func (in *intake) mergeFacets(to, from *store.Entity) {
	o, other := &to.Observed, from.Observed
	if !edits.ByPerson(from, "description") && other.Described != "" {
		in.describe(to, from.Text("description"), &o.Described, other.Described)
	}
	o.Schema, o.Unlinked = max(o.Schema, other.Schema), max(o.Unlinked, other.Unlinked)
	o.Alive, o.Dropped = max(o.Alive, other.Alive), max(o.Dropped, other.Dropped)
	in.lineageOf(to).join(in.lineageOf(from))
}

func (in *intake) mergeColumn(to, from *column) {
	to.unlisted = to.unlisted && from.unlisted
	description := from.Text("description")
	if edits.ByPerson(from.Entity, "description") {
		description = ""
	}
	in.describeColumn(to, from.Text("type"), description, from.Text("position"), from.ColumnTimes)
}

// mergeInto moves to an entity the relationships of its double and what people have added to that, and purges it.
func (in *intake) mergeInto(keep, drop *store.Entity) {
	edits.Copy(in.Session, keep, drop)
	in.moveBlocks(keep, drop)
	for _, x := range in.Neighbours([]*store.Entity{drop}, typesys.AnyEnd)[0] {
		old := x.Link.LinkRecord
		in.Disconnect(x.Link)
		if x.Entity != keep && x.Entity != drop && (x.End.Relation.Name != typesys.ColumnsRelation || x.End.Owns) {
			in.copyLink(store.KeyAt(keep.GUID, x.End, x.GUID), old)
		}
	}
	if lineage := in.lineages.values[drop]; lineage != nil {
		*lineage = columnLineage{}
	}
	in.Purge([]*store.Entity{drop})
}

// moveBlocks keeps the classifications of an entity blocked where they are, now that they come from another.
func (in *intake) moveBlocks(to, from *store.Entity) {
	reached := map[*store.Entity]bool{from: true}
	for level := []*store.Entity{from}; len(level) > 0 && len(from.Tags) > 0; {
		var next []*store.Entity
		for _, x := range slices.Concat(in.Neighbours(level, typesys.ToChildren)...) {
			blocked := slice.Filter(x.Link.Blocked, func(t store.TagName) bool { return t.Source == from.GUID })
			if len(blocked) > 0 {
				kept := slice.Filter(x.Link.Blocked, func(t store.TagName) bool { return t.Source != from.GUID })
				in.EditLink(x.Link).Blocked = append(kept, slice.Map(blocked, func(t store.TagName) store.TagName {
					return store.TagName{Type: t.Type, Source: to.GUID}
				})...)
			}
			if !reached[x.Entity] && slices.ContainsFunc(x.Inherited, func(t store.InheritedTag) bool { return t.Source == from.GUID }) {
				reached[x.Entity] = true
				next = append(next, x.Entity)
			}
		}
		level = next
	}
}

// copyLink makes a relationship like another, or adds to it what events have said of that.
func (in *intake) copyLink(key store.LinkKey, from store.LinkRecord) {
	l := in.Link(key)
	if in.Connect(l) {
		l.LinkRecord = from
		return
	}
	in.EditLink(l).Seen = max(l.Seen, from.Seen)
	if len(from.Reports) > 0 {
		in.addReports(l, from.Reports)
	}
}
