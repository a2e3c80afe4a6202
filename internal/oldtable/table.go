package oldtable

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

// Name is the full name of a table.
type Name struct{ Schema, Table string }

func (n Name) String() string { return n.Schema + "." + n.Table }

func (n Name) quoted() string { return quote(n.Schema) + "." + quote(n.Table) }

func (n Name) named() string {
	return " table_schema = " + textLiteral(n.Schema) + " AND table_name = " + textLiteral(n.Table)
}

// Table is one of a family.
type Table struct {
	Name
	// Width is the number of its columns.
	Width int

	source                  *Source
	columns                 []*column
	from, to, time, deleted *column // the last two may be nil
	props                   []*column
	key                     []*column
	foreignKeys             []foreignKey
	index                   string // that finds a pair, or ""
	unique                  bool   // whether a key allows a pair only one row
	// state is SQL for a row's: live, say. selects is all that a Row is made from.
	state, selects string
}

func (t *Table) describe(ctx context.Context) (err error) {
	if t.columns, err = t.source.columnsOf(ctx, t.Name); err != nil {
		return err
	}
	for _, c := range t.columns {
		t.Width = c.ordinal + 1
	}
	if t.foreignKeys, err = t.source.foreignKeysOf(ctx, t.Name); err != nil {
		return err
	}
	if err = t.pick(); err == nil {
		err = t.readIndexes(ctx)
	}
	if err != nil {
		return err
	}
	t.compose()
	if _, err = t.source.Rows(ctx, "SELECT "+t.selects+" FROM "+t.quoted()+" LIMIT 0"); fault.CodeOf(err) == fault.Invalid {
		return fmt.Errorf("the filter %s does not fit %s: %w", fault.Quote(t.source.Where), t, err)
	}
	return err
}

func (t *Table) column(name string) (*column, error) {
	var names []string
	for _, c := range t.columns {
		names = append(names, c.name)
		if strings.EqualFold(c.name, name) {
			return c, nil
		}
	}
	return nil, fault.Invalid.Errorf("%s has no column %s: it has %s", t, fault.Quote(name), strings.Join(names, ", "))
}

// pick finds the columns that the mapping names.
func (t *Table) pick() (err error) {
	as := func(name, role string, fits func(*column) bool) *column {
		if name == "" || err != nil {
			return nil
		}
		var c *column
		if c, err = t.column(name); err == nil && !fits(c) {
			err = fault.Invalid.Errorf("the column %s of %s is %s, which cannot be %s",
				c.name, t, strings.TrimSpace(c.charset+" "+c.typ), role)
		}
		return c
	}
	const anID = "an id: that takes integers, binary strings, or text in utf8mb4, utf8mb3, ascii or latin1"
	m := &t.source.mapping
	t.from, t.to = as(m.from, anID, (*column).holdsIDs), as(m.to, anID, (*column).holdsIDs)
	t.time = as(m.time, "the time: that takes DATETIME, TIMESTAMP, DATE or an epoch number", (*column).holdsTimes)
	name, _, valued := strings.Cut(m.Deleted, "=")
	t.deleted = as(name, "the mark of a deleted row by itself: give the value that marks one, as "+name+"=VALUE", func(c *column) bool {
		return valued || c.holdsTimes()
	})
	for _, f := range m.props {
		t.props = append(t.props, as(f.column, "a property", func(c *column) bool { return c.kind != unknown }))
	}
	return err
}

func (t *Table) readIndexes(ctx context.Context) error {
	rows, err := t.source.Rows(ctx, "SELECT index_name, column_name, non_unique FROM information_schema.statistics WHERE"+t.named()+
		" AND is_visible = 'YES' AND index_type = 'BTREE' ORDER BY index_name, seq_in_index")
	indexes := map[string][]*column{}
	for _, r := range rows {
		c, _ := t.column(r[1]) // an expression has none
		indexes[r[0]] = append(indexes[r[0]], c)
	}
	t.key = indexes["PRIMARY"]
	if err == nil && (len(t.key) == 0 || slices.ContainsFunc(t.key, func(c *column) bool { return c == nil || c.kind == unknown })) {
		return fault.Invalid.Errorf("%s has no primary key that it can be read by, in parts: add one", t)
	}
	best := 0
	for _, r := range rows {
		t.unique = t.unique || r[2] == "0" && !slices.ContainsFunc(indexes[r[0]], func(c *column) bool { return c != t.from && c != t.to })
		// Both ends are best, and then from alone, whose lists are the shorter.
		columns := append(indexes[r[0]], nil)
		if rank := slices.Index([][2]*column{{t.to, t.from}, {t.from, t.to}}, [2]*column(columns)); rank >= 0 && best < 3 {
			best, t.index = 3, r[0]
		} else if rank := 1 + slices.Index([]*column{t.to, t.from}, columns[0]); rank > best {
			best, t.index = rank, r[0]
		}
	}
	return err
}

func (t *Table) compose() {
	m, gone := &t.source.mapping, "FALSE"
	if _, value, valued := strings.Cut(m.Deleted, "="); valued {
		gone = quote(t.deleted.name) + " <=> " + textLiteral(value)
	} else if t.deleted != nil {
		gone = "COALESCE(" + quote(t.deleted.name) + " + 0, 0) != 0"
	}
	wanted := "(" + cmp.Or(m.Where, "TRUE") + "\n)"
	for _, end := range []*column{t.from, t.to} { // SET NULL leaves a row that joins nothing, and is no fault
		if slices.ContainsFunc(t.foreignKeys, func(k foreignKey) bool { return k.setsNull(end.name) }) {
			wanted += " AND " + quote(end.name) + " IS NOT NULL"
		}
	}
	t.state = fmt.Sprintf("IF(%s, IF(%s, '%c', '%c'), '%c')", wanted, gone, softDeleted, live, filteredOut)
	selects := []string{t.state, t.from.text(), t.to.text(), "NULL"}
	if t.time != nil {
		selects[3] = t.time.text()
	}
	for _, c := range t.props {
		selects = append(selects, c.text())
	}
	for _, c := range t.key {
		selects = append(selects, c.keyText())
	}
	t.selects = strings.Join(selects, ", ")
}

// Indexed refuses a family in which a pair cannot be looked up.
func (s *Source) Indexed() error {
	for _, t := range s.Tables {
		if t.index == "" {
			return fault.Invalid.Errorf("%s has no index that starts with %s or %s, so its rows cannot be looked up: "+
				"add one on (%[2]s, %[3]s)", t, t.from.name, t.to.name)
		}
	}
	return nil
}

// Unique reports whether a pair can have only one row in all the family.
func (s *Source) Unique() bool { return len(s.Tables) == 1 && s.Tables[0].unique }

// PairIn returns the pair in a row of the binary log, or false if it has none.
func (t *Table) PairIn(image []any) (Pair, bool) {
	from, hasFrom := t.from.logged(image[t.from.ordinal])
	to, hasTo := t.to.logged(image[t.to.ordinal])
	p := Pair{t.source.FromPrefix + from, t.source.ToPrefix + to}
	return p, hasFrom && hasTo && p.check() == nil
}

// Ends returns the positions of the columns from and to.
func (t *Table) Ends() [2]int { return [2]int{t.from.ordinal, t.to.ordinal} }
