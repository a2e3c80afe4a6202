package main

import (
	"crypto/tls"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testcert"
)

func (s shell) and(flags ...string) shell {
	s.flags = append(s.flags[:len(s.flags):len(s.flags)], flags...)
	return s
}

const bootstrapKey = "0123456789abcdef0123456789abcdef"

func TestAnOperatorSetsUpATenantOverTLS(t *testing.T) {
	t.Parallel()
	certs, dir := testcert.New(t), t.TempDir()
	keyFile := tempFile(t, "key", "\ufeff"+bootstrapKey+"\r\n")
	at := serve(t, dir, "--bootstrap-key-file", keyFile, "--tls-cert", certs.Cert, "--tls-key", certs.Key)
	plain := onServer(t, at.grpc)
	anybody := plain.and("--tls-ca", certs.CA)
	operator := anybody.and("--key", bootstrapKey)
	require.Contains(t, plain.fails("tenant list"), "TLS")
	require.Contains(t, plain.fails("tenant list --tls"), "certificate")
	require.Contains(t, anybody.fails("tenant list"), "--key")
	require.Contains(t, anybody.fails("assoc count a follows"), "--key")

	operator.ok("tenant create acme")
	made := operator.run("key create --tenant acme --role admin --name ops --expires 90d")
	require.Regexp(t, `^tgk_[a-z2-7]{26}\n$`, made.stdout)
	require.Regexp(t, `^made the admin key [0-9a-f]{16} for acme; it is not shown again\n$`, made.stderr)
	admin := anybody.and("--key", strings.TrimSpace(made.stdout))
	key := decode[tenant.Key](t, admin.ok("key create --role write --json"))
	require.Equal(t, "acme", key.Tenant)
	writer := anybody.and("--key", key.Secret, "--tenant", "acme")

	require.Contains(t, writer.given("a,b\n").fails("import edges - --type follows"), "needs the role admin")
	admin.given("a,b\n").ok("import edges - --type follows --tenant acme")
	writer.given("a,c\n").ok("import edges - --type follows")
	require.Equal(t, "2\n", writer.ok("assoc count a follows"))
	require.Contains(t, admin.fails("assoc count a follows"), "--tenant acme")
	admin.given(admin.ok("backup - --tenant acme")).ok("restore - --replace --tenant acme")

	web := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: certs.Pool}}}
	defer web.CloseIdleConnections()
	r, err := http.NewRequest("POST", "https://"+at.http+"/v1/tenants/acme/assoc_count", strings.NewReader(`{"from":"a","type":"follows"}`))
	require.NoError(t, err)
	r.Host = "graph.example.com"
	r.SetBasicAuth("", key.Secret)
	reply, err := web.Do(r)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.JSONEq(t, `{"count":2}`, string(body))

	require.Equal(t, "revoked the key "+key.ID+"\n", admin.ok("key revoke "+key.ID))
	require.Contains(t, writer.fails("assoc count a follows"), "was revoked")
	require.NotContains(t, operator.fails("key revoke "+key.Secret), key.Secret)
	listing := operator.ok("key list")
	require.Regexp(t, `(?m)^\w{16}\toperator\t\*\tcreated=\S+\texpires=never\tbootstrap$`, listing)
	require.Regexp(t, `(?m)^\w{16}\tadmin\tacme\tcreated=\S+\texpires=20\S+\tops$`, listing)
	require.Regexp(t, `(?m)^`+key.ID+`\twrite\tacme\tcreated=\S+\trevoked=`, listing)
	require.NotContains(t, admin.ok("key list"), "operator")
}

