package service

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/taograph/taograph/catalog/service/internal/openlineage"
)

func columnTimesAt(at timestamp) columnTimes {
	return columnTimes{at, at, at, at[len(at.time()):] + at.time()}
}

func later(a, b timestamp) timestamp { return max(a, b) }

func earlier(a, b timestamp) timestamp { return min(a, b) }

func orElse(a, b timestamp) timestamp { return cmp.Or(a, b) }

func unlessSame(a, b timestamp) timestamp {
	if a == b {
		return ""
	}
	return a
}

// table is the columns of a dataset, by name.
type table struct {
	*Entity
	columns map[string]*column
}

// column is active unless it was last named before its table's cut-off.
type column struct {
	*Entity
	columnTimes
	// unlisted is set while only column lineage has named it. No schema then removes it.
	unlisted bool
	// removed is set if a person has deleted it, until an event names it.
	removed bool
}

func (t *table) lacks(c *column) bool { return !c.unlisted && c.Listed < t.Observed.Schema }

func (in *intake) table(n *Entity) *table {
	if t := in.tables.values[n]; t != nil {
		return t
	}
	t := &table{in.edit(n), map[string]*column{}}
	in.tables.put(n, t)
	children := in.neighbours([]*Entity{n}, toColumns)[0]
	upgradeColumns(in.session, n, children)
	for _, x := range children {
		c := t.stored(x.Entity)
		other := t.columns[x.text("name")]
		if other == nil || cmp.Or(compareBools(other.Deleted, c.Deleted), cmp.Compare(c.Created, other.Created)) > 0 {
			t.columns[x.text("name")] = c
		}
	}
	return t
}

// stored returns a column with the stamps that it leaves to its table.
func (t *table) stored(n *Entity) *column {
	c := &column{Entity: n, unlisted: n.Incomplete}
	own := n.Observed.ColumnTimes
	own.Listed = n.Observed.Schema
	c.columnTimes = own.with(t.Observed.ColumnTimes, orElse)
	c.columnTimes = c.with(columnTimesAt(cmp.Or(c.Listed, t.Observed.Schema, beforeAll)), orElse)
	c.columnTimes = c.given()
	c.removed = n.Deleted && !n.WithOwner && !t.lacks(c)
	return c
}

// given returns the column's stamps without those of the attributes that no event has given it.
func (c *column) given() columnTimes {
	l := c.columnTimes
	if c.text("type") == "" {
		l.DataType = ""
	}
	if c.Observed.Given["description"] == "" {
		l.Description = ""
	}
	if c.text("position") == "" {
		l.Position = ""
	}
	return l
}

// column returns a column of a table, an incomplete one if need be.
func (in *intake) column(t *table, name string) *column {
	c := t.columns[name]
	if c == nil {
		c = &column{Entity: in.create(in.Registry.entities["dataset_column"], ""), unlisted: true}
		in.set(c.Entity, "name", name)
		in.connect(in.link(keyAt(t.guid, in.Registry.relations[columnsRelation].ends[0], c.guid)))
		t.columns[name] = c
	}
	c.removed = false
	return c
}

func (in *intake) observeColumns(t *table, columns []openlineage.Column, at timestamp) {
	for _, f := range columns {
		c := in.column(t, f.Name)
		c.unlisted = false
		in.describeColumn(c, f.Type, f.Description, strconv.Itoa(f.Position), columnTimesAt(at))
	}
}

// describeColumn gives a column the attributes that are later than its own. An empty one says nothing.
func (in *intake) describeColumn(c *column, dataType, description, position string, at columnTimes) {
	update := func(attribute, text string, held *timestamp, at timestamp) {
		if text != "" && cmp.Or(cmp.Compare(at, *held), cmp.Compare(text, c.text(attribute))) > 0 {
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

// updateColumns gives the columns of a table the state and the names that follow from their stamps. It
// deletes or restores as many as the budget allows, and returns what is left of that.
func (in *intake) updateColumns(t *table, budget int) int {
	if t.purged || len(t.Observed.Aliases) == 0 {
		return budget
	}
	var latest columnTimes
	for _, c := range t.columns {
		latest = latest.with(c.columnTimes, later)
	}
	t.Observed.ColumnTimes = latest
	own := t.Observed.Aliases[0]
	for _, name := range slices.Sorted(maps.Keys(t.columns)) {
		c := t.columns[name]
		in.set(c.Entity, "qualifiedName", own.Name.Name+"."+name+"@"+own.Namespace)
		gone := c.removed || t.lacks(c)
		deleted, withOwner := gone || t.Deleted, t.Deleted && !gone
		if deleted != c.Deleted && !c.isNew() {
			budget--
			if budget < 0 { // one that waits to return must not look as if a person had deleted it
				deleted, withOwner, gone = c.Deleted, c.Deleted, false
			}
		}
		if c.isNew() || (c.was.Deleted && !c.was.WithOwner) != gone {
			t.relinked = append(t.relinked, "columns")
		}
		if c.Deleted && !deleted {
			in.restore(c.Entity, owningEnd)
		}
		differing := c.with(latest, unlessSame)
		listed := differing.Listed
		differing.Listed = ""
		o := &c.Observed
		if c.Deleted != deleted || c.WithOwner != withOwner || c.Incomplete != c.unlisted || o.Schema != listed || o.ColumnTimes != differing {
			in.edit(c.Entity)
			c.Deleted, c.WithOwner, c.Incomplete = deleted, withOwner, c.unlisted
			o.Schema, o.ColumnTimes = listed, differing
		}
	}
	if budget < 0 {
		in.unfinished = append(in.unfinished, t.guid)
	}
	return max(budget, 0)
}

// upgradeColumns is for a dataset to which only format 1 has given a schema.
func upgradeColumns(s *session, n *Entity, columns []neighbour) {
	if n.was.Observed.Schema != "" && n.was.Observed.ColumnTimes == (columnTimes{}) {
		listed := Filter(columns, func(x neighbour) bool { return !x.Incomplete })
		upgradeEdits(s, Map(listed, func(x neighbour) *Entity { return x.Entity }), []string{"description"})
	}
}
