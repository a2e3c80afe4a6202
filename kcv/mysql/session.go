package mysql

import (
	"context"
	sqldriver "database/sql/driver"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/internal/rawconn"
)

// driverConn is what database/sql uses of a connection.
type driverConn interface {
	sqldriver.Conn
	sqldriver.ConnPrepareContext
	sqldriver.ExecerContext
	sqldriver.QueryerContext
	sqldriver.SessionResetter
	sqldriver.Validator
}

// session is a connection.
type session struct {
	driverConn
	id     uint64 // in the server's list of processes
	server server
	socket net.Conn
	cut    atomic.Bool // whether the socket has been closed under the driver
	pings  *keepAlive

	// These are nil in a probe's.
	hosts   *hosts
	term    *term
	release func() bool
}

// IsValid keeps a connection out of the pool once its server is not the one to use.
func (s *session) IsValid() bool {
	s.pings.stop()
	defer s.pings.start()
	return !s.cut.Load() && !s.outdated() && s.driverConn.IsValid()
}

func (s *session) ResetSession(ctx context.Context) error {
	if s.outdated() {
		return sqldriver.ErrBadConn
	}
	s.pings.stop()
	defer s.pings.start()
	return s.driverConn.ResetSession(ctx)
}

func (s *session) ExecContext(ctx context.Context, query string, args []sqldriver.NamedValue) (sqldriver.Result, error) {
	s.pings.stop()
	defer s.pings.start()
	return s.driverConn.ExecContext(ctx, query, args)
}

// QueryContext leaves it to whoever reads the rows to start the pings again.
func (s *session) QueryContext(ctx context.Context, query string, args []sqldriver.NamedValue) (sqldriver.Rows, error) {
	s.pings.stop()
	return s.driverConn.QueryContext(ctx, query, args)
}

func (s *session) PrepareContext(ctx context.Context, query string) (sqldriver.Stmt, error) {
	s.pings.stop()
	return s.driverConn.PrepareContext(ctx, query)
}

func (s *session) outdated() bool { return s.hosts.selection.Load().term != s.term }

// sever ends a statement that waits for the server.
func (s *session) sever() {
	s.cut.Store(true)
	_ = s.socket.Close() // fails only if it is closed already
}

func (s *session) Close() error {
	s.pings.stop()
	if s.release != nil {
		s.release()
	}
	err := s.driverConn.Close()
	if s.cut.Load() {
		return nil
	}
	return err
}

// login is the real config.login.
func login(ctx context.Context, c *mysql.Config) (s *session, err error) {
	s = new(session)
	c.DialFunc = func(ctx context.Context, network, addr string) (_ net.Conn, err error) {
		s.socket, err = new(net.Dialer).DialContext(ctx, network, addr)
		return rawconn.Wrap(s.socket), err
	}
	connector, err := mysql.NewConnector(c)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	s.driverConn = conn.(driverConn)
	return s, nil
}

// connect sets up each session itself, so that nothing depends on the server's
// defaults or on options in the URL.
func (c config) connect(ctx context.Context, host int, writer bool) (*session, error) {
	driver, err := c.url.Config(host)
	if err != nil {
		return nil, fmt.Errorf("%w: %v", errNoConnection, err) //nolint:errorlint // by now it is no caller's invalid argument
	}
	driver.MultiStatements = true
	ctx, cancel := context.WithTimeout(ctx, 2*driver.Timeout) // a frozen server accepts, and never greets
	defer cancel()
	s, err := c.login(ctx, driver)
	if err != nil {
		return nil, explain(driver, err)
	}
	if err = s.inspect(ctx); err == nil {
		_, err = s.ExecContext(ctx, c.setup(s.server, writer), nil)
	}
	if err != nil {
		_ = s.Close() // err says more
		return nil, explain(driver, err)
	}
	if pinger, ok := s.driverConn.(sqldriver.Pinger); ok && writer && c.maxSilence < c.writerIdle {
		s.pings = &keepAlive{ping: pinger.Ping, sever: s.sever, length: c.writerIdle - c.maxSilence}
	}
	return s, nil
}

func (c config) setup(on server, writer bool) string {
	setup := "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', sql_safe_updates = 0, completion_type = 0, "
	if on.causality != "" && !c.replica {
		setup += on.causality + ", "
	}
	if !writer {
		return setup + "autocommit = 1; SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"
	}
	return setup + fmt.Sprintf(
		"autocommit = 0, innodb_lock_wait_timeout = 2, wait_timeout = %[1]d, net_read_timeout = %[1]d, net_write_timeout = %[1]d;"+
			"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", int(c.maxSilence.Seconds()))
}

// explain marks a failure to connect as an outage unless the server gave its reason: the
// driver has errors for a broken handshake that cannot be told from any other.
func explain(driver *mysql.Config, err error) error {
	if number(err) != 0 {
		return err
	}
	// TLS 1.3 rejects a client only after the handshake, and the driver drops the reason.
	if driver.TLS != nil && driver.TLS.GetClientCertificate != nil {
		return fmt.Errorf("%w: %w (if the server is up, it may not trust tls_cert)", errNoConnection, err)
	}
	return fmt.Errorf("%w: %w", errNoConnection, err)
}

// connector makes the sessions of a pool, all on the server of the current term.
type connector struct {
	hosts  *hosts
	writer bool
}

func (connector) Driver() sqldriver.Driver { return mysql.MySQLDriver{} }

func (c connector) Connect(ctx context.Context) (sqldriver.Conn, error) {
	t, err := c.hosts.current()
	if err != nil {
		return nil, err
	}
	connecting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	s, err := c.hosts.connect(connecting, t.host, c.writer)
	if err == nil {
		if err = c.hosts.admit(t, s.server, c.writer); err != nil {
			_ = s.Close() // err says more
		}
	}
	if err != nil {
		c.hosts.refused.Store(true)
		return nil, err
	}
	if c.writer {
		c.hosts.refused.Store(false)
	}
	s.hosts, s.term = c.hosts, t
	s.release = context.AfterFunc(t.ctx, s.sever)
	return s, nil
}

// sessionOf is for what never changes in a session.
func sessionOf(conn *sqlx.Conn) (s *session, err error) {
	err = conn.Raw(func(raw any) error {
		s = raw.(*session)
		return nil
	})
	return s, err
}

// discard closes a connection for good, which rolls back whatever it has open.
func discard(conn *sqlx.Conn) {
	_ = conn.Raw(func(any) error { return sqldriver.ErrBadConn }) // the error is the request to close
}
