package oldtable

import (
	"bytes"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Changed is the outcome of a write. A row is nil where the pair has no live one.
type Changed struct {
	Before, After *Row
	// AsOf is by the server's clock: after the commits that After has, and before those that it lacks.
	AsOf time.Time
}

// Decision returns what a pair's row is to be: nil to delete it, or old to leave it.
type Decision func(old *Row) (*Row, error)

const writeAttempts = 5

// Writable refuses a family that Change cannot write with these fixed values.
func (s *Source) Writable(ctx context.Context, fixed map[string]string) error {
	for _, t := range s.Tables {
		if t.deleted != nil && t.deleted.kind == datetime && !strings.Contains(s.Deleted, "=") { // which gets the time of a delete
			if err := s.needZone(ctx, t, t.deleted); err != nil {
				return err
			}
		}
		if t.time == nil {
			return fault.Invalid.Errorf("the columns name no time, by which lists are ordered: add time=COLUMN")
		} else if t.time.kind != datetime && t.time.unit() == 0 {
			return fault.Invalid.Errorf("the column %s holds epoch times: give their unit", t.time.name)
		}
		for name := range fixed {
			if _, err := t.column(name); err != nil {
				return err
			}
		}
	}
	return s.Indexed()
}

// Change writes a pair's row in one transaction. A new row also gets the fixed values.
func (t *Table) Change(ctx context.Context, p Pair, fixed map[string]string, decide Decision) (c Changed, err error) {
	if err := p.check(); err != nil {
		return c, err
	}
	for range writeAttempts { // two writers may both have found no row
		if c, err = t.tryChange(ctx, p, fixed, decide); Number(err) != errDuplicate && Number(err) != errDeadlock {
			break
		}
	}
	return c, err
}

func (t *Table) tryChange(ctx context.Context, p Pair, fixed map[string]string, decide Decision) (c Changed, _ error) {
	tx, err := t.source.DB.BeginTx(ctx, nil)
	if err != nil {
		return c, t.source.Explain(err)
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	living, dead, err := t.lock(ctx, tx, p, &c.AsOf)
	if err != nil {
		return c, err
	}
	c.Before = Newest(living)
	next, err := decide(c.Before)
	if err != nil {
		return c, err
	}
	if next != c.Before {
		if err := t.store(ctx, tx, p, living, dead, next, fixed); err != nil {
			return c, err
		}
	}
	// Reading again gives what the columns made of the values, and a time at which the locks were held.
	if next != nil || c.Before != nil {
		if living, _, err = t.lock(ctx, tx, p, &c.AsOf); err != nil {
			return c, err
		}
	}
	c.After = Newest(living)
	if next != nil && c.After == nil {
		return c, fault.Invalid.Errorf("%s would not show the new row: "+
			"check that its ids fit their columns, and that the fixed values and the defaults pass the filter", t)
	}
	if err := tx.Commit(); err != nil {
		return c, fault.OutcomeUnknown.Errorf("the old table may or may not have the write: %v", err)
	}
	return c, nil
}

func (t *Table) lock(ctx context.Context, tx *sql.Tx, p Pair, began *time.Time) (living, dead []Row, err error) {
	var rows []Row
	rows, *began, err = t.find(ctx, tx, []Pair{p}, " FOR UPDATE")
	for _, r := range rows {
		if r.Pair == p && r.Live() {
			living = append(living, r)
		} else if r.Pair == p && r.state == softDeleted {
			dead = append(dead, r)
		}
	}
	return living, dead, err
}

func (t *Table) store(ctx context.Context, tx *sql.Tx, p Pair, living, dead []Row, next *Row, fixed map[string]string) (err error) {
	statement, targets := "DELETE FROM "+t.quoted(), living
	var sets []string
	if next != nil {
		if sets, err = t.assignments(next, living); err != nil {
			return err
		}
	}
	switch {
	case next == nil && t.deleted != nil:
		sets = []string{quote(t.deleted.name) + " = " + t.deletedValue()}
	case next != nil && len(living) == 0 && len(dead) > 0:
		sets, targets = append(sets, quote(t.deleted.name)+" = DEFAULT"), dead[len(dead)-1:]
	case next != nil && len(living) == 0:
		return t.insert(ctx, tx, p, sets, fixed)
	}
	if sets != nil {
		statement = "UPDATE " + t.quoted() + " SET " + strings.Join(sets, ", ")
	}
	for _, r := range targets {
		key, err := t.compareKey(r.Key(), "=")
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, statement+" WHERE "+strings.Join(key, " AND ")); err != nil {
			return t.source.Explain(err)
		}
	}
	return nil
}

func (t *Table) insert(ctx context.Context, tx *sql.Tx, p Pair, sets []string, fixed map[string]string) error {
	from, fromFits := t.end(t.from, p.From)
	to, toFits := t.end(t.to, p.To)
	if !fromFits || !toFits {
		return fault.Invalid.Errorf("%s cannot hold the ids %s and %s: check their prefixes and their form",
			t, fault.Quote(p.From), fault.Quote(p.To))
	}
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		sets = append(sets, quote(name)+" = "+textLiteral(fixed[name]))
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO "+t.quoted()+" SET "+strings.Join(append(sets, from, to), ", "))
	return t.source.Explain(err)
}

func (t *Table) deletedValue() string {
	switch _, given, valued := strings.Cut(t.source.Deleted, "="); {
	case valued:
		return textLiteral(given)
	case t.deleted.kind == datetime, t.deleted.kind == timestamp:
		return t.deleted.timeLiteral(t.deleted.truncate(time.Now()))
	}
	return "1"
}

// assignments gives a property that is missing its column's default. What stays the same in the one living row
// is set to itself: it may be NULL, or finer than it reads, and left out it could change by ON UPDATE.
func (t *Table) assignments(r *Row, living []Row) ([]string, error) {
	text, err := value.Compact("props", string(r.Props), valid.MaxEdgeProps)
	var given, had map[string]jsontext.Value
	if err == nil {
		err = graph.Props(text).Unmarshal(&given)
	}
	at, one := t.time.timeLiteral(t.time.truncate(r.Time)), len(living) == 1
	if one && err == nil {
		err = living[0].Props.Unmarshal(&had)
	}
	if one && living[0].Time.Equal(r.Time) {
		at = quote(t.time.name)
	}
	sets := []string{quote(t.time.name) + " = " + at}
	for i := 0; i < len(t.props) && err == nil; i++ {
		literal, name := "DEFAULT", t.source.props[i].name
		if v, ok := given[name]; one && bytes.Equal(v, had[name]) {
			literal = quote(t.props[i].name)
		} else if ok {
			literal, err = t.props[i].fromJSON(v)
		}
		delete(given, name)
		sets = append(sets, quote(t.props[i].name)+" = "+literal)
	}
	if extra := slices.Sorted(maps.Keys(given)); err == nil && len(extra) > 0 {
		err = fault.Invalid.Errorf("the old table has no column for the property %s", fault.Quote(extra[0]))
	}
	return sets, err
}
