// Package mysql is the back end of kcv for MySQL 8 and MariaDB 10.11 or later.
//
// The store s of namespace n is the table n_s or, with several shards, the tables
// n_s_0, n_s_1 and so on. The log is the table n_tx_log. All have the columns id,
// g_key, g_column and g_value, and are clustered on key and column.
package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/internal/fault"
)

// Backend is a MySQL database, whose connections all its namespaces share. It
// implements kcv.Backend.
type Backend struct {
	readers, writers *pool
	// followers are kept back for the log, so that a flood of reads or writes cannot
	// make caches stale.
	followers *pool

	name       string // host, port and database: safe to show
	mariaDB    bool
	writerIdle time.Duration
	closed     atomic.Bool
}

// Open connects to mysql://user:password@host:port/database. The URL takes these
// options:
//
//	password_file=PATH  read the password from a file
//	connections=32      the most connections to open
//	writer_idle=10s     how long a frozen process can keep its locks
//
// No error that this package returns holds the password.
func Open(ctx context.Context, url string) (*Backend, error) {
	c, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	const followers = 2
	writers := c.connections / 3
	b := &Backend{
		readers:    newPool(connector{config: c}, c.connections-writers-followers),
		writers:    newPool(connector{config: c, writer: true}, writers),
		followers:  newPool(connector{config: c}, followers),
		name:       c.driver.Addr + "/" + c.driver.DBName,
		writerIdle: c.writerIdle,
	}
	var version string
	err = b.retry(ctx, func() error { return sqlx.GetContext(ctx, b.readers.db, &version, "SELECT VERSION()") })
	if err == nil {
		b.mariaDB = strings.Contains(version, "MariaDB")
		err = checkVersion(version, b.mariaDB)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// checkVersion refuses servers without table value constructors.
func checkVersion(version string, mariaDB bool) error {
	var major, minor, patch int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // what is unread stays 0
	least := 8_00_19
	if mariaDB {
		least = 10_05_00
	}
	if major*1_00_00+minor*1_00+patch < least {
		return fault.Invalid.Errorf("the server's version %s is too old: use MySQL 8.4 or MariaDB 10.11", version)
	}
	return nil
}

// Close closes every connection.
func (b *Backend) Close() error {
	b.closed.Store(true)
	return errors.Join(b.readers.db.Close(), b.writers.db.Close(), b.followers.db.Close())
}
