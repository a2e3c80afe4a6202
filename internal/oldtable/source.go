package oldtable

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/taograph/taograph/internal/dburl"
	"github.com/taograph/taograph/internal/fault"
)

// Source is a family of tables on one server. It is safe for concurrent use, but for Reload.
type Source struct {
	mapping
	DB     *sql.DB
	Config *mysql.Config
	// Server is its UUID.
	Server string
	// Tables is in the order of their full names.
	Tables []*Table

	url      *dburl.URL
	foldCase bool
}

// Querier is a pool or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Open connects, and reads the tables' definitions.
func Open(ctx context.Context, spec Spec) (*Source, error) {
	url, err := dburl.Parse(spec.URL, func(name, _ string) error {
		return fault.Invalid.Errorf("the old table's URL has the unknown option %s: the options are %s", fault.Quote(name), dburl.Options)
	})
	if err == nil && len(url.Addrs) > 1 {
		err = fault.Invalid.Errorf("the old table's URL names several hosts: name its primary alone")
	}
	if err != nil {
		return nil, err
	}
	config, err := url.Config(0)
	if err != nil {
		return nil, err
	}
	s := &Source{Config: config, url: url}
	if s.mapping, err = spec.parse(config.DBName); err != nil {
		return nil, err
	}
	// READ COMMITTED takes no gap locks. The comment hides it from the servers that identify is to refuse.
	config.Params = map[string]string{"/*!80000 transaction_isolation = 'READ-COMMITTED', */ sql_select_limit": "DEFAULT"}
	if err := config.Apply(mysql.BeforeConnect(s.renew)); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	s.DB = sql.OpenDB(connector)
	s.DB.SetConnMaxIdleTime(time.Minute)
	if err = s.identify(ctx); err == nil {
		err = s.Reload(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.DB.Close())
	}
	return s, nil
}

// With returns the same database, read in another way. It shares the connections.
func (s *Source) With(ctx context.Context, spec Spec) (_ *Source, err error) {
	other := *s
	if other.mapping, err = spec.parse(s.Config.DBName); err != nil {
		return nil, err
	}
	return &other, other.Reload(ctx)
}

// renew gives a new connection the password and the certificates as they are now.
func (s *Source) renew(_ context.Context, c *mysql.Config) error {
	now, err := s.url.Config(0)
	if err == nil {
		c.Passwd, c.TLS = now.Passwd, now.TLS
	}
	return err
}