func TestQuotasAndTheLifeOfATenant(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.ok("tenant create acme")
		s.given("a,b\n").ok("import edges - --type follows --tenant acme")
		require.Equal(t, "acme\treads=500\twrites=none\tstored-bytes=1B\tconnections=4\tcache-bytes=64MiB\n",
			s.ok("tenant set acme --reads 500 --stored-bytes 1 --connections 4 --cache-bytes 64MiB"))
		require.Contains(t, s.fails("assoc add a follows c --tenant acme"), "its quota is 1:")
		require.Regexp(t, `^tenant\tacme\tactive\nstored\t[1-9]\S+\tquota=1B\ncache\t.*\nreads\t\d+\tquota=500/s\tconnections=4\n`, s.ok("tenant usage acme"))
		require.Contains(t, s.ok("tenant set acme --stored-bytes 0"), "reads=500\twrites=none\tstored-bytes=none")
		require.Contains(t, s.fails("tenant set acme"), "--reads")
		require.Contains(t, s.fails("tenant set acme --writes fast"), `"fast"`)

		require.Equal(t, "suspended the tenant acme\n", s.ok("tenant suspend acme"))
		require.Contains(t, s.fails("assoc count a follows --tenant acme"), "tenant resume")
		require.Contains(t, s.ok("tenant list"), "acme\tsuspended\t")
		s.ok("check --tenant acme")
		s.ok("tenant resume acme")
		require.Contains(t, s.fails("tenant delete acme"), "--yes")
		require.Equal(t, "1\n", s.ok("assoc count a follows --tenant acme"))
		s.ok("check --tenant acme")
		require.Equal(t, "deleted the tenant acme\n", s.ok("tenant delete acme --yes"))
		require.NotContains(t, s.ok("tenant list"), "acme")

		require.Equal(t, "edge-queue\t5\nlog-retention\t72h0m0s\n", s.ok("limits set --edge-queue 5 --wait 500ms --log-retention 72h"))
		require.Equal(t, "edge-queue\t1000\nlog-retention\t24h0m0s\n", s.ok("limits set --edge-queue 0 --log-retention 0"))
		require.Contains(t, s.fails("limits set --queries 2"), "from 6")
		require.Contains(t, s.fails("key create --role operator --tenant default"), "--role admin")
		require.Contains(t, s.run("key create --role read").stderr, "--role operator --store")
	})
}

func TestAnImportKeepsToItsQuota(t *testing.T) {
	t.Parallel()
	s := onServer(t, serve(t, t.TempDir()).grpc)
	s.given("a,b\n").ok("import edges - --type follows")
	s.ok("tenant set default --writes 1")
	s.given("a,c\na,d\na,e\n").ok("import edges - --type follows")
	s.given("a,f\n").ok("import edges - --type follows --retry-for 1ms")
	require.Equal(t, "5\n", s.ok("assoc count a follows"))
}

func TestServeRefusesWhatItCannotSecure(t *testing.T) {
	s := onNewFolder(t)
	require.Contains(t, s.fails("serve --http 192.0.2.1:0"), "--bootstrap-key-file")
	require.Contains(t, s.fails("serve --bootstrap-key-file", tempFile(t, "key", "hunter2\n")), "openssl rand")
	require.Contains(t, s.fails("serve --tls-cert", testcert.New(t).Cert), "--tls-key")
	require.Contains(t, s.fails("serve --tls-cert", testcert.New(t).Cert, "--tls-key", testcert.New(t).Key), "does not match")
	require.Empty(t, s.ok("key list"))
}

func TestARenewedCertificateIsServed(t *testing.T) {
	old, renewed := testcert.New(t), testcert.New(t)
	config, err := serverTLS(old.Cert, old.Key, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, os.Rename(renewed.Cert, old.Cert))
	require.NoError(t, os.Rename(renewed.Key, old.Key))
	want, err := tls.LoadX509KeyPair(old.Cert, old.Key)
	require.NoError(t, err)
	got, err := config.GetCertificate(nil)
	require.NoError(t, err)
	require.Equal(t, want.Certificate, got.Certificate)
}

func TestExpiry(t *testing.T) {
	for text, want := range map[string]time.Time{
		"90d": time.Now().Add(90 * 24 * time.Hour), "36h": time.Now().Add(36 * time.Hour), "2100-01-01T00:00:00Z": time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
	} {
		var e expiry
		require.NoError(t, e.UnmarshalText([]byte(text)))
		require.WithinDuration(t, want, e.at, time.Minute)
	}
	for _, text := range []string{"", "0d", "-1h", "soon", "1.5d", "2100-01-01"} {
		require.ErrorContains(t, new(expiry).UnmarshalText([]byte(text)), "90d")
	}
}
