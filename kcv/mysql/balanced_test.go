package mysql

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

func TestANameMayShareConnectionsAmongTheNodesOfACluster(t *testing.T) {
	dsn := rand.Text()
	db, mock, err := sqlmock.NewWithDSN(dsn)
	require.NoError(t, err)
	defer db.Close()
	c, err := parseURL("mysql://app@127.0.0.1/graph")
	require.NoError(t, err)
	turn, nodes := 0, []int{0, 1, 2}
	c.login = func(context.Context, *mysql.Config) (*session, error) {
		turn++
		expectSession(mock, turn, "hostname", fmt.Sprint(nodes[turn%len(nodes)]), "group_replication_group_name", "one")
		socket, _ := net.Pipe()
		return mockSession(db, dsn, socket)
	}
	mock.MatchExpectationsInOrder(false)
	h := newHosts(c, slog.New(slog.DiscardHandler))
	defer h.close()

	h.round(t.Context())
	first := h.last
	h.round(t.Context())
	require.Same(t, first, h.last, "a slow call must not cut every connection")

	nodes = []int{0, 2}
	h.round(t.Context())
	require.Error(t, first.ctx.Err(), "but calls must not wait on a node that the name has left")
}
