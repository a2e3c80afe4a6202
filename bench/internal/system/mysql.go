package system

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-sql-driver/mysql"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
)

var peerSchema = []string{
	`CREATE TABLE nodes (
		id BIGINT NOT NULL PRIMARY KEY, type INT NOT NULL DEFAULT 1, version BIGINT NOT NULL DEFAULT 1,
		data BLOB NOT NULL)`,
	fmt.Sprintf(`CREATE TABLE links (
		type INT NOT NULL, id1 BIGINT NOT NULL, id2 BIGINT NOT NULL, time BIGINT NOT NULL,
		data VARBINARY(%d) NOT NULL, version BIGINT NOT NULL DEFAULT 1,
		PRIMARY KEY (type, id1, id2), KEY by_time (id1, type, time DESC, id2, data))`, gen.MaxEdgeData),
	`CREATE TABLE counts (type INT NOT NULL, id BIGINT NOT NULL, count BIGINT NOT NULL, PRIMARY KEY (type, id))`,
}

// peerConnections is one for each of the most callers that a workload has.
const peerConnections = 64

// linkType numbers the two types and their inverses from 1.
func linkType(l gen.List) int {
	n := 1
	if l.Inverse {
		n++
	}
	if l.Retyped {
		n += 2
	}
	return n
}

// MySQL is what a team writes by hand.
type MySQL struct {
	*database
	db       *sql.DB
	prepared sync.Map // of shape to *sql.Stmt
	// transactions leaves a connection free, on which one of them can have a statement prepared.
	transactions chan struct{}
	plan         int // of timelinePlans
}

// StartMySQL starts a MySQL and makes the tables.
func StartMySQL(ctx context.Context, s Settings) (*MySQL, error) {
	d, err := startDatabase(ctx, s.Pool)
	if err != nil {
		return nil, err
	}
	m := &MySQL{database: d, transactions: make(chan struct{}, peerConnections)}
	if err := m.connect(ctx); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return m, nil
}

func (m *MySQL) connect(ctx context.Context) error {
	for _, table := range peerSchema {
		if _, err := m.admin.ExecContext(ctx, table); err != nil {
			return err
		}
	}
	// READ COMMITTED takes no gap locks.
	config, err := mysql.ParseDSN(m.DSN + "?transaction_isolation=%27READ-COMMITTED%27")
	if err != nil {
		return err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	m.db = sql.OpenDB(connector)
	m.db.SetMaxOpenConns(peerConnections + 1)
	m.db.SetMaxIdleConns(peerConnections + 1)
	return nil
}

// shape is a statement with a part that comes n times.
type shape struct {
	head, part, between, tail string
	n                         int
}

func (s shape) times(n int) shape {
	s.n = n
	return s
}

// prepare returns the statement of a shape, which stays prepared on every connection that runs it.
func (m *MySQL) prepare(ctx context.Context, s shape) (*sql.Stmt, error) {
	stmt, ok := m.prepared.Load(s)
	if !ok {
		fresh, err := m.db.PrepareContext(ctx, s.head+strings.Join(slices.Repeat([]string{s.part}, s.n), s.between)+s.tail)
		if err != nil {
			return nil, err
		}
		if stmt, ok = m.prepared.LoadOrStore(s, fresh); ok {
			defer fresh.Close() // another caller was first
		}
	}
	return stmt.(*sql.Stmt), nil
}

// Do implements [System].
func (m *MySQL) Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	if ops[0].Kind.Writes() {
		return m.write(ctx, ops[0])
	}
	return m.read(ctx, ops, answers)
}

// Audit implements [System].
func (m *MySQL) Audit(ctx context.Context, edges int64) error {
	const query = `SELECT COALESCE(SUM(l.n), 0), COALESCE(SUM(NOT l.n <=> c.count), 0), (SELECT COALESCE(SUM(count), 0) FROM counts)
		FROM (SELECT type, id1, COUNT(*) n FROM links GROUP BY type, id1) l
		LEFT JOIN counts c ON c.type = l.type AND c.id = l.id1`
	var links, wrong, counted int64
	if err := m.admin.QueryRowContext(ctx, query).Scan(&links, &wrong, &counted); err != nil {
		return err
	}
	if links != 2*edges || counted != links || wrong != 0 {
		return fmt.Errorf("%d edges are stored as %d links, counted as %d, with %d counts wrong", edges, links, counted, wrong)
	}
	return nil
}

// Counters implements [System].
func (m *MySQL) Counters(ctx context.Context) (Counters, error) {
	return m.counters(ctx)
}

// Processes implements [System].
func (m *MySQL) Processes() proc.Group { return proc.Group{m.server.PID} }

// Close implements [System].
func (m *MySQL) Close() error { return errors.Join(m.db.Close(), m.close()) }
