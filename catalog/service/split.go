package service

import (
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog/service/internal/openlineage"
)

// copyToOldName gives the old name of a dataset a copy of what people have added, so that a table which
// is rebuilt and swapped in keeps that. The copy is deleted until an event uses the name again.
//
// If some have done so already, before the rename was heard of, then reused has their names, and what
// they said goes to the copy.
func (in *intake) copyToOldName(n *Entity, from openlineage.Name, reused []alias, at timestamp) {
	t := in.table(n)
	names := slices.Sorted(maps.Keys(t.columns))
	in.neighbours(Map(names, func(name string) *Entity { return t.columns[name].Entity }), toTerms)
	edited := Filter(names, func(name string) bool { return hasEdits(in.session, t.columns[name].Entity) })
	if len(reused)+len(edited) == 0 && !hasEdits(in.session, n) {
		return
	}
	left := in.table(in.create(in.Registry.entities["DataSet"], ""))
	copyEdits(in.session, left.Entity, n)
	for _, name := range edited {
		c := in.column(left, name)
		c.Listed, c.unlisted = beforeAll, false
		copyEdits(in.session, c.Entity, t.columns[name].Entity)
	}
	if len(reused) == 0 {
		left.Observed.Dropped, left.Observed.CopyOf = at, n.guid
		in.setAliases(left.Entity, []alias{{Name: from, Own: true}})
		return
	}
	left.Incomplete = true
	in.setAliases(left.Entity, mergeAliases(reused, nil))
	if slices.ContainsFunc(reused, func(a alias) bool { return a.Taken > at }) {
		in.copySources(left, t)
	}
	in.moveFacets(left, t, at)
	in.moveJobs(left.Entity, n, at)
	in.moveDerivations(left, t, at)
}

// copySources gives a dataset the columns of another, and what they are made from. It is for two that a
// later RENAME has merged, whose stamps do not tell which had what.
func (in *intake) copySources(to, from *table) {
	copyLinks := func(to, from *Entity) {
		for _, x := range in.neighbours([]*Entity{from}, (*end).upstream)[0] {
			in.copyLink(keyAt(to.guid, x.end, x.guid), x.link.linkRecord)
		}
	}
	to.Observed.Schema = from.Observed.Schema
	copyLinks(to.Entity, from.Entity)
	for _, name := range slices.Sorted(maps.Keys(from.columns)) {
		c := in.column(to, name)
		in.mergeColumn(c, from.columns[name])
		copyLinks(c.Entity, from.columns[name].Entity)
	}
}

// moveFacets moves from one dataset to another what is dated after some time. A column may have been
// there before too, so it stays, as of that time.
func (in *intake) moveFacets(to, from *table, after timestamp) {
	o, old := &to.Observed, &from.Observed
	if old.Described.time() > after && !byPerson(from.Entity, "description") {
		in.describe(to.Entity, from.text("description"), &o.Described, old.Described)
	}
	old.Described = min(old.Described, after)
	for _, pair := range [][2]*timestamp{{&o.Schema, &old.Schema}, {&o.Alive, &old.Alive}, {&o.Dropped, &old.Dropped}} {
		if *pair[1] > after+asOutput {
			*pair[0], *pair[1] = *pair[1], ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(from.columns)) {
		if c := from.columns[name]; c.Listed.time() > after {
			in.mergeColumn(in.column(to, name), c)
			c.columnTimes = c.with(columnTimesAt(after+asInput), earlier)
		}
	}
}

func (in *intake) moveJobs(to, from *Entity, after timestamp) {
	toJobs := func(e *end) bool {
		return e.index == 1 && (e.relation.name == inputsRelation || e.relation.name == outputsRelation)
	}
	for _, x := range in.neighbours([]*Entity{from}, toJobs)[0] {
		if max(x.link.Seen, *lineageCutOff(x.Entity, x.end.relation)) > after {
			in.copyLink(keyAt(to.guid, x.end, x.guid), x.link.linkRecord)
			in.disconnect(x.link)
		}
	}
}

func (in *intake) moveDerivations(to, from *table, after timestamp) {
	toDerivations := func(e *end) bool { return e.relation.name == derivationRelation }
	toTable := func(e *end) bool { return toColumns(e.other()) }
	in.lineageOf(to.Entity).join(in.lineageOf(from.Entity))
	for _, name := range slices.Sorted(maps.Keys(from.columns)) {
		for _, x := range in.neighbours([]*Entity{from.columns[name].Entity}, toDerivations)[0] {
			incoming, derived := x.end == in.sourcesEnd(), from.Entity
			if owners := in.neighbours([]*Entity{x.Entity}, toTable)[0]; !incoming && len(owners) > 0 {
				derived = owners[0].Entity
			}
			old, moved := in.lineageOf(derived).divide(x.link.Reports, after)
			if len(moved) == 0 {
				continue
			}
			in.addReports(in.link(keyAt(in.column(to, name).guid, x.end, x.guid)), moved)
			if !incoming { // what came in may have done so before too, and brings classifications
				in.setReports(x.link, old)
			}
		}
	}
}
