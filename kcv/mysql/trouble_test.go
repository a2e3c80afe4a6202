package mysql_test

import (
	"crypto/rand"
	"fmt"
	neturl "net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testdb"
)

func connectLogged(t *testing.T, url string) (*mysql.Backend, *testdb.Log) {
	t.Helper()
	log := new(testdb.Log)
	b, err := mysql.OpenWith(t.Context(), url, mysql.Options{Logger: log.Logger()})
	check(t, err)
	t.Cleanup(func() { check(t, b.Close()) })
	b.SetLimits(generousLimits)
	return b, log
}

// outage checks that err says what is wrong, and nothing of where.
func outage(t *testing.T, err error, url, text string) {
	t.Helper()
	equal(t, fmt.Sprint("the code of ", err), fault.CodeOf(err), fault.Unavailable)
	mentions(t, err, text)
	u := parse(t, url)
	for _, private := range []string{u.Hostname(), u.User.Username(), u.Path[1:]} {
		require.NotContains(t, err.Error(), private)
	}
}

// newUser returns the URL of an account whose password is in a file, and a way to alter that account.
func newUser(t *testing.T, admin string) (url string, alter func(string)) {
	u, user := parse(t, admin), "kcv_"+rand.Text()[:12]
	execute(t, admin, "CREATE USER "+user+" IDENTIFIED BY 'first'",
		"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP ON "+u.Path[1:]+".* TO "+user)
	db := testdb.SQL(t, admin)
	t.Cleanup(func() {
		_, err := db.Exec("DROP USER " + user)
		check(t, err)
	})
	u.User = neturl.UserPassword(user, "first")
	return testdb.WithPasswordFile(t, u.String()), func(how string) { execute(t, admin, "ALTER USER "+user+" "+how) }
}

func TestPasswordIsRotated(t *testing.T) {
	onBoth(t, func(t *testing.T, admin string) {
		url, alter := newUser(t, admin)
		proxy := testdb.NewProxy(t, url)
		b, log := connectLogged(t, proxy.URL())
		p := openNamespace(t, b, "n", kcv.Options{})
		p.head() // a connection for readiness, which outlives the password
		alter("IDENTIFIED BY 'second'")

		_, err := p.tryAdd("k")
		outage(t, err, url, "denies the store access")
		outage(t, b.Writable(t.Context()), url, "denies the store access")
		require.Contains(t, log.String(), parse(t, url).User.Username())

		check(t, os.WriteFile(parse(t, url).Query().Get("password_file"), []byte("\ufeffsecond\r\n"), 0o600))
		check(t, b.Writable(t.Context()))
		p.add("k")
		p.wantCount("k", 1)
	})
}

func TestAccountReachesItsLimits(t *testing.T) {
	for _, limit := range []string{"MAX_USER_CONNECTIONS", "MAX_UPDATES_PER_HOUR"} {
		t.Run(limit, func(t *testing.T) {
			onBoth(t, func(t *testing.T, admin string) {
				url, alter := newUser(t, admin)
				start(t, admin)
				alter("WITH " + limit + " 2")
				b, log := connectLogged(t, url)
				p := openNamespace(t, b, "n", kcv.Options{})
				p.awaitService() // the second connection, once the server has let go of the first probe's

				_, err := p.tryAdd("k")
				outage(t, err, url, "one of its limits")
				outage(t, b.Writable(t.Context()), url, "one of its limits")
				require.Contains(t, log.String(), "1226")

				alter("WITH " + limit + " 0")
				p = openNamespace(t, connect(t, url), "n", kcv.Options{})
				p.add("k")
				p.wantCount("k", 1)
			})
		})
	}
}

// The server's shared tablespace cannot grow, as if its disk were full.
func testFullDisk(t *testing.T, server *localdb.Server, url string) {
	check(t, server.Restart(t.Context(), "--innodb-data-file-path=ibdata1:12M:autoextend:max:32M", "--innodb-file-per-table=OFF"))
	b, log := connectLogged(t, url)
	p := openNamespace(t, b, "full", kcv.Options{})
	p.add("k")
	var err error
	for i := 0; err == nil && i < 100; i++ {
		_, err = p.Update(t.Context(), func(tx *kcv.Tx) error { return tx.Mutate(set(fmt.Sprint(i), strings.Repeat("x", 1<<20))) })
	}
	outage(t, err, url, "disk is full")
	outage(t, b.Writable(t.Context()), url, "disk is full")
	require.Contains(t, log.String(), "1114")
	p.wantCount("k", 1)

	check(t, server.Restart(t.Context()))
	p.add("k")
	check(t, b.Writable(t.Context()))
}

func testReadOnly(t *testing.T, admin string) {
	url, _ := newUser(t, admin)
	b, log := connectLogged(t, url)
	p := openNamespace(t, b, "demoted", kcv.Options{})
	p.add("k")
	proxy := testdb.NewProxy(t, admin)
	privileged := openNamespace(t, connect(t, proxy.URL()), "demoted", kcv.Options{})
	demoted, db := make(chan error, 1), testdb.SQL(t, admin)
	before(proxy, ";COMMIT", func() {
		_, err := db.Exec("SET GLOBAL read_only = ON")
		demoted <- err
	})
	_, err := privileged.tryAdd("k")
	check(t, await(t, "the demotion", demoted))
	outage(t, err, url, "read-only")
	wantReadOnly(t, b, p, url)
	require.Contains(t, log.String(), "is read-only")

	execute(t, admin, "SET GLOBAL read_only = OFF")
	p.awaitService()
	p.add("k")
	p.wantCount("k", 2)
	check(t, b.Writable(t.Context()))
}

// Aurora marks a reader so, with read_only off.
func testInnoDBReadOnly(t *testing.T, server *localdb.Server, url string) {
	b := connect(t, url)
	p := openNamespace(t, b, "aurora", kcv.Options{})
	p.add("k")
	server.Shutdown()
	check(t, server.Restart(t.Context(), "--innodb-read-only", "--init-file=/dev/null"))
	wantReadOnly(t, b, p, url)
}

func wantReadOnly(t *testing.T, b *mysql.Backend, p process, url string) {
	t.Helper()
	_, err := p.Read(t.Context(), kcv.Query{Row: row("k")})
	outage(t, err, url, "read-only")
	_, err = p.tryAdd("k")
	outage(t, err, url, "read-only")
	outage(t, b.Writable(t.Context()), url, "read-only")
	refusedAtOpen(t, url, kcv.ErrUnavailable, "is read-only")
}
