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
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/loglimit"
	"github.com/taograph/taograph/kcv"
)

// Backend is a MySQL database, whose connections all its namespaces share. It
// implements kcv.Backend, kcv.Pooled and kcv.Monitored.
type Backend struct {
	*pools
	hosts  *hosts
	own    *account // for calls that are no open namespace's
	logger *slog.Logger

	name           string // host, port and database: for the log, and not for callers
	mariaDB        bool
	replica        bool
	writerIdle     time.Duration
	trustTime      time.Duration
	sharingWait    time.Duration
	opened, closed atomic.Bool
	failure        atomic.Pointer[writeFailure]
}

var (
	_ kcv.Pooled    = (*Backend)(nil)
	_ kcv.Monitored = (*Backend)(nil)
)

// Options are for OpenWith.
type Options struct {
	// Replica has the effect of OpenReplica.
	Replica bool
	// Logger hears of failovers and of the database's trouble: slog.Default() if nil.
	Logger *slog.Logger
}

// Open connects to mysql://user:password@host:port/database. It follows the writable server
// through a failover, behind one name or among several hosts, as in one:3306,two:3306.
// The URL takes these options:
//
//	password_file=PATH    read the password from a file, for each new connection
//	connections=32        the most connections to open, until SetLimits says otherwise
//	writer_idle=10s       how long a slow or frozen writer can keep its locks; if unset, 2s for a frozen one
//	tls=true              use TLS, and verify the server's certificate and name
//	tls=verify-ca         use TLS, and verify the certificate by tls_ca, whatever its name
//	tls=skip-verify       use TLS, and trust any server
//	tls=preferred         the same if the server offers TLS: the default off loopback
//	tls=false             use no TLS: the default on loopback
//	tls_ca=PATH           verify by these authorities, and not by the system's
//	tls_server_name=NAME  verify this name, and not the host's
//	tls_cert=PATH         show this client certificate
//	tls_key=PATH          the key of that certificate
//
// No error that this package returns holds the password. Only those of Open name the host
// or the user: later, those details are logged.
func Open(ctx context.Context, url string) (*Backend, error) { return OpenWith(ctx, url, Options{}) }

// OpenReplica is Open for a database that replication writes, and that the Backend
// never does, whatever its user may. A namespace or a store that has not arrived is
// kcv.ErrNotFound, a write is kcv.ErrUnavailable, and a trim does nothing. Of several
// hosts it uses any that answers.
func OpenReplica(ctx context.Context, url string) (*Backend, error) {
	return OpenWith(ctx, url, Options{Replica: true})
}

// OpenWith is Open with options.
func OpenWith(ctx context.Context, url string, o Options) (*Backend, error) {
	c, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	c.replica = o.Replica
	return open(ctx, c, loglimit.Wrap(o.Logger))
}

func open(ctx context.Context, c config, logger *slog.Logger) (*Backend, error) {
	b := &Backend{
		hosts: newHosts(c, logger), logger: logger, writerIdle: c.writerIdle, replica: c.replica,
		trustTime: defaultTrustTime, sharingWait: defaultSharingWait,
	}
	b.name = strings.Join(c.url.Addrs, ",") + "/" + c.url.Database
	b.pools = newPools(c, b.hosts)
	b.own = b.newAccount()
	if err := b.hosts.start(ctx); err != nil {
		return nil, errors.Join(fault.Reveal(b.report(ctx, err)), b.Close())
	}
	var version string
	err := b.retry(ctx, b.own, func() error { return sqlx.GetContext(ctx, b.readers.db, &version, "SELECT VERSION()") })
	if err == nil {
		b.mariaDB = strings.Contains(version, "MariaDB")
		err = checkVersion(version, b.mariaDB)
	}
	if err != nil {
		return nil, errors.Join(fault.Reveal(err), b.Close())
	}
	b.opened.Store(true)
	return b, nil
}

func (b *Backend) checkWritable() error {
	if b.replica {
		return fault.Unavailable.Errorf("the database is a replica, and takes no writes: make this call in the primary region")
	}
	return nil
}

func (b *Backend) errNotArrived(what string) error {
	return callerError{&kcv.GoneError{Err: fault.NotFound.Errorf("%s is not in the replica, or not yet", what)}}
}

// checkVersion refuses servers without table value constructors.
func checkVersion(version string, mariaDB bool) error {
	var major, minor, patch int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // what is unread stays 0
	oldest := 8_00_19
	if mariaDB {
		oldest = 10_05_00
	}
	if major*1_00_00+minor*1_00+patch < oldest {
		return fault.Invalid.Errorf("the server's version %s is too old: use MySQL 8.4 or MariaDB 10.11", version)
	}
	return nil
}

// Close closes every connection.
func (b *Backend) Close() error {
	b.closed.Store(true)
	defer b.hosts.close()
	return errors.Join(b.readers.db.Close(), b.writers.db.Close(), b.logReaders.db.Close())
}
