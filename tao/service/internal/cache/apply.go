package cache

import (
	"math"
	"sync"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/kcv"
)

// change is what a commit did to one entry. Either the new entry is known, or it follows from the
// old one and a delta, or it has to be read again.
type change struct {
	version uint64
	entry   string
	delta   *list.Delta
	// A view hears only of the commits that touch it, so its versions have gaps.
	view   bool
	recent bool // whether the entry is one of those
}

// rooms has working memory for a changed entry, which is then copied to a slab. Nearly every entry fits.
var rooms = sync.Pool{New: func() any { return new([roomBytes]byte) }}

const roomBytes = 64 << 10

// Apply brings the cache up to date with the next commit.
func (c *Cache) Apply(changes []kcv.Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.fills) == 0 && c.entries.count == 0 {
		return
	}
	for _, row := range changes {
		if row.Store == layout.EdgeStore && !c.applyRow(row) {
			c.flush() // what changed is not known, so single edges cannot be found
			return
		}
	}
}

func (c *Cache) applyRow(row kcv.Change) (understood bool) {
	version := row.Header.Version
	_, code, ok := layout.SplitKey(row.Key)
	if !ok {
		return false
	}
	update := c.update
	if row.Erase { // which has no version, so every entry that it touches is read again
		update = func(key string, _ func() change) {
			c.update(key, func() change { return change{version: math.MaxUint64} })
		}
	}
	if code == layout.VertexRow {
		v, err := layout.DecodeVertex(row.Key, row.Header.Data)
		update(row.Key, func() change { return change{version: version, entry: vertexEntry(version, v.Visible())} })
		return err == nil && row.Note == ""
	}
	delta, ok := list.DecodeDelta(row.Note)
	if !ok {
		return false
	}
	added := delta.Added
	delta.Added = added.Stubbed(loggedProps)
	update(row.Key, func() change { return change{version: version, delta: &delta} })
	update(row.Key+recentMark, func() change { return change{version: version, delta: &delta, recent: true} })
	for _, v := range delta.Views {
		update(row.Key+viewMark+string(v.View), func() change { return change{version: version, delta: new(delta.Of(v)), view: true} })
		for _, order := range []string{ascendingMark, descendingMark} {
			update(row.Key+order+string(list.NewView(v.View.Filter(), "")), func() change { return change{version: version} })
		}
	}
	// Additions go first: the removal of an overwritten edge then finds its entry at this version, and leaves it.
	for e := range added.All() {
		update(row.Key+e.Peer, func() change { return change{version: version, entry: edgeEntry(version, e.Packed())} })
	}
	for _, p := range delta.Removed {
		update(row.Key+p.Peer, func() change { return change{version: version, entry: edgeEntry(version, "")} })
	}
	return true
}

// update applies a change to an entry that is held or being filled. Most are neither, so
// the change is made only when needed.
func (c *Cache) update(key string, makeChange func() change) {
	if f := c.fills[key]; f != nil {
		f.missed = append(f.missed, makeChange())
		return
	}
	old, ok := c.entries.peek(key)
	if !ok {
		return
	}
	room := rooms.Get().(*[roomBytes]byte)
	defer rooms.Put(room)
	if entry := c.changed(room[:], old, makeChange()); entry == "" {
		c.entries.delete(key)
	} else if versionOf(entry) != versionOf(old) {
		c.entries.set(key, entry)
	}
}

// changed returns an entry after a change, or empty if it has to be read again. It may lie in room.
func (c *Cache) changed(room []byte, entry string, ch change) string {
	switch version := versionOf(entry); {
	case ch.version <= version: // the entry was read after the commit
		return entry
	case ch.entry != "":
		return ch.entry
	case ch.delta == nil || (ch.version != version+1 && !ch.view):
		return ""
	case ch.recent:
		return string(recent(entry).apply(ch.version, ch.delta))
	case ch.delta.Added == "" && ch.delta.Count > list.Prefix(entry).Count(): // a bulk load logs only one half of an edge
		return ""
	}
	next := list.Prefix(entry).Apply(room, ch.version, ch.delta, c.listEdges, listBytes)
	// Deletes wear the start of a long list away, since nothing moves up to replace them.
	if !next.Whole() && next.Len() <= c.listEdges/2 && len(next) < listBytes/2 {
		return ""
	}
	return string(next)
}

// Flush drops everything, and keeps fills under way from being installed.
func (c *Cache) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
}

func (c *Cache) flush() {
	clear(c.fills)
	c.entries.clear()
}
