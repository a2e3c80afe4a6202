package mysql

import (
	"context"
	"crypto/tls"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"

	"github.com/go-sql-driver/mysql"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Server error numbers that are named elsewhere.
const (
	errNullValue        = 1048
	errNoDatabase       = 1049
	errSyntax           = 1064
	errNoTable          = 1146
	errLockTimeout      = 1205
	errTableTooNew      = 1412
	errStatementTimeout = 1969 // MariaDB's
	errSelectTimeout    = 3024
	errGroupRollback    = 3101
	errNeedsTLS         = 3159
)

// class is what an error means for a call.
type class int

const (
	unexpected class = iota
	collided         // with another writer, so nothing was committed
	disconnected
	readOnly
	denied
	exhausted
	diskFull
	misconfigured
)

var classes = map[uint16]class{
	1062: collided, // a duplicate key
	1205: collided, // a lock wait timed out
	1213: collided, // a deadlock, or Galera's certification failed
	3101: collided, // Group Replication's certification failed
	3572: collided, // NOWAIT met a lock

	1047: disconnected, // a Galera node is out of its cluster
	1053: disconnected, // the server shuts down
	1180: disconnected, // a cluster gave up on a commit
	1317: disconnected, // the query was killed
	1927: disconnected, // the connection was killed
	3032: disconnected, // offline_mode
	3100: disconnected, // a replication plugin refused the commit
	3796: disconnected, // the member is not online in its group
	3797: disconnected, // waiting for the group timed out
	3798: disconnected, // Group Replication is stopping
	4031: disconnected, // the connection was idle for too long

	1036: readOnly, // the table
	1290: readOnly, // read_only or super_read_only
	1792: readOnly, // transaction_read_only
	1836: readOnly, // an Aurora reader
	1874: readOnly, // innodb_read_only
	1881: readOnly, // innodb_force_recovery

	1044: denied, // the database
	1045: denied, // the login
	1129: denied, // the host is blocked
	1130: denied, // the host is unknown
	1142: denied, // the table
	1143: denied, // a column
	1524: denied, // what some users that do not exist get
	1698: denied, // the login, with no password
	1820: denied, // the password has expired
	1862: denied, // the same
	3118: denied, // the account is locked
	3955: denied, // the same, after failed logins
	4151: denied, // the same, in MariaDB

	1037: exhausted, // memory
	1038: exhausted, // memory for a sort
	1040: exhausted, // max_connections
	1041: exhausted, // memory or swap
	1135: exhausted, // threads
	1197: exhausted, // max_binlog_cache_size
	1203: exhausted, // max_user_connections
	1206: exhausted, // memory for locks
	1226: exhausted, // a limit of the account
	1637: exhausted, // concurrent transactions

	3:    diskFull, // writing a file failed
	1021: diskFull,
	1026: diskFull, // writing a file failed
	1114: diskFull, // the table is full
	1598: diskFull, // the binary log cannot be written
	3675: diskFull, // no room for a new table

	1153: misconfigured, // max_allowed_packet
	1665: misconfigured, // binlog_format
}

var (
	errClosed       = fault.Unavailable.Errorf("the store is closed")
	errNoConnection = errors.New("cannot connect")
	// errStale is an attempt that went by something unlocked, which then changed: an absent row, or the head.
	errStale = errors.New("a row was created, or the head changed, during the attempt")
)

// callerError carries an error of the caller's own past the retry loop.
type callerError struct{ error }

func number(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// noSpace matches the errors that pass on the system's or the storage engine's own, under any number.
var noSpace = regexp.MustCompile("No space left on device|No more room in record file")

func classOf(err error) class {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		if classes[e.Number] != collided && noSpace.MatchString(e.Message) {
			return diskFull
		}
		return classes[e.Number]
	}
	_, network := errors.AsType[net.Error](err)
	_, setting := errors.AsType[settingError](err)
	switch {
	case errors.Is(err, errStale), errors.Is(err, errSlow):
		return collided
	case errors.Is(err, errDemoted):
		return readOnly
	case setting:
		return misconfigured
	case network, errors.Is(err, errNoConnection), errors.Is(err, errReplaced),
		errors.Is(err, mysql.ErrInvalidConn), errors.Is(err, sqldriver.ErrBadConn),
		errors.Is(err, sql.ErrConnDone), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return disconnected
	}
	return unexpected
}

// report gives the error of a call that is not retried.
func (b *Backend) report(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if own, ok := errors.AsType[callerError](err); ok {
		return own.error
	}
	return b.translate(err)
}

// translate is the one place where the server's errors become kcv's. Trouble with the database is no
// caller's mistake, and its host and user are no caller's business: they go to the log.
func (b *Backend) translate(err error) error {
	if _, coded := errors.AsType[fault.Code](err); coded {
		return err
	}
	switch n := number(err); {
	case n == errNoTable:
		detail := fault.NotFound.Errorf("the namespace has been dropped from %s, or has lost a table (%w)", b.name, err)
		return &kcv.GoneError{Err: fault.NotFound.Conceal(detail, "the namespace has been dropped from the database, or has lost a table")}
	case n == errTableTooNew:
		return fault.Conflict.Errorf("a store was created or rebuilt after the snapshot was taken: take a new snapshot")
	case classOf(err) == collided:
		return fault.Overloaded.Errorf("other writers held the rows for too long: try again")
	}
	summary, detail := b.describe(err)
	code := fault.Unavailable
	if fault.CodeOf(detail) == fault.Internal {
		code = fault.Internal
	}
	return b.conceal(code, summary, detail)
}

func (b *Backend) conceal(code fault.Code, summary string, detail error) error {
	if b.opened.Load() { // until then, the detail is Open's error
		b.logger.Error("the database failed a call", "error", detail)
	}
	return code.Conceal(detail, summary+": the log has the details")
}

// describe returns what callers are told of err, and what whoever runs the store is.
func (b *Backend) describe(err error) (summary string, detail error) {
	const unreachable = "the database is out of service"
	certificate, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	choice, noHost := errors.AsType[noHostError](err)
	switch n, c := number(err), classOf(err); {
	case noHost:
		return choice.summary, fault.Unavailable.Errorf("%w", err)
	case untrusted:
		return unreachable, fault.Unavailable.Errorf(
			"the certificate of the database %s is not trusted: give its authority as tls_ca in the URL, "+
				"and if it is for another name or for none, add tls_server_name=NAME or tls=verify-ca (%w)", b.name, certificate.Err)
	case errors.Is(err, mysql.ErrNoTLS):
		return unreachable, fault.Unavailable.Errorf(
			"the database %s offers no TLS: give the server a certificate, or take the tls options out of the URL", b.name)
	case n == errNeedsTLS:
		return unreachable, fault.Unavailable.Errorf("the database %s requires TLS: add tls=true or tls_ca=PATH to the URL", b.name)
	case n == errNoDatabase && b.replica:
		return unreachable, fault.Unavailable.Errorf("the replica has no database %s: check its name, or let replication bring it", b.name)
	case n == errNoDatabase:
		return unreachable, fault.Invalid.Errorf("the database %s does not exist: make it with CREATE DATABASE", b.name)
	case c == disconnected:
		return unreachable, fault.Unavailable.Errorf("the database %s is out of service: %w", b.name, err)
	case c == readOnly:
		return "the database is read-only", fault.Unavailable.Errorf(
			"the database %s is read-only: make it writable, or lead its name to the primary (%w)", b.name, err)
	case c == denied:
		return "the database denies the store access",
			fault.Forbidden.Errorf("the database %s refused the user: "+
				"check the password, the grants, and whether it needs TLS or a client certificate (%w)", b.name, err)
	case c == exhausted:
		return "the database has reached one of its limits", fault.Unavailable.Errorf(
			"the database %s has reached a limit: raise it, or lower the URL's connections (%w)", b.name, err)
	case c == diskFull:
		return "the database's disk is full", fault.Unavailable.Errorf(
			"the database %s cannot write to its disk, which is likely full (%w)", b.name, err)
	case c == misconfigured:
		return "the database has a setting under which writes fail", fault.Invalid.Errorf("the database %s cannot be used: %w", b.name, err)
	}
	return "the database gave an unexpected error", fault.Internal.Errorf("database %s: %w", b.name, err)
}

// noHostError is why none of a URL's several hosts will do.
type noHostError struct{ summary, hosts string }

func (e noHostError) Error() string { return fmt.Sprintf("%s (%s)", e.summary, e.hosts) }
