package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
)

// A symlink makes one entity of two datasets only if events have a dataset of that name. Datasets
// that merely have the same symlink share it: it then names none of them.

// maxAliases bounds the symlinks of a dataset, and the datasets that a symlink remembers.
const maxAliases = 1000

func datasetName(n openlineage.Name) string { return store.Qualified("DataSet", n.Qualified()) }

// mergeAliases returns two sets of names as one, led by the name to go by: a table's rather than its
// folder's, if both have been used.
func mergeAliases(a, b []store.Alias) []store.Alias {
	all := map[openlineage.Name]store.Alias{}
	for _, x := range slices.Concat(a, b) {
		y := all[x.Name]
		x.Own, x.Table = x.Own || y.Own, x.Table || y.Table
		x.Shared = (x.Shared || y.Shared) && !x.Own
		x.Seen, x.Taken = max(x.Seen, y.Seen), max(x.Taken, y.Taken)
		all[x.Name] = x
	}
	return slices.SortedFunc(maps.Values(all), func(a, b store.Alias) int {
		return cmp.Or(
			slice.CompareBools(b.Own, a.Own), slice.CompareBools(b.Table, a.Table),
			strings.Compare(a.Name.Name, b.Name.Name), strings.Compare(a.Namespace, b.Namespace),
		)
	})
}

// aliasAt returns where a dataset has a name, or -1.
func aliasAt(n *store.Entity, name openlineage.Name) int {
	return slices.IndexFunc(n.Observed.Aliases, func(a store.Alias) bool { return a.Name == name })
}

// hasOnlyAsSymlink is for a name that the dataset holds.
func hasOnlyAsSymlink(n *store.Entity, name openlineage.Name) bool {
	at := aliasAt(n, name)
	return at >= 0 && !n.Incomplete && !n.Observed.Aliases[at].Own
}

// declared returns the dataset that an event has as an input or an output at some time.
func (in *intake) declared(name openlineage.Name, at store.Timestamp) *store.Entity {
	return in.dataset(store.Alias{Name: name, Own: true, Seen: at})
}

// referred returns the dataset that column lineage names.
func (in *intake) referred(name openlineage.Name, at store.Timestamp) *store.Entity {
	return in.dataset(store.Alias{Name: name, Seen: at})
}

// dataset returns the one that had a name when it was seen, a new one if need be.
func (in *intake) dataset(a store.Alias) *store.Entity {
	if renames := in.renamesSince(a.Name, a.Seen); len(renames) > 0 {
		last := renames[len(renames)-1]
		a = store.Alias{Name: last.To, Own: true, Seen: last.At + store.JustAfter}
	}
	n := in.holder(datasetName(a.Name))
	if n == nil {
		n = in.Create(in.Registry.Entities["DataSet"], "")
		n.Incomplete = true
	}
	var sharers []*store.Entity
	if a.Own {
		sharers = in.sharers(a.Name)
		in.NameNote(datasetName(a.Name)).Sharers = nil
	}
	in.setAliases(n, mergeAliases(n.Observed.Aliases, []store.Alias{a}))
	for _, other := range sharers {
		n = in.merge(n, other)
	}
	return n
}

// setAliases gives a dataset its names, but for the symlinks that have been withdrawn.
func (in *intake) setAliases(n *store.Entity, all []store.Alias) {
	in.datasets.put(n, true)
	withdrawn := func(a store.Alias) bool { return !a.Own && a.Seen < n.Observed.Unlinked }
	gone := slice.Filter(all, withdrawn)
	all = slices.DeleteFunc(all, withdrawn)
	renamed := n.Text("qualifiedName") != all[0].Qualified()
	if !renamed && slices.Equal(all, n.Observed.Aliases) {
		return
	}
	if renamed {
		in.table(n) // whose columns are named after it
	}
	in.Edit(n).Observed.Aliases = all
	n.Incomplete = n.Incomplete && !all[0].Own
	in.set(n, "qualifiedName", all[0].Qualified(), "name", all[0].Name.Name)
	in.claimNames(n)
	in.updateSharers(gone, nil)
}

// observeDataset takes the facets of a dataset, but for its columns.
func (in *intake) observeDataset(e *event, d *openlineage.Dataset, role store.Timestamp) {
	at := e.namedAt(d)
	n := in.declared(d.Name, at)
	if in.renamedSince(d, at) {
		n = in.declared(d.Name, at)
	} else {
		n = in.observeSymlinks(e, n, d)
	}
	o := &in.Edit(n).Observed
	if d.Description != nil {
		in.describe(n, *d.Description, &o.Described, e.at+role)
	}
	// A run may fail, or start in vain, just because its input has gone.
	succeeds := e.State == openlineage.Complete || e.State == openlineage.Running
	if succeeds || (role == store.AsOutput && e.State != openlineage.Fail && e.State != openlineage.Abort) {
		o.Alive = max(o.Alive, at)
	}
}

