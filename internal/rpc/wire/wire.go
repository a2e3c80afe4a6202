// Package wire is what the two ends of a gRPC connection agree on: its settings, and how
// frames, errors and this module's types travel over it.
package wire

import (
	"net/netip"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/valid"
)

// DefaultAddr is the gRPC address of a server that was given none.
const DefaultAddr = "127.0.0.1:7421"

// The one method of the private service that nodes, and clients that route, call.
const (
	PeerService = "taograph.private.Peer"
	PeerCall    = "Ask"
	PeerMethod  = "/" + PeerService + "/" + PeerCall
)

// Chunk is how much one message of a stream holds, unless a single item is larger. It is well
// below the 4 MiB that gRPC clients take by default.
const Chunk = 256 << 10

// MaxReply is the largest message or frame that a client takes.
const MaxReply = valid.MaxReply + envelope

const (
	// Static windows turn off gRPC's estimate of the bandwidth, which costs a ping and its
	// answer for nearly every exchange of small frames.
	streamWindow = 16 << 20
	connWindow   = 64 << 20
	// requestWindow is what a client can send of a call before the server reads it, and so before that has memory.
	requestWindow = 1 << 20
	// ioBuffer lets a whole frame of replies cross in one system call.
	ioBuffer = 256 << 10
	// workers keep their stacks, which a new goroutine would spend a sixth of a unary call in growing. Further calls get one each.
	workers = 64
	// envelope is room for what surrounds the largest request or reply.
	envelope = 32 << 20

	// A client gives up on a frozen server after pingAfter and pingTimeout. gRPC allows no
	// shorter pingAfter.
	pingAfter   = 10 * time.Second
	pingTimeout = 5 * time.Second
)

// ServerOptions returns the settings of a server.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ForceServerCodecV2(codec{}),
		grpc.NumStreamWorkers(workers),
		grpc.StaticStreamWindowSize(requestWindow),
		grpc.StaticConnWindowSize(connWindow),
		grpc.ReadBufferSize(ioBuffer),
		grpc.WriteBufferSize(ioBuffer),
		grpc.MaxRecvMsgSize(stream.MaxFrame + frameHeader),
		grpc.ConnectionTimeout(10 * time.Second),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, Timeout: 20 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingAfter / 2, PermitWithoutStream: true}),
	}
}

// DialOptions returns the settings of a client that match ServerOptions.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(codec{}), grpc.MaxCallRecvMsgSize(MaxReply)),
		grpc.WithStaticStreamWindowSize(streamWindow),
		grpc.WithStaticConnWindowSize(connWindow),
		grpc.WithReadBufferSize(ioBuffer),
		grpc.WithWriteBufferSize(ioBuffer),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: pingTimeout}),
	}
}

// Loopback reports whether host names this machine by itself, with no help from DNS.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && ip.IsLoopback())
}
