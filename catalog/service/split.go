package service

import (
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog/service/internal/openlineage"
)

// leaveBehind gives the old name of a dataset a copy of what people have added, so that a table which
// is rebuilt and swapped in keeps that. The copy is deleted until an event uses the name again.
//
// If some have done so already, before the rename was heard of, then reused has their names, and what
// they said goes to the copy.
func (in *intake) leaveBehind(n *node, from openlineage.Name, reused []alias, at stamp) {
	t := in.table(n)
	names := slices.Sorted(maps.Keys(t.columns))
	in.neighbours(each(names, func(name string) *node { return t.columns[name].node }), toTerms)
	edited := where(names, func(name string) bool { return hasEdits(in.session, t.columns[name].node) })
	if len(reused)+len(edited) == 0 && !hasEdits(in.session, n) {
		return
	}
	left := in.table(in.create(in.types.entities["DataSet"], ""))
	copyEdits(in.session, left.node, n)
	for _, name := range edited {
		c := in.column(left, name)
		c.Listed, c.unlisted = beforeAll, false
		copyEdits(in.session, c.node, t.columns[name].node)
	}
	if len(reused) == 0 {
		left.Observed.Dropped, left.Observed.CopyOf = at, n.guid
		in.setAliases(left.node, []alias{{Name: from, Own: true}})
		return
	}
	left.Incomplete = true
	in.setAliases(left.node, unite(reused, nil))
	if slices.ContainsFunc(reused, func(a alias) bool { return a.Taken > at }) {
		in.copySources(left, t)
	}
	in.moveFacets(left, t, at)
	in.moveJobs(left.node, n, at)
	in.moveDerivations(left, t, at)
}

// copySources gives a dataset the columns of another, and what they are made from. It is for two that a
// later RENAME has merged, whose stamps do not tell which had what.
func (in *intake) copySources(to, from *table) {
	copyLinks := func(to, from *node) {
		for _, x := range in.neighbours([]*node{from}, (*end).upstream)[0] {
			in.copyLink(keyAt(to.guid, x.end, x.guid), x.link.linkRecord)
		}
	}
	to.Observed.Schema = from.Observed.Schema
	copyLinks(to.node, from.node)
	for _, name := range slices.Sorted(maps.Keys(from.columns)) {
		c := in.column(to, name)
		in.mergeListing(c, from.columns[name])
		copyLinks(c.node, from.columns[name].node)
	}
}

// moveFacets moves from one dataset to another what is dated after some time. A column may have been
// there before too, so it stays, as of that time.
func (in *intake) moveFacets(to, from *table, after stamp) {
	o, old := &to.Observed, &from.Observed
	if old.Described.time() > after && !byPerson(from.node, "description") {
		in.describe(to.node, from.text("description"), &o.Described, old.Described)
	}
	old.Described = min(old.Described, after)
	for _, pair := range [][2]*stamp{{&o.Schema, &old.Schema}, {&o.Alive, &old.Alive}, {&o.Dropped, &old.Dropped}} {
		if *pair[1] > after+asOutput {
			*pair[0], *pair[1] = *pair[1], ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(from.columns)) {
		if c := from.columns[name]; c.Listed.time() > after {
			in.mergeListing(in.column(to, name), c)
			c.listing = c.with(listingAt(after+asInput), earlier)
		}
	}
}

func (in *intake) moveJobs(to, from *node, after stamp) {
	toJobs := func(e *end) bool {
		return e.index == 1 && (e.relation.name == inputsRelation || e.relation.name == outputsRelation)
	}
	for _, x := range in.neighbours([]*node{from}, toJobs)[0] {
		if max(x.link.Seen, *lineageCutOff(x.node, x.end.relation)) > after {
			in.copyLink(keyAt(to.guid, x.end, x.guid), x.link.linkRecord)
			in.disconnect(x.link)
		}
	}
}

func (in *intake) moveDerivations(to, from *table, after stamp) {
	toDerivations := func(e *end) bool { return e.relation.name == derivationRelation }
	toTable := func(e *end) bool { return toColumns(e.other()) }
	in.lineageOf(to.node).join(in.lineageOf(from.node))
	for _, name := range slices.Sorted(maps.Keys(from.columns)) {
		for _, x := range in.neighbours([]*node{from.columns[name].node}, toDerivations)[0] {
			incoming, derived := x.end == in.sourcesEnd(), from.node
			if owners := in.neighbours([]*node{x.node}, toTable)[0]; !incoming && len(owners) > 0 {
				derived = owners[0].node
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