// Login returns the settings for a connection by another driver. They have TLS only if the server does.
func (s *Source) Login(ctx context.Context) (*mysql.Config, error) {
	c, err := s.url.Config(0)
	if err != nil || !c.AllowFallbackToPlaintext {
		return c, err
	}
	var name, cipher string
	err = s.DB.QueryRowContext(ctx, "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher)
	if cipher == "" {
		c.TLS = nil
	}
	return c, s.Explain(err)
}

func (s *Source) identify(ctx context.Context) error {
	var version string
	if err := s.DB.QueryRowContext(ctx, "SELECT VERSION(), @@lower_case_table_names != 0").Scan(&version, &s.foldCase); err != nil {
		return s.Explain(err)
	}
	if strings.Contains(version, "MariaDB") || strings.HasPrefix(version, "5.") {
		return fault.Invalid.Errorf("%s is version %s, and a source must be MySQL 8 or later: "+
			"the binary logs of MariaDB and of older servers lack the times of commits. Dump the table to a file, and use import edges",
			s.Config.Addr, version)
	}
	return s.Explain(s.DB.QueryRowContext(ctx, "SELECT @@server_uuid").Scan(&s.Server))
}

func (s *Source) like(pattern, name string) bool {
	if s.foldCase {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	matches, _ := path.Match(pattern, name) // parse has checked it
	return matches
}

// Has reports whether a table of that name would be of the family. An empty one stands for any in the schema.
func (s *Source) Has(schema, table string) bool {
	return slices.ContainsFunc(s.patterns, func(p pattern) bool {
		return s.like(p.schema, schema) && (table == "" || s.like(p.table, table))
	})
}

// SameName reports whether the server takes two names of databases or tables for one.
func (s *Source) SameName(a, b string) bool { return a == b || s.foldCase && strings.EqualFold(a, b) }

// Table returns nil for one that Reload has not seen.
func (s *Source) Table(schema, name string) *Table {
	byName := func(t *Table, name string) int { return strings.Compare(t.String(), name) }
	if i, found := slices.BinarySearchFunc(s.Tables, schema+"."+name, byName); found {
		return s.Tables[i]
	}
	return nil
}

// Reload finds the family's tables again.
func (s *Source) Reload(ctx context.Context) error {
	var tables []*Table
	err := s.each(ctx, s.DB, "SELECT table_schema, table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE'",
		func(cells []sql.NullString) error {
			if s.Has(cells[0].String, cells[1].String) {
				tables = append(tables, &Table{source: s, Name: Name{cells[0].String, cells[1].String}})
			}
			return nil
		})
	for _, p := range s.patterns {
		matches := func(t *Table) bool { return s.like(p.schema, t.Schema) && s.like(p.table, t.Table) }
		if err == nil && !slices.ContainsFunc(tables, matches) {
			err = fault.NotFound.Errorf("%s has no table %s.%s that the user may read: check the name, and GRANT SELECT on it",
				s.Config.Addr, p.schema, p.table)
		}
	}
	slices.SortFunc(tables, func(a, b *Table) int { return strings.Compare(a.String(), b.String()) })
	for i := 0; i < len(tables) && err == nil; i++ {
		err = tables[i].describe(ctx)
	}
	if err == nil {
		err = s.checkZone(ctx, tables)
	}
	if err == nil {
		s.Tables = tables
	}
	return err
}

// each calls fn with each row, as text.
func (s *Source) each(ctx context.Context, q Querier, query string, fn func([]sql.NullString) error) error {
	return s.eachNamed(ctx, q, query, func(_ []string, cells []sql.NullString) error { return fn(cells) })
}

func (s *Source) eachNamed(ctx context.Context, q Querier, query string, fn func(names []string, cells []sql.NullString) error) error {
	rows, err := q.QueryContext(ctx, query)
	if err != nil {
		return s.Explain(err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	into := make([]any, len(names))
	for err == nil && rows.Next() {
		cells := make([]sql.NullString, len(names))
		for i := range cells {
			into[i] = &cells[i]
		}
		if err = rows.Scan(into...); err == nil {
			if err := fn(names, cells); err != nil {
				return err
			}
		}
	}
	return s.Explain(errors.Join(err, rows.Err()))
}

// Rows returns all that a small query does, as text.
func (s *Source) Rows(ctx context.Context, query string) (rows [][]string, _ error) {
	err := s.each(ctx, s.DB, query, func(cells []sql.NullString) error {
		row := make([]string, len(cells))
		for i, c := range cells {
			row[i] = c.String
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Records is Rows by the names of the columns, for a statement such as SHOW REPLICA STATUS.
func (s *Source) Records(ctx context.Context, query string) (records []map[string]string, _ error) {
	err := s.eachNamed(ctx, s.DB, query, func(names []string, cells []sql.NullString) error {
		record := map[string]string{}
		for i, c := range cells {
			record[names[i]] = c.String
		}
		records = append(records, record)
		return nil
	})
	return records, err
}

// The server's errors that callers tell apart.
const (
	errDuplicate = 1062
	errDeadlock  = 1213
	errLocked    = 3572
)

// Number returns that of the server's error in err, or 0.
func Number(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// Interrupted reports whether a context ended a call. A dial that timed out also claims to be DeadlineExceeded.
func Interrupted(err error) bool {
	_, ofNetwork := errors.AsType[*net.OpError](err)
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) && !ofNetwork
}

// Explain gives an error of the driver its kind.
func (s *Source) Explain(err error) error {
	if err == nil || Interrupted(err) {
		return err
	}
	switch Number(err) {
	case 0, 1040, 1053, 1205, 1290, 1317, errDeadlock, errLocked, 4031:
		return fault.Unavailable.Errorf("the old table's server %s failed: %w", s.Config.Addr, err)
	case 1044, 1045, 1142, 1143, 1227, 1524:
		return fault.Forbidden.Errorf("the old table's server %s refused the user: check the password and the grants (%w)",
			s.Config.Addr, err)
	case errDuplicate:
		return fault.Conflict.Errorf("the old table has such a row already: %w", err)
	}
	return fault.Invalid.Errorf("the old table's server %s refused a statement: %w", s.Config.Addr, err)
}
