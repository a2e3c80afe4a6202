package mysql

import (
	"context"
	"crypto/rand"
	"database/sql"
	sqldriver "database/sql/driver"
	"fmt"
	"log/slog"
	"net"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// mockConn adds what sqlmock's connection lacks.
type mockConn struct {
	sqldriver.Conn
	sqldriver.ConnPrepareContext
	sqldriver.ExecerContext
	sqldriver.QueryerContext
}

func (mockConn) ResetSession(context.Context) error { return nil }
func (mockConn) IsValid() bool                      { return true }
func (mockConn) Close() error                       { return nil }

func mockSession(db *sql.DB, name string, socket net.Conn) (*session, error) {
	conn, err := db.Driver().Open(name)
	if err != nil {
		return nil, err
	}
	return &session{driverConn: mockConn{conn, conn.(sqldriver.ConnPrepareContext), conn.(sqldriver.ExecerContext), conn.(sqldriver.QueryerContext)}, socket: socket}, nil
}

func expectSession(mock sqlmock.Sqlmock, id int, variables ...string) {
	shown := mock.NewRows([]string{"name", "value"}).AddRow([]byte("pseudo_thread_id"), fmt.Append(nil, id))
	for i := 0; i < len(variables); i += 2 {
		shown.AddRow([]byte(variables[i]), []byte(variables[i+1]))
	}
	mock.ExpectQuery("SHOW SESSION VARIABLES").WillReturnRows(shown)
	mock.ExpectQuery("wsrep_cluster_state_uuid").WillReturnRows(mock.NewRows([]string{"name", "value"}))
	mock.ExpectExec(
		"^SET SESSION sql_mode[^;]*; ?SET SESSION TRANSACTION ISOLATION LEVEL [A-Z ]+$").WillReturnResult(sqldriver.ResultNoRows)
	mock.ExpectExec("^ROLLBACK$").WillReturnResult(sqldriver.ResultNoRows)
}

// mocked opens a namespace on a server that has these variables, and refuses any statement that is not expected.
func mocked(t *testing.T, variables ...string) (*driver, sqlmock.Sqlmock) {
	dsn := rand.Text()
	db, mock, err := sqlmock.NewWithDSN(dsn)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	mock.MatchExpectationsInOrder(false)
	mock.ExpectQuery("SELECT VERSION").WillReturnRows(mock.NewRows([]string{"version"}).AddRow("8.0.39"))

	c, err := parseURL("mysql://app@127.0.0.1/graph?writer_idle=1s")
	require.NoError(t, err)
	for id := range 20 { // more sessions than any test makes
		expectSession(mock, id+1, variables...)
	}
	c.login = func(context.Context, *mysql.Config) (*session, error) {
		socket, _ := net.Pipe()
		return mockSession(db, dsn, socket)
	}
	b, err := open(t.Context(), c, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, b.Close()) })
	d := b.newDriver("n", b.own)
	d.shards = 1
	return d, mock
}

// commitFails has each of so many attempts at a write get as far as its commit.
func commitFails(mock sqlmock.Sqlmock, attempts int, number uint16, message string) {
	stored := head{Position: kcv.Position{Log: 1, Seq: 1}, epoch: 1}.encode()
	for range attempts {
		mock.ExpectQuery("FOR UPDATE").WillReturnRows(mock.NewRows([]string{"n", "column", "value"}).AddRow(int64(headCell), []byte{}, []byte(stored)))
		mock.ExpectExec(";COMMIT$").WillReturnError(&mysql.MySQLError{Number: number, Message: message})
	}
}

func writeOne(t *testing.T, d *driver) error {
	_, err := d.Write(t.Context(), []kcv.Row{{Store: "s", Key: "k"}}, func([]string, func(context.Context, []kcv.Query) ([][]kcv.Entry, error)) (kcv.Plan, error) {
		return kcv.Plan{Rows: []kcv.RowPlan{{Header: "h"}}}, nil
	})
	return err
}

func TestAuroraTurnsIntoAReaderDuringACommit(t *testing.T) {
	d, mock := mocked(t)
	commitFails(mock, 1+reconnects, 1836, "Running in read-only mode")
	err := writeOne(t, d)
	require.Equal(t, fault.Unavailable, fault.CodeOf(err))
	require.ErrorContains(t, err, "read-only")
}

// The mock refuses GET_LOCK, as pxc_strict_mode does. The cluster may have a commit that this node gave up on.
func TestXtraDBClusterLosesItsQuorumDuringACommit(t *testing.T) {
	t.Parallel()
	d, mock := mocked(t, "wsrep_on", "ON", "wsrep_provider", "libgalera_smm.so")
	commitFails(mock, 1, 1180, "Got error 6 - 'No such device or address' during COMMIT")
	mock.ExpectQuery("PROCESSLIST").WillReturnError(&mysql.MySQLError{Number: 1047, Message: "WSREP has not yet prepared node for application use"})
	err := writeOne(t, d)
	require.Equal(t, fault.OutcomeUnknown, fault.CodeOf(err))
	require.ErrorContains(t, fault.Reveal(err), "during COMMIT")
}

// The moment is too short to hit with real servers.
func TestAMemberIsExpelledFromItsGroupDuringACommit(t *testing.T) {
	t.Parallel()
	d, mock := mocked(t, "group_replication_group_name", "g")
	const resolvingSession = 4 // after the probe, the reader and the writer
	commitFails(mock, 1, errGroupRollback, "Plugin instructed the server to rollback the current transaction.")
	for range 2 { // it is read-only by now, and lacks the commit
		mock.ExpectQuery("^SELECT -1").WillReturnRows(mock.NewRows([]string{"n", "column", "value"}).AddRow(int64(headCell), []byte{}, []byte(demoted)))
	}
	listed := mock.NewRows([]string{"Id", "User", "Host", "db", "Command", "Time", "State", "Info"})
	mock.ExpectQuery("PROCESSLIST").WillReturnRows(listed.AddRow(resolvingSession, "app", "", "graph", "Query", 0, "", "SHOW PROCESSLIST"))
	mock.ExpectQuery(`MID\(g_column`).WillReturnRows(mock.NewRows([]string{"column"}))
	mock.ExpectQuery("^SELECT g_column").WillReturnRows(mock.NewRows([]string{"column"}).AddRow(bigEndian(1)))
	require.Equal(t, fault.OutcomeUnknown, fault.CodeOf(writeOne(t, d)))
}
