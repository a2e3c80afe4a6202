package oldtable

import (
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/valid"
)

// Cascades is the tables whose deletes and updates change the family's rows. The binary log has only the
// parent's row, which says at which id the edges are to be looked at again. The zero Cascades has none.
type Cascades struct {
	source  *Source
	parents []parent
	distant []Name // parents that hold no end's id, so that their deletes may take any row
}

// End is an id, with its prefix, at one end of a table's pairs.
type End struct {
	To bool
	ID string
}

type endColumn struct {
	table  *Table
	column *column
}

func (e endColumn) isTo() bool { return e.column == e.table.to }

func (e endColumn) prefix() string {
	if e.isTo() {
		return e.table.source.ToPrefix
	}
	return e.table.source.FromPrefix
}

// loose reports whether the column takes ids for one that differ in case or accents, as its foreign key then does.
func (e endColumn) loose() bool {
	return e.column.kind == text && !strings.HasSuffix(e.column.collation, "_bin")
}

type parent struct {
	Name
	end              endColumn
	id               *column
	referenced       []*column
	deletes, updates bool // which of them cascade
}

// Parents returns the names of the tables.
func (c *Cascades) Parents() (names []Name) {
	names = slices.Clone(c.distant)
	for _, p := range c.parents {
		if !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (c *Cascades) is(p Name, schema, table string) bool {
	return c.source.SameName(p.Schema, schema) && (table == "" || c.source.SameName(p.Table, table))
}

// Has reports whether a table is a parent. An empty one stands for any in the schema.
func (c *Cascades) Has(schema, table string) bool {
	return slices.ContainsFunc(c.Parents(), func(p Name) bool { return c.is(p, schema, table) })
}

// DeletesAnywhere reports whether a delete in a table may take rows whose ids its own row does not tell.
func (c *Cascades) DeletesAnywhere(table Name) bool {
	return slices.ContainsFunc(c.distant, func(p Name) bool { return c.is(p, table.Schema, table.Table) })
}

// Ordinals returns where the parents' rows have the columns that are read, by their full names.
func (c *Cascades) Ordinals() map[string]int {
	ordinals := map[string]int{}
	for _, p := range c.distant { // no column is read, but a key that is dropped must be noticed
		ordinals[p.String()+".*"] = 0
	}
	for _, p := range c.parents {
		for _, column := range p.referenced {
			ordinals[p.String()+"."+column.name] = column.ordinal
		}
	}
	return ordinals
}

// Image is a row in the binary log, with the positions of the columns that were left out.
type Image struct {
	Values  []any
	Skipped []int
}

func (i Image) has(c *column) bool {
	return c.ordinal < len(i.Values) && !slices.Contains(i.Skipped, c.ordinal)
}

// Changed returns the ids that rows may have left, and those that they may have come to, by the update of a parent's
// row, or by its delete if after is nil. It reports false if the images lack an id.
func (c *Cascades) Changed(table Name, before Image, after *Image) (left, reached []End, complete bool) {
	for _, p := range c.parents {
		changed := func(c *column) bool {
			return after.has(c) && (!before.has(c) || !reflect.DeepEqual(before.Values[c.ordinal], after.Values[c.ordinal]))
		}
		cascades := p.deletes
		if after != nil {
			cascades = p.updates && slices.ContainsFunc(p.referenced, changed)
		}
		if !cascades || !c.is(p.Name, table.Schema, table.Table) {
			continue
		}
		if !before.has(p.id) {
			return nil, nil, false
		}
		left = p.appendEnd(left, before)
		if after != nil && after.has(p.id) {
			reached = p.appendEnd(reached, *after)
		} else if after != nil {
			reached = p.appendEnd(reached, before)
		}
	}
	return left, reached, true
}

func (p parent) appendEnd(ends []End, image Image) []End {
	id, has := p.id.logged(image.Values[p.id.ordinal])
	id = p.end.prefix() + id
	if !has || valid.ID("", id) != nil {
		return ends
	}
	return append(ends, End{p.end.isTo(), id})
}

// ends returns the columns from, or to, that a cascade changes.
func (c *Cascades) ends(to bool) (ends []endColumn) {
	for _, p := range c.parents {
		if p.end.isTo() == to && !slices.Contains(ends, p.end) {
			ends = append(ends, p.end)
		}
	}
	return ends
}

// EachPairAt calls fn with the pair of each row that has the id at that end.
func (c *Cascades) EachPairAt(ctx context.Context, at End, fn func(Pair) error) error {
	for _, e := range c.ends(at.To) {
		t := e.table
		condition, fits := t.end(e.column, at.ID)
		if !fits {
			continue
		}
		query := "SELECT " + t.from.text() + ", " + t.to.text() + " FROM " + t.quoted() + " WHERE " + condition
		err := c.source.each(ctx, c.source.DB, query, func(cells []sql.NullString) error {
			p := Pair{c.source.FromPrefix + cells[0].String, c.source.ToPrefix + cells[1].String}
			if !cells[0].Valid || !cells[1].Valid || p.check() != nil {
				return nil
			}
			return fn(p)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Loose reports whether rows may spell an id at that end otherwise than its parent does.
func (c *Cascades) Loose(to bool) bool { return slices.ContainsFunc(c.ends(to), endColumn.loose) }

// Among returns those of the ids that an end takes for one of the parents' ids. Only the server knows its collations.
func (c *Cascades) Among(ctx context.Context, to bool, ids, parents []string) (map[string]bool, error) {
	among, tried := map[string]bool{}, map[string]bool{}
	for _, id := range parents {
		among[id] = true
	}
	for _, e := range c.ends(to) {
		if !e.loose() || tried[e.column.collation] {
			continue
		}
		tried[e.column.collation] = true
		places, err := e.among(ctx, ids, parents)
		if err != nil {
			return nil, err
		}
		for _, place := range places {
			i, _ := strconv.Atoi(place[0]) // which the server counted
			among[ids[i-1]] = true
		}
	}
	return among, nil
}

func (e endColumn) among(ctx context.Context, ids, parents []string) ([][]string, error) {
	var bare, literals []string
	for _, id := range ids {
		bare = append(bare, strings.TrimPrefix(id, e.prefix()))
	}
	for _, id := range parents {
		literals = append(literals, textLiteral(strings.TrimPrefix(id, e.prefix())))
	}
	list, err := json.Marshal(bare)
	if err != nil {
		return nil, err
	}
	const query = "SELECT place FROM JSON_TABLE(%s, '$[*]' COLUMNS (place FOR ORDINALITY, id VARCHAR(%d) CHARSET utf8mb4 PATH '$')) ids" +
		" WHERE CONVERT(id USING %s) COLLATE %s IN (%s)"
	c := e.column
	statement := fmt.Sprintf(query, textLiteral(string(list)), valid.MaxID, c.charset, c.collation, strings.Join(literals, ", "))
	return e.table.source.Rows(ctx, statement)
}
