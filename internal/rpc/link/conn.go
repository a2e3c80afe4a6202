// Package link is the caller's end of a gRPC connection to a server.
package link

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
	"google.golang.org/grpc/status"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/socket"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
)

// gRPC's own back-off grows to two minutes, all of which a restarted server would be missed for.
var reconnect = grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
	MinConnectTimeout: 5 * time.Second,
}

// Each connection goes to the first address that answers, in an order of its own, so that clients spread out.
const anyAddress = `{"loadBalancingConfig": [{"pick_first": {"shuffleAddressList": true}}]}`

// errAddress does not repeat the address, which may be a store's URL with its password.
var errAddress = fault.Invalid.Errorf("the server's address is not host:port: give its gRPC address, such as %s", wire.DefaultAddr)

// Conn is a connection to one of some addresses. It is made on first use, and again when it breaks.
type Conn struct {
	pb.TaographClient
	addr      string
	conn      *grpc.ClientConn
	transport credentials.TransportCredentials
	proxied   bool // by HTTPS_PROXY, which would leave a socket's first bytes unanswered
}

// Dial takes host:port, or several with commas between them. An empty key and a nil encryption are none.
func Dial(addr, key string, encryption *tls.Config) (*Conn, error) {
	transport := insecure.NewCredentials()
	if encryption != nil {
		transport = credentials.NewTLS(encryption)
	}
	options := append(wire.DialOptions(), grpc.WithTransportCredentials(transport), grpc.WithConnectParams(reconnect))
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return nil, fault.Invalid.Errorf("the key has a space or a character that no key has: copy it again")
	} else if key != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearer{"authorization": "Bearer " + key}))
	}
	var all resolver.State
	local := false
	for one := range strings.SplitSeq(addr, ",") {
		one = strings.TrimSpace(one)
		host, port, _ := net.SplitHostPort(one)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.ContainsAny(host, "/@") {
			return nil, errAddress
		}
		local = local || host == "" || wire.Loopback(host)
		all.Addresses = append(all.Addresses, resolver.Address{Addr: one, ServerName: one})
	}
	if local {
		options = append(options, grpc.WithNoProxy())
	}
	// Either way, a name is looked up for each connection, not at most twice a minute.
	target := "passthrough:///" + all.Addresses[0].Addr
	if len(all.Addresses) > 1 {
		several := manual.NewBuilderWithScheme("several")
		several.InitialState(all)
		target = "several:///taograph"
		options = append(options, grpc.WithResolvers(several), grpc.WithDefaultServiceConfig(anyAddress))
	}
	conn, err := grpc.NewClient(target, options...)
	if err != nil {
		return nil, errAddress
	}
	proxied := !local && slices.ContainsFunc(all.Addresses, hasProxy)
	return &Conn{TaographClient: pb.NewTaographClient(conn), addr: addr, conn: conn, transport: transport, proxied: proxied}, nil
}

// hasProxy asks the environment as gRPC does.
func hasProxy(a resolver.Address) bool {
	proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: "https", Host: a.Addr}}) // gRPC reports a bad one
	return proxy != nil
}

// bearer is the metadata that carries a key.
type bearer map[string]string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return b, nil
}

// RequireTransportSecurity allows for loopback, and for a mesh that encrypts by itself.
func (bearer) RequireTransportSecurity() bool { return false }

// GRPC returns the connection, for a method that is named by its path.
func (c *Conn) GRPC() grpc.ClientConnInterface { return c.conn }

// Close ends the connection. Calls under way fail.
func (c *Conn) Close() { _ = c.conn.Close() } // fails only when closed already

// Closed reports whether Close has been called.
func (c *Conn) Closed() bool { return c.conn.GetState() == connectivity.Shutdown }

// Ask implements peer.Node.
func (c *Conn) Ask(ctx context.Context, kind peer.Kind, body []byte) ([]byte, error) {
	var reply pb.Frame
	err := c.conn.Invoke(ctx, wire.PeerMethod, &pb.Frame{Packed: append([]byte{peer.Format, byte(kind)}, body...)}, &reply)
	if err != nil {
		return nil, cmp.Or(wire.FromStatus(err), ctx.Err(), c.Unreachable(err))
	}
	return reply.Packed, nil
}

// OpenStream opens the Stream call.
func (c *Conn) OpenStream(ctx context.Context) (stream.ClientConn, error) {
	if !c.proxied {
		ctx = socket.Ask(ctx)
	}
	call, err := c.Stream(ctx)
	if err != nil {
		return nil, c.Unreachable(err)
	}
	return frames{socket.Open(ctx, call, c.transport), c}, nil
}

// frames is the client's end of the Stream call.
type frames struct {
	stream.ClientConn
	link *Conn
}

func (f frames) Recv() ([]byte, error) {
	b, err := f.ClientConn.Recv()
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(wire.FromStatus(err), f.link.Broken(err))
	}
	return b, err
}

// Unreachable explains gRPC's error for a call that was not sent.
func (c *Conn) Unreachable(err error) error {
	if c.Closed() {
		return fault.Unavailable.Errorf("the client is closed")
	}
	return fault.Unavailable.Errorf("no taograph server answers at %s: "+
		"start one with taograph serve, or check that this is its gRPC address and that both or neither use TLS (%s)",
		c.addr, status.Convert(err).Message())
}

// Broken explains it for one that was. It has no code, since that depends on what was under way.
func (c *Conn) Broken(err error) error {
	return errors.New("the connection to " + c.addr + " broke: " + status.Convert(err).Message())
}
