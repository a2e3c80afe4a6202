package oldtable

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

const (
	cascade = "CASCADE"
	setNull = "SET NULL"
	// maxCascadeDepth is MySQL's limit, and so ends a cycle.
	maxCascadeDepth = 15

	errUnknownVariable = 1193
)

// foreignKey is one that changes the rows of its table. Names of columns are in lower case.
type foreignKey struct {
	name                string
	parent              Name
	columns, referenced []string
	onDelete, onUpdate  string
}

func (k foreignKey) setsNull(column string) bool {
	return (k.onDelete == setNull || k.onUpdate == setNull) && slices.Contains(k.columns, strings.ToLower(column))
}

// foreignKeysOf lists all such keys, but only those of their columns that the user may see.
func (s *Source) foreignKeysOf(ctx context.Context, table Name) (keys []foreignKey, _ error) {
	rules, err := s.Rows(ctx, "SELECT constraint_name, unique_constraint_schema, referenced_table_name, delete_rule, update_rule"+
		" FROM information_schema.referential_constraints WHERE constraint_schema = "+textLiteral(table.Schema)+
		" AND table_name = "+textLiteral(table.Table)+
		" AND (delete_rule IN ('CASCADE', 'SET NULL') OR update_rule IN ('CASCADE', 'SET NULL')) ORDER BY constraint_name")
	if err != nil || len(rules) == 0 {
		return nil, err
	}
	columns, err := s.Rows(ctx, "SELECT constraint_name, column_name, referenced_column_name FROM information_schema.key_column_usage"+
		" WHERE"+table.named()+" AND referenced_column_name IS NOT NULL ORDER BY ordinal_position")
	for _, r := range rules {
		k := foreignKey{name: r[0], parent: Name{r[1], r[2]}, onDelete: r[3], onUpdate: r[4]}
		for _, c := range columns {
			if c[0] == k.name {
				k.columns, k.referenced = append(k.columns, strings.ToLower(c[1])), append(k.referenced, strings.ToLower(c[2]))
			}
		}
		keys = append(keys, k)
	}
	return keys, err
}

// Cascades finds the tables whose changes reach the family through foreign keys, and refuses a key that cannot
// be followed. replica is whether the server is one, whose log has only what its primary's has.
func (s *Source) Cascades(ctx context.Context, replica bool) (*Cascades, error) {
	c := &Cascades{source: s}
	native, err := s.Rows(ctx, "SELECT @@innodb_native_foreign_keys")
	if err == nil && native[0][0] == "0" && !replica { // from 9.6 on, the log has each row
		return c, nil
	} else if err != nil && Number(err) != errUnknownVariable {
		return nil, err
	}
	for _, t := range s.Tables {
		ids := map[string]endColumn{strings.ToLower(t.from.name): {t, t.from}, strings.ToLower(t.to.name): {t, t.to}}
		if len(t.foreignKeys) > 0 {
			err := c.trace(ctx, child{Name: t.Name, keys: t.foreignKeys, ids: ids, deletes: true, matters: t.reads})
			if err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// reads reports whether a column may bear on what edge a row is.
func (t *Table) reads(name string) bool {
	mapped := append([]*column{t.from, t.to, t.time, t.deleted}, t.props...)
	direct := func(c *column) bool {
		return slices.Contains(mapped, c) || strings.Contains(strings.ToLower(t.source.Where), strings.ToLower(c.name))
	}
	return slices.ContainsFunc(t.columns, func(c *column) bool { return direct(c) && (c.generated || strings.EqualFold(c.name, name)) })
}

// child is a table of the family, or one through which a cascade passes on its way there.
type child struct {
	Name
	keys    []foreignKey
	ids     map[string]endColumn // by the column that holds that end's id
	deletes bool                 // whether the delete of a row bears on the family
	matters func(column string) bool
	depth   int
}

func (c *Cascades) trace(ctx context.Context, ch child) error {
	if err := c.source.needWhole(ctx, ch.Name); err != nil {
		return err
	}
	for _, k := range ch.keys {
		changes := slices.ContainsFunc(k.columns, ch.matters)
		p := parent{
			Name:    k.parent,
			deletes: k.onDelete == cascade && ch.deletes || k.onDelete == setNull && changes,
			updates: (k.onUpdate == cascade || k.onUpdate == setNull) && changes,
		}
		if !p.deletes && !p.updates || ch.depth == maxCascadeDepth {
			continue
		}
		i := slices.IndexFunc(k.columns, func(name string) bool { return ch.ids[name].column != nil })
		var err error
		switch {
		case i >= 0:
			p.end = ch.ids[k.columns[i]]
			err = c.watch(ctx, p, k, k.referenced[i], ch.depth+1)
		case p.updates || k.onDelete == setNull: // which may also bring rows in, and no edge leads to those
			err = c.errUntraceable(ch, k)
		default:
			err = c.watchDistant(ctx, k.parent)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// watchDistant adds a parent that holds no end's id, and those whose deletes reach it.
func (c *Cascades) watchDistant(ctx context.Context, table Name) error {
	if slices.Contains(c.distant, table) {
		return nil
	}
	c.distant = append(c.distant, table)
	keys, err := c.source.foreignKeysOf(ctx, table)
	if err != nil {
		return err
	}
	return c.trace(ctx, child{Name: table, keys: keys, deletes: true, matters: func(string) bool { return false }})
}

// watch adds the parent of a key, whose column id holds an end's ids, and goes on to the parent's own keys.
func (c *Cascades) watch(ctx context.Context, p parent, k foreignKey, id string, depth int) error {
	keys, err := c.source.foreignKeysOf(ctx, p.Name)
	if err != nil {
		return err
	}
	matters := func(name string) bool { return p.updates && slices.Contains(k.referenced, name) }
	next := child{Name: p.Name, keys: keys, ids: map[string]endColumn{id: p.end}, deletes: p.deletes, matters: matters, depth: depth}
	if err := c.trace(ctx, next); err != nil {
		return err
	}
	columns, err := c.source.columnsOf(ctx, p.Name)
	if err != nil {
		return err
	}
	for _, column := range columns {
		name := strings.ToLower(column.name)
		if name == id {
			p.id = column
		}
		if slices.Contains(k.referenced, name) {
			p.referenced = append(p.referenced, column)
		}
	}
	if p.id == nil {
		return fault.Conflict.Errorf("%s has no column %s, which the foreign key %s names: run the import again", p.Name, id, k.name)
	}
	c.parents = append(c.parents, p)
	return nil
}

// needWhole refuses a table of which the user's grants hide anything. The server would leave that out without a word.
func (s *Source) needWhole(ctx context.Context, table Name) error {
	_, err := s.Rows(ctx, "SHOW CREATE TABLE "+table.quoted())
	if fault.CodeOf(err) == fault.Forbidden {
		return fault.Forbidden.Errorf("foreign keys change the table's rows, which the binary log does not show, and following them "+
			"takes the definition of %s: GRANT REFERENCES ON %s TO %s, which lets it read no row", table, table.quoted(), s.Config.User)
	}
	return err
}

func (c *Cascades) errUntraceable(ch child, k foreignKey) error {
	return fault.Invalid.Errorf("a change of %s reaches the table through the foreign key %s of %s, on %s and not on %s, "+
		"and the binary log does not show which edges that changes: make the key RESTRICT and have the application change those rows, "+
		"or follow a primary of MySQL 9.6 or later, or stop the writes and copy without --follow",
		k.parent, k.name, ch.Name, strings.Join(k.columns, ", "), strings.Join(slices.Sorted(maps.Keys(ch.ids)), " or "))
}
