package system

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/localdb"
)

// Catalog is a Taograph for the data catalogue, whose tenants each have a database in its MySQL.
type Catalog struct {
	*Taograph
	databases map[string]string // by tenant
}

// StartCatalog starts a MySQL with a buffer pool of so many bytes, and a server.
func StartCatalog(ctx context.Context, binary string, pool int64) (*Catalog, error) {
	d, err := startDatabase(ctx, pool)
	if err != nil {
		return nil, err
	}
	t := &Taograph{database: d, binary: binary}
	if err := t.start(ctx, DefaultCache); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return &Catalog{t, map[string]string{}}, nil
}

// Counters has only the statements: a scrape beside each call would cost the server as much as the call.
func (c *Catalog) Counters(ctx context.Context) (Counters, error) {
	n, err := c.Statements(ctx)
	return Counters{Statements: n}, err
}

// API is good until the next Restart.
func (c *Catalog) API() catalog.API { return c.client.Catalog() }

// Restart replaces the server with one whose cache is empty. MySQL's stays warm.
func (c *Catalog) Restart(ctx context.Context) error {
	next := &Taograph{database: c.database, binary: c.binary}
	if err := next.start(ctx, DefaultCache); err != nil {
		return err
	}
	last := c.Taograph
	c.Taograph, last.sharesDatabase = next, true
	return last.Close()
}

// AddTenant creates a tenant.
func (c *Catalog) AddTenant(ctx context.Context, name string) error {
	db, err := localdb.CreateDatabase(ctx, c.server.URL)
	if err != nil {
		return err
	}
	c.databases[name] = db.Name
	url, err := localdb.WithPasswordFile(db.URL, c.server.Dir())
	if err != nil {
		return err
	}
	_, err = c.client.TenantCreate(ctx, tenant.Spec{Name: name, Databases: []string{url}})
	return err
}

// tables returns the quoted names of the tables of the tenant that ctx names, but for its log.
func (c *Catalog) tables(ctx context.Context) (tables []string, err error) {
	db := c.databases[tenant.From(ctx)]
	err = c.eachRow(ctx, "SHOW TABLES FROM `"+db+"`", func(rows *sql.Rows) error {
		var name string
		err := rows.Scan(&name)
		if !strings.HasSuffix(name, logSuffix) {
			tables = append(tables, "`"+db+"`.`"+name+"`")
		}
		return err
	})
	return tables, err
}

// CountRows counts what MySQL holds for the tenant that ctx names, but for its log.
func (c *Catalog) CountRows(ctx context.Context) (total int64, err error) {
	tables, err := c.tables(ctx)
	if err != nil {
		return 0, err
	}
	for _, table := range tables {
		var n int64
		if err := c.admin.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+table).Scan(&n); err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}

// Row is one that MySQL holds.
type Row struct{ table, key, column, value string }

// Rows returns those that CountRows counts, in key order.
func (c *Catalog) Rows(ctx context.Context) (all []Row, err error) {
	tables, err := c.tables(ctx)
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		err := c.eachRow(ctx, "SELECT g_key, g_column, g_value FROM "+table+" ORDER BY g_key, g_column", func(rows *sql.Rows) error {
			r := Row{table: table}
			err := rows.Scan(&r.key, &r.column, &r.value)
			all = append(all, r)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// PlainInsert makes an empty table like each of those that the rows are from. It returns a function
// that inserts them there in one transaction, a thousand to a statement.
func (c *Catalog) PlainInsert(ctx context.Context, rows []Row) (insert func() error, err error) {
	type statement struct {
		text string
		args []any
	}
	var statements []statement
	byTable := map[string][]any{}
	for _, r := range rows {
		byTable[r.table] = append(byTable[r.table], []byte(r.key), []byte(r.column), []byte(r.value))
	}
	for table, values := range byTable {
		like := "`plain_" + strings.NewReplacer("`", "", ".", "_").Replace(table) + "`"
		if _, err := c.admin.ExecContext(ctx, "CREATE TABLE "+like+" LIKE "+table); err != nil {
			return nil, err
		}
		for args := range slices.Chunk(values, 3*loadBatch) {
			text := "INSERT INTO " + like + " (g_key, g_column, g_value) VALUES (?,?,?)" + strings.Repeat(",(?,?,?)", len(args)/3-1)
			statements = append(statements, statement{text, args})
		}
	}
	return func() error {
		tx, err := c.admin.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		prepared := map[string]*sql.Stmt{}
		for _, s := range statements {
			if prepared[s.text] == nil {
				prepared[s.text], err = tx.PrepareContext(ctx, s.text) //nolint:sqlclosecheck // the transaction closes it
			}
			if err == nil {
				_, err = prepared[s.text].ExecContext(ctx, s.args...)
			}
			if err != nil {
				return errors.Join(err, tx.Rollback())
			}
		}
		return tx.Commit()
	}, nil
}
