package dburl

import (
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/taograph/taograph/internal/fault"
)

// Options names those that every URL takes, for a message.
const Options = "password_file, tls, tls_ca, tls_server_name, tls_cert and tls_key"

// URL is a checked mysql:// URL.
type URL struct {
	Addrs    []string // host:port
	Database string

	user    *url.Userinfo
	options url.Values
}

// Parse checks a URL, and the files that it names. other is given the options that are not about the
// password or TLS. No error quotes the URL.
func Parse(text string, other func(name, value string) error) (*URL, error) {
	parsed, addrs, ok := split(text)
	if !ok {
		return nil, fault.Invalid.Errorf("the database URL is not of the form mysql://user:password@host:port/database " +
			"(percent-encode any / ? # or %% in the password)")
	}
	if len(slices.Compact(slices.Sorted(slices.Values(addrs)))) < len(addrs) {
		return nil, fault.Invalid.Errorf("the database URL names a host twice: name each once")
	}
	u := &URL{Addrs: addrs, Database: strings.TrimPrefix(parsed.Path, "/"), user: parsed.User}
	if u.Database == "" {
		return nil, fault.Invalid.Errorf("the database URL names no database: end it with /NAME")
	}
	var err error
	if u.options, err = url.ParseQuery(parsed.RawQuery); err != nil {
		return nil, fault.Invalid.Errorf("the options of the database URL are not of the form ?name=value&name=value")
	}
	for name := range u.options {
		switch name {
		case "password_file", "tls", "tls_ca", "tls_server_name", "tls_cert", "tls_key":
		default:
			if err := other(name, u.options.Get(name)); err != nil {
				return nil, err
			}
		}
	}
	if _, err := u.Config(0); err != nil {
		return nil, err
	}
	return u, nil
}

// Config returns the driver's settings for one new connection to a host. It reads the password and the
// certificates afresh, so that a rotation needs no restart.
func (u *URL) Config(host int) (_ *mysql.Config, err error) {
	c := mysql.NewConfig()
	c.Net, c.Addr, c.DBName, c.User = "tcp", u.Addrs[host], u.Database, u.user.Username()
	c.Timeout, c.ReadTimeout, c.WriteTimeout = 5*time.Second, time.Minute, time.Minute
	c.Logger = &mysql.NopLogger{} // every fault also comes back as an error
	if c.Passwd, err = u.password(); err != nil {
		return nil, err
	}
	name, _, _ := net.SplitHostPort(c.Addr) // which split joined
	mode, err := tlsMode(u.options, name)
	if err != nil || mode == "false" {
		return c, err
	}
	c.AllowFallbackToPlaintext = mode == "preferred"
	c.TLS, err = tlsConfig(u.options, mode, name)
	return c, err
}

func (u *URL) password() (string, error) {
	if !u.options.Has("password_file") {
		password, _ := u.user.Password()
		return password, nil
	}
	text, err := os.ReadFile(u.options.Get("password_file"))
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return "", fault.Invalid.Errorf("read the database's password_file: %w", err)
	}
	return strings.TrimRight(string(text), "\r\n"), nil
}
