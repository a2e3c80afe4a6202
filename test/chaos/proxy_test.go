package chaos

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/faultnet"
)

// proxy is a stretch of network that can be cut.
type proxy struct {
	t *testing.T
	faultnet.Link
}

func newProxy(t *testing.T, upstream string) proxy {
	p := proxy{t, must(faultnet.To(upstream))(t)}
	t.Cleanup(p.Close)
	return p
}

// proxyURL returns a proxy of the server in a URL, and the URL that leads through it.
func proxyURL(t *testing.T, direct string) (proxy, string) {
	u := must(url.Parse(direct))(t)
	p := newProxy(t, u.Host)
	u.Host = p.Addr()
	return p, u.String()
}

func (p proxy) cut() { require.NoError(p.t, p.Cut()) }
