package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/taograph/taograph/catalog/service/internal/edits"
	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
)

func columnTimesAt(at store.Timestamp) store.ColumnTimes {
	return store.ColumnTimes{Listed: at, DataType: at, Description: at, Position: at[len(at.Time()):] + at.Time()}
}

func later(a, b store.Timestamp) store.Timestamp { return max(a, b) }

func earlier(a, b store.Timestamp) store.Timestamp { return min(a, b) }

func orElse(a, b store.Timestamp) store.Timestamp { return cmp.Or(a, b) }

func unlessSame(a, b store.Timestamp) store.Timestamp {
	if a == b {
		return ""
	}
	return a
}

// table is the columns of a dataset, by name.
type table struct {
	*store.Entity
	columns map[string]*column
}

// column is active unless it was last named before its table's cut-off.
type column struct {
	*store.Entity
	store.ColumnTimes
	// unlisted is set while only column lineage has named it. No schema then removes it.
	unlisted bool
	// removed is set if a person has deleted it, until an event names it.
	removed bool
}

func (t *table) lacks(c *column) bool { return !c.unlisted && c.Listed < t.Observed.Schema }

func (in *intake) table(n *store.Entity) *table {
	if t := in.tables.values[n]; t != nil {
		return t
	}
	t := &table{in.Edit(n), map[string]*column{}}
	in.tables.put(n, t)
	children := in.Neighbours([]*store.Entity{n}, typesys.ToColumns)[0]
	upgradeColumns(in.Session, n, children)
	for _, x := range children {
		c := t.stored(x.Entity)
		other := t.columns[x.Text("name")]
		if other == nil || cmp.Or(slice.CompareBools(other.Deleted, c.Deleted), cmp.Compare(c.Created, other.Created)) > 0 {
			t.columns[x.Text("name")] = c
		}
	}
	return t
}

// stored returns a column with the timestamps that it leaves to its table.
func (t *table) stored(n *store.Entity) *column {
	c := &column{Entity: n, unlisted: n.Incomplete}
	own := n.Observed.ColumnTimes
	own.Listed = n.Observed.Schema
	c.ColumnTimes = own.With(t.Observed.ColumnTimes, orElse)
	c.ColumnTimes = c.With(columnTimesAt(cmp.Or(c.Listed, t.Observed.Schema, store.BeforeAll)), orElse)
	c.ColumnTimes = c.given()
	c.removed = n.Deleted && !n.WithOwner && !t.lacks(c)
	return c
}

// given returns the column's timestamps without those of the attributes that no event has given it.
func (c *column) given() store.ColumnTimes {
	l := c.ColumnTimes
	if c.Text("type") == "" {
		l.DataType = ""
	}
	if c.Observed.Given["description"] == "" {
		l.Description = ""
	}
	if c.Text("position") == "" {
		l.Position = ""
	}
	return l
}

// column returns a column of a table, an incomplete one if need be.
func (in *intake) column(t *table, name string) *column {
	c := t.columns[name]
	if c == nil {
		c = &column{Entity: in.Create(in.Registry.Entities["dataset_column"], ""), unlisted: true}
		in.set(c.Entity, "name", name)
		in.Connect(in.Link(store.KeyAt(t.GUID, in.Registry.Relations[typesys.ColumnsRelation].Ends[0], c.GUID)))
		t.columns[name] = c
	}
	c.removed = false
	return c
}

func (in *intake) observeColumns(t *table, columns []openlineage.Column, at store.Timestamp) {
	for _, f := range columns {
		c := in.column(t, f.Name)
		c.unlisted = false
		in.describeColumn(c, f.Type, f.Description, strconv.Itoa(f.Position), columnTimesAt(at))
	}
}

// describeColumn gives a column the attributes that are later than its own. An empty one says nothing.
func (in *intake) describeColumn(c *column, dataType, description, position string, at store.ColumnTimes) {
	update := func(attribute, text string, held *store.Timestamp, at store.Timestamp) {
		if text != "" && cmp.Or(cmp.Compare(at, *held), cmp.Compare(text, c.Text(attribute))) > 0 {
			*held = at
			in.set(c.Entity, attribute, text)
		}
	}
	c.Listed = max(c.Listed, at.Listed)
	update("type", dataType, &c.DataType, at.DataType)
	update("position", position, &c.Position, at.Position)
	if description != "" {
		in.describe(c.Entity, description, &c.Description, at.Description)
	}
}

// updateColumns gives the columns of a table the state and the names that follow from their timestamps. It
// deletes or restores as many as the budget allows, and returns what is left of that.
func (in *intake) updateColumns(t *table, budget int) int {
	if t.Purged || len(t.Observed.Aliases) == 0 {
		return budget
	}
	var latest store.ColumnTimes
	for _, c := range t.columns {
		latest = latest.With(c.ColumnTimes, later)
	}
	t.Observed.ColumnTimes = latest
	own := t.Observed.Aliases[0]
	for _, name := range slices.Sorted(maps.Keys(t.columns)) {
		c := t.columns[name]
		in.set(c.Entity, "qualifiedName", own.Name.Name+"."+name+"@"+own.Namespace)
		gone := c.removed || t.lacks(c)
		deleted, withOwner := gone || t.Deleted, t.Deleted && !gone
		if deleted != c.Deleted && !c.IsNew() {
			budget--
			if budget < 0 { // one that waits to return must not look as if a person had deleted it
				deleted, withOwner, gone = c.Deleted, c.Deleted, false
			}
		}
		if c.IsNew() || (c.Was.Deleted && !c.Was.WithOwner) != gone {
			t.Relinked = append(t.Relinked, "columns")
		}
		if c.Deleted && !deleted {
			in.Restore(c.Entity, typesys.OwningEnd)
		}
		differing := c.With(latest, unlessSame)
		listed := differing.Listed
		differing.Listed = ""
		o := &c.Observed
		if c.Deleted != deleted || c.WithOwner != withOwner || c.Incomplete != c.unlisted ||
			o.Schema != listed || o.ColumnTimes != differing {
			in.Edit(c.Entity)
			c.Deleted, c.WithOwner, c.Incomplete = deleted, withOwner, c.unlisted
			o.Schema, o.ColumnTimes = listed, differing
		}
	}
	if budget < 0 {
		in.unfinished = append(in.unfinished, t.GUID)
	}
	return max(budget, 0)
}

// upgradeColumns is for a dataset to which only format 1 has given a schema.
func upgradeColumns(s *store.Session, n *store.Entity, columns []store.Neighbour) {
	if n.Was.Observed.Schema != "" && n.Was.Observed.ColumnTimes == (store.ColumnTimes{}) {
		listed := slice.Filter(columns, func(x store.Neighbour) bool { return !x.Incomplete })
		edits.Upgrade(s, slice.Map(listed, func(x store.Neighbour) *store.Entity { return x.Entity }), []string{"description"})
	}
}