func (in *intake) observeSymlinks(e *event, n *store.Entity, d *openlineage.Dataset) *store.Entity {
	if d.SymlinksDeleted {
		in.withdrawSymlinks(n, e.at)
	}
	// They are added together, since each change goes through all the names.
	var added []store.Alias
	room := maxAliases - len(n.Observed.Aliases)
	for _, l := range d.Symlinks {
		if e.namedAt(d) < n.Observed.Unlinked {
			break
		}
		a := in.renamedSymlink(store.Alias{Name: l.Name, Table: strings.EqualFold(l.Type, "TABLE"), Seen: e.namedAt(d)})
		if aliasAt(n, a.Name) < 0 {
			if room <= 0 {
				e.warn("the dataset %s: symlinks past the limit of %d names are left out", store.Quote(d.Qualified()), maxAliases)
				break
			}
			room--
		}
		var same *store.Entity
		same, a.Shared = in.claimSymlink(n, a.Name)
		if same != nil {
			in.setAliases(n, mergeAliases(n.Observed.Aliases, added))
			n, added = in.merge(n, same), nil
		}
		added = append(added, a)
	}
	in.setAliases(n, mergeAliases(n.Observed.Aliases, added))
	return n
}

func (in *intake) withdrawSymlinks(n *store.Entity, before store.Timestamp) {
	in.Edit(n).Observed.Unlinked = max(n.Observed.Unlinked, before)
	in.setAliases(n, slices.Clone(n.Observed.Aliases))
}

// renamedSymlink returns a symlink under the name that it has been given since.
func (in *intake) renamedSymlink(a store.Alias) store.Alias {
	for _, r := range in.renamesSince(a.Name, a.Seen) {
		if !r.Alone {
			break
		}
		a.Name, a.Seen = r.To, r.At+store.JustAfter
	}
	return a
}

// claimSymlink returns the dataset that a symlink shows to be the same as n, or else whether others have it too.
func (in *intake) claimSymlink(n *store.Entity, name openlineage.Name) (same *store.Entity, shared bool) {
	other, note := in.holder(datasetName(name)), in.NameNote(datasetName(name))
	switch {
	case name.JobLocal():
		return nil, true
	case other == n:
		return nil, false
	case len(note.Sharers) > 0:
		if len(note.Sharers) < maxAliases {
			note.Sharers = slice.Distinct(note.Sharers, []string{n.GUID})
		}
		return nil, true
	case other == nil || !hasOnlyAsSymlink(other, name):
		return other, false
	}
	in.setShared(other, name, true)
	note.Sharers = slice.Distinct([]string{other.GUID, n.GUID})
	return nil, true
}

// sharers returns the datasets that share a symlink.
func (in *intake) sharers(name openlineage.Name) []*store.Entity {
	guids := in.NameNote(datasetName(name)).Sharers
	in.Load(guids)
	return slice.Filter(slice.Map(guids, in.Entity), func(n *store.Entity) bool { return n != nil && aliasAt(n, name) >= 0 })
}

func (in *intake) setShared(n *store.Entity, name openlineage.Name, shared bool) {
	all := slices.Clone(n.Observed.Aliases)
	all[aliasAt(n, name)].Shared = shared
	in.Edit(n).Observed.Aliases = all
	in.claimNames(n)
}

// updateSharers is for symlinks that a dataset has given up, or passed to its successor. One that is no
// longer shared names the dataset that is left.
func (in *intake) updateSharers(aliases []store.Alias, successor *store.Entity) {
	for _, a := range aliases {
		note := in.NameNote(datasetName(a.Name))
		if len(note.Sharers) == 0 {
			continue
		}
		if successor != nil {
			note.Sharers = slice.Distinct(note.Sharers, []string{successor.GUID})
		}
		left := in.sharers(a.Name)
		note.Sharers = slice.Map(left, func(n *store.Entity) string { return n.GUID })
		if len(left) == 1 && in.holder(datasetName(a.Name)) == nil {
			note.Sharers = nil
			in.setShared(left[0], a.Name, false)
		}
	}
}

// deleteOrRestore deletes a dataset that has been dropped, and brings back any other that events name.
func (in *intake) deleteOrRestore(n *store.Entity) {
	dropped := n.Observed.Dropped != "" && n.Observed.Dropped >= n.Observed.Alive
	if n.Purged || n.Deleted == dropped {
		return
	}
	in.table(n) // as it is before the change
	// Its columns follow in updateColumns, which may take several commits.
	butColumns := func(e *typesys.End) bool { return e.Owns && !typesys.ToColumns(e) }
	if dropped {
		in.Delete([]*store.Entity{n}, butColumns)
		return
	}
	taken := func(a store.Alias) bool { return !a.Shared && in.Named(datasetName(a.Name)) != nil }
	if free := slices.DeleteFunc(slices.Clone(n.Observed.Aliases), taken); len(free) > 0 {
		in.setAliases(n, free)
	}
	in.Restore(n, butColumns)
}
