package cluster

import (
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testcert"
)

func TestBadRedisURLsAreNamedWithoutTheirPassword(t *testing.T) {
	for text, want := range map[string]string{
		"localhost:6379":                          "not of the form",
		"http://:hunter2@host":                    "not of the form",
		"redis://:hun/ter2@host":                  "not of the form",
		"redis://:12?hunter2@host":                "not of the form",
		"redis://:hunter2@host/first":             "not of the form",
		"redis://:hunter2@host?addr=other:6379":   "sentinel=MASTER or cluster=true",
		"redis://:hunter2@host?cluster=perhaps":   "true or false",
		"redis://:hunter2@host?pool=3":            `unknown option "pool"`,
		"redis://host?password_file=/nowhere":     "password_file",
		"rediss://:hunter2@host?tls_ca=/dev/null": "no certificate",
	} {
		_, err := parseRedis(text)
		require.ErrorIs(t, err, fault.Invalid, text)
		assert.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "ter2")
	}
}

func startRedis(t *testing.T, flags ...string) *localdb.Server {
	s, err := localdb.Start(t.Context(), localdb.Redis, flags...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Stop()) })
	return s
}

func freePort(t *testing.T) string {
	addr, err := localdb.FreeAddr()
	require.NoError(t, err)
	_, port, err := net.SplitHostPort(addr)
	require.NoError(t, err)
	return port
}

// meet has two nodes find each other, as soon as Redis is ready.
func meet(t *testing.T, redisURL string) {
	a, b := newMember(t, redisURL, "s", "a"), newMember(t, redisURL, "s", "b")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := b.beat(t.Context(), b.own)
		assert.NoError(c, err)
	}, time.Minute, 50*time.Millisecond)
	assert.Equal(t, []string{"a/s", "b/s"}, a.sees(t))
}

func command(t *testing.T, addr string, words string) {
	c := redis.NewClient(&redis.Options{Addr: addr})
	defer c.Close()
	var args []any
	for word := range strings.FieldsSeq(words) {
		args = append(args, word)
	}
	require.NoError(t, c.Do(context.Background(), args...).Err())
}

func TestRealRedisWithTLSAndAPassword(t *testing.T) {
	t.Parallel()
	certs, port, password := testcert.New(t), freePort(t), filepath.Join(t.TempDir(), "password")
	s := startRedis(t, "--tls-port", port, "--tls-cert-file", certs.Cert, "--tls-key-file", certs.Key, "--tls-auth-clients", "no")
	command(t, s.Addr, "ACL SETUSER taograph on >hunter2 ~nodes +hset +hgetall +hdel +expire +select")
	require.NoError(t, os.WriteFile(password, []byte("hunter2\r\n"), 0o600))
	untrusting := "rediss://taograph@127.0.0.1:" + port + "/2?password_file=" + url.QueryEscape(password)
	meet(t, untrusting+"&tls_ca="+url.QueryEscape(certs.CA))

	m := newMember(t, untrusting, "s", "c")
	_, err := m.beat(t.Context(), m.own)
	assert.ErrorContains(t, err, "certificate")
}

func TestRealRedisCluster(t *testing.T) {
	t.Parallel()
	s := startRedis(t, "--cluster-enabled", "yes", "--cluster-port", freePort(t), "--cluster-announce-ip", "127.0.0.1")
	command(t, s.Addr, "CLUSTER ADDSLOTSRANGE 0 16383")
	meet(t, "redis://"+s.Addr+"?cluster=true")
}

func TestRealRedisSentinel(t *testing.T) {
	t.Parallel()
	master, config := startRedis(t), filepath.Join(t.TempDir(), "sentinel.conf")
	require.NoError(t, os.WriteFile(config, []byte("sentinel monitor leases "+strings.Replace(master.Addr, ":", " ", 1)+" 1\n"), 0o600))
	sentinel := startRedis(t, config, "--sentinel")
	meet(t, "redis://"+sentinel.Addr+"?sentinel=leases")
}
