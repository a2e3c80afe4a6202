package system

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/taograph/taograph/test/localdb"
)

// mysqlFlags are for every MySQL alike, taograph's and the peers'.
var mysqlFlags = []string{
	// Fully durable.
	"--innodb-flush-log-at-trx-commit=1", "--sync-binlog=1", "--innodb-doublewrite=ON",
	// Enough log that no writer waits for a checkpoint.
	"--innodb-redo-log-capacity=512M",
	"--performance-schema=OFF", "--max-connections=500",
}

// database is an empty database in a MySQL of its own.
type database struct {
	server *localdb.Server
	*localdb.Database
	admin *sql.DB
	asked atomic.Int64 // how often Statements has run
}

// logSuffix ends the name of a tenant's log.
const logSuffix = "_tx_log"

// defaultPool has room for all the data.
const defaultPool = 1 << 30

// startDatabase takes the bytes of the buffer pool, or 0, and flags that override mysqlFlags.
func startDatabase(ctx context.Context, pool int64, flags ...string) (*database, error) {
	flags = append(flags, fmt.Sprint("--innodb-buffer-pool-size=", cmp.Or(pool, defaultPool)))
	server, err := localdb.Start(ctx, localdb.MySQL, slices.Concat(mysqlFlags, flags)...)
	if err != nil {
		return nil, err
	}
	d := &database{server: server}
	if d.Database, err = localdb.CreateDatabase(ctx, server.URL); err == nil {
		d.admin, err = sql.Open("mysql", d.DSN)
	}
	if err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return d, nil
}

func (d *database) close() error { return errors.Join(d.admin.Close(), d.server.Stop()) }

func (d *database) status(ctx context.Context, name string) (value int64, err error) {
	err = d.admin.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE '"+name+"'").Scan(&name, &value)
	return value, err
}

// Statements counts what clients have sent, BEGIN and COMMIT included, less its own asking.
func (d *database) Statements(ctx context.Context) (int64, error) {
	n, err := d.status(ctx, "Questions")
	return n - d.asked.Add(1), err
}

var errNoBinlog = &mysql.MySQLError{Number: 1381}

// counters returns those that MySQL keeps.
func (d *database) counters(ctx context.Context) (c Counters, err error) {
	d.asked.Add(1)
	err = d.eachRow(ctx, "SHOW BINARY LOGS", func(rows *sql.Rows) error {
		var name, encrypted string
		var size int64
		err := rows.Scan(&name, &size, &encrypted)
		c.Binlog += size
		return err
	})
	if err != nil && !errors.Is(err, errNoBinlog) {
		return c, err
	}
	c.Statements, err = d.Statements(ctx)
	return c, err
}

// WaitIdle waits for InnoDB to write out every changed page, which also means that purge has
// stopped changing them.
func (d *database) WaitIdle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		dirty, err := d.status(ctx, "Innodb_buffer_pool_pages_dirty")
		if err != nil {
			return fmt.Errorf("wait for InnoDB to go idle: %w", err)
		}
		if dirty == 0 {
			return nil
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// eachRow runs a query, and has scan read each row.
func (d *database) eachRow(ctx context.Context, query string, scan func(*sql.Rows) error) error {
	rows, err := d.admin.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Disk is the bytes of InnoDB's pages that a database's tables take with their indexes, and the pool that serves them.
type Disk struct {
	Data int64 `json:"data_bytes"`
	Log  int64 `json:"log_bytes"` // taograph's log of changes, which Data leaves out
	Pool int64 `json:"pool_bytes"`
}

// Disk has InnoDB measure each table afresh.
func (d *database) Disk(ctx context.Context) (disk Disk, err error) {
	var tables []string
	err = d.eachRow(ctx, "SHOW TABLES", func(rows *sql.Rows) error {
		tables = append(tables, "")
		return rows.Scan(&tables[len(tables)-1])
	})
	if err != nil {
		return disk, err
	}
	if _, err := d.admin.ExecContext(ctx, "ANALYZE TABLE `"+strings.Join(tables, "`, `")+"`"); err != nil {
		return disk, err
	}
	const query = `SELECT SUM(IF(is_log, 0, bytes)), SUM(IF(is_log, bytes, 0)), @@innodb_buffer_pool_size FROM (
		SELECT table_name LIKE '%` + logSuffix + `' is_log, (clustered_index_size + sum_of_other_index_sizes) * @@innodb_page_size bytes
		FROM mysql.innodb_table_stats WHERE database_name = DATABASE()) t`
	err = d.admin.QueryRowContext(ctx, query).Scan(&disk.Data, &disk.Log, &disk.Pool)
	return disk, err
}
