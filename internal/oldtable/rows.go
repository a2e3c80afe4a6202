package oldtable

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Pair is the ids of an association, with their prefixes.
type Pair struct{ From, To string }

func (p Pair) check() error { return cmp.Or(valid.ID("from", p.From), valid.ID("to", p.To)) }

// The states of a row.
const filteredOut, softDeleted, live = 'f', 'd', 'l'

// Row is a row as an association. Only a live one has a Time, if a column holds that, and Props.
type Row struct {
	Pair
	Time  time.Time
	Props graph.Props

	state byte
	table *Table
	key   []sql.NullString
}

// Live reports whether the row passes the filter, and is not marked as deleted.
func (r Row) Live() bool { return r.state == live }

// Key returns its primary key, for Table.Scan.
func (r Row) Key() (key []string) {
	for _, part := range r.key {
		key = append(key, part.String)
	}
	return key
}

func (r Row) String() string {
	key := r.Key()
	for i, c := range r.table.key {
		key[i] = c.name + "=" + fault.Quote(key[i])
	}
	return "the row " + strings.Join(key, ", ") + " of " + r.table.String()
}

func (t *Table) decode(cells []sql.NullString) (Row, error) {
	r := Row{state: cells[0].String[0], table: t, key: cells[4+len(t.props):]}
	r.Pair = Pair{t.source.FromPrefix + cells[1].String, t.source.ToPrefix + cells[2].String}
	if !r.Live() {
		return r, nil
	}
	err := r.check()
	if !cells[1].Valid || !cells[2].Valid {
		err = fault.Invalid.Errorf("an id is NULL")
	}
	if t.time != nil && err == nil {
		r.Time, err = t.time.parseTime(cells[3].String)
	}
	if len(t.props) > 0 && err == nil {
		r.Props, err = t.decodeProps(cells[4:])
	}
	if err != nil {
		return r, fault.Invalid.Errorf("%s is no association: %v: mend it, or leave it out with a filter", r, err)
	}
	return r, nil
}

func (t *Table) decodeProps(cells []sql.NullString) (_ graph.Props, err error) {
	var b []byte
	for i, c := range t.props {
		if !cells[i].Valid {
			continue
		}
		b, _ = jsontext.AppendQuote(append(b, ','), t.source.props[i].name) // which replaces what is not UTF-8
		if b, err = c.appendJSON(append(b, ':'), cells[i].String); err != nil {
			return "", err
		}
	}
	if len(b) == 0 {
		return "", nil
	}
	props, err := value.Compact("the properties", "{"+string(b[1:])+"}", valid.MaxEdgeProps)
	return graph.Props(props), err
}

const clock = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"

// Now returns the time by the server's clock.
func (s *Source) Now(ctx context.Context) (time.Time, error) {
	var micros int64
	err := s.DB.QueryRowContext(ctx, "SELECT "+clock).Scan(&micros)
	return time.UnixMicro(micros).UTC(), s.Explain(err)
}

// read returns the rows that the rest of a statement selects, and when the server began it.
func (t *Table) read(ctx context.Context, q Querier, rest string) (rows []Row, began time.Time, _ error) {
	query := fmt.Sprintf("(SELECT %s FROM %s %s) UNION ALL SELECT NULL, %s%s",
		t.selects, t.quoted(), rest, clock, strings.Repeat(", NULL", 2+len(t.props)+len(t.key)))
	err := t.source.each(ctx, q, query, func(cells []sql.NullString) error {
		if !cells[0].Valid {
			micros, err := strconv.ParseInt(cells[1].String, 10, 64)
			began = time.UnixMicro(micros).UTC()
			return err
		}
		row, err := t.decode(cells)
		rows = append(rows, row)
		return err
	})
	return rows, began, err
}

// list is read for a statement that sorts. After an error it returns the rows before the bad one.
func (t *Table) list(ctx context.Context, q Querier, rest string) (rows []Row, _ error) {
	err := t.source.each(ctx, q, "SELECT "+t.selects+" FROM "+t.quoted()+" "+rest, func(cells []sql.NullString) error {
		row, err := t.decode(cells)
		if err == nil {
			rows = append(rows, row)
		}
		return err
	})
	return rows, err
}

// compareKey returns a condition for each column of the primary key.
func (t *Table) compareKey(key []string, operator string) (conditions []string, _ error) {
	for i := 0; len(key) == len(t.key) && i < len(key); i++ {
		if literal, fits := t.key[i].literal(key[i]); fits && t.key[i].kind == timestamp {
			conditions = append(conditions, t.key[i].compareTimestamp(operator, key[i]))
		} else if fits {
			conditions = append(conditions, quote(t.key[i].name)+" "+operator+" "+literal)
		}
	}
	if len(conditions) != len(t.key) {
		return nil, fault.Invalid.Errorf("the primary key of %s is not what it was", t)
	}
	return conditions, nil
}

