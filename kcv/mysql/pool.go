package mysql

import (
	"context"
	"crypto/rand"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/internal/fault"
)

// longestQueue is how long a call waits for a connection.
const longestQueue = 10 * time.Second

type pool struct {
	db    *sqlx.DB
	slots chan struct{}
	// shares maps a namespace to its share, which opening it again must not double.
	shares sync.Map
}

func newPool(c connector, size int) *pool {
	db := sqlx.NewDb(sql.OpenDB(c), "mysql")
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(time.Minute)
	if c.writer { // hang up before the server does
		db.SetConnMaxIdleTime(c.writerIdle / 2)
	}
	return &pool{db: db, slots: make(chan struct{}, size)}
}

// share is one namespace's part of a pool: never all of it, so that one
// namespace cannot starve the others.
type share struct {
	*pool
	own chan struct{}
}

func (p *pool) share(namespace string) share {
	s, _ := p.shares.LoadOrStore(namespace, share{p, make(chan struct{}, max(1, cap(p.slots)*2/3))})
	return s.(share)
}

// enter waits for the right to one connection, which leave gives back.
func (s share) enter(ctx context.Context) error {
	if err := take(ctx, s.own); err != nil {
		return err
	}
	err := take(ctx, s.slots)
	if err != nil {
		<-s.own
	}
	return err
}

func (s share) leave() {
	<-s.slots
	<-s.own
}

func take(ctx context.Context, slots chan struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	default:
	}
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(longestQueue):
		return fault.Overloaded.Errorf("no database connection came free in %v: slow down, or raise connections in the database URL", longestQueue)
	}
}

// connector sets up each session itself, so that nothing depends on the server's
// defaults or on options in the URL.
type connector struct {
	config
	writer bool
}

// driverConn is what database/sql uses of a connection.
type driverConn interface {
	sqldriver.Conn
	sqldriver.ConnPrepareContext
	sqldriver.ExecerContext
	sqldriver.QueryerContext
	sqldriver.SessionResetter
	sqldriver.Validator
}

// session is a connection. A writer's holds a named lock for as long as the
// server keeps it, so that others can tell when it can no longer commit.
type session struct {
	driverConn
	lock string
}

func (connector) Driver() sqldriver.Driver { return mysql.MySQLDriver{} }

func (c connector) Connect(ctx context.Context) (sqldriver.Conn, error) {
	config := c.driver.Clone()
	config.MultiStatements = true
	inner, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*config.Timeout) // a frozen server accepts, and never greets
	defer cancel()
	conn, err := inner.Connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{driverConn: conn.(driverConn)}
	setup := "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', sql_select_limit = 18446744073709551615, sql_safe_updates = 0, completion_type = 0, "
	if c.writer {
		s.lock = "taograph-" + rand.Text()
		idle := int(c.writerIdle.Seconds())
		setup += fmt.Sprintf("autocommit = 0, innodb_lock_wait_timeout = 2, wait_timeout = %d, net_read_timeout = %d, net_write_timeout = %d;"+
			"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; DO GET_LOCK('%s', 0)", idle, idle, idle, s.lock)
	} else {
		setup += "autocommit = 1; SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"
	}
	if _, err := s.ExecContext(ctx, setup, nil); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// discard closes a connection for good, which rolls back whatever it has open.
func discard(conn *sqlx.Conn) {
	_ = conn.Raw(func(any) error { return sqldriver.ErrBadConn }) // the error is the request to close
}
