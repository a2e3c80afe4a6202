package ingest

import (
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog/service/internal/edits"
	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
)

// copyToOldName gives the old name of a dataset a copy of what people have added, so that a table which
// is rebuilt and swapped in keeps that. The copy is deleted until an event uses the name again.
//
// If some have done so already, before the rename was heard of, then reused has their names, and what
// they said goes to the copy.
func (in *intake) copyToOldName(n *store.Entity, from openlineage.Name, reused []store.Alias, at store.Timestamp) {
	t := in.table(n)
	names := slices.Sorted(maps.Keys(t.columns))
	in.Neighbours(slice.Map(names, func(name string) *store.Entity { return t.columns[name].Entity }), typesys.ToTerms)
	edited := slice.Filter(names, func(name string) bool { return edits.Has(in.Session, t.columns[name].Entity) })
	if len(reused)+len(edited) == 0 && !edits.Has(in.Session, n) {
		return
	}
	left := in.table(in.Create(in.Registry.Entities["DataSet"], ""))
	edits.Copy(in.Session, left.Entity, n)
	for _, name := range edited {
		c := in.column(left, name)
		c.Listed, c.unlisted = store.BeforeAll, false
		edits.Copy(in.Session, c.Entity, t.columns[name].Entity)
	}
	if len(reused) == 0 {
		left.Observed.Dropped, left.Observed.CopyOf = at, n.GUID
		in.setAliases(left.Entity, []store.Alias{{Name: from, Own: true}})
		return
	}
	left.Incomplete = true
	in.setAliases(left.Entity, mergeAliases(reused, nil))
	if slices.ContainsFunc(reused, func(a store.Alias) bool { return a.Taken > at }) {
		in.copySources(left, t)
	}
	in.moveFacets(left, t, at)
	in.moveJobs(left.Entity, n, at)
	in.moveDerivations(left, t, at)
}

// copySources gives a dataset the columns of another, and what they are made from. It is for two that a
// later RENAME has merged, whose timestamps do not tell which had what.
func (in *intake) copySources(to, from *table) {
	copyLinks := func(to, from *store.Entity) {
		for _, x := range in.Neighbours([]*store.Entity{from}, (*typesys.End).Upstream)[0] {
			in.copyLink(store.KeyAt(to.GUID, x.End, x.GUID), x.Link.LinkRecord)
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
func (in *intake) moveFacets(to, from *table, after store.Timestamp) {
	o, old := &to.Observed, &from.Observed
	if old.Described.Time() > after && !edits.ByPerson(from.Entity, "description") {
		in.describe(to.Entity, from.Text("description"), &o.Described, old.Described)
	}
	old.Described = min(old.Described, after)
	for _, pair := range [][2]*store.Timestamp{{&o.Schema, &old.Schema}, {&o.Alive, &old.Alive}, {&o.Dropped, &old.Dropped}} {
		if *pair[1] > after+store.AsOutput {
			*pair[0] = *pair[1]
			*pair[1] = ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(from.columns)) {
		if c := from.columns[name]; c.Listed.Time() > after {
			in.mergeColumn(in.column(to, name), c)
			c.ColumnTimes = c.With(columnTimesAt(after+store.AsInput), earlier)
		}
	}
}

func (in *intake) moveJobs(to, from *store.Entity, after store.Timestamp) {
	toJobs := func(e *typesys.End) bool {
		return e.Index == 1 && (e.Relation.Name == typesys.InputsRelation || e.Relation.Name == typesys.OutputsRelation)
	}
	for _, x := range in.Neighbours([]*store.Entity{from}, toJobs)[0] {
		if max(x.Link.Seen, *lineageCutOff(x.Entity, x.End.Relation)) > after {
			in.copyLink(store.KeyAt(to.GUID, x.End, x.GUID), x.Link.LinkRecord)
			in.Disconnect(x.Link)
		}
	}
}

func (in *intake) moveDerivations(to, from *table, after store.Timestamp) {
	toDerivations := func(e *typesys.End) bool { return e.Relation.Name == typesys.DerivationRelation }
	toTable := func(e *typesys.End) bool { return typesys.ToColumns(e.Other()) }
	in.lineageOf(to.Entity).join(in.lineageOf(from.Entity))
	for _, name := range slices.Sorted(maps.Keys(from.columns)) {
		for _, x := range in.Neighbours([]*store.Entity{from.columns[name].Entity}, toDerivations)[0] {
			incoming, derived := x.End == in.sourcesEnd(), from.Entity
			if owners := in.Neighbours([]*store.Entity{x.Entity}, toTable)[0]; !incoming && len(owners) > 0 {
				derived = owners[0].Entity
			}
			old, moved := in.lineageOf(derived).divide(x.Link.Reports, after)
			if len(moved) == 0 {
				continue
			}
			in.addReports(in.Link(store.KeyAt(in.column(to, name).GUID, x.End, x.GUID)), moved)
			if !incoming { // what came in may have done so before too, and brings classifications
				in.setReports(x.Link, old)
			}
		}
	}
}
