package mysql_test

import (
	"errors"
	neturl "net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testcert"
	"github.com/taograph/taograph/test/testdb"
)

// These tests change a server's global settings, so they share one of their own.
func TestServerSettings(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]localdb.Kind{"MySQL": localdb.MySQL, "MariaDB": localdb.MariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			servers[name](t) // skips, aloud, a server that is turned off
			certs := testcert.New(t)
			server, err := localdb.Start(t.Context(), kind, "--ssl-ca="+certs.CA, "--ssl-cert="+certs.Cert, "--ssl-key="+certs.Key,
				"--log-bin=binlog", "--sync-binlog=1")
			check(t, err)
			t.Cleanup(func() { check(t, server.Stop()) })
			database, err := localdb.CreateDatabase(t.Context(), server.URL)
			check(t, err)
			admin, err := testdb.SQL(t, server.URL).Conn(t.Context()) // made before the settings that would end it
			check(t, err)
			defer admin.Close()
			run := func(name, setting, value string, test func(*testing.T)) {
				t.Run(name, func(t *testing.T) {
					_, err := admin.ExecContext(t.Context(), "SET GLOBAL "+setting+" = "+value)
					check(t, err)
					defer func() {
						_, err := admin.ExecContext(t.Context(), "SET GLOBAL "+setting+" = DEFAULT")
						check(t, err)
					}()
					test(t)
				})
			}
			run("IdleTransactionOutlivesWaitTimeout", "wait_timeout", "1", func(t *testing.T) { testIdleTransaction(t, server.URL, database) })
			run("StatementsInTheBinaryLog", "binlog_format", "STATEMENT", func(t *testing.T) { refusedAtOpen(t, database.URL, kcv.ErrInvalid, "set it to ROW") })
			run("SmallPackets", "max_allowed_packet", "4194304", func(t *testing.T) { refusedAtOpen(t, database.URL, kcv.ErrInvalid, "max_allowed_packet") })
			run("NotDurable", "innodb_flush_log_at_trx_commit", "2", func(t *testing.T) {
				_, log := connectLogged(t, database.URL)
				require.Regexp(t, "not durable.*innodb_flush_log_at_trx_commit=2", log.String())
			})
			t.Run("Durable", func(t *testing.T) {
				_, log := connectLogged(t, database.URL)
				require.Empty(t, log.String())
			})
			t.Run("ReadOnly", func(t *testing.T) { testReadOnly(t, database.URL) })
			run("TLS", "require_secure_transport", "ON", func(t *testing.T) { testTLS(t, database.URL, certs) })
			// These restart it.
			t.Run("FullDisk", func(t *testing.T) { testFullDisk(t, server, database.URL) })
			t.Run("InnoDBReadOnly", func(t *testing.T) { testInnoDBReadOnly(t, server, database.URL) })
		})
	}
}

func testIdleTransaction(t *testing.T, serverURL string, database *localdb.Database) {
	p := start(t, database.URL+"?writer_idle=1s")
	p.add("k")

	tx := p.Begin()
	_, _, err := tx.Get(t.Context(), row("k"), "c")
	check(t, errors.Join(err, tx.Mutate(set("k", "2"))))
	snapshot, err := p.Snapshot(t.Context())
	check(t, err)
	defer snapshot.Close()
	p.wantCount("k", 1)

	others := "SELECT COUNT(*) FROM information_schema.processlist WHERE db = '" + database.Name + "'"
	until(t, "the server to hang up on all but the snapshot", func() bool { return count(t, serverURL, others) <= 1 })
	_, _, err = tx.Get(t.Context(), row("other"), "c")
	check(t, err)
	_, err = tx.Commit(t.Context())
	check(t, err)
	p.wantCount("k", 2)
	then, err := snapshot.Head(t.Context())
	check(t, err)
	equal(t, "the snapshot's head", then.Seq, 1)
}

func refusedAtOpen(t *testing.T, url string, want error, text string) {
	t.Helper()
	_, err := mysql.Open(t.Context(), url)
	fails(t, err, want)
	mentions(t, err, text)
}

func testTLS(t *testing.T, url string, certs testcert.Files) {
	ca, stranger := "?tls_ca="+neturl.QueryEscape(certs.CA), testcert.New(t)
	otherCA := "?tls_ca=" + neturl.QueryEscape(stranger.CA)
	encrypted := func(url string) {
		t.Helper()
		b := connect(t, url)
		openNamespace(t, b, "tls", kcv.Options{}).add("k")
		for _, cipher := range mysql.Ciphers(t, b) {
			equal(t, "a connection has no cipher", cipher == "", false)
		}
	}
	for _, options := range []string{ca, ca + "&tls=true", "?tls=skip-verify", "?tls=preferred", ca + "&tls=verify-ca", ca + "&tls_server_name=localhost"} {
		encrypted(url + options)
	}
	for _, options := range []string{"?tls=true", otherCA, otherCA + "&tls=verify-ca", ca + "&tls_server_name=db.example"} {
		refusedAtOpen(t, url+options, kcv.ErrUnavailable, "give its authority as tls_ca")
	}
	for _, options := range []string{"", "?tls=false"} {
		_, err := mysql.Open(t.Context(), url+options)
		mentions(t, err, "TLS") // some versions of MariaDB say only that access is denied
	}

	u := parse(t, url)
	execute(t, url+"?tls=skip-verify",
		"CREATE USER certified IDENTIFIED BY 'secret' REQUIRE X509", "GRANT ALL ON "+u.Path[1:]+".* TO certified")
	u.User = neturl.UserPassword("certified", "secret")
	shows := func(f testcert.Files) string {
		return u.String() + ca + "&" + neturl.Values{"tls_cert": {f.Cert}, "tls_key": {f.Key}}.Encode()
	}
	encrypted(shows(certs))
	refusedAtOpen(t, u.String()+ca, fault.Forbidden, "client certificate")
	refusedAtOpen(t, shows(stranger), kcv.ErrUnavailable, "may not trust tls_cert")
}
