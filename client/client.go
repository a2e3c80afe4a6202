// Package client talks to a taograph server. Its calls and errors are those of a store that
// a program embeds: see [tao.API], [tao.Admin] and [tao.Operator].
//
// Share one Client between goroutines. It gathers their calls onto one stream, so that the
// more are under way, the less each costs. Its reads always show its own writes.
package client

import (
	"cmp"
	"crypto/tls"
	"time"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// Options say how a Client gets in. The zero value suits a server without keys or TLS.
type Options struct {
	// Key is sent with every call. Without TLS, whoever is on the network's path can read it.
	Key string
	// TLS, unless nil, encrypts the connection. An empty one trusts the system's authorities.
	TLS *tls.Config
	// Direct sends the calls of tao.API straight to the cache nodes of a cluster, which saves the router's
	// hop. It is for programs that can reach the addresses which the nodes advertise.
	Direct bool
}

// Client is a connection to a server. It is safe for concurrent use.
//
// While the server is out of reach, calls fail at once with [tao.ErrUnavailable], and work
// again within a second of its return. A write that was sent and not answered fails with
// [tao.ErrOutcomeUnknown], and is never sent again.
type Client struct {
	tao.API

	rpc    *link.Conn
	stream *stream.Client
	direct *direct // or nil
	memory *stream.Memory
	// resumeFor is how long a broken watch tries to resume.
	resumeFor time.Duration
}

var _ calls.Store = (*Client)(nil)

// Dial returns a client of the server whose gRPC address is addr, as host:port; if empty,
// 127.0.0.1:7421. Given several, with commas between them, it uses any one that answers, and turns
// to another when that is lost. It connects on first use.
func Dial(addr string, o Options) (*Client, error) {
	conn, err := link.Dial(cmp.Or(addr, wire.DefaultAddr), o.Key, o.TLS)
	if err != nil {
		return nil, err
	}
	c := &Client{rpc: conn, stream: stream.NewClient(conn.OpenStream), resumeFor: 30 * time.Second}
	var runner op.Runner = c.stream
	if o.Direct {
		c.direct = newDirect(conn, c.stream, o)
		runner = c.direct
	}
	c.memory = stream.Remember(runner)
	c.API = calls.NewAPI(c.memory)
	return c, nil
}

// Close ends the connection. Calls under way fail.
func (c *Client) Close() error {
	if c.direct != nil {
		c.direct.close()
	}
	c.stream.Close()
	c.rpc.Close()
	return nil
}
