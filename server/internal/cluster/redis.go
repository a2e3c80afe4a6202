package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/taograph/taograph/internal/fault"
)

// errRedisURL does not quote the URL, which may hold a password.
var errRedisURL = fault.Invalid.Errorf("the Redis URL is not of the form redis://user:password@host:port/0, " +
	"or rediss:// for TLS (percent-encode any / ? # or %% in the password)")

// quietRedis keeps go-redis from writing to standard error what also comes back as an error.
type quietRedis struct{}

func (quietRedis) Printf(context.Context, string, ...any) {}

var silenceRedis sync.Once

// parseRedis reads the URL that docs/cluster.md describes.
func parseRedis(text string) (*redis.UniversalOptions, error) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "redis" && u.Scheme != "rediss") || u.Hostname() == "" ||
		u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, errRedisURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errRedisURL
	}
	o := &redis.UniversalOptions{Addrs: []string{net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "6379"))}, Username: u.User.Username()}
	o.Password, _ = u.User.Password()
	if o.DB, err = strconv.Atoi(cmp.Or(strings.TrimPrefix(u.Path, "/"), "0")); err != nil || o.DB < 0 {
		return nil, errRedisURL
	}
	if u.Scheme == "rediss" {
		o.TLSConfig = &tls.Config{}
	}
	for name, values := range query {
		if err := setRedisOption(o, name, values); err != nil {
			return nil, err
		}
	}
	if len(o.Addrs) > 1 && o.MasterName == "" && !o.IsClusterMode {
		return nil, fault.Invalid.Errorf("the Redis URL has several addresses: add sentinel=MASTER or cluster=true, to say what they are")
	}
	return o, nil
}

func setRedisOption(o *redis.UniversalOptions, name string, values []string) error {
	read := func() (string, error) {
		text, err := os.ReadFile(values[0])
		if err != nil {
			return "", fault.Invalid.Errorf("read the %s of the Redis URL: %w", name, err)
		}
		return strings.TrimRight(string(text), "\r\n"), nil
	}
	var err error
	switch name {
	case "addr":
		o.Addrs = append(o.Addrs, values...)
	case "sentinel":
		o.MasterName = values[0]
	case "cluster":
		if o.IsClusterMode, err = strconv.ParseBool(values[0]); err != nil {
			return fault.Invalid.Errorf("cluster in the Redis URL must be true or false")
		}
	case "password_file":
		o.Password, err = read()
	case "sentinel_password_file":
		o.SentinelPassword, err = read()
	case "tls_ca":
		pem, err := read()
		if err != nil {
			return err
		}
		o.TLSConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !o.TLSConfig.RootCAs.AppendCertsFromPEM([]byte(pem)) {
			return fault.Invalid.Errorf("the tls_ca of the Redis URL holds no certificate in PEM")
		}
	default:
		return fault.Invalid.Errorf("the Redis URL has the unknown option %s: "+
			"the options are addr, sentinel, cluster, password_file, sentinel_password_file and tls_ca", fault.Quote(name))
	}
	return err
}

// dialRedis returns a client that gives up within timeout, since the next beat is the retry.
func dialRedis(text string, timeout time.Duration) (redis.UniversalClient, error) {
	o, err := parseRedis(text)
	if err != nil {
		return nil, err
	}
	silenceRedis.Do(func() { redis.SetLogger(quietRedis{}) })
	o.DialTimeout, o.ReadTimeout, o.WriteTimeout = timeout, timeout, timeout
	o.ContextTimeoutEnabled = true
	o.MaxRetries, o.DialerRetries = -1, 1
	o.PoolSize = 2
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewUniversalClient(o), nil
}
