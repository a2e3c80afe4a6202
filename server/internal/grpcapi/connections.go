package grpcapi

import (
	"context"

	"google.golang.org/grpc/peer"

	"github.com/taograph/taograph/internal/fdlimit"
)

// A connection is idle, and may be closed to make room for a new one, unless one of these says otherwise.

// connOf returns the connection of a gRPC call.
func connOf(ctx context.Context) *fdlimit.Conn {
	if p, ok := peer.FromContext(ctx); ok {
		return fdlimit.ConnAt(p.LocalAddr)
	}
	return nil
}

// streamConns are the connections of a Go client's stream: that of its call, and any socket. It is a
// stream.Activity, since a stream stays open for as long as its client does.
type streamConns struct{ call, socket *fdlimit.Conn }

func (c streamConns) Begin() {
	c.call.Begin()
	c.socket.Begin()
}

func (c streamConns) End() {
	c.call.End()
	c.socket.End()
}
