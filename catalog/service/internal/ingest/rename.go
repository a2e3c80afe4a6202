package ingest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
)

// A RENAME takes a dataset, with its guid, to its new name. The old name remembers when: an event from
// before means the renamed dataset, and one from after means another.

// maxRenameBytes bounds the renames that a name remembers.
const maxRenameBytes = 64 << 10

// renamesSince returns the renames of the dataset that had a name at some time, in order.
func (in *intake) renamesSince(name openlineage.Name, at store.Timestamp) (since []store.Rename) {
	for {
		all := in.NameNote(datasetName(name)).Renames
		next := slices.IndexFunc(all, func(r store.Rename) bool { return r.At >= at })
		if next < 0 {
			return since
		}
		since = append(since, all[next])
		name, at = all[next].To, all[next].At+store.JustAfter
	}
}

func (in *intake) renamesOfAllNames(name openlineage.Name, since store.Timestamp) []store.Rename {
	return slice.Filter(in.renamesSince(name, since), func(r store.Rename) bool { return !r.Alone })
}

func hasRename(n *store.NameNote, r store.Rename) bool {
	return slices.ContainsFunc(n.Renames, func(x store.Rename) bool { return x.At == r.At && x.To == r.To })
}

func (in *intake) noteRename(from openlineage.Name, r store.Rename) {
	note := in.NameNote(datasetName(from))
	if from == r.To || hasRename(note, r) {
		return
	}
	note.Renames = slices.SortedFunc(slices.Values(append(note.Renames, r)), func(a, b store.Rename) int {
		return cmp.Or(cmp.Compare(a.At, b.At), compareNames(a.To, b.To))
	})
	for len(store.Encode(note.Renames)) > maxRenameBytes && len(note.Renames) > 1 {
		note.Renames = note.Renames[1:]
	}
}

func (in *intake) applyRenames(r *run) {
	var renamed []*mention
	taken := map[openlineage.Name]bool{}
	for i, m := range r.Outputs.Names {
		if m.Previous != nil && !m.Renamed {
			renamed = append(renamed, &r.Outputs.Names[i])
			taken[m.Name] = true
		}
	}
	// In a swap, the name that another takes is given up first.
	slices.SortStableFunc(renamed, func(a, b *mention) int { return slice.CompareBools(taken[*b.Previous], taken[*a.Previous]) })
	for _, m := range renamed {
		m.Renamed = true
		if *m.Previous == m.Name {
			in.renameTable(*m)
		} else {
			in.rename(*m.Previous, store.Rename{At: r.Completed, To: m.Name, Alone: !m.Symlinks})
		}
	}
}

// renameTable is for a table that keeps its folder, which is how Spark names it. Only its symlinks change.
func (in *intake) renameTable(m mention) {
	at := m.At.Time()
	for _, a := range in.declared(m.Name, m.At).Observed.Aliases {
		if a.Own && a.Table && a.Name != m.Name && a.Seen < at {
			in.rename(a.Name, store.Rename{At: at, To: m.Name, Alone: true})
		}
	}
	in.withdrawSymlinks(in.declared(m.Name, m.At), at)
}

// rename is safe to repeat.
func (in *intake) rename(from openlineage.Name, r store.Rename) {
	if from == r.To || hasRename(in.NameNote(datasetName(from)), r) {
		return
	}
	n := in.declared(from, r.At)
	current, since := from, in.renamesSince(from, r.At)
	if len(since) > 0 {
		current = since[len(since)-1].To
	}
	in.noteRename(from, r)
	next := store.Alias{Name: r.To, Own: true, Seen: r.At + store.JustAfter, Taken: r.At}
	onward := in.renamesOfAllNames(r.To, next.Seen)
	var kept, gone []store.Alias
	aliases := n.Observed.Aliases
	for _, a := range aliases {
		if r.Alone && a.Name != current {
			if len(onward) == 0 || a.Seen > onward[0].At {
				kept = append(kept, a)
			} else if !a.Shared {
				in.noteRename(a.Name, store.Rename{At: onward[0].At, To: onward[0].To, Symlink: !a.Own})
			}
			continue
		}
		gone = append(gone, a)
		next.Table = next.Table || (r.Alone && a.Table && len(since) == 0 && aliasAt(n, r.To) < 0)
		if len(since) == 0 && !a.Shared && a.Seen <= r.At {
			in.noteRename(a.Name, store.Rename{At: r.At, To: r.To, Symlink: !a.Own})
		}
	}
	in.table(n)
	n.Observed.Aliases = kept
	in.set(n, "qualifiedName", r.To.Qualified())
	n.Names = slice.Filter(n.Names, func(name string) bool { return name != datasetName(r.To) && n.Holds(name) })
	in.copyToOldName(n, from, slice.Filter(gone, func(a store.Alias) bool { return a.Seen > r.At }), r.At)
	in.discardCopy(n, r.To)
	n = in.merge(n, in.dataset(next))
	n.Observed.Alive = max(n.Observed.Alive, r.At+store.JustAfter)
	in.updateSharers(aliases, n)
}

// discardCopy purges what a dataset left behind under a name to which it returns. That would undo later edits.
func (in *intake) discardCopy(n *store.Entity, name openlineage.Name) {
	left := in.holder(datasetName(name))
	if left == nil || left.Observed.CopyOf != n.GUID || left.Observed.Alive != "" {
		return
	}
	t := in.table(left)
	toPurge := slice.Map(slices.Sorted(maps.Keys(t.columns)), func(name string) *store.Entity { return t.columns[name].Entity })
	toPurge = append(toPurge, left)
	for _, x := range slices.Concat(in.Neighbours(toPurge, typesys.AnyEnd)...) {
		in.Disconnect(x.Link)
	}
	in.Purge(toPurge)
}

// renamedSince reports whether a dataset of an event has been renamed since and lost all its
// names. It makes sure that those of the event have gone too.
func (in *intake) renamedSince(d *openlineage.Dataset, at store.Timestamp) bool {
	symlinks := slice.Filter(d.Symlinks, func(l openlineage.Symlink) bool { return !l.JobLocal() })
	renames := in.renamesOfAllNames(d.Name, at)
	for _, l := range symlinks {
		if theirs := in.renamesOfAllNames(l.Name, at); len(renames) == 0 && len(theirs) > 0 && !theirs[0].Symlink {
			renames = theirs
			in.rename(d.Name, renames[0])
		}
	}
	if len(renames) == 0 {
		return false
	}
	r := renames[0]
	for _, l := range symlinks {
		holder := in.holder(datasetName(l.Name))
		r.Symlink = holder == nil || hasOnlyAsSymlink(holder, l.Name)
		switch {
		case l.Name == r.To || len(in.renamesOfAllNames(l.Name, at)) > 0:
		case r.Symlink:
			in.noteRename(l.Name, r)
		default:
			in.rename(l.Name, r)
		}
	}
	return true
}
