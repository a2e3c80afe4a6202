package dburl

import (
	"context"
	"database/sql"
	"net"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/localdb"
)

// encrypted connects as if the server, which is on loopback, had another name.
func encrypted(t *testing.T, serverURL, host, options string) (bool, error) {
	actual, err := url.Parse(serverURL)
	require.NoError(t, err)
	u, err := Parse("mysql://"+actual.User.String()+"@"+host+"/information_schema"+options, nil)
	require.NoError(t, err)
	c, err := u.Config(0)
	require.NoError(t, err)
	c.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", actual.Host)
	}
	connector, err := mysql.NewConnector(c)
	require.NoError(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()
	var name, cipher string
	err = db.QueryRow("SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher)
	return cipher != "", err
}

// The certificate that MySQL makes for itself has no host name, like those of Cloud SQL.
func TestTLSWithMySQLsOwnCertificate(t *testing.T) {
	server, err := localdb.Start(t.Context(), localdb.MySQL)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	ca := "?tls_ca=" + url.QueryEscape(filepath.Join(server.Dir(), "data", "ca.pem"))
	for _, c := range []struct {
		host, options string
		want          bool
	}{
		{"db.example", "", true},
		{"db.example", "?tls=false", false},
		{"db.example", ca + "&tls=verify-ca", true},
		{"localhost", "", false},
		{"[::1]", "", false},
	} {
		got, err := encrypted(t, server.URL, c.host, c.options)
		require.NoError(t, err)
		require.Equal(t, c.want, got, c.host+c.options)
	}
	_, err = encrypted(t, server.URL, "db.example", ca)
	require.ErrorContains(t, err, "certificate")

	require.NoError(t, server.Restart(t.Context(), "--tls-version="))
	got, err := encrypted(t, server.URL, "db.example", "")
	require.NoError(t, err)
	require.False(t, got, "a server without TLS is still used")
}
