package mysql_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	neturl "net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

func mentions(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one that says %q", err, text)
	}
}

func hides(t *testing.T, err error, password string) {
	t.Helper()
	if shown := fmt.Sprintf("%v %+v %#v", err, err, err); strings.Contains(shown, password) {
		t.Fatalf("the error shows the password: %s", shown)
	}
}

func parse(t *testing.T, url string) *neturl.URL {
	t.Helper()
	u, err := neturl.Parse(url)
	check(t, err)
	return u
}

func TestBadURL(t *testing.T) {
	host := parse(t, testdb.MySQL(t)).Host // where a URL that got through would lead
	const form = "not of the form mysql://"
	for url, want := range map[string]string{
		"":                              form,
		"u:secret@tcp(HOST)/db":         form,
		"postgres://u:secret@HOST/db":   form,
		"mysql://u:secret@/db":          form,
		"mysql://u:secret%zz@HOST/db":   form,
		"mysql://u:secret/x@HOST/db":    form,
		"mysql://HOST/secret@HOST/db":   form,
		"mysql://HOST?secret@HOST/db":   form,
		"mysql://HOST#secret@HOST/db":   form,
		"mysql://u:secret@HOST,/db":     form,
		"mysql://u:secret@HOST,HOST/db": "a host twice",
		"mysql://u:secret@HOST":         "names no database",

		"mysql://u:secret@HOST/db?a=%zz":                 "name=value",
		"mysql://u@HOST/db?password=secret":              `unknown option "password"`,
		"mysql://u:secret@HOST/db?connections=5":         "at least 6",
		"mysql://u:secret@HOST/db?connections=secret":    "must be a number",
		"mysql://u:secret@HOST/db?writer_idle=10":        "must be a duration",
		"mysql://u:secret@HOST/db?writer_idle=1ms":       "must be a duration",
		"mysql://u:secret@HOST/db?writer_idle=10000h":    "must be a duration",
		"mysql://u:secret@HOST/db?password_file=missing": "password_file",

		"mysql://u:secret@HOST/db?tls=":                            "must be true, verify-ca",
		"mysql://u:secret@HOST/db?tls=verify-ca":                   "needs tls_ca",
		"mysql://u:secret@HOST/db?tls_server_name=":                "is empty",
		"mysql://u:secret@HOST/db?tls_server_name=a&tls=preferred": "would ignore",
		"mysql://u:secret@HOST/db?tls_ca=":                         "read the database's tls_ca",
		"mysql://u:secret@HOST/db?tls_ca=url.go":                   "holds no certificate",
		"mysql://u:secret@HOST/db?tls_ca=a&tls=false":              "would ignore",
		"mysql://u:secret@HOST/db?tls_ca=a&tls=skip-verify":        "would ignore",
		"mysql://u:secret@HOST/db?tls_cert=a":                      "both tls_cert and tls_key",
		"mysql://u:secret@HOST/db?tls_key=a":                       "both tls_cert and tls_key",
		"mysql://u:secret@HOST/db?tls_cert=url.go&tls_key=url.go":  "read the database's tls_cert",
	} {
		_, err := mysql.Open(t.Context(), strings.ReplaceAll(url, "HOST", host))
		fails(t, err, kcv.ErrInvalid)
		mentions(t, err, want)
		hides(t, err, "secret")
	}
}

func TestAccountsAndGrants(t *testing.T) {
	const password = "secret/?#%@ :'"
	onBoth(t, func(t *testing.T, admin string) {
		u, user := parse(t, admin), "kcv_"+rand.Text()[:12]
		account, database := "'"+user+"'@'%'", u.Path[1:]
		execute(t, admin, "CREATE USER "+account+" IDENTIFIED BY '"+strings.ReplaceAll(password, "'", "''")+"'")
		db := testdb.SQL(t, admin)
		t.Cleanup(func() {
			_, err := db.Exec("DROP USER " + account)
			check(t, err)
		})
		as := func(password string) string {
			u.User = neturl.UserPassword(user, password)
			return u.String()
		}
		refused := func(err, want error) {
			t.Helper()
			fails(t, err, want)
			hides(t, err, "secret")
		}

		_, err := mysql.Open(t.Context(), as("secret but wrong"))
		refused(err, fault.Forbidden)
		_, err = mysql.Open(t.Context(), as(password))
		refused(err, fault.Forbidden)

		execute(t, admin, "GRANT SELECT, INSERT, UPDATE, DELETE ON "+database+".* TO "+account)
		_, err = kcv.Open(t.Context(), connect(t, as(password)), "n", kcv.Options{})
		refused(err, kcv.ErrUnavailable)
		refused(fault.Reveal(err), fault.Forbidden)
		execute(t, admin, "GRANT CREATE ON "+database+".* TO "+account)
		start(t, as(password))
		execute(t, admin, "REVOKE CREATE ON "+database+".* FROM "+account)

		file := filepath.Join(t.TempDir(), "password")
		check(t, os.WriteFile(file, []byte(password+"\n"), 0o600))
		p := start(t, as("")+"?password_file="+neturl.QueryEscape(file))
		p.add("j", "k")
		_, err = p.Update(t.Context(), func(tx *kcv.Tx) error {
			return tx.Mutate(kcv.Mutation{Row: row("j"), Delete: []string{"c", "d"}})
		})
		check(t, err)
		check(t, p.Trim(t.Context(), farFuture))
		p.wantCount("k", 1)
		_, err = p.Size(t.Context())
		check(t, err)
		check(t, errors.Join(snapshotOf(t, p).Close(), p.Verify(t.Context(), p.head())))

		openNamespace(t, connect(t, admin), "doomed", kcv.Options{Shards: 2})
		refused(fault.Reveal(kcv.Drop(t.Context(), connect(t, as(password)), "doomed")), fault.Forbidden)
		execute(t, admin, "GRANT DROP ON "+database+".* TO "+account)
		check(t, kcv.Drop(t.Context(), connect(t, as(password)), "doomed"))
		equal(t, "tables", list(t, admin, "SHOW TABLES"), "n_s, n_tx_log")

		execute(t, admin, "DROP TABLE n_s")
		_, err = p.tryAdd("k")
		mentions(t, fault.Reveal(err), "n_s")
		hides(t, err, database)
		hides(t, err, "secret")

		proxy := testdb.NewProxy(t, as(password))
		proxy.SetDown(true)
		_, err = mysql.Open(t.Context(), proxy.URL())
		refused(err, kcv.ErrUnavailable)

		_, err = mysql.Open(t.Context(), admin+"_missing")
		fails(t, err, kcv.ErrInvalid)
		mentions(t, err, "CREATE DATABASE")
	})
}
