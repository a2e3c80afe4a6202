// Package dburl parses mysql:// URLs, which may name several hosts.
package dburl

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// split returns a URL, and each of its hosts as host:port. net/url alone takes only some lists of hosts.
// It gives no reason for a refusal, since that might quote a password.
func split(text string) (u *url.URL, addrs []string, ok bool) {
	scheme, rest, _ := strings.Cut(text, "://")
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest[:end], "@") + 1
	for host := range strings.SplitSeq(rest[start:end], ",") {
		var err error
		u, err = url.Parse(scheme + "://" + rest[:start] + host + rest[end:])
		// An @ past the host means that a / ? or # in the password was taken as syntax.
		if err != nil || u.Scheme != "mysql" || u.Hostname() == "" ||
			u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
			return nil, nil, false
		}
		addrs = append(addrs, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")))
	}
	if len(addrs) > 1 {
		u.Host = rest[start:end]
	}
	return u, addrs, true
}

// Redacted returns a URL to show, with any password masked.
func Redacted(text string) string {
	u, _, ok := split(text)
	if !ok {
		return "(unreadable)"
	}
	return u.Redacted()
}

// HasPassword reports whether a URL holds one.
func HasPassword(text string) bool { return WithoutPassword(text) != text }

// WithoutPassword returns a URL as it is, but for any password.
func WithoutPassword(text string) string {
	u, _, ok := split(text)
	if !ok {
		return text
	}
	if password, _ := u.User.Password(); password == "" {
		return text
	}
	u.User = url.User(u.User.Username())
	return u.String()
}