// Scan returns up to limit rows that follow a key, or the first for none. Those that are not live count
// too, so that no statement is long.
func (t *Table) Scan(ctx context.Context, q Querier, after []string, limit int) ([]Row, error) {
	var order, later []string
	for _, c := range t.key {
		order = append(order, quote(c.name))
	}
	if after != nil {
		equal, err := t.compareKey(after, "=")
		greater, _ := t.compareKey(after, ">")
		if err != nil {
			return nil, err
		}
		for i := range greater {
			later = append(later, strings.Join(append(equal[:i:i], greater[i]), " AND "))
		}
	}
	return t.list(ctx, q, fmt.Sprintf("FORCE INDEX (PRIMARY) WHERE %s ORDER BY %s LIMIT %d",
		cmp.Or(strings.Join(later, " OR "), "TRUE"), strings.Join(order, ", "), limit))
}

// end returns a condition on from or to, or false if no row can have the id there.
func (t *Table) end(c *column, id string) (string, bool) {
	prefix := t.source.FromPrefix
	if c == t.to {
		prefix = t.source.ToPrefix
	}
	id, prefixed := strings.CutPrefix(id, prefix)
	literal, fits := c.literal(id)
	return quote(c.name) + " = " + literal, prefixed && fits
}

// find may return more than the pairs' rows, under a collation that takes two ids for one.
func (t *Table) find(ctx context.Context, q Querier, pairs []Pair, lock string) ([]Row, time.Time, error) {
	var conditions []string
	for _, p := range pairs {
		from, fromFits := t.end(t.from, p.From)
		if to, toFits := t.end(t.to, p.To); fromFits && toFits {
			conditions = append(conditions, from+" AND "+to)
		}
	}
	return t.read(ctx, q, "FORCE INDEX ("+quote(t.index)+") WHERE "+cmp.Or(strings.Join(conditions, " OR "), "FALSE")+lock)
}

// findLocking waits for the transactions that have changed the rows: a commit is in the binary log before
// it can be read. It never waits while it holds many locks, so it makes no deadlock for the application.
func (t *Table) findLocking(ctx context.Context, pairs []Pair) ([]Row, time.Time, error) {
	if len(pairs) == 1 {
		return t.find(ctx, t.source.DB, pairs, " FOR SHARE")
	}
	rows, began, err := t.find(ctx, t.source.DB, pairs, " FOR SHARE NOWAIT")
	if Number(err) != errLocked {
		return rows, began, err
	}
	if rows, began, err = t.findLocking(ctx, pairs[:len(pairs)/2]); err != nil {
		return nil, began, err
	}
	more, _, err := t.findLocking(ctx, pairs[len(pairs)/2:])
	return append(rows, more...), began, err
}

// Found is the live rows of some pairs.
type Found struct {
	Rows map[Pair][]Row
	// AsOf is a time by the server's clock at which none had been read yet.
	AsOf time.Time
}

const pairsTogether = 256

// Look adds the pairs' rows to into. It looks in every table, since any may have a pair's newest.
func (s *Source) Look(ctx context.Context, pairs []Pair, locking bool, into *Found) error {
	for _, t := range s.Tables {
		if err := t.look(ctx, pairs, locking, into); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) look(ctx context.Context, pairs []Pair, locking bool, into *Found) (err error) {
	for some := range slices.Chunk(pairs, pairsTogether) {
		var rows []Row
		var began time.Time
		if locking {
			rows, began, err = t.findLocking(ctx, some)
		} else {
			rows, began, err = t.find(ctx, t.source.DB, some, "")
		}
		if err != nil {
			return err
		}
		into.AsOf = cmp.Or(into.AsOf, began)
		for _, r := range rows {
			if r.Live() && slices.Contains(some, r.Pair) {
				into.Rows[r.Pair] = append(into.Rows[r.Pair], r)
			}
		}
	}
	return nil
}

// Newest returns the row that stands for a pair that has several, or nil if it has none.
func Newest(rows []Row) *Row {
	if len(rows) == 0 {
		return nil
	}
	return new(slices.MaxFunc(rows, Row.Compare))
}

// Compare orders a pair's rows from oldest to newest. Between equal times it goes by the properties, as if_newer does.
func (r Row) Compare(other Row) int {
	return cmp.Or(r.Time.Compare(other.Time), cmp.Compare(r.Props, other.Props))
}
